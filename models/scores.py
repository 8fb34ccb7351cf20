"""Figures that compare models: the pair scores, their baselines and the information criteria."""

import math
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, normalised
from models.corpus import Corpus, Pairs
from models.hmm import Hmm, state_pairs_of


class Baselines(NamedTuple):
    """What one state achieves."""

    log_prob: float
    nominal_log_prob: float  # Zandbergen's log2 Σ C², which is no bound
    pair_score: float | None  # None where the text has no pairs


def baselines(corpus: Corpus) -> Baselines:
    frequencies = corpus.frequencies
    one_state = pair_score_r(np.ones((1, len(frequencies))), corpus.pairs) if len(corpus.pairs.left) else None
    occurring = frequencies[frequencies > 0]
    return Baselines(float(occurring @ np.log2(occurring)), math.log2(frequencies @ frequencies), one_state)


def smoothed_frequencies(corpus: Corpus) -> Floats:
    """With ½ added to each count, so that a symbol which does not occur still may."""
    return normalised(corpus.counts + 0.5)


def pair_score(model: Hmm, pairs: Pairs) -> float:
    """The Bhattacharyya distance between the pairs that the model would produce and those of the text."""
    return _distance(model.state_pairs, model.emission, pairs)


def pair_score_r(membership: Floats, pairs: Pairs) -> float:
    """The pair score of the model rebuilt from R alone."""
    return _distance(state_pairs_of(membership, pairs), normalised(membership * pairs.marginal), pairs)


def _distance(state_pairs: Floats, emission: Floats, pairs: Pairs) -> float:
    """−ln Σ √(S∘T), with S = Bᵀ E B taken only where T > 0."""
    left, right, frequency, _ = pairs
    simulated = np.einsum("ip,ip->p", emission.take(left, axis=1), (state_pairs @ emission).take(right, axis=1))
    overlap = np.sqrt(simulated * frequency).sum()
    return max(0.0, -math.log(overlap)) if overlap else math.inf


def criteria(log_prob: float, parameters: float, symbols: float) -> tuple[float, float]:
    """BIC and AIC, in natural logs, from the mean log2 probability of `symbols` observed symbols."""
    deviance = -2 * math.log(2) * log_prob * symbols
    return deviance + parameters * math.log(symbols), deviance + 2 * parameters
