"""The three kinds of surrogate: data with less structure than a model claims to have found."""

from abc import abstractmethod
from functools import lru_cache

import numpy as np

from models.claims import resampling
from models.claims.experiments import DRAWS, REAL, SEARCHES, Experiment, Replicate, generator
from models.constraints import Constraint
from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import Hmm
from models.sampling import simulated
from models.search.problem import Problem

SURROGATE_STOPPING = Stopping(iterations=200, tolerance=1e-5)  # on data with no structure, a fit would creep on and on


class Surrogates(Experiment):
    """The statistic is the gain of so many states over the reference's kind of model."""

    fits = 20

    @abstractmethod
    def _drawn(self, corpus: Corpus, reference: Hmm, rng: np.random.Generator) -> Corpus: ...

    def replicate(self, corpus: Corpus, reference: Hmm, number: int) -> Replicate:
        drawn = corpus if number == REAL else self._drawn(corpus, reference, generator(self.seed, DRAWS, number))
        simpler, guesses = self._simpler(drawn, reference)
        log_prob, model = self._searched(self._problem(drawn, self.states, SURROGATE_STOPPING), guesses=guesses)
        return Replicate(log_prob - float(simpler.history[-1]), model)

    def _simpler(self, corpus: Corpus, reference: Hmm) -> tuple[Fit, list[Hmm]]:
        """The fit to gain on, and the models that the search may start from."""
        return self._one_state(corpus), []

    def _one_state(self, corpus: Corpus) -> Fit:
        """Free of any constraint, which may allow no such model."""
        structure = Constraint().structure(1, corpus)
        start = structure.random_model(corpus, generator(self.seed, SEARCHES))
        return Problem(corpus, structure, Stopping(), few=True).baum_welch([start])[0]


class Shuffle(Surrogates):
    def reference(self, corpus: Corpus) -> Hmm:
        return self._one_state(corpus).model

    def _drawn(self, corpus: Corpus, reference: Hmm, rng: np.random.Generator) -> Corpus:
        return resampling.shuffled(corpus, rng)


class Chain(Surrogates):
    """Surrogates with the real data's pairs, by Besag and Clifford's scheme.

    The real data is swapped into a hub, and the hub into each surrogate. Data that a chain made is then to the hub
    as any surrogate is, however little the swaps mix. So the test is exact, and all may start from the hub's model.
    """

    def reference(self, corpus: Corpus) -> Hmm:
        return self.best(_hub(corpus, self.seed), self.states)

    def _drawn(self, corpus: Corpus, reference: Hmm, rng: np.random.Generator) -> Corpus:
        return resampling.swapped(_hub(corpus, self.seed), rng)

    def _simpler(self, corpus: Corpus, reference: Hmm) -> tuple[Fit, list[Hmm]]:
        return self._one_state(corpus), [reference]


@lru_cache(maxsize=1)
def _hub(corpus: Corpus, seed: int) -> Corpus:
    return resampling.swapped(corpus, generator(seed, DRAWS, REAL))


class Fewer(Surrogates):
    def reference(self, corpus: Corpus) -> Hmm:
        return self.best(corpus, self.states - 1)

    def _drawn(self, corpus: Corpus, reference: Hmm, rng: np.random.Generator) -> Corpus:
        return simulated(reference, corpus, rng)

    def _simpler(self, corpus: Corpus, reference: Hmm) -> tuple[Fit, list[Hmm]]:
        fit = self._refit(corpus, reference)
        return fit, [fit.model]


SURROGATES: dict[str, type[Surrogates]] = {"shuffle": Shuffle, "chain": Chain, "fewer": Fewer}
