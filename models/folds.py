"""A corpus in blocks, which are dealt round the folds: what each fold trains on, and what it is scored on.

A block holds whole subjects if there are enough of them, or else whole sequences, or else a stretch of the text.
Copies always share one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.copies import families, joined
from models.corpus import Corpus

FEWEST_BLOCKS, MOST_BLOCKS = 25, 100  # the first is for stretches alone
FEWEST_SYMBOLS, BLOCK_SYMBOLS = 200, 40  # the least that is worth cutting, and what a block holds if there is enough
LARGEST_STRETCH, LARGEST_UNIT = 0.15, 0.5  # as parts of all the symbols
LEAST_STAY = 50  # of regimes, in symbols. States with a context that stay less only imitate a longer one
GAP_SHADOW = 6  # the most symbols after a gap that are not scored


class Blocks(NamedTuple):
    cuts: Integers  # the bounds of the pieces of the text
    owners: Integers  # each piece's block


def has_enough(corpus: Corpus, count: int) -> bool:
    """Whether there is enough to hold some out, in so many folds."""
    return int(_scored(corpus).sum()) >= FEWEST_SYMBOLS and blocks_of(corpus, count) is not None


@dataclass(frozen=True, eq=False)
class Fold:
    """One of `count` folds. The blocks follow from the corpus and that count, and the dealing from the seed too."""

    corpus: Corpus
    number: int
    count: int
    seed: int

    @cached_property
    def _pieces(self) -> tuple[Integers, Integers, Integers]:
        """Where its own start and end, and their blocks. Each round is dealt at random, as data may have a period."""
        blocks, rng = blocks_of(self.corpus, self.count), np.random.default_rng(self.seed)
        assert blocks
        rounds = [rng.permutation(self.count) for _ in range(0, blocks.owners.max() + 1, self.count)]
        own = np.flatnonzero(np.concatenate(rounds)[blocks.owners] == self.number)
        return blocks.cuts[own], blocks.cuts[own + 1], np.unique(blocks.owners[own], return_inverse=True)[1]

    @cached_property
    def held(self) -> Flags:
        """For each place, whether it is held out."""
        edges = np.zeros(len(self.corpus) + 1, np.int8)
        edges[self._pieces[0]] += 1
        edges[self._pieces[1]] -= 1
        return edges[:-1].cumsum(dtype=np.int8) > 0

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
        firsts, _, owners = self._pieces
        blocks = owners[np.searchsorted(firsts, places, side="right") - 1]
        return np.bincount(blocks, values, owners.max() + 1).astype(np.float64)

    def stretches(self) -> Integers:
        """Where each run of scored places in one block starts and ends, in turn."""
        opens, closes = self.scored & ~np.roll(self.scored, 1), self.scored & ~np.roll(self.scored, -1)
        firsts, ends, _ = self._pieces
        opens[firsts], closes[ends - 1] = self.scored[firsts], self.scored[ends - 1]
        return np.column_stack([np.flatnonzero(opens), np.flatnonzero(closes) + 1]).ravel()


@lru_cache(maxsize=2)
def blocks_of(corpus: Corpus, folds: int) -> Blocks | None:
    """With about as many scored symbols each. None where too many sequences are copies."""
    before = np.append(0, np.cumsum(_scored(corpus), dtype=np.int32))
    count = min(max(before[-1] // BLOCK_SYMBOLS, 2 * FEWEST_BLOCKS), MOST_BLOCKS)
    sizes, copies = np.diff(before[corpus.bounds]), families(corpus)
    for units in _units(corpus, copies):
        owners = _in_blocks(np.bincount(units, sizes), int(count))[units]
        if owners.max() + 1 >= folds and np.bincount(owners, sizes).max() <= LARGEST_UNIT * before[-1]:
            changes = np.flatnonzero(np.diff(owners, prepend=-1))
            return Blocks(np.append(corpus.bounds[changes], len(corpus)), owners[changes])
    if copies.max() + 1 < corpus.sequences:
        return None
    marks = np.arange(1, count) * before[-1] // count
    for allowed in np.union1d(corpus.bounds, np.flatnonzero(~corpus.is_letter()) + 1), np.arange(len(corpus) + 1):
        inner = np.unique(allowed[np.searchsorted(before[allowed], marks)])
        cuts = np.concatenate([[0], inner[before[inner] < before[-1]], [len(corpus)]])
        if len(cuts) > FEWEST_BLOCKS and np.diff(before[cuts]).max() <= LARGEST_STRETCH * before[-1]:
            break
    return Blocks(cuts, np.arange(len(cuts) - 1))


def _units(corpus: Corpus, copies: Integers) -> Iterator[Integers]:
    """A number for each sequence: first by subjects, and then by sequences."""
    if corpus.subjects is not None:
        first_copies = np.unique(copies, return_index=True)[1][copies]
        later = np.flatnonzero(first_copies != np.arange(len(copies)))
        yield joined(corpus.subjects, later, first_copies[later])
    yield copies


def _in_blocks(sizes: Floats, count: int) -> Integers:
    """Each unit's block, of about so many. One that has nothing to score joins the next."""
    if np.count_nonzero(sizes) <= count:
        return (np.cumsum(sizes > 0) - (sizes > 0)).clip(max=max(int(np.count_nonzero(sizes)) - 1, 0))
    starts = (np.cumsum(sizes) - sizes).clip(max=sizes.sum() - 1)
    owners = np.unique(starts * count // sizes.sum(), return_inverse=True)[1]
    return _in_blocks(np.bincount(owners, sizes), count)[owners]


@lru_cache(maxsize=2)
def _scored(corpus: Corpus) -> Flags:
    """The observed places, but for the first few after a gap.

    There a hidden model's state has moved on through the gap, while a chain has lost its context, so a chain would
    lose on its own data. Where gaps are many, fewer places are passed over, so that half of the symbols remain.
    """
    if (steps := corpus.for_chains) is None:
        return corpus.codes != corpus.gap
    scored = steps.codes != steps.gap
    shadow = ~scored
    for reach in range(GAP_SHADOW if steps.unobserved else 0):
        shadow = np.roll(shadow, 1)
        shadow[steps.bounds[:-1]] = False
        if reach and 2 * np.count_nonzero(scored & ~shadow) < steps.observed:
            break
        scored &= ~shadow
    return scored
