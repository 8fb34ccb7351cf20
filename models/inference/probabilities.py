"""How likely a text is, and each state along it. The scaled passes go first, and the wide ones where a state fades."""

import numpy as np

from models.arrays import Floats, Integers
from models.hmm import Hmm
from models.inference import scaled, wide_range
from models.inference.operands import Pieces


def _log_probs(model: Hmm, pieces: Pieces) -> Floats:
    found = scaled.log_probs(model, pieces)
    return wide_range.log_probs(model, pieces) if found is None else found


def log_likelihood(model: Hmm, codes: Integers, bounds: Integers) -> float:
    """log2 P(all sequences)."""
    return float(_log_probs(model, Pieces.whole(codes, bounds)).sum())


def log_likelihoods(model: Hmm, codes: Integers, bounds: Integers, cuts: Integers) -> Floats:
    """For each stretch codes[cuts[k]:cuts[k + 1]], log2 P(its symbols | all that precedes them in their sequences).

    The cuts must not fall. A stretch may be empty or hold several sequences, and together they need not cover the text.
    """
    every = np.sort(np.concatenate([bounds, cuts]), kind="stable")
    every = every[np.diff(every, prepend=-1) > 0]
    opens = np.zeros(len(every) - 1, np.bool_)
    opens[np.searchsorted(every, bounds[:-1])] = True
    stretches = np.searchsorted(cuts, every[:-1], side="right")
    sums = np.bincount(stretches, _log_probs(model, Pieces(codes, every, opens)), len(cuts) + 1)
    return np.asarray(sums[1:-1], np.float64)


def posteriors(model: Hmm, codes: Integers, bounds: Integers) -> Floats:
    """P(state at t | its whole sequence)."""
    found = scaled.posteriors(model, codes, bounds)
    return wide_range.posteriors(model, codes, bounds) if found is None else found
