"""The three kinds of surrogate: data with less structure than a model claims to have found."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from models.claims import resampling
from models.claims.experiments import DRAWS, REAL, SEARCHES, Experiment, Fitted, Replicate, generator
from models.constraints import Constraint
from models.corpus import Corpus
from models.fits import Stopping
from models.hmm import Hmm

SURROGATE_STOPPING = Stopping(iterations=200, tolerance=1e-5)  # on data with no structure, a fit would creep on and on


class Surrogates(Experiment):
    """The statistic is the gain of so many states over the reference's kind of model."""

    fits = 20

    @abstractmethod
    def _drawn(self, corpus: Corpus, reference: Fitted, rng: np.random.Generator) -> Corpus: ...

    def replicate(self, corpus: Corpus, references: Sequence[Hmm], number: int) -> Replicate:
        reference = Fitted(references[0], self.coding(corpus))
        drawn = corpus if number == REAL else self._drawn(corpus, reference, generator(self.seed, DRAWS, number))
        simpler, guesses = self._simpler(drawn, reference)
        problem = self._problem(drawn, self.states, SURROGATE_STOPPING)
        found = self._searched(problem, guesses=[guess.under(problem.coding) for guess in guesses])
        return Replicate(found.log_prob - simpler.log_prob, found.overall)

    def _simpler(self, corpus: Corpus, reference: Fitted) -> tuple[Fitted, list[Fitted]]:
        """The fit to gain on, and the models that the search may start from."""
        return self._one_state(corpus), []

    def _one_state(self, corpus: Corpus) -> Fitted:
        """Free of any constraint, which may allow no such model."""
        is_seen = corpus.space_state is None or not corpus.unobserved  # then one iteration counts all that there is
        stopping = Stopping(iterations=1) if is_seen else Stopping()
        problem = replace(self, constraint=Constraint())._problem(corpus, 1, stopping, few=True)
        start = problem.structure.random_model(problem.corpus, generator(self.seed, SEARCHES))
        return Fitted.of(problem, *problem.baum_welch([start]))


@lru_cache(maxsize=2)
def _hub(move: Callable[..., Corpus], corpus: Corpus, seed: int, *arguments: int) -> Corpus:
    """Besag and Clifford's scheme, for a move that is reversible but may not mix.

    The real data is moved into a hub, and the hub into each surrogate. Under the null, the real data is then to the hub
    as any surrogate is. So the test is exact, and all may start from the hub's model.
    """
    return move(corpus, generator(seed, DRAWS, REAL), *arguments)


class Shuffle(Surrogates):
    def references(self, corpus: Corpus) -> list[Hmm]:
        return [self._one_state(corpus).under(self.coding(corpus))]

    def _drawn(self, corpus: Corpus, reference: Fitted, rng: np.random.Generator) -> Corpus:
        if resampling.has_repeats(corpus):
            return resampling.shuffled(corpus, rng)
        return resampling.exchanged(_hub(resampling.exchanged, corpus, self.seed), rng)


@dataclass(frozen=True)
class Chain(Surrogates):
    """Surrogates with the real data's words of `order` + 1 symbols."""

    order: int = 1

    def references(self, corpus: Corpus) -> list[Hmm]:
        hub = _hub(resampling.swapped, corpus, self.seed, self.order)
        return [self.best(hub, self.states).under(self.coding(corpus))]

    def _drawn(self, corpus: Corpus, reference: Fitted, rng: np.random.Generator) -> Corpus:
        return resampling.swapped(_hub(resampling.swapped, corpus, self.seed, self.order), rng, self.order)

    def _simpler(self, corpus: Corpus, reference: Fitted) -> tuple[Fitted, list[Fitted]]:
        return self._one_state(corpus), [reference]


class Fewer(Surrogates):
    def references(self, corpus: Corpus) -> list[Hmm]:
        return [self.best(corpus, self.states - 1).model]

    def _drawn(self, corpus: Corpus, reference: Fitted, rng: np.random.Generator) -> Corpus:
        return reference.coding.simulated(reference.model, corpus, rng)

    def _simpler(self, corpus: Corpus, reference: Fitted) -> tuple[Fitted, list[Fitted]]:
        fit = self._refit(corpus, reference)
        return fit, [fit]


SURROGATES: dict[str, type[Surrogates]] = {"shuffle": Shuffle, "chain": Chain, "fewer": Fewer}
