"""Workbooks and Parquet files, which give what the same table gives as text."""

import struct
import subprocess
import sys
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import ROOT, sequences, strings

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
    events = Reading(column="Behavior", by="Subject", where="Status=START")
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


def parquet_of(tmp_path, options=(), **columns):
    pq.write_table(pa.table(columns), tmp_path / "log.parquet", **dict(options))
    return tmp_path / "log.parquet"


@pytest.mark.parametrize(
    ("values", "kind"),
    [([2**63 + 1, None, 2**63 + 2], pa.uint64()), ([Decimal(7), None, Decimal(10)], pa.decimal128(9, 2))],
)
def test_whole_numbers_of_any_parquet_type_are_exact(tmp_path, values, kind):
    path = parquet_of(tmp_path, s=pa.array(values, kind), id=pa.array(values[:1] * 3, kind))
    text = read(path, Reading(column="s", by="id"))
    assert (sequences(text), text.sequence_names) == ([[str(values[0]), "?", str(values[2])]], [str(values[0])])


def test_parquets_page_checksums_are_heeded(tmp_path):
    options = {"write_page_checksum": True, "compression": "none", "write_statistics": False}
    path = parquet_of(tmp_path, options, s=["rest", "walk"])
    path.write_bytes(path.read_bytes().replace(b"walk", b"talk"))
    with pytest.raises(SweepError, match="cannot be read"):
        read(path)


@pytest.mark.parametrize("kind", [pa.timestamp("ms"), pa.timestamp("us", "Mars/Olympus"), pa.time64("ns")])
def test_an_unused_column_of_odd_times_is_no_obstacle(tmp_path, kind):
    path = parquet_of(tmp_path, s=["a", "b"], time=pa.array([1, 2**62], pa.int64()).view(kind))
    assert strings(read(path, Reading(column="s"))) == ["ab"]


def test_only_the_parquet_columns_that_are_read_count_towards_the_limit(tmp_path, monkeypatch):
    path = parquet_of(tmp_path, {"compression": "zstd"}, s=["a", "b"], essay=["x" * 100_000, ""])
    monkeypatch.setattr(limits, "FILE_BYTES", 30_000)
    assert strings(read(path, Reading(column="s"))) == ["ab"]
    with pytest.raises(SweepError, match="unpacked, it is larger"):
        read(path, Reading(column="essay"))


def test_a_huge_cell_or_a_far_one_takes_little_memory(tmp_path):
    wide = pa.DictionaryArray.from_arrays([0] * 300, ["x" * 5_000_000])
    parquet = parquet_of(
        tmp_path, {"store_schema": False, "dictionary_pagesize_limit": 2**30}, s=["a", "b"] * 150, wide=wide
    )
    book = openpyxl.Workbook()
    for row in (["s"], ["a"], ["b"]):
        book.active.append(row)
    book.active["Z1048576"] = " "
    book.save(tmp_path / "stray.xlsx")
    code = (
        "import sys, sweep; [sweep.read(path, column='s') for path in sys.argv[1:]];"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = subprocess.check_output([sys.executable, "-c", code, parquet, tmp_path / "stray.xlsx"], cwd=ROOT)
    assert int(kilobytes) < 400_000


def test_far_cells_keep_their_rows_and_hinder_no_other_sheet(workbook):
    book = openpyxl.load_workbook(path := workbook(notes=[["About"]], log=ROWS))
    book["notes"]["XFD1048576"] = book["log"]["XFD1"] = "stray"
    book["log"]["A30000"], book["log"]["C30000"] = 2, 7
    book["log"].merge_cells("A30000:A30001")
    book["log"]["C30001"] = 8
    book.save(path)
    text = read(path, BY_ID)
    assert sequences(text) == [["10", "?", "2"], ["2", "10", "7", "8"]]
    assert text.places().labels[-2:].tolist() == [30_000, 30_001]


def test_a_merged_row_under_the_header_is_data(workbook):
    path = workbook(["A1:C1", "A4:C4"], log=[["Careers"], ["t1", "t2", "t3"], ["a", "b", "b"], ["c"]])
    assert strings(read(path, Reading(column="t1..t3"))) == ["abb", "ccc"]


def test_ids_that_differ_in_the_sixteenth_digit(workbook):
    path = workbook(log=[["id", "state"], [10**15 + 1, "a"], [10**15 + 2, "b"]])
    assert read(path, BY_ID).sequence_names == [str(10**15 + 1), str(10**15 + 2)]


def test_a_chart_sheet_in_a_binary_workbook(tmp_path):
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    parts = {"chart": "chartsheets/sheet1.bin", "log": "worksheets/sheet1.bin"}
    links = "".join(f'<Relationship Id="{name}" Target="{part}"/>' for name, part in parts.items())
    sheets = b"".join(record(156, bytes(8) + string(name) * 2) for name in parts)
    rows = b"".join(
        record(0, struct.pack("<I", at) + bytes(13)) + record(6, bytes(8) + string(cell))
        for at, cell in enumerate("xab")
    )
    with zipfile.ZipFile(tmp_path / "log.xlsb", "w") as book:
        book.writestr("xl/workbook.bin", sheets + record(144) + record(157) + record(132))
        book.writestr("xl/_rels/workbook.bin.rels", f"<Relationships>{links}</Relationships>")
        book.writestr("xl/" + parts["chart"], record(129) + record(130))
        size = record(148, struct.pack("<4I", 0, 2, 0, 0))
        book.writestr("xl/" + parts["log"], record(129) + size + record(145) + rows + record(146) + record(130))
    assert strings(read(tmp_path / "log.xlsb")) == ["ab"]
