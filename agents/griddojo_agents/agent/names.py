"""Agent names, such as `threat:2`, `astar:weight=2` or `runs/a,checkpoint=best,label=mine`."""

import ast
import os
import re
import threading
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from griddojo import InputError
from griddojo.core.lines import plain
from griddojo.core.paths import user_path

LLM = "llm:"

_COMMAS = ",\N{FULLWIDTH COMMA}"
_KEY = r"\s*+([A-Za-z_]\w*+)\s*+="
_FIRST_OPTION = re.compile(f"[:{_COMMAS}]{_KEY}")
_OPTION = re.compile(rf"""{_KEY}\s*+("[^"]*"|'[^']*'|.*?)\s*(?:[{_COMMAS}](?={_KEY})|\Z)""", re.DOTALL)
_PROGRAM = re.compile(rf"^\s*(python|gomocup):|[:{_COMMAS}]\s*trust\s*=")
_SERVER = re.compile(rf"\s*{LLM}")
#: The options of an `llm:` agent that say how its server is asked, and so cannot change how it plays.
_CONNECTION_OPTIONS = ("concurrency", "timeout", "max_retries", "key_env")
_WORDS = {"true": True, "false": False, "null": None}

_parsing = threading.Lock()  # `catch_warnings` changes the filters of all threads


class AgentName(NamedTuple):
    """The parts of an agent's name. `label` is what tables call the agent."""

    head: str  # all before the options
    options: dict[str, Any]
    label: str


def parse_name(name: str | os.PathLike[str]) -> AgentName:
    """Split trailing `key=value` pairs off. A path object, or the text of an existing path, is taken whole."""
    text = os.fspath(name)
    if isinstance(name, os.PathLike):
        return AgentName(os.path.join(os.curdir, user_path(name)), {}, text)  # noqa: PTH118 - pathlib drops the "./"
    end = _end_of_head(text := text.strip())
    texts = dict[str, str]()
    for match in _OPTION.finditer(text, end + 1):
        key, value = match[1], match[2]
        if key in texts:
            raise InputError(f"The option {key!r} is given twice in {text!r}.")
        if set(value) & set(_COMMAS) and value[0] not in "\"'[({" and not _exists(value):
            raise InputError(f"In {text!r}, a comma is followed by no key=value. Put a value with a comma in quotes.")
        texts[key] = value
    label = re.sub(r"""^(["'])(.*)\1$""", r"\2", texts.pop("label")) if "label" in texts else os.fspath(name)
    head = text[:end] if _exists(text[:end]) else text[:end].rstrip()
    return AgentName(head, {key: parse_value(value) for key, value in texts.items()}, label)


def absolute_name(name: str) -> str:
    """The name with the path in it made absolute, so that it names the same agent from any folder."""
    from griddojo_agents.agent.registry import BUILT_INS  # which imports this module

    head = parse_name(name).head
    path = head.removeprefix("gomocup:")
    if head in BUILT_INS or not (path and _exists(path)):
        return name
    return name.strip().replace(head, head.removesuffix(path) + str(user_path(path).absolute()), 1)


def label_of(agent: Any) -> str:
    """What tables and files call an agent that is an object: its `label`, or else its class."""
    return str(getattr(agent, "label", type(agent).__name__))


def name_to_compare(name: str) -> str:
    """The name as a folder that can be resumed holds it: without options that may differ when the work goes on."""
    if not _SERVER.match(name):
        return name
    end = _end_of_head(name := name.strip())
    kept = (
        f"{match[1]}={match[2]}" for match in _OPTION.finditer(name, end + 1) if match[1] not in _CONNECTION_OPTIONS
    )
    return ",".join([name[:end], *kept])


def _end_of_head(text: str) -> int:
    """At the first option, unless a path that exists reaches further. Built-in names win over paths."""
    from griddojo_agents.agent.registry import BUILT_INS  # which imports this module

    ends = [*(match.start() for match in _FIRST_OPTION.finditer(text)), len(text)]
    if text[: ends[0]] in BUILT_INS:
        return ends[0]
    return next((end for end in reversed(ends) if _exists(text[:end].removeprefix("gomocup:"))), ends[0])


def _exists(path: str) -> bool:
    return "\0" not in path and os.path.exists(user_path(path))  # noqa: PTH110 - Path's may raise


def check_trusted(value: Any, source: object, trust: bool) -> None:
    """Refuse data from a file if any text in it, however deeply nested, names a program or a server."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            check_trusted(item, source, trust)
    elif isinstance(value, str) and _PROGRAM.search(value) and not trust:
        raise InputError(f"{source} names {value!r}, which runs a program. If you trust it, add --trust.")
    elif isinstance(value, str) and _SERVER.match(value) and not trust:
        raise InputError(f"{source} names {value!r}, which contacts a server. If you trust it, add --trust.")


def parse_value(text: str) -> Any:
    """A number, True, False, None, a list or a quoted string, as in Python or TOML. Anything else is text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    source = plain(text) if re.fullmatch(r"[-+0-9.,\[\] ]+", plain(text)) else text
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):  # about what is odd in Python, such as a Windows path
            value = ast.literal_eval(f"({source})")  # so that a "#" hides the bracket, and starts no comment
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text
    return value if text.strip() and isinstance(value, str | int | float | list | tuple | dict | None) else text


def format_value(value: Any) -> str:
    """The text that `parse_value` reads as this value."""
    return value if isinstance(value, str) and value and parse_value(value) == value == value.strip() else repr(value)


def parse_assignments(texts: list[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts from a command line."""
    values = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"Expected KEY=VALUE, such as size=9, not {text!r}.")
        values[key.strip()] = parse_value(value.strip())
    return values
