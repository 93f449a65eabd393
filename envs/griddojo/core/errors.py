"""The library's errors, and the checks that raise them with a cause and a remedy."""

import difflib
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np


class GriddojoError(Exception):
    """An error whose message is meant for the user. Commands print it without a traceback."""


class InputError(GriddojoError, ValueError):
    """An argument, name, board or file is not valid."""


class IllegalActionError(InputError):
    """An action is inside the action space, but the mask does not offer it."""


class ForfeitError(GriddojoError):
    """Raised by an agent's `act` to give up the game in hand, with the reason."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """An error that names the nearest valid choice, and then all of them."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    listed = f"Choose from: {', '.join(by_lower.values())}." if by_lower else "There are none to choose from."
    return InputError(f"Unknown {what} {name!r}.{hint} {listed}")


def check_choice(what: str, value: Any, choices: Iterable[str]) -> str:
    """`value`, if it is one of `choices`. Like each check here, it raises an `InputError` that names `what`."""
    choices = tuple(choices)
    if not isinstance(value, str) or value not in choices:
        raise unknown(what, value, choices)
    return value


def check_names(what: str, names: Iterable[str], choices: Iterable[str]) -> None:
    """Refuse the first of `names` that is not one of `choices`."""
    choices = tuple(choices)
    for name in names:
        check_choice(what, name, choices)


def check_int(what: str, value: Any, low: int, high: float = math.inf) -> int:
    """`value` as an int, if it is a Python or NumPy integer from `low` to `high`."""
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{what} must be a whole number {span}, not {value!r}.")
    if not low <= int(value) <= high:
        nearest = low if int(value) < low else high
        raise InputError(f"{what} must be a whole number {span}, not {value}. The nearest is {nearest}.")
    return int(value)


def check_number(what: str, value: Any, low: float, high: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from `low` to `high`."""
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_real and math.isfinite(value) and low <= value <= high):
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{what} must be a number {span}, not {value!r}.")
    return float(value)


def check_flag(what: str, value: Any) -> bool:
    """`value` as a bool, if it is a Python or NumPy bool."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} must be True or False, not {value!r}.")
    return bool(value)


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
