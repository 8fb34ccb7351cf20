"""A model and a text as the kernels take them, and the kernel that suits their size."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Flags, Floats, Integers
from models.compiling import kernel
from models.hmm import Hmm
from models.simd.quads import QUAD, quad_buffer


class Pieces(NamedTuple):
    """A text cut at the bounds of its sequences, and perhaps within them. No piece is empty."""

    codes: Integers
    cuts: Integers
    opens: Flags  # whether each piece opens a sequence

    @classmethod
    def whole(cls, codes: Integers, bounds: Integers) -> Pieces:
        return cls(codes, bounds, np.ones(len(bounds) - 1, np.bool_))


class Operands(NamedTuple):
    """Rows of states, which are padded to whole quads with states that never occur."""

    start: Floats  # one row
    transition: Floats  # a row for each state
    transposed: Floats
    likelihoods: Floats  # a row for each code

    @classmethod
    def of(cls, model: Hmm, form: Callable[[Floats], Floats] | None = None) -> Operands:
        """The probabilities, or what `form` makes of rows of them."""
        size, width = model.size, -(-model.size // QUAD) * QUAD
        rows = np.zeros((2 * width + model.emission.shape[1] + 2, width))
        parts = slice(1), slice(1, 1 + width), slice(1 + width, 1 + 2 * width), slice(1 + 2 * width, None)
        start, transition, transposed, likelihoods = (rows[part, :size] for part in parts)
        start[0], transition[:size], transposed[:size] = model.start, model.transition, model.transition.T
        likelihoods[:-1], likelihoods[-1] = model.emission.T, 1
        rows = form(rows) if form else rows
        aligned = quad_buffer(*rows.shape)
        aligned[:] = rows
        return cls(*(aligned[part] for part in parts))

    def rows(self, count: int) -> Floats:
        """Room for rows like these."""
        return quad_buffer(count, self.start.size)

    def bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function` compiled, and given the number of quads in a row and then these operands."""
        return partial(kernel(function), len(self.transition) // QUAD, *self)
