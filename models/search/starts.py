"""Random starts of four kinds, in the proportions that the data suggests.

In a text, states take turns, and differ in which symbols they emit. In a genome or a career they last, and may differ
only in proportions. Or they take turns within regimes that last; or, where symbols come in runs, each state owns some.
A start of one kind seldom finds an optimum of another.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Integers, normalised
from models.corpus import Corpus
from models.hmm import FLOOR, Hmm, half_gamma
from models.search.exchange import Classes, common_pairs
from models.structure import Structure

FEWEST_LASTING, MOST_LASTING = 1 / 16, 3 / 4  # the part of the starts in which something lasts
FEWEST_FOR_REGIMES = 4  # states
MOST_ALONE = 0.4  # the part of those starts in which each state lasts by itself
CLASSED = 0.5  # the part of all starts that are classes of symbols, where symbols always repeat
SHORTEST_WINDOW, WINDOW_RATIO = 4, 4
FEWEST_WINDOWS, MOST_WINDOWS = 16, 1024
MOST_PLACES = 1024  # that are read of one window
COMMON_SYMBOLS = 16  # windows are compared by these, with all others as one


class _Windows(NamedTuple):
    """Stretches of one length, spread evenly over the data."""

    length: int
    firsts: Integers
    profiles: Floats  # windows × common symbols; the squared distance between two is their χ² distance
    signal: float  # about how much of the symbols, as a χ² each, states that last so long could explain


class Starts:
    def __init__(self, corpus: Corpus, structure: Structure) -> None:
        self._corpus, self._structure = corpus, structure
        ranks, pairs = common_pairs(corpus, COMMON_SYMBOLS)
        self._scales = [_windows(corpus, ranks, length) for length in _lengths(corpus)]
        signal = max((scale.signal for scale in self._scales), default=0.0)
        lasting = 2 * signal / (signal + _pair_signal(pairs) or 1)
        if corpus.contexts or structure.is_clusters:  # tokens that overlap say much of each other, whatever the states
            lasting = MOST_LASTING
        may_last = self._scales and (structure.is_clusters or np.isnan(structure.transition.diagonal()).any())
        self.lasting = min(max(lasting, FEWEST_LASTING), MOST_LASTING) if may_last else 0.0
        self._classes = Classes(corpus, structure)
        self._classed = CLASSED * _repetition(corpus) if self._classes.has_choice else 0.0

    def draw(self, rng: np.random.Generator) -> Hmm:
        if self._classed > 0 and rng.random() < self._classed:
            return self._classes.draw(rng)
        if rng.random() >= self.lasting:
            return self._structure.random_model(self._corpus, rng)
        return self.draw_lasting(rng)

    def draw_lasting(self, rng: np.random.Generator) -> Hmm:
        """A start in which states or sets of states last. The text must be long enough for a window."""
        scale = self._scales[rng.choice(len(self._scales), p=normalised(np.array([s.signal for s in self._scales])))]
        size, leaves = self._structure.size, 1 / (scale.length * WINDOW_RATIO ** rng.random())
        has_regimes = size >= FEWEST_FOR_REGIMES and not (self._structure.keeps_order or self._structure.is_clusters)
        if has_regimes and rng.random() > min(self.lasting, MOST_ALONE):
            staying, emission = self._regimes(scale, rng)
        else:
            staying, emission = np.eye(size), self._emissions(self._windows_of_states(scale, rng), scale.length, rng)
        transition = (1 - leaves) * staying + leaves * normalised(1 + half_gamma(rng, (size, size)))
        even = np.full(size, 1 / size)
        return self._structure.projected(Hmm(even, transition, emission, even))

    def _windows_of_states(self, scale: _Windows, rng: np.random.Generator) -> Integers:
        """For each state, the first place of a window."""
        firsts = np.empty(self._structure.size, np.int64)
        blocks = self._structure.blocks if self._structure.keeps_order else [np.arange(self._structure.size)]
        for block in blocks:  # each explains whole sequences, so two may need like states
            own = scale.firsts[_far_apart(scale.profiles, len(block), rng)]
            in_order = np.argsort(_progress(self._corpus, own), kind="stable")
            firsts[block] = own[in_order] if self._structure.is_in_stages(block) else own
        return firsts

    def _regimes(self, scale: _Windows, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The transitions within a few sets of states, and the emissions. Each set shares out one window's symbols."""
        size = self._structure.size
        count = round(2 * (size / 3) ** rng.random())  # from two to two thirds of the states, and more often few
        regime = np.arange(size) % count
        together = regime[:, None] == regime
        frequencies = self._emissions(scale.firsts[_far_apart(scale.profiles, count, rng)], scale.length, rng)[regime]
        parts = half_gamma(rng, frequencies.shape) + FLOOR
        within = (half_gamma(rng, together.shape) + FLOOR) * together
        return normalised(within), normalised(frequencies * parts / (together @ parts))

    def _emissions(self, firsts: Integers, length: int, rng: np.random.Generator) -> Floats:
        """Each window's frequencies, smoothed at random so that two states from like windows still differ."""
        frequencies, codes = self._corpus.frequencies, self._corpus.codes
        symbols = len(frequencies)
        counts = np.array([np.bincount(codes[first : first + length], minlength=symbols)[:symbols] for first in firsts])
        counts, frequencies = self._corpus.factors.gathered(counts * 1.0), self._corpus.factors.gathered(frequencies)
        return normalised(counts + np.sqrt(length) * frequencies * (0.25 + half_gamma(rng, counts.shape)))


def _lengths(corpus: Corpus) -> list[int]:
    longest = min(len(corpus) / FEWEST_WINDOWS, np.diff(corpus.bounds).max())
    return [length for power in range(12) if (length := SHORTEST_WINDOW * WINDOW_RATIO**power) <= longest]


def _windows(corpus: Corpus, ranks: Integers, length: int) -> _Windows:
    count = min(len(corpus) // length, MOST_WINDOWS)
    firsts = np.arange(count) * (len(corpus) // count)
    expected = np.bincount(ranks, corpus.frequencies)
    columns = len(expected) + 1  # the last counts the gaps
    places = firsts[:, None] + np.arange(0, length, -(-length // MOST_PLACES))
    cells = np.append(ranks, columns - 1)[corpus.codes[places]] + columns * np.arange(count)[:, None]
    counts = np.bincount(cells.ravel(), minlength=count * columns).reshape(count, columns)[:, np.flatnonzero(expected)]
    expected, seen = expected[expected > 0], np.maximum(counts.sum(axis=1, keepdims=True), 1)
    profiles = (counts - counts.sum(axis=1, keepdims=True) * expected) / seen / np.sqrt(expected)
    spread = float((seen * profiles**2).sum() / seen.sum())
    by_chance = (len(expected) - 1) * np.count_nonzero(counts.any(axis=1)) / seen.sum()
    excess = max(spread - by_chance, 0)
    return _Windows(length, firsts, profiles, excess**2 / (spread or 1))


def _pair_signal(joint: Floats) -> float:
    """How much of the symbols, as a χ² each, the symbol before explains."""
    expected = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return float(((joint - expected)[expected > 0] ** 2 / expected[expected > 0]).sum())


def _repetition(corpus: Corpus) -> float:
    """From 0 where a symbol follows itself by chance, to 1 where it always does."""
    left, right, frequency, _ = corpus.pairs
    by_chance = float(corpus.frequencies @ corpus.frequencies)
    return (float(frequency[left == right].sum()) - by_chance) / (1 - by_chance or 1)


def _far_apart(points: Floats, count: int, rng: np.random.Generator) -> Integers:
    """So many points, each drawn by its squared distance from those before, as in k-means++."""
    chosen: list[int] = []
    nearest = np.full(len(points), np.inf)
    for _ in range(count):
        chosen.append(rng.choice(len(points), p=normalised(nearest) if chosen else None))
        nearest = np.minimum(nearest, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
    return rng.permutation(chosen)


def _progress(corpus: Corpus, places: Integers) -> Floats:
    """How far through its sequence each place lies."""
    sequence = np.searchsorted(corpus.bounds, places, side="right") - 1
    return (places - corpus.bounds[sequence]) / np.diff(corpus.bounds)[sequence]
