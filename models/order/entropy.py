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


class Estimate(NamedTuple):
    bits: float
    unseen: float  # Good and Turing's chance that one more n-gram is new. The more, the further `bits` is too low


def entropies(corpus: Corpus) -> Entropies:
    return Entropies(*(each.bits if each else None for each in estimates(corpus)))


def estimates(corpus: Corpus) -> list[Estimate | None]:
    """Of h1, h2 and h3."""
    size = corpus.gap + 1
    triples, counts = _triples(corpus)
    is_whole = np.ones(len(triples), bool)
    found: list[Estimate | None] = []
    for order in range(3):
        is_whole &= triples // size**order % size != corpus.gap
        words, own = triples[is_whole] % size ** (order + 1), counts[is_whole]
        found.append(_estimate(_totals(words, own), _totals(words // size, own)) if len(words) else None)
    return found


def _estimate(words: Floats, contexts: Floats) -> Estimate:
    return Estimate(_entropy(words) - _entropy(contexts), float(np.count_nonzero(words == 1) / words.sum()))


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


def _totals(outcomes: Integers, counts: Integers) -> Floats:
    return np.bincount(np.unique(outcomes, return_inverse=True)[1], counts).astype(float)


def _entropy(counts: Floats) -> float:
    shares = counts / counts.sum()
    return float(shares @ np.log2(1 / shares))
