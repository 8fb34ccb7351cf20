"""What every reader returns, and how it becomes a corpus."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, SupportsInt

import numpy as np

from models.arrays import Flags, Integers
from models.corpus import Corpus
from models.errors import SweepError
from sweep import limits
from sweep.readers.text import Origin
from sweep.wording import counted

GAP = -1  # in place of a symbol's number: nothing is here, and no pair crosses


class Stream(NamedTuple):
    """Symbols in the order read, numbered in any way."""

    names: Sequence[str]  # the symbol for each number; some may be unused, or the same
    numbers: Integers
    cuts: Integers  # where sequences start: rising, from 0; empty sequences are allowed
    origin: Origin | None = None
    cut_names: Sequence[str] | None = None
    left_out: tuple[str, ...] = ()
    numeric: bool = False  # the names are integers, to be sorted as such

    def corpus(self, circular: bool) -> Corpus:
        used = np.zeros(len(self.names), bool)
        used[self.numbers] = True
        symbols = {self.names[number] for number in np.flatnonzero(used).tolist()}
        check_alphabet(len(symbols))
        alphabet = tuple(sorted(symbols, key=int) if self.numeric else sorted(symbols))
        code_of = {symbol: code for code, symbol in enumerate(alphabet)}
        codes = np.array([code_of.get(name, 0) for name in self.names], np.int32).take(self.numbers)
        return Corpus(alphabet, codes, np.append(self.cuts[self._filled()], len(codes)).astype(np.int64), circular)

    def sequence_names(self) -> list[str] | None:
        return None if self.cut_names is None else [self.cut_names[at] for at in self._filled().tolist()]

    def _filled(self) -> Integers:
        return np.flatnonzero(np.diff(self.cuts, append=len(self.numbers)))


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

    def of(self, values: Iterable[Hashable]) -> Integers:
        return np.fromiter(map(self.__getitem__, values), np.int32)


def check_alphabet(size: int) -> None:
    if size > limits.ALPHABET:
        raise SweepError(
            f"there are more than {limits.ALPHABET:,} distinct symbols; group them, or check --format and --column"
        )


def take_out(values: Integers, mark: int) -> tuple[Integers, Integers]:
    """The values other than `mark`, and where each stretch between marks starts among them."""
    is_mark = values == mark
    marks = np.flatnonzero(is_mark)
    starts = np.zeros(len(marks) + 1, np.int32)
    starts[1:] = marks
    starts[1:] -= np.arange(len(marks), dtype=np.int32)
    return values[~is_mark] if len(marks) else values, starts


def line_cuts(starts: Integers, symbols: int) -> Integers:
    """Where sequences start: at every line, unless no line has more than one symbol."""
    lengths = np.diff(starts, append=np.int32(symbols))
    if lengths.max() > 1:
        return starts
    filled = lengths > 0
    return starts[:1] if is_double_spaced(filled) else np.append(starts[:1], starts[~filled])


def is_double_spaced(filled: Flags) -> bool:
    """Whether an empty line follows every line that is filled."""
    return not (filled[1:] & filled[:-1]).any()


def some(count: SupportsInt, noun: str) -> tuple[str, ...]:
    """A phrase for `left_out`, unless there is nothing to count."""
    return (counted(int(count), noun),) if count else ()


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names for a message, cut short where there are many."""
    shown = [name if len(name) <= 40 else name[:40] + "…" for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
