"""What each kind of claim draws, fits and measures.

Replicate 0 is the real data. It goes through the same function as the others, with the same starts and seeds, since a
test that searched the real data any harder would find it special for that reason alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from models import inference
from models.claims import resampling
from models.claims.pooling import BY_WORDS
from models.claims.uncertainty import matched
from models.constraints import Constraint
from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.sampling import simulated
from models.search.local_search import small_search
from models.search.moves.edits import blend
from models.search.problem import Problem
from models.search.trainers import BaumWelch
from models.search.validation import smoothed
from models.structure import Structure

REAL = 0
DRAWS, SEARCHES = range(2)  # the streams of random numbers
REFERENCE_STEPS = 3  # of local search
NEGLIGIBLE_BITS = 0.02  # a refit stops at gains below this, over all the data
FINEST_TOLERANCE = 1e-7  # which float32 can still tell from rounding


def generator(seed: int, stream: int, number: int = 0) -> np.random.Generator:
    return np.random.default_rng([stream, number, seed])


class Replicate(NamedTuple):
    statistic: float | None  # in bits for each symbol
    model: Hmm
    other: Hmm | None = None  # of the second text


@dataclass(frozen=True)
class Experiment(ABC):
    states: int
    spaces: str
    constraint: Constraint
    seed: int

    fits: ClassVar[int] = 1  # about what a replicate costs, in restarts

    @abstractmethod
    def reference(self, corpus: Corpus) -> Hmm:
        """The model that every replicate starts from."""

    @abstractmethod
    def replicate(self, corpus: Corpus, reference: Hmm, number: int) -> Replicate: ...

    def structure(self, corpus: Corpus) -> Structure:
        return self.constraint.structure(self.states, corpus)

    def _problem(self, corpus: Corpus, states: int, stopping: Stopping, few: bool = False) -> Problem:
        corpus = corpus.with_spaces(self.spaces)
        return Problem(corpus, self.constraint.structure(states, corpus), stopping, few)

    def best(self, corpus: Corpus, states: int) -> Hmm:
        problem = self._problem(corpus, states, Stopping())
        return problem.structure.canonical(self._searched(problem, REFERENCE_STEPS)[1])

    def _searched(self, problem: Problem, steps: int = 0, guesses: Sequence[Hmm] = ()) -> tuple[float, Hmm]:
        """The best log_prob that a search finds, and its model. A structure may rule the data out."""
        any_model = problem.structure.random_model(problem.corpus, generator(self.seed, SEARCHES))
        if problem.structure.has_zeros and _log_prob(any_model, problem.corpus) == -np.inf:
            return -np.inf, any_model
        fit = small_search(BaumWelch(problem), generator(self.seed, SEARCHES), steps, guesses)
        return float(fit.history[-1]), fit.model

    def _refit(self, corpus: Corpus, start: Hmm, keeps_start: bool = False) -> Fit:
        """One fit from near `start`, with its states in that model's order."""
        tolerance = min(max(NEGLIGIBLE_BITS / (corpus.observed or 1), FINEST_TOLERANCE), Stopping.tolerance)
        problem = self._problem(corpus, start.size - (self.spaces == "state"), Stopping(tolerance=tolerance), few=True)
        if keeps_start:
            problem = replace(problem, structure=replace(problem.structure, start=start.start))
        [fit] = problem.baum_welch([problem.structure.projected(blend(start))])
        return fit if problem.structure.keeps_order else fit._replace(model=matched(start, fit.model))


@dataclass(frozen=True)
class Bootstrap(Experiment):
    model: Hmm
    resamples: bool  # whole sequences. Otherwise the model makes new ones

    def reference(self, corpus: Corpus) -> Hmm:
        return self.model

    def replicate(self, corpus: Corpus, reference: Hmm, number: int) -> Replicate:
        if number == REAL:
            return Replicate(None, reference)
        rng = generator(self.seed, DRAWS, number)
        drawn = resampling.resampled(corpus, rng) if self.resamples else simulated(reference, corpus, rng)
        return Replicate(None, self._refit(drawn, reference).model)


@dataclass(frozen=True)
class Comparison(Experiment):
    """The statistic is the gain of two models over the pooled one, which knows nothing of who has which sequence."""

    first: int  # so many of the sequences are the first text's
    is_cut: bool  # into blocks

    fits = 2

    def reference(self, corpus: Corpus) -> Hmm:
        return self._refit(corpus, self.best(corpus, self.states)).model

    def parts(self, corpus: Corpus, number: int) -> list[Corpus]:
        order = np.arange(corpus.sequences)
        if number != REAL:
            generator(self.seed, DRAWS, number).shuffle(order)
        halves = np.split(order, [self.first])
        return [resampling.chosen(corpus, np.sort(half)).with_spaces(self.spaces) for half in halves]

    def replicate(self, corpus: Corpus, reference: Hmm, number: int) -> Replicate:
        parts = self.parts(corpus, number)
        keeps_start = self.is_cut and self.spaces not in BY_WORDS  # where a block opens says nothing of its text
        fits = [self._refit(part, reference, keeps_start) for part in parts]
        gains = [fit.history[-1] - _log_prob(reference, part) for fit, part in zip(fits, parts, strict=True)]
        gain = np.average(gains, weights=[part.observed for part in parts])
        return Replicate(float(gain), fits[0].model, fits[1].model)

    def crossed(self, corpus: Corpus, real: Replicate) -> list[list[float]]:
        """The log_prob of each text under each one's model, which is smoothed lest one unseen symbol decide it."""
        parts, fits = self.parts(corpus, REAL), (real.model, real.other or real.model)
        models = [smoothed(fit, self.structure(part), part) for fit, part in zip(fits, parts, strict=True)]
        return [[_log_prob(model, part) for model in models] for part in parts]


def _log_prob(model: Hmm, corpus: Corpus) -> float:
    try:
        return inference.log_likelihood(model, corpus.codes, corpus.bounds) / corpus.observed
    except inference.ImpossibleError:
        return -np.inf
