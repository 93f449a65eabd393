"""Vectors of float32 or int16 that kernels keep in registers, with `+`, `-` and `*`, on any processor.

Numba would leave sums over a row as they are written, one number at a time: floats do not associate, and small whole
numbers are widened to 64 bits.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from griddojo.core.compiler.simd import repeat, vector_at

LANES = 32

_ELEMENTS = {types.float32: ir.FloatType(), types.int16: ir.IntType(16)}


class _Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        super().__init__(f"{dtype}x{lanes}")
        self.dtype, self.lanes = dtype, lanes


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(_ELEMENTS[kind.dtype], kind.lanes))


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype in _ELEMENTS and array.layout == "C"


def loader(lanes: int) -> Any:
    """`load(array, start)`, which gives this many entries of a contiguous array from the flat index `start` on."""

    @intrinsic
    def load(typing: Any, array: Any, start: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            source = vector_at(context, builder, array, args[0], args[1], lanes)
            return builder.load(source, align=array.dtype.bitwidth // 8)

        return (_Vector(array.dtype, lanes)(array, types.intp), generate) if _is_flat(array) else None

    return load


def repeater(dtype: Any, lanes: int) -> Any:
    """`repeated(number)`, which gives a vector with this number in every lane."""

    @intrinsic
    def repeated(typing: Any, number: Any) -> Any:
        return _Vector(dtype, lanes)(dtype), lambda context, builder, signature, args: repeat(builder, args[0], lanes)

    return repeated


load, repeated = loader(LANES), repeater(types.float32, LANES)


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = vector_at(context, builder, array, args[0], args[1], vector.lanes)
        builder.store(args[2], target, align=array.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return (types.void(array, types.intp, vector), generate) if _is_flat(array) else None


def _call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    """One of LLVM's own functions, for the type of the last argument."""
    kind = args[-1].type
    suffix = f"v{kind.count}{'f32' if kind.element == ir.FloatType() else kind.element}"
    signature = ir.FunctionType(result, [each.type for each in args])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), args, **flags
    )


def _wide_product(builder: Any, first: Any, second: Any) -> Any:
    wide = ir.VectorType(ir.IntType(32), first.type.count)
    return builder.mul(builder.sext(first, wide), builder.sext(second, wide))


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of all lanes of floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", ir.FloatType(), ir.FloatType()(0), args[0], fastmath=("reassoc",))

    return types.float32(vector), generate


@intrinsic
def dot(typing: Any, first: Any, second: Any) -> Any:
    """The dot product of two vectors of whole numbers, as an int32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.add", ir.IntType(32), _wide_product(builder, *args))

    return types.int32(first, first), generate


def transformer(lanes: int, shift: int) -> Any:
    """`transformed(array, start, matrix)`: this many int16 from `start` on, times a square matrix, `>> shift`.

    The matrix is `(lanes / 2, lanes, 2)`, with each two rows side by side, as processors multiply pairs in one step.
    """

    @intrinsic
    def transformed(typing: Any, array: Any, start: Any, matrix: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            def picked(vector: Any, places: Iterable[int]) -> Any:
                order = [*places]
                return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(order))(order))

            sums = ir.VectorType(ir.IntType(32), lanes)(None)
            for row in range(0, lanes, 2):
                pair = vector_at(context, builder, array, args[0], builder.add(args[1], args[1].type(row)), 2)
                pair = builder.load(builder.bitcast(pair, ir.IntType(32).as_pointer()), align=2)
                rows = vector_at(context, builder, matrix, args[2], args[1].type(row * lanes), 2 * lanes)
                rows = builder.load(rows, align=2)
                products = _wide_product(builder, builder.bitcast(repeat(builder, pair, lanes), rows.type), rows)
                sums = builder.add(sums, builder.add(*(picked(products, range(k, 2 * lanes, 2)) for k in (0, 1))))
            return builder.trunc(builder.ashr(sums, sums.type([shift] * lanes)), ir.VectorType(ir.IntType(16), lanes))

        return _Vector(types.int16, lanes)(array, types.intp, matrix), generate

    return transformed


def _lane_by_lane(build: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(typing: Any, first: Any, second: Any) -> Any:
        return first(first, first), lambda context, builder, signature, args: build(builder, *args)

    typed.__name__ = build.__name__
    return intrinsic(typed)


def _exceeds(builder: Any, first: Any, second: Any) -> Any:
    compare = builder.fcmp_ordered if first.type.element == ir.FloatType() else builder.icmp_signed
    return compare(">", first, second)


@_lane_by_lane
def maximum(builder: Any, first: Any, second: Any) -> Any:
    """The larger of two vectors' numbers."""
    return builder.select(_exceeds(builder, first, second), first, second)


@_lane_by_lane
def minimum(builder: Any, first: Any, second: Any) -> Any:
    """The smaller of two vectors' numbers."""
    return builder.select(_exceeds(builder, first, second), second, first)


@_lane_by_lane
def is_above(builder: Any, first: Any, second: Any) -> Any:
    """For floats: 1 where the first vector is above the second, and 0 elsewhere."""
    return builder.uitofp(_exceeds(builder, first, second), first.type)


@_lane_by_lane
def saturated_sum(builder: Any, first: Any, second: Any) -> Any:
    """For whole numbers: a sum that stops at the ends of their range."""
    return _call(builder, "sadd.sat", first.type, first, second)


@_lane_by_lane
def high_product(builder: Any, first: Any, second: Any) -> Any:
    """For whole numbers: `first * second >> 16`."""
    product = _wide_product(builder, first, second)
    return builder.trunc(builder.lshr(product, ir.Constant(product.type, [16] * product.type.count)), first.type)


def _define(symbol: Any, instruction: str) -> None:
    """Give two vectors this operator. LLVM may fuse a product of floats with a sum."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if signature.return_type.dtype == types.float32:
            return getattr(builder, f"f{instruction}")(*args, flags=("contract",))
        return getattr(builder, instruction)(*args)

    type_callable(symbol)(lambda typing: lambda a, b: a if isinstance(a, _Vector) and a == b else None)
    lower_builtin(symbol, _Vector, _Vector)(lower)


_define(operator.add, "add")
_define(operator.iadd, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
