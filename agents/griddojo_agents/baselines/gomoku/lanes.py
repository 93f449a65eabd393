"""The vector operation behind the engine's evaluation. Only kernels may call it."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from griddojo.core.simd import vector_at

LANES = 32


@intrinsic
def exchange_rows(typing: Any, total: Any, table: Any, added: Any, removed: Any) -> Any:
    """`total += table[added] - table[removed]`, for rows of LANES int16 values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def row(index: Any) -> Any:
            start = builder.mul(index, index.type(LANES))
            return builder.load(vector_at(context, builder, table, args[1], start, LANES), align=2)

        target = vector_at(context, builder, total, args[0], args[2].type(0), LANES)
        change = builder.sub(row(args[2]), row(args[3]))
        builder.store(builder.add(builder.load(target, align=2), change), target, align=2)
        return context.get_dummy_value()

    return types.void(total, table, types.intp, types.intp), generate
