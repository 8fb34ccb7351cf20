"""What each kind of claim draws, fits and measures.

Replicate 0 is the real data. It goes through the same function as the others, with the same starts and seeds, since a
test that searched the real data any harder would find it special for that reason alone.

Data is drawn as symbols. Every fit of it goes through `Experiment._problem`, and so has a coding of its own. The
references are in the coding of the real data, and a replicate's models are `overall`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache, partial
from typing import ClassVar, NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.claims.equal_fits import AS_GOOD, equal_fits, matched
from models.claims.pooling import MANY_SPLITS, Design
from models.claims.uncertainty import Pair, Tail
from models.claims.units import BY_WORDS, chosen, unit_count
from models.constraints import Constraint
from models.corpus import Corpus
from models.emissions.coding import Coding
from models.emissions.tokens import coded
from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.search.local_search import from_a_sample, small_search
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


class Fitted(NamedTuple):
    model: Hmm
    coding: Coding
    log_prob: float = math.nan

    @classmethod
    def of(cls, problem: Problem, fit: Fit) -> Fitted:
        return cls(fit.model, problem.coding, *BaumWelch(problem).log_probs([fit]))

    @property
    def overall(self) -> Hmm:
        return self.coding.overall(self.model)

    def under(self, coding: Coding) -> Hmm:
        return self.model if coding is self.coding else coding.carried(self.model, self.coding)


@dataclass(frozen=True)
class Experiment(ABC):
    states: int
    spaces: str
    constraint: Constraint
    seed: int
    _: KW_ONLY
    context: int = 0
    plain: bool = False  # its tables have no prior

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

    def coding(self, corpus: Corpus) -> Coding:
        return coded(self._spaced(corpus), self.context, self.plain, self.constraint)[0]

    def _problem(self, corpus: Corpus, states: int, stopping: Stopping, few: bool = False) -> Problem:
        coding, tokens = coded(self._spaced(corpus), self.context, self.plain, self.constraint)
        return Problem(tokens, self.constraint.structure(states, tokens), stopping, few, coding)

    def _spaced(self, corpus: Corpus) -> Corpus:
        """The same object if it is in the space mode already, so that what was counted of it is kept."""
        return corpus if corpus.spaces == self.spaces else corpus.with_spaces(self.spaces)

    def best(self, corpus: Corpus, states: int) -> Fitted:
        problem = self._problem(corpus, states, Stopping())
        found = self._searched(problem, REFERENCE_STEPS)
        return found._replace(model=problem.structure.canonical(found.model))

    def _searched(self, problem: Problem, steps: int = 0, guesses: Sequence[Hmm] = ()) -> Fitted:
        """The best fit that a search finds. A structure may rule the data out."""
        tokens, structure = problem.corpus, problem.structure
        if structure.has_zeros:
            model = structure.random_model(tokens, generator(self.seed, SEARCHES))
            of_tokens = replace(model, emission=tokens.factors.likelihoods(model.emission))
            if Coding(tokens.alphabet).log_prob(of_tokens, tokens) == -np.inf:
                return Fitted(model, problem.coding, -np.inf)
        search = partial(small_search, rng=generator(self.seed, SEARCHES), steps=steps, guesses=guesses)
        return Fitted.of(problem, from_a_sample(BaumWelch(problem), search))

    def _refit(self, corpus: Corpus, near: Fitted, keeps_start: bool = False) -> Fitted:
        """One fit from near a model, with its states in that model's order."""
        tolerance = min(max(NEGLIGIBLE_BITS / (corpus.observed or 1), FINEST_TOLERANCE), Stopping.tolerance)
        states = near.model.size - (self.spaces == "state")
        problem = self._problem(corpus, states, Stopping(tolerance=tolerance), few=True)
        start = near.under(problem.coding)
        if keeps_start:
            problem = replace(problem, structure=replace(problem.structure, start=start.start))
        found = Fitted.of(problem, *problem.baum_welch([problem.structure.projected(blend(start))]))
        return found if problem.structure.keeps_order else found._replace(model=matched(start, found.model))

    def _with_equals(self, corpus: Corpus, best: Hmm, rivals: Sequence[Hmm]) -> list[Hmm]:
        """`best`, and the distinct rivals that prove as good once all have really converged."""
        if not rivals:
            return [best]
        corpus = self._spaced(corpus)
        fits = [self._refit(corpus, Fitted(model, self.coding(corpus))) for model in (best, *rivals)]
        nats = np.array([fit.log_prob for fit in fits]) * corpus.observed * math.log(2)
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
        start = Fitted(references[number % len(references)], self.coding(corpus))
        if number == REAL:
            return Replicate(None, start.overall)
        count, rng = unit_count(corpus), generator(self.seed, DRAWS, number)
        if self.units:
            drawn = chosen(corpus, rng.integers(count, size=count))
        else:
            drawn = start.coding.simulated(start.model, corpus, rng)
        return Replicate(None, self._refit(drawn, start).overall)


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
        best = self._refit(corpus, self.best(corpus, self.states))
        problem = self._problem(corpus, self.states, Stopping())
        fits = BaumWelch(problem).restarts(generator(self.seed, SEARCHES).spawn(RIVAL_RESTARTS))
        nats = np.array([best.log_prob, *BaumWelch(problem).log_probs(fits)])
        nats *= corpus.observed * math.log(2)
        models = [best.model, *(fit.model for fit in fits)]
        return self._with_equals(corpus, best.model, rivals(models, nats, problem.structure, corpus.observed))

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
        first, second = self._refits(parts, Fitted(start, _pooled_coding(self, corpus)))
        if number < REAL:
            return Replicate(None, first.overall, second.overall)
        own = np.average([first.log_prob, second.log_prob], weights=[part.observed for part in parts])
        return Replicate(float(own) - _pooled_log_prob(self, start, corpus), first.overall, second.overall)

    def _refits(self, parts: Sequence[Corpus], pooled: Fitted) -> list[Fitted]:
        keeps_start = self.is_cut and self.spaces not in BY_WORDS  # where a block opens says nothing of its text
        return [self._refit(part, pooled, keeps_start) for part in parts]

    def crossed(self, corpus: Corpus, pooled: Hmm) -> list[list[float]]:
        """The log_prob of each text under each one's model, which is smoothed lest one unseen symbol decide it."""
        parts, scores = self.parts(corpus, REAL), []
        for fit, own in zip(self._refits(parts, Fitted(pooled, self.coding(corpus))), parts, strict=True):
            problem = self._problem(own, self.states, Stopping())
            model = smoothed(fit.model, problem.structure, problem.corpus)
            scores.append([fit.coding.log_prob(model, part) for part in parts])
        return np.transpose(scores).tolist()


@lru_cache(maxsize=1)
def _pooled_coding(comparison: Comparison, corpus: Corpus) -> Coding:
    return comparison.coding(corpus)


@lru_cache(maxsize=1)
def _pooled_log_prob(comparison: Comparison, pooled: Hmm, corpus: Corpus) -> float:
    """It is the same for every split."""
    return _pooled_coding(comparison, corpus).log_prob(pooled, comparison._spaced(corpus))


def rivals(models: Sequence[Hmm], log_likelihoods: Floats, structure: Structure, symbols: int) -> list[Hmm]:
    """Of some fits, the best first, a few others that might prove as good if they were run on."""
    margin = AS_GOOD + UNFINISHED * symbols
    return equal_fits(models, log_likelihoods, structure.kinds, margin).spanning(MOST_REFERENCES)[1:]
