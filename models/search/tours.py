"""A tour: a few iterations on each of many small samples, and then on fewer, larger ones.

Each sample pulls a model another way, and the pulls weaken as the samples grow. As in annealing, that frees it from
poor optima and level ridges, on which the whole text would spend hundreds of iterations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.hmm import Hmm
from models.search.problem import Problem
from models.search.warm_start import SYMBOLS_PER_LETTER, after_sample, sample, suits, telling_size, unseen
from models.training.baum_welch import in_rotation

SMALLEST, GROWTH = 750, 2.6  # the symbols in each sample of the first leg, and the ratio for each further leg
NEARLY_ALL = 0.99  # the letters that make up this part of a text may ask for larger samples
LARGEST_PART, MOST_TELLING = 0.4, 3  # no sample is a larger part of the text, or more times the size that tells
SAMPLES_PER_STATE, FALL = 4, 0.4  # in the first leg, and the ratio for each further one
STAY = 8  # iterations on each sample
GOLDEN = 0.618034  # steps of this part never return to an earlier place


class Leg(NamedTuple):
    """Samples of one size."""

    symbols: int
    phases: Sequence[float]


def route(problem: Problem, phase: float = 0.5, part: float = 1) -> list[Leg]:
    """A tour with that `part` of the usual samples in each leg. A short text has none."""
    corpus, legs = problem.corpus, []
    if problem.stopping.plain or not problem.stopping.iterations or not problem.structure.allows_windows:
        return []
    letters = 1 + int(np.searchsorted(np.sort(corpus.frequencies)[::-1].cumsum(), NEARLY_ALL))
    symbols, samples = max(SMALLEST, SYMBOLS_PER_LETTER * letters), part * SAMPLES_PER_STATE * problem.structure.size
    while symbols <= min(LARGEST_PART * corpus.observed, MOST_TELLING * telling_size(problem)):
        legs.append(Leg(symbols, [(phase + GOLDEN * number) % 1 for number in range(max(round(samples), 1))]))
        symbols, samples = round(symbols * GROWTH), samples * FALL
    return legs


def toured(problem: Problem, starts: Sequence[Hmm], legs: Sequence[Leg]) -> list[Hmm]:
    """The starts, after each leg that suits them."""
    models = list(starts)
    for leg in legs:
        if places := [place for place, model in enumerate(models) if suits(model, leg.symbols)]:
            for place, model in zip(places, _travelled(problem, [models[at] for at in places], leg), strict=True):
                models[place] = after_sample(problem, model, leg.symbols)
    return models


def _travelled(problem: Problem, models: Sequence[Hmm], leg: Leg) -> list[Hmm]:
    corpus, size = problem.corpus, problem.structure.size
    average = np.full(size, 1 / size), np.full((size, size), 1 / size), np.tile(corpus.frequencies, (size, 1))
    samples = [sample(corpus, leg.symbols, phase) for phase in leg.phases]
    lift, stay = [unseen(leg.symbols) * rows for rows in average], min(STAY, problem.stopping.iterations)
    return in_rotation(samples, models, stay, lift, problem.structure, problem.few)
