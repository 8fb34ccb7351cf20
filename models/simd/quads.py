"""Vectors of four float64, for kernels that lay one row of numbers across the lanes.

A `Quad` supports `+ - * /`, also with a number. `Quads` points at such vectors in memory, and supports indexing and
`+`. The width is the same on every CPU, and so is the order of every sum.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from models.arrays import Floats
from models.simd.lanes import INDEX, WIDTH, buffer, call

QUAD = 4
VECTOR, BITS, PICKS = (ir.VectorType(kind, QUAD) for kind in (ir.DoubleType(), INDEX, ir.IntType(32)))
MANTISSA_WIDTH, EXPONENT_BIAS = 52, 1023
WHOLE = 2.0**MANTISSA_WIDTH  # added to a whole number, this leaves it in the lowest bits


def quad_buffer(rows: int, columns: int) -> Floats:
    """Aligned zeros, with the columns rounded up to whole quads."""
    shape = rows, -(-columns // QUAD) * QUAD
    return buffer(-(-math.prod(shape) // WIDTH), dtype=np.float64).ravel()[: math.prod(shape)].reshape(shape)


class Quad(types.Type):
    """Four numbers, as a value."""


class Quads(types.Type):
    """A pointer to quads."""


VALUE, POINTER = Quad("Quad"), Quads("Quads")
register_model(Quad)(lambda known, kind: models.PrimitiveModel(known, kind, VECTOR))
register_model(Quads)(lambda known, kind: models.PrimitiveModel(known, kind, VECTOR.as_pointer()))


def _splat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if value.type == VECTOR:
        return value
    first = builder.insert_element(VECTOR(None), value, INDEX(0))
    return builder.shuffle_vector(first, first, PICKS(None))


def _instruction(result: types.Type, *kinds: types.Type) -> Callable[[Callable[..., ir.Value]], Any]:
    """Turn a function that emits instructions into one for kernels. A number may stand for a quad of four such."""

    def register(emit: Callable[..., ir.Value]) -> Any:
        def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
            pairs = zip(kinds, values, strict=True)
            return emit(builder, *(_splat(builder, value) if kind == VALUE else value for kind, value in pairs))

        def typed(*given: types.Type) -> Any:
            pairs = zip(kinds, given, strict=True)
            return result(*(types.float64 if kind == VALUE != each else kind for kind, each in pairs))

        typers = {1: lambda a: typed(a), 2: lambda a, b: typed(a, b), 3: lambda a, b, c: typed(a, b, c)}
        type_callable(emit)(lambda _: typers[len(kinds)])
        lower_builtin(emit, types.VarArg(types.Any))(lower)
        return emit

    return register


def _arithmetic(function: Callable[..., Any], emit: Callable[..., ir.Value]) -> None:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        return emit(builder, values[0], _splat(builder, values[1]))

    type_callable(function)(lambda _: lambda left, right: VALUE if left == VALUE else None)
    lower_builtin(function, Quad, types.Any)(lower)


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _arithmetic(getattr(operator, _name), getattr(ir.IRBuilder, _emit))

type_callable(operator.add)(lambda _: lambda at, offset: POINTER if at == POINTER else None)
type_callable(operator.getitem)(lambda _: lambda at, index: VALUE if at == POINTER else None)
type_callable(operator.setitem)(lambda _: lambda at, index, value: types.none if at == POINTER else None)


@lower_builtin(operator.add, Quads, types.Integer)
def _move(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
    return builder.gep(values[0], [values[1]])


@lower_builtin(operator.getitem, Quads, types.Integer)
def _load(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
    return builder.load(builder.gep(values[0], [values[1]]))


@lower_builtin(operator.setitem, Quads, types.Integer, types.Any)
def _store(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
    builder.store(_splat(builder, values[2]), builder.gep(values[0], [values[1]]))


@intrinsic
def quads(_: Any, array: types.Array) -> Any:
    """A pointer to the start of a `quad_buffer`. The caller keeps it alive."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        return builder.bitcast(context.make_array(array)(context, builder, values[0]).data, VECTOR.as_pointer())

    return POINTER(array), lower


@_instruction(POINTER, types.int64)
def scratch(builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
    """Room for quads until the kernel returns. A constant number of them can stay in registers."""
    return builder.alloca(VECTOR, count)


@_instruction(types.float64, POINTER, types.int64)
def number(builder: ir.IRBuilder, at: ir.Value, index: ir.Value) -> ir.Value:
    """One number, counted across the quads."""
    return builder.load(builder.gep(builder.bitcast(at, ir.DoubleType().as_pointer()), [index]))


@_instruction(VALUE, VALUE)
def quad(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return value


@_instruction(VALUE, VALUE, VALUE, VALUE)
def plus_product(builder: ir.IRBuilder, addend: ir.Value, left: ir.Value, right: ir.Value) -> ir.Value:
    return call(builder, "fmuladd", left, right, addend)


@_instruction(VALUE, VALUE, VALUE)
def larger(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_instruction(VALUE, VALUE, VALUE, VALUE)
def if_above(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, value: ir.Value) -> ir.Value:
    """`value` where left > right, and zero elsewhere."""
    return builder.select(builder.fcmp_ordered(">", left, right), value, VECTOR(None))


@_instruction(types.uint64, VALUE, VALUE)
def reaching(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """Bit k says whether left ≥ right in lane k."""
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">=", left, right), ir.IntType(QUAD)), INDEX)


def _folded(builder: ir.IRBuilder, value: ir.Value, combine: Callable[..., ir.Value]) -> ir.Value:
    for picks in ([2, 3, 0, 1], [1, 0, 3, 2]):
        value = combine(builder, value, builder.shuffle_vector(value, value, PICKS(picks)))
    return builder.extract_element(value, INDEX(0))


@_instruction(types.float64, VALUE)
def summed(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _folded(builder, value, ir.IRBuilder.fadd)


@_instruction(types.float64, VALUE)
def largest(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return _folded(builder, value, larger)


@_instruction(VALUE, VALUE)
def two_to(builder: ir.IRBuilder, power: ir.Value) -> ir.Value:
    """2 ** power, for a whole power. Zero if it is too low for a normal number, or NaN."""
    biased = larger(builder, builder.fadd(power, VECTOR(WHOLE + EXPONENT_BIAS)), VECTOR(WHOLE))
    return builder.bitcast(builder.shl(builder.bitcast(biased, BITS), BITS(MANTISSA_WIDTH)), VECTOR)


@_instruction(VALUE, VALUE)
def power_of(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """⌊log2 value⌋, for a normal number."""
    biased = builder.lshr(builder.bitcast(value, BITS), BITS(MANTISSA_WIDTH))
    whole = builder.bitcast(builder.or_(biased, builder.bitcast(VECTOR(WHOLE), BITS)), VECTOR)
    return builder.fsub(whole, VECTOR(WHOLE + EXPONENT_BIAS))


@_instruction(VALUE, VALUE)
def mantissa(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """value / 2 ** power_of(value), which lies in [1, 2)."""
    fraction = builder.and_(builder.bitcast(value, BITS), BITS((1 << MANTISSA_WIDTH) - 1))
    return builder.bitcast(builder.or_(fraction, BITS(EXPONENT_BIAS << MANTISSA_WIDTH)), VECTOR)
