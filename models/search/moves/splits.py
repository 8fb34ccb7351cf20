"""Which states would gain most from being split, and how.

Given its state, a place's symbol and the states before and after it should be independent. Where they are not along
the likeliest path, two classes of places explain them better, and those are the halves of the split.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models import inference
from models.arrays import Floats
from models.corpus import Corpus
from models.hmm import Hmm
from models.search.samples import sample

PATH_SYMBOLS = 40_000
ITERATIONS = 15
PRIOR = 0.1  # added to each class's counts
LEAST_SHARE = 0.03  # that a half keeps of anything, since the path is not the truth


class Splits(NamedTuple):
    """One split of each state."""

    gains: Floats  # N; along the path, in nats for each place
    shares: Floats  # N×(2N + M), as `edits.split` takes them


class Visits:
    """The distinct kinds of places along a model's path, by state, previous state, later state and symbol.

    The later state is `reach` places on. Beyond the next, a split gains only once the states between are split too.
    """

    def __init__(self, model: Hmm, corpus: Corpus, phase: float, reach: int = 1) -> None:
        self._reach = reach
        if corpus.observed > PATH_SYMBOLS:
            corpus = sample(corpus, PATH_SYMBOLS, phase)
        size, symbols = model.emission.shape
        by_token = replace(model, emission=corpus.factors.likelihoods(model.emission))
        path = inference.viterbi(by_token, corpus.codes, corpus.bounds).astype(np.int64)
        before, after = np.roll(path, 1), np.roll(path, -reach)
        before[corpus.bounds[:-1]] = after[(corpus.bounds[1:, None] - 1 - np.arange(reach)).clip(0)] = size  # none
        shape = size, size + 1, size + 1, symbols + 1
        places = np.ravel_multi_index((path, before, after, corpus.codes), shape)[corpus.codes != corpus.gap]
        kinds, self._counts = np.unique(places, return_counts=True)
        self._state, before, after, symbol = np.unravel_index(kinds, shape)
        self._shape = size, 2 * (size + 1) + symbols
        cells = self._state * self._shape[1] + np.array([before, size + 1 + after, 2 * (size + 1) + symbol])
        self._seen, features = np.unique(cells, return_inverse=True)
        self._features = features.reshape(cells.shape)  # 3 × kinds, as places in `_seen`

    def splits(self, rng: np.random.Generator) -> Splits:
        """Two latent classes in each state, fitted by EM from a random start."""
        size, features, state = self._shape[0], self._features, self._state
        totals, visits = self._sums(self._counts.astype(float))
        share, weight = rng.uniform(0.1, 0.9, len(totals)), np.full(size, 0.5)
        for _ in range(ITERATIONS + 1):
            # Each class's probability of a kind of place, as a multiple of what the whole state gives it.
            first = share[features].prod(axis=0) / weight[state] ** 2
            both = first + (1 - share)[features].prod(axis=0) / (1 - weight[state]) ** 2
            by_feature, by_state = self._sums(self._counts * first / both)
            share, weight = (by_feature + PRIOR) / (totals + 2 * PRIOR), (by_state + PRIOR) / (visits + 2 * PRIOR)
        shares = np.full(self._shape, 0.5)
        shares.flat[self._seen] = share.clip(LEAST_SHARE, 1 - LEAST_SHARE)
        if self._reach > 1:
            shares[:, size + 1 : 2 * size + 1] = 0.5
        gains = np.bincount(state, self._counts * np.log(both), size) / self._counts.sum()
        return Splits(gains, np.delete(shares, [size, 2 * size + 1], axis=1))

    def _sums(self, counts: Floats) -> tuple[Floats, Floats]:
        by_feature = np.bincount(self._features.ravel(), np.tile(counts, 3), len(self._seen))
        return by_feature.astype(float), np.bincount(self._state, counts, self._shape[0]).astype(float)
