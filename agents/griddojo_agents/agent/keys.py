"""Keeps the keys and passwords that people type into an agent's name out of all that is shown or stored.

A digest stands in for hidden text, so two names that differ still differ. Hiding a digest changes nothing.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

_DIGEST = re.compile(r"\*\*\*[0-9a-f]{8}")
_KEY_NAME = re.compile(r"(?:^|[-_]|api|access)(?:key|token|secret|password|auth|authorization)$", re.IGNORECASE)
_SHORTEST_KEY = 6  # so that an option such as key=left is none
#: The best-known services' keys, and an address's password or query.
_KEY_TEXT = re.compile(
    r"""\bsk-[\w-]{16,}|\b(?:hf|gsk)_[^\W_]{30,}|\bAIza[\w-]{35}|(?<=://)[^\s/@]++(?=@)|(?<=[?&])\w++=[^\s,&"']++"""
)
#: Servers' settings, such as a `reasoning_effort`, which tell two rows of a table apart.
_SETTINGS = ("none", "minimal", "low", "medium", "high", "xhigh", "auto", "enabled", "disabled")


def hidden(text: str) -> str:
    """What is shown in place of this text."""
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return text if _DIGEST.fullmatch(text) else f"***{digest[:8]}"


def has_hidden(text: str) -> bool:
    """Whether something in this text was hidden, and so is lost."""
    return bool(_DIGEST.search(text))


def without_keys(text: str) -> str:
    """The text, with whatever looks like a key hidden."""
    return _KEY_TEXT.sub(lambda key: hidden(key[0]), text)


def keys_in(value: Any, name: str = "") -> list[str]:
    """The texts in a value, however deeply nested, that look like a key or are named as one, such as by `api_key`."""
    keys = list[str]()
    for inner, leaf in _leaves(value, name):
        is_named = _KEY_NAME.search(inner) and len(str(leaf)) >= _SHORTEST_KEY
        keys += [str(leaf)] if is_named else _KEY_TEXT.findall(str(leaf))
    return keys


def texts_in(value: Any) -> list[str]:
    """All the texts in a value, however deeply nested."""
    return [leaf for _, leaf in _leaves(value, "") if isinstance(leaf, str)]


def _leaves(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list | tuple):
        for inner, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _leaves(item, str(inner))
    else:
        yield name, value


def without_texts(extra: dict[Any, Any]) -> str | None:
    """`extra=` as JSON with every text hidden, since any may be a key. It is None if nothing needs hiding."""

    def hide(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {without_keys(str(inner)): hide(item, str(inner)) for inner, item in value.items()}
        if isinstance(value, list | tuple):
            return [hide(item, name) for item in value]
        is_plain = isinstance(value, int | float | None) or value in _SETTINGS
        return value if is_plain and not keys_in(value, name) else hidden(str(value))

    shown = json.dumps(hide(extra, ""), ensure_ascii=False)
    return shown if has_hidden(shown) else None
