"""Finds the answer in a reply, in time that grows only in step with the reply's length."""

import re
import string

from griddojo.core.lines import plain

#: Whatever is longer than this, without the white space around it, is no move.
MAX_ANSWER_LENGTH = 200

_FULL_WIDTH_OFFSET = 0xFEE0
_MARKUP = re.compile(r"\\(?:boxed|textbf|text|mathrm)\b|```[a-z]*\n|</?(?:b|strong|i|em|code)>|[*`~$\\{}]")
_TRIMMED = string.whitespace + "_.!\"'"


def _either_width(text: str) -> str:
    return "".join(f"[{character}{chr(ord(character) + _FULL_WIDTH_OFFSET)}]" for character in text)


_TAG = re.compile(r"{}\s*+({})?\s*+{}\s*+{}".format(*map(_either_width, ("<", "/", "answer", ">"))), re.IGNORECASE)


def last_answer(reply: str) -> str | None:
    """What the last complete `<answer>...</answer>` holds, or None if there is none."""
    opened, span = None, None
    for tag in _TAG.finditer(reply):
        if tag[1] is None:
            opened = tag.end()
        elif opened is not None:
            opened, span = None, slice(opened, tag.start())
    return None if span is None else reply[span].strip()


def bare(answer: str) -> str:
    """An answer in lower case, without full-width forms, Markdown, LaTeX, quotes or a full stop."""
    return " ".join(_MARKUP.sub("", plain(answer).lower()).strip(_TRIMMED).split())


def tagged(move: str) -> str:
    """The shortest reply that plays a move."""
    return f"<answer>{move}</answer>"
