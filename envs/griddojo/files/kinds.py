"""Names the well-known kinds of file that people give in place of a record or a board."""

import re

from griddojo.core.errors import InputError, Message

_UNPACK = "Unpack it, and give a file from inside."
_SAVE_AS_TEXT = "Save the moves or the board as plain text or CSV."
_NO_RECORD = "Give a record, such as an .sgf, or the moves or the board as text."

#: How each kind starts, its name, and what to do. None of these is also the start of a board.
_KINDS = [
    (rb"PK\x03\x04.*?(?:\[Content_Types\]\.xml|_rels/\.rels|opendocument)", "an office document", _SAVE_AS_TEXT),
    (rb"\xd0\xcf\x11\xe0|\{\\rtf", "an office document", _SAVE_AS_TEXT),
    (rb"%PDF-", "a PDF document", _SAVE_AS_TEXT),
    (rb"PK(?:\x03\x04|\x05\x06)", "a ZIP archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb".{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b\x08", "a compressed archive", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM....\0\0\0\0|RIFF....WEBP|II\*\0|MM\0\*", "a picture", _NO_RECORD),
    (rb"\0\0..ftyp(?:hei|avi|mif)|\W*(?:<\?xml[^>]*>\s*)?<svg", "a picture", _NO_RECORD),
    (rb"\0\0..ftyp|\x1a\x45\xdf\xa3|RIFF....AVI", "a video", _NO_RECORD),
    (rb"\x7fELF|MZ.\0", "a program", _NO_RECORD),
    (rb"SQLite format 3\0", "an SQLite database", _NO_RECORD),
    (rb"version https://git-lfs", "a pointer of Git LFS", "Fetch the file itself with git lfs pull."),
    (rb"(?i:\W*(?:<\?xml[^>]*>\s*)?<(?:!doctype )?html)", "a web page", "Download the record itself."),
    (rb"\W*<\?xml", "an XML document of another kind", _NO_RECORD),
]


def refuse_known_kind(head: bytes) -> None:
    """Raise an error that names the file's kind, if its first bytes show one that holds no record."""
    for start, kind, advice in _KINDS:
        if re.match(start, head, re.DOTALL):
            raise unread_kind(kind, advice)


def unread_kind(kind: str, advice: str = _NO_RECORD) -> InputError:
    """The error for a file of this kind."""
    return InputError(
        "It is {kind}, which griddojo does not read. {advice}", kind=Message(kind), advice=Message(advice)
    )
