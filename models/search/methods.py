"""Baum-Welch and descent behind one set of calls. With `on_pairs`, a fit minimises the pair score over R alone."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.corpus import Corpus
from models.fits import Fit, Stopping
from models.hmm import Hmm, as_membership, fitted_to, from_membership, random_membership, random_model
from models.search import races
from models.search.moves import blend
from models.search.warm_start import sample_sizes, warmed
from models.training.baum_welch import baum_welch
from models.training.descent import descend

KEEPS_ITS_SHAPE = 30_000  # on a smaller sample, a good start would drift to another optimum


def _descend(corpus: Corpus, starts: Sequence[Floats], stopping: Stopping) -> list[Fit]:
    fits = descend(corpus, starts, stopping)
    return [Fit(from_membership(fit.membership, corpus), fit.history, fit.converged) for fit in fits]


def descents(corpus: Corpus, states: int, rngs: Sequence[np.random.Generator], stopping: Stopping) -> list[Fit]:
    return _descend(corpus, [random_membership(states, corpus, rng) for rng in rngs], stopping)


def restarts(
    corpus: Corpus, states: int, rngs: Sequence[np.random.Generator], guesses: Sequence[Hmm], stopping: Stopping
) -> list[Fit]:
    """Baum-Welch from near each of `guesses`, and then from a random start for each of `rngs`."""
    guessed = [fitted_to(blend(guess), corpus) for guess in guesses]
    drawn = [random_model(states, corpus, rng) for rng in rngs]
    large = sample_sizes(corpus, KEEPS_ITS_SHAPE)
    small = [size for size in sample_sizes(corpus) if size not in large]
    starts = warmed(corpus, guessed + warmed(corpus, drawn, small, stopping), large, stopping)
    return baum_welch(corpus, starts, stopping)


def from_models(corpus: Corpus, on_pairs: bool, models: Sequence[Hmm], stopping: Stopping) -> list[Fit]:
    """Continue from `models` as they stand, so that none ends worse than it began."""
    if on_pairs:
        return _descend(corpus, [as_membership(model.membership, corpus) for model in models], stopping)
    return baum_welch(corpus, models, stopping)


def best_of(
    corpus: Corpus, on_pairs: bool, models: Sequence[Hmm], stopping: Stopping, rng: np.random.Generator
) -> dict[int, Fit]:
    """The best few fits that `models` lead to, by their place in `models`."""
    if not on_pairs:
        return races.race(corpus, models, stopping, rng)
    fits = from_models(corpus, on_pairs, models, stopping)
    return {index: fits[index] for index in races.leaders([-fit.history[-1] for fit in fits], 1, 0)}
