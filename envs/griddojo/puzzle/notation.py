"""Puzzle boards and moves as text."""

import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array, as_int8
from griddojo.core.errors import InputError, Message, check_choice, check_int
from griddojo.files.lines import Line, at_line, plain, split_lines, without_titles
from griddojo.files.text import parse_file
from griddojo.puzzle.rules import MAX_SIDE, MIN_SIDE, solvable
from griddojo.puzzle.scrambles import MOVE_LETTERS, is_scramble, scrambled
from griddojo.puzzle.tables import BLANKS, TOKEN, is_tile, tiles_in, tiles_only

GOALS = ("blank-last", "blank-first")
UNSOLVABLE = Message("The board is unsolvable: no moves lead from it to the goal.")

Shape = tuple[int, int]

# Rows end at marks and at line ends, unless one of the two comes between all tiles.
_ROW_BREAKS = (r"[/;|\])}\n]", r"\n", r"[/;|\])}]")
_EMPTY = Message("The board is empty. Write its tiles row by row, as in '1 2 3 / 4 5 6 / 7 0 8'.")


class Readers(NamedTuple):
    """The boards of a text, not yet read, so that a mistyped one spoils no other."""

    goal: str  # the text's own. The boards are turned to ours
    boards: list[tuple[int, Callable[[], Array]]]  # for each its line, and a function that reads it


def is_solvable(board: Any) -> bool:
    """Whether the goal can be reached from `board`: rows of tiles, with 0 for the blank."""
    tiles = check_board(board)
    return solvable(tiles.flatten(), *tiles.shape)


def check_board(board: Any) -> Array:
    """`board` as int8 `(rows, cols)`, once it is known to hold each tile and the blank exactly once."""
    tiles = as_int8("the board", board, 0, MAX_SIDE**2 - 1)
    if tiles.ndim != 2:
        raise InputError("A board is rows of tiles, but this one has shape {shape}.", shape=tiles.shape)
    _check_shape(*tiles.shape)
    check_tiles(tiles.flatten().tolist())
    return tiles


def check_tiles(tiles: list[int]) -> None:
    """Refuse a board's numbers unless they are 0, 1, 2 and so on, once each."""
    counts = Counter(tiles)
    missing = [tile for tile in range(len(tiles)) if tile not in counts]
    if missing:
        wrong = next(tile for tile, count in counts.items() if count > 1 or tile >= len(tiles))
        fault = Message("is too high" if wrong >= len(tiles) else "occurs more than once")
        raise InputError(
            "A board of {count} cells holds 1 to {highest} and the blank (0) once each, "
            "but {wrong} {fault} and {missing} is missing.",
            count=len(tiles),
            highest=len(tiles) - 1,
            wrong=wrong,
            fault=fault,
            missing=missing[0],
        )


def parse_size(text: str) -> Shape:
    """The rows and columns in a text such as `3x4`, or `4` for a square."""
    match = re.fullmatch(r"([0-9]{1,6})(?:\s*[xX*,\N{MULTIPLICATION SIGN}]\s*([0-9]{1,6}))?", plain(text).strip())
    if not match:
        raise InputError("A size is rows and columns, such as 3x4, not {text!r}.", text=text)
    return _check_shape(int(match[1]), int(match[2] or match[1]))


def parse_board(text: str, size: Shape | None = None) -> Array:
    """Return one board from text such as `1 2 3 / 4 5 6 / 7 _ 8`, or from a scramble such as `R2 D L U`.

    A board without rows or `size` must be square, and a scramble is of a 4x4 board unless `size` is given.
    """
    lines, goal = _board_lines(text, size)
    if goal == GOALS[1]:
        raise InputError("The board's goal has the blank first. Read it from a file, which turns it to our goal.")
    if _are_scrambles(lines):
        return scrambled(" ".join(line.text for line in lines), size)
    return _board(lines, size)


def parse_boards(text: str, size: Shape | None = None, goal: str | None = None) -> list[tuple[int, Array]]:
    """All the boards that `board_readers` finds, each with the number of its line."""
    return [(line, read()) for line, read in board_readers(text, size, goal).boards]


def board_readers(text: str, size: Shape | None, goal: str | None) -> Readers:
    """Without a `goal`, the boards have the one that the text names, or else ours."""
    lines, named = _board_lines(text, size)
    goal = (named or GOALS[0]) if goal is None else check_choice("goal", goal, GOALS)
    if named not in (None, goal):
        raise InputError(
            "The goal is given as {goal}, but the line above the board says {named}.", goal=goal, named=named
        )

    def read_scramble(line: Line) -> Array:
        with at_line(line.number):
            return scrambled(line.text, size)  # it leads away from either goal alike

    def read_tiles(rows: list[Line]) -> Array:
        return from_blank_first(_board(rows, size)) if goal == GOALS[1] else _board(rows, size)

    if _are_scrambles(lines):
        return Readers(goal, [(line.number, partial(read_scramble, line)) for line in lines])
    return Readers(goal, [(rows[0].number, partial(read_tiles, rows)) for rows in _by_board(lines, size)])


def read_boards(path: str | os.PathLike[str], size: Shape | None = None, *, goal: str | None = None) -> list[Array]:
    """Return the boards in a file that has a board or a scramble a line, or grids with empty lines between them.

    With `goal="blank-first"` the file's goal is the blank and then 1, 2, and so on. Each board is then turned half
    round and renumbered, which makes it the same problem with our goal. A file that names its goal needs no `goal`.
    """
    return [board for _, board in parse_file(path, lambda text: parse_boards(text, size, goal))]


def why_unsolvable(board: Array, other_goal: str = "blank-first") -> str:
    """The message for a board that cannot reach the goal. It names the other goal if the board can reach that."""
    if is_solvable(from_blank_first(board)):
        return Message(
            "{cause} It can reach the other usual goal, so --goal {other_goal} solves it.",
            cause=UNSOLVABLE,
            other_goal=other_goal,
        )
    return Message("{cause} Swapping any two tiles, not the blank, makes it solvable.", cause=UNSOLVABLE)


def format_board(board: Array) -> str:
    """One row a line, with `.` for the blank."""
    width = len(str(board.size - 1))
    return "\n".join(" ".join(f"{tile or '.':>{width}}" for tile in row) for row in board.tolist())


def format_moves(moves: Iterable[int]) -> str:
    """Actions as the letters of the blank's moves."""
    return "".join(MOVE_LETTERS[move] for move in moves)


def from_blank_first(board: Array) -> Array:
    """The same problem with our goal, for a board whose goal is the blank and then 1, 2, ...

    It is turned half round and renumbered, so each move of a solution stands for its opposite.
    """
    return ((board.size - board[::-1, ::-1].astype(np.int64)) % board.size).astype(np.int8)


def _check_shape(rows: int, cols: int) -> Shape:
    return (
        check_int("The number of rows", rows, MIN_SIDE, MAX_SIDE),
        check_int("The number of columns", cols, MIN_SIDE, MAX_SIDE),
    )


def _board_lines(text: str, size: Shape | None) -> tuple[list[Line], str | None]:
    """Also returns the goal, if the text names it."""
    if not (lines := split_lines(text)):
        raise InputError(_EMPTY)
    if _are_scrambles(below_titles := without_titles(lines, is_scramble)):
        return below_titles, None
    lines, is_first = tiles_only(without_titles(lines, lambda line: set(TOKEN.findall(line)) & set(BLANKS)), size)
    return lines, None if is_first is None else GOALS[is_first]


def _are_scrambles(lines: list[Line]) -> bool:
    return 2 * sum(is_scramble(line.text) for line in lines) > len(lines)


def _checked_tiles(line: Line) -> list[int]:
    for token in TOKEN.findall(line.text):
        if not is_tile(token):
            with at_line(line.number, line.text):
                raise InputError(
                    "{token!r} is not a tile. Write tiles as numbers, and the blank as 0, _ or '.'.", token=token[:20]
                )
    return tiles_in(line.text)


def _by_board(lines: list[Line], size: Shape | None) -> Iterator[list[Line]]:
    """A grid goes on after a comment, or after an empty line if it is incomplete, unless tiles then repeat."""
    board, held = list[Line](), set[int]()
    for piece in _pieces(lines):
        tiles = {tile for line in piece for tile in tiles_in(line.text)}
        is_complete = len(held) >= size[0] * size[1] if size else len(held) > max(3, max(held, default=0))
        if held & tiles or len(held) > MAX_SIDE**2 or (is_complete and piece[0].after_gap):
            yield board
            board, held = [], set()
        board += piece
        held |= tiles
    yield board


def _pieces(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of adjacent lines. One with a blank in most of its lines has a board a line, and is taken apart."""
    starts = [i for i, line in enumerate(lines) if i == 0 or line.number > lines[i - 1].number + 1]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        run = lines[start:end]
        yield from ([line] for line in run) if 2 * sum(0 in tiles_in(line.text) for line in run) > len(run) else [run]


def _board(lines: list[Line], size: Shape | None) -> Array:
    tiles = [tile for line in lines for tile in _checked_tiles(line)]
    with at_line(lines[0].number):
        if tiles.count(0) != 1 and len(lines) > 1 and len(tiles) >= 2 * len(set(tiles)):
            raise InputError("Several grids follow each other here. Put an empty line between them.")
        if 0 not in tiles and max(tiles, default=0) <= len(tiles):
            raise InputError("The board has no blank. Write it as 0, _ or '.'." if tiles else _EMPTY)
        shape = _check_shape(*_shape("\n".join(line.text for line in lines), len(tiles), size))
        check_tiles(tiles)
    return np.array(tiles, np.int8).reshape(shape)


def _shape(text: str, cells: int, size: Shape | None) -> Shape:
    """That of the rows, if they are of one length. Otherwise `size`, or a square unless the rows suggest another."""
    splits = ([n for row in re.split(marks, text) if (n := len(TOKEN.findall(row)))] for marks in _ROW_BREAKS)
    lengths = next((lengths for lengths in splits if 1 < len(lengths) < cells), [])
    shape = (len(lengths), lengths[0]) if len(set(lengths)) == 1 else None
    if size and (shape not in (None, size) or cells != size[0] * size[1]):
        found = f"{shape[0]}x{shape[1]}" if shape else Message("{cells} cells", cells=cells)
        raise InputError(
            "The size is given as {rows}x{cols}, but the board is {found}.", rows=size[0], cols=size[1], found=found
        )
    if shape := shape or size:
        return shape
    side = math.isqrt(cells)
    may_be_oblong = side**2 != cells or any(cells % cols == 0 for cols in range(side + 1, min(cells, MAX_SIDE + 1)))
    if lengths and may_be_oblong and not (side**2 == cells and len(lengths) == side):
        listed = ", ".join(map(str, lengths[: MAX_SIDE + 1]))
        raise InputError("The board's rows must be of one length, but they have {listed} cells.", listed=listed)
    if side**2 != cells:
        raise InputError(
            "{cells} cells make no square; the nearest has {nearest}. For another shape, "
            "write rows of equal length with '/' between them, or give the size.",
            cells=cells,
            nearest=max(2, round(cells**0.5)) ** 2,
        )
    return side, side
