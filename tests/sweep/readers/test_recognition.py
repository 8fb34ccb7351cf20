"""What is taken for prose, and how far a guess at the encoding is trusted."""

import random
from itertools import product

import pytest
from support import sequences, strings

from models.errors import SweepError
from sweep.readers.reading import Reading

CHANCE = random.Random(0)
RUSSIAN = "Как только ударял поутру довольно звонкий колокол, то уже со всего города спешили толпами школьники.\n"
FRENCH = "Parfois, à peine ma bougie éteinte, mes yeux se fermaient si vite que je n'avais pas le temps de rêver.\n"


def drawn(symbols, separator, width, lines=30):
    return "".join(separator.join(CHANCE.choices(symbols, k=width)) + "\n" for _ in range(lines))


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("SaabE\nSab0bE\nSesE\n", "give --format chars"),
        (drawn("abcde", "", 20), "give --format chars .*with --join"),
        (("ACGTacgtNN" * 6 + "\n") * 3 + "GATTACA" * 5, "give --format fasta"),
        ('"t1" "t2"\n"1" "at school" "at work"\n"2" NA "at home"\n"3" "at work" NA\n', "--format table; .*: t1, t2"),
        (drawn("ACGT", "", 30_000, lines=1), "give --format fasta .*, or else --format chars"),
        (drawn("ABCabc+/^#¥£µ", "", 17).encode("cp1252"), "give --format chars"),
        (drawn(["rest", "walk"], "", 1), "give --format tokens"),
        (drawn(["rest", "walk", "feed"], " ", 8), "give --format tokens"),
        (drawn(["rest", "look up", "feed"], ",", 8), "give --format tokens"),
        (drawn(["rest", "walk", "feed"], ", ", 20, lines=1), "give --format tokens"),
        (drawn(["rest", "walk", "feed"], "-", 8), "--separator=-"),
        (drawn(["rest", "walk", "feed"], " > ", 8), "--separator '>'"),
        (drawn(["rest", "look up", "feed"], "", 1), "give --format table --no-header"),
        (drawn(["C", "Am", "F#m", "Bb", "Dm", "Em", "G", "C#"], " ", 8), "give --format tokens"),
        (drawn(list(map("".join, product("ACGT", repeat=3))), " ", 20), "give --format fasta"),
        (drawn(list(map("".join, product("acgt", repeat=5))), " ", 6), "give --format fasta"),
        (drawn(list(map("".join, product("QWERT", repeat=5))), " ", 10), "--format chars .* --join"),
        (
            drawn(["iaabE", "iabbE", "icdE", "iabcdE"] * 2 + ["x" * n + "E" for n in range(50)], " ", 4),
            "--format chars",
        ),
        ("#mega\n!Title two of them;\n!Format is DNA;\n#one\n" + "ACGT" * 30, "no words"),
        ('File type = "ooTextFile"\nObject class = "TextGrid"\nxmin = 0\nxmax = 2\n', "no words"),
        ("a b c a d e b\n", "give --format tokens"),
        ("Begin Time\tView\tSpecies\n" + "0.5\tSpectrogram one\tWOTH\n" * 5, "--format table; .*: Begin Time, View"),
        ("who,did\nowl,rest\ncat,walk\nowl,walk\n", "--format table; .*: who, did"),
        ("time call\n0.5 trill\n0.9 buzz\n1.4 trill\n", "--format table; .*: time, call"),
        ("0.0\t0.5\tA\n0.5\t0.9\tB1\n0.9\t1.4\tA\n", "--format table; give --no-header.*: 3"),
        ("bird song\nb1 abcd\nb2 abba\nb3 dcab\n", "no words"),
        ('{"states": ["rest", "walk"]}', "JSON"),
        ("<!DOCTYPE html>\n<p>Some words of prose</p>", "HTML"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_what_is_not_prose_is_refused_with_its_format(saved, content, advice):
    with pytest.raises(SweepError, match=f"{advice}.*--format text"):
        saved(content)


@pytest.mark.parametrize(
    "content",
    [
        "The cat sat.\n",
        "the cat sat on the mat " * 50,
        "天地玄黃宇宙洪荒\n日月盈昃辰宿列張\n",
        "1\tIn the beginning there was only the wide and empty sea.\n2\tThen the land rose out of it, slowly.\n",
        "Roses, red,\nviolets, blue,\nsugar, sweet,\nand so are you.\n",
        "> Will you come tomorrow\nYes, I shall be there by noon.\n",
        "[1] The first verse of it,\nand then the second.\n",
        "THE CAT SAT ON THE MAT AND THE DOG RAN OFF TO SEE WHO WAS OUT IN THE SUN\n",
        "See https://example.org/a/long/path/to/some/page/of/the/book for more.\n",
        "Row, row, row your boat\nGently down the stream\n" * 20,
        FRENCH,
    ],
)
def test_prose_of_many_shapes_is_prose(saved, content):
    text = saved(content)
    assert (text.reading.format, text.notes) == ("text", ())


def test_a_small_vocabulary_gets_a_note(saved):
    assert "12 distinct words" in saved(drawn(list(map("".join, product("bcd", "aeio"))), " ", 8)).notes[0]


def test_the_advice_for_labels_with_blanks_keeps_them_whole(saved):
    labels = ["rest", "look up", "feed", "rest"] * 5
    assert sequences(saved("\n".join(labels), format="table", no_header=True)) == [labels]
    assert "line 2, 'look up', is several symbols" in saved("\n".join(labels), format="tokens").notes[0]


def test_naming_a_column_makes_a_table(saved):
    assert strings(saved("0.0\t0.5\tA\n0.5\t0.9\tB\n", no_header=True, column=3)) == ["AB"]
    with pytest.raises(SweepError, match="there is no column act"):
        saved("who,did\nowl,rest\ncat,walk\n", column="act")
    with pytest.raises(SweepError, match="--by applies to table or ivtff, and this is read as text"):
        saved("It is what it is.\n", by="is")


def test_a_model_of_prose_still_reads_what_it_was_made_from(saved):
    text = saved("sage\nmint\nrue\n", like=Reading("text"))
    assert strings(text) == ["sage mint rue "] and "no words" in text.notes[0]


@pytest.mark.parametrize(("book", "encoding"), [(RUSSIAN, "cp1251"), (RUSSIAN, "koi8-r"), (FRENCH, "cp1252")])
def test_a_book_in_a_code_page_is_read_without_a_note(saved, book, encoding):
    text = saved((book * 5).encode(encoding))
    assert (text.digest, text.notes) == (saved(book * 5).digest, ())


def test_a_table_in_a_windows_code_page(saved):
    text = saved("id,state\n1,спит\n1,бежит\n".encode("cp1251"), "log.csv", column="state")
    assert (sequences(text), text.encoding) == ([["спит", "бежит"]], "windows-1251")


def test_a_doubtful_encoding_is_an_error_where_the_symbols_rest_on_it(saved):
    log = "id,state\n1,éveillé\n1,rêve\n".encode("cp1252")
    with pytest.raises(SweepError, match="give --encoding windows-1252 if it has rêve, éveillé"):
        saved(log, "log.csv", column="state")
    assert strings(saved(log, "log.csv", column="id")) == ["11"]
    with pytest.raises(SweepError, match="--encoding"):
        saved((RUSSIAN * 50).encode() + b"\xe9 ")


@pytest.mark.parametrize("seed", range(5))
def test_a_cipher_with_a_symbol_in_each_byte_needs_its_encoding(saved, seed):
    chance = random.Random(seed)
    signs = chance.sample([*range(33, 127), *range(161, 256)], 54)
    cipher = b"\r\n".join(bytes(chance.choices(signs, k=17)) for _ in range(24))
    with pytest.raises(SweepError, match="latin-1 makes a symbol of each byte"):
        saved(cipher, format="chars", join=True)
    corpus = saved(cipher, format="chars", join=True, encoding="latin-1").corpus
    assert (len(corpus), corpus.distinct, corpus.sequences) == (408, len(set(cipher) - set(b"\r\n")), 1)
