"""Takes the tiles out of the tables in which puzzles are published, which also hold numbers, sizes and results."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from griddojo.core.errors import InputError
from griddojo.files.lines import Line, at_line
from griddojo.puzzle.rules import MAX_SIDE, MIN_SIDE

TOKEN = re.compile(r"[^\s,;/\[\](){}|\"']+")
BLANKS = ("_", ".")

_MOST_RESULTS = 3  # columns after the tiles. Korf's are an estimate, the shortest length and the nodes searched
_NUMBERING = re.compile(r'^([\s,;"]*[0-9]+)[.:)](?=\s)')
_THOUSANDS = re.compile(r"(?<=\s)[0-9]{1,3}(?:,[0-9]{3})+(?![0-9,])")
_DECIMAL = re.compile(r"[0-9]{1,6}\.[0-9]*(?:[eE]\+[0-9]{2})?")
_DIGITS = re.compile(r"[0-9_.]{2,10}")
_SMALL_NUMBER = re.compile(r"-1|[0-9]{1,2}")


class _Heading(NamedTuple):
    """What stands above a board: its size, as in `3`, `8` or `3 4`, and perhaps its goal, as in `8 -1`."""

    shape: tuple[int, int]
    blank: int | None  # its place in the goal, from 0. The last may be written as -1
    lines: int


def is_tile(token: str) -> bool:
    """Whether a token is a number or the blank."""
    return token in BLANKS or (token.isascii() and token.isdigit() and len(token) <= 6)


def tiles_in(text: str) -> list[int]:
    """The numbers of those tokens that are tiles, with 0 for the blank."""
    return [0 if token in BLANKS else int(token) for token in TOKEN.findall(text) if is_tile(token)]


def tiles_only(lines: list[Line], size: tuple[int, int] | None) -> tuple[list[Line], bool | None]:
    """The lines with spaces between all tiles, and without headings, numbering and results.

    Also returns whether the goal has the blank first, if a heading says.

    A number is dropped only where the others are exactly a board, so that a mistyped board is not read as another.
    """
    lines, goals = _without_sizes(_spaced(_whole_numbers(lines)))
    if len(goals) > 1:
        raise InputError("Its boards have different goals. Put those of each goal in a file of their own.")
    return _without_columns(lines, size), next(iter(goals), None)


def _is_board(tiles: list[int], cells: int) -> bool:
    return len(tiles) == cells and sorted(tiles) == list(range(cells))


def _whole_numbers(lines: list[Line]) -> list[Line]:
    """NumPy and spreadsheets may write every tile as `7.`, `7.0` or `7.0e+00`."""
    if not all(_DECIMAL.fullmatch(token) for line in lines for token in TOKEN.findall(line.text)):
        return lines
    return [line._replace(text=TOKEN.sub(lambda token: f"{float(token[0]):.15g}", line.text)) for line in lines]


def _spaced(lines: list[Line]) -> list[Line]:
    """A board of up to ten cells needs no spaces: `123456708`, or `123/456/708`."""
    tokens = (token for line in lines for token in TOKEN.findall(line.text))
    is_unspaced = all(_DIGITS.fullmatch(token) and token.strip("0") for token in tokens)

    def spaced(token: re.Match[str]) -> str:
        is_board = len(token[0]) == 9 and _is_board(tiles_in(" ".join(token[0])), 9)
        return " ".join(token[0]) if is_unspaced or is_board else token[0]

    if not is_unspaced and not any(re.search(r"[0-9_.]{9}", line.text) for line in lines):
        return lines
    return [line._replace(text=TOKEN.sub(spaced, line.text)) for line in lines]


def _without_sizes(lines: list[Line]) -> tuple[list[Line], set[bool]]:
    """Also returns, of the goals that the headings name, whether the blank is first."""
    kept, goals, place, is_first = list[Line](), set[bool](), 0, True
    while place < len(lines):
        rows, length = list[Line](), 1
        for heading in _headings(lines[place : place + 2], is_first or lines[place].after_gap):
            (height, width), below = heading.shape, place + heading.lines
            if rows := _rows_below(lines[below : below + height], height, width):
                with at_line(lines[below - 1].number):
                    goals.update([] if heading.blank is None else [_is_first(heading.blank, height * width)])
                length = heading.lines + len(rows)
                break
        kept += rows or [lines[place]]
        place, is_first = place + length, bool(rows)
    return kept, goals


def _headings(lines: list[Line], starts_board: bool) -> Iterator[_Heading]:
    """Each way in which the first of these lines may be a heading. Further down a grid, two numbers are a row of it."""
    first = _small_numbers(lines[0])
    if len(first) == 1:
        yield from (_Heading(shape, None, 1) for shape in _squares(first[0]))
        if len(second := _small_numbers(lines[-1])) == 1 < len(lines):
            yield from (_Heading(shape, second[0], 2) for shape in _squares(first[0]))
    elif len(first) == 2 and (starts_board or first[1] < 0):
        if all(MIN_SIDE <= side <= MAX_SIDE for side in first):
            yield _Heading((first[0], first[1]), None, 1)
        yield from (_Heading(shape, first[1], 1) for shape in _squares(first[0]))


def _small_numbers(line: Line) -> list[int]:
    tokens = TOKEN.findall(line.text)
    return list(map(int, tokens)) if len(tokens) <= 2 and all(map(_SMALL_NUMBER.fullmatch, tokens)) else []


def _squares(number: int) -> list[tuple[int, int]]:
    """The boards that have this side, or this many tiles. 3 is only a side, since `3 0` is also a row of 2x2."""
    return [(side, side) for side in range(MIN_SIDE, MAX_SIDE + 1) if number == side or 3 < number == side**2 - 1]


def _is_first(blank: int, cells: int) -> bool:
    if blank not in (-1, 0, cells - 1):
        raise InputError(
            "The {blank} here asks for a goal with the blank at that place. "
            "The blank must come last (-1) or first (0).",
            blank=blank,
        )
    return blank == 0


def _rows_below(lines: list[Line], height: int, width: int) -> list[Line]:
    """The lines of a board of this size, if that is what they start with."""
    rows = [tiles_in(line.text) for line in lines]
    if rows and _is_board(rows[0], height * width):
        text = " / ".join(" ".join(map(str, rows[0][row * width : (row + 1) * width])) for row in range(height))
        return [Line(lines[0].number, text, True)] if len(TOKEN.findall(lines[0].text)) == len(rows[0]) else []
    if all(len(row) == width for row in rows) and _is_board([tile for row in rows for tile in row], height * width):
        return [lines[0]._replace(after_gap=True), *lines[1:]]
    return []


def _without_columns(lines: list[Line], size: tuple[int, int] | None) -> list[Line]:
    """Where there is a board a line, a column of numbers may come before the tiles, and results after them."""
    first = tiles_in(lines[0].text)
    sizes = [size[0] * size[1]] if size else [side**2 for side in range(3, MAX_SIDE + 1)]
    is_plain = _is_board(first, len(first)) and (len(lines) == 1 or _is_board(tiles_in(lines[1].text), len(first)))
    if len(first) < min(sizes) or (is_plain and not _NUMBERING.match(lines[0].text)):
        return lines
    texts = [_THOUSANDS.sub("1", _NUMBERING.sub(r"\1", line.text)) for line in lines]
    tokens = [list(TOKEN.finditer(text)) for text in texts]
    is_numbered = all(a != b for a, b in itertools.pairwise(row[0][0] for row in tokens if row))
    for cells in (cells for cells in sizes if 0 < len(tokens[0]) - cells <= 1 + _MOST_RESULTS):
        # A single board with one number too many is more likely mistyped, unless that number comes first.
        for skipped in [1] * is_numbered + [0] * (len(lines) > 1):
            cuts = [
                text[row[skipped].start() : row[skipped + cells - 1].end()] if len(row) == len(tokens[0]) else text
                for text, row in zip(texts, tokens, strict=True)
            ]
            if 2 * sum(_is_board(tiles_in(cut), cells) for cut in cuts) > len(lines):
                return [line._replace(text=cut) for line, cut in zip(lines, cuts, strict=True)]
    return lines
