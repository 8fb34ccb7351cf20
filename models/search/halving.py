"""Successive halving: many starts are fitted a little, on samples at first, and each rung drops those that trail."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import Hmm
from models.search.optima import leaders
from models.search.problem import Problem
from models.search.samples import RATIO, SYMBOLS_PER_LETTER, after_sample, suitable

SMALL_SAMPLE, SYMBOLS_PER_PARAMETER = 6000, 16  # what the first sample needs to tell good models apart
COMMON_LETTERS = 30  # the most whose emissions count as parameters there
LARGE_SAMPLE = 250_000
SETTLING = Stopping(iterations=40, tolerance=5e-5)
SETTLING_ON_MORE = Stopping(iterations=12, tolerance=5e-5)  # where no small sample suits the starts
CLOSE = 2e-5  # starts whose scores are this near are taken to be heading for one optimum


class Rung(NamedTuple):
    on_large_sample: bool
    iterations: int
    kept: int  # these fill whole vectors of lanes, but for the last


RUNGS = (
    Rung(on_large_sample=False, iterations=1, kept=24),
    Rung(on_large_sample=False, iterations=6, kept=16),
    Rung(on_large_sample=True, iterations=2, kept=8),
    Rung(on_large_sample=True, iterations=8, kept=3),
)


def survivors(problem: Problem, starts: Sequence[Hmm], rng: np.random.Generator, rough: bool = False) -> dict[int, Hmm]:
    """The last few, the leader first, by their place in `starts`. A `rough` choice need not tell close rivals apart."""
    least = _small_size(problem)
    sizes = least, least * RATIO, least * RATIO if rough else max(least, LARGE_SAMPLE)
    small, medium, large = (suitable(problem, starts, size, rng.random()) for size in sizes)
    left = dict(enumerate(starts if problem.stopping.plain else _settled(problem, starts, small)))
    for rung in RUNGS:
        kept = rung.kept if problem.shares_lanes else min(rung.kept, -(-len(left) // 2))
        if len(left) > kept:
            stopping = Stopping(rung.iterations, problem.stopping.tolerance)
            trial = problem.on(large if rung.on_large_sample else medium).until(stopping)
            fits, places = trial.baum_welch(list(left.values())), list(left)
            left = {places[at]: fits[at].model for at in leaders([fit.history[-1] for fit in fits], kept, CLOSE)}
    return left


def _small_size(problem: Problem) -> int:
    size, letters = problem.structure.size, len(problem.corpus.alphabet)
    parameters = size * (size + min(letters, COMMON_LETTERS))
    return max(SMALL_SAMPLE, SYMBOLS_PER_LETTER * letters, SYMBOLS_PER_PARAMETER * parameters)


def _settled(problem: Problem, starts: Sequence[Hmm], corpus: Corpus) -> list[Hmm]:
    """A variant begins far below where it will end, so none is judged before this."""
    stopping = SETTLING if corpus.observed <= 2 * _small_size(problem) else SETTLING_ON_MORE
    models = [fit.model for fit in problem.on(corpus).until(stopping).baum_welch(starts)]
    return models if corpus is problem.corpus else [after_sample(problem, model, corpus.observed) for model in models]
