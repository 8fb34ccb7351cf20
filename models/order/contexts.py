"""Sparse counts of what follows each context, one order after another.

A transition of order d is a word of d + 1 symbols inside one sequence, and its contexts are transitions of order
d − 1. Words are numbered by first occurrence, so those of any head of the corpus are the first so many numbers: one
pass serves every training size, and nothing has M^d entries. The corpus has no gaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from models.arrays import Integers
from models.corpus import Corpus

KEY_BITS = 63


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct transitions of one order, and how often each was counted."""

    order: int
    contexts: int  # above every number in `source` and `target`
    source: Integers  # the word without its last symbol: the context that it leaves
    target: Integers  # the word without its first symbol: the context that it enters
    first: Integers  # where its last symbol first stands; ascending
    counts: Integers

    @property
    def scored(self) -> int:
        return int(self.counts.sum())

    @property
    def totals(self) -> Integers:
        """How often each context was left. Not cached: the context tree holds many tallies at once."""
        return np.bincount(self.source, self.counts, self.contexts).astype(np.int32)


class Level(NamedTuple):
    """The transitions of one order, and where they stand in the corpus."""

    whole: Tally
    at: Integers  # for each position, the transition that ends there; −1 among a sequence's first `order` symbols
    bounds: Integers

    def head(self, symbols: int) -> Tally:
        """The transitions among the first `symbols` symbols."""
        whole = self.whole
        if symbols >= len(self.at):
            return whole
        counts = np.bincount(self.at[:symbols] + 1)[1:].astype(np.int32)
        source, target, first = (column[: len(counts)] for column in (whole.source, whole.target, whole.first))
        contexts = int(max(source.max(initial=0), target.max(initial=0))) + 1
        return Tally(whole.order, contexts, source, target, first, counts)

    def skipping(self, head: Tally, symbols: int, skip: int) -> Tally:
        """The tally of the first `symbols` symbols, less each sequence's first `skip`. Some counts may fall to 0."""
        counts = head.counts.copy()
        for offset in range(head.order, skip):
            np.subtract.at(counts, self.at_offset(offset, symbols), np.int32(1))
        return replace(head, counts=counts)

    def at_offset(self, offset: int, symbols: int) -> Integers:
        """The transitions that end `offset` symbols into a sequence, among the first `symbols` symbols."""
        bounds = self.bounds[: np.searchsorted(self.bounds, symbols) + 1]
        positions = bounds[:-1] + offset
        return self.at[positions[positions < np.minimum(bounds[1:], symbols)]]


def levels(corpus: Corpus) -> Iterator[Level]:
    """Orders 0, 1, 2 and so on without end. Those that no sequence is long enough for are empty."""
    size = len(corpus.alphabet)
    shorter: Integers = np.zeros(len(corpus), np.int32)
    contexts = 1
    for order in count():
        before = np.roll(shorter, 1)
        before[corpus.bounds[:-1]] = -1 if order else 0
        at, first = numbered(before, corpus.codes, contexts, size)
        counts = np.bincount(at + 1)[1:].astype(np.int32)
        yield Level(Tally(order, contexts, before[first], shorter[first], first, counts), at, corpus.bounds)
        shorter, contexts = at, max(len(first), 1)


def spell(corpus: Corpus, last: Integers, length: int) -> Integers:
    """The words of `length` symbols that end at the positions `last`, as rows of codes."""
    return corpus.codes[last[:, None] + np.arange(1 - length, 1)]


def alphabetical(words: Integers) -> Integers:
    """The permutation that sorts rows of codes."""
    return np.lexsort(words.T[::-1]) if words.shape[1] else np.arange(len(words))


def longest(corpus: Corpus) -> int:
    return int(np.diff(corpus.bounds).max())


def deepest(corpus: Corpus, top: int) -> int:
    """The highest order up to `top` whose contexts at the sequences' starts use up at most half of the symbols."""
    lengths = np.diff(corpus.bounds)
    return next(order for order in range(top, -1, -1) if 2 * np.minimum(lengths, order).sum() <= len(corpus))


def numbered(before: Integers, codes: Integers, contexts: int, size: int) -> tuple[Integers, Integers]:
    """Each position's (context, symbol) pair as a number, and where each pair first occurs. Context −1 gives −1."""
    keys = before.astype(np.int64)
    keys += 1
    keys *= size
    keys += codes
    span = (contexts + 1) * size
    earliest = _earliest_by_table(keys, span) if span <= 4 * len(keys) else _earliest_by_sorting(keys, span)
    first = np.flatnonzero((earliest == np.arange(len(keys), dtype=np.int32)) & (before >= 0)).astype(np.int32)
    numbers = np.full(len(keys), -1, np.int32)
    numbers[first] = np.arange(len(first), dtype=np.int32)
    return numbers[earliest], first


def _earliest_by_table(keys: Integers, span: int) -> Integers:
    """For each position, the first that holds the same key."""
    table = np.full(span, len(keys), np.int32)
    np.minimum.at(table, keys, np.arange(len(keys), dtype=np.int32))
    return table[keys]


def _earliest_by_sorting(keys: Integers, span: int) -> Integers:
    """The same, for keys too scattered for a table. `keys` is overwritten."""
    shift = len(keys).bit_length()
    if span.bit_length() + shift <= KEY_BITS:  # with positions in the low bits, a plain sort does: ten times faster
        keys <<= shift
        keys |= np.arange(len(keys), dtype=np.int32)
        keys.sort()
        positions = keys & ((1 << shift) - 1)
        keys >>= shift
    else:
        positions = np.argsort(keys, kind="stable")
        keys = keys[positions]
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    earliest = np.empty(len(keys), np.int32)
    earliest[positions] = np.repeat(positions[starts].astype(np.int32), np.diff(starts, append=len(keys)))
    return earliest
