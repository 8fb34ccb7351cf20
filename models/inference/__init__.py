"""Inference with one model in float64, right for any zeros that the model has.

Codes index the model's alphabet. The code one past its end is an unobserved symbol, which every state explains.
"""

from models.inference.best_path import viterbi
from models.inference.probabilities import log_likelihood, log_likelihoods, posteriors
from models.inference.wide_range import ImpossibleError

__all__ = ["ImpossibleError", "log_likelihood", "log_likelihoods", "posteriors", "viterbi"]
