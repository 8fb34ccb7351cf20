"""From a table's chosen columns to sequences: which rows are kept, and which belong together."""

import re
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Flags, Integers
from models.errors import SweepError
from sweep.readers.doubts.odd_rows import point_note
from sweep.readers.doubts.odd_symbols import alike_note
from sweep.readers.reading import Reading
from sweep.readers.stream import GAP, NOT_AVAILABLE, Numbering, Stream, changes, listed, some
from sweep.readers.table_columns import ChosenColumns
from sweep.readers.text import Origin


class Cells(NamedTuple):
    names: list[str]  # the value for each number
    numbers: Integers  # for each row; GAP for an empty cell

    def renamed(self, names: list[str]) -> "Cells":
        """With a new name for each number. Those that get the same name become one."""
        merged = Numbering()
        return Cells(merged.names, np.append(merged.of(names), np.int32(GAP))[self.numbers])


class CodedRows(NamedTuple):
    rows: Integers  # each row's number in its file or frame, from 1
    symbols: Cells  # rows × the columns of symbols
    keys: dict[int, Cells]  # the columns of --by, --where and --split
    blocks: Integers | None = None  # where empty lines separate sequences: how many come before each row
    index: Any = None  # a DataFrame's

    def take(self, kept: Flags | Integers) -> "CodedRows":
        keys = {at: cells._replace(numbers=cells.numbers[kept]) for at, cells in self.keys.items()}
        symbols = self.symbols._replace(numbers=self.symbols.numbers[kept])
        return CodedRows(self.rows[kept], symbols, keys, None if self.blocks is None else self.blocks[kept], self.index)


def table_stream(table: CodedRows, choice: ChosenColumns, reading: Reading) -> Stream:
    """A sequence for each row of a wide table, and for each group of rows of a long one."""
    if choice.by:
        reading.refuse("join", "--by makes the sequences")
    if len(choice.symbols) == 1 and table.blocks is None:
        reading.refuse("join", "the column is one sequence already")
    if reading.fold_case:
        folded = {at: cells.renamed([name.casefold() for name in cells.names]) for at, cells in table.keys.items()}
        table = table._replace(keys=folded)
    notes = [note for at, key in table.keys.items() for note in alike_note(key.names, f"values of {choice.names[at]}")]
    for at, kept in choice.where.items():
        notes += point_note(choice.names[at], table.keys[at].names, kept)
    table, left_out = _selected(table, choice, reading)
    if not len(table.rows):
        return Stream([], table.rows, np.zeros(1, np.int64), Origin(table.rows), left_out=left_out)
    table, firsts = _in_sequences(table, choice, bool(reading.join))
    return _stream(table, firsts, choice)._replace(left_out=left_out, notes=tuple(notes))


def _stream(table: CodedRows, firsts: Integers, choice: ChosenColumns) -> Stream:
    """The cells row by row, with a sequence from each of the rows `firsts`."""
    width = len(choice.symbols)
    symbols = _alike_in_every_column(table.symbols) if width > 1 else table.symbols
    origin = Origin(np.arange(0, len(table.rows) * width, width, dtype=np.int32), "row", table.rows, table.index)
    keys = zip(*(_names_at(table.keys[at], firsts) for at in choice.by), strict=True)
    names = ["/".join(key) for key in keys]
    stream = Stream(symbols.names, symbols.numbers.ravel(), firsts * width, origin, names or None)
    if choice.split is None:
        return stream
    starts = changes(table.keys[choice.split].numbers[firsts])
    values = _names_at(table.keys[choice.split], firsts[starts])
    return stream._replace(parts=list(zip(values, starts.tolist(), strict=True)))


def _selected(table: CodedRows, choice: ChosenColumns, reading: Reading) -> tuple[CodedRows, tuple[str, ...]]:
    """The rows that --where keeps and that have their keys, and a phrase for each kind of the others."""
    filters = {}
    for at, values in choice.where.items():
        column = choice.names[at]
        filters[f"where {column} is not {' or '.join(values)}"] = _matching(table.keys[at], column, values, reading)
    if choice.split is not None:
        filters[f"without {choice.names[choice.split]}"] = table.keys[choice.split].numbers != GAP
    kept, left_out = np.ones(len(table.rows), bool), list[str]()
    for reason, keeps in filters.items():
        left_out += some(np.count_nonzero(kept & ~keeps), "row", reason)
        kept &= keeps
    for at in choice.by:
        keyless = kept & (table.keys[at].numbers == GAP)
        orphans = table.rows[keyless][(table.symbols.numbers[keyless] != GAP).any(axis=1)]
        if len(orphans):
            raise SweepError(
                f"row {orphans[0]} has a symbol, and its {choice.names[at]} is empty or NA; "
                "fill it in, or give --missing '' if NA is a name"
            )
        kept &= ~keyless
    return table if kept.all() else table.take(kept), tuple(left_out)


def _matching(cells: Cells, column: str, values: list[str], reading: Reading) -> Flags:
    number_of = dict.fromkeys(["", *NOT_AVAILABLE], GAP) | {name: number for number, name in enumerate(cells.names)}
    matches = np.zeros(len(cells.numbers), bool)
    for value in values:
        number = number_of.get(value.casefold() if reading.fold_case else value, len(cells.names))
        if not (found := cells.numbers == number).any():
            known = [cells.names[number] for number in np.unique(cells.numbers[cells.numbers != GAP])]
            raise SweepError(f"no row matches --where {column}={value}; use one of {listed(sorted(known))}")
        matches |= found
    return matches


def _in_sequences(table: CodedRows, choice: ChosenColumns, join: bool) -> tuple[CodedRows, Integers]:
    """The rows, sequence after sequence and text after text, and the first row of each sequence."""
    each_row = len(choice.symbols) > 1 and not join
    keys = [] if each_row else [table.keys[at].numbers for at in choice.by]
    if table.blocks is not None and not join:
        keys.append(table.blocks)
    groups = _groups(keys, len(table.rows))
    if choice.split is not None:
        names, numbers = table.keys[choice.split]
        alphabetical = np.argsort(np.argsort(np.array(names, object)))
        groups = alphabetical[numbers] * (int(groups.max()) + 1) + groups
    if (groups[1:] < groups[:-1]).any():
        order = np.argsort(groups.astype(np.min_scalar_type(groups.max())), kind="stable")  # small types sort by radix
        table, groups = table.take(order), groups[order]
    return table, np.arange(len(groups)) if each_row else changes(groups)


def _groups(keys: list[Integers], rows: int) -> Integers:
    """A number for each combination of keys, in order of first appearance."""
    if not keys:
        return np.zeros(rows, np.int32)
    groups = keys[0]
    for key in keys[1:]:
        groups = groups.astype(np.int64) * (int(key.max()) + 1) + key
        if groups.max() > rows:
            groups = np.unique(groups, return_inverse=True)[1]
    first_rows = np.full(int(groups.max()) + 1, rows)
    np.minimum.at(first_rows, groups, np.arange(rows))
    return np.argsort(np.argsort(first_rows)).astype(np.int32)[groups]


def _names_at(cells: Cells, rows: Integers) -> list[str]:
    return [cells.names[number] for number in cells.numbers[rows].tolist()]


def _alike_in_every_column(symbols: Cells) -> Cells:
    """pandas writes 1.0 in a column that has a blank, and 1 in the next."""
    whole = [name[:-2] if re.fullmatch(r"-?\d+\.0", name) else name for name in symbols.names]
    return symbols if whole == symbols.names else symbols.renamed(whole)
