"""The `table` format: an event log with a symbol in each row."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter

import numpy as np

from models.arrays import Integers
from models.errors import SweepError
from sweep.readers.formats.lists import SEPARATOR_HINT
from sweep.readers.formats.table_header import Header, choose_columns, filled, find_header, rows_of
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, Numbering, Stream, check_alphabet, is_double_spaced, some, take_out
from sweep.readers.text import Origin

BATCH = 256  # rows at a time: few enough to be freed before the garbage collector looks at them
MOST_TITLES = 5  # rows
NO_EVENT = -2  # in place of a symbol's number: the row is empty, or repeats the header
BLANKS_AFTER_QUOTE = re.compile(r'" +(?=[,;\t\n]|\Z)')


def read_table(text: str, reading: Reading) -> Stream:
    text = BLANKS_AFTER_QUOTE.sub('"', SEPARATOR_HINT.sub("", text, count=1))
    header = find_header(text, reading)
    column, by = choose_columns(header.names, reading)
    symbols, keys = Numbering(), Numbering()
    number_parts, group_parts = [symbols.of([])], [keys.of([])]
    for rows in _batches(text, header):
        number_parts.append(_numbers(rows, column, symbols, header))
        if by is not None:
            group_parts.append(keys.of(map(itemgetter(by), rows)))
    numbers = np.concatenate(number_parts)
    if filled(header.cells) == 1:
        numbers = _lone_column(numbers, symbols.names, header.names[column], reading)
    events = np.flatnonzero(numbers != NO_EVENT).astype(np.int32)
    groups = None if by is None else np.concatenate(group_parts)[events]
    stream = column_stream(symbols.names, numbers[events], events + (header.row + 2), groups, keys.names)
    titles = sum(map(bool, map(filled, islice(rows_of(text, header.delimiter, strict=False), header.row))))
    return stream._replace(left_out=some(titles, "title row") + stream.left_out)


def column_stream(
    names: Sequence[str], numbers: Integers, rows: Integers, groups: Integers | None, group_names: Sequence[str]
) -> Stream:
    """A sequence for each group, in order of first appearance, cut at every gap."""
    gaps = some(np.count_nonzero(numbers == GAP), "empty cell")
    if groups is not None:
        orphans = rows[(groups == GAP) & (numbers != GAP)]
        if len(orphans):
            raise SweepError(f"row {orphans[0]} has a symbol, and nothing in the --by column; fill it in")
        order = np.argsort(groups.astype(np.min_scalar_type(-len(group_names) - 1)), kind="stable")
        numbers, rows, groups = numbers[order], rows[order], groups[order]
    present = numbers != GAP
    numbers, cuts = take_out(numbers, GAP)
    origin, cut_names = Origin(range(len(numbers)), "row", rows[present]), None
    if groups is not None and len(numbers):
        groups = groups[present]
        cuts = np.union1d(cuts[cuts < len(numbers)], np.flatnonzero(np.diff(groups)) + 1)
        cut_names = [group_names[group] for group in groups[cuts].tolist()]
    return Stream(names, numbers, cuts, origin, cut_names, gaps)


def _batches(text: str, header: Header) -> Iterator[list[list[str]]]:
    """The rows under the header, each as wide as it."""
    width, done = len(header.cells), 0
    reader = rows_of(text, header.delimiter)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, header.row + 1))
        done = len(rows)
        while True:
            rows = []
            rows.extend(islice(reader, BATCH))  # keeps the rows before a fault, which gives its number
            if not rows:
                return
            if set(map(len, rows)) != {width}:
                rows = [row if len(row) == width else _fitted(row, width, at) for at, row in enumerate(rows, done + 1)]
            yield rows
            done += len(rows)
    except csv.Error as error:
        raise SweepError(f"row {done + len(rows) + 1} cannot be read ({error}); check its quotation marks") from None


def _fitted(row: list[str], width: int, number: int) -> list[str]:
    if "".join(row[width:]).strip():
        raise SweepError(
            f"row {number} has more cells than the header; put quotes around a cell that holds a delimiter"
        )
    return (row + [""] * width)[:width]


def _numbers(rows: list[list[str]], column: int, symbols: Numbering, header: Header) -> Integers:
    numbers = symbols.of(map(itemgetter(column), rows))
    check_alphabet(len(symbols.names) - 1)  # one may be the header's own name
    if len(header.cells) > 1:
        for at in np.flatnonzero((numbers == GAP) | (numbers == symbols.get(header.cells[column], GAP))).tolist():
            if rows[at] == header.cells or not "".join(rows[at]).strip():
                numbers[at] = NO_EVENT
    return numbers


def _lone_column(numbers: Integers, names: list[str], name: str, reading: Reading) -> Integers:
    """With one column an empty row is an empty cell, and only a name can tell the header from a title or a symbol."""
    present = numbers >= 0
    if not reading.column and name in names:
        raise SweepError(
            f"the header {name} is also a symbol; give --format tokens if there is no header, or --column {name}"
        )
    if is_double_spaced(present) and np.count_nonzero(present) > 2:
        return np.where(present, numbers, NO_EVENT)
    if not reading.column and (name.startswith(("#", "`")) or _may_open_with_titles(numbers)):
        raise SweepError(f"{name} may be a title or the header; name the header with --column")
    numbers[~present] = GAP
    return numbers[: len(numbers) - np.argmax(present[::-1])] if len(numbers) else numbers


def _may_open_with_titles(numbers: Integers) -> bool:
    """Whether the cells up to an early empty row, and the next after it, never return while others do."""
    empty = np.flatnonzero(numbers[:MOST_TITLES] < 0)
    cells = numbers[numbers >= 0]
    if not len(empty) or not len(cells):
        return False
    counts = np.bincount(cells)
    return bool(counts[cells[: empty[0] + 1]].max() == 1 < counts.max())
