"""Puzzle boards and moves as text."""

import itertools
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from griddojo.core.arrays import Array, as_int8
from griddojo.core.errors import InputError, check_int
from griddojo.core.text import read_text
from griddojo.puzzle.rules import MAX_SIDE, MIN_SIDE, solvable

MOVE_LETTERS = "UDLR"
UNSOLVABLE = (
    "The board is unsolvable: no moves lead from it to the goal. "
    "Swapping any two tiles, not the blank, makes it solvable."
)

Shape = tuple[int, int]

_ROW_BREAK = re.compile(r"[/;\])}\n]")
_TOKEN = re.compile(r"[^\s,;/\[\](){}|\"'、]+")
_BLANKS = ("_", ".")


def is_solvable(board: Any) -> bool:
    """Whether the goal can be reached from `board`: rows of tiles, with 0 for the blank."""
    tiles = check_board(board)
    return solvable(tiles.flatten(), *tiles.shape)


def check_board(board: Any) -> Array:
    """`board` as int8 `(rows, cols)`, once it is known to hold each tile and the blank exactly once."""
    tiles = as_int8("the board", board, 0, MAX_SIDE**2 - 1)
    if tiles.ndim != 2:
        raise InputError(f"A board is rows of tiles, but this one has shape {tiles.shape}.")
    _check_shape(*tiles.shape)
    check_tiles(tiles.flatten().tolist())
    return tiles


def check_tiles(tiles: list[int]) -> None:
    counts = Counter(tiles)
    missing = [tile for tile in range(len(tiles)) if tile not in counts]
    if missing:
        wrong = next(tile for tile, count in counts.items() if count > 1 or tile >= len(tiles))
        fault = "is too high" if wrong >= len(tiles) else "occurs more than once"
        raise InputError(
            f"A board of {len(tiles)} cells holds 1 to {len(tiles) - 1} and the blank (0) once each, "
            f"but {wrong} {fault} and {missing[0]} is missing."
        )


def parse_size(text: str) -> Shape:
    match = re.fullmatch(r"\s*([0-9]{1,6})\s*(?:[xX*\N{MULTIPLICATION SIGN}]\s*([0-9]{1,6}))?\s*", _plain(text))
    if not match:
        raise InputError(f"A size is rows and columns, such as 3x4, not {text!r}.")
    return _check_shape(int(match[1]), int(match[2] or match[1]))


def parse_board(text: str, size: Shape | None = None) -> Array:
    """One board from text such as `1 2 3 / 4 5 6 / 7 _ 8`. Without rows or `size` it must be square."""
    uncommented = "\n".join(line.partition("#")[0] for line in _plain(text).splitlines())
    rows = [tokens for part in _ROW_BREAK.split(uncommented) if (tokens := _TOKEN.findall(part))]
    tiles = [_tile(token) for row in rows for token in row]
    if not tiles:
        raise InputError("The board is empty. Write its tiles row by row, as in '1 2 3 / 4 5 6 / 7 0 8'.")
    has_rows = len(rows) > 1 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) for row in rows)
    side = math.isqrt(len(tiles))
    shape = (len(rows), len(rows[0])) if has_rows else size or (side, side)
    if size and (shape != size or len(tiles) != size[0] * size[1]):
        found = f"{shape[0]}x{shape[1]}" if has_rows else f"{len(tiles)} cells"
        raise InputError(f"The size is given as {size[0]}x{size[1]}, but the board is {found}.")
    if len(tiles) != shape[0] * shape[1]:
        raise InputError(
            f"{len(tiles)} cells make no square; the nearest has {max(2, round(len(tiles) ** 0.5)) ** 2}. "
            "For another shape, write rows of equal length with '/' between them, or give the size."
        )
    _check_shape(*shape)
    check_tiles(tiles)
    return np.array(tiles, np.int8).reshape(shape)


def read_boards(path: str | os.PathLike[str], size: Shape | None = None) -> list[Array]:
    """The boards in a file that has one a line, or grids with empty lines between them."""
    boards = []
    for number, text in _board_texts(_plain(read_text(path))):
        try:
            boards.append(parse_board(text, size))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not boards:
        raise InputError(f"{path} holds no board. Write one a line, as in '1 2 3 4 5 6 7 0 8'.")
    return boards


def format_board(board: Array) -> str:
    width = len(str(board.size - 1))
    return "\n".join(" ".join(f"{tile or '.':>{width}}" for tile in row) for row in board.tolist())


def format_moves(moves: Iterable[int]) -> str:
    return "".join(MOVE_LETTERS[move] for move in moves)


def from_blank_first(board: Array) -> Array:
    """The same problem with our goal, for a board whose goal is the blank and then 1, 2, ...

    It is turned half round and renumbered, so each move of a solution stands for its opposite.
    """
    return ((board.size - board[::-1, ::-1].astype(np.int64)) % board.size).astype(np.int8)


def _plain(text: str) -> str:
    """Full-width digits and punctuation become ASCII."""
    return unicodedata.normalize("NFKC", text)


def _is_tile(token: str) -> bool:
    return token in _BLANKS or (token.isascii() and token.isdigit() and len(token) <= 6)


def _tile(token: str) -> int:
    if not _is_tile(token):
        raise InputError(f"{token[:20]!r} is not a tile. Write tiles as numbers, and the blank as 0, _ or '.'.")
    return 0 if token in _BLANKS else int(token)


def _check_shape(rows: int, cols: int) -> Shape:
    return (
        check_int("The number of rows", rows, MIN_SIDE, MAX_SIDE),
        check_int("The number of columns", cols, MIN_SIDE, MAX_SIDE),
    )


def _board_texts(text: str) -> Iterator[tuple[int, str]]:
    """Each board's first line number and text. A block with a blank in most lines has a board a line."""
    lines = [(n, line.partition("#")[0]) for n, line in enumerate(text.split("\n"), 1) if line.lstrip()[:1] != "#"]
    lines = list(itertools.dropwhile(lambda entry: _is_heading(entry[1]), lines))
    for filled, group in itertools.groupby(lines, key=lambda entry: bool(_TOKEN.search(entry[1]))):
        if filled:
            block = list(group)
            blanks = sum(any(t in _BLANKS or not t.strip("0") for t in _TOKEN.findall(line)) for _, line in block)
            if 2 * blanks > len(block):
                yield from block
            else:
                yield block[0][0], "\n".join(line for _, line in block)


def _is_heading(line: str) -> bool:
    """Whether a line before the first board is empty or a title: it starts with a word, and has few numbers."""
    tokens = _TOKEN.findall(line)
    numbers = sum(map(_is_tile, tokens))
    return not tokens or (tokens[0][0].isalpha() and (numbers < 2 or 2 * numbers < len(tokens)))
