"""A vector of `LANES` floats that kernels keep in registers, with `+`, `-` and `*`, on any processor.

Numba would leave sums over a row as they are written, one number at a time, since floats do not associate.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from griddojo.core.compiler.simd import vector_at

LANES = 32

_IR_TYPE = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(f"float32x{LANES}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _IR_TYPE)


_VECTOR = _Vector()


def _is_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and (array.dtype, array.layout) == (types.float32, "C")


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """The entries of a contiguous float32 array from the flat index `start` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(vector_at(context, builder, array, args[0], args[1], LANES), align=4)

    return (_VECTOR(array, types.intp), generate) if _is_floats(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], vector_at(context, builder, array, args[0], args[1], LANES), align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, _VECTOR), generate) if _is_floats(array) else None


@intrinsic
def repeated(typing: Any, number: Any) -> Any:
    """A vector with this number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_IR_TYPE, None), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))

    return _VECTOR(types.float32), generate


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of all lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _IR_TYPE])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(reduce, [ir.FloatType()(0), args[0]], fastmath=("reassoc",))

    return types.float32(_VECTOR), generate


@intrinsic
def maximum(typing: Any, first: Any, second: Any) -> Any:
    """The larger of two vectors' numbers, in each lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _VECTOR(_VECTOR, _VECTOR), generate


@intrinsic
def is_above(typing: Any, first: Any, second: Any) -> Any:
    """1 in each lane where the first vector is above the second, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered(">", *args), _IR_TYPE)

    return _VECTOR(_VECTOR, _VECTOR), generate


def _define(symbol: Any, instruction: str) -> None:
    """Give two vectors this operator. LLVM may fuse a product with a sum."""
    type_callable(symbol)(lambda typing: lambda first, second: _VECTOR if first == second == _VECTOR else None)
    lower_builtin(symbol, _Vector, _Vector)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args, flags=("contract",))
    )


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
