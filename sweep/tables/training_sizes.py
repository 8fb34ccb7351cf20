"""The amounts of data on which the orders are scored.

A size counts the text's sequences, or its observed symbols where it has one sequence. A head is a size in symbols.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from models.corpus import Corpus
from models.errors import SweepError
from models.order.contexts import longest

FEWEST_SYMBOLS = 10  # on the ladder


class Sizes:
    def __init__(self, corpus: Corpus) -> None:
        self._single, self._symbols = corpus.sequences == 1, corpus.observed
        gaps = np.flatnonzero(corpus.codes == corpus.gap)
        self._bounds = corpus.bounds - np.searchsorted(gaps, corpus.bounds)  # counting observed symbols alone
        self._whole = corpus.observed if self._single else corpus.sequences

    def heads(self, sizes: Sequence[int]) -> list[int]:
        """Ascending. A size beyond the data means all of it."""
        if not sizes or min(sizes) < 1:
            raise SweepError("--sizes must be 1 or more; give numbers of sequences, or of symbols for one sequence")
        if heads := sorted({self._head(size) for size in sizes} - {0}):
            return heads
        raise SweepError(f"the first {max(sizes):,} sequences have no observed symbol; give larger --sizes")

    def _head(self, size: int) -> int:
        size = min(size, self._whole)
        return size if self._single else int(self._bounds[size])

    def sequences(self, head: int) -> int:
        """How many of the text's sequences a head reaches into."""
        return len(self._bounds) - 1 if head == self._symbols else int(np.searchsorted(self._bounds, head))

    def ladder(self, stretches: Corpus, top: int) -> list[int]:
        """1, 3, 10, 30 and so on, from the first size that can score the order `top`, and then all of the data."""
        rungs = [step * 10**power for power in range(len(str(self._whole))) for step in (1, 3)]
        heads = {rung: self._head(rung) for rung in rungs if 3 * rung <= 2 * self._whole}
        usable = [
            rung for rung, head in heads.items() if head >= FEWEST_SYMBOLS and longest(stretches.head(head)) > top
        ]
        return [*usable, self._whole]

    def of(self, curves: pa.Table) -> tuple[int, ...]:
        """The sizes of some rows of `orders`."""
        return tuple(set(curves["symbols" if self._single else "sequences"].to_pylist()))
