"""What all boards and positions share as text, whether typed, pasted or saved from a spreadsheet."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from griddojo.core.errors import InputError
from griddojo.files.text import name_line

MAX_LINES = 10**6

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PUNCTUATION = str.maketrans("\u3001\u3002\u201c\u201d\u2018\u2019\u3010\u3011", ",.\"\"''[]")
_INVISIBLE = dict.fromkeys(map(ord, "\x1a\u200b\u200e\u200f\u2060\ufe0f\ufeff"))
_TO_ASCII = _FULL_WIDTH | _PUNCTUATION | _INVISIBLE

_NOTHING = re.compile(r'(?:```\w*)?[\s,;"]*|"?sep=.?"?')  # also a code fence, and Excel's note of its separator
_FAILED_FORMULA = re.compile(r"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE)!)")
_WORD = re.compile(r"[\u2e80-\ud7ff]+|[^\W\d_]{3,}")  # one Chinese character is a word
_NUMBER = re.compile(r"[\d\u2460-\u2473]+(?:[-.]\d+)?|\b(?:nan|inf|n/a)\b", re.IGNORECASE)
_DATE_OR_SIZE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d(?:[-/.]\d\d?){0,2}|(?:\d\d?[-/.]){2}\d{4}|\d\d?(?::\d\d){1,2}"
    r"|[1-9]\d?( ?)[xX*\u00d7]\1[1-9]\d?)(?!\d)"
)


class Line(NamedTuple):
    """A line that holds something, without its comment."""

    number: int  # from 1, or 0 in a text without line ends
    text: str
    after_gap: bool  # whether an empty line comes between the previous one and this


def plain(text: str) -> str:
    """The text with full-width forms as ASCII, and no invisible marks. Unlike NFKC, it keeps `²` and `①`."""
    return unicodedata.normalize("NFC", text).translate(_TO_ASCII)


def split_lines(text: str, *, comments: bool = True) -> list[Line]:
    """The lines that hold something, as `plain` text. Without `comments`, `#` is a character like any other."""
    lines, after_gap, text = list[Line](), False, plain(text)
    if len(raw := text.splitlines()) > MAX_LINES:
        raise InputError("It has more than {limit:,} lines. Split it into smaller files.", limit=MAX_LINES)
    for number, whole in enumerate(raw, int(raw != [text])):
        body, mark, _ = whole.partition("#") if comments else (whole, "", "")
        if mark and _FAILED_FORMULA.match(whole, len(body)):
            with at_line(number):
                raise InputError("A cell holds a spreadsheet's error, such as #N/A. Give it a value.")
        if not _NOTHING.fullmatch(body):
            is_quoted = mark and body.count('"') % 2  # the comment is a spreadsheet's cell
            lines.append(Line(number, body.removesuffix('"') if is_quoted else body, after_gap))
            after_gap = False
        elif not mark:
            after_gap = True
    return lines


def split_cells(line: Line) -> list[str]:
    """The words between commas, semicolons, tabs or spaces, unquoted. An empty cell is "", or left out at the end."""
    if re.search("[,;]", line.text):
        parts = re.split("[,;]", line.text)
    else:
        parts = line.text.split("\t") if "\t" in line.text.strip() else [line.text]
    cells = [word if word == '"' else word.strip('"') for part in parts for word in part.split() or [""]]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def without_margin(rows: list[list[str]]) -> list[list[str]]:
    """The rows without the empty columns to the left of a spreadsheet's table."""
    margin = min((len(list(itertools.takewhile("".__eq__, row))) for row in rows), default=0)
    return [row[margin:] for row in rows]


def has_word(text: str) -> bool:
    """Whether a text has three letters in a row, or a Chinese character."""
    return bool(_WORD.search(text))


def may_be_title(text: str) -> bool:
    """Whether a line is mostly words, as `Test set 1` is.

    It needs at least as many words as numbers, and no two numbers side by side. Dates and sizes do not count. So a
    board with a typing error is not taken for a title, and neither is a board with a name before it.
    """
    marked = _NUMBER.sub("0", _DATE_OR_SIZE.sub(" ", text))
    return not re.search(r"0[\W_]*0", marked) and marked.count("0") <= len(_WORD.findall(marked))


def without_titles(lines: list[Line], looks_like_data: Callable[[str], object]) -> list[Line]:
    """The lines below the titles at the top. If all could be titles they are kept, so that an error names the first."""
    rest = itertools.dropwhile(lambda line: may_be_title(line.text) and not looks_like_data(line.text), lines)
    return list(rest) or lines


def on_line(number: int, cause: InputError) -> InputError:
    """The error, after the number of its line."""
    return InputError("{line}: {cause}", line=name_line(number), cause=cause)


@contextmanager
def at_line(number: int, text: str = "") -> Iterator[None]:
    """Errors in the block name this line. If its `text` has words, they also say how to write a comment."""
    try:
        yield
    except InputError as error:
        fault = on_line(number, error) if number else InputError(error)
        if has_word(text):
            fault = InputError("{cause} If the line is a title or a remark, start it with #.", cause=fault)
        raise fault from None
