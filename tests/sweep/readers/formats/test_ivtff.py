"""The rules of IVTFF, on small files."""

import random

import pytest
from support import sequences, strings

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.source import read, read_texts

PAGES = """\
<f1r>  <! $L=A $H=1>
# a comment that ends in /
<f1r.1,@P0>  a
<f1r.2,+Lz>  <@H=2>b
<f1r.2a,+P0> c<! <@H=3 is only a comment>
<f1r.3,!P0>  x
<f1v>
<f1v.1,@C0>  d
<f2r>  <! $L=B $H=1>
<f2r.1,@R0>  e
"""
INTERLINEAR = """\
<f1r>  <! $H=1>
<f1r.1,@P0;C>  a!b.c%%d
<f1r.1,@P0;H>  <@H=2>axb!.<%>cd
<f1r.2,+P0;H>  e
"""


def ivtff(body, alphabet="Eva-", **options):
    return read(f"#=IVTFF {alphabet} 2.0\n{body}", Reading(**options))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("<%>a.b<->c<~>d,e<$>", "a b c d e "),
        (". a B\t..c.", "aB c "),
        ("a<!a [mark. {or, ? @ two>b", "ab "),
        ("[a:b:c]x.[:b]y.[{ct}:k]z.[ab].[{ct}h].[a:?]", "ax y ctz a ct a "),
        ("{c[t:k]h}y", "cthy "),
        ("a?b.c.???.d,e?.[?:a]", "c d "),
        ("a/\n/b. /  \n# note\n/c", "ab c "),
        ("1#$&(*+\\^|Z", "1#$&(*+\\^|Z "),
    ],
)
def test_marks(line, expected):
    assert strings(ivtff(f"<f1r.1,@P0> {line}")) == [expected]


def test_codes_groups_and_doubtful_breaks():
    text = ivtff("<f1r.1,@P0> [@130;@131;]c,h.{c@200;}.x,?", glyphs="ch,c@200;", join_doubtful=True)
    assert sequences(text) == [["@130;", "ch", " ", "c@200;", " "]]
    assert text.left_out == ("1 unreadable word",)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "a b c d e "),
        ({"where": "L=A"}, "a b c "),
        ({"where": "H=1"}, "a e "),
        ({"where": ["L=A", "H=2"]}, "b c "),
        ({"where": ["L=A", "L=B"]}, "a b c e "),
        ({"loci": "P"}, "a c "),
        ({"loci": "C,R"}, "d e "),
    ],
)
def test_filters(options, expected):
    assert strings(ivtff(PAGES, **options)) == [expected]


def test_lines_are_named_by_locus():
    text = ivtff(PAGES, lines=True, loci="P")
    assert (strings(text), text.corpus.circular) == (["a ", "c "], False)
    assert text.sequence_names == ["f1r.1", "f1r.2a"]
    assert text.places().describe(2) == "locus f1r.2a, symbol 1"


def test_transcribers():
    assert strings(ivtff(INTERLINEAR)) == ["axb cd e "]
    assert strings(ivtff(INTERLINEAR, transcriber="C", where="H=2")) == ["ab "]
    assert strings(ivtff(INTERLINEAR, "v101", transcriber="C")) == ["a!b c%%d "]


@pytest.mark.parametrize("header", ["#=IVTFF Eva- 1.5\n", ""])
def test_an_extract_of_one_transcriber_still_has_fillers(header):
    extract = "".join(line.replace(";C>", ">") for line in INTERLINEAR.splitlines(keepends=True) if ";H>" not in line)
    assert strings(read(header + extract)) == strings(ivtff(INTERLINEAR, transcriber="C"))
    assert (
        strings(ivtff("<f1r.1,@P0> 8a!%", "v101")) == strings(read("<f1r.1,@P0> 8a!%\n", Reading("ivtff"))) == ["8a!% "]
    )


def test_pages_as_sequences_and_as_a_condition():
    text = ivtff(PAGES, by="Page")
    assert (strings(text), text.sequence_names) == (["a b c ", "d ", "e "], ["f1r", "f1v", "f2r"])
    assert not text.corpus.circular
    assert strings(ivtff(PAGES, where=["page=f1v", "page=f2r"])) == ["d e "]
    assert ivtff(PAGES, where="$l=B").reading == ivtff(PAGES, where="L=B").reading


@pytest.mark.parametrize(("options", "first"), [({}, ["a b c x "]), ({"by": "page"}, ["a b c ", "x "])])
def test_a_text_for_each_value_of_a_variable(options, first):
    pages = f"#=IVTFF Eva-\n{PAGES}<f3r> <! $L=A>\n<f3r.1,@P0> x\n"
    a, b = read_texts(pages, Reading(split="L", **options), "book")
    assert (a.name, strings(a), b.name, strings(b)) == ("book-A", first, "book-B", ["e "])
    assert a.corpus.alphabet == b.corpus.alphabet == tuple(" abcex")
    assert (a.corpus.circular, b.places().describe(0)) == (not options, "locus f2r.1, symbol 1")
    assert "1 line without L" in a.summary()
    assert strings(read(pages, like=b.reading)) == ["e "]


def test_an_unreadable_glyph_can_be_unobserved():
    assert strings(ivtff("<f1r.1,@P0> a?b.c@140;.d", missing="?,@140;")) == ["a?b c? d "]


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        (INTERLINEAR, {"transcriber": "F"}, "one of C, H"),
        (PAGES, {"transcriber": "H"}, "names no transcribers"),
        (PAGES, {"where": "L=C"}, "one of A, B"),
        (PAGES, {"where": "L=B", "loci": "P"}, "nothing is left"),
        (PAGES, {"by": "L"}, "only page"),
        (PAGES, {"by": "page", "lines": True}, "either a line or a page"),
        (PAGES, {"where": "hand=1"}, "no key hand"),
        (PAGES, {"split": "L"}, "--where L=VALUE"),
        ("# only a comment", {}, "no IVTFF lines"),
    ],
)
def test_filters_that_cannot_be_met(body, options, message):
    with pytest.raises(SweepError, match=message):
        ivtff(body, **options)


@pytest.mark.parametrize(
    "line",
    ["daiin", "/a", "<f1r.2> a", "<f1r.x,+P0> a", "<f1v> a"]
    + [f"<f1r.2,+P0> {text}" for text in ("a<!b", "[a:b", "a]", "{a", "a}", "[a[b]]", "@12;", "<x>", "a:b", "é", "a/")],
)
def test_a_malformed_line_is_named(line):
    with pytest.raises(SweepError, match="line 3 is not valid"):
        ivtff(f"<f1r.1,@P0> a\n{line}\n")


def test_any_damage_is_read_or_refused():
    chance, outcomes = random.Random(0), set()
    pieces = [*"<>[]{}:;@!?%$/.,#\n\r\0 a1é\ue000\x85", "<!", "@123;", "<->", "<@L=B>", "[a:b]", "/\n/", ""]
    for _ in range(3000):
        body = list(chance.choice([PAGES, INTERLINEAR]))
        for _ in range(chance.randint(1, 4)):
            body[chance.randrange(len(body))] = chance.choice(pieces)
        try:
            text = ivtff("".join(body), lines=chance.random() < 0.5, glyphs=chance.choice(["", "ax"]))
        except SweepError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert all(string.endswith(" ") and "  " not in " " + string for string in strings(text))
        assert not set(text.corpus.alphabet) & set("<>[]{}:;@?/.,\n")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("piece", ["<", "<!", "[", "[a:", "{", "{a", "@1", "a", "a?", "?.", "[a]", "<@", "/\n/", ";"])
@pytest.mark.parametrize("opening", ["", "<f1r>", "<f1r.1,@P0>"])
def test_long_repeats_end(opening, piece):
    """At this length a quadratic pass would run for many minutes."""
    with pytest.raises(SweepError):
        ivtff(opening + piece * 200_000 + "]")
