"""Workbooks and Parquet files, which give what the same table gives as text."""

import openpyxl
import pandas as pd
import pytest
from support import sequences, strings

from models.errors import SweepError
from sweep import limits
from sweep.readers.reading import Reading
from sweep.readers.source import read

ROWS = [["id", "time", "state"], [1, 0.5, 10], [2, 1.0, 2], [1, 1.5, None], [1, 2.0, 2], [2, 2.5, 10]]
BY_ID = Reading(column="state", by="id")


@pytest.fixture
def workbook(tmp_path):
    def save(merges=(), **sheets):
        book = openpyxl.Workbook()  # its first sheet stays empty
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
        book.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    return save


@pytest.fixture
def parquet(tmp_path):
    pd.DataFrame(ROWS[1:], columns=ROWS[0]).to_parquet(tmp_path / "log.parquet")
    return tmp_path / "log.parquet"


def test_each_kind_of_table_gives_the_same_text(workbook, parquet):
    csv = read("id,time,state\n1,0.5,10\n2,1,2\n1,1.5,\n1,2,2\n2,2.5,10\n", Reading("table", column="state", by="id"))
    titled = [["Field notes"], [], *([None, *row] for row in ROWS)]
    for path in (workbook(["A1:D1"], log=titled), parquet):
        text = read(path, BY_ID)
        assert (text.digest, text.sequence_names, text.name) == (csv.digest, ["1", "2"], "log")
    assert sequences(csv) == [["10", "?", "2"], ["2", "10"]]
    assert read(workbook(log=titled), BY_ID).places().describe(0) == "row 4"


def test_cells_are_read_as_they_are_shown(workbook):
    cells = ["a", "NA", "#N/A", True, 1, "1", 'say "b"', '"']
    assert sequences(read(workbook(log=[["x"], *([cell] for cell in cells)]))) == [
        ["a", "?", "?", "TRUE", "1", "1", 'say "b"', '"']
    ]
    merged = workbook(["B2:C2"], log=[["id", "t1", "t2", "t3"], [1, "a", None, "b"]])
    assert strings(read(merged, Reading(column="t1..t3"))) == ["aab"]


def test_a_sheet_is_never_picked_in_silence(workbook):
    assert read(workbook(notes=[["About"]], log=ROWS), BY_ID).left_out == ("1 sheet besides log",)
    two = workbook(spring=ROWS, summer=ROWS[:2])
    with pytest.raises(SweepError, match="--sheet: spring, summer"):
        read(two, BY_ID)
    assert sequences(read(two, Reading(column="state", sheet="Summer"))) == [["10"]]
    with pytest.raises(SweepError, match="no sheet winter"):
        read(two, Reading(sheet="winter"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--column: id, time, state"),
        ({"encoding": "utf-8"}, "--encoding has no effect"),
        ({"format": "text"}, "is read as table"),
    ],
)
def test_refusals(workbook, parquet, options, message):
    for path in (workbook(log=ROWS), parquet):
        with pytest.raises(SweepError, match=message):
            read(path, Reading(**options))


def test_damage_and_the_size_limit(workbook, tmp_path, monkeypatch):
    pd.DataFrame({"x": ["a"] * 100_000}).to_parquet(parquet := tmp_path / "log.parquet")
    paths = workbook(log=[["x"]] * 1000), parquet
    monkeypatch.setattr(limits, "FILE_BYTES", 30_000)
    for path in paths:
        with pytest.raises(SweepError, match="unpacked, it is larger"):
            read(path)
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(SweepError, match="cannot be read"):
            read(path)


def test_real_tables(corpora):
    events = Reading(column="Behavior", by="Subject")
    assert read(corpora / "boris_tabular.tsv", events).digest == read(corpora / "boris_tabular.xlsx", events).digest
    careers = read(corpora / "mvad.csv", Reading(column="Jul.93..Jun.99")).corpus
    assert (careers.observed, careers.sequences) == (51_264, 712)
    with pytest.raises(SweepError, match=r"--column Jul.93..Jun.99 "):
        read(corpora / "mvad.csv")


def test_parquet_with_a_nameless_index_or_with_lists(tmp_path):
    pd.DataFrame({"did": list("aba")}, index=[5, 3, 9]).to_parquet(path := tmp_path / "log.parquet")
    assert read(path).corpus.codes.tolist() == [0, 1, 0]
    pd.DataFrame({"did": [["a", "b"]]}).to_parquet(path)
    with pytest.raises(SweepError, match="did holds lists"):
        read(path)
