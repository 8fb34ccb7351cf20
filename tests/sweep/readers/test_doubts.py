"""Files that can be read as asked and still be misread: each gets a note, whose advice gives the right reading."""

import io
import random
import shlex

import pandas as pd
import pytest
from support import sequences, strings

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.source import read

SONG = "abbcacbbacab"
VIEWS = "Selection,View,call\n" + "".join(
    f"{number},{view} 1,{call}\n" for number, call in enumerate(SONG) for view in ("Waveform", "Spectrogram")
)


def advised(note, option):
    words = shlex.split(note.partition(option)[2].partition(" to read")[0])
    return words[0]


@pytest.fixture(params=["csv", "parquet", "frame"])
def table(request, saved):
    def reader(content, **options):
        if request.param == "csv":
            return saved(content, "log.csv", **options)
        frame = pd.read_csv(io.StringIO(content))
        return read(frame, Reading(**options)) if request.param == "frame" else saved(frame.to_parquet(), **options)

    return reader


def test_a_row_for_each_view_of_an_event(table):
    [note] = table(VIEWS, column="call").notes
    text = table(VIEWS, column="call", where=advised(note, "--where"))
    assert (strings(text), text.notes) == ([SONG], ())


@pytest.mark.parametrize(
    ("times", "doubt"),
    [
        (range(12), None),
        ([0.1 * at for at in range(12)], None),
        ([0, 1, 4, 6, 7, 15, 19, 22, 28, 30, 31, 40], None),
        ([f"2020-{month:02}-01" for month in range(1, 13)], None),
        ([0, 6, 12, 24, 30, 36, 42, 60, 66, 72, 78, 84], "month skips steps"),
        (sorted(range(12), key=str), "month goes back"),
        ([f"2020-{month:02}-01" for month in range(12, 0, -1)], "month goes back"),
    ],
)
def test_times_that_go_back_or_skip_a_visit(table, times, doubt):
    rows = [f"{who},{time},{seen}\n" for time, seen in zip(times, SONG, strict=True) for who in ("ann", "bob")]
    notes = table("who,month,seen\n" + "".join(rows), column="seen", by="who").notes
    assert [note[: len(doubt or "")] for note in notes] == ([doubt] if doubt else [])


def test_conditions_may_be_a_mapping():
    assert Reading(where={"group": ["a", "b"], "day": 1}) == Reading(where=["group=a", "group=b", "day=1"])


def test_animals_that_take_turns_are_no_copies(table):
    log = "who,did\n" + "".join(f"owl,{one}\ncat,{other}\n" for one, other in zip(SONG, reversed(SONG), strict=True))
    assert not table(log, column="did").notes


def test_events_without_a_duration_are_not_lost_however_late_they_come(table):
    log = "did,Event type\n" + "a,START\na,STOP\n" * 150 + "b,POINT\n"
    starts = advised(table(log, column="did").notes[0], "--where")
    points = advised(table(log, column="did", where=starts).notes[-1], "--where")
    assert strings(table(log, column="did", where=[starts, points])) == ["a" * 150 + "b"]


@pytest.mark.parametrize(
    ("content", "column"),
    [("t1,pay1,t2,pay2,t3\na,10,b,20,c\nb,30,b,10,a\n", "t1..t3"), ("t1,t10,t2\na,c,b\nb,a,b\n", "t1..t2")],
)
def test_a_range_with_other_columns_inside_or_in_alphabetical_order(table, content, column):
    [note] = table(content, column=column).notes
    text = table(content, column=advised(note, "--column"))
    assert (strings(text), text.notes) == (["abc", "bba"], ())


@pytest.mark.parametrize("names", ["Jan93,Jul93,Jan94", "y98,y99,y00", "t9,t10,t11"])
def test_a_range_of_times_gets_no_note(table, names):
    assert not table(f"{names}\na,b,c\nb,b,c\n", column=names).notes


def test_a_second_header_in_a_wide_table(saved):
    content = "t1,t2\nAt 15,At 16\n" + "a,b\n" * 9
    assert saved(content, "wide.csv", column="t1..t2").notes[0].startswith("only row 2 ")


def test_the_frequencies_under_an_audacity_label_are_no_symbols(saved):
    labels = "".join(f"{at}.10\t{at}.50\t{call}\n\\\t1200.50\t54{at}.25\n" for at, call in enumerate(SONG))
    text = saved(labels, no_header=True, column=3)
    assert (strings(text), text.left_out, text.notes) == ([SONG], ("12 rows of frequencies",), ())
    assert text.places().labels[:3].tolist() == [1, 3, 5]


def test_the_range_advised_for_a_grid_is_all_of_it(saved):
    chance = random.Random(0)
    grid = "".join(",".join(chance.choices("ABCDEFGHIJKLMNOPQRST", k=10)) + "\n" for _ in range(12))
    with pytest.raises(SweepError, match=r"--column 1\.\.10 if"):
        saved(grid, "grid.csv", no_header=True)


def test_blanks_between_the_characters_of_a_grid(saved):
    assert "--format tokens" in saved("A B C A B\nC A B B A\n", format="chars", join=True).notes[0]
    assert not saved("a b c a b\nab c ba\n", format="chars").notes


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("id,did\n1,A\n1,-9\n1,NA\n1,C\n", {"column": "did", "missing": "-9"}),
        ("id,did\n1,A\n1,.\n1,.a\n1,C\n", {"column": "did"}),
        ("id,did\n1,A\n1,#NULL!\n1,#DIV/0!\n1,C\n", {"column": "did"}),
        (">x\nA-NC\n", {"missing": "-"}),
    ],
)
def test_marks_that_missing_leaves_as_symbols(saved, content, options):
    [note] = saved(content, **options).notes
    text = saved(content, **options | {"missing": advised(note, "--missing")})
    assert (strings(text), text.notes) == (["A??C"], ())
    assert not saved(content, **options | {"missing": ""}).notes


def test_a_missing_that_matches_nothing_is_named_unless_it_is_a_models(saved):
    log = "id,did\n1,rest\n1,out\n1,walk\n"
    assert "--missing OUT matches no symbol" in saved(log, column="did", missing="OUT").notes[0]
    assert not saved(log, column="did", missing="OUT,gone", fold_case=True).notes
    assert not saved(log, like=Reading("table", column="did", missing="gone")).notes


def test_an_option_is_refused_where_it_can_never_act_and_not_where_it_finds_nothing(saved):
    with pytest.raises(SweepError, match="--gaps has no effect"):
        saved(">x\nANC\n", gaps="break", missing="")
    with pytest.raises(SweepError, match="--join has no effect"):
        read([1, 2, 1], Reading(join=True))
    assert strings(saved(">x\nAC\n", gaps="break")) == ["AC"]
    assert strings(saved("a\nb\n", format="tokens", join=True)) == ["ab"]
    assert sequences(read([[1], [2]], Reading(join=True))) == [["1", "2"]]
