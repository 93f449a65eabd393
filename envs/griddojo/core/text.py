"""The one way that text files are decoded."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from griddojo.core.errors import InputError
from griddojo.core.paths import user_path

MAX_TEXT_BYTES = 16 * 2**20

T = TypeVar("T")

# Some GBK characters are also valid UTF-8. Most then stand for accented or obsolete letters, outside any word.
_STRAY_LETTER = re.compile(r"(?<![A-Za-z\u00c0-\u017f])[\u0100-\u0385\u0460-\u052f](?![A-Za-z])")


def read_text(path: str | os.PathLike[str]) -> str:
    """A file's text with `\\n` line ends, whether it is saved as UTF-8, UTF-16 or GBK."""
    try:
        with user_path(path).open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than {MAX_TEXT_BYTES // 2**20} MB. Split it into smaller files.")
    with in_file(path):
        return decode(data)


def parse_file(path: str | os.PathLike[str], parse: Callable[[str], T]) -> T:
    """What `parse` makes of the file's text, whose last line is given an end. Its errors name the file."""
    text = read_text(path)
    with in_file(path):
        return parse(text.removesuffix("\n") + "\n")


@contextmanager
def in_file(path: object) -> Iterator[None]:
    """Errors in the block name this file, as in `boards.txt, line 3: ...`."""
    try:
        yield
    except InputError as error:
        cause = str(error)
        raise InputError(f"{path}, line{cause[4:]}" if cause.startswith("Line ") else f"{path}: {cause}") from None


def decode(data: bytes) -> str:
    longest = ""
    for encoding in _likely_encodings(data):
        try:
            text, is_whole = data.decode(encoding), True
        except UnicodeDecodeError as error:
            text, is_whole = data[: error.start].decode(encoding), False
        if is_whole and "\0" not in text:  # on Windows, a careless writer ends its lines with CR CR LF
            return text.lstrip("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        longest = max(longest, text.partition("\0")[0], key=len)
    line = longest.count("\n") + 1
    raise InputError(f"Line {line} is not text in UTF-8, UTF-16 or GBK. Save the file as plain text or CSV, in UTF-8.")


def _likely_encodings(data: bytes) -> list[str]:
    marks = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    if marked := [encoding for mark, encoding in marks.items() if data.startswith(mark)]:
        return marked
    if b"\0" in data:
        return [max("utf-16-le", "utf-16-be", key=lambda order: _plainness(data.decode(order, "ignore")))]
    with suppress(UnicodeDecodeError):
        if _STRAY_LETTER.search(text := data.decode()) and len(data.decode("gb2312")) == len(text):
            return ["gb18030"]
    return ["utf-8"] if _is_western(data) else ["utf-8", "gb18030"]


def _plainness(text: str) -> tuple[int, int]:
    return text.count("\n") + text.count("\r"), len(text.encode("ascii", "ignore"))


def _is_western(data: bytes) -> bool:
    """Whether it has accents of one byte each. As GBK, each would swallow the letter or the bracket after it."""
    return bool(re.search(rb"(?<![\x80-\xff])[A-Za-z][\xc0-\xff]", data)) and not re.search(rb"[\x80-\xff]{2}", data)
