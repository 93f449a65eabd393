"""The one way that text files are decoded."""

import codecs
import os
from pathlib import Path

from griddojo.core.errors import InputError

MAX_TEXT_BYTES = 16 * 2**20


def read_text(path: str | os.PathLike[str]) -> str:
    """A file's text with `\\n` line ends, whether it is saved as UTF-8, UTF-16 or GBK."""
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than {MAX_TEXT_BYTES // 2**20} MB. Split it into smaller files.")
    for encoding in _likely_encodings(data):
        try:
            return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not text in UTF-8, UTF-16 or GBK. Save it as UTF-8.")


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ("utf-16",)
    if b"\0" in data:
        return ("utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le",)
    return ("utf-8-sig", "gb18030")
