"""Vectors of four float64 that hold one row of numbers, and the operations across their lanes.

They are `Lanes` and `Rows` like any others. Their width is the same on every CPU, and so is the order of every sum.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from models.arrays import Floats
from models.simd.lanes import INDEX, WIDTH, Lanes, Rows, buffer, maximum, picked, splat, unpack

QUAD = 4
QUADS = Rows(1, wide=True, width=QUAD)


def quad_buffer(rows: int, columns: int) -> Floats:
    """Aligned zeros, with the columns rounded up to whole quads."""
    shape = rows, -(-columns // QUAD) * QUAD
    return buffer(-(-math.prod(shape) // WIDTH), dtype=np.float64).ravel()[: math.prod(shape)].reshape(shape)


@intrinsic
def quads(_: Any, array: types.Array) -> Any:
    """A pointer to the start of a `quad_buffer`. The caller keeps it alive."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        return builder.bitcast(context.make_array(array)(context, builder, values[0]).data, QUADS.vector.as_pointer())

    return QUADS(array), lower


@intrinsic
def scratch(_: Any, count: types.Integer) -> Any:
    """Room for quads until the kernel returns."""
    return QUADS(types.int64), lambda context, builder, signature, values: builder.alloca(QUADS.vector, values[0])


@intrinsic
def number(_: Any, at: Rows, index: types.Integer) -> Any:
    """One number, counted across the quads."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        return builder.load(builder.gep(builder.bitcast(values[0], ir.DoubleType().as_pointer()), [values[1]]))

    return types.float64(at, types.int64), lower


@intrinsic
def reaching(_: Any, quad: Lanes, least: types.Float) -> Any:
    """Bit k says whether lane k is at least so much."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        flags = builder.fcmp_ordered(">=", *unpack(builder, values[0]), splat(builder, values[1], QUAD))
        return builder.zext(builder.bitcast(flags, ir.IntType(QUAD)), INDEX)

    return types.uint64(quad, types.float64), lower


def _reduction(combine: Callable[..., ir.Value]) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        [vector] = unpack(builder, values[0])
        for places in ([2, 3, 0, 1], [1, 0, 3, 2]):
            vector = combine(builder, vector, picked(builder, vector, vector, places))
        return builder.extract_element(vector, INDEX(0))

    return intrinsic(lambda _, quad: (types.float64(quad), lower))


summed, largest = _reduction(ir.IRBuilder.fadd), _reduction(maximum)
