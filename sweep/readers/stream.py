"""What every reader returns, and the helpers that they share."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, compress, starmap
from typing import NamedTuple, SupportsInt

import numpy as np

from models.arrays import Flags, Integers
from models.errors import SweepError
from sweep import limits
from sweep.readers.text import Origin
from sweep.wording import counted

GAP = -1  # in place of a symbol's number: nothing was observed here
GLANCE = 1 << 13  # numbers looked at in one go
NOT_AVAILABLE = ("NA", "N/A", "#N/A", "NaN")  # as R, spreadsheets and pandas write a missing value


class Stream(NamedTuple):
    """Symbols in the order read, numbered in any way."""

    names: Sequence[str]  # the symbol for each number; some may be unused, or the same
    numbers: Integers
    cuts: Integers  # where sequences start: rising, from 0; empty sequences are allowed
    origin: Origin
    cut_names: Sequence[str] | None = None
    cut_subjects: Sequence[str] | None = None  # the name of each sequence's subject
    unused_columns: Sequence[str] = ()
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    circular: bool = False
    channels: tuple[str, ...] = ()  # with these, the names are whole steps
    numeric: bool = False  # the names are integers, to be sorted as such
    missing: tuple[str, ...] | None = None  # the names that mean "not observed", where the format has a say in them
    parts: Sequence[tuple[str, int]] = ()  # for --split: each value, and the index in `cuts` of its first sequence

    def sequences(self, first: int, end: int) -> Stream:
        """Only the sequences from `first` up to `end`."""
        start = self.cuts[first]
        stop = self.cuts[end] if end < len(self.cuts) else len(self.numbers)
        return self._replace(
            numbers=self.numbers[start:stop],
            cuts=self.cuts[first:end] - start,
            origin=self.origin.between(start, stop),
            cut_names=self.cut_names and self.cut_names[first:end],
            cut_subjects=self.cut_subjects and self.cut_subjects[first:end],
        )

    def without(self, places: Integers) -> Stream:
        def closed_up(starts: Integers) -> Integers:
            return (starts - np.searchsorted(places, starts)).astype(starts.dtype)

        origin = self.origin._replace(starts=closed_up(self.origin.starts))
        return self._replace(numbers=np.delete(self.numbers, places), cuts=closed_up(self.cuts), origin=origin)


class Numbering(dict[Hashable, int]):
    """Numbers values as they first appear. Python code runs once for each distinct value, and not for its repeats."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._by_name: dict[str, int] = {"": GAP}

    def spell(self, value: Hashable) -> str:
        """The value's symbol, or "" for a gap."""
        return str(value).strip()

    def __missing__(self, value: Hashable) -> int:
        name = self.spell(value)
        if name not in self._by_name:
            self._by_name[name] = len(self.names)
            self.names.append(name)
        self[value] = self._by_name[name]
        return self[value]

    def of(self, values: Iterable[Hashable], count: int = -1) -> Integers:
        """It is quicker to give their `count`."""
        return np.fromiter(map(self.__getitem__, values), np.int32, count)


class Cells(NamedTuple):
    """A table's column, or several."""

    names: list[str]  # the value for each number
    numbers: Integers  # for each row; GAP for an empty cell

    def take(self, rows: Flags | Integers) -> Cells:
        return Cells(self.names, self.numbers[rows])

    def spelled(self) -> list[str]:
        return list(map([*self.names, ""].__getitem__, self.numbers.tolist()))

    def renamed(self, names: list[str]) -> Cells:
        """With a new name for each number. Those that get the same name become one."""
        merged = Numbering()
        return Cells(merged.names, np.append(merged.of(names), np.int32(GAP))[self.numbers])

    def compacted(self) -> Cells:
        """With only the names that occur."""
        used = occurring(self.numbers, len(self.names))[:-1]
        return Cells(list(compress(self.names, used)), np.append(np.cumsum(used) - 1, GAP)[self.numbers])


def cut_at(strings: Sequence[str], separator: str) -> tuple[Cells, Integers]:
    """The pieces of all the strings, and how many each has. An empty piece is a gap, but at either end nothing."""
    numbering, edges = Numbering(), re.compile(rf"^\s*{re.escape(separator)}|{re.escape(separator)}\s*$")
    lengths = np.zeros(len(strings), np.int64)

    def pieces(at: int, string: str) -> list[str]:
        found = string.split() if separator == " " or not string.strip() else edges.sub("", string).split(separator)
        lengths[at] = len(found)
        check_alphabet(len(numbering.names))
        return found

    return Cells(numbering.names, numbering.of(chain.from_iterable(starmap(pieces, enumerate(strings))))), lengths


def grouped(keys: Sequence[Integers], rows: int) -> Integers:
    """A number for each combination of keys, in order of first appearance."""
    if not keys or not rows:
        return np.zeros(rows, np.int32)
    groups = keys[0]
    for key in keys[1:]:
        groups = groups.astype(np.int64) * (int(key.max()) + 1) + key
        if groups.max() > rows:
            groups = np.unique(groups, return_inverse=True)[1]
    first_rows = np.full(int(groups.max()) + 1, rows)
    np.minimum.at(first_rows, groups, np.arange(rows))
    return np.argsort(np.argsort(first_rows)).astype(np.int32)[groups]


def check_alphabet(size: int) -> None:
    if size > limits.ALPHABET:
        raise SweepError(
            f"there are more than {limits.ALPHABET:,} distinct symbols; group them, or check --format and --column"
        )


def occurring(numbers: Integers, size: int) -> Flags:
    """Whether each number below `size` occurs, and then whether GAP does. Mostly the first few settle it."""
    found = np.zeros(size + 1, bool)
    for first in range(0, len(numbers), GLANCE):
        found[numbers[first : first + GLANCE].astype(np.intp)] = True
        if found[:size].all():
            break
    found[GAP] = numbers.min(initial=0) == GAP
    return found


def take_out(values: Integers, mark: int) -> tuple[Integers, Integers]:
    """The values other than `mark`, and where each stretch between marks starts among them."""
    is_mark = values == mark
    marks = np.flatnonzero(is_mark)
    starts = np.zeros(len(marks) + 1, np.int32)
    starts[1:] = marks
    starts[1:] -= np.arange(len(marks), dtype=np.int32)
    return values[~is_mark] if len(marks) else values, starts


def padding(is_gap: Flags, cuts: Integers) -> Integers:
    """The gaps that only gaps follow, up to the end of their sequence."""
    gaps = np.flatnonzero(is_gap)
    ends = np.append(cuts, len(is_gap))[np.searchsorted(cuts, gaps, side="right")]
    gaps_to_end = np.searchsorted(gaps, ends) - np.arange(len(gaps))
    return gaps[gaps_to_end == ends - gaps]


def changes(*keys: Integers) -> Integers:
    """The first index, and each at which a key differs from the one before."""
    differs = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.append(0, np.flatnonzero(differs) + 1)


def is_double_spaced(filled: Flags) -> bool:
    """Whether an empty line follows every line that is filled."""
    return not (filled[1:] & filled[:-1]).any()


class Tally(str):
    """A phrase such as "3 rows without id", which keeps its parts so that those of several files can be added up."""

    parts: tuple[int, str, str]


def some(count: SupportsInt, noun: str, which: str = "") -> tuple[str, ...]:
    """A phrase for `left_out`, unless there is nothing to count."""
    phrase = Tally(f"{counted(int(count), noun)} {which}".rstrip())
    phrase.parts = int(count), noun, which
    return (phrase,) if count else ()


def added_up(phrases: Sequence[str]) -> tuple[str, ...]:
    totals = Counter[tuple[str, str]]()
    for count, noun, which in (phrase.parts for phrase in phrases if isinstance(phrase, Tally)):
        totals[noun, which] += count
    others = dict.fromkeys(phrase for phrase in phrases if not isinstance(phrase, Tally))
    return (*others, *(phrase for kind, total in totals.items() for phrase in some(total, *kind)))


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names for a message, cut short where there are many."""
    shown = [name if len(name) <= 40 else name[:40] + "…" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def in_one_line(complaint: object) -> str:
    """A library's message, for a place in one of ours."""
    return " ".join(str(complaint).split())[:200]
