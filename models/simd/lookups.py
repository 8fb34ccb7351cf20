"""Rows of a `padded` table, each for a lane of its own. Only the first `LANES` lanes take part, whatever the CPU.

Gather instructions are slow on many CPUs. These load four states of a row at a time, and transpose them.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from models.simd.lanes import INDEX, WIDTH, Lanes, Rows, pack, picked, unpack

LANES, QUAD = 8, 4
QUAD_VECTOR, ZERO = ir.VectorType(ir.FloatType(), QUAD), ir.VectorType(ir.FloatType(), LANES)(None)


def _transposed(builder: ir.IRBuilder, vectors: Sequence[ir.Value]) -> list[ir.Value]:
    """Four vectors as two 4×4 matrices side by side, each transposed."""
    low, high = (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)
    for _ in range(2):
        vectors = [picked(builder, vectors[at], vectors[at + 2], places) for at in (0, 1) for places in (low, high)]
    return list(vectors)


def _quads(builder: ir.IRBuilder, table: ir.Value, chosen: ir.Value, state: int) -> list[ir.Value]:
    """For each lane, the address of four states of its row. The table's rows are one vector long."""
    numbers = (builder.sext(builder.load(builder.gep(chosen, [INDEX(lane)])), INDEX) for lane in range(LANES))
    found = (builder.bitcast(builder.gep(table, [number]), QUAD_VECTOR.as_pointer()) for number in numbers)
    return [builder.gep(row, [INDEX(state // QUAD)]) for row in found]


@intrinsic
def looked_up(_: Any, table: Rows, chosen: types.Array, like: types.UniTuple) -> Any:
    """A row as long as the tuple `like`, whose lane k holds table[chosen[k]]. Any further lanes hold 0."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        states, choices = [], context.make_array(chosen)(context, builder, values[1]).data
        for state in range(0, len(like), QUAD):
            quads = [builder.load(at) for at in _quads(builder, values[0], choices, state)]
            pairs = [picked(builder, quads[k], quads[k + QUAD], range(LANES)) for k in range(QUAD)]
            states += _transposed(builder, pairs)
        return pack(builder, [picked(builder, vector, ZERO, range(WIDTH)) for vector in states[: len(like)]])

    return Lanes(len(like))(table, chosen, like), lower


@intrinsic
def add_to_each(_: Any, table: Rows, chosen: types.Array, row: Lanes) -> Any:
    """table[chosen[k]] += lane k of the row, for one lane after another."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
        choices = context.make_array(chosen)(context, builder, values[1]).data
        states = [picked(builder, vector, vector, range(LANES)) for vector in unpack(builder, values[2])]
        for state in range(0, len(states), QUAD):
            pairs = _transposed(builder, [*states[state:], ZERO, ZERO, ZERO][:QUAD])
            quads = [picked(builder, pair, pair, range(half, half + QUAD)) for half in (0, QUAD) for pair in pairs]
            for quad, at in zip(quads, _quads(builder, values[0], choices, state), strict=True):
                builder.store(builder.fadd(builder.load(at), quad), at)

    return types.none(table, chosen, row), lower
