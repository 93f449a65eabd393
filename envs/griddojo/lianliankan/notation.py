"""Lianliankan boards as text."""

import itertools
import os
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.files.lines import Line, at_line, has_word, may_be_title, plain, split_cells, split_lines, without_margin
from griddojo.files.text import parse_file
from griddojo.lianliankan.empty_cells import DOT, MARKS, AmbiguousBoardError, empty_symbols
from griddojo.lianliankan.links import check_board
from griddojo.lianliankan.rules import MAX_KINDS

_EMPTY_CELLS = (DOT, *MARKS)  # as far as can be told before the boards are found
_NUMBER = re.compile(r"-?[0-9]{1,9}(?:\.[0-9]*)?(?:[eE]\+[0-9]{2})?")  # as in 07, 7.0 or 7.0e+00
_BRACKETED = re.compile(r"[\[(]+[0-9.]+|[0-9.]+[\])]+")
_LIST = re.compile(r"""\[((?:[\s,]*+(?:-?[0-9.]++|'[^'\s,]+'|"[^"\s,]+"))++)[\s,]*+\]""")  # of a row's tiles
_AROUND_LISTS = re.compile(r"(?:[\s\[\](),;]|[\w.]+\s*=(?:\s*[\w.]+(?=\)))?|[\w.]*array\()*+")
_PADDED = re.compile(r"^\s*00[0-9]{2}")  # no tile's number, but a row that starts with empty cells
_DASHES = str.maketrans("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "---")
_RULED = re.compile(r"[-=*~_]{2,}")  # as around a title


class _Row(NamedTuple):
    line: Line
    cells: list[str]


def parse_board(text: str, *, empty: str | int | None = None) -> Array:
    """Return the board in a text that has one row a line and a token a cell.

    The rows may also be Python lists, or characters without spaces. Kinds are numbered as they appear.

    `.` is an empty cell, and `empty` names the one other symbol that is. Without it that may be `0`, `-`, `_` or `-1`,
    and a board on which one of those could as well be a tile is refused.
    """
    return parse_boards(text, empty=empty)[0][1]


def read_board(path: str | os.PathLike[str], *, empty: str | int | None = None) -> Array:
    """Return the board in a text file, as `parse_board` reads it."""
    empty = check_empty(empty)
    return parse_file(path, lambda text: parse_board(text, empty=empty))


def check_empty(empty: Any) -> str | None:
    """The value of `empty=`, spelled as a board's cells are."""
    if empty is None:
        return None
    if isinstance(empty, bool) or not isinstance(empty, str | int) or not re.fullmatch(r"[^\s,;]+", plain(str(empty))):
        raise InputError("empty is the symbol of an empty cell, such as '-' or '0', not {empty!r}.", empty=empty)
    return _name(plain(str(empty)))


def parse_boards(text: str, height: int | None = None, *, empty: str | int | None = None) -> list[tuple[int, Array]]:
    """Boards of `height` rows with empty lines between them, or else one board. Each comes with its line.

    Any symbol can be a tile. So a text with `#` is read both ways, and refused if both are plausible.
    """
    lines, whole_lines = split_lines(text), split_lines(text, comments=False)
    empty = check_empty(empty)
    if "#" not in plain(text):
        return _boards(lines, height, empty)
    as_tiles = None
    with suppress(InputError):
        as_tiles = _boards(whole_lines, height, empty)
    try:
        boards = _boards(lines, height, empty)
    except InputError as error:
        if as_tiles is None or isinstance(error, AmbiguousBoardError):
            raise
        return as_tiles
    if as_tiles is not None and [b.tolist() for _, b in as_tiles] == [b.tolist() for _, b in boards]:
        return boards
    for line in whole_lines:
        cells, is_wordy = split_cells(line), has_word(line.text.partition("#")[2])
        is_like_a_row = not is_wordy and cells.count("#") > 1 and len(cells) == boards[0][1].shape[1]
        if is_wordy if as_tiles else is_like_a_row:
            with at_line(line.number):
                raise InputError("This # may be a tile or start a comment. Rename the tile, or remove the comment.")
    return as_tiles or boards


def format_board(board: Array, selected: int) -> str:
    """One row a line, with `.` for an empty cell and a `*` after the selected tile."""
    width = len(str(board.max()))
    cells = [f"{kind or '.':>{width}}{'*' if cell == selected else ' '}" for cell, kind in enumerate(board.flat)]
    cols = board.shape[1]
    return "\n".join(" ".join(cells[start : start + cols]).rstrip() for start in range(0, board.size, cols))


def _boards(lines: list[Line], height: int | None, empty: str | None) -> list[tuple[int, Array]]:
    """Brackets may be tiles, and `12` one tile. So lists and rows without spaces are the second way to read a text."""
    if (respelt := _spaced(_unlisted(lines))) != lines and not any(map(_PADDED.search, (each.text for each in lines))):
        with suppress(InputError):
            return _boards_of_tokens(lines, height, empty)
    return _boards_of_tokens(respelt, height, empty)


def _boards_of_tokens(lines: list[Line], height: int | None, empty: str | None) -> list[tuple[int, Array]]:
    rows = [_Row(line, [_name(cell) for cell in split_cells(line)]) for line in lines]
    if not rows:
        raise InputError("There is no board. Write one row a line, such as '1 2 . 1'.")
    parts = [_table(part) for part in _by_board(rows, height)]
    try:
        empties = {empty} if empty else empty_symbols([Counter(_cells(part)) for part in parts])
    except AmbiguousBoardError:
        for part in parts:  # a mistyped tile is the likelier cause
            _board(part, _EMPTY_CELLS)
        raise
    return [(part[0].line.number, _board(part, {DOT, *empties})) for part in parts]


def _unlisted(lines: list[Line]) -> list[Line]:
    """If all that is below the titles is lists such as `[[1, 1], [2, 2]]`, each inner one becomes a line."""
    body = list(itertools.dropwhile(lambda line: "[" not in line.text and may_be_title(line.text), lines))
    text = "\n".join(line.text for line in body)
    if not (lists := list(_LIST.finditer(text))) or not _AROUND_LISTS.fullmatch(_LIST.sub("", text)):
        return lines
    rows, place, previous = list[Line](), 0, 0
    for found in lists:
        between = text[previous : found.start()]
        place += between.count("\n")
        is_new_board = bool(rows) and ("]" in between or (body[place].after_gap and "\n" in between))
        cells = " ".join(cell.strip("'\"") for cell in found[1].replace(",", " ").split())
        rows.append(Line(body[place].number, cells, is_new_board))
        place, previous = place + found[0].count("\n"), found.end()
    return rows


def _spaced(lines: list[Line]) -> list[Line]:
    """If the rows are written without spaces, as in `1122`, each character becomes a cell."""
    words = {line: cells[0] for line in lines if len(cells := [*filter(None, split_cells(line))]) == 1}
    if 2 * len(words) <= len(lines) or not all(line in words or has_word(line.text) for line in lines):
        return lines
    ((width, _),) = Counter(map(len, reversed(words.values()))).most_common(1)
    if width < 2:
        return lines
    rows = {line for line, word in words.items() if len(word) == width or not (line is lines[0] or line.after_gap)}
    rows |= {line for line in words if not has_word(line.text)}
    return [line._replace(text=" ".join(words[line])) if line in rows else line for line in lines]


def _name(cell: str) -> str:
    """A number is the same tile however it is written, and so is a dash."""
    cell = cell.translate(_DASHES)
    return f"{float(cell):.15g}" if _NUMBER.fullmatch(cell) else cell


def _by_board(rows: list[_Row], height: int | None) -> Iterator[list[_Row]]:
    start, step = 0, height or len(rows)
    while start < len(rows):
        start += _is_title(rows[start], rows[start + 1 : start + 1 + step])
        part, start = rows[start : start + step], start + step
        if height is None:
            _check_single(part)
        elif len(part) < height or (start < len(rows) and _follows(rows[start].line, part[-1].line)):
            with at_line(part[0].line.number):
                raise InputError(
                    "The board from here must have {height} rows, and an empty line before the next.", height=height
                )
        yield part


def _follows(line: Line, previous: Line) -> bool:
    """Whether no empty line, comment or closing bracket comes between two rows."""
    return line.number - previous.number <= 1 and not line.after_gap


def _is_title(first: _Row, rest: list[_Row]) -> bool:
    """A mistyped first row must not pass for one: if its tiles pair among themselves, the rest is still a board."""
    words, text = [cell for cell in first.cells if cell], first.line.text
    tiles, uses = {cell for row in rest for cell in row.cells if cell}, Counter(words)
    paired = {word for word in words if (uses[word] > 1 and not _RULED.fullmatch(word)) or word in _EMPTY_CELLS}
    if not (tiles and may_be_title(text)) or 2 * sum(word in tiles or word in paired for word in words) > len(words):
        return False
    width = sum(map(bool, rest[0].cells))
    if _is_slip(words, width):
        return False
    if len(words) == width:
        return not paired and _is_unlike(words, tiles)
    return has_word(text) or len("".join(words)) > width


def _is_slip(words: list[str], width: int) -> bool:
    """Whether its characters pair up as a row's would, if that lacked its spaces or had one key wrong."""
    letters = "".join(word for word in words if not _RULED.fullmatch(word))
    odd = sum(count % 2 for letter, count in Counter(letters).items() if letter not in _EMPTY_CELLS)
    if not odd and len(letters) == width:
        return True
    return bool(letters) and odd <= 1 and len(words) >= width - 1 and (len(words) > 1 or letters[0] == letters[-1])


def _is_unlike(words: list[str], tiles: set[str]) -> bool:
    """Whether these are words or the names of columns above numbers, or words above single symbols."""
    if all(tile.isdigit() or tile in _EMPTY_CELLS for tile in tiles):
        return any(map(has_word, words)) or (len(words) > 2 and all(map(str.isalpha, words)))
    return all(len(tile) == 1 for tile in tiles) and any(has_word(word) and len(word) > 1 for word in words)


def _check_single(rows: list[_Row]) -> None:
    """Refuse what looks like several boards: blocks of one height, each in pairs, that use the same kinds."""
    starts = [i for i, row in enumerate(rows) if i == 0 or row.line.after_gap]
    spans = list(itertools.pairwise([*starts, len(rows)]))
    if len(spans) > 1 and all(end - start == starts[1] > 1 for start, end in spans):
        blocks = [Counter(_cells(rows[start:end], _EMPTY_CELLS)) for start, end in spans]
        if blocks[0] & blocks[1] and not any(count % 2 for block in blocks for count in block.values()):
            with at_line(rows[starts[1]].line.number):
                raise InputError("A second board may start here. Give one board, with no empty line inside it.")


def _cells(rows: list[_Row], without: Container[str] = ()) -> Iterator[str]:
    return (cell for row in rows for cell in row.cells if cell and cell not in without)


def _table(rows: list[_Row]) -> list[_Row]:
    """The rows without a margin, once they are known to be of one length."""
    table = without_margin([row.cells for row in rows])
    width = Counter(map(len, reversed(table))).most_common(1)[0][0]
    for row, cells in zip(rows, table, strict=True):
        with at_line(row.line.number, row.line.text):
            _check_row(row.line.text, cells, width, len(rows))
    return [row._replace(cells=cells) for row, cells in zip(rows, table, strict=True)]


def _board(rows: list[_Row], empties: Container[str]) -> Array:
    uses = Counter(_cells(rows, empties))
    kinds = {name: kind for kind, name in enumerate(uses, 1)}
    rarest = min((name for name in uses if uses[name] % 2), key=uses.__getitem__, default=None)
    with at_line(next((row for row in rows if rarest in row.cells), rows[0]).line.number):
        if len(kinds) > MAX_KINDS:
            raise InputError(
                "The board has {count} kinds of tile, and the limit is {limit}.", count=len(kinds), limit=MAX_KINDS
            )
        if rarest is not None:
            raise InputError(
                "Tiles come in pairs, but the board has {count} of kind {kind!r}.", count=uses[rarest], kind=rarest[:20]
            )
        return check_board(np.array([[kinds.get(cell, 0) for cell in row.cells] for row in rows]))


def _check_row(text: str, cells: list[str], width: int, height: int) -> None:
    """Any symbol can be a tile, so other ways to write a board would pass as a different board."""
    if "" in cells:
        raise InputError(
            "Cell {number} has nothing in it. Write 0 or '.' for an empty one.", number=cells.index("") + 1
        )
    if len(cells) != width:
        raise InputError(
            "It has {count} cells, but other rows have {width}. Write 0 or '.' for an empty one.",
            count=len(cells),
            width=width,
        )
    if width == 1 and len(cells[0]) > 1 and not (cells[0].isdigit() and int(cells[0][:9]) <= MAX_KINDS):
        raise InputError(
            "{text!r} is a single cell. Put spaces or commas between the tiles of a row.", text=cells[0][:20]
        )
    has_bars = width > 2 and {"|"} in (set(cells[::2]), set(cells[1::2])) and text.count("|") > 2
    lengths = ([len(re.findall(r"[^\s,;]+", part)) for part in text.strip(" ;").split(mark)] for mark in "/;")
    has_rows = height == 1 and any(len(each) > 1 and min(each) == max(each) > 1 for each in lengths)
    if has_bars or has_rows or any(map(_BRACKETED.fullmatch, cells)):
        raise InputError("Write each row on a line of its own, as in '1 2 . 1', or all as Python lists.")
