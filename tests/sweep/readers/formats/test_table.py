"""Event logs, as spreadsheets save them."""

import random
import shlex

import pytest
from support import sequences, strings

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.source import read, read_texts

LOG = "animal,time,behaviour\nowl,1,rest\ncat,2,walk\nowl,3,look up\ncat,4,rest\n"
WIDE = '"id","sex","t.1.","t2","t3","t4"\n1,f,a,a,b,b\n2,m,a,NA,b,c\n3,f,c,a,,\n'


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
    assert text.sequence_names == ["owl", "cat"]


@pytest.mark.parametrize("blank", ["", " ", '""', "NA", " N/A ", "#N/A", "NaN"])
def test_a_blank_is_unobserved_and_padding_is_dropped(blank):
    log = f"who,what\nx,a\ny,{blank}\nx,a\nx,{blank}\ny,c\nx,b\ny,{blank}\nz,{blank}\n"
    kept, broken = (table(log, column="what", by="who", gaps=gaps) for gaps in ("keep", "break"))
    assert (strings(kept), strings(broken)) == (["aa?b", "?c"], ["aa", "b", "c"])
    assert "4 symbols, 3 distinct, 2 unobserved, 2 sequences; left out 2 unobserved places of padding" in kept.summary()
    assert (kept.sequence_names, kept.places().describe(3)) == (["x", "y"], "row 7")


def test_what_is_missing_can_be_chosen():
    log = 'id,state\n9,a\n9,NA\n9,9\n9,"NA"\n9,\n9,b\n'
    assert sequences(quoted := table(log, column="state")) == [["a", "?", "9", "NA", "?", "b"]]
    assert "--missing 'NA," in quoted.notes[0]
    assert sequences(table(log, column="state", missing="")) == [["a", "NA", "9", "NA", "?", "b"]]
    assert strings(table(log, column="state", by="id", missing="9,NA")) == ["a????b"]


@pytest.mark.parametrize("column", ["t.1...t4", ["t.1.", "t2", "t3", "t4"], ["t.1.", "T2 .. t4"], "t.1.,t2..t4"])
def test_each_row_of_a_wide_table_is_a_sequence(column):
    text = table(WIDE, column=column, by="id")
    assert (strings(text), text.sequence_names) == (["aabb", "a?bc", "ca"], ["1", "2", "3"])
    assert text.places().describe(6) == "row 3, symbol 3"


def test_wide_rows_are_never_grouped_unless_joined():
    assert strings(table(WIDE, column="t2..t3", by="sex")) == ["ab", "?b", "a"]
    assert strings(table("1;2;1\n2;2;1\n", column="1..3", no_header=True, join=True)) == ["121221"]
    assert strings(table("a,b\n1,2.0\n2,\n", column="a..b")) == ["12", "2"]


def test_a_late_row_without_a_header_may_be_the_longest():
    assert strings(table("a,b\n" * 300 + "b,a,c\n", column="1..3", no_header=True))[-2:] == ["ab", "bac"]


def test_every_part_of_a_key_counts():
    text = table("who,day,did\nx,2,a\nx,1,b\ny,2,c\nx,2,d\n", column="did", by=["who", "day"])
    assert (strings(text), text.sequence_names) == (["ad", "b", "c"], ["x/2", "x/1", "y/2"])


def test_rows_can_be_chosen_under_many_titles():
    titles = "".join(f"Setting {number}\tvalue\t\t\n\t\t\t\n" for number in range(9))
    log = titles + "Time\tSubject\tBehavior\tStatus\n"
    log += "".join(f"1.5\then\t{did}\t{status}\n" for did in "abc" for status in ("START", "STOP, at last"))
    for status in ("START", "STOP, at last"):
        text = table(log, column="Behavior", by="Subject", where=[f"status={status}", "Subject=hen"])
        assert strings(text) == ["abc"]
    assert text.left_out == ("9 title rows", "9 empty rows", "3 rows where Status is not STOP, at last")
    with pytest.raises(SweepError, match=r"--column: Time, Subject, Behavior, Status$"):
        table(log)


def test_a_text_for_each_value_of_a_column():
    log = "who,dose,did\nx,low,a\nx,high,b\ny,low,c\nx,low,c\nz,,d\nz,NA,d\nw,none,\n"
    high, low = read_texts(log, Reading("table", column="did", by="who", split="dose"), "log")
    assert (high.name, strings(high), low.name, strings(low)) == ("log-high", ["b"], "log-low", ["ac", "c"])
    assert high.corpus.alphabet == low.corpus.alphabet == ("a", "b", "c")
    assert (low.sequence_names, low.places().labels.tolist()) == (["x", "y"], [2, 5, 4])
    assert "2 rows without dose, 1 value of dose without symbols" in low.summary()
    assert strings(read(log, Reading("table"), like=low.reading)) == strings(low)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('"id"\t"state"\n"1"\t7\t"a"\n"2"\t7\t"b"\n"3"\t8\t"a"\n', {"column": "state", "by": "id"}, ["ab", "a"]),
        ('"id" "state"\n"1" 7 "a"\n"2" 7 NA\n"3" 7 "a"\n', {"column": "state", "by": "id"}, ["a?a"]),
        ('"","x"\n"1","a"\n"2",NA\n"3","b"\n', {}, ["a?b"]),
        ('"x"\n"1" "a"\n"2" "b"\n', {}, ["ab"]),
        ("x\n1\ta\n2\tb\n", {}, ["ab"]),
        (",state\n0,a\n1,\n2,b\n", {}, ["a?b"]),
        ('word\ttag\n"\tq\nhi\tw\n"\tq\n', {"column": "word"}, ['"hi"']),
        ('word\ttag\nhi\tw\n"\tq\nhi\tw\n"\tq\n', {"column": "tag"}, ["wqwq"]),
        ("Calls\n0.0\t0.5\tA\n0.5\t0.9\tB\n", {"column": 3, "no_header": True}, ["AB"]),
    ],
)
def test_tables_from_other_programs(content, options, expected):
    assert strings(table(content, **options)) == expected


def test_spellings_that_differ_in_case_are_named():
    log = "who,did\nowl,rest\nOwl,Rest\n"
    assert table(log, column="did").notes == ("'Rest' and 'rest' are two symbols; give --fold-case if they are one",)
    assert "'owl' and 'Owl'" in table(log, column="did", by="who").notes[0]
    folded = table(log, column="did", by="who", where="who=OWL", fold_case=True)
    assert (sequences(folded), folded.notes) == ([["rest", "rest"]], ())


@pytest.mark.parametrize("other", ["look up.", "look\u00a0up", "look  up", "ｌook up"])
def test_spellings_that_only_look_alike_are_named(other):
    assert repr(other) in table(f"id,did\n1,look up\n1,{other}\n", column="did").notes[0]


@pytest.mark.parametrize("mark", ["nan", "<NA>", "n/a", "NULL", ".", "*", "-99"])
def test_other_marks_of_a_missing_value_are_named_and_the_advice_keeps_the_usual_ones(mark):
    log = f"id,did\n1,a\n1,{mark}\n1,NA\n1,b\n"
    [note] = table(log, column="did").notes
    advised = table(log, column="did", missing=shlex.split(note.partition("--missing ")[2].partition(" to ")[0]))
    assert (strings(advised), advised.notes) == (["a??b"], ())


@pytest.mark.parametrize(("before", "after", "row"), [("(s),(code)\n", "", 2), ("", "Total,20\n", 22)])
def test_a_row_of_units_or_totals_is_named(before, after, row):
    events = "".join(f"{time},{did}\n" for time, did in enumerate("ab" * 10))
    assert table(f"time,did\n{before}{events}{after}", column="did").notes[0].startswith(f"only row {row} ")
    assert not table(f"time,did\n{events}", column="did").notes


def test_a_column_that_hardly_repeats_is_doubted():
    log = "time,dose,song\n" + "".join(f"{row}.25,{row % 4}.5,ab{'c' * row}\n" for row in range(50))
    assert [len(table(log, column=name).notes) for name in ("time", "dose", "song")] == [1, 0, 1]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("id,sex,t1,t2,t3\n1,1,1,2,2\n2,2,1,1,2\n3,1,2,2,1\n", "choose --column t1..t3 "),
        ("1,1,2,2\n1,2,2,3\n3,3,2,2\n", "its first row holds symbols"),
        ("".join(f"{row},1,1,2\n" for row in range(1, 7)), "give --no-header"),
        ("hen,rest\nhen,walk\nowl,rest\n", "give --no-header"),
        ("bird1,abc\nbird2,abd\n", "give --no-header"),
        ("2001,2002,2003\n1,1,2\n2,2,2\n1,2,2\n", "choose --column 2001..2003 "),
    ],
)
def test_advice_takes_no_key_for_a_symbol_and_no_data_for_a_header(content, advice):
    with pytest.raises(SweepError, match=f"^{advice}"):
        table(content)


def test_the_errors_advice_fits_the_table():
    rows = [
        f"{number},{'yn'[number % 2]},{','.join(random.Random(number).choices('abc', k=4))}" for number in range(30)
    ]
    with pytest.raises(SweepError, match=r"--column 'Jan 1..Jan 4' if each row"):
        table("\n".join(["id,ill,Jan 1,Jan 2,Jan 3,Jan 4", *rows]))
    with pytest.raises(SweepError, match=r"--no-header.* --column 3..6 if each row"):
        table("\n".join(rows))
    with pytest.raises(SweepError, match=r"^choose the column of symbols"):
        table("id,t,obs\n" + "".join(f"{row // 20},{row % 20},{row % 3}\n" for row in range(60)))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("what\na\na\n\nb\nb\n\n", [["a", "a"], ["b", "b"]]),
        ('what\na\n""\nb\nb\n', [["a", "?", "b", "b"]]),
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
        (LOG + "NA,5,rest\n", {"column": "behaviour", "by": "animal"}, "row 6 .* --missing ''"),
        ('word\ttag\n"Go\tv\nnow"\ta\n', {"column": "tag"}, "row 2 opens a quotation"),
        ('a,b\n",x\nc,y\n",z\n', {"column": "b"}, "row 2 opens a quotation"),
        ("0.0\t0.5\tA\n0.5\t0.9\tB\n1\t2\tA\n", {}, "--no-header.*--column: 3$"),
        ("0.0\t0.5\tA\n0.5\t0.9\tB\n1\t2\tA\n", {"column": "A"}, "--no-header --column 3"),
        ("id,did\nr1,7,a\nr2,7,b\n", {"column": "did"}, "give the first column a name"),
        ("a,a,,b\nb,b,a,\n", {}, "--format tokens"),
        (WIDE, {"column": "t4..t2"}, "give --column t2..t4"),
        (WIDE, {"column": "id..t2", "by": "id"}, "different columns"),
        (LOG, {"column": "behaviour", "where": "animal=hen"}, "one of cat, owl"),
        (LOG, {"column": "behaviour", "join": True}, "--join has no effect"),
        (LOG, {"column": "behaviour", "sheet": "x"}, "--sheet has no effect"),
        ("what\nNA\n", {}, "nothing in it is observed"),
        ("what\n", {}, "empty"),
        ("\n", {}, "no header"),
    ],
)
def test_refusals(content, options, message):
    with pytest.raises(SweepError, match=message):
        table(content, **options)


TABLE_OPTIONS = [
    {},
    {"column": "a"},
    {"column": "a", "by": "b"},
    {"column": "a..b"},
    {"column": "a", "where": "b=c"},
    {"no_header": True},
    {"no_header": True, "column": "1..2", "gaps": "break"},
]


@pytest.mark.parametrize("format", ["table", "tokens", "fasta", "chars", "text"])
def test_any_content_is_read_or_refused(format):
    chance, outcomes = random.Random(0), set()
    for _ in range(2000):
        content = "\n" * 2 + "".join(chance.choices('aabbc\n\n\n,,;\t "> ', k=chance.randrange(25))) + "\n"
        options = chance.choice(TABLE_OPTIONS) if format == "table" else {}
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
