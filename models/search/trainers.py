"""How each method fits models. `methods` says which method uses which."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.fits import Fit
from models.hmm import Hmm
from models.search.moves import blend
from models.search.problem import Problem
from models.search.starts import Starts
from models.search.tours import route, toured
from models.search.warm_start import sample_sizes, warmed
from models.training.baum_welch import log_probs

KEEPS_ITS_SHAPE = 30_000  # on a smaller sample, a good start would drift to another optimum


@dataclass(frozen=True)
class Trainer(ABC):
    problem: Problem

    @abstractmethod
    def restarts(self, rngs: Sequence[np.random.Generator], guesses: Sequence[Hmm] = ()) -> list[Fit]:
        """Fits from near each of `guesses`, and then from a random start for each of `rngs`."""

    @abstractmethod
    def continued(self, models: Sequence[Hmm]) -> list[Fit]:
        """Fits from `models` as they stand, so that none ends worse than it began."""

    @abstractmethod
    def log_probs(self, fits: Sequence[Fit]) -> list[float]: ...

    @abstractmethod
    def free_parameters(self) -> int: ...


class BaumWelch(Trainer):
    def restarts(self, rngs: Sequence[np.random.Generator], guesses: Sequence[Hmm] = ()) -> list[Fit]:
        problem, corpus, structure = self.problem, self.problem.corpus, self.problem.structure
        guessed = [structure.projected(blend(guess)) for guess in guesses]
        drawn = list(map(Starts(corpus, structure).draw, rngs))
        starts = guessed + toured(problem, drawn, route(problem))
        return problem.baum_welch(warmed(problem, starts, sample_sizes(corpus, KEEPS_ITS_SHAPE)))

    def continued(self, models: Sequence[Hmm]) -> list[Fit]:
        return self.problem.baum_welch(models)

    def log_probs(self, fits: Sequence[Fit]) -> list[float]:
        return [float(fit.history[-1]) for fit in fits]

    def free_parameters(self) -> int:
        return self.problem.structure.free_parameters(self.problem.corpus)


class Descent(Trainer):
    """Minimises the pair score over R alone."""

    def restarts(self, rngs: Sequence[np.random.Generator], guesses: Sequence[Hmm] = ()) -> list[Fit]:
        structure = self.problem.structure
        guessed = [structure.membership(blend(guess).membership) for guess in guesses]
        return self._descend([*guessed, *map(structure.random_membership, rngs)])

    def continued(self, models: Sequence[Hmm]) -> list[Fit]:
        return self._descend([self.problem.structure.membership(model.membership) for model in models])

    def log_probs(self, fits: Sequence[Fit]) -> list[float]:
        return log_probs(self.problem.corpus, [fit.model for fit in fits])

    def free_parameters(self) -> int:
        return self.problem.structure.free_memberships(self.problem.corpus)

    def _descend(self, starts: Sequence[Floats]) -> list[Fit]:
        corpus, structure = self.problem.corpus, self.problem.structure
        fits = self.problem.descend(starts)
        return [Fit(structure.from_membership(fit.membership, corpus), fit.history, fit.converged) for fit in fits]
