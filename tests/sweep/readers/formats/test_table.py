"""Event logs, as spreadsheets save them."""

import random

import pytest
from test_read_files import sequences

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.source import read

LOG = "animal,time,behaviour\nowl,1,rest\ncat,2,walk\nowl,3,look up\ncat,4,rest\n"


def table(content, **options):
    return read(content, Reading("table", **options))


@pytest.mark.parametrize(
    "content",
    [
        LOG,
        LOG.replace(",", "\t"),
        LOG.replace(",", ";").replace("1", "1,5").replace("2", "2,5"),
        LOG.replace(",", " , "),
        LOG.replace("\n", ",,\r\n"),
        LOG.replace("rest\n", "rest,\n"),
        LOG.replace("\n", "\n,,\n\n"),
        LOG.replace("behaviour", " BEHAVIOUR").replace("animal", "Animal"),
        "sep=;\n" + LOG.replace(",", ";"),
        "Field notes, spring;;\n;;\n" + LOG.replace(",", ";"),
        "Behaviour\n\n" + LOG,
        "\n".join(",".join(f'"{cell}"' for cell in row.split(",")) for row in LOG.splitlines()),
        LOG.replace("owl,3", 'animal,time,behaviour\nowl,"3,\n0"'),
    ],
)
def test_every_way_of_saving_gives_the_same_events(content):
    text = table(content, column="behaviour", by="animal")
    assert sequences(text) == [["rest", "look up"], ["walk", "rest"]]
    assert text.places().sequence_names == ["owl", "cat"]


def test_an_empty_cell_is_a_gap():
    text = table("who,what\nx,a\ny,c\nx,a\nx,\ny,c\nx,b\n", column="what", by="who")
    assert sequences(text) == [["a", "a"], ["b"], ["c", "c"]]
    assert text.left_out == ("1 empty cell",)
    assert text.places().sequence_names == ["x", "x", "y"]
    assert text.places().describe(2) == "row 7"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("what\na\na\n\nb\nb\n\n", [["a", "a"], ["b", "b"]]),
        ('what\na\n""\nb\nb\n', [["a"], ["b", "b"]]),
        ("what\n\na\n\nb\n\na\n", [["a", "b", "a"]]),
        ("what,\na,\nb,\n", [["a", "b"]]),
        ('what\n"a, b"\nc\n', [["a, b", "c"]]),
    ],
)
def test_a_single_column_needs_no_name(content, expected):
    assert sequences(table(content)) == expected


def test_decimal_commas_in_a_named_single_column():
    assert sequences(table("dose\n1,5\n2,5\n", column="dose")) == [["1,5", "2,5"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (LOG, {}, "--column: animal, time, behaviour"),
        ("Notes\n\n" + LOG.replace(",", ";"), {}, "--column: animal, time, behaviour"),
        (LOG, {"column": "act"}, "no column act.*animal, time, behaviour"),
        (LOG, {"column": "time", "by": "who"}, "no column who"),
        (LOG, {"column": "time", "by": "time"}, "different columns"),
        ("a,A\n1,2\n", {"column": "a", "by": "a"}, "different columns"),
        ("a,a\n1,2\n", {"column": "a"}, "2 columns are named a"),
        (LOG + ",5,rest\n", {"column": "behaviour", "by": "animal"}, "row 6 has a symbol"),
        (LOG + "owl,5,5,rest\n", {"column": "behaviour"}, "row 6 has more cells"),
        (LOG + 'owl,5,"rest\nowl,6,rest\n', {"column": "behaviour"}, "row 6 cannot be read"),
        ("a\nb\na\n", {}, "--format tokens"),
        ("Notes\nSpring\n\nwhat\na\na\n", {}, "may be a title"),
        ("what\n", {}, "empty"),
        ("\n", {}, "no header"),
    ],
)
def test_refusals(content, options, message):
    with pytest.raises(SweepError, match=message):
        table(content, **options)


@pytest.mark.parametrize("format", ["table", "tokens", "fasta", "chars", "text"])
def test_any_content_is_read_or_refused(format):
    chance, outcomes = random.Random(0), set()
    for _ in range(500):
        content = "\n" * 2 + "".join(chance.choices('aabbc\n\n\n,,;\t "> ', k=chance.randrange(25))) + "\n"
        options = chance.choice([{}, {"column": "a"}, {"column": "a", "by": "b"}]) if format == "table" else {}
        if format in ("fasta", "chars", "text"):
            options = chance.choice([{}, {"glyphs": "ab"}])
        try:
            text = read(content, Reading(format, **options))
        except SweepError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert all(sequences(text)) and text.corpus.counts.all()
        assert text.places().starts[0] == 0
    assert outcomes == {"read", "refused"}
