"""Translates the library's messages, which are written in English, for the window.

`errors.LANGUAGE.toml` has a template for each, in which `{}` stands for whatever varies. Its translation has those
parts as `{0}`, `{1}` and so on. `{0:t}` is a part that is itself a message or a phrase, and is translated too. Any
other part, such as a file's name, stays as it is, and so does a message that has no template.
"""

import functools
import re
import tomllib
from importlib import resources

_LONGEST = 2000  # characters; a longer line is somebody else's text


def translate(message: str, language: str) -> str:
    """Each line of the message in this language."""
    return "\n".join(_translated(line, language) for line in message.split("\n"))


@functools.cache
def templates_in(language: str) -> dict[str, str]:
    """Sentences that are added to another message come first, and then the templates with the most words."""
    file = resources.files(__package__).joinpath(f"errors.{language}.toml")
    found = tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}
    return {key: found[key] for key in sorted(found, key=lambda key: (not re.match("{} [A-Z]", key), -len(key)))}


class _Part:
    def __init__(self, text: str, language: str) -> None:
        self._text, self._language = text, language

    def __format__(self, spec: str) -> str:
        return _translated(self._text, self._language) if spec == "t" else self._text


@functools.lru_cache(maxsize=256)
def _translated(text: str, language: str) -> str:
    for template, translation in templates_in(language).items() if len(text) <= _LONGEST else ():
        literals = template.split("{}")
        if all(each in text for each in literals) and (
            match := re.fullmatch("(.+?)".join(map(re.escape, literals)), text)
        ):
            return translation.format(*(_Part(part, language) for part in match.groups()))
    return text
