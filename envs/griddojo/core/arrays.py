"""Arrays for kernels: checks of the caller's, since kernels do not check bounds, and aligned ones of our own."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from griddojo.core.errors import InputError, Message

Array: TypeAlias = NDArray[Any]

_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> Array:
    """Zeros that start on a cache line, so that no vector lies on more of them than it must."""
    raw = np.zeros(np.dtype(dtype).itemsize * math.prod(shape) + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start - _CACHE_LINE].view(dtype).reshape(shape)


def aligned_record(dtype: DTypeLike) -> Any:
    """One record of `aligned_zeros`."""
    return aligned_zeros((1,), dtype)[0]


def as_numbers(what: str, value: Any) -> Array:
    """`value` as an array of bools, integers or floats. `what` names it in an error."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError("The rows of {what} must all have the same length.", what=Message(what)) from None
    if array.dtype.kind not in "biuf":
        raise InputError(
            "Expected whole numbers for {what}, not {kind} values.", what=Message(what), kind=array.dtype.name
        )
    return array


def check_range(what: str, array: Array, low: int, high: int) -> None:
    """Refuse an array that has a value below `low` or above `high`."""
    if array.size and (array.min() < low or array.max() > high):
        wrong = array[(array < low) | (array > high)][0]
        raise InputError(
            "Values in {what} must be from {low} to {high}, but one is {wrong}.",
            what=Message(what),
            low=low,
            high=high,
            wrong=wrong,
        )


def as_integers(what: str, value: Any, low: int, high: int, dtype: Any) -> Array:
    """`value` as a contiguous, writable array, all of whose entries lie from `low` to `high`."""
    array = as_numbers(what, value)
    if array.dtype.kind == "f" and not np.array_equal(array, np.round(array)):
        raise InputError("Expected whole numbers for {what}, not fractions or NaN.", what=Message(what))
    check_range(what, array, low, high)
    return np.require(array, dtype, ["C", "W"])


def as_int8(what: str, value: Any, low: int, high: int) -> Array:
    """`as_integers`, for int8."""
    return as_integers(what, value, low, high, np.int8)


def as_board(value: Any, shape: tuple[int, int], low: int, high: int) -> Array:
    """One board of this shape, as a flat copy."""
    board = as_int8("the board", value, low, high)
    if board.shape != shape:
        raise InputError(
            "The board must be {rows} rows of {columns}, but its shape is {shape}.",
            rows=shape[0],
            columns=shape[1],
            shape=board.shape,
        )
    return board.flatten()


def as_actions(value: Any, count: int) -> Array:
    """`count` actions as int64. Whether each is in range is for the kernel to say."""
    actions = as_numbers("the actions", value)
    if actions.shape != (count,):
        raise InputError(f"Expected {count} actions, one for each board, but their shape is {actions.shape}.")
    if actions.dtype.kind not in "iu" and count:
        raise InputError(f"Actions must be integers, not {actions.dtype.name}.")
    return actions.astype(np.int64)
