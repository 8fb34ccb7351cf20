"""Workbooks, through python-calamine. A sheet is read as if it had been saved as text."""

import csv
import io
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from models.errors import SweepError
from sweep.readers.comments import without_comments
from sweep.readers.formats.table import read_table
from sweep.readers.formats.table_header import FIRST_ROWS, filled, find_header
from sweep.readers.formats.xlsx_gaps import Gaps, closed_up
from sweep.readers.loading import check_size, tidied
from sweep.readers.reading import Reading
from sweep.readers.stream import Stream, in_one_line, listed, some
from sweep.readers.table_columns import asked_for

OLD_OFFICE, ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
OPEN_SHEET = b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet"


def is_workbook(data: bytes, suffix: str) -> bool:
    if data.startswith(ZIP) and (b"xl/workbook." in data or OPEN_SHEET in data[:200]):
        return True
    return data.startswith((OLD_OFFICE, ZIP)) and suffix in (".xls", ".xlsx")


def read_workbook(data: bytes, reading: Reading) -> Stream:
    try:
        text, left_out = _chosen_sheet(Workbook(data), reading)
    except SweepError, MemoryError, KeyboardInterrupt:
        raise
    except BaseException as error:  # zipfile raises many kinds, and a panic of calamine's is no Exception
        fault = in_one_line(error)
        raise SweepError(f"this workbook cannot be read ({fault}); save it again, with no password") from None
    stream = without_comments(partial(read_table, delimiters="\t"), text, reading)
    return stream._replace(left_out=left_out + stream.left_out)


class Sheet(NamedTuple):
    cells: Any  # calamine's sheet
    merged: list[Any]
    gaps: Gaps  # the empty rows that calamine was spared

    def text(self, first_rows: int | None = None) -> str:
        """With tabs between the cells."""
        check_size((self.cells.total_height + 1) * (self.cells.total_width + 1), "unpacked, ")
        values = self.cells.to_python(skip_empty_area=False, nrows=first_rows, preserve_errors=True)
        rows = [list(map(_shown, row)) for row in values]
        _fill_merged(rows, self.merged)
        while rows and not any(rows[-1]):
            rows.pop()
        rows = rows if first_rows else self.gaps.reopened(rows)
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(row if any(row) else [] for row in rows)
        return tidied(text.getvalue().rstrip("\n") + "\n")


class Workbook:
    """calamine's, which is given no part of an archive before that part's size and checksum have been checked."""

    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
        names = self._archive.namelist() if self._archive else []
        is_xlsx = "xl/workbook.xml" in names
        self._shared = self._parts(name for name in names if not (is_xlsx and name.startswith("xl/worksheets/")))
        self._part_of = _sheet_parts(self._shared) if is_xlsx else {}
        self._has_merges = OPEN_SHEET not in data[:200]  # calamine cannot give those of an OpenDocument file
        self._book = _opened(data)

    def sheet_names(self, hidden_too: bool) -> list[str]:
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        return [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and (hidden_too or sheet.visible == SheetVisibleEnum.Visible)
        ]

    def sheet(self, name: str) -> Sheet:
        book, gaps = self._book, Gaps([])
        if part := self._part_of.get(name):
            xml = self._parts([part])[part]
            closed, gaps = closed_up(xml)
            book = book if closed is xml else _opened(_zipped(self._shared | {part: closed}))
        cells = book.get_sheet_by_name(name, load_merged_cells=self._has_merges)
        return Sheet(cells, cells.merged_cell_ranges if self._has_merges else [], gaps)

    def _parts(self, names: Iterable[str]) -> dict[str, bytes]:
        if self._archive is None:
            return {}
        parts = list(map(self._archive.getinfo, names))
        check_size(sum(part.file_size for part in parts), "unpacked, ")
        return {part.filename: self._archive.read(part) for part in parts}


def _opened(data: bytes) -> Any:
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(io.BytesIO(data))


def _zipped(parts: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def _sheet_parts(parts: dict[str, bytes]) -> dict[str, str]:
    """Where in an .xlsx archive each sheet is."""
    links = ElementTree.fromstring(parts["xl/_rels/workbook.xml.rels"])
    targets = {link.get("Id"): "xl/" + link.attrib["Target"].lstrip("/").removeprefix("xl/") for link in links}
    return {
        sheet.attrib["name"]: targets[value]
        for sheet in ElementTree.fromstring(parts["xl/workbook.xml"]).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in targets
    }


def _chosen_sheet(book: Workbook, reading: Reading) -> tuple[str, tuple[str, ...]]:
    """The text of the sheet asked for, or else of the only one with the columns; and what that leaves out."""
    names = book.sheet_names(hidden_too=bool(reading.sheet))
    if reading.sheet:
        known, names = names, [name for name in names if name.strip().casefold() == reading.sheet.casefold()]
        if not names:
            raise SweepError(f"there is no sheet {reading.sheet}; give --sheet one of: {listed(known)}")
    sheets = {name: book.sheet(name) for name in names}
    openings = {name: text for name, sheet in sheets.items() if (text := sheet.text(FIRST_ROWS)).strip()}
    names = list(openings)
    if not names:
        raise SweepError(f"it is empty in its first {FIRST_ROWS} rows; give a workbook with a table there")
    if len(names) > 1 and asked_for(reading):
        names = [name for name in names if find_header(openings[name], reading, "\t").score.has_columns] or names
    if len(names) > 1:
        raise SweepError(f"choose one of its sheets with --sheet: {listed(names)}")
    return sheets[names[0]].text(), some(len(openings) - 1, "sheet", f"besides {names[0]}")


def _fill_merged(rows: list[list[str]], ranges: Any) -> None:
    """A merged cell shows its value in every place. A title is above the table, never recurs, and stays alone."""
    table = next((at for at, row in enumerate(rows) if filled(row) > 1), len(rows))
    for (top, left), (bottom, right) in ranges:
        value = rows[top][left : left + 1] if top < len(rows) else []
        if not value or (top == bottom < table and not any(value[0] in row for row in rows[table + 1 : FIRST_ROWS])):
            continue
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = value * len(row[left : right + 1])


def _shown(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):  # a fraction has the digits that a spreadsheet keeps
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if type(value).__name__ == "CellError":  # a formula that failed
        return "#N/A"
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else str(value)
