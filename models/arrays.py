"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]


def normalised(weights: Floats, axis: int = -1) -> Floats:
    """Distributions along `axis`. Weights that are all zero become uniform."""
    totals = weights.sum(axis=axis, keepdims=True)
    if totals.all():
        return weights / totals
    return np.divide(weights, totals, out=np.full(weights.shape, 1 / weights.shape[axis]), where=totals > 0)


def looked_up(table: Integers, codes: Integers) -> Integers:
    """table[codes], which may be `codes` itself: integers that users give mostly keep their values."""
    if len(codes) > len(table) and codes.min() >= 0:
        used = table[: int(codes.max()) + 1]
        if np.array_equal(used, np.arange(len(used))):
            return np.require(codes, table.dtype, ["C_CONTIGUOUS", "WRITEABLE"])
    return table.take(codes)
