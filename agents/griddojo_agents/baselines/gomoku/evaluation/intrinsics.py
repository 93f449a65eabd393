"""The machine operations behind the engine's evaluation. Only kernels may call them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from griddojo.core.compiler.simd import vector_at

FEATURE_WIDTH = 32


@intrinsic
def exchange_rows(typing: Any, total: Any, table: Any, added: Any, removed: Any) -> Any:
    """`total += table[added] - table[removed]`, for rows of FEATURE_WIDTH int16 values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def row(index: Any) -> Any:
            start = builder.mul(index, index.type(FEATURE_WIDTH))
            return builder.load(vector_at(context, builder, table, args[1], start, FEATURE_WIDTH), align=2)

        target = vector_at(context, builder, total, args[0], args[2].type(0), FEATURE_WIDTH)
        change = builder.sub(row(args[2]), row(args[3]))
        builder.store(builder.add(builder.load(target, align=2), change), target, align=2)
        return context.get_dummy_value()

    return types.void(total, table, types.intp, types.intp), generate


@intrinsic
def call_evaluation(typing: Any, address: Any, cells: Any, size: Any, colour: Any) -> Any:
    """Call the C function `double f(int8 *cells, int64 size, int64 colour)` at this address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(cells)(context, builder, args[1]).data
        function = ir.FunctionType(ir.DoubleType(), [data.type, args[2].type, args[3].type])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), [data, args[2], args[3]])

    return types.float64(types.int64, cells, types.int64, types.int64), generate
