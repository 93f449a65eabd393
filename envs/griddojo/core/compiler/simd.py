"""Vector operations that Numba would not find by itself. LLVM maps them to any processor.

Only kernels may call them. They take contiguous arrays, and read or write a fixed number of entries from
each index that they are given, so arrays need that much room.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

SCAN = 64
STRIP = 8
PIECE = 16


def vector_at(context: Any, builder: Any, array_type: Any, array: Any, start: Any, lanes: int) -> Any:
    """For an intrinsic: a pointer to `lanes` elements of an array from `start` on, as one vector."""
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def repeat(builder: Any, value: Any, lanes: int) -> Any:
    """For an intrinsic: a vector with this value in every lane."""
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, lanes), None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), lanes), None))


@intrinsic
def at_least(typing: Any, values: Any, start: Any, bound: Any) -> Any:
    """An int64 whose bit `k` says that unsigned `values[start + k] >= bound`, for `k` below SCAN."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = builder.load(vector_at(context, builder, values, args[0], args[1], SCAN), align=1)
        passing = builder.icmp_unsigned(">=", vector, repeat(builder, args[2], SCAN))
        return builder.bitcast(passing, ir.IntType(SCAN))

    return types.int64(values, types.intp, values.dtype), generate


@intrinsic
def carry_through(typing: Any, target: Any, source: Any, masks: Any, width: Any, start: Any, step: Any) -> Any:
    """Carry STRIP columns of two `(len(masks), width)` tables down the rows, or up them if `step` is -1.

    `start` is the first of the columns. For each row, `carried` is written to `target`, or on the way up
    merged into it, and then `carried = carried & mask | source`.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        masks_array = context.make_array(masks)(context, builder, args[2])
        rows, (width, start, step) = masks_array.nitems, args[3:]
        upward = builder.icmp_signed("<", step, step.type(0))
        first_row = builder.select(upward, builder.add(rows, step), rows.type(0))
        word = context.get_data_type(target.dtype)
        slot = cgutils.alloca_once_value(builder, ir.Constant(ir.VectorType(word, STRIP), None))
        with cgutils.for_range(builder, rows) as loop:
            row = builder.add(first_row, builder.mul(loop.index, step))
            index, carried = builder.add(start, builder.mul(row, width)), builder.load(slot)
            into = vector_at(context, builder, target, args[0], index, STRIP)
            added = builder.load(vector_at(context, builder, source, args[1], index, STRIP), align=1)
            mask = repeat(builder, builder.load(builder.gep(masks_array.data, [row])), STRIP)
            builder.store(
                builder.select(upward, builder.or_(builder.load(into, align=1), carried), carried), into, align=1
            )
            builder.store(builder.or_(builder.and_(carried, mask), added), slot)
        return context.get_dummy_value()

    return types.void(target, source, masks, types.intp, types.intp, types.intp), generate


def _piecewise(target: Any, source: Any, operation: Callable[[Any, Any, Any], Any]) -> Any:
    """An intrinsic that maps bytes. The last piece overlaps the others, so no slow loop is left over."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = context.make_array(source)(context, builder, args[1]).nitems

        def write(start: Any, lanes: int) -> None:
            piece = builder.load(vector_at(context, builder, source, args[1], start, lanes), align=1)
            into = vector_at(context, builder, target, args[0], start, lanes)
            builder.store(operation(builder, piece, repeat(builder, args[2], lanes)), into, align=1)

        last = builder.sub(count, count.type(PIECE))
        with builder.if_else(builder.icmp_signed("<", last, count.type(0)), likely=False) as (short, long):
            with short, cgutils.for_range(builder, count) as loop:
                write(loop.index, 1)
            with long:
                with cgutils.for_range_slice(builder, count.type(0), last, count.type(PIECE)) as (start, _):
                    write(start, PIECE)
                write(last, PIECE)
        return context.get_dummy_value()

    return types.void(target, source, types.int8), generate


@intrinsic
def write_equal(typing: Any, target: Any, source: Any, value: Any) -> Any:
    """`target[k] = source[k] == value`, for each of the bytes in `source`."""
    return _piecewise(target, source, lambda builder, a, b: builder.zext(builder.icmp_signed("==", a, b), a.type))


@intrinsic
def write_signed(typing: Any, target: Any, source: Any, sign: Any) -> Any:
    """`target[k] = source[k] * sign`, likewise. `sign` is 1 or -1."""

    def signed(builder: Any, piece: Any, signs: Any) -> Any:
        flips = builder.ashr(signs, ir.Constant(signs.type, [7] * signs.type.count))
        return builder.sub(builder.xor(piece, flips), flips)

    return _piecewise(target, source, signed)


@intrinsic
def keep_scalar(typing: Any) -> Any:
    """Stop LLVM from vectorising the loop that calls this. Gathers and scatters are slower than plain code."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
        return context.get_dummy_value()

    return types.void(), generate
