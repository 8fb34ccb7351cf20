"""Which columns of a table the options name, and which they might name."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest
from unicodedata import normalize

from models.errors import SweepError
from sweep.readers.reading import Reading
from sweep.readers.stream import NOT_AVAILABLE, listed

Rows = Sequence[Sequence[str]]
NUMBER = re.compile(r"[-+]?\d+([.,:]\d+)*([eE][-+]?\d+)?")
FRACTION = re.compile(r"-?\d+[.,]\d+")
LEAST_SHARED = 0.25  # of their cells, by neighbouring columns of a wide table
LEAST_KEYS = 5  # rows
SHORTEST_RANGE = 3  # columns; fewer that share their values are no sign of a wide table


class NoColumnError(SweepError):
    name = ""


@dataclass(frozen=True)
class ChosenColumns:
    """Columns by their index."""

    names: Sequence[str]  # of all the table's columns
    symbols: list[int]
    by: list[int]
    where: dict[int, list[str]]
    split: int | None
    subject: list[int]  # one or none
    time: list[int]  # the same
    repeat: list[int]  # a count, or the first and last step, or none

    @property
    def keys(self) -> set[int]:
        return {*self.by, *self.where, *self.subject, *([] if self.split is None else [self.split])}

    @property
    def values(self) -> set[int]:
        """Those that hold numbers or times."""
        return {*self.time, *self.repeat}

    @cached_property
    def used(self) -> set[int]:
        return {*self.symbols, *self.keys, *self.values}


def numbered(width: int) -> list[str]:
    """The names of the columns under --no-header."""
    return [str(number) for number in range(1, width + 1)]


def asked_for(reading: Reading) -> list[str]:
    singles = [reading.split, reading.subject, reading.time, reading.repeat]
    return [*reading.symbol_columns, *(reading.by or ()), *reading.wanted(), *filter(None, singles)]


def has_columns(names: Sequence[str], reading: Reading) -> bool:
    """Whether some columns are asked for, and these names hold them all."""
    asked = asked_for(reading)
    return bool(asked) and all(_ranges(names, each) for each in asked)


def choose_columns(names: Sequence[str], reading: Reading, first_rows: Callable[[], Rows]) -> ChosenColumns:
    """`first_rows` is called only for the advice in an error."""
    option = "--channel" if reading.channel else "--column"
    symbols = [at for given in reading.symbol_columns for at in _indices(names, given, option)]
    by = [at for given in reading.by or () for at in _indices(names, given, "--by")]
    where: dict[int, list[str]] = {}
    for key, values in reading.wanted().items():
        where.setdefault(_index(names, key, "--where"), []).extend(values)
    split = _index(names, reading.split, "--split") if reading.split else None
    subject = [_index(names, reading.subject, "--subject")] if reading.subject else []
    time = [_index(names, reading.time, "--time")] if reading.time else []
    repeat = _ends(names, reading.repeat) if reading.repeat else []
    symbols = symbols or [at for at, name in enumerate(names) if name]
    if not reading.symbol_columns and len(symbols) != 1:
        raise SweepError(advice(names, first_rows(), has_header=not reading.no_header))
    for at, count in Counter(symbols + by).items():
        if count > 1:
            raise SweepError(f"{option} and --by name {names[at]} more than once; give different columns")
    return ChosenColumns(names, symbols, by, where, split, subject, time, repeat)


def columns_of(rows: Rows) -> list[list[str]]:
    return [[cell.strip() for cell in column] for column in zip_longest(*rows, fillvalue="")]


def advice(names: Sequence[str], rows: Rows, has_header: bool = True) -> str:
    """How to choose among these columns, going by the rows under them."""
    columns = columns_of(rows)[: len(names)]
    if not has_header or not _is_data(names, columns):
        return _choices(names, columns, has_header)
    columns = columns_of([names, *rows])
    choices = _choices(numbered(len(columns)), columns, has_header=False)
    if _is_grid(columns):
        return (
            "its first row holds symbols, and no names; give --format tokens if each row is a sequence, "
            "or else --no-header and the number of a --column"
        )
    return f"give --no-header, as its first row is data, and {choices}"


def _is_grid(columns: Rows) -> bool:
    """Whether every column may hold symbols, the first too."""
    are_alike = len({_has_words(column) for column in columns if any(column)}) == 1
    return are_alike and not _is_key(columns[0]) and bool(set(columns[0]) & set().union(*columns[1:]))


def _choices(names: Sequence[str], columns: Rows, has_header: bool) -> str:
    worded = [name for name, cells in zip(names, columns, strict=False) if _has_words(cells)]
    choices = listed(filter(None, names if has_header else worded or names))
    run = [names[at] for at in _longest_alike(columns) if at < len(names) and names[at]]
    if not has_header and len(columns) >= SHORTEST_RANGE and _is_grid(columns):
        run = list(names)
    dated = [name for name in run if re.search(r"\d", name)]
    if 2 * len(dated) > len(run):  # t1, t2 and so on, beside a covariate that happens to have their codes
        run = dated
    if len(run) < 2:
        return f"choose the column of symbols with --column: {choices}"
    whole_rows = shlex.quote(f"{run[0]}..{run[-1]}")
    return f"choose --column {whole_rows} if each row is a sequence, or else one --column: {choices}"


def _has_words(cells: Sequence[str]) -> bool:
    return any(cell and cell not in NOT_AVAILABLE and not NUMBER.fullmatch(cell) for cell in cells)


def _is_key(column: Sequence[str]) -> bool:
    """Whether every row has a value of its own, in too many rows for chance."""
    return len(set(column)) == len(column) >= LEAST_KEYS


def _is_data(first_row: Sequence[str], columns: Rows) -> bool:
    """Whether a supposed header is like the rows under it."""
    above = list(zip(first_row, columns, strict=False))
    if any(_has_words([cell]) and any(column) and not _has_words(column) for cell, column in above):
        return False  # a name above numbers
    if all(cell.isdecimal() for cell in first_row):  # as names, they would count up
        return any(int(left) >= int(right) for left, right in pairwise(first_row))
    kinds = {kind_of(cell) for column in columns for cell in column}
    return any(FRACTION.fullmatch(cell) or (_has_words([cell]) and kind_of(cell) in kinds) for cell in first_row)


def kind_of(cell: str) -> str:
    """The same for bird1 and bird2."""
    return re.sub(r"\d+", "0", cell)


def _longest_alike(columns: Rows) -> list[int]:
    """A run of columns that hold much the same values: the run that holds the most."""
    tallies = [Counter(cell for cell in column if cell and cell not in NOT_AVAILABLE) for column in columns]
    runs: list[list[int]] = []
    for at, tally in enumerate(tallies):
        if not tally or _is_key(columns[at]):
            continue
        before = tallies[runs[-1][-1]] if runs else Counter[str]()
        if (tally & before).total() > LEAST_SHARED * min(tally.total(), before.total()):
            runs[-1].append(at)
        else:
            runs.append([at])
    ranges = [run for run in runs if len(run) >= SHORTEST_RANGE]
    return max(ranges, key=lambda run: len(run) * len(set().union(*(tallies[at] for at in run))), default=[])


def _matches(names: Sequence[str], wanted: str) -> list[int]:
    """The columns with this name; failing that, those that differ only in case or blanks."""
    exact = [at for at, name in enumerate(names) if name.strip() == wanted]
    folded = _folded(wanted)
    return exact or [at for at, name in enumerate(names) if folded and _folded(name) == folded]


def _folded(name: str) -> list[str]:
    return normalize("NFC", name).casefold().split()


def _ranges(names: Sequence[str], given: str) -> list[tuple[str, str]]:
    """The first and last name of each range in `given`: a name, FIRST..LAST, or several of those with commas.

    A name may itself hold dots and commas, as R's do, so the names that exist decide. No range means no match.
    """
    if _matches(names, given):
        return [(given, given)]
    for dots in re.finditer(r"(?=\.\.)", given):
        first, last = given[: dots.start()].strip(), given[dots.start() + 2 :].strip()
        if _matches(names, first) and _matches(names, last):
            return [(first, last)]
    pieces = [_ranges(names, piece.strip()) for piece in given.split(",")] if "," in given else []
    return [each for piece in pieces for each in piece] if all(pieces) else []


def _indices(names: Sequence[str], given: str, option: str) -> list[int]:
    indices: list[int] = []
    for first, last in _ranges(names, given) or [(given, given)]:
        start, end = _index(names, first, option), _index(names, last, option)
        if end < start:
            raise SweepError(
                f"{first} comes after {last} in the table; give {option} {last}..{first} to read from left to right, "
                "or name each column in your own order"
            )
        indices += range(start, end + 1)
    return indices


def _ends(names: Sequence[str], given: str) -> list[int]:
    """The one column of --repeat, or its two."""
    ranges = _ranges(names, given)
    return [_index(names, name, "--repeat") for name in dict.fromkeys(ranges[0] if len(ranges) == 1 else [given])]


def _index(names: Sequence[str], wanted: str, option: str) -> int:
    found = _matches(names, wanted)
    if not found:
        is_number = wanted[0].isdecimal() and "1" not in names[:1]
        by_number = ", or --no-header if the first row is data" if is_number else ""
        choices = listed(filter(None, names))
        error = NoColumnError(f"there is no column {wanted}; give {option} one of: {choices}{by_number}")
        error.name = wanted
        raise error
    if len(found) > 1:
        raise SweepError(f"{len(found)} columns are named {wanted}; rename all but one")
    return found[0]
