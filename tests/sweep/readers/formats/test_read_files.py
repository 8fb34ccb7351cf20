"""Books, genomes and lists, in the forms that people save them in."""

import dataclasses
import gzip
import io
import json
import subprocess
import sys
import unicodedata
import zipfile

import pytest
from support import ROOT, sequences, strings

from models.errors import SweepError
from sweep import limits
from sweep.readers.formats import characters
from sweep.readers.reading import Reading
from sweep.readers.source import read
from sweep.report.terminal import inspection

PUBLISHED_DIGITS = 5e-7  # half of the last digit given
GERMAN = (
    "Über die Brücke gingen fünf müde Händler, die größere Körbe trugen.\n"
    "Später hörten sie, daß der Bäcker schöne Äpfel für den König wählte.\n"
) * 3


@pytest.mark.parametrize(
    ("name", "options", "symbols", "alphabet", "words"),
    [
        ("latin-plants.txt", {}, 38_496, 25, 5_815),
        ("ZL3b-n.txt", {}, 232_781, 113, 38_876),
        ("ZL3b-n.txt", {"where": "L=A"}, None, None, 11_574),
        ("ZL3b-n.txt", {"where": "L=B"}, None, None, 23_998),
        ("GC2a-n.txt", {}, 199_246, 170, 40_620),
        ("en_alice_11-0.txt", {}, 134_489, 27, None),
        ("de_verwandlung_22367-8.txt", {}, 118_064, 31, None),
        ("hi_ramcharitmanas_7.txt", {}, 84_030, 60, None),
        ("lambda_virus.fa", {}, 48_502, 4, None),
        ("pewee.txt", {"format": "chars"}, 1_327, 3, None),
        ("alofi_rain.txt", {"format": "tokens"}, 1_096, 3, None),
        ("zodiac408.txt", {"format": "chars", "join": True, "encoding": "latin-1"}, 408, 54, None),
        ("raven_selections.txt", {"column": "Species"}, 279, 8, None),
        ("brown_50000.txt", {"format": "chars"}, 50_000, 27, None),
    ],
)
def test_known_counts(corpora, name, options, symbols, alphabet, words):
    corpus = read(corpora / name, Reading(**options)).corpus
    assert corpus.sequences == 1
    assert symbols in (None, len(corpus))
    assert alphabet in (None, len(corpus.alphabet))
    assert words in (None, corpus.words)


def test_every_real_text_can_be_inspected(corpora, capsys):
    lists = ["pewee.txt", "zodiac408.txt", "zodiac408-plain.txt", "bl26lb16_sequences.txt"]
    readings = dict.fromkeys(lists, Reading("chars", "latin-1"))
    readings |= {"alofi_rain.txt": Reading("tokens"), "raven_selections.txt": Reading(column="Species")}
    for path in [*corpora.glob("*.txt"), *corpora.glob("*.fa")]:
        text = read(path, readings.get(path.name))
        inspection.show(text, "symbol")
        shown = capsys.readouterr().out
        assert f"{len(text.corpus):,}" in shown
        assert ("rarer" in shown) == (len(text.corpus.alphabet) > inspection.MOST_SYMBOLS)
        assert len(shown.splitlines()) < 60


def test_latin_baselines(corpora):
    facts = inspection.facts(read(corpora / "latin-plants.txt"), "symbol")
    assert facts["baseline_pair_score"] == pytest.approx(0.181594, abs=PUBLISHED_DIGITS)
    assert facts["nominal_log_prob"] == pytest.approx(-3.767950, abs=PUBLISHED_DIGITS)


def test_facts_are_json_and_follow_the_space_mode(saved):
    facts = json.loads(json.dumps(inspection.facts(saved("Ab, ba!"), "break"), allow_nan=False))
    assert (facts["symbols"], facts["sequences"], facts["words"], facts["alphabet"]) == (4, 2, 2, ["a", "b"])
    assert (facts["baseline_log_prob"], facts["left_out"]) == (-1, ["2 non-letters"])


def test_symbols_stay_text_in_the_terminal(capsys):
    inspection.show(read([["\x1b[31m"], ["[bold]"]]), "symbol")
    shown = capsys.readouterr().out
    assert "\\x1b[31m" in shown and "[bold]" in shown and "no pairs" in shown


@pytest.mark.parametrize("format", ["text", "chars", "tokens"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_gives_the_same_symbols(saved, format, line_end):
    composed = GERMAN.replace("\n", line_end)
    files = [composed.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")]
    files.append(unicodedata.normalize("NFD", composed).encode())
    assert {saved(data, format=format).digest for data in files} == {saved(GERMAN, format=format).digest}


def test_a_given_encoding_is_used_strictly(saved):
    assert strings(saved("да".encode("koi8-r"), encoding="koi8-r")) == ["да "]
    assert strings(saved("ab".encode("utf-8-sig"), encoding="utf-8", format="chars")) == ["ab"]
    with pytest.raises(SweepError, match="not valid utf-8 at byte 4"):
        saved("café au lait".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("  Don't, won’t -- 42 stop\n\nnow", {}, ["dont wont stop now "]),
        ("soft\u00adly jo\u200dined", {}, ["softly joined "]),
        ("İki I\u0307ki", {}, ["iki iki "]),
        ("हिंदी, שָׁלוֹם", {}, [unicodedata.normalize("NFC", "हिंदी שָׁלוֹם ")]),
        ("One two.\n\n(Three)", {"lines": True}, ["one two ", "three "]),
        ("Gutenberg\n***START OF A\nLONG TITLE***\nbook\n***END OF IT***\nlicence", {}, ["book "]),
        ("mine\n*** START OF it ***\nall", {}, ["mine start of it all "]),
        ("aB c\n\n.d\n", {"format": "chars"}, ["aB c", ".d"]),
        ("a\nb\n\nc\n", {"format": "chars"}, ["ab", "c"]),
        ("a\n\nb\n\nc", {"format": "chars"}, ["abc"]),
        ("a\r\r\nb\r\r\n", {"format": "tokens"}, ["ab"]),
        ("; note\n>x y\nac gt\n1 nn*\n>none\n>z\nA-C\n", {"format": "fasta"}, ["ACGT??*", "AC"]),
        ("acgt\nac", {"format": "fasta"}, ["ACGTAC"]),
    ],
)
def test_what_each_format_keeps(saved, content, options, expected):
    text = saved(content, **options)
    assert strings(text) == expected
    assert text.corpus.circular == (not options)


@pytest.mark.parametrize(
    "content",
    [
        "Up down 1-5\n6+ up\n",
        "Up,down,1-5\r\n6+,up,\r\n,,\r\n",
        'sep=;\n"Up";"down";"1-5"\n"6+";"up";""\n',
        "\ufeffUp\tdown\t1-5\n\n6+\u00a0up",
    ],
)
def test_token_lists(saved, content):
    assert sequences(saved(content, format="tokens")) == [["Up", "down", "1-5"], ["6+", "up"]]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a,a,,b,b\nb,b,a,,\n", {}, ["aa?bb", "bba"]),
        ('a; ;b;"";a\nb\t\t\ta,\tb', {}, ["a?b?a", "b??ab"]),
        ("a,,\nb,,\n,,\na,,\n", {}, ["ab", "a"]),
        ("a,,b", {"gaps": "break"}, ["a", "b"]),
        ("a,,b", {"skip_empty": True}, ["ab"]),
        ("a - b -\nB a", {"missing": "-", "fold_case": True}, ["a?b", "ba"]),
        ("a b\n\nb a", {"join": True}, ["abba"]),
    ],
)
def test_unobserved_tokens(saved, content, options, expected):
    assert strings(saved(content, format="tokens", **options)) == expected


def test_unobserved_characters(saved):
    assert strings(saved("ab*\nba*\n", format="chars", missing="*", join=True)) == ["ab?ba"]
    assert strings(saved("The c_t X, too", missing="_,X")) == ["the c?t ? too "]


def test_rare_symbols_become_one_but_never_the_space(saved):
    assert sequences(saved("aab, cab", rare=3)) == [["a", "a", "<rare>", " ", "<rare>", "a", "<rare>", " "]]
    assert read([10, 9, 10, 9, 7], Reading(rare=2)).corpus.alphabet == ("9", "10", "<rare>")


@pytest.mark.parametrize(
    "title", ["Weather at Alofi, dry season\n", "Weather\n\n", "Rain 1987\nby day\n\n", "dry and wet days\n"]
)
@pytest.mark.parametrize("body", ["dry\nwet\nwet\n" * 3, "dry wet wet\n" * 3])
def test_a_title_above_tokens_is_named(saved, title, body):
    with pytest.raises(SweepError, match=r"line 1, .* looks like a title"):
        saved(title + body, format="tokens")
    assert title.split()[-1] in saved(title + body, format="tokens", no_header=True).corpus.alphabet


def test_one_odd_first_token_gets_a_note(saved):
    assert "line 1, 'rain'" in saved("rain\n" + "dry\nwet\n" * 5, format="tokens").notes[0]
    assert not saved("dry\nwet\n" * 5, format="tokens").notes


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ('"x"\n' + '"dry"\n"wet"\n' * 5, "tokens"),
        ("id,t1,t2\n1,dry,dry\n2,dry,wet\n3,wet,wet\n4,dry,wet\n", "tokens"),
        ("Songs of bird 12\naabE\nabbE\n", "chars"),
    ],
)
def test_a_likely_header_gets_a_note(saved, content, format):
    assert saved(content, format=format).notes[0].startswith("line 1, ")
    assert not saved(content, format=format, no_header=True).notes


def test_tokens_that_differ_in_case_are_named_unless_they_are_single_letters(saved):
    assert "'Rest' and 'rest'" in saved("rest Rest walk\n", format="tokens").notes[0]
    assert not saved("a A b\n", format="tokens").notes


def test_joined_gutenberg_books_are_all_read(saved):
    def book(words):
        return (
            f"\ufeffThe Project Gutenberg EBook\n*** START OF THIS EBOOK ***\n\n"
            f"Produced by Somebody\nand others\n\n{words}\n"
            "\nEnd of Project Gutenberg's Book, by\nAnon\n\n*** END OF THIS EBOOK ***\nProduced by Somebody\nlicence\n"
        )

    text = saved(book("One book.") + book("End of another."))
    assert (strings(text), text.places().labels.tolist()) == (["one book end of another "], [7, 21])


def test_glyph_groups_take_the_longest_from_the_left(saved):
    assert sequences(saved("Cthch bab", glyphs="CH,ct,cth,ab,ba")) == [["cth", "ch", " ", "ba", "b", " "]]
    assert sequences(saved(">x\nat\ngat\n>y\ng", "x.fa", glyphs="atg")) == [["ATG", "A", "T"], ["G"]]
    assert sequences(saved("a^]-^]", format="chars", glyphs="^]")) == [["a", "^]", "-", "^]"]]


@pytest.mark.parametrize("options", [{"glyphs": "ch,sch"}, {"format": "tokens"}])
def test_blocks_leave_no_seams(saved, monkeypatch, options):
    whole = saved(GERMAN, **options).digest
    monkeypatch.setattr(characters, "BLOCK", 3)
    assert saved(GERMAN, **options).digest == whole


def test_places(saved):
    places = saved("Gutenberg\n*** START OF X ***\nab\n\n(cd)").places()
    assert (places.labels.tolist(), places.starts.tolist()) == ([3, 5], [0, 3])
    assert places.describe(4) == "line 5, symbol 2"
    text = saved(">x one\nAC\nG\n>empty\n>y\nT\n", "x.FASTA")
    assert (text.places().labels.tolist(), text.sequence_names) == ([2, 3, 6], ["x", "y"])


def zipped():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("word/document.xml", "words")
    return archive.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("0110" * 20, {}, "give --format chars"),
        ("12\n7\n12\n", {}, "give --format tokens"),
        ("%PDF-1.4\nwords", {}, "a PDF"),
        (zipped(), {}, "Word"),
        (gzip.compress(b"some words", mtime=0)[:-9], {}, "cannot be unpacked"),
        ("", {}, "empty"),
        ("\n\n", {"format": "tokens"}, "empty"),
        ("\n", {"format": "chars", "glyphs": "ab"}, "empty"),
        (">x\n", {"format": "fasta"}, "empty"),
        (">x\nAC\nA@\n", {"format": "fasta"}, "line 3 has '@'"),
        ("\nAC\n>x\nAC\n", {"format": "fasta"}, "line 2 comes before"),
        ("words", {"format": "text", "column": "x"}, "--column applies to table"),
        ("words", {"join": True}, "--join applies to chars"),
        ("words", {"gaps": "break"}, "--gaps has no effect"),
        ("words", {"missing": "xy"}, "--missing xy cannot occur"),
        ("words", {"glyphs": "a1"}, "only letters"),
    ],
)
def test_refusals_name_the_file_and_the_cause(saved, content, options, message):
    with pytest.raises(SweepError, match=f"input.txt: .*{message}"):
        saved(content, **options)


def test_limits(saved, monkeypatch):
    monkeypatch.setattr(limits, "ALPHABET", 3)
    monkeypatch.setattr(limits, "FILE_BYTES", 8)
    assert len(saved("a b c", format="tokens").corpus) == 3
    for format in ("tokens", "chars"):
        with pytest.raises(SweepError, match="more than 3 distinct"):
            saved("a b c d", format=format)
    with pytest.raises(SweepError, match="limit of 8 bytes"):
        saved("a" * 9)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a" * 9)))
    with pytest.raises(SweepError, match="limit of 8 bytes"):
        read("-")


def test_standard_input_and_the_sample(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"A cat")))
    assert read("-").summary() == "Read stdin (text, ascii): 6 symbols, 4 distinct, 2 words, 1 sequence"
    assert read().name == "herbal"
    assert "model-written" in read(read(), name="other").summary()


def test_a_text_is_read_like_the_models_own(saved):
    stored = Reading("ivtff", "utf-16", glyphs="ch", where="L=A", transcriber="H")
    voynich = "#=IVTFF Eva-\n<f1r> <! $L=B>\n<f1r.1,@P0> chol"
    assert saved(voynich, like=stored, where="L=B").reading == Reading("ivtff", glyphs="ch", where="L=B")
    assert saved("chol", like=stored, format="text").reading == Reading("text", glyphs="ch")
    assert saved("x\na\nb", "log.csv", like=stored).reading == Reading("table")
    assert saved("0110", like=Reading("chars")).reading == Reading("chars")


def test_options_have_one_spelling_and_survive_json():
    reading = Reading("IVTFF", glyphs="sh, ch", where=["L = B", "H=2"], loci="l,p")
    assert reading == Reading("ivtff", glyphs=("ch", "sh"), where="H=2,L=B", loci="PL")
    assert Reading(**json.loads(json.dumps(dataclasses.asdict(reading)))) == reading


@pytest.mark.parametrize(
    "options",
    [
        {"format": "pdf"},
        {"format": 3},
        {"encoding": "hex"},
        {"lines": "no"},
        {"rare": 1},
        {"gaps": "fill"},
        {"glyphs": [1.5]},
        {"glyphs": "ch sh"},
        {"where": "L"},
        {"loci": "X"},
        {"column": " "},
    ],
)
def test_bad_options(options):
    with pytest.raises(SweepError, match=f"--{next(iter(options))}"):
        Reading(**options)


def test_options_import_nothing_heavy():
    code = "import sys, sweep.readers.reading; print({'numpy', 'chardet'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"
