"""The options by which users say what a file is."""

import json

import numpy as np
import pandas as pd
import pytest
from support import corpus_of, sequences, strings

import sweep
from models.errors import SweepError
from sweep import api
from sweep.commands import samples

IVTFF = (
    "#=IVTFF Eva- 2.0\n<f1r> <! $Q=A>\n<f1r.1,@P0> ab.c?\n<f1v> <! $Q=A>\n<f1v.1,@P0> ab\n<f2r>\n<f2r.1,@P0> d@140;\n"
)


def timed(*times):
    """The rows b, c and a at these times."""
    return "did;time\n" + "".join(f"{did};{time}\n" for did, time in zip("bca", times, strict=True))


@pytest.mark.parametrize(
    "times",
    [
        (9, 10, -1),
        (2**62 + 1, 2**62 + 2, 2**62),
        ("1.5", "1e1 ", ".5"),
        ("1,5", "10", "0,25"),
        ("1,000.5", "12,000", "999"),
        ("1.000,5", "12 000", "999"),
        ("2031-01-02", "2031-01-02 00:00:00.000000001", "2030-12-31T23:59"),
        ("2031-01-01T01:00Z", "2031-01-01T00:30-01:00", "2031-01-01T02:00+02:00"),
        ("01.02.2031", "1.2.2031 9:05", "13.01.2031"),
        ("1/13/31 11:00 AM", "1/13/31 12:00 PM", "1/13/31 12:30 AM"),
        ("01/02/2031", "01/03/2031", "01/01/2031"),
        ("2 Feb 2031", "1 September 2031", "Mon, 3rd Jan 2031"),
        ("Feb 2, 2031 10:00:00 +0100", "Feb 2, 2031 10:00:00,5 +0100", "Feb 2, 2031 11:00:00 +0300"),
        ("2031-02", "2031-10", "2030-12"),
        ("10:00:00", "25:00:00", "9:59:59.5"),
        (2, 2, 1),
    ],
)
def test_times_in_any_spelling(saved, times):
    assert strings(saved(timed(*times), "log.csv", column="did", time="time")) == ["abc"]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (("01/02/2031", "02/01/2031", "01/01/2031"), "depends on how the column is read"),
        (("1,000", "1,500", "999"), "depends on how the column is read"),
        (("59:30", "1:00:10", "0:10"), "depends on how the column is read"),
        (("13/01/2031", "01/13/2031", "01/01/2031"), "row 3 has the time '01/13/2031'"),
        (("1", "2", "soon"), "row 4 has the time 'soon'"),
        (("1", "", "3"), "row 3 has no time"),
    ],
)
def test_times_that_give_no_one_order(saved, times, message):
    with pytest.raises(SweepError, match=message):
        saved(timed(*times), "log.csv", column="did", time="time")


@pytest.mark.parametrize("kind", [int, float, str, "category", "Int64", "datetime64[s]", "timedelta64[s]"])
def test_decode_gives_each_symbol_its_own_row_after_time_and_repeat(kind, saved):
    log = pd.DataFrame({"who": list("xyxy"), "t": [10, 2, 9, 1], "n": [1, 2, 2, 0], "did": list("abba")}, list("pqrs"))
    log["t"], options = log["t"].astype(kind), {"column": "did", "by": "who", "time": "t", "repeat": "n"}
    assert strings(sweep.read(log, **options)) == strings(saved(log.to_parquet(), **options)) == ["bba", "bb"]
    decoded = sweep.decode(sweep.fit(log, 1, **options), log)
    assert (list(decoded.index), list(decoded["row"])) == (list("pqqrr"), [1, 2, 2, 3, 3])
    assert list(decoded["position"]) == [3, 1, 2, 1, 2]


@pytest.mark.parametrize(
    ("row", "repeat", "message"),
    [
        ("1,1.5", "to", "row 3 has the to '1.5'"),
        ("1,-1", "to", "negative"),
        ("1,1.000", "to", "decimals or for thousands"),
        ("5,4", "from..to", "before its from"),
        ("1,1e300", "to", "the limit is 1,000,000,000"),
        ("1,1000000000", "from..to", "the limit is 1,000,000,000"),
    ],
)
def test_repeats_that_are_refused(saved, row, repeat, message):
    with pytest.raises(SweepError, match=message):
        saved(f"did,from,to\na,1,2\nb,{row}\n", "log.csv", column="did", repeat=repeat)


def test_a_row_of_totals_is_not_repeated(saved):
    with pytest.raises(SweepError, match="row 4 looks like the total"):
        saved("t1,t2,n\na,b,2\nb,b,3\nTotal,,5\n", "w.csv", column="t1..t2", repeat="n")


def test_each_copy_of_a_wide_row_is_a_subject(saved):
    text = saved("id,t1,t2,n\nx,a,b,2\ny,b,b,0\nz,b,a,1\n", "w.csv", column="t1..t2", by="id", repeat="n")
    assert (strings(text), text.subject_names, text.corpus.subjects) == (
        ["ab", "ab", "ba"],
        ["x/1", "x/2", "z/3"],
        None,
    )
    assert (text.places().labels.tolist(), text.left_out) == ([2, 2, 4], ("1 row repeated 0 times",))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a , b;c\n\nb\ta\n", {"format": "tokens", "separator": " "}, [["a", ",", "b;c"], ["b", "a"]]),
        ("> a b>>c >\nc>c\n", {"separator": ">"}, [["a b", "?", "c"], ["c", "c"]]),
        ("a-b - c\n", {"separator": " - "}, [["a-b", "c"]]),
        ('id,path\n1,"a,NA,b"\n2,\n3,b\n', {"column": "path", "separator": ","}, [["a", "?", "b"], ["b"]]),
        ("a;b\nb;a\n", {"column": 1, "no_header": True, "separator": ";"}, [["a", "b"], ["b", "a"]]),
        ("path,n\na b,2\nb,1\n", {"column": "path", "separator": " ", "repeat": "n", "join": True}, [list("ababb")]),
    ],
)
def test_a_separator_cuts_there_and_nowhere_else(saved, content, options, expected):
    assert sequences(saved(content, **options)) == expected


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("A well-known cat", {"ignore": "A,-"}, ["wellknown ct "]),
        (">x\nAC@NT\n", {"format": "fasta", "ignore": "n,@"}, ["ACT"]),
        ("a,b\nb,a\n", {"format": "chars", "ignore": ","}, ["ab", "ba"]),
        ("did\na\nNA\nx\nb\n", {"format": "table", "ignore": "x,NA"}, ["ab"]),
    ],
)
def test_ignored_symbols_leave_no_gap(saved, content, options, expected):
    assert strings(saved(content, **options)) == expected


def test_comments_are_counted_and_other_lines_keep_their_numbers(saved):
    text = saved("% by me\ndid\na\n% a pause\nb\n", "log.csv", comment="%")
    assert (strings(text), text.places().labels.tolist(), text.left_out) == (["ab"], [3, 5], ("2 comment lines",))
    assert saved("; 1 2 3 4 5 6 7 8\nThe cat sat.\n", comment=";").places().labels.tolist() == [2]


def test_nothing_vanishes_in_silence(saved):
    log = "Log\nid,note,did,size\n\nx,hm,a,1\n,hm,,\nid,note,did,size\nx,,b,2\n"
    assert (
        saved(log, "log.csv", column="did", by="id")
        .summary()
        .endswith(
            "left out 1 title row, 1 empty row, 1 repeated header, 1 row without id or a symbol; "
            "did not use the columns note and size"
        )
    )
    assert saved("a , b\n\nb;a,\n", format="tokens").left_out == ("2 commas", "1 semicolon", "1 empty line")
    assert saved("Don't").left_out == ("1 non-letter",)


def test_an_empty_row_ends_a_sequence_only_where_gaps_break(saved):
    log = "id,did\nx,a\nx,b\n,\nx,b\nx,a\n"
    assert strings(saved(log, "log.csv", column="did", by="id")) == ["abba"]
    text = saved(log, "log.csv", column="did", by="id", gaps="break")
    assert (strings(text), text.corpus.subjects.tolist()) == (["ab", "ba"], [0, 0])


def test_subjects(saved):
    log = "nest,who,day,did\nn,x,1,a\nm,y,1,b\nn,x,2,a\nn,x,2,\nn,x,2,b\nn,z,1,b\n"
    plain = saved(log, "log.csv", column="did", by=["who", "day"])
    assert (plain.subject_names, plain.corpus.subjects.tolist()) == (list("xyxz"), [0, 1, 0, 2])
    assert "4 sequences of 3 subjects" in plain.summary()
    nests = saved(log, "log.csv", column="did", by=["who", "day"], subject="nest")
    assert (nests.corpus.subjects.tolist(), nests.digest) == ([0, 1, 0, 0], plain.digest)
    assert saved(log, "log.csv", column="did", by="who").corpus.subjects is None
    assert saved(log, "log.csv", column="did", by="who", gaps="break").corpus.subjects.tolist() == [0, 0, 1, 2]
    with pytest.raises(SweepError, match=r"nest changes within a sequence, at row 3; add --by nest$"):
        saved(log, "log.csv", column="did", by="day", subject="nest")
    assert saved(IVTFF, by="page", subject="q").subject_names == ["A", "A", "f2r"]


def test_pieces_keep_their_subject():
    corpus = corpus_of("a b", "??", "?a", " ", "b?a b").with_subjects("xzyxx")
    assert corpus.without_gaps().subjects.tolist() == [0, 1, 0, 0, 0]
    assert corpus.with_spaces("drop").subjects.tolist() == [0, 1, 2, 0]
    assert corpus_of("a b", "c").with_spaces("break").subjects.tolist() == [0, 0, 1]


def test_words(saved):
    assert sequences(saved("The cat,\nthe end", words=True, lines=True)) == [["the", "cat"], ["the", "end"]]
    assert sequences(saved(IVTFF, words=True, missing="?")) == [["ab", "?", "ab", "d@140;"]]
    model = sweep.fit(saved("The cat saw the dog.", words=True, rare=2), 1)
    drawn = samples.draw(model, 9, 2, 0, None, None)
    assert sequences(sweep.read("\n".join(next(drawn.lines())), like=model)) == drawn.symbols(slice(None))
    assert sequences(sweep.read("The owl!\n", like=model)) == [["the", "<rare>"]]


def test_first_cuts_each_text_after_time_and_before_rare():
    log = pd.DataFrame({"group": list("xxxxyyy"), "t": [4, 3, 2, 1, 1, 2, 3], "did": list("cbaaadc")})
    texts = sweep.read(log, column="did", split="group", time="t", first=2, rare=2)
    assert [sequences(text) for text in texts] == [[["a", "a"]], [["a", "<rare>"]]]
    assert texts[0].corpus.alphabet == ("<rare>", "a") and "2 places after the first 2" in texts[0].summary()
    assert len(sweep.read("abab", like=sweep.fit("abab", 1, first=3)).corpus) == 4


def test_a_pool_has_a_subject_for_each_file(tmp_path):
    paths = [tmp_path / "owl.csv", tmp_path / "cat.csv"]
    paths[0].write_text("day,did\n1,a\n\n1,b\n2,a\n")
    paths[1].write_text("day,did\n1,c\n\n1,b\n")
    [text] = api.read_all(paths, "night", {"pool": True, "column": "did", "by": "day", "rare": 2})
    assert (text.name, sequences(text)) == ("night", [["a", "b"], ["a"], ["<rare>", "b"]])
    assert (text.sequence_names, text.subject_names) == (["owl/1", "owl/2", "cat/1"], ["owl", "owl", "cat"])
    assert (text.places().labels.tolist(), text.left_out) == ([2, 4, 5, 2, 4], ("2 empty rows",))
    days = sweep.read(paths, pool=True, column="did", split="day")
    assert [(text.name, strings(text)) for text in days] == [("pool-1", ["ab", "cb"]), ("pool-2", ["a"])]
    assert np.array_equal(sweep.read(paths, pool=True, column="did", first=4).corpus.bounds, [0, 3, 4])


def test_an_option_applies_to_the_files_that_it_suits(tmp_path):
    paths = [tmp_path / "voynich.txt", tmp_path / "book.txt"]
    paths[0].write_text(IVTFF.replace("<f1v.1,@P0>", "<f1v.1,@L0>"))
    paths[1].write_text("The cat sat.")
    texts = api.read_all(paths, None, {"loci": "L"})
    assert list(map(strings, texts)) == [["ab "], ["the cat sat "]]
    with pytest.raises(SweepError, match="--join suits none of these files"):
        api.read_all(paths, None, {"join": True})


@pytest.mark.usefixtures("without_ray")
def test_a_panel_that_skips_every_other_year_is_fitted(tmp_path):
    panel = [[answer, None] * 4 for answer in "ab" * 20]
    results = sweep.run(panel, out=tmp_path, states=2, restarts=2)
    assert results.best(2).log_prob == pytest.approx(-0.25, abs=0.01)  # a bit for each person's first answer
    assert json.dumps(results.best(2).as_dict(), allow_nan=False)
    with pytest.raises(sweep.SweepError, match="no two symbols in a row, and descent fits pairs"):
        sweep.fit(panel, 2, method="descent")
