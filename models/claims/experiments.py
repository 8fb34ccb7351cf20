"""What each kind of claim draws, fits and measures.

Replicate 0 is the real data. It goes through the same function as the others, with the same starts and seeds, since a
test that searched the real data any harder would find it special for that reason alone.

Data is drawn as symbols. Every fit of it goes through `Experiment._problem`, and every score through `_log_prob`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from models import inference
from models.arrays import Flags, Floats, Integers
from models.claims.equal_fits import AS_GOOD, equal_fits, matched
from models.claims.pooling import MANY_SPLITS, Design
from models.claims.uncertainty import Pair, Tail
from models.claims.units import BY_WORDS, chosen, unit_count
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
DRAWS, SEARCHES, RESAMPLES = range(3)  # the streams of random numbers
REFERENCE_STEPS = 3  # of local search
NEGLIGIBLE_BITS = 0.02  # a refit stops at gains below this, over all the data
FINEST_TOLERANCE = 1e-7  # which float32 can still tell from rounding
UNFINISHED = 1e-4  # nats for each symbol that a run may still gain after the default tolerance has stopped it
MOST_REFERENCES = 12
RIVAL_RESTARTS = 8  # in which a comparison looks for pooled models that are as good as its best
FEWEST_RESAMPLES, SPLITS_TO_A_RESAMPLE = 40, 5  # in a comparison


def generator(seed: int, stream: int, number: int = 0) -> np.random.Generator:
    return np.random.default_rng([stream, number, seed])


class Replicate(NamedTuple):
    statistic: float | None  # in bits for each symbol
    model: Hmm
    other: Hmm | None = None  # of the second text

    @property
    def pair(self) -> Pair:
        assert self.other
        return self.model, self.other


@dataclass(frozen=True)
class Experiment(ABC):
    states: int
    spaces: str
    constraint: Constraint
    seed: int

    fits: ClassVar[int] = 1  # about what a replicate costs, in restarts

    @abstractmethod
    def references(self, corpus: Corpus) -> list[Hmm]:
        """The model that replicates start from, and after it any that are as good."""

    @abstractmethod
    def replicate(self, corpus: Corpus, references: Sequence[Hmm], number: int) -> Replicate: ...

    def numbers(self, asked: int) -> range:
        """The replicates to make, where so many are asked for."""
        return range(asked + 1)

    def structure(self, corpus: Corpus) -> Structure:
        return self.constraint.structure(self.states, corpus)

    def _problem(self, corpus: Corpus, states: int, stopping: Stopping, few: bool = False) -> Problem:
        corpus = self._spaced(corpus)
        return Problem(corpus, self.constraint.structure(states, corpus), stopping, few)

    def _spaced(self, corpus: Corpus) -> Corpus:
        """The same object if it is in the space mode already, so that what was counted of it is kept."""
        return corpus if corpus.spaces == self.spaces else corpus.with_spaces(self.spaces)

    def _log_prob(self, model: Hmm, corpus: Corpus) -> float:
        try:
            return inference.log_likelihood(model, corpus.codes, corpus.bounds) / corpus.observed
        except inference.ImpossibleError:
            return -np.inf

    def best(self, corpus: Corpus, states: int) -> Hmm:
        problem = self._problem(corpus, states, Stopping())
        return problem.structure.canonical(self._searched(problem, REFERENCE_STEPS)[1])

    def _searched(self, problem: Problem, steps: int = 0, guesses: Sequence[Hmm] = ()) -> tuple[float, Hmm]:
        """The best log_prob that a search finds, and its model. A structure may rule the data out."""
        any_model = problem.structure.random_model(problem.corpus, generator(self.seed, SEARCHES))
        if problem.structure.has_zeros and self._log_prob(any_model, problem.corpus) == -np.inf:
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

    def _with_equals(self, corpus: Corpus, best: Hmm, rivals: Sequence[Hmm]) -> list[Hmm]:
        """`best`, and the distinct rivals that prove as good once all have really converged."""
        if not rivals:
            return [best]
        corpus = self._spaced(corpus)
        fits = [self._refit(corpus, model) for model in (best, *rivals)]
        nats = np.array([fit.history[-1] for fit in fits]) * corpus.observed * math.log(2)
        models = [best, *(fit.model for fit in fits[1:])]
        return equal_fits(models, nats, self.structure(corpus).kinds).spanning(MOST_REFERENCES)


@dataclass(frozen=True)
class Bootstrap(Experiment):
    """Replicates start from each equal fit in turn, since a refit never travels along a ridge."""

    model: Hmm
    units: float | None  # in effect, if they are resampled. Otherwise the model makes new data
    rivals: Sequence[Hmm] = ()  # other fits, which may be as good

    def references(self, corpus: Corpus) -> list[Hmm]:
        return self._with_equals(corpus, self.model, self.rivals)

    def numbers(self, asked: int) -> range:
        return super().numbers(max(asked, Tail.of(self.units).replicates))

    def replicate(self, corpus: Corpus, references: Sequence[Hmm], number: int) -> Replicate:
        start, rng = references[number % len(references)], generator(self.seed, DRAWS, number)
        if number == REAL:
            return Replicate(None, start)
        count = unit_count(corpus)
        drawn = chosen(corpus, rng.integers(count, size=count)) if self.units else simulated(start, corpus, rng)
        return Replicate(None, self._refit(drawn, start).model)


@dataclass(frozen=True)
class Comparison(Experiment):
    """The statistic is the gain of two models over the pooled one, which knows nothing of who has which unit.

    A replicate with a negative number has none. It resamples each text by itself, for the intervals of the differences.
    """

    design: Design
    is_cut: bool  # into blocks

    fits = 2

    def references(self, corpus: Corpus) -> list[Hmm]:
        corpus = self._spaced(corpus)
        best = self._refit(corpus, self.best(corpus, self.states)).model
        problem = self._problem(corpus, self.states, Stopping())
        fits = BaumWelch(problem).restarts(generator(self.seed, SEARCHES).spawn(RIVAL_RESTARTS))
        nats = np.array([self._log_prob(best, corpus), *(fit.history[-1] for fit in fits)])
        nats *= corpus.observed * math.log(2)
        models = [best, *(fit.model for fit in fits)]
        return self._with_equals(corpus, best, rivals(models, nats, problem.structure, corpus.observed))

    def numbers(self, asked: int) -> range:
        splits = asked if self.design.splits == MANY_SPLITS else min(asked, self.design.splits - 1)
        return range(-max(FEWEST_RESAMPLES, asked // SPLITS_TO_A_RESAMPLE), splits + 1)

    def _split(self, number: int) -> Flags:
        if number == REAL:
            return self.design.real
        if self.design.splits == MANY_SPLITS:
            return self.design.random_split(generator(self.seed, DRAWS, number))
        return self.design.split(1 + int(generator(self.seed, DRAWS).permutation(self.design.splits - 1)[number - 1]))

    def _units(self, number: int) -> tuple[Integers, Integers]:
        if number < REAL:
            return self.design.resample(generator(self.seed, RESAMPLES, -number))
        is_second = self._split(number)
        return np.flatnonzero(~is_second), np.flatnonzero(is_second)

    def parts(self, corpus: Corpus, number: int) -> list[Corpus]:
        return [self._spaced(chosen(corpus, units)) for units in self._units(number)]

    def replicate(self, corpus: Corpus, references: Sequence[Hmm], number: int) -> Replicate:
        parts, start = self.parts(corpus, number), references[min(number, REAL) % len(references)]
        keeps_start = self.is_cut and self.spaces not in BY_WORDS  # where a block opens says nothing of its text
        fits = [self._refit(part, start, keeps_start) for part in parts]
        if number < REAL:
            return Replicate(None, fits[0].model, fits[1].model)
        own = np.average([fit.history[-1] for fit in fits], weights=[part.observed for part in parts])
        return Replicate(float(own) - _pooled_log_prob(self, start, corpus), fits[0].model, fits[1].model)

    def crossed(self, corpus: Corpus, real: Replicate) -> list[list[float]]:
        """The log_prob of each text under each one's model, which is smoothed lest one unseen symbol decide it."""
        parts, fits = self.parts(corpus, REAL), real.pair
        models = [smoothed(fit, self.structure(part), part) for fit, part in zip(fits, parts, strict=True)]
        return [[self._log_prob(model, part) for model in models] for part in parts]


@lru_cache(maxsize=1)
def _pooled_log_prob(comparison: Comparison, pooled: Hmm, corpus: Corpus) -> float:
    """It is the same for every split."""
    return comparison._log_prob(pooled, comparison._spaced(corpus))


def rivals(models: Sequence[Hmm], log_likelihoods: Floats, structure: Structure, symbols: int) -> list[Hmm]:
    """Of some fits, the best first, a few others that might prove as good if they were run on."""
    margin = AS_GOOD + UNFINISHED * symbols
    return equal_fits(models, log_likelihoods, structure.kinds, margin).spanning(MOST_REFERENCES)[1:]
