"""The library's errors, and the checks that raise them with a cause and a remedy."""

import difflib
import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np


class Message(str):
    """English words that keep the template and the arguments that made them, so that they can be translated.

    The template is for `str.format`, as in `Message("Move {number} is on a stone.", number=3)`. Without arguments it
    is plain text, braces and all. An argument that is a message, or one of the library's errors, is translated with
    it. Any other argument stays as it is, so that is where a user's own text belongs.
    """

    template: str
    arguments: dict[str, Any]

    def __new__(cls, template: object, /, **arguments: object) -> "Message":
        if isinstance(template, Message | GriddojoError) and not arguments:
            return template if isinstance(template, Message) else template.message
        kept = {name: _kept(value) for name, value in arguments.items()}
        message = super().__new__(cls, str(template).format(**kept) if kept else template)
        message.template, message.arguments = str(template), kept
        return message


class _Shown(str):
    """How a value prints. Unlike the value, it never changes and can always be pickled."""

    representation: str

    def __repr__(self) -> str:
        return self.representation


def _kept(value: object) -> object:
    if isinstance(value, GriddojoError):
        return value.message
    if isinstance(value, str | numbers.Number):
        return value
    shown = _Shown(value)
    shown.representation = repr(value)
    return shown


class GriddojoError(Exception):
    """An error whose message is meant for the user. Commands print it without a traceback.

    It takes plain text, or a template and its arguments, as in `InputError("{name} is taken.", name=name)`.
    """

    def __init__(self, template: object = "", /, **arguments: object) -> None:
        super().__init__(Message(template, **arguments))

    @property
    def message(self) -> Message:
        """What it says, with the template and the arguments."""
        return Message(self.args[0])


class InputError(GriddojoError, ValueError):
    """An argument, name, board or file is not valid."""


class IllegalActionError(InputError):
    """An action is inside the action space, but the mask does not offer it."""


class ForfeitError(GriddojoError):
    """Raised by an agent's `act` to give up the game in hand, with the reason."""


def reason(error: BaseException) -> Message:
    """What any error says, as a message. The system's errors give their bare cause, such as "Permission denied"."""
    return Message(getattr(error, "strerror", None) or error)


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """An error that names the nearest valid choice, and then all of them."""
    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    cause = Message("Unknown {what} {name!r}.", what=Message(what), name=name)
    if nearest:
        cause = Message("{cause} Did you mean {nearest!r}?", cause=cause, nearest=by_lower[nearest[0]])
    if not by_lower:
        return InputError("{cause} There are none to choose from.", cause=cause)
    return InputError("{cause} Choose from: {choices}.", cause=cause, choices=", ".join(by_lower.values()))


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
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if is_whole and low <= int(value) <= high:
        return int(value)
    span = _span(str(low), None if high == math.inf else f"{high:,}")
    given = int(value) if is_whole else value
    fault = InputError(
        "{what} must be a whole number {span}, not {given!r}.", what=Message(what), span=span, given=given
    )
    if is_whole:
        raise InputError("{cause} The nearest is {nearest}.", cause=fault, nearest=low if given < low else high)
    raise fault


def check_number(what: str, value: Any, low: float, high: float = math.inf) -> float:
    """`value` as a float, if it is a finite number from `low` to `high`."""
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_real and math.isfinite(value) and low <= value <= high):
        span = _span(f"{low:g}", None if high == math.inf else f"{high:g}")
        raise InputError("{what} must be a number {span}, not {value!r}.", what=Message(what), span=span, value=value)
    return float(value)


def _span(low: str, high: str | None) -> Message:
    return (
        Message("of at least {low}", low=low) if high is None else Message("from {low} to {high}", low=low, high=high)
    )


def check_flag(what: str, value: Any) -> bool:
    """`value` as a bool, if it is a Python or NumPy bool."""
    if not isinstance(value, bool | np.bool_):
        raise InputError("{what} must be True or False, not {value!r}.", what=Message(what), value=value)
    return bool(value)


class UnknownArgumentError(InputError, TypeError):
    """An env has no such argument. TorchRL drops its own extra arguments only on a `TypeError` in Python's words."""


def check_arguments(names: Iterable[str], choices: Iterable[str]) -> None:
    """Refuse the first of `names` that is not among `choices`, and suggest the nearest."""
    choices = tuple(choices)
    for name in names:
        if name not in choices:
            cause = unknown("argument", name, choices)
            raise UnknownArgumentError(
                "{cause} (The env got an unexpected keyword argument {name!r}.)", cause=cause, name=name
            )


def as_items(value: Any) -> list[Any] | None:
    """The items of a list, a tuple or an array, or None for any other value."""
    is_sequence = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return list(value) if is_sequence else None


def check_int_or_pair(what: str, value: Any, low: int, high: int, pair: str) -> int | tuple[int, int]:
    """One whole number within the bounds, or two. `pair` says what the two are, as in "(width, height)"."""
    if (items := as_items(value)) is None:
        return check_int(what, value, low, high)
    if len(items) != 2:
        raise InputError("{what} is one number or {pair}, not {value!r}.", what=what, pair=pair, value=value)
    return check_int(what, items[0], low, high), check_int(what, items[1], low, high)


def check_keys(value: Any) -> tuple[str, str] | None:
    """The value of `observation_keys`."""
    if value is None:
        return None
    items = as_items(value) or []
    if len(items) != 2 or not all(isinstance(key, str) and key for key in items) or items[0] == items[1]:
        raise InputError(
            "observation_keys must be two different names, such as ('obs', 'mask'), not {value!r}.", value=value
        )
    return str(items[0]), str(items[1])


def describe(error: BaseException) -> Message:
    """An error in words for a user. Ours are already that; others keep their type's name."""
    if isinstance(error, GriddojoError):
        return error.message
    if isinstance(error, OSError) and error.strerror and error.filename:
        return Message("{place}: {cause}.", place=error.filename, cause=reason(error))
    if isinstance(error, OSError) and error.strerror:
        return reason(error)
    return Message(f"{type(error).__name__}: {error}".rstrip(": "))
