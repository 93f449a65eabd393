"""Checks of env arguments that are more than one number or one word."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from griddojo.core.errors import InputError, check_int, unknown


class UnknownArgumentError(InputError, TypeError):
    """An env has no such argument. TorchRL drops its own extra arguments only on a `TypeError` in Python's words."""


def check_arguments(names: Iterable[str], choices: Iterable[str]) -> None:
    """Refuse the first of `names` that is not among `choices`, and suggest the nearest."""
    choices = tuple(choices)
    for name in names:
        if name not in choices:
            cause = unknown("argument", name, choices)
            raise UnknownArgumentError(f"{cause} (The env got an unexpected keyword argument {name!r}.)")


def as_items(value: Any) -> list[Any] | None:
    """The items of a list, a tuple or an array, or None for any other value."""
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return list(value) if is_sequence else None


def check_int_or_pair(what: str, value: Any, low: int, high: int, pair: str) -> int | tuple[int, int]:
    """One whole number within the bounds, or two. `pair` says what the two are, as in "(width, height)"."""
    if (items := as_items(value)) is None:
        return check_int(what, value, low, high)
    if len(items) != 2:
        raise InputError(f"{what} is one number or {pair}, not {value!r}.")
    return check_int(what, items[0], low, high), check_int(what, items[1], low, high)


def check_keys(value: Any) -> tuple[str, str] | None:
    """The value of `observation_keys`."""
    if value is None:
        return None
    items = as_items(value) or []
    if len(items) != 2 or not all(isinstance(key, str) and key for key in items) or items[0] == items[1]:
        raise InputError(f"observation_keys must be two different names, such as ('obs', 'mask'), not {value!r}.")
    return str(items[0]), str(items[1])
