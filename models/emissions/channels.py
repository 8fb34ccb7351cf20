"""Several channels, which are independent of each other given the state."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models import sampling
from models.arrays import Integers, normalised
from models.channels import channel_of, entries_of, step_name
from models.corpus import Corpus
from models.emissions.coding import Applied, Coding
from models.factors import Factors
from models.hmm import Hmm


@dataclass(frozen=True, eq=False)
class Channels(Coding):
    """The alphabet is CHANNEL=VALUE for every value, channel after channel."""

    @classmethod
    def of(cls, corpus: Corpus) -> Channels:
        values = corpus.factors.names
        return cls(values, channels=tuple(str(channel_of(value, corpus.channels)) for value in values))

    @cached_property
    def factors(self) -> Factors:
        firsts = [self.channels.index(channel) for channel in dict.fromkeys(self.channels)]
        return Factors(self.alphabet, np.array([*firsts, len(self.alphabet)]))

    def applied(self, model: Hmm, corpus: Corpus) -> Applied:
        """A value that the model lacks counts as unobserved."""
        factors = replace(self.factors, of_tokens=entries_of(corpus.alphabet, self.alphabet))
        return Applied(replace(model, emission=factors.likelihoods(model.emission)), corpus.codes, corpus.bounds)

    def overall(self, model: Hmm) -> Hmm:
        """Each channel's part of a row sums to 1."""
        return replace(model, emission=self.factors.conditional(model.emission))

    def carried(self, model: Hmm, source: Coding) -> Hmm:
        known = np.pad(source.overall(model).emission, ((0, 0), (0, 1)))
        places = {value: place for place, value in enumerate(source.alphabet)}
        emission = known[:, [places.get(value, -1) for value in self.alphabet]]
        return replace(model, emission=normalised(self.factors.conditional(emission)))

    def values(self, model: Hmm, bounds: Integers, rng: np.random.Generator) -> Integers:
        """[place, channel]: drawn from the model, as places in the alphabet."""
        states, chances = sampling.states(model, bounds, rng), self.overall(model).emission
        tables = zip(self.factors.bounds[:-1], np.split(chances, self.factors.bounds[1:-1], axis=1), strict=True)
        return np.column_stack([first + sampling.outcomes(table, states, rng) for first, table in tables])

    def simulated(self, model: Hmm, like: Corpus, rng: np.random.Generator) -> Corpus:
        """Each channel is unobserved just where it is in the other text."""
        unobserved, names = len(self.alphabet), list(dict.fromkeys(self.channels))
        seen = np.pad(entries_of(like.alphabet, self.alphabet), ((0, 1), (0, 0)), constant_values=unobserved)
        drawn = np.full((len(like), len(like.channels)), unobserved, np.int32)
        drawn[:, [like.channels.index(name) for name in names]] = self.values(model, like.bounds, rng)
        drawn[(seen == unobserved)[like.codes]] = unobserved
        steps, codes = np.unique(drawn.view(f"V{drawn[0].nbytes}").ravel(), return_inverse=True)
        pieces = np.array([*self.alphabet, ""], object)[steps.view(np.int32).reshape(len(steps), -1)]
        is_step = (pieces != "").any(axis=1)
        numbers = np.where(is_step, is_step.cumsum() - 1, is_step.sum()).astype(np.int32)
        found = replace(like, alphabet=tuple(map(step_name, pieces[is_step])), codes=numbers[codes])
        return found.with_alphabet(like.alphabet)  # so that it keeps every value
