"""Data whose truth is known."""

import numpy as np

from models.sampling import outcomes, states


def sample(model, length, count, rng):
    """`count` independent sequences of a plain model, as rows of codes."""
    return outcomes(model.emission, states(model, np.arange(count + 1) * length, rng), rng).reshape(count, length)
