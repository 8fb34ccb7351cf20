"""Tables that are not text: workbooks, through python-calamine, and Parquet, through pyarrow."""

import csv
import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from models.errors import SweepError
from sweep.readers.doubts.odd_rows import layout_notes
from sweep.readers.formats.table import read_table
from sweep.readers.formats.table_header import filled, find_header
from sweep.readers.in_memory import FIRST_ROWS, first_rows_of, read_frame
from sweep.readers.loading import check_size, tidied
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, listed, some
from sweep.readers.table_columns import asked_for, choose_columns, numbered

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
PANDAS_INDEX = re.compile(r"^__index_level_\d+__$")  # its name for an index that has none
OPEN_SHEET = b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet"


def reader_of(data: bytes, suffix: str) -> Callable[[bytes, Reading], Stream] | None:
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or suffix == ".parquet"):
        return read_parquet
    is_zipped_book = data.startswith(b"PK\x03\x04") and (b"xl/workbook." in data or OPEN_SHEET in data[:200])
    if is_zipped_book or (data.startswith((OLD_OFFICE, b"PK\x03\x04")) and suffix in (".xls", ".xlsx")):
        return read_workbook
    return None


def read_parquet(data: bytes, reading: Reading) -> Stream:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        names = [PANDAS_INDEX.sub("", name.strip()) for name in file.schema_arrow.names]
        names = numbered(len(names)) if reading.no_header else names
        choice = choose_columns(names, reading, lambda: _first_rows(file))
        used = sorted({*choice.symbols, *choice.keys})
        wanted = _checked_columns(file, used)
        notes = layout_notes(choice, _first_rows(file))
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=wanted).read(wanted)
    except (pa.ArrowException, OSError) as error:
        raise SweepError(f"this Parquet file cannot be read ({error}); write it again") from None
    frame = table.to_pandas(ignore_metadata=True, types_mapper={pa.int64(): pd.Int64Dtype()}.get)  # not as floats
    frame.columns = [names[at] for at in used]
    stream = read_frame(frame, replace(reading, no_header=None, column=tuple(names[at] for at in choice.symbols)))
    stream = stream._replace(notes=tuple(dict.fromkeys(notes + stream.notes)))  # the frame lacks the other columns
    return stream._replace(numeric=False, origin=stream.origin._replace(index=None))  # as the same table in a CSV


def _checked_columns(file: Any, used: list[int]) -> list[str]:
    """The file's names for these columns, if each cell is one value and all of them fit the limit."""
    fields = [file.schema_arrow.field(at) for at in used]
    if nested := [field.name for field in fields if field.type.num_fields]:
        raise SweepError(f"the column {nested[0]} holds lists or records; save a row for each symbol")
    unpacked = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
    check_size(max(unpacked, file.metadata.num_rows * len(used)), "unpacked, ")  # a repeat takes room only in memory
    return [field.name for field in fields]


def _first_rows(file: Any) -> list[list[str]]:
    batch = next(file.iter_batches(batch_size=FIRST_ROWS), None)
    return first_rows_of(batch.to_pandas(ignore_metadata=True)) if batch else []


def read_workbook(data: bytes, reading: Reading) -> Stream:
    """A sheet is read as if it had been saved as text."""
    sheets = _sheets(data, reading.sheet)
    if not sheets:
        raise SweepError("it is empty; give a workbook with some symbols")
    name = _chosen(sheets, reading)
    stream = read_table(sheets[name], reading, delimiters="\t")
    return stream._replace(left_out=some(len(sheets) - 1, "sheet", f"besides {name}") + stream.left_out)


def _sheets(data: bytes, asked: str | None) -> dict[str, str]:
    """The sheet asked for, or else every visible sheet that holds anything, with tabs between its cells."""
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), "unpacked, ")
        has_merges = OPEN_SHEET not in data[:200]  # calamine cannot give those of an OpenDocument file
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == calamine.SheetVisibleEnum.Visible]
        if asked:
            names = [name for name in book.sheet_names if name.strip().casefold() == asked.casefold()]
        if asked and not names:
            raise SweepError(f"there is no sheet {asked}; give --sheet one of: {listed(book.sheet_names)}")
        texts = {
            name: _as_text(book.get_sheet_by_name(name, load_merged_cells=has_merges), has_merges) for name in names
        }
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise SweepError(f"this workbook cannot be read ({error}); save it again, with no password") from None
    return {name: text for name, text in texts.items() if text.strip()}


def _as_text(sheet: Any, has_merges: bool) -> str:
    check_size((sheet.total_height + 1) * (sheet.total_width + 1), "unpacked, ")
    rows = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    if has_merges:
        _fill_merged(rows, sheet.merged_cell_ranges)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(row if any(row) else [] for row in rows)
    return tidied(text.getvalue())


def _fill_merged(rows: list[list[str]], ranges: Any) -> None:
    """A merged cell shows its value in every place. One that is alone in its row is a title, and stays alone."""
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or (top == bottom and filled(rows[top]) == 1):
            continue
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])


def _shown(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that a spreadsheet keeps
    if type(value).__name__ == "CellError":  # a formula that failed
        return "#N/A"
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value)


def _chosen(sheets: dict[str, str], reading: Reading) -> str:
    """The only sheet, or the only one with the columns asked for."""
    names = list(sheets)
    if len(names) > 1 and asked_for(reading):
        names = [name for name in names if find_header(sheets[name], reading, "\t").fit.has_columns] or names
    if len(names) > 1:
        raise SweepError(f"choose one of its sheets with --sheet: {listed(names)}")
    return names[0]
