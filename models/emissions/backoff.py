"""Some words, and the Markov chain that their counts give when it backs off as Witten and Bell's does.

A word is a symbol with up to K before it, as a row of codes, oldest first. Where a sequence or a gap cut it short, it
opens with the code of a gap. The contexts and all their shorter ends are the nodes of a trie, whose root is 0. A node
and a code make a key, and nodes are numbered as their keys sort, so a lookup is a binary search.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers, normalised
from models.corpus import Corpus
from models.order.contexts import numbered


def words_of(corpus: Corpus, order: int) -> tuple[Integers, Integers]:
    """The distinct words that end in a symbol; and each place's, or one past the last for a gap."""
    columns, is_gap = [corpus.codes], corpus.codes == corpus.gap
    at, first = numbered(-is_gap.astype(np.int32), corpus.codes, 1, corpus.gap + 1)
    for _ in range(order):
        columns.append(before := _shifted(columns[-1], corpus))
        at, first = numbered(at, before, len(first), corpus.gap + 1)
    return np.column_stack([column[first] for column in reversed(columns)]), np.where(at < 0, len(first), at)


def contexts_by_order(corpus: Corpus, top: int) -> list[int]:
    """How many distinct ones precede a symbol, at each order from 0."""
    before, at, counts = corpus.codes, -(corpus.codes == corpus.gap).astype(np.int32), [1]
    for _ in range(top):
        before = _shifted(before, corpus)
        at, first = numbered(at, before, counts[-1], corpus.gap + 1)
        counts.append(len(first))
    return counts


def _shifted(codes: Integers, corpus: Corpus) -> Integers:
    """One place further back, which a sequence's start and a gap both hide."""
    before = np.roll(codes, 1)
    before[corpus.bounds[:-1]] = before[corpus.codes == corpus.gap] = corpus.gap
    return before


def found_in(keys: Integers, wanted: Integers) -> tuple[Integers, Flags]:
    """Where each is among the sorted `keys`, and whether it is there at all."""
    places = np.searchsorted(keys, wanted).clip(0, max(len(keys) - 1, 0))
    return places, keys[places] == wanted if len(keys) else np.zeros(len(wanted), np.bool_)


class Chain(NamedTuple):
    """Arrays alone, so that a kernel can take it."""

    base: int  # a key is node · base + code
    branches: Integers  # node k + 1 has the k-th of these keys: its parent's, and the symbol one further back
    steps: Integers  # the keys of each node and each symbol that followed it
    counts: Floats  # of those
    totals: Floats  # for each node
    followers: Floats  # for each node, how many distinct ones it had
    frequencies: Floats  # of order 0, which adds ½ to each count

    @classmethod
    def of(cls, words: Integers, counts: Integers, symbols: int) -> Chain:
        base, nodes, size = symbols + 1, np.zeros(len(words), np.int64), 1
        branches, steps, weights = [nodes[:0]], [nodes[:0]], [counts[:0]]
        frequencies = normalised(np.bincount(words[:, -1], counts, symbols) + 0.5)
        for back in range(2, words.shape[1] + 1):
            goes_on = words[:, -back] != symbols
            words, counts = words[goes_on], counts[goes_on]
            keys, numbers = np.unique(nodes[goes_on] * base + words[:, -back], return_inverse=True)
            nodes, size = size + numbers, size + len(keys)
            branches.append(keys)
            steps.append(nodes * base + words[:, -1])
            weights.append(counts)
        keys, numbers = np.unique(np.concatenate(steps), return_inverse=True)
        summed = np.bincount(numbers, np.concatenate(weights), len(keys)).astype(np.float64)
        totals, followers = (np.bincount(keys // base, each, size).astype(np.float64) for each in (summed, None))
        return cls(base, np.concatenate(branches), keys, summed, totals, followers, frequencies)

    def predicted(self, words: Integers) -> tuple[Floats, Integers]:
        """The probability of each word's last symbol; and the node of its whole context, or −1 if that is unseen."""
        chances, nodes = self.frequencies[words[:, -1]], np.zeros(len(words), np.int64)
        for back in range(2, words.shape[1] + 1):
            rows = np.flatnonzero((nodes >= 0) & (words[:, -back] != self.base - 1))
            places, is_seen = found_in(self.branches, nodes[rows] * self.base + words[rows, -back])
            nodes[rows] = np.where(is_seen, places + 1, -1)
            rows, own = rows[is_seen], places[is_seen] + 1
            places, is_seen = found_in(self.steps, own * self.base + words[rows, -1])
            lent = self.followers[own]
            chances[rows] = (self.counts[places] * is_seen + lent * chances[rows]) / (self.totals[own] + lent)
        return chances, nodes
