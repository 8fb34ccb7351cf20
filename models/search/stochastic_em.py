"""Stochastic EM: a few iterations on each of many small samples, and then on ever fewer, larger ones.

Each sample pulls a model another way, and the pulls weaken as the samples grow. As in annealing, that frees it from
poor optima and level ridges, on which the whole text would spend hundreds of iterations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.fits import Stopping
from models.hmm import Hmm
from models.search.problem import Problem
from models.search.samples import SYMBOLS_PER_LETTER, after_sample, sample, suits, unseen
from models.training.baum_welch import in_rotation
from models.training.expectation import distinct_symbols

SMALLEST, GROWTH = 750, 2.6  # the symbols in each sample of the first stage, and the ratio for each further stage
NEARLY_ALL = 0.99  # the letters that make up this part of a text may ask for larger samples
STAGE_SYMBOLS = 3000  # in all the samples of a stage, for each state
LARGEST_PART, LARGEST_ALONE = 0.4, 0.2  # of the text: for one of several samples, and for a stage's only one
STAY = 8  # iterations on one of several samples
ALONE = Stopping(iterations=200, tolerance=1e-5)
PATIENT, PATIENT_RATIO = Stopping(iterations=500, tolerance=3e-7), 8  # a plateau is cheap to cross on so small a part
GOLDEN = 0.618034  # steps of this part never return to an earlier place


class Stage(NamedTuple):
    symbols: int  # in each sample
    samples: int


def stages(problem: Problem, smallest: int = 0) -> list[Stage]:
    """Those with samples of at least so many symbols. A short text has none."""
    corpus, found = problem.corpus, list[Stage]()
    if problem.stopping.plain or not problem.stopping.iterations or not problem.structure.allows_windows:
        return found
    letters = 1 + int(np.searchsorted(np.sort(corpus.frequencies)[::-1].cumsum(), NEARLY_ALL))
    symbols = max(SMALLEST, SYMBOLS_PER_LETTER * letters)
    while True:
        samples = max(round(STAGE_SYMBOLS * problem.structure.size / symbols), 1)
        if symbols > (LARGEST_PART if samples > 1 else LARGEST_ALONE) * distinct_symbols(corpus):
            return [stage for stage in found if stage.symbols >= smallest]
        found.append(Stage(symbols, samples))
        symbols = round(symbols * GROWTH)


def annealed(problem: Problem, starts: Sequence[Hmm], schedule: Sequence[Stage]) -> list[Hmm]:
    """The starts, after each stage that suits them."""
    models = list(starts)
    for stage in schedule:
        if places := [place for place, model in enumerate(models) if suits(model, stage.symbols)]:
            for place, model in zip(places, _fitted(problem, [models[at] for at in places], stage), strict=True):
                models[place] = after_sample(problem, model, stage.symbols)
    return models


def _fitted(problem: Problem, models: Sequence[Hmm], stage: Stage) -> list[Hmm]:
    corpus, size = problem.corpus, problem.structure.size
    samples = [sample(corpus, stage.symbols, (0.5 + GOLDEN * number) % 1) for number in range(stage.samples)]
    if len(samples) == 1:
        stopping = PATIENT if PATIENT_RATIO * stage.symbols <= distinct_symbols(corpus) else ALONE
        return [fit.model for fit in problem.on(samples[0]).until(stopping).baum_welch(models)]
    emitted = corpus.factors.conditional(corpus.entry_frequencies)
    average = np.full(size, 1 / size), np.full((size, size), 1 / size), np.tile(emitted, (size, 1))
    lift, stay = [unseen(stage.symbols) * rows for rows in average], min(STAY, problem.stopping.iterations)
    return in_rotation(samples, models, stay, lift, problem.structure, problem.few)
