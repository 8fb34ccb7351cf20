"""A corpus cut into blocks, which are dealt round the folds: what each fold trains on, and what it is scored on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.corpus import Corpus

FEWEST_BLOCKS, MOST_BLOCKS = 25, 100
FEWEST_SYMBOLS, BLOCK_SYMBOLS = 200, 40  # the least that is worth cutting, and what a block holds if there is enough
LARGEST_BLOCK = 0.15  # as a part of all the symbols
GAP_SHADOW = 6  # the most symbols after a gap that are not scored


def has_enough(corpus: Corpus) -> bool:
    """Whether there is enough to hold some out."""
    return int(_scored(corpus).sum()) >= FEWEST_SYMBOLS


@dataclass(frozen=True, eq=False)
class Fold:
    """One of `count` folds. The blocks follow from the corpus alone, and the dealing from the seed too."""

    corpus: Corpus
    number: int
    count: int
    seed: int

    @cached_property
    def _blocks(self) -> tuple[Integers, Integers]:
        """Where its blocks start and end. Each round is dealt at random, since data may have a period of its own."""
        cuts, rng = block_cuts(self.corpus), np.random.default_rng(self.seed)
        rounds = [rng.permutation(self.count) for _ in range(0, len(cuts) - 1, self.count)]
        own = np.flatnonzero(np.concatenate(rounds)[: len(cuts) - 1] == self.number)
        return cuts[own], cuts[own + 1]

    @cached_property
    def held(self) -> Flags:
        """For each place, whether it is held out."""
        held = np.zeros(len(self.corpus), np.bool_)
        for first, end in zip(*self._blocks, strict=True):
            held[first:end] = True
        return held

    @cached_property
    def scored(self) -> Flags:
        """For each place, whether models are scored on it."""
        return self.held & _scored(self.corpus)

    @cached_property
    def training(self) -> Corpus:
        """The corpus with gaps for the held-out symbols, less the gaps that end a sequence, which tell nothing."""
        corpus = self.corpus
        codes = np.where(self.held, np.int32(corpus.gap), corpus.codes)
        seen = np.where(codes == corpus.gap, 0, np.arange(1, len(codes) + 1, dtype=np.int32))
        ends = np.maximum.reduceat(seen, corpus.bounds[:-1])
        kept = np.arange(len(codes), dtype=np.int32) < np.repeat(ends, np.diff(corpus.bounds))
        bounds = np.append(0, np.cumsum((ends - corpus.bounds[:-1])[ends > 0]))
        return replace(corpus, codes=codes[kept], bounds=bounds, circular=corpus.circular and bool(kept[-1]))

    def by_block(self, places: Integers, values: Floats | None = None) -> Floats:
        """The sums over each block of some values at held-out places. Without values, the places are counted."""
        firsts, _ = self._blocks
        return np.bincount(np.searchsorted(firsts, places, side="right") - 1, values, len(firsts)).astype(np.float64)

    def stretches(self) -> Integers:
        """Where each run of scored places in one block starts and ends, in turn."""
        opens, closes = self.scored & ~np.roll(self.scored, 1), self.scored & ~np.roll(self.scored, -1)
        firsts, ends = self._blocks
        opens[firsts], closes[ends - 1] = self.scored[firsts], self.scored[ends - 1]
        return np.column_stack([np.flatnonzero(opens), np.flatnonzero(closes) + 1]).ravel()


def block_cuts(corpus: Corpus) -> Integers:
    """The bounds of blocks with about as many scored symbols each: of whole sequences or words, if there are enough."""
    before = np.append(0, np.cumsum(_scored(corpus), dtype=np.int32))
    count = min(max(before[-1] // BLOCK_SYMBOLS, 2 * FEWEST_BLOCKS), MOST_BLOCKS)
    marks = np.arange(1, count) * before[-1] // count
    for allowed in _places_to_cut(corpus):
        inner = np.unique(allowed[np.searchsorted(before[allowed], marks)])
        cuts = np.concatenate([[0], inner[before[inner] < before[-1]], [len(corpus)]])
        if len(cuts) > FEWEST_BLOCKS and np.diff(before[cuts]).max() <= LARGEST_BLOCK * before[-1]:
            break
    return cuts


def _places_to_cut(corpus: Corpus) -> Iterator[Integers]:
    yield corpus.bounds
    yield np.union1d(corpus.bounds, np.flatnonzero(~corpus.is_letter()) + 1)
    yield np.arange(len(corpus) + 1)


def _scored(corpus: Corpus) -> Flags:
    """The observed places, but for the first few after a gap.

    There a hidden model's state has moved on through the gap, while a chain has lost its context, so a chain would
    lose on its own data. Where gaps are many, fewer places are passed over, so that half of the symbols remain.
    """
    scored = corpus.codes != corpus.gap
    shadow = ~scored
    for reach in range(GAP_SHADOW if corpus.unobserved else 0):
        shadow = np.roll(shadow, 1)
        shadow[corpus.bounds[:-1]] = False
        if reach and 2 * np.count_nonzero(scored & ~shadow) < corpus.observed:
            break
        scored &= ~shadow
    return scored
