"""Everything that the window, the browser and the terminal say, in a TOML file for each language."""

import functools
import tomllib
from collections.abc import Iterator, Mapping
from importlib import resources
from typing import Any

LANGUAGES = {"en": "English", "zh": "简体中文"}


@functools.cache
def texts_in(language: str) -> dict[str, str]:
    """By dotted key. Each is a template for `str.format`."""
    return dict(_flattened(tomllib.loads(resources.files(__name__).joinpath(f"{language}.toml").read_text("utf-8"))))


def clock_text(seconds: float) -> str:
    """A time as `m:ss`, or from an hour as `h:mm:ss`."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
