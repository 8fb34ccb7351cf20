"""The `table` format as text: an event log with a symbol in each row, or a sequence in each row."""

import csv
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from itertools import chain, count, islice
from operator import itemgetter
from typing import Any

import numpy as np

from models.arrays import Flags, Integers
from models.errors import SweepError
from sweep.readers.column_checks import rows_in_a_glance
from sweep.readers.formats.lists import SEPARATOR_HINT
from sweep.readers.formats.table_header import DELIMITERS, Header, filled, find_header, rows_of
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, NOT_AVAILABLE, Cells, Numbering, Stream, check_alphabet, is_double_spaced, some
from sweep.readers.symbol_checks import MOST_TITLES, check_comments, edge_note
from sweep.readers.table_columns import FRACTION, ChosenColumns, choose_columns
from sweep.readers.table_events import CodedRows, OtherColumns, table_stream

BATCH = 512  # rows at a time: few enough to be freed before the garbage collector looks at them
EMPTY_LINE, REPEATED_HEADER = -2, -3  # in place of the number of a row's first symbol
BLANKS_AFTER_QUOTE = re.compile(r'" +(?=[,;\t\n]|\Z)')
QUOTED_NOT_AVAILABLE = re.compile(rf'"(?<![^{DELIMITERS}\n]")(?=(?:{"|".join(NOT_AVAILABLE)})"(?![^{DELIMITERS}\n]))')


class Unquoted(Numbering):
    """Takes NA for a gap. `_prepared` has put a blank before one in quotes, which no unquoted cell keeps."""

    def __init__(self, ignored: Sequence[str] = ()) -> None:
        super().__init__()
        self._marks = set(NOT_AVAILABLE) - set(ignored)

    def spell(self, value: Hashable) -> str:
        return "" if str(value).rstrip() in self._marks else super().spell(value)


def read_table(text: str, reading: Reading, delimiters: str = DELIMITERS) -> Stream:
    text = _prepared(text)
    header = find_header(text, reading, delimiters)
    check_comments(text.split("\n", header.skipped)[-1] if reading.symbol_columns else text, reading)
    choice = choose_columns(header.names, reading, lambda: header.first_rows)
    table = _table(text, header, choice, reading)
    first, notes = table.symbols.numbers[:, 0], tuple[str, ...]()
    if not reading.no_header and len(choice.symbols) == 1:
        notes += _check_header(table, header, choice, reading)
    if filled(header.cells) == 1 or reading.gaps == "break":
        table = table._replace(blocks=_blocks(first, header.names[choice.symbols[0]], reading))
    table = table if (is_event := first >= GAP).all() else table.take(is_event)
    notes += () if reading.separator else edge_note(*table.symbols, table.rows)
    stream = table_stream(table, choice, reading)
    empty = np.count_nonzero(first == EMPTY_LINE) + header.skipped - header.titles - (not header.is_numbered)
    repeated = some(np.count_nonzero(first == REPEATED_HEADER), "repeated header")
    left_out = some(header.titles, "title row") + some(empty, "empty row") + repeated + stream.left_out
    return stream._replace(left_out=left_out, notes=notes + stream.notes)


def _prepared(text: str) -> str:
    text = SEPARATOR_HINT.sub("", text, count=1)
    if '"' in text:
        text = BLANKS_AFTER_QUOTE.sub('"', text)
        text = QUOTED_NOT_AVAILABLE.sub('" ', text) if '"N' in text or '"#' in text else text
    return re.sub(r"\n +(?=\n|\Z)", "\n", text) if "\n " in text else text  # or it would be a row of one empty cell


def _table(text: str, header: Header, choice: ChosenColumns, reading: Reading) -> CodedRows:
    """Every row under the header, also those that are no event."""
    symbols = Unquoted(reading.ignore or ()) if reading.missing is None else Numbering()
    numbering = Unquoted if reading.missing is None else Numbering
    keys = {at: numbering() for at in choice.keys}
    symbol_parts: list[Integers] = [np.empty((0, len(choice.symbols)), np.int32)]
    key_parts: dict[int, list[Integers]] = {at: [np.empty(0, np.int32)] for at in keys}
    value_parts: dict[int, list[Any]] = {at: [_as_arrow([])] for at in choice.values}
    for rows in _batches(text, header):
        symbol_parts.append(_symbol_numbers(rows, choice.symbols, symbols, header))
        if not reading.separator:
            check_alphabet(len(symbols.names) - len(choice.symbols))  # some may be the header's own names
        for at, key in keys.items():
            key_parts[at].append(key.of(map(itemgetter(at), rows), len(rows)))
        for at, parts in value_parts.items():
            parts.append(_as_arrow(list(map(itemgetter(at), rows))))
    numbers = np.concatenate(symbol_parts)
    cells = {at: Cells(key.names, np.concatenate(key_parts[at])) for at, key in keys.items()}
    values = {at: _joined(parts) for at, parts in value_parts.items()}
    others = OtherColumns(header.skipped + 1, values, _first_cells(text, header))
    rows_read = np.arange(len(numbers), dtype=np.int32) + others.first_row
    return CodedRows(rows_read, Cells(symbols.names, numbers), cells, others)


def _as_arrow(cells: list[str]) -> Any:
    import pyarrow as pa

    return pa.array(cells, pa.large_string())


def _joined(parts: list[Any]) -> Any:
    import pyarrow as pa

    return pa.concat_arrays(parts)


def _first_cells(text: str, header: Header) -> Callable[[int], Cells]:
    """The first rows are read again, if any column of them is asked for."""

    @cache
    def first_rows() -> list[list[str]]:
        return list(islice(chain.from_iterable(_batches(text, header)), rows_in_a_glance(len(header.cells))))

    def column(at: int) -> Cells:
        cells = list(map(str.strip, map(itemgetter(at), first_rows())))
        blanks = dict.fromkeys(["", *NOT_AVAILABLE], GAP)
        names = [name for name in dict.fromkeys(cells) if name not in blanks]
        number_of = dict(zip(names, count())) | blanks
        return Cells(names, np.fromiter(map(number_of.__getitem__, cells), np.int32, len(cells)))

    return column


def _batches(text: str, header: Header) -> Iterator[list[list[str]]]:
    """The rows under the header, each at least as wide as it."""
    width, done = len(header.cells), 0
    reader = rows_of(text, header.delimiter)
    rows: list[list[str]] = []
    try:
        rows.extend(islice(reader, header.skipped))
        done = len(rows)
        while True:
            rows, lines_before = [], reader.line_num
            rows.extend(islice(reader, BATCH))  # keeps the rows before a fault, which gives its number
            if not rows:
                return
            if reader.line_num - lines_before > len(rows):
                _check_not_merged(rows, header, done + 1)
            if set(map(len, rows)) != {width}:
                rows = [row if len(row) == width else _fitted(row, header, at) for at, row in enumerate(rows, done + 1)]
            yield rows
            done += len(rows)
    except csv.Error as error:
        raise SweepError(f"row {done + len(rows) + 1} cannot be read ({error}); check its quotation marks") from None


def _check_not_merged(rows: list[list[str]], header: Header, first: int) -> None:
    """A cell may hold line ends, but one that holds whole rows has swallowed them."""
    for number, row in enumerate(rows, first):
        for cell in row:
            delimiters_of_rows = cell.count("\n") * (len(header.cells) - 1)
            if "\n" in cell and (cell.count(header.delimiter) == delimiters_of_rows or len(row) < len(header.cells)):
                raise SweepError(
                    f"row {number} opens a quotation that runs on into later rows; "
                    'put a cell that holds " in quotes and double the mark, as in """"'
                )


def _fitted(row: list[str], header: Header, number: int) -> list[str]:
    """A row of another width than the header's. An empty line comes back one cell wider, to tell it from `""`."""
    width = len(header.cells)
    if not row:
        return [""] * (width + 1)
    if ["", *row] == header.cells:
        return header.cells
    if "".join(row[width:]).strip() and not header.is_numbered:
        remedy = "put quotes around a cell that holds a delimiter"
        if all(len(each) == width + 1 for each in header.first_rows):
            remedy += ", or give the first column a name if the header lacks one"
        raise SweepError(f"row {number} has more cells than the header; {remedy}")
    return row + [""] * (width - len(row))


def _symbol_numbers(rows: list[list[str]], columns: list[int], symbols: Numbering, header: Header) -> Integers:
    cells: Iterator[str] = map(itemgetter(*columns), rows)
    cells = chain.from_iterable(cells) if len(columns) > 1 else cells
    numbers = symbols.of(cells, len(rows) * len(columns)).reshape(len(rows), -1)
    first, may_repeat = numbers[:, 0], len(header.cells) > 1 and not header.is_numbered
    is_odd = first == GAP
    if may_repeat and (own_name := header.cells[columns[0]]) in symbols:
        is_odd |= first == symbols[own_name]
    for at in is_odd.nonzero()[0].tolist():
        if may_repeat and rows[at] == header.cells:
            first[at] = REPEATED_HEADER
        elif len(rows[at]) > 1 and not "".join(rows[at]).strip():
            first[at] = EMPTY_LINE
    return numbers


def _check_header(table: CodedRows, header: Header, choice: ChosenColumns, reading: Reading) -> tuple[str, ...]:
    """A column whose name is also one of its symbols may have lost its first event to the header."""
    name, (names, numbers) = header.names[choice.symbols[0]], table.symbols
    if name not in names or not (numbers == names.index(name)).any():
        return ()
    remedy = f"give --no-header --column {choice.symbols[0] + 1} if the first row is data"
    if not reading.symbol_columns:
        raise SweepError(f"the header {name} is also a symbol; give --format tokens if it is data, or --column {name}")
    if any(map(FRACTION.fullmatch, header.names)):
        raise SweepError(f"the header {name} is also a symbol, and stands beside numbers; {remedy}")
    return (f"the header {name} is also a symbol; {remedy}",)


def _blocks(numbers: Integers, name: str, reading: Reading) -> Integers:
    """The empty lines before each row, unless they are only double spacing."""
    is_filled: Flags = numbers != EMPTY_LINE
    if is_double_spaced(is_filled) and np.count_nonzero(is_filled) > 2:
        return np.zeros(len(numbers), np.int32)
    is_guess = not reading.symbol_columns and not reading.no_header
    if is_guess and (name.startswith(("#", "`")) or _may_open_with_titles(numbers)):
        raise SweepError(f"{name} may be a title or the header; name the header with --column")
    return np.cumsum(~is_filled, dtype=np.int32)


def _may_open_with_titles(numbers: Integers) -> bool:
    """Whether the cells up to an early empty row, and the next after it, never return while others do."""
    empty = np.flatnonzero(numbers[:MOST_TITLES] == EMPTY_LINE)
    cells = numbers[numbers >= 0]
    if not len(empty) or not len(cells):
        return False
    counts = np.bincount(cells)
    return bool(counts[cells[: empty[0] + 1]].max() == 1 < counts.max())
