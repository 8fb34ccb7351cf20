"""The entropy of a symbol alone, given the one before it, and given the two before it."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import CHUNK, Corpus


class Entropies(NamedTuple):
    """In bits, from plain counts. None where no observed stretch of a sequence is long enough."""

    h1: float | None
    h2: float | None
    h3: float | None


def entropies(corpus: Corpus) -> Entropies:
    size = corpus.gap + 1
    triples, counts = _triples(corpus)
    is_whole, found = np.ones(len(triples), bool), []
    for order in range(3):
        is_whole &= triples // size**order % size != corpus.gap
        words, own = triples[is_whole] % size ** (order + 1), counts[is_whole]
        found.append(_entropy(words, own) - _entropy(words // size, own) if len(words) else None)
    return Entropies(*found)


def _triples(corpus: Corpus) -> tuple[Integers, Integers]:
    """Each place with the two before it, as three digits, and counts. Before a sequence's start there are gaps.

    The text is counted a chunk at a time, so that a large one needs no more memory, and a triple may be listed again.
    """
    size, found = corpus.gap + 1, []
    for first in range(0, len(corpus), CHUNK):
        last = min(first + CHUNK, len(corpus))
        starts = corpus.bounds[slice(*np.searchsorted(corpus.bounds, [first - 1, last]))] - first
        keys: Integers = np.zeros(last - first, np.int32 if size**3 < 2**31 else np.int64)
        for back in (2, 1, 0):
            digits = np.roll(corpus.codes[max(first - 2, 0) : last], back)[-len(keys) :]
            opening = (starts[:, None] + np.arange(back)).ravel()
            digits[opening[(opening >= 0) & (opening < len(keys))]] = corpus.gap
            keys = keys * size + digits
        found.append(np.unique(keys, return_counts=True))
    triples, counts = map(np.concatenate, zip(*found, strict=True))
    return triples, counts


def _entropy(outcomes: Integers, counts: Integers) -> float:
    shares: Floats = np.bincount(np.unique(outcomes, return_inverse=True)[1], counts) / counts.sum()
    return float(shares @ np.log2(1 / shares))
