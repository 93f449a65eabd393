"""Agent names, such as `threat:2`, `astar:weight=2` or `runs/a,checkpoint=best,label=mine`."""

import ast
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from griddojo import InputError

_LAST_OPTION = re.compile(r"(?P<rest>.*)(?P<separator>[,:])\s*(?P<key>[A-Za-z_]\w*)=(?P<value>[^,]*)", re.DOTALL)
_PROGRAM = re.compile(r"^\s*(python|gomocup):|[,:]\s*trust=")
_WORDS = {"true": True, "false": False, "null": None}


class AgentName(NamedTuple):
    head: str  # all before the options
    options: dict[str, Any]
    label: str


def parse_name(name: str | os.PathLike[str]) -> AgentName:
    """Split trailing `key=value` pairs off. A path object, or the text of an existing path, is taken whole."""
    text = os.fspath(name)
    if isinstance(name, os.PathLike):
        return AgentName(os.path.join(os.curdir, text), {}, text)  # noqa: PTH118 - pathlib drops the "./"
    head, texts = text.strip(), dict[str, str]()
    while not os.path.exists(os.path.expanduser(head)) and (match := _LAST_OPTION.fullmatch(head)):  # noqa: PTH110, PTH111
        if match["key"] in texts:
            raise InputError(f"The option {match['key']!r} is given twice in {text!r}.")
        head, texts[match["key"]] = match["rest"], match["value"].strip()
        if match["separator"] == ":":
            break
    label = texts.pop("label", text)
    return AgentName(head, {key: parse_value(value) for key, value in reversed(texts.items())}, label)


def check_trusted(value: Any, source: object, trust: bool) -> None:
    """Refuse data from a file if any text in it, however deeply nested, names an agent that is a program."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            check_trusted(item, source, trust)
    elif isinstance(value, str) and _PROGRAM.search(value) and not trust:
        raise InputError(f"{source} names the agent {value!r}, which runs a program. If you trust it, add --trust.")


def parse_value(text: str) -> Any:
    """A number, True, False, None, a list or a quoted string, as in Python or TOML. Anything else is text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def parse_assignments(texts: list[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts from a command line."""
    values = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"Expected KEY=VALUE, such as size=9, not {text!r}.")
        values[key.strip()] = parse_value(value.strip())
    return values
