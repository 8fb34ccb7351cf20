"""What every forward-backward pass shares: its input and output, and the arithmetic of a step.

In a step, `prior` is P(state, symbols before), `alpha` takes in the step's own symbol, and `beta` and `message` are
the derivatives of the log-likelihood by `alpha` and by `prior`. All are scaled by powers of two, which is exact.

With zeros in a model, a state can fade out of float32's range and matter again later. What is lost then weighs at most
2 ** −126 times the state's beta. So betas are kept from fading, and are scaled to overflow before that weight reaches
float32's precision: a pass has either the right counts, or some that are not finite.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import inlined
from models.simd.lanes import ONE, WIDTH, buffer, exponent, multiply_add, rescaling, rows, total

BLOCK = 32  # steps whose transition counts are summed at a time
HEADROOM = 2.0**26  # the sum of alpha · beta
FAINTEST = 2.0**-50  # added to each message
SQRT_2, TWO_OVER_LN_2 = math.sqrt(2), 2 / math.log(2)


class Sequences(NamedTuple):
    codes: Integers
    bounds: Integers


class Weighted(NamedTuple):
    codes: Integers
    bounds: Integers
    weights: Integers  # how often each sequence occurs


class LaneBatch(NamedTuple):
    """One model in each lane, and the sums that a pass adds to.

    Parameters and counts have the shape (1 + N + M + 1, N, lanes): the start, A's rows, B's columns, and the column of
    an unobserved symbol, whose likelihood is 1.
    """

    parameters: Floats
    counts: Floats  # float64; those of the transitions lack their factor A
    log_prob: Floats  # float64; log2 P(all sequences)
    runs: dict[int, dict[object, Any]]  # the lanes that matter, each with what passes have noted about its run
    counts_moves: bool = True  # a fixed A needs no counts


type Expectation = Callable[[LaneBatch], None]


def cleared(batch: LaneBatch) -> LaneBatch:
    """The same models, with sums of their own."""
    return batch._replace(counts=buffer(*batch.counts.shape[:-1], dtype=np.float64), log_prob=buffer(dtype=np.float64))


@inlined
def forward(prior: Any, likelihood: Any, transition: Any) -> Any:
    """Alpha, the next prior, and their mass."""
    alpha = prior * likelihood
    return alpha, alpha @ transition, total(alpha)


@inlined
def message_from(beta: Any, likelihood: Any) -> Any:
    return multiply_add(beta, likelihood, FAINTEST)


@inlined
def backward(beta: Any, alpha: Any, likelihood: Any, emitted: Any, symbol: int) -> Any:
    """Count the symbol, and return the message."""
    message = message_from(beta, likelihood)  # first, as the next step waits for it
    emitted[symbol] = multiply_add(alpha, beta, emitted[symbol])
    return message


@inlined
def log2(value: Any) -> Any:
    """By the series of artanh about √2, to float32's precision."""
    mantissa = value * rescaling(value)
    z = (mantissa - SQRT_2) / (mantissa + SQRT_2)
    square = z * z
    series = 1 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7 + square * (1 / 9))))
    return exponent(value) + (0.5 + TWO_OVER_LN_2 * z * series)


@inlined
def flush(recent: Floats, counts: Floats) -> None:
    """Move float32 sums into float64 ones, before they grow too large to take in small terms."""
    cells, sums = rows(recent, ONE, 0), rows(counts, ONE, 0)
    for cell in range(recent.size // WIDTH):
        sums[cell] = multiply_add(cells[cell], 1 / HEADROOM, sums[cell])
        cells[cell] = 0
