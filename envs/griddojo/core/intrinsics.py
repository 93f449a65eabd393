"""Machine operations that Numba has no name for. Only kernels may call them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

# From 2 KB on, glibc fills with `rep stosb`, which is slow to start and stalls the loads after it.
_FILL_PIECE = 1024

# In a kernel `int(x)` keeps a small integer small, and a constant keeps a type of its own. These do neither.
as_int: Callable[[Any], int] = np.int64  # type: ignore[assignment]
as_bool: Callable[[Any], bool] = np.bool_  # type: ignore[assignment]


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a non-zero word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def highest_bit(typing: Any, word: Any) -> Any:
    """The position of the highest set bit of a non-zero word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.xor(builder.ctlz(args[0], cgutils.true_bit), args[0].type(63))

    return types.int64(types.int64), generate


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    """How many bits of a word are set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), generate


def _array(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any]) -> Any:
    """A contiguous array over memory that it does not own."""
    size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    strides = [size] if len(shape) == 1 else [builder.mul(shape[1], size), size]
    array = context.make_array(array_type)(context, builder)
    populate_array(array, data, shape, strides, size, None)
    return array._getvalue()


@intrinsic(prefer_literal=True)
def scratch(typing: Any, length: Any, dtype: Any) -> Any:
    """An uninitialised array on the stack, valid until the caller returns. `length` must be a constant."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.get_data_type(array_type.dtype)
        data = cgutils.alloca_once(builder, item, length.literal_value)
        data.align = 64
        return _array(context, builder, array_type, data, [context.get_constant(types.intp, length.literal_value)])

    return array_type(length, dtype), generate


@intrinsic
def as_grid(typing: Any, flat: Any, rows: Any, cols: Any) -> Any:
    """A `(rows, cols)` view of the start of a contiguous array. Unlike `reshape`, this costs nothing."""
    if flat.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(flat)(context, builder, args[0])
        return _array(context, builder, signature.return_type, source.data, list(args[1:]))

    return flat.copy(ndim=2)(flat, types.intp, types.intp), generate


@intrinsic
def flatten(typing: Any, grid: Any) -> Any:
    """A one-dimensional view of a contiguous array."""
    if grid.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(grid)(context, builder, args[0])
        return _array(context, builder, signature.return_type, source.data, [source.nitems])

    return grid.copy(ndim=1)(grid), generate


@intrinsic
def copy_into(typing: Any, target: Any, source: Any) -> Any:
    """Copy `source` to the start of `target`, which is at least as long and does not overlap it."""
    if (target.dtype, target.layout, source.layout) != (source.dtype, "C", "C"):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into, out_of = (context.make_array(t)(context, builder, a) for t, a in zip(signature.args, args, strict=True))
        cgutils.raw_memcpy(builder, into.data, out_of.data, out_of.nitems, out_of.itemsize)
        return context.get_dummy_value()

    return types.void(target, source), generate


@intrinsic
def fill_bytes(typing: Any, target: Any, byte: Any) -> Any:
    """Set every byte of a contiguous array. Much faster, and quicker to compile, than `target[:] = 0`."""
    if target.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        data, size = builder.bitcast(array.data, cgutils.voidptr_t), builder.mul(array.nitems, array.itemsize)
        piece = size.type(_FILL_PIECE)
        with cgutils.for_range_slice(builder, size.type(0), size, piece) as (start, _):
            rest = builder.sub(size, start)
            length = builder.select(builder.icmp_signed("<", rest, piece), rest, piece)
            cgutils.memset(builder, builder.gep(data, [start]), length, args[1])
        return context.get_dummy_value()

    return types.void(target, types.int8), generate
