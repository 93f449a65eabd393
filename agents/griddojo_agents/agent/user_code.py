"""Finds the function or class behind `python:MODULE:NAME`, which names a user's agent, network or algorithm."""

import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any

from griddojo import InputError
from griddojo.core.errors import Message, unknown

PYTHON = "python:"


def split_python_name(name: str, what: str) -> tuple[str, str]:
    """The module and the name in it. This imports nothing. `what` is "agent", "network" or "algorithm"."""
    parts = name.split(":")[1:]
    if len(parts) != 2 or not all(word.isidentifier() for word in [*parts[0].split("."), parts[1]]):
        raise InputError(
            "Write your own {what} as python:MODULE:NAME, such as python:mine:{example}, not {name!r}.",
            what=what,
            example=what.title(),
            name=name,
        )
    return parts[0], parts[1]


def import_callable(name: str, what: str) -> Callable[..., Any]:
    """Import the module, from an installed package or from the current folder, and return the callable in it."""
    module_name, attribute = split_python_name(name, what)
    if "" not in sys.path:  # an installed command does not look in the current folder by itself
        sys.path.append("")
    importlib.invalidate_caches()  # the file may have been written a moment ago
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            "Cannot import {module!r}: {cause}. Run from its folder, or install it.", module=module_name, cause=error
        ) from None
    if not callable(found := getattr(module, attribute, None)):
        raise unknown(
            Message("name in {module}", module=module_name),
            attribute,
            [n for n, value in vars(module).items() if callable(value)],
        )
    return found


def check_call(name: str, function: Callable[..., Any], arguments: Mapping[str, Any], /, **options: Any) -> None:
    """Explain why the values of `arguments`, and `options`, do not fit `function`."""
    try:
        inspect.signature(function).bind(*arguments.values(), **options)
    except TypeError as error:
        call = ", ".join([*arguments, *(f"{option}=..." for option in options)])
        raise InputError(
            "{name} cannot be called as {call}: {cause}.",
            name=name,
            call=f"{name.rpartition(':')[2]}({call})",
            cause=error,
        ) from None


def call_checked(name: str, function: Callable[..., Any], arguments: Mapping[str, Any], /, **options: Any) -> Any:
    """Call `function` with the values of `arguments` and with `options`, after `check_call`."""
    check_call(name, function, arguments, **options)
    return function(*arguments.values(), **options)
