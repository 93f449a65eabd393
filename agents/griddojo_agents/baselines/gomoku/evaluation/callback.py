"""A user's function in place of an evaluator's value. It is called through an address, so it compiles no search."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, is_jitted

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.intrinsics import as_int
from griddojo.core.jit import subroutine
from griddojo.gomoku.rules import BLACK
from griddojo_agents.baselines.gomoku.evaluation.scores import MAX_EVALUATION, SCORE_SCALE
from griddojo_agents.baselines.gomoku.position.workspace import Workspace

#: `evaluation(board, to_play)`: the result that the side to move expects, from -1 to 1.
Evaluation = Callable[[Array, int], float]

_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(ctypes.c_int8), ctypes.c_int64, ctypes.c_int64)
_SIGNATURE = numba.float64(types.CPointer(numba.int8), numba.int64, numba.int64)


@subroutine
def function_score(w: Workspace) -> int:
    """Its value as a score. What is no value stops the search, and is kept for `Callback.check`."""
    value = _call_evaluation(w.evaluation_address, w.grid, w.size, BLACK - 2 * w.side)
    if not -1 <= value <= 1:
        w.evaluation_failed, w.refused_value, w.stop[0] = True, value, True
        return 0
    return as_int(np.rint(min(MAX_EVALUATION, max(-MAX_EVALUATION, 2 * SCORE_SCALE * math.atanh(value)))))


@intrinsic
def _call_evaluation(typing: Any, address: Any, cells: Any, size: Any, colour: Any) -> Any:
    """Call the C function `double f(int8 *cells, int64 size, int64 colour)` at this address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(cells)(context, builder, args[1]).data
        function = ir.FunctionType(ir.DoubleType(), [data.type, args[2].type, args[3].type])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), [data, args[2], args[3]])

    return types.float64(types.int64, cells, types.int64, types.int64), generate


class Callback:
    """An evaluation as a C function at `address`. One that Numba has compiled is called without Python."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._errors: list[BaseException] = []
        self._function = _compiled(evaluation) if is_jitted(evaluation) else _interpreted(evaluation, self._errors)
        self.address = ctypes.cast(getattr(self._function, "ctypes", self._function), ctypes.c_void_p).value

    def check(self, w: Workspace) -> None:
        """After a search, raise whatever went wrong in the evaluation. No exception can pass through a kernel."""
        failed, w["evaluation_failed"] = w["evaluation_failed"], False
        errors, self._errors[:] = self._errors.copy(), []
        if errors:
            raise errors[0]
        if failed:
            cause = " A compiled one that raises counts as nan." if math.isnan(w["refused_value"]) else ""
            raise InputError(f"An evaluation must return a number from -1 to 1, not {w['refused_value']:g}.{cause}")


def _compiled(evaluation: Evaluation) -> Any:
    def call(cells: Any, size: int, colour: int) -> float:
        try:
            return evaluation(numba.carray(cells, (size, size)).copy(), colour)
        except Exception:
            return math.nan

    return numba.cfunc(_SIGNATURE)(call)


def _interpreted(evaluation: Evaluation, errors: list[BaseException]) -> Any:
    def call(cells: Any, size: int, colour: int) -> float:
        try:
            return float(evaluation(np.ctypeslib.as_array(cells, (size, size)).copy(), colour))
        except BaseException as error:
            errors.append(error)
            return math.nan

    return _C_FUNCTION(call)
