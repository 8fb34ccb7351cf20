"""Matrix products of lanes, cut into tiles whose sums stay in registers.

Importing this gives kernels `row @ matrix` and `matrix @ row`, for a `Lanes` row and a square matrix of `Rows`.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from models.simd.lanes import AVX512, INDEX, VECTOR, ZERO, Lanes, Rows, call, pack

# AVX-512 has 32 registers and AVX2 has 16.
PRODUCT_TILE = 16 if AVX512 else 12
OUTER_TILE = (5, 5) if AVX512 else (3, 4)
UNROLLED_STATES = 16  # beyond this, straight-line code compiles slowly and gains nothing


def cuts(length: int, most: int) -> list[tuple[int, int, int]]:
    """The fewest near-equal tiles that cover `length`, as (first index, tile size, number of tiles)."""
    tiles = -(-length // most)
    size, larger = divmod(length, tiles)
    return [cut for cut in ((0, size + 1, larger), (larger * (size + 1), size, tiles - larger)) if cut[2]]


def loop(builder: ir.IRBuilder, first: int, step: int, count: int) -> Iterator[ir.Value]:
    """Yield once, inside a compiled loop over first, first + step, ..."""
    with cgutils.for_range(builder, INDEX(count)) as turn:
        yield builder.add(INDEX(first), builder.mul(turn.index, INDEX(step)))


def moved(builder: ir.IRBuilder, base: ir.Value, offset: ir.Value | int, stride: int = 1) -> ir.Value:
    return builder.gep(
        base, [INDEX(offset * stride) if isinstance(offset, int) else builder.mul(offset, INDEX(stride))]
    )


def _accumulate(builder: ir.IRBuilder, cell: ir.Value, left: ir.Value, right: ir.Value) -> None:
    builder.store(call(builder, "fmuladd", left, right, builder.load(cell)), cell)


def _product(builder: ir.IRBuilder, row: ir.Value, matrix: ir.Value, transposed: bool) -> ir.Value:
    """result[j] = Σ_i row[i] · matrix[i, j], or matrix[j, i] if transposed."""
    size = row.type.count
    down, across = (1, size) if transposed else (size, 1)
    row = builder.bitcast(cgutils.alloca_once_value(builder, row), VECTOR.as_pointer())
    head, result = builder.load(row), []
    for first, width, count in cuts(size, PRODUCT_TILE):
        for corner in range(first, first + width * count, width):
            columns = [moved(builder, matrix, j, across) for j in range(corner, corner + width)]
            sums = [cgutils.alloca_once_value(builder, builder.fmul(head, builder.load(column))) for column in columns]
            for i in range(1, size) if size <= UNROLLED_STATES else loop(builder, 1, 1, size - 1):
                factor = builder.load(moved(builder, row, i))
                for cell, column in zip(sums, columns, strict=True):
                    _accumulate(builder, cell, factor, builder.load(moved(builder, column, i, down)))
            result += [builder.load(cell) for cell in sums]
    return pack(builder, result)


@type_callable(operator.matmul)
def _type_product(_: Any) -> Any:
    return lambda left, right: Lanes(left.length) if {type(left), type(right)} == {Lanes, Rows} else None


@lower_builtin(operator.matmul, Lanes, Rows)
def _row_by_matrix(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
    return _product(builder, values[0], values[1], transposed=False)


@lower_builtin(operator.matmul, Rows, Lanes)
def _matrix_by_row(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
    return _product(builder, values[1], values[0], transposed=True)


def sum_tile(
    builder: ir.IRBuilder, corner: ir.Value, factor: Callable[[int, ir.Value], ir.Value], rights: ir.Value,
    terms: ir.Value, shape: tuple[int, int, int], adds: bool,
) -> None:  # fmt: skip
    """Set corner[i, j] to Σ factor(i, t) · rights[t, j] over t < terms, or add that to it.

    `shape` is the tile's height and width, and the length of a whole row.
    """
    height, width, length = shape
    cells = {(i, j): cgutils.alloca_once_value(builder, ZERO) for i in range(height) for j in range(width)}
    with cgutils.for_range(builder, terms) as term:
        right = moved(builder, rights, term.index, length)
        left_vector = cache(lambda i: factor(i, term.index))
        right_vector = cache(lambda j: builder.load(moved(builder, right, j)))
        for i, j in cells if height > width else sorted(cells, key=lambda cell: cell[1]):  # hold the shorter side
            _accumulate(builder, cells[i, j], left_vector(i), right_vector(j))
    for (i, j), cell in cells.items():
        at = moved(builder, corner, i * length + j)
        builder.store(builder.fadd(builder.load(at), builder.load(cell)) if adds else builder.load(cell), at)


def _entry(builder: ir.IRBuilder, matrix: ir.Value, length: int, column: int, row: ir.Value) -> ir.Value:
    return builder.load(moved(builder, moved(builder, matrix, row, length), column))


@intrinsic
def add_outer(_: Any, sums: Rows, lefts: Rows, rights: Rows, steps: types.Integer) -> Any:
    """sums[i, j] += Σ lefts[t, i] · rights[t, j], over t < steps."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
        size = sums.length
        for top, height, downs in cuts(size, OUTER_TILE[0]):
            for edge, width, acrosses in cuts(size, OUTER_TILE[1]):
                for i in loop(builder, top, height, downs):
                    for j in loop(builder, edge, width, acrosses):
                        corner = moved(builder, moved(builder, values[0], i, size), j)
                        lefts, rights = moved(builder, values[1], i), moved(builder, values[2], j)
                        factor = partial(_entry, builder, lefts, size)
                        sum_tile(builder, corner, factor, rights, values[3], (height, width, size), adds=True)

    return types.none(sums, lefts, rights, types.int64), lower
