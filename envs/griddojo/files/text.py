"""Reads text files, in whichever encoding people have saved them."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from griddojo.core.errors import InputError, Message, reason
from griddojo.files.paths import user_path

MAX_TEXT_BYTES = 16 * 2**20

#: Each further candidate would win some short files from these: a board has too little text to tell them apart.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
#: A further candidate, for a format that has people's names and comments.
WESTERN = ("cp1252",)

T = TypeVar("T")


def read_text(path: str | os.PathLike[str]) -> str:
    """Return a file's text with `\\n` line ends, whether it is saved as UTF-8, UTF-16 or GBK."""
    with reading(path), user_path(path).open("rb") as file:
        data = file.read(MAX_TEXT_BYTES + 1)
    with in_file(path):
        return decode(data)


def parse_file(path: str | os.PathLike[str], parse: Callable[[str], T]) -> T:
    """Return what `parse` makes of a file's text, whose last line is given an end. Its errors name the file."""
    text = read_text(path)
    with in_file(path):
        return parse(text.removesuffix("\n") + "\n")


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn a failure to open or read this file into an `InputError`."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError("Cannot read {path}: {cause}.", path=path, cause=reason(error)) from None


@contextmanager
def in_file(path: object) -> Iterator[None]:
    """Make the errors in the block name this file, as in `boards.txt, line 3: ...`."""
    try:
        yield
    except InputError as error:
        raise InputError(_placed(path, error.message)) from None


def name_line(number: int) -> Message:
    """A line as the `{line}` that starts a message. `in_file` adds the file's name to it."""
    return Message("Line {number}", number=number)


def _placed(path: object, message: Message) -> Message:
    template, arguments = message.template, message.arguments
    if template.startswith("{line}") and isinstance(line := arguments.get("line"), Message):
        line = Message("{path}, line {number}", path=path, number=line.arguments["number"])
        return Message(template, **{**arguments, "line": line})
    if template.startswith("{cause}") and isinstance(arguments.get("cause"), Message):
        return Message(template, **{**arguments, "cause": _placed(path, arguments["cause"])})
    return Message("{place}: {cause}", place=path, cause=message)


def detect_encoding(data: bytes, *, also: Sequence[str] = ()) -> str:
    """Return the encoding that chardet finds for these bytes, among `ENCODINGS` and those in `also`."""
    import chardet

    found = chardet.detect(
        data,
        max_bytes=MAX_TEXT_BYTES,
        include_encodings=[*ENCODINGS, *also],
        no_match_encoding="gb18030",  # a board's few Chinese characters match no language
        compat_names=False,
    )
    return found["encoding"] or "ascii"  # it names none for a short text with a control character


def decode(
    data: bytes, encoding: str | None = None, *, also: Sequence[str] = (), clues: bytes = b"", first_line: int = 1
) -> str:
    """Return the bytes as text with `\\n` line ends.

    Args:
        data: A file's bytes.
        encoding: The one that the file declares, which is believed.
        also: More candidates for a file that declares none, such as `WESTERN`.
        clues: The part of such a file to judge by, if the rest would drown it.
        first_line: The number of the line on which the bytes start, for a message.
    """
    check_size(data)
    codec = encoding or detect_encoding(clues or data, also=also)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        text = error.object[: error.start].decode(codec, "ignore") + "\0"  # only so that the line is named below
    if "\0" in text:
        line = name_line(first_line + text.count("\n", 0, text.index("\0")))
        if encoding:
            raise InputError(
                "{line} is not text in {encoding}, which the file declares. "
                "Correct or remove that, as in SGF's CA[...].",
                line=line,
                encoding=encoding,
            )
        raise InputError(
            "{line} is not text in UTF-8, UTF-16 or GBK. Save the file as plain text or CSV, in UTF-8.", line=line
        )
    # On Windows, a careless writer ends its lines with CR CR LF.
    return text.lstrip("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def check_size(data: bytes) -> bytes:
    """Return the bytes of a text file, unless they are more than the limit."""
    if len(data) > MAX_TEXT_BYTES:
        raise InputError("It is larger than {limit} MB. Split it into smaller files.", limit=MAX_TEXT_BYTES // 2**20)
    return data
