"""The plain model's coding, in which a token is a symbol. It is also what the other codings must provide."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from models import inference, sampling
from models.arrays import Integers, normalised
from models.corpus import Corpus
from models.hmm import Hmm


class Applied(NamedTuple):
    """A model and a text as `inference` takes them. The model's emissions are the likelihoods of the tokens."""

    model: Hmm
    codes: Integers
    bounds: Integers


@dataclass(frozen=True, eq=False)
class Coding:
    """A model's `emission` is over this coding's entries, unless it is said to be `overall`."""

    alphabet: tuple[str, ...]  # what users know as the model's
    channels: tuple[str, ...] = field(default=(), kw_only=True)  # of each item of the alphabet, if there are any

    @property
    def order(self) -> int:
        """How many symbols before a place bear on its emission."""
        return 0

    def applied(self, model: Hmm, corpus: Corpus) -> Applied:
        """For any text in the model's terms."""
        return Applied(model, corpus.codes, corpus.bounds)

    def overall(self, model: Hmm) -> Hmm:
        """With a column of `emission` for each item of the alphabet."""
        return model

    def from_overall(self, model: Hmm) -> Hmm:
        """The nearest model to one over the alphabet."""
        return replace(model, emission=normalised(model.emission))

    def carried(self, model: Hmm, source: Coding) -> Hmm:
        """A model of another text over the same alphabet."""
        return model

    def simulated(self, model: Hmm, like: Corpus, rng: np.random.Generator) -> Corpus:
        """The model's own sequences, with the lengths and the gaps of another text."""
        return sampling.simulated(model, like, rng)

    def log_prob(self, model: Hmm, corpus: Corpus) -> float:
        """In bits for each symbol."""
        try:
            return inference.log_likelihood(*self.applied(model, corpus)) / corpus.observed
        except inference.ImpossibleError:
            return -np.inf
