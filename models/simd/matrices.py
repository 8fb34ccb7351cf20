"""Ordinary matrices, whose rows lie across the lanes and are padded with zeros to whole vectors.

Each sum takes its terms in an order that the vector width does not change.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from models.arrays import Floats
from models.simd.lanes import AVX512, INDEX, WIDTH, Lanes, Rows, buffer, splat, unpack
from models.simd.tiles import cuts, loop, moved, sum_tile

SUMS = 24 if AVX512 else 12  # the registers that hold a tile
WIDEST = 4 if AVX512 else 3  # the vectors across a full tile, which take registers too
NARROWEST_VECTOR = 8


def padded(height: int, length: int, dtype: type = np.float32) -> Floats:
    """A matrix of zeros whose rows have room for `length` numbers."""
    return buffer(height, -(-length // WIDTH), dtype=dtype).reshape(height, -1)


@intrinsic
def across(_: Any, row: Lanes) -> Any:
    """The sum of all of a row's numbers."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        def parts(vector: ir.Value, width: int) -> list[ir.Value]:
            picks = (list(range(first, first + width)) for first in range(0, vector.type.count, width))
            return [builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), width)(at)) for at in picks]

        terms = [part for vector in unpack(builder, values[0]) for part in parts(vector, NARROWEST_VECTOR)]
        total = reduce(builder.fadd, terms)
        while total.type.count > 1:
            total = builder.fadd(*parts(total, total.type.count // 2))
        return builder.extract_element(total, INDEX(0))

    return types.float32(row), lower


def _product(builder: ir.IRBuilder, vectors: int, values: Sequence[ir.Value], transposed: bool) -> None:
    """result = left @ right, or result += leftᵀ @ right. Rows that fill no tile go in ever lower ones."""
    result, left, right, count, size = values
    height, terms = (size, count) if transposed else (count, size)
    down, along = (1, vectors * WIDTH) if transposed else (vectors * WIDTH, 1)
    numbers = builder.bitcast(left, ir.FloatType().as_pointer())
    tallest, done = min(12, SUMS // cuts(vectors, WIDEST)[0][1]), INDEX(0)
    for tall in sorted({tallest, 4, 2, 1}, reverse=True):
        tiles = builder.udiv(builder.sub(height, done), INDEX(tall))
        with cgutils.for_range(builder, tiles) as tile:
            top = builder.add(done, builder.mul(tile.index, INDEX(tall)))
            corner = moved(builder, numbers, top, down)

            def factor(i: int, term: ir.Value, corner: ir.Value = corner) -> ir.Value:
                return splat(builder, builder.load(moved(builder, moved(builder, corner, term, along), i, down)))

            for first, wide, repeats in cuts(vectors, SUMS // tall):
                for j in loop(builder, first, wide, repeats):
                    sums = moved(builder, moved(builder, result, top, vectors), j)
                    sum_tile(builder, sums, factor, moved(builder, right, j), terms, (tall, wide, vectors), transposed)
        done = builder.add(done, builder.mul(tiles, INDEX(tall)))


@intrinsic
def multiply(_: Any, result: Rows, left: Rows, matrix: Rows, count: types.Integer, size: types.Integer) -> Any:
    """result[r] = left[r] @ matrix, for r < count. The matrix has `size` rows."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
        _product(builder, result.length, values, transposed=False)

    return types.none(result, left, matrix, types.int64, types.int64), lower


@intrinsic
def add_products(_: Any, sums: Rows, lefts: Rows, rights: Rows, count: types.Integer, size: types.Integer) -> Any:
    """sums[i] += Σ lefts[r][i] · rights[r] over r < count, for i < size."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
        _product(builder, sums.length, values, transposed=True)

    return types.none(sums, lefts, rights, types.int64, types.int64), lower
