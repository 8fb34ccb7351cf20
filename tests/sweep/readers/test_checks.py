"""Files that can be read as asked and still be misread. Each gets an error or a note, whose advice is followed here."""

import io
import random
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import sequences, strings

from models.errors import SweepError
from sweep.readers.reading import OPTIONS, Reading
from sweep.readers.source import read

SONG = "abbcacbbacab"
STEPS = ["open", "check", "pack", "ship"]


def advised(note, option):
    words = shlex.split(note.partition(option)[2].partition(" to read")[0])
    return words[0]


def with_typed(options, typed):
    """These options, and after them those of a command line."""
    options, words = dict(options), iter(shlex.split(typed))
    for word in words:
        name, _, value = word.removeprefix("--").partition("=")
        name = name.replace("-", "_")
        if name not in OPTIONS:
            options[name.removeprefix("no_")] = False
        elif OPTIONS[name].typed is bool:
            options[name] = True
        elif OPTIONS[name].typed is str:
            assert name not in options
            options[name] = value or next(words)
        else:
            options[name] = [*np.atleast_1d(options.get(name, [])).tolist(), value or next(words)]
    return options


def mended(reader, content, **options):
    """The text that an error's advice gives, and that advice. To insist must work too."""
    with pytest.raises(SweepError) as refusal:
        reader(content, **options)
    pattern = r"; (?:add|in place of --(\w+).*?, give) (.*) \(or add (.*) to read it as it stands\)$"
    replaced, advice, insisting = re.search(pattern, str(refusal.value)).groups()
    reader(content, **with_typed(options, insisting))
    if "--channel" in advice:
        return None, advice
    text = reader(content, **with_typed({key: value for key, value in options.items() if key != replaced}, advice))
    assert not text.notes
    return text, advice


def rows(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header.split(","), *rows])


@pytest.fixture(params=["csv", "parquet", "frame"])
def table(request, saved):
    def reader(content, **options):
        if request.param == "csv":
            return saved(content, "log.csv", **options)
        frame = pd.read_csv(io.StringIO(content))
        return read(frame, Reading(**options)) if request.param == "frame" else saved(frame.to_parquet(), **options)

    return reader


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("time", "{}"),
        ("Zeit", '"{},5"'),
        ("date", "1{}.01.2031"),
        ("made", "2031-03-01 0{}:00:00"),
        ("time:timestamp", "2031-03-01T0{}:00:00+01:00"),
        ("at", "{}:15 PM"),
    ],
)
@pytest.mark.parametrize("by", [{"by": "case"}, {}])
def test_a_log_that_is_newest_first(table, name, spelling, by):
    log = [(f"c{case}", STEPS[at], spelling.format(at + 3)) for case in range(4) for at in (3, 2, 1, 0)]
    if name == "Zeit" and not by:
        assert "add --by case" in table(rows(f"case,did,{name}", log), column="did").notes[0]
        return
    text, _ = mended(table, rows(f"case,did,{name}", log), column="did", **by)
    assert sequences(text) == [STEPS] * 4


def test_rows_in_no_order(table):
    log = [(who, wave, SONG[wave]) for who in "xy" for wave in range(12)]
    random.Random(0).shuffle(log)
    assert strings(mended(table, rows("who,wave,did", log), column="did", by="who")[0]) == [SONG] * 2


def test_a_time_that_goes_back_once_gets_a_note(table):
    log = rows("time,did", zip([0.5, 1.5, 3.5, 2.5, *range(5, 13)], SONG, strict=True))
    assert table(log, column="did").notes == ("time goes back within a sequence; if that is wrong, add --time time",)


def test_ties_that_run_backwards_in_a_finer_time_get_a_note(table):
    log = rows("day,hour,did", [(day, hour, "ab"[hour]) for day in (2, 1) for hour in (1, 0)])
    assert "hour runs backwards" in table(log, column="did", time="day").notes[0]


@pytest.mark.parametrize("names", ["wave,id", "Welle,Haushalt"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_panel_without_its_key(table, names, first):
    panel = sorted(
        ((wave, f"p{who}", SONG[(wave + who) % 12]) for who in range(250) for wave in (1, 2, 3)),
        key=lambda row: row[first],
    )
    text, _ = mended(table, rows(f"{names},answer", panel), column="answer")
    assert list(map(len, strings(text))) == [3] * 250


def test_sessions_without_their_keys(table):
    log = rows(
        "animal,session,t,did", [(who, n, at, did) for who in "xy" for n in (1, 2) for at, did in enumerate(SONG)]
    )
    for by in ({}, {"by": "animal"}):
        assert strings(mended(table, log, column="did", **by)[0]) == [SONG] * 4


@pytest.mark.parametrize("by", [{"by": "id"}, {}])
def test_spells(table, by):
    spells = [(who, *spell) for who in "xyz" for spell in [(1, 3, "a"), (4, 4, "b"), (5, 6, "a")]]
    assert strings(mended(table, rows("id,begin,end,state", spells), column="state", **by)[0]) == ["aaabaa"] * 3


def test_weights(table):
    text, _ = mended(table, "t1,t2,freq\na,a,3\na,b,1\nb,b,2\n", column="t1..t2")
    assert strings(text) == ["aa", "aa", "aa", "ab", "bb", "bb"]
    assert mended(table, "id,t1,t2,n\nx,a,a,3\ny,a,b,1\n", column="t1..t2", by="id")[1] == "--repeat n"
    tally = rows("t1,t2,t3,Leute", [(*f"{number:03b}", number % 3 + 1) for number in range(8)])
    assert mended(table, tally, column="t1..t3")[0].corpus.sequences == 15


@pytest.mark.parametrize("sign", [" > ", "-", " ", "|", "->"])
def test_a_sequence_in_each_cell(table, saved, sign):
    paths = [["mail", *["shop"] * count, "pay"] for count in (1, 2, 3, 1)]
    text, _ = mended(
        table, rows("id,path,n", [(at, sign.join(path), 1) for at, path in enumerate(paths)]), column="path"
    )
    assert sequences(text) == paths
    if " " not in sign:
        assert sequences(mended(saved, "\n".join(map(sign.join, paths)), format="tokens")[0]) == paths


@pytest.mark.parametrize(
    ("kinds", "kept"), [(["Waveform 1", "Spectrogram 1"], "Waveform 1"), ("xyz", "x"), (["STOP", "START"], "START")]
)
def test_several_rows_for_each_event(table, kinds, kept):
    text, advice = mended(table, rows("kind,call", [(kind, call) for call in SONG for kind in kinds]), column="call")
    assert (strings(text), shlex.split(advice)) == ([SONG], ["--where", f"kind={kept}"])


def test_events_that_have_only_an_end_or_no_duration_are_kept(table):
    log = "did,Status\nrest,START\npeck,POINT\nrest,STOP\n"
    assert sequences(mended(table, log, column="did")[0]) == [["rest", "peck"]]
    log = "did,stage\na,complete\nb,start\nb,complete\n"
    assert strings(mended(table, log, column="did")[0]) == ["ab"]


def test_channels(table):
    chance = np.random.default_rng(0)
    marks = (np.cumsum(chance.random((400, 3)) < 0.1, axis=0) % 2).tolist()
    assert mended(table, rows("up,down,off", marks), column="up..off")[1] == "--channel up..off"
    keyed = rows("id,up,down,off", [(at // 4, *row) for at, row in enumerate(marks[:20])])
    assert mended(table, keyed, column="up,off", by="id")[1] == "--channel up --channel off"


@pytest.mark.parametrize("ending", [" -1 -2", ""])
def test_separators_among_tokens(saved, ending):
    text, _ = mended(saved, f"7 -1 8 -1 9 -1 7{ending}\n" * 5, format="tokens")
    assert strings(text) == ["7897"] * 5


@pytest.mark.parametrize(("after_name", "between"), [(",", ","), (" ", " "), ("\t", " "), (";", ";")])
def test_lines_that_open_with_a_name(saved, after_name, between):
    songs = [SONG[at:] for at in (4, 2, 6, 0, 5, 9)]
    lines = "".join(f"bird{at}{after_name}{between.join(song)}\n" for at, song in enumerate(songs))
    text, _ = mended(saved, lines, format="tokens")
    assert (strings(text), text.sequence_names[0]) == (songs, "bird0")


@pytest.mark.parametrize("options", [{"no_header": True, "column": 1}, {"format": "tokens"}, {"format": "chars"}])
def test_comments_above_a_list(saved, options):
    text, _ = mended(saved, "# stage of sleep\n# 0 awake, 1 asleep\n" + "0\n1\n1\n" * 3, **options)
    assert strings(text) == ["011" * 3]


def test_comments_between_rows(saved):
    sentence = "# text = some words\n1\tthe\tD\n2\tcat\tN\n\n"
    assert strings(mended(saved, sentence * 4, no_header=True, column=3)[0]) == ["DN"] * 4
    labels = "".join(f"{at}.10\t{at}.50\t{call}\n\\\t1200.50\t54{at}.25\n" for at, call in enumerate(SONG))
    assert strings(mended(saved, labels, no_header=True, column=3)[0]) == [SONG]


def test_ivtff_as_tokens(saved):
    text, _ = mended(saved, "#=IVTFF Eva- 2.0\n<f1r.1,@P0> chol.daiin\n", format="tokens")
    assert sequences(text) == [["chol", "daiin"]]


def test_what_was_insisted_on_goes_with_a_model(saved):
    log = rows("time,did", zip(range(12, 0, -1), SONG, strict=True))
    assert strings(saved(log, "log.csv", like=saved(log, "log.csv", column="did", time="").reading)) == [SONG]


@pytest.mark.parametrize("seed", range(10))
def test_clean_tables_get_no_error_and_no_note(table, seed):
    chance = np.random.default_rng(seed)
    people, steps = chance.integers(2, 30), chance.integers(6, 40)
    size = people * steps

    def sticky(labels):
        return np.array(labels)[np.cumsum(chance.random(size) < 0.3) % len(labels)]

    long = pd.DataFrame(
        {
            "id": np.repeat(range(people), steps),
            "date": np.tile(pd.date_range("2031-01-01", periods=steps, freq="12h").strftime("%d/%m/%Y"), people),
            "light": np.resize(["day", "night"], size),
            "age": np.repeat(chance.integers(20, 60, people), steps),
            "reaction_time": chance.integers(200, 900, size),
            "count": chance.integers(0, 9, size),
            "place": chance.choice(["start", "middle", "end"], size),
            "did": sticky(["look up", "look down", "semi-rest", "send a fine"]),
        }
    )
    assert not table(long.to_csv(index=False), column="did", by="id").notes
    assert not table(long.drop(columns="date").to_csv(index=False), column="did", by="id").notes
    wide = pd.DataFrame(sticky(["a", "b", "c"]).reshape(people, steps)).add_prefix("t")
    covariates = {"id": range(people), "weight": chance.random(people), "children": chance.integers(0, 5, people)}
    assert not table(wide.assign(**covariates).to_csv(index=False), column=f"t0..t{steps - 1}").notes


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mvad.csv", {"column": "Jul.93..Jun.99"}),
        ("mvad.csv", {"column": "Jul.93..Jun.99", "by": "id"}),
        ("boris_tabular.tsv", {"column": "Behavior", "by": "Subject", "where": "Status=START"}),
        ("raven_selections.txt", {"column": "Species"}),
        ("psid.csv.gz", {"column": "Y2Employment", "by": "id"}),
        ("biofam3c.csv.gz", {"column": "left", "by": "id"}),
        ("K562_chr11_binary.txt.gz", {"column": "CTCF"}),
        ("brown_full_untagged.txt", {"format": "tokens", "separator": " "}),
        ("bl26lb16_sequences.txt", {"format": "chars"}),
        ("de_verwandlung_22367-8.txt", {}),
        ("zh_xiyouji_23962-0_head.txt", {}),
    ],
)
def test_real_files_get_no_error_and_no_note(corpora, name, options):
    assert not read(corpora / name, Reading(**options)).notes


def test_conditions_may_be_a_mapping():
    assert Reading(where={"group": ["a", "b"], "day": 1}) == Reading(where=["group=a", "group=b", "day=1"])


def test_animals_that_take_turns_are_no_copies(table):
    log = "who,did\n" + "".join(f"owl,{one}\ncat,{other}\n" for one, other in zip(SONG, reversed(SONG), strict=True))
    assert not table(log, column="did").notes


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
