"""Translates the library's messages, which are written in English, for players.

`errors.LANGUAGE.toml` has each `Message`'s template with its translation, which has the same fields. Its table
`[words]` has what no source file spells out, such as the games' titles and the system's reasons.
"""

import functools
import tomllib
from importlib import resources

from griddojo.core.errors import Message


def translate(text: str, language: str) -> str:
    """A message in this language, with the messages among its arguments. Any other text stays as it is."""
    if not isinstance(text, Message):
        return text
    template = templates_in(language).get(text.template, text.template)
    parts = {name: translate(part, language) for name, part in text.arguments.items()}
    return template.format(**parts) if parts else template


@functools.cache
def templates_in(language: str) -> dict[str, str]:
    """The translations, by their English templates."""
    file = resources.files(__package__).joinpath(f"errors.{language}.toml")
    templates = tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}
    return templates.pop("words", {}) | templates
