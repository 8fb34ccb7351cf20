"""A race: many starts share the lanes, on samples at first, and each heat drops the slowest."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.search.optima import leaders
from models.search.problem import Problem
from models.search.warm_start import RATIO, after_sample, sample, sample_sizes, suits, telling_size, warmed

LONGEST_TRACK = 250_000  # symbols that suffice to tell the variants apart
SETTLING = Stopping(iterations=40, tolerance=5e-5)
SETTLING_ON_MORE = Stopping(iterations=12, tolerance=5e-5)  # where no small sample suits the starts
FINALISTS = 3
LONG_FINAL = 100_000  # from so many symbols, the finalists run one at a time, where they would leave most lanes empty
CLOSE = 2e-5  # variants whose scores are this near are taken to be heading for one optimum


class Heat(NamedTuple):
    on_track: bool  # or else on a sample of it
    iterations: int
    places: int  # how many go on from it


HEATS = Heat(False, 1, 24), Heat(False, 6, 16), Heat(True, 2, 8), Heat(True, 8, FINALISTS)


def course(problem: Problem, models: Sequence[Hmm], symbols: int, phase: float = 0.5) -> Corpus:
    """The smallest sample of at least so many symbols that suits most of `models`, or else the whole text."""
    while problem.structure.allows_windows and 2 * symbols < problem.corpus.observed:
        if 2 * sum(suits(model, symbols) for model in models) > len(models):
            return sample(problem.corpus, symbols, phase)
        symbols *= RATIO
    return problem.corpus


def finished(problem: Problem, models: Sequence[Hmm]) -> list[Fit]:
    """Fits to the whole text, from models that were fitted to the track. None depends on another."""
    problem = replace(problem, few=problem.few or len(problem.corpus) >= LONG_FINAL)
    return problem.baum_welch(warmed(problem, models, sample_sizes(problem.corpus, 2 * LONGEST_TRACK)))


def after_heats(problem: Problem, starts: Sequence[Hmm], rng: np.random.Generator) -> dict[int, Hmm]:
    """The finalists, the leader first, by their place in `starts`."""
    small = telling_size(problem)
    first, opening, track = (
        course(problem, starts, size, rng.random()) for size in (small, small * RATIO, max(small, LONGEST_TRACK))
    )
    runners = dict(enumerate(starts if problem.stopping.plain else _settled(problem, starts, first, small)))
    for on_track, iterations, places in HEATS:
        if len(runners) > places:
            heat = problem.on(track if on_track else opening).until(Stopping(iterations, problem.stopping.tolerance))
            fits, names = heat.baum_welch(list(runners.values())), list(runners)
            runners = {names[at]: fits[at].model for at in leaders([fit.history[-1] for fit in fits], places, CLOSE)}
    return runners


def _settled(problem: Problem, starts: Sequence[Hmm], corpus: Corpus, small: int) -> list[Hmm]:
    fits = problem.on(corpus).until(SETTLING if corpus.observed <= 2 * small else SETTLING_ON_MORE).baum_welch(starts)
    return [
        fit.model if corpus is problem.corpus else after_sample(problem, fit.model, corpus.observed) for fit in fits
    ]
