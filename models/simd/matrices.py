"""Ordinary matrices, whose rows lie across the lanes and are padded with zeros to whole vectors.

Each sum takes its terms in an order that the vector width does not change.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from models.arrays import Floats
from models.simd.lanes import AVX512, INDEX, WIDTH, Rows, buffer, picked, splat
from models.simd.tiles import cuts, loop, moved, sum_tile

SUMS = 24 if AVX512 else 12  # the registers that hold a tile
WIDEST = 4 if AVX512 else 3  # the vectors across a full tile, which take registers too
CACHE_LINE = 16  # numbers
CACHED, AHEAD = 1 << 16, 8  # a table with more numbers than this has its rows fetched so many steps before their use
SPARE_ROWS = 7  # `sum_across` may read so many beyond its last, and `add_products` may add zeros to them


def padded(height: int, length: int, dtype: type = np.float32) -> Floats:
    """A matrix of zeros whose rows have room for `length` numbers."""
    return buffer(height, -(-length // WIDTH), dtype=dtype).reshape(height, -1)


@intrinsic
def sum_across(_: Any, sums: Rows, matrix: Rows, count: types.Integer) -> Any:
    """The r-th number of `sums` becomes the sum of matrix[r], for r < count rounded up to a multiple of eight."""
    eight, parts = ir.VectorType(ir.FloatType(), 8).as_pointer(), matrix.length * WIDTH // 8
    halves = ((0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15))
    folds = halves, halves, ((0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15))

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
        results = builder.bitcast(values[0], eight)
        with cgutils.for_range(builder, builder.udiv(builder.add(values[2], INDEX(7)), INDEX(8))) as turn:
            top = moved(builder, builder.bitcast(values[1], eight), turn.index, 8 * parts)
            terms = [builder.load(moved(builder, top, at)) for at in range(8 * parts)]
            terms = [reduce(builder.fadd, terms[first : first + parts]) for first in range(0, len(terms), parts)]
            for fold in folds:  # each halves the vectors, and the numbers that are left of a row
                pairs = zip(terms[::2], terms[1::2], strict=True)
                terms = [builder.fadd(*(picked(builder, *pair, places) for places in fold)) for pair in pairs]
            builder.store(terms[0], moved(builder, results, turn.index))

    return types.none(sums, matrix, types.int64), lower


@intrinsic
def prefetch(_: Any, at: Rows, index: types.Integer) -> Any:
    """Ask the caches for a row that will be read soon. It need not exist."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
        word, row = ir.IntType(32), moved(builder, values[0], values[1], at.length)
        kind = ir.FunctionType(ir.VoidType(), [row.type, word, word, word])
        request = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for vector in range(0, at.length, CACHE_LINE // WIDTH):
            builder.call(request, [moved(builder, row, vector), word(0), word(3), word(1)])  # read, keep near, data

    return types.none(at, types.int64), lower


def _product(builder: ir.IRBuilder, vectors: int, values: Sequence[ir.Value], transposed: bool) -> None:
    """result = left @ right, or result += leftᵀ @ right. Rows that fill no tile go in ever lower ones."""
    result, left, right, count, size = values
    height, terms = (size, count) if transposed else (count, size)
    down, along = (1, vectors * WIDTH) if transposed else (vectors * WIDTH, 1)
    numbers = builder.bitcast(left, ir.FloatType().as_pointer())
    tallest, done = min(8 if vectors == 1 else 12, SUMS // cuts(vectors, WIDEST)[0][1]), INDEX(0)
    # Low tiles wait for their own sums. The zeros that pad a row of `left` can round the last one up.
    lowest = math.gcd(tallest, 4) if transposed else 1
    height = builder.and_(builder.add(height, INDEX(lowest - 1)), INDEX(-lowest))
    for tall in sorted({tallest, 4, lowest}, reverse=True):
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
