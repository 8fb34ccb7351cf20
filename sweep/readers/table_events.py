"""From a table's chosen columns to sequences: which rows are kept, which belong together, and in what order."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from models.arrays import Flags, Integers
from models.errors import SweepError
from sweep.readers.column_checks import Glance, check_columns, rows_in_a_glance
from sweep.readers.reading import Reading, as_option
from sweep.readers.stream import GAP, NOT_AVAILABLE, Cells, Stream, changes, cut_at, grouped, listed, some
from sweep.readers.symbol_checks import alike_note
from sweep.readers.table_channels import steps
from sweep.readers.table_columns import ChosenColumns
from sweep.readers.text import Origin

if TYPE_CHECKING:
    from sweep.readers.table_values import Written


class OtherColumns(NamedTuple):
    """What a table has besides its symbols and keys, for every row from `first_row` on."""

    first_row: int
    values: dict[int, Any]  # the columns of --time and --repeat, as Arrow arrays
    first_cells: Callable[[int], Cells]  # of any column, for the checks; none if it cannot be read
    index: Any = None  # a DataFrame's


class CodedRows(NamedTuple):
    rows: Integers  # each row's number in its file or frame, from 1
    symbols: Cells  # rows × the columns of symbols
    keys: dict[int, Cells]  # the columns of --by, --where, --split and --subject
    others: OtherColumns
    blocks: Integers | None = None  # where empty lines separate sequences: how many come before each row

    def take(self, kept: Flags | Integers) -> CodedRows:
        keys = {at: cells.take(kept) for at, cells in self.keys.items()}
        blocks = None if self.blocks is None else self.blocks[kept]
        return CodedRows(self.rows[kept], self.symbols.take(kept), keys, self.others, blocks)

    def written(self, at: int, choice: ChosenColumns) -> Written:
        from sweep.readers.table_values import Written

        cells, places = self.others.values[at], self.rows - self.others.first_row
        is_all = len(places) == len(cells) and (places[1:] > places[:-1]).all()
        return Written(choice.names[at], cells if is_all else cells.take(places), self.rows)


def table_stream(table: CodedRows, choice: ChosenColumns, reading: Reading) -> Stream:
    """A sequence for each group of rows of a long table, and for each row of a wide one or of cells that are cut."""
    channels = tuple(choice.names[at] for at in choice.symbols) if reading.channel else ()
    if channels:
        table = table._replace(symbols=steps(_alike_in_every_column(table.symbols), channels, reading))
    is_long = table.symbols.numbers.shape[1] == 1 and not reading.separator
    _check_options(table, choice, reading, is_long)
    if reading.fold_case:
        folded = {at: cells.renamed([name.casefold() for name in cells.names]) for at, cells in table.keys.items()}
        table = table._replace(keys=folded)
    notes = [note for at, key in table.keys.items() for note in alike_note(key.names, f"values of {choice.names[at]}")]
    table, left_out = _selected(table, choice, reading)
    if not len(table.rows):
        return Stream([], table.rows, np.zeros(1, np.int64), Origin(table.rows), left_out=left_out)
    each_row = not is_long and not reading.join
    table, groups = _in_sequences(table, choice, each_row, bool(reading.join))
    glance = _glance(table, choice, groups)
    notes += check_columns(glance, reading)
    stream = _stream(table, choice, reading, None if each_row else changes(groups))
    unused = [name for at, name in enumerate(choice.names) if name and at not in choice.used]
    return stream._replace(
        left_out=left_out + stream.left_out, notes=tuple(notes), unused_columns=unused, channels=channels
    )


def _check_options(table: CodedRows, choice: ChosenColumns, reading: Reading, is_long: bool) -> None:
    if choice.by:
        reading.refuse("join", "--by makes the sequences")
    if is_long and table.blocks is None:
        reading.refuse("join", "the column is one sequence already")
    if not is_long and not reading.join:
        reading.refuse("time", "each row is a sequence")
    if len(choice.symbols) > 1 and reading.separator:
        raise SweepError("--separator makes a sequence of each cell; give one --column")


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
    for at in dict.fromkeys([*choice.by, *choice.subject]):
        keyless = kept & (table.keys[at].numbers == GAP)
        orphans = table.rows[keyless][(table.symbols.numbers[keyless] != GAP).any(axis=1)]
        if len(orphans):
            raise SweepError(
                f"row {orphans[0]} has a symbol, and its {choice.names[at]} is empty or NA; "
                "fill it in, or give --missing '' if NA is a name"
            )
        left_out += some(np.count_nonzero(keyless), "row", f"without {choice.names[at]} or a symbol")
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


def _in_sequences(table: CodedRows, choice: ChosenColumns, each_row: bool, join: bool) -> tuple[CodedRows, Integers]:
    """The rows, sequence after sequence and text after text, and a number for each row's group."""
    keys = [] if each_row else [table.keys[at].numbers for at in choice.by]
    if table.blocks is not None and not join:
        keys.append(table.blocks)
    groups = grouped(keys, len(table.rows))
    if choice.split is not None:
        names, numbers = table.keys[choice.split]
        alphabetical = np.argsort(np.argsort(np.array(names, object)))
        groups = alphabetical[numbers] * (int(groups.max()) + 1) + groups
    groups = groups.astype(np.min_scalar_type(groups.max()))  # small types sort by radix
    if choice.time:
        from sweep.readers.table_values import time_order

        time = table.written(choice.time[0], choice)
        order = time_order(time, lambda rows: rows[np.argsort(groups[rows], kind="stable")])
    elif (groups[1:] < groups[:-1]).any():
        order = np.argsort(groups, kind="stable")
    else:
        return table, groups
    return table.take(order), groups[order]


def _glance(table: CodedRows, choice: ChosenColumns, groups: Integers) -> Glance:
    """Those of the file's first rows that were kept, in the order in which they are read."""
    seen = np.flatnonzero(table.rows < table.others.first_row + rows_in_a_glance(len(choice.names)))
    places = table.rows[seen] - table.others.first_row

    def column(at: int) -> Cells | None:
        cells = table.others.first_cells(at)
        return cells.take(places) if len(cells.numbers) else None

    keys = grouped([table.keys[at].numbers[seen] for at in choice.by], len(seen))
    return Glance.of(
        choice, table.symbols.take(seen), groups[seen].astype(np.int64), keys, column, is_whole=len(seen) == len(groups)
    )


def _stream(table: CodedRows, choice: ChosenColumns, reading: Reading, firsts: Integers | None) -> Stream:
    """The symbols row by row. A sequence opens at each of the rows `firsts`, or for None at every row."""
    cells, starts, left_out = _row_symbols(table.symbols, reading)
    rows, are_copies = np.arange(len(table.rows)) if firsts is None else firsts, bool(choice.repeat) and firsts is None
    labels, firsts = table.rows, rows
    if choice.repeat:
        from sweep.readers.table_values import repeats

        lengths = np.diff(starts, append=len(cells.numbers))
        counts = repeats([table.written(at, choice) for at in choice.repeat], lengths)
        _check_no_total(table, counts)
        left_out += some(np.count_nonzero(counts == 0), "row", "repeated 0 times")
        if are_copies:
            rows = np.repeat(rows, counts)
            cells, starts = _gathered(cells, starts[rows], lengths[rows])
            labels, firsts = labels[rows], np.arange(len(rows))
        else:
            cells, starts = _repeated(cells, starts, lengths, counts)
    if not len(rows):
        return Stream([], cells.numbers, np.zeros(1, np.int64), Origin(starts), left_out=left_out)
    origin = Origin(starts, "row", labels, table.others.index)
    stream = Stream(cells.names, cells.numbers, starts[firsts], origin, left_out=left_out)
    if choice.subject and not are_copies:
        _check_one_subject(table, choice, rows)
    stream = _named(stream, table, choice, rows, are_copies)
    if choice.split is None:
        return stream
    openings = changes(table.keys[choice.split].numbers[rows])
    values = table.keys[choice.split].take(rows[openings]).spelled()
    return stream._replace(parts=list(zip(values, openings.tolist(), strict=True)))


def _row_symbols(symbols: Cells, reading: Reading) -> tuple[Cells, Integers, tuple[str, ...]]:
    """The symbols in one line, where each row starts among them, and what that leaves out."""
    rows, width = symbols.numbers.shape
    if not reading.separator:
        symbols = _alike_in_every_column(symbols) if width > 1 else symbols
        return Cells(symbols.names, symbols.numbers.ravel()), np.arange(0, rows * width, width, dtype=np.int32), ()
    pieces, lengths = cut_at([*symbols.names, ""], reading.separator)
    if reading.missing is None:
        unobserved = set(NOT_AVAILABLE) - set(reading.ignore or ())
        pieces = pieces.renamed(["" if name in unobserved else name for name in pieces.names])
    cells = symbols.numbers[:, 0]
    separators = np.maximum(lengths - 1, 0)[cells].sum() if reading.separator != " " else 0
    return *_gathered(pieces, (np.cumsum(lengths) - lengths)[cells], lengths[cells]), some(separators, "separator")


def _gathered(cells: Cells, starts: Integers, lengths: Integers) -> tuple[Cells, Integers]:
    """These stretches, end to end, and where each starts then."""
    new_starts = (np.cumsum(lengths) - lengths).astype(np.int32)
    places = np.repeat((starts - new_starts).astype(np.int32), lengths)
    places += np.arange(len(places), dtype=np.int32)
    return cells.take(places), new_starts


def _repeated(cells: Cells, starts: Integers, lengths: Integers, counts: Integers) -> tuple[Cells, Integers]:
    """Each row's symbols so many times over, and where each row starts then."""
    totals = lengths * counts
    if (lengths == 1).all():
        cells = Cells(cells.names, np.repeat(cells.numbers, counts))
    else:
        cells, _ = _gathered(cells, np.repeat(starts, counts), np.repeat(lengths, counts))
    return cells, (np.cumsum(totals) - totals).astype(np.int32)


def _check_no_total(table: CodedRows, counts: Integers) -> None:
    """Refuse a first or last row of a wide table that counts as many as all the others, and shares no symbol."""
    numbers = table.symbols.numbers
    for at in (0, len(counts) - 1) if len(counts) > 2 and numbers.shape[1] > 1 else ():
        own = numbers[at][numbers[at] != GAP]
        if 2 * counts[at] == counts.sum() and np.isin(numbers, own).sum() == len(own) > 0:
            raise SweepError(f"row {table.rows[at]} looks like the total of the others; remove it")


def _check_one_subject(table: CodedRows, choice: ChosenColumns, firsts: Integers) -> None:
    [at] = choice.subject
    if len(inside := np.setdiff1d(changes(table.keys[at].numbers), firsts)):
        name = choice.names[at]
        raise SweepError(
            f"{name} changes within a sequence, at row {table.rows[inside[0]]}; add {as_option('by', name)}"
        )


def _named(stream: Stream, table: CodedRows, choice: ChosenColumns, rows: Integers, are_copies: bool) -> Stream:
    """With the names of the sequences that open at these rows, and of their subjects."""
    keys = [table.keys[at].take(rows).spelled() for at in choice.by]
    names = list(map("/".join, zip(*keys, strict=True)))
    subjects = keys[0] if keys else []
    if are_copies:
        subjects = names = [f"{name}/{number}" for number, name in enumerate(names, 1)]
    if choice.subject:
        subjects = table.keys[choice.subject[0]].take(rows).spelled()
    return stream._replace(cut_names=names or None, cut_subjects=subjects or None)


def _alike_in_every_column(symbols: Cells) -> Cells:
    """pandas writes 1.0 in a column that has a blank, and 1 in the next."""
    whole = [name[:-2] if re.fullmatch(r"-?\d+\.0", name) else name for name in symbols.names]
    return symbols if whole == symbols.names else symbols.renamed(whole)
