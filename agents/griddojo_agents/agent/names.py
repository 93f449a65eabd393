"""Agent names, such as `threat:2`, `astar:weight=2` or `runs/a,checkpoint=best,label=mine`."""

import ast
import json
import os
import re
import threading
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from griddojo import InputError
from griddojo.core.errors import Message
from griddojo.files.lines import plain
from griddojo.files.paths import user_path
from griddojo_agents.agent.baselines import games_played_by
from griddojo_agents.agent.keys import has_hidden, hidden, keys_in, without_keys, without_texts
from griddojo_agents.agent.kinds import BUILT_IN, FILE, HUB, KINDS, LLM, Kind
from griddojo_agents.runtime.trust import is_trusting

_COMMAS = ",\N{FULLWIDTH COMMA}"
_KEY = r"\s*+([A-Za-z_]\w*+)\s*+="
_FIRST_OPTION = re.compile(f"[:{_COMMAS}]{_KEY}")
_TABLE = r"""\{(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|[^"'])*?\}"""  # whose texts may hold what looks like an option
_OPTION = re.compile(rf"""{_KEY}\s*+("[^"]*"|'[^']*'|{_TABLE}|.*?)\s*(?:[{_COMMAS}](?={_KEY})|\Z)""", re.DOTALL)
_TRUST_OPTION = re.compile(rf"[:{_COMMAS}]\s*trust\s*=")
_NO_MODEL = re.compile(rf"llm[:{_COMMAS}](.*[{_COMMAS}])?\s*url\s*=", re.DOTALL)
#: The options of an `llm:` agent that say how its server is asked, and so cannot change how it plays.
_CONNECTION_OPTIONS = ("concurrency", "timeout", "max_retries", "key_env")
#: What an `llm:` agent's options look like when they hold no key.
_PLAIN_OPTION = re.compile(r"[a-z_]{1,20}=([A-Za-z]{0,10}|[-+.0-9e]{1,12})")
_PLAIN_URL = re.compile(rf"https?://[^\s@?#;={_COMMAS}]*")
_AFTER_MODEL = re.compile(rf"(?:[;{_COMMAS}]|\s[^\s=]*+\s*+=).*", re.DOTALL)
_USE_KEY_ENV = Message("A key belongs in an environment variable, which key_env=NAME names.")
_WORDS = {"true": True, "false": False, "null": None}

_parsing = threading.Lock()  # `catch_warnings` changes the filters of all threads


class AgentName(NamedTuple):
    """The parts of an agent's name. `label` is what tables call the agent, and holds no key."""

    head: str  # all before the options, and for a name on the Hub its revision, as in `hf:USER/REPO@v1`
    options: dict[str, Any]
    label: str

    @property
    def kind(self) -> Kind:
        """Built-in names win over paths."""
        if self.head == "llm" and "url" in self.options:  # whose model has been left out
            return LLM
        kind = _kind_by_prefix(self.head)
        return BUILT_IN if kind is FILE and games_played_by(self.head) else kind

    @property
    def target(self) -> str:
        """What follows the prefix: a baseline, a path, a model or `MODULE:NAME`."""
        return self.head[len(self.kind.prefix) :]

    @property
    def path(self) -> Path | None:
        """The run folder or the file of a network, if there is one."""
        locate = self.kind.locate
        return path if locate and self.head and _exists(str(path := locate(self.target))) else None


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
            raise InputError("The option {key!r} is given twice in {name!r}.", key=key, name=public_name(text))
        if set(value) & set(_COMMAS) and value[0] not in "\"'[({" and not _exists(value):
            raise InputError(
                "In {name!r}, a comma is followed by no key=value. Put a value with a comma in quotes.",
                name=public_name(text),
            )
        texts[key] = value
    given = texts.pop("label", None)
    label = public_name(name) if given is None else without_keys(_unquoted(given))
    head = text[:end] if _exists(text[:end]) else text[:end].rstrip()
    if "revision" in texts and _kind_by_prefix(head) is HUB:
        head += f"@{_unquoted(texts.pop('revision'))}"  # as text, for 1.10 is another tag than 1.1
    return AgentName(head, {key: parse_value(value) for key, value in texts.items()}, label)


def _unquoted(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text)


def full_name(head: str, options: Mapping[str, Any], label: str = "") -> str:
    """The name that has these parts."""
    quoted = label and ',label="{}"'.format(label.replace('"', "'"))
    return head + "".join(f",{key}={format_value(value)}" for key, value in options.items()) + quoted


def pinned_name(name: str) -> str:
    """A name on the Hub with the commit that it stands for now, and so with the same weights for good."""
    if (parsed := parse_name(name)).kind is not HUB or (path := parsed.path) is None:
        return name
    return full_name(parsed.head.partition("@")[0], {"revision": path.parent.name, **parsed.options}, parsed.label)


def public_name(name: str) -> str:
    """The name as it may be shown, also if it is malformed. A digest stands for each part that may be a key."""
    kind, end = _kind_by_prefix(text := name.strip()), _end_of_head(text)
    is_server = kind.contacts_server
    head = _AFTER_MODEL.sub(lambda rest: f" {hidden(rest[0])}", text[:end]) if is_server else text[:end]
    options = _OPTION.sub(lambda option: _public_option(option, is_server), text[end + 1 :])
    shown = (head if _names_path(head) else without_keys(head)) + text[end : end + 1] + options
    return name if shown == text else shown


def _public_option(option: re.Match[str], is_server: bool) -> str:
    key, text, value = option[1], option[2], parse_value(option[2])
    if key == "label":
        shown = without_keys(text) if text[:1] in "\"'" or not set(text) & set(_COMMAS) else hidden(text)
    elif is_server and key == "extra" and isinstance(value, dict):
        shown = without_texts(value) or text
    elif keys_in(value, key) or (is_server and not _is_plain(key, str(value))):
        shown = hidden(text)
    else:
        shown = text
    if shown == text:
        return option[0]
    is_name = not is_server or re.fullmatch("[A-Za-z_]{1,20}", key)  # a key in Base64 ends with "=" too
    return f"{key if is_name else 'option'}={shown}{option.string[option.end(2) : option.end()]}"


def _is_plain(key: str, value: str) -> bool:
    if key == "key_env":
        return value in os.environ
    return bool(_PLAIN_URL.fullmatch(value) if key == "url" else _PLAIN_OPTION.fullmatch(f"{key}={value}"))


def check_no_key(name: str) -> None:
    """Refuse an `llm:` name that has more than a model and settings, before another error can repeat a part of it."""
    head, options, _ = parse_name(name)
    if _AFTER_MODEL.search(head) or not head.isprintable():
        raise InputError(
            "In {name!r}, the model's name is followed by no key=value. {remedy}",
            name=public_name(name),
            remedy=_USE_KEY_ENV,
        )
    for key, value in options.items():
        if key not in ("url", "key_env", "extra") and (keys_in(value, key) or not _is_plain(key, str(value))):
            raise InputError(
                "In {name!r}, what *** stands for is no setting. {remedy}", name=public_name(name), remedy=_USE_KEY_ENV
            )
    if has_hidden(name):
        raise InputError(
            "A part of {name!r} was hidden as ***. Give the name as it was first typed.", name=public_name(name)
        )


def absolute_name(name: str) -> str:
    """The name as a recipe or a saved game stores it: with its path made absolute, and refused if it holds a key."""
    parsed = parse_name(name)
    if _kind_by_prefix(name).contacts_server:
        check_no_key(name)
    if keys_in(parsed.options):
        raise InputError(
            "{name!r} would be saved with the key that it holds. {remedy}", name=public_name(name), remedy=_USE_KEY_ENV
        )
    if not (parsed.kind.has_path and parsed.target and _exists(parsed.target)):
        return name
    return name.strip().replace(parsed.head, parsed.kind.prefix + str(user_path(parsed.target).absolute()), 1)


def label_of(agent: Any) -> str:
    """What tables and files call an agent that is an object: its `label`, or else its class."""
    return str(getattr(agent, "label", type(agent).__name__))


def name_to_compare(name: str) -> str:
    """The `public_name` as a folder holds it: without options that may differ when the work goes on.

    It leaves its own result as it is, so it also brings a name that was stored whole into this form.
    """
    if not _kind_by_prefix(name := public_name(name)).contacts_server:
        return name
    end = _end_of_head(name := name.strip())
    kept = (
        f"{match[1]}={match[2]}" for match in _OPTION.finditer(name, end + 1) if match[1] not in _CONNECTION_OPTIONS
    )
    return ",".join([name[:end], *kept])


def _kind_by_prefix(text: str) -> Kind:
    """Of a name or its head, however malformed. It is `FILE` if there is no prefix."""
    if _NO_MODEL.match(text := text.lstrip()):
        return LLM
    return next((kind for kind in KINDS if kind.prefix and text.startswith(kind.prefix)), FILE)


def _end_of_head(text: str) -> int:
    """At the first option, unless a path that exists reaches further. Built-in names win over paths."""
    ends = [*(match.start() for match in _FIRST_OPTION.finditer(text)), len(text)]
    if games_played_by(text[: ends[0]]):
        return ends[0]
    return next((end for end in reversed(ends) if _names_path(text[:end])), ends[0])


def _names_path(head: str) -> bool:
    kind = _kind_by_prefix(head)
    return kind.has_path and _exists(head.removeprefix(kind.prefix))


def _exists(path: str) -> bool:
    return "\0" not in path and os.path.exists(user_path(path))  # noqa: PTH110 - Path's may raise


def needs_trust(name: str) -> bool:
    """Whether a file may give this name only with trust: it runs a program, contacts a server, or trusts itself."""
    kind = _kind_by_prefix(name)
    return kind.runs_program or kind.contacts_server or kind.downloads or bool(_TRUST_OPTION.search(name))


def check_trusted(value: Any, source: object) -> None:
    """Unless it `is_trusting`, refuse data from a file if any text in it, however deeply nested, `needs_trust`."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            check_trusted(item, source)
    elif isinstance(value, str) and needs_trust(value) and not is_trusting():
        name = public_name(value)
        if (kind := _kind_by_prefix(value)).contacts_server or kind.downloads:
            raise InputError(f"{source} names {name!r}, which contacts a server. If you trust it, add --trust.")
        raise InputError(f"{source} names {name!r}, which runs a program. If you trust it, add --trust.")


def parse_value(text: str) -> Any:
    """A number, True, False, None, a list, a dict or a quoted string, as in JSON, Python or TOML. All else is text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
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
            raise InputError(f"Expected KEY=VALUE, such as size=9, not {public_name(text)!r}.")
        values[key.strip()] = parse_value(value.strip())
    return values
