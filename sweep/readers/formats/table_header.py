"""A table's delimiter and header, found in its first rows as spreadsheets, R and pandas save them."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from statistics import median_high
from typing import TYPE_CHECKING, NamedTuple

from models.errors import SweepError
from sweep.readers.formats.characters import blocks
from sweep.readers.reading import Reading
from sweep.readers.table_columns import NUMBER, has_columns, numbered

if TYPE_CHECKING:
    from _csv import Reader

DELIMITERS = "\t;,| "  # where they fit equally, the one least likely inside a cell
FIRST_ROWS = 200
FIRST_CELLS = 100_000  # fewer rows will do where they are very wide
OPENING_QUOTE = re.compile(r'"(?<![^\t\n]")(.?)')


class DelimiterScore(NamedTuple):
    """How well a delimiter explains a table. Of two, the greater is better."""

    has_columns: bool  # all that were asked for
    keeps_cells: bool  # it is not the --separator within them
    has_several: bool
    agreement: float  # the share of rows that are as wide as the header


class Header(NamedTuple):
    delimiter: str
    skipped: int  # the rows before the data: any titles, and the header itself
    titles: int
    cells: list[str]
    is_numbered: bool  # the file has no header, and the cells are 1, 2, 3 and so on
    first_rows: list[list[str]]  # of data
    score: DelimiterScore

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.cells]


def rows_of(text: str, delimiter: str, strict: bool = True) -> Reader:
    lines = chain.from_iterable(map(io.StringIO, blocks(text, "\n")))
    first_quote = OPENING_QUOTE.search(text) if delimiter == "\t" else None
    quotes_are_symbols = first_quote is not None and first_quote[1] in ("", "\t")  # it stands alone in its cell
    quotechar = None if quotes_are_symbols else '"'
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quotechar=quotechar)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(text: str, reading: Reading, delimiters: str = DELIMITERS) -> Header:
    headers = [header for delimiter in delimiters if (header := _header(text, delimiter, reading))]
    if not headers:
        raise SweepError("there is no header row; give a table whose first row names its columns")
    header = max(headers, key=lambda header: header.score)
    if reading.no_header and reading.symbol_columns and not header.score.has_columns:  # a later row may be longer
        with suppress(csv.Error):
            header = header._replace(cells=numbered(max(map(len, rows_of(text, header.delimiter)))))
    return header


def _header(text: str, delimiter: str, reading: Reading) -> Header | None:
    rows = _first_rows(text, delimiter)
    if not rows:
        return None
    is_quoted = text.lstrip().startswith('"')
    at = _first_of_data(rows) if reading.no_header else _row_of_names(rows, reading)
    skipped = at if reading.no_header else at + 1
    data = [row for number, row in rows.items() if number >= skipped]
    cells = numbered(max(map(len, data))) if reading.no_header else rows[at]
    if not reading.no_header and _has_row_names(cells, data, is_quoted or delimiter == "\t"):
        cells = ["", *cells]
    widths = [len(cells), *map(len, data)]
    several = len(cells) > 1 and sum(width > 1 for width in widths) * 2 >= len(widths)
    keeps_cells = delimiter not in (reading.separator or "") or not (reading.symbol_columns or reading.no_header)
    score = DelimiterScore(has_columns(cells, reading), keeps_cells, several, widths.count(len(cells)) / len(widths))
    # Blanks are common inside cells, so they must prove that they are delimiters.
    has_numbers = any(NUMBER.fullmatch(cell) for row in data[:1] for cell in row)
    is_likely = score.has_columns or is_quoted or has_numbers or len(cells) > 2
    needs_several = reading.no_header and reading.symbol_columns and not has_columns(["1"], reading)
    if delimiter == " " and not (several and ((score.agreement > 0.9 and is_likely) or needs_several)):
        return None
    return Header(delimiter, skipped, sum(number < at for number in rows), cells, bool(reading.no_header), data, score)


def _first_rows(text: str, delimiter: str) -> dict[int, list[str]]:
    """Those that are not empty, by their index."""
    rows, cells = {}, 0
    with suppress(csv.Error):  # the wrong delimiter; or a fault that reading the rows will name
        for at, row in enumerate(islice(rows_of(text, delimiter, strict=False), FIRST_ROWS)):
            if filled(row):
                rows[at] = row
            cells += len(row)
            if cells > FIRST_CELLS and len(rows) > 10:
                break
    return rows


def _usual_fill(rows: dict[int, list[str]]) -> int:
    """How many cells a row of data fills. Titles may outnumber the rows, but an empty row then ends them."""
    last_block = max(at for at in rows if at - 1 not in rows)
    everywhere = median_high(map(filled, rows.values()))
    return max(everywhere, median_high(filled(row) for at, row in rows.items() if at >= last_block))


def _row_of_names(rows: dict[int, list[str]], reading: Reading) -> int:
    """The first row with the names asked for, or else the first that is as full as the rows under it."""
    usual = _usual_fill(rows)

    def is_full(at: int) -> bool:
        row, below = rows[at], rows.get(at + 1, [])
        lacks_corner = bool(below) and (not row[0].strip() or len(row) == len(below) - 1)
        return filled(row) >= usual - (lacks_corner and (usual > 2 or len(row) > 1 or at == 0))

    named: list[int] = []
    for at, row in rows.items():
        if has_columns(row, reading):
            if filled(row) >= usual:
                return max([*named, at], key=is_full)
            named.append(at)
    # A title can be a wanted name too, but has fewer cells than the header.
    return max(named, key=lambda at: (is_full(at), filled(rows[at]))) if named else next(filter(is_full, rows))


def _first_of_data(rows: dict[int, list[str]]) -> int:
    """Under --no-header. A title is a lone cell that never comes again, above rows that have several."""
    cells = {cell for row in rows.values() if filled(row) > 1 for cell in row}
    titles = {at for at, row in rows.items() if filled(row) == 1 and "".join(row) not in cells}
    return next(at for at in rows if at not in titles) if _usual_fill(rows) > 1 else min(rows)


def _has_row_names(header: list[str], data: list[list[str]], may_be_words: bool) -> bool:
    """R's write.table opens each row with its name, and gives that column no cell in the header."""
    data = [row for row in data if row != header]
    if not data or any(len(row) != len(header) + 1 for row in data) or not any(row[-1].strip() for row in data):
        return False
    names = [row[0] for row in data]
    # Otherwise the extra cell may come from a decimal comma.
    return may_be_words or (len(header) > 1 and names == numbered(len(names)))
