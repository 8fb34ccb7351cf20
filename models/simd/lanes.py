"""The vector language that all kernels are written in.

A `Lanes` value is a row of vectors, and supports `+ - * /`. A number or a row of one spreads over a longer row, and
float32 gives way to float64. `Rows` points at such rows in memory, and supports indexing and `+`. The row's length is
part of the type, so rows stay in registers. No operation here mixes lanes or lets LLVM reorder a sum. So where a lane
holds a restart, its result does not depend on its neighbours, or on the vector width.
"""

import math
import operator
import platform
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from models.arrays import Floats

FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
AVX512 = "+avx512f" in FEATURES
WIDTH = 16 if AVX512 else 8
ALIGNMENT = 128  # LLVM takes a vector to be aligned to its own size
FLUSH_TO_ZERO = 0x8040  # the MXCSR bits that treat denormal results and operands as zero
ONE = (0,)  # the shape of a row of one

INDEX = ir.IntType(64)
VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
ZERO = VECTOR([0.0] * WIDTH)


def buffer(*shape: int, dtype: type = np.float32) -> Floats:
    """Zeros of shape `(*shape, WIDTH)`, aligned so that no vector straddles two cache lines."""
    size = math.prod(shape) * WIDTH * np.dtype(dtype).itemsize
    memory = np.zeros(size + ALIGNMENT, np.uint8)
    offset = -memory.ctypes.data % ALIGNMENT
    return memory[offset : offset + size].view(dtype).reshape(*shape, WIDTH)


class _Row(types.Type):
    def __init__(self, length: int, wide: bool = False, width: int = WIDTH) -> None:
        self.length, self.wide, self.width = length, wide, width  # wide is float64, and otherwise float32
        super().__init__(f"{type(self).__name__}({length}, {wide}, {width})")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType() if self.wide else ir.FloatType(), self.width)

    @property
    def value(self) -> Lanes:
        return Lanes(self.length, self.wide, self.width)


class Lanes(_Row):
    """A row, as a value."""


class Rows(_Row):
    """A pointer to rows."""


register_model(Lanes)(lambda known, kind: models.PrimitiveModel(known, kind, ir.ArrayType(kind.vector, kind.length)))
register_model(Rows)(lambda known, kind: models.PrimitiveModel(known, kind, kind.vector.as_pointer()))


def pack(builder: ir.IRBuilder, vectors: Sequence[ir.Value]) -> ir.Value:
    return cgutils.pack_array(builder, vectors)


def unpack(builder: ir.IRBuilder, row: ir.Value) -> list[ir.Value]:
    return cgutils.unpack_tuple(builder, row)


def call(builder: ir.IRBuilder, name: str, *vectors: ir.Value) -> ir.Value:
    """An LLVM function of vectors, such as `fmuladd` or `sqrt`."""
    vector = vectors[0].type
    kind, suffix = ir.FunctionType(vector, [vector] * len(vectors)), f"v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), vectors)


def splat(builder: ir.IRBuilder, number: ir.Value, width: int = WIDTH) -> ir.Value:
    """A vector with `number` in every lane."""
    first = builder.insert_element(ir.VectorType(number.type, width)(None), number, INDEX(0))
    return picked(builder, first, first, [0] * width)


def picked(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, places: Sequence[int]) -> ir.Value:
    """A vector of the numbers at `places`, counted through `first` and on through `second`."""
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(list(places)))


def _spread(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value, target: _Row) -> list[ir.Value]:
    """A row or a number, as vectors of the length and precision of `target`."""
    if isinstance(kind, Lanes):
        vectors, convert = unpack(builder, value), builder.fpext if target.wide else builder.fptrunc
        vectors = vectors if kind.wide == target.wide else [convert(vector, target.vector) for vector in vectors]
        return vectors * (target.length // kind.length)
    number = context.cast(builder, value, kind, types.float64 if target.wide else types.float32)
    return [splat(builder, number, target.width)] * target.length


def _elementwise(function: Callable[..., Any], emit: Callable[..., ir.Value], arity: int) -> None:
    """Teach Numba `function`, for any mix of rows and numbers."""

    def longest(*kinds: types.Type) -> Lanes | None:
        found = [kind for kind in kinds if isinstance(kind, Lanes)]
        if not found:
            return None
        return Lanes(max(kind.length for kind in found), any(kind.wide for kind in found), found[0].width)

    typers = {1: lambda a: longest(a), 2: lambda a, b: longest(a, b), 3: lambda a, b, c: longest(a, b, c)}
    type_callable(function)(lambda _: typers[arity])

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        arguments = zip(signature.args, values, strict=True)
        operands = [_spread(context, builder, *argument, signature.return_type) for argument in arguments]
        return pack(builder, [emit(builder, *vectors) for vectors in zip(*operands, strict=True)])

    for kinds in np.ndindex((2,) * arity):
        if any(kinds):
            lower_builtin(function, *(Lanes if is_row else types.Number for is_row in kinds))(lower)


def _operation(arity: int) -> Callable[[Callable[..., ir.Value]], Any]:
    """Turn a function that emits one vector's instructions into an elementwise function for kernels."""

    def register(emit: Callable[..., ir.Value]) -> Any:
        _elementwise(emit, emit, arity)
        return emit

    return register


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _elementwise(getattr(operator, _prefix + _name), getattr(ir.IRBuilder, _instruction), 2)


@_operation(3)
def multiply_add(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, addend: ir.Value) -> ir.Value:
    return call(builder, "fmuladd", left, right, addend)


@_operation(2)
def maximum(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_operation(3)
def where(builder: ir.IRBuilder, test: ir.Value, if_positive: ir.Value, otherwise: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", test, test.type(None)), if_positive, otherwise)


@_operation(1)
def sqrt(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return call(builder, "sqrt", value)


def _layout(vector: ir.VectorType) -> tuple[ir.VectorType, int, int]:
    """The integers of a float's size, the width of its mantissa, and the bias of its exponent."""
    bits, mantissa, bias = (64, 52, 1023) if vector.element == ir.DoubleType() else (32, 23, 127)
    return ir.VectorType(ir.IntType(bits), vector.count), mantissa, bias


@_operation(1)
def exponent(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """⌊log2 value⌋."""
    bits, mantissa, bias = _layout(value.type)
    whole = 2.0**mantissa  # added to a whole number, this leaves it in the lowest bits
    biased = builder.lshr(builder.bitcast(value, bits), bits(mantissa))
    raised = builder.bitcast(builder.or_(biased, builder.bitcast(value.type(whole), bits)), value.type)
    return builder.fsub(raised, value.type(whole + bias))


@_operation(1)
def rescaling(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """2 ** −exponent(value): the exact factor that brings a value into [1, 2), found without dividing."""
    bits, mantissa, bias = _layout(value.type)
    biased = builder.and_(builder.bitcast(value, bits), bits(2 * bias + 1 << mantissa))
    return builder.bitcast(builder.sub(bits(2 * bias << mantissa), biased), value.type)


@_operation(1)
def two_to(builder: ir.IRBuilder, power: ir.Value) -> ir.Value:
    """2 ** power, for a whole power. Zero if that is too low for a normal number, or NaN."""
    bits, mantissa, bias = _layout(power.type)
    biased = maximum(builder, builder.fadd(power, power.type(2.0**mantissa + bias)), power.type(2.0**mantissa))
    return builder.bitcast(builder.shl(builder.bitcast(biased, bits), bits(mantissa)), power.type)


@intrinsic
def total(_: Any, row: Lanes) -> Any:
    """The sum over a row's states."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        terms = unpack(builder, values[0])
        while len(terms) > 1:
            terms = [*terms[2:], builder.fadd(*terms[:2])]
        return pack(builder, terms)

    return Lanes(1, row.wide, row.width)(row), lower


@intrinsic
def filled(_: Any, like: Rows, value: types.Number) -> Any:
    """A row that fits `like`, with `value` throughout."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        return pack(builder, _spread(context, builder, value, values[1], like))

    return like.value(like, value), lower


@intrinsic
def rows(_: Any, array: types.Array, like: types.UniTuple, first: types.Integer) -> Any:
    """A `buffer` as rows that are as long as the tuple `like`, from row `first` on. The caller keeps it alive."""
    kind = Rows(len(like), array.dtype == types.float64)

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        data = builder.bitcast(context.make_array(array)(context, builder, values[0]).data, kind.vector.as_pointer())
        return builder.gep(data, [builder.mul(values[2], INDEX(len(like)))])

    return kind(array, like, types.int64), lower


def _addresses(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> list[ir.Value]:
    length, index = signature.args[0].length, context.cast(builder, values[1], signature.args[1], types.int64)
    row = builder.gep(values[0], [builder.mul(index, INDEX(length))])
    return [builder.gep(row, [INDEX(state)]) for state in range(length)]


type_callable(operator.getitem)(lambda _: lambda at, index: at.value if isinstance(at, Rows) else None)
type_callable(operator.add)(lambda _: lambda at, index: at if isinstance(at, Rows) else None)
type_callable(operator.setitem)(lambda _: lambda at, index, value: types.none if isinstance(at, Rows) else None)


@lower_builtin(operator.add, Rows, types.Integer)
def _advance(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
    return _addresses(context, builder, signature, values)[0]


@lower_builtin(operator.getitem, Rows, types.Integer)
def _load(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
    return pack(builder, [builder.load(at) for at in _addresses(context, builder, signature, values)])


@lower_builtin(operator.setitem, Rows, types.Integer, types.Any)
def _store(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> None:
    addresses = _addresses(context, builder, signature, values)
    for vector, at in zip(
        _spread(context, builder, signature.args[2], values[2], signature.args[0]), addresses, strict=True
    ):
        builder.store(vector, at)


@intrinsic
def swap_float_mode(_: Any, mode: types.Integer) -> Any:
    """Set which of the FLUSH_TO_ZERO bits are on, and return those that were. Denormals are slow on x86 alone."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Sequence[ir.Value]) -> ir.Value:
        word = ir.IntType(32)
        if platform.machine() not in ("x86_64", "AMD64"):
            return word(0)
        slot = cgutils.alloca_once(builder, word)
        kind = ir.FunctionType(ir.VoidType(), [slot.type])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse.stmxcsr"), [slot])
        before = builder.load(slot)
        builder.store(builder.or_(builder.and_(before, word(~FLUSH_TO_ZERO)), values[0]), slot)
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse.ldmxcsr"), [slot])
        return builder.and_(before, word(FLUSH_TO_ZERO))

    return types.int32(types.int32), lower
