"""A text as stretches that one model can run through side by side. The cuts depend on the text alone."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.arrays import Integers

ABREAST = 24  # stretches in a group; the heights of the products' tiles divide it
SHORTEST, LONGEST = 256, 2048  # a sequence is cut if it is longer than a limit between these

# The columns of a table of stretches. The cuts at its two ends are numbered from 1, and 0 is a sequence's own end.
FIRST, LENGTH, WEIGHT, LEFT, RIGHT = range(5)


class Grouping(NamedTuple):
    table: Integers  # a row for each stretch, the longest of each group first
    groups: Integers  # group k is table[groups[k]:groups[k + 1]]


def _grouped(table: Integers, waves: Integers | None = None) -> Grouping:
    """Groups of stretches of about one length. Those of a lower wave come first, and share none with a higher."""
    waves = np.zeros(len(table), np.int64) if waves is None else waves
    order = np.lexsort((-table[:, LENGTH], waves))
    place_in_wave = np.arange(len(table)) - np.searchsorted(waves[order], waves[order])
    return Grouping(table[order], np.append(np.flatnonzero(place_in_wave % ABREAST == 0), len(table)))


class Stretches:
    def __init__(self, codes: Integers, bounds: Integers, weights: Integers) -> None:
        """`weights` says how often each sequence occurs."""
        self.codes, lengths = codes, np.diff(bounds)
        groups = -(-len(codes) // (ABREAST * LONGEST))
        pieces = -(-lengths // max(-(-len(codes) // (ABREAST * groups)), SHORTEST))
        sequence = np.repeat(np.arange(len(lengths)), pieces)
        self._places = np.arange(len(sequence)) - np.searchsorted(sequence, sequence)  # each one's, in its sequence
        first = bounds[sequence] + lengths[sequence] * self._places // pieces[sequence]
        left = np.cumsum(self._places > 0) * (self._places > 0)
        columns = first, np.diff(first, append=len(codes)), weights[sequence], left, np.append(left[1:], 0)
        self._table = np.stack(columns, axis=1)
        self.cuts, self.longest = int(left.max()), int(self._table[:, LENGTH].max())
        self.at_once = _grouped(self._table)
        self._margins: dict[int, tuple[Grouping, Grouping]] = {}

    @cached_property
    def in_turn(self) -> tuple[Grouping, Grouping]:
        """The stretches before a cut from the first on, and all stretches from the last back."""
        is_cut = self._table[:, RIGHT] > 0
        return _grouped(self._table[is_cut], self._places[is_cut]), _grouped(self._table, -self._places)

    def margins(self, width: int) -> tuple[Grouping, Grouping]:
        """Up to `width` symbols before each cut, and after each cut."""
        if width not in self._margins:
            before, after = (self._table[self._table[:, side] > 0] for side in (RIGHT, LEFT))
            before[:, FIRST] += (before[:, LENGTH] - width).clip(0)
            before[:, LEFT] = after[:, RIGHT] = 0
            before[:, LENGTH], after[:, LENGTH] = before[:, LENGTH].clip(0, width), after[:, LENGTH].clip(0, width)
            self._margins[width] = _grouped(before), _grouped(after)
        return self._margins[width]
