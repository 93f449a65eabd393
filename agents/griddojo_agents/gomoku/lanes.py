"""Two vector operations that Numba would not find by itself. Only kernels may call them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 32
SCAN = 64

_WORD = ir.IntType(16)


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, start: Any, lanes: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), ir.VectorType(_WORD, lanes).as_pointer())


@intrinsic
def at_least(typing: Any, words: Any, start: Any, bound: Any) -> Any:
    """An int64 whose bit `k` says that uint16 `words[start + k] >= bound`, for the SCAN values of `k`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = builder.load(_vector_at(context, builder, words, args[0], args[1], SCAN), align=2)
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), SCAN), None)
        first = builder.insert_element(ir.Constant(vector.type, None), args[2], ir.IntType(32)(0))
        passing = builder.icmp_unsigned(">=", vector, builder.shuffle_vector(first, first, zeros))
        return builder.bitcast(passing, ir.IntType(SCAN))

    return types.int64(words, types.intp, types.uint16), generate


@intrinsic
def exchange_rows(typing: Any, total: Any, table: Any, added: Any, removed: Any) -> Any:
    """`total += table[added] - table[removed]`, for rows of LANES int16 values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def row(index: Any) -> Any:
            start = builder.mul(index, index.type(LANES))
            return builder.load(_vector_at(context, builder, table, args[1], start, LANES), align=2)

        target = _vector_at(context, builder, total, args[0], args[2].type(0), LANES)
        change = builder.sub(row(args[2]), row(args[3]))
        builder.store(builder.add(builder.load(target, align=2), change), target, align=2)
        return context.get_dummy_value()

    return types.void(total, table, types.intp, types.intp), generate
