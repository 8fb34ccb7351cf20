"""Two texts as one corpus, and the ways to deal its units out between them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from models.arrays import Flags, Integers
from models.claims.units import BLOCK, SEQUENCE, SUBJECT, Units
from models.corpus import Corpus

FEWEST_SPLITS = 35  # as of four units against four. With fewer, no p-value is clearly below 0.05
MANY_SPLITS = 10_000  # fewer are enumerated, so that none is tried twice
BLOCKS, SHORTEST_BLOCK = 10, 20  # in the shorter text, and in places


class Design(NamedTuple):
    """How many units each text has. The first `pairs` of each are the same subjects, in the same order.

    A split says for each unit, the first text's first, whether it goes to the second. The two of a pair always part.
    """

    first: int
    second: int
    pairs: int = 0

    @property
    def real(self) -> Flags:
        return np.arange(self.first + self.second) >= self.first

    @property
    def splits(self) -> int:
        """How many there are, up to MANY_SPLITS. One that only exchanges the two texts is the same split."""
        first, second, pairs = (min(count, MANY_SPLITS) for count in (*self._singles, self.pairs))
        return min((math.comb(first + second, first) << pairs) // (2 if first == second else 1), MANY_SPLITS)

    @property
    def _singles(self) -> tuple[int, int]:
        return self.first - self.pairs, self.second - self.pairs

    def split(self, number: int) -> Flags:
        """The real one is number 0. The last pair, or else the first unit, stays where that rules out mirror images."""
        first, second = self._singles
        deals = math.comb(first + second, first) // (2 if first == second and not self.pairs else 1)
        swaps, deal = divmod(number, deals)
        stay = next(islice(combinations(range(first + second), first), deal, None))
        return self._joined(swaps >> np.arange(self.pairs) & 1 == 1, ~np.isin(np.arange(first + second), stay))

    def random_split(self, rng: np.random.Generator) -> Flags:
        first, second = self._singles
        return self._joined(rng.random(self.pairs) < 0.5, rng.permutation(first + second) >= first)

    def _joined(self, swaps: Flags, singles: Flags) -> Flags:
        first, _ = self._singles
        return np.concatenate([swaps, singles[:first], ~swaps, singles[first:]])

    def resample(self, rng: np.random.Generator) -> tuple[Integers, Integers]:
        """Each text's own units, drawn with replacement. A pair is drawn together."""
        pairs, first, second = (rng.integers(count or 1, size=count) for count in (self.pairs, *self._singles))
        return np.append(pairs, self.pairs + first), self.first + np.append(pairs, self.pairs + second)


class Pooled(NamedTuple):
    corpus: Corpus  # its subjects are the units, the first text's first
    design: Design
    kind: str
    are_subjects: bool
    effective: float  # the units of the text that has fewer


def pooled(first: Units, second: Units, spaces: str, may_cut: bool) -> Pooled:
    """Two texts' subjects, in `symbol` mode. Those of one name are paired.

    Where a text has but one, the units are sequences if those are enough, and otherwise long blocks.
    """
    if first.are_several and second.are_several:
        return _paired(first, second)
    texts = first.sequences(), second.sequences()
    whole = _joined(texts)
    if not may_cut or (whole.design.splits >= FEWEST_SPLITS and all(text.are_several for text in texts)):
        return whole
    length = max(min(len(text.corpus) / max(text.count, BLOCKS) for text in texts), SHORTEST_BLOCK)
    return _joined([text.blocks(length, spaces) for text in texts])


def _paired(first: Units, second: Units) -> Pooled:
    shared = set(first.names or ()) & set(second.names or ())

    def pairs_first(text: Units) -> Units:
        keys = [(name not in shared, name) for name in text.names or ()]
        return text.only(np.array(sorted(range(len(keys)), key=keys.__getitem__))) if shared else text

    return _joined([pairs_first(first), pairs_first(second)], len(shared))


def _joined(texts: Sequence[Units], pairs: int = 0) -> Pooled:
    second = texts[1].corpus.with_alphabet(texts[0].corpus.alphabet)
    first, design = texts[0].corpus.with_alphabet(second.alphabet), Design(texts[0].count, texts[1].count, pairs)
    bounds = np.append(first.bounds, len(first) + second.bounds[1:])
    corpus = Corpus(first.alphabet, np.append(first.codes, second.codes), bounds, channels=first.channels)
    if corpus.sequences > design.first + design.second:
        own, other = (np.arange(each.sequences) if each.subjects is None else each.subjects for each in (first, second))
        corpus = replace(corpus, subjects=np.append(own, design.first + other))
    kind = next(kind for kind in (BLOCK, SUBJECT, SEQUENCE) if any(text.kind == kind for text in texts))
    return Pooled(corpus, design, kind, texts[0].are_subjects, min(text.effective for text in texts))
