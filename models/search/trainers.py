"""How each method fits models. `methods` says which method uses which."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from models.arrays import Floats
from models.fits import Fit
from models.hmm import Hmm
from models.search import halving
from models.search.methods import LOG_PROB, PAIR_SCORE, Objective
from models.search.moves.edits import blend
from models.search.moves.free import Neighbourhood
from models.search.optima import leaders
from models.search.problem import Problem
from models.search.samples import affordable, dwell
from models.search.starts import Starts
from models.search.stochastic_em import annealed, stages
from models.structure import Structure
from models.training.baum_welch import log_probs
from models.training.expectation import distinct_symbols

KEEPS_ITS_SHAPE = 30_000  # on a smaller sample, a good start would drift to another optimum
LONG_TEXT = 20_000  # from so many symbols, a few fits run one at a time, where they would leave most lanes empty
SHORT_STAY = 64  # but that way cuts the text into stretches, which is slow where states last longer than this
RANDOM_STARTS, DESCENTS, PAIR_FITS = 12, 16, 4  # in a small search: the last are the best of the descents
FEWEST_DESCENT_STEPS = 20
FEW_STATES, GROWN_STARTS = 8, 4
INFORMED = 0.6


@dataclass(frozen=True)
class Trainer(ABC):
    problem: Problem
    objective: ClassVar[Objective]

    @abstractmethod
    def restarts(self, rngs: Sequence[np.random.Generator], guesses: Sequence[Hmm] = ()) -> list[Fit]:
        """Fits from near each of `guesses`, and then from a random start for each of `rngs`."""

    @abstractmethod
    def continued(self, models: Sequence[Hmm]) -> list[Fit]:
        """Fits from `models` as they stand, so that none ends worse than it began."""

    @abstractmethod
    def few_starts(self, rng: np.random.Generator) -> list[Hmm]:
        """Those of a small search."""

    @abstractmethod
    def best_fits(self, starts: Sequence[Hmm], rng: np.random.Generator, most: int) -> dict[int, Fit]:
        """Fits from up to so many of the most promising starts, by their place in `starts`."""

    @abstractmethod
    def log_probs(self, fits: Sequence[Fit]) -> list[float]: ...

    @abstractmethod
    def free_parameters(self) -> int: ...

    @property
    def informed_splits(self) -> float:
        """The part of its splits that follow a model's path through the symbols."""
        return 0

    @property
    def climbs(self) -> bool:
        """Whether variants are tried in turn. That takes informed splits, and free states too many to share lanes."""
        return bool(self.informed_splits) and not (self.problem.shares_lanes or self.problem.structure.keeps_order)

    def finished(self, models: Sequence[Hmm]) -> list[Fit]:
        """Fits from a few models that were fitted to a sample, by way of any that are much larger."""
        return self.continued(models)

    def merit(self, fit: Fit) -> float:
        return self.objective.sign * float(fit.history[-1])


class BaumWelch(Trainer):
    objective = LOG_PROB

    @property
    def informed_splits(self) -> float:
        return 0 if self.problem.structure.is_clusters or self.problem.corpus.channels else INFORMED

    def restarts(self, rngs: Sequence[np.random.Generator], guesses: Sequence[Hmm] = ()) -> list[Fit]:
        problem, structure = self.problem, self.problem.structure
        guessed = annealed(
            problem, [structure.projected(blend(each)) for each in guesses], stages(problem, KEEPS_ITS_SHAPE)
        )
        drawn = annealed(problem, list(map(Starts(problem.corpus, structure).draw, rngs)), stages(problem))
        return problem.baum_welch(guessed + drawn)

    def continued(self, models: Sequence[Hmm]) -> list[Fit]:
        return self.problem.baum_welch(models)

    def few_starts(self, rng: np.random.Generator) -> list[Hmm]:
        """Many states do better to grow from a few than to start at random."""
        corpus, structure = self.problem.corpus, self.problem.structure
        if self.climbs:
            fewer = BaumWelch(replace(self.problem, structure=Structure.of(FEW_STATES, corpus)).until(halving.SETTLING))
            [fit] = fewer.best_fits(fewer.few_starts(rng), rng, 1).values()
            around = Neighbourhood(fit.model, self.problem, rng, informed=1)
            return [structure.projected(blend(around.resized(structure.size))) for _ in range(GROWN_STARTS)]
        starts = list(map(Starts(corpus, structure).draw, rng.spawn(affordable(corpus, RANDOM_STARTS, PAIR_FITS))))
        starts = annealed(self.problem, starts, [stage._replace(samples=2) for stage in stages(self.problem)[:2]])
        if not structure.is_free:
            return starts
        steps = affordable(corpus, self.problem.stopping.iterations, FEWEST_DESCENT_STEPS)
        descent = Descent(self.problem.until(replace(self.problem.stopping, iterations=steps)))
        fits = descent.restarts(rng.spawn(affordable(corpus, DESCENTS, PAIR_FITS)))
        places = leaders(list(map(descent.merit, fits)), PAIR_FITS, PAIR_SCORE.resolution)
        return starts + [structure.projected(blend(fits[place].model)) for place in places]

    def best_fits(self, starts: Sequence[Hmm], rng: np.random.Generator, most: int) -> dict[int, Fit]:
        left = dict(list(halving.survivors(self.problem, starts, rng, rough=most == 1).items())[:most])
        return dict(zip(left, self.finished(list(left.values())), strict=True))

    def finished(self, models: Sequence[Hmm]) -> list[Fit]:
        are_quicker_alone = distinct_symbols(self.problem.corpus) >= LONG_TEXT and max(map(dwell, models)) <= SHORT_STAY
        final = replace(self.problem, few=self.problem.few or are_quicker_alone)
        return final.baum_welch(annealed(final, models, stages(final, 2 * halving.LARGE_SAMPLE)))

    def log_probs(self, fits: Sequence[Fit]) -> list[float]:
        corpus = self.problem.corpus
        return [float(fit.history[-1]) + corpus.factors.penalty(fit.model.emission) / corpus.observed for fit in fits]

    def free_parameters(self) -> int:
        return self.problem.structure.free_parameters(self.problem.corpus)


class Descent(Trainer):
    """Minimises the pair score over R alone."""

    objective = PAIR_SCORE

    def restarts(self, rngs: Sequence[np.random.Generator], guesses: Sequence[Hmm] = ()) -> list[Fit]:
        structure = self.problem.structure
        guessed = [structure.membership(blend(guess).membership) for guess in guesses]
        return self._descend([*guessed, *map(structure.random_membership, rngs)])

    def continued(self, models: Sequence[Hmm]) -> list[Fit]:
        return self._descend([self.problem.structure.membership(model.membership) for model in models])

    def few_starts(self, rng: np.random.Generator) -> list[Hmm]:
        return [self.problem.structure.random_model(self.problem.corpus, own) for own in rng.spawn(DESCENTS)]

    def best_fits(self, starts: Sequence[Hmm], rng: np.random.Generator, most: int) -> dict[int, Fit]:
        """A descent costs so little that all are finished. Only the best is of interest."""
        return dict([max(enumerate(self.continued(starts)), key=lambda pair: self.merit(pair[1]))])

    def log_probs(self, fits: Sequence[Fit]) -> list[float]:
        return log_probs(self.problem.corpus, [fit.model for fit in fits])

    def free_parameters(self) -> int:
        return self.problem.structure.free_memberships(self.problem.corpus)

    def _descend(self, starts: Sequence[Floats]) -> list[Fit]:
        corpus, structure = self.problem.corpus, self.problem.structure
        fits = self.problem.descend(starts)
        return [Fit(structure.from_membership(fit.membership, corpus), fit.history, fit.converged) for fit in fits]
