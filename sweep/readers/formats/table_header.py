"""A table's delimiter, header and chosen columns, found in its first rows as a spreadsheet saves them."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median_high
from typing import NamedTuple
from unicodedata import normalize

from models.errors import SweepError
from sweep.readers.characters import blocks
from sweep.readers.reading import Reading
from sweep.readers.stream import listed

DELIMITERS = "\t;,"  # where they fit equally, the one least likely inside a cell
GLANCE = 200  # rows


class Header(NamedTuple):
    delimiter: str
    row: int  # counted from 0; titles may come before it
    cells: list[str]
    fit: tuple[bool, bool, float]  # it has the columns asked for; it has several; the share of rows as wide as it

    @property
    def names(self) -> list[str]:
        return [cell.strip() for cell in self.cells]


def rows_of(text: str, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
    lines = chain.from_iterable(map(io.StringIO, blocks(text, "\n")))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(text: str, reading: Reading) -> Header:
    wanted = [name for name in (reading.column, reading.by) if name]
    headers = [header for delimiter in DELIMITERS if (header := _header(text, delimiter, wanted))]
    if not headers:
        raise SweepError("there is no header row; give a table whose first row names its columns")
    return max(headers, key=lambda header: header.fit)


def choose_columns(names: Sequence[str], reading: Reading) -> tuple[int, int | None]:
    """The index of the column of symbols, and of the column that groups them."""
    by = _index(names, reading.by, "--by") if reading.by else None
    if reading.column:
        column = _index(names, reading.column, "--column")
    else:
        choices = [at for at, name in enumerate(names) if name]
        if len(choices) != 1:
            raise SweepError(f"choose the column of symbols with --column: {listed(filter(None, names))}")
        column = choices[0]
    if column == by:
        raise SweepError(f"--column and --by both name {names[column]}; give two different columns")
    return column, by


def _header(text: str, delimiter: str, wanted: list[str]) -> Header | None:
    """The first row with the names asked for, or else the first that is as full as the rows under it."""
    rows = {at: row for at, row in enumerate(_glance(text, delimiter)) if filled(row)}
    if not rows:
        return None
    named = [at for at, row in rows.items() if wanted and all(_matches(row, name) for name in wanted)]
    usual = median_high(map(filled, rows.values()))
    full = next(at for at, row in rows.items() if filled(row) >= min(usual, max(2, usual - 1)))
    # A title can be a wanted name too, but has fewer cells than the header.
    at = max(named, key=lambda at: filled(rows[at]), default=full)
    widths = [len(row) for number, row in rows.items() if number >= at]
    agreement = widths.count(len(rows[at])) / len(widths)
    several = len(rows[at]) > 1 and sum(width > 1 for width in widths) * 2 >= len(widths)
    return Header(delimiter, at, rows[at], (at in named, several, agreement))


def _glance(text: str, delimiter: str) -> Iterator[list[str]]:
    try:
        yield from islice(rows_of(text, delimiter, strict=False), GLANCE)
    except csv.Error:  # the wrong delimiter; or a fault that reading the rows will name
        return


def _matches(names: Sequence[str], wanted: str) -> list[int]:
    """The columns with this name; failing that, those that differ only in case or blanks."""
    exact = [at for at, name in enumerate(names) if name.strip() == wanted]
    return exact or [at for at, name in enumerate(names) if _folded(name) == _folded(wanted)]


def _folded(name: str) -> list[str]:
    return normalize("NFC", name).casefold().split()


def _index(names: Sequence[str], wanted: str, option: str) -> int:
    found = _matches(names, wanted)
    if not found:
        raise SweepError(f"there is no column {wanted}; give {option} one of: {listed(filter(None, names))}")
    if len(found) > 1:
        raise SweepError(f"{len(found)} columns are named {wanted}; rename all but one")
    return found[0]
