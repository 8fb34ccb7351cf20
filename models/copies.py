"""Sequences that are copies or near copies of each other, and so are no independent evidence.

Short or dull sequences are often equal by chance. So a shared stretch counts only if a chain of low order would hardly
produce it twice in a text of this size.
"""

import math
from functools import lru_cache

import numpy as np

from models.arrays import Floats, Integers
from models.corpus import Corpus

TOP_ORDER, SYMBOLS_PER_WORD = 2, 5  # the chain has the highest order with so many symbols for each possible word
MARGIN_BITS = 16  # beyond those at which one pair of places would agree by chance
SHARED, FROM_ONE = 0.2, 0.05  # the parts of a copy's telling stretches that earlier sequences have, and each source
MOST_STRETCHES = 500_000  # of more, a sample is taken by their hashes, so that copies keep the same ones
MIXER = 0x9E3779B97F4A7C15  # odd, and so invertible modulo 2 ** 64


@lru_cache(maxsize=2)
def families(corpus: Corpus) -> Integers:
    """A number for each sequence, which its copies share."""
    own = np.arange(corpus.sequences)
    if corpus.sequences == 1:
        return own
    sequences, hashes = _telling_stretches(corpus)
    order = np.lexsort((sequences, hashes))
    sequences, hashes = sequences[order], hashes[order]
    opens = np.flatnonzero(np.diff(hashes, prepend=hashes[:1] + np.uint64(1)))
    first_holders = np.repeat(sequences[opens], np.diff(opens, append=len(hashes)))
    pairs, shared = np.unique((sequences * corpus.sequences + first_holders), return_counts=True)
    later, earlier = np.divmod(pairs, corpus.sequences)
    parts = np.where(later == earlier, 0, shared / np.bincount(sequences)[later])
    linked = (parts >= FROM_ONE) & (np.bincount(later, parts)[later] >= SHARED)
    return joined(own, later[linked], earlier[linked])


def joined(groups: Integers, first: Integers, second: Integers) -> Integers:
    """Each item's group, once the groups of first[k] and second[k] are one."""
    if not len(first):
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first)), (groups[first], groups[second])), shape=(groups.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][groups]


def _telling_stretches(corpus: Corpus) -> tuple[Integers, Integers]:
    """From each place, the shortest stretch that is too unlikely to come twice: its sequence, and its hash."""
    needed = 2 * math.log2(len(corpus)) + MARGIN_BITS
    sequences = np.repeat(np.arange(corpus.sequences), np.diff(corpus.bounds))
    before = np.append(0, np.cumsum(_surprisals(corpus)))  # in whole 1024ths of a bit, so that copies agree exactly
    ends = np.searchsorted(before, before[:-1] + round(1024 * needed))
    firsts = np.flatnonzero(ends <= corpus.bounds[sequences + 1])
    powers, inverses = (np.full(len(corpus), each, np.uint64).cumprod() for each in (MIXER, pow(MIXER, -1, 2**64)))
    sums = np.append(np.uint64(0), (powers * (corpus.codes + 1).astype(np.uint64)).cumsum())
    hashes = (sums[ends[firsts]] - sums[firsts]) * inverses[firsts] * np.uint64(MIXER)
    kept = (hashes >> np.uint64(32)) % np.uint64(len(firsts) // MOST_STRETCHES + 1) == 0
    return sequences[firsts[kept]], hashes[kept]


def _surprisals(corpus: Corpus) -> Integers:
    base, words = corpus.gap + 1, corpus.codes.astype(np.int64)
    order = max(k for k in range(TOP_ORDER + 1) if not k or SYMBOLS_PER_WORD * base ** (k + 1) <= len(corpus))
    for back in range(1, order + 1):
        words += np.roll(corpus.codes, back) * np.int64(base**back)
    counts: Floats = np.bincount(words, minlength=base ** (order + 1)).reshape(-1, base) + 1e-9
    bits = -np.log2(counts / counts.sum(axis=1, keepdims=True))
    bits[:, corpus.gap] = 0
    return np.rint(1024 * bits).astype(np.int64).ravel()[words]
