"""Gomoku moves and boards as text. `h8` is column h, row 8 counted from the top; `i` is a column too."""

import os
import re
import string
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, check_int, unknown
from griddojo.core.text import read_text
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, MIN_SIZE, WHITE

if TYPE_CHECKING:
    from griddojo.gomoku.game import Gomoku

COLUMNS = string.ascii_lowercase
COLOURS = {"black": BLACK, "white": WHITE}
COLOUR_NAMES = {BLACK: "Black", WHITE: "White"}

_SYMBOLS = {BLACK: "X", WHITE: "O", EMPTY: "."}
_MOVE = re.compile(r"([a-z])([0-9]{1,3})|[^\s_,;\"]")
_STARTS_WITH_MOVE = re.compile(r"(?<![a-z])[a-z][0-9]")


def parse_moves(text: str, size: int) -> list[int]:
    """The actions of a record such as `h8i9`, Black first."""
    check_int("size", size, MIN_SIZE, MAX_SIZE)
    moves: list[int] = []
    for match in _MOVE.finditer(_plain(text)):
        where = f"Move {len(moves) + 1}"
        if not match[1]:
            raise InputError(f"{where} starts with {match[0]!r}. Write a letter and a number, such as h8.")
        row, col = int(match[2]) - 1, COLUMNS.index(match[1])
        if not (0 <= row < size and col < size):
            last = format_moves([size * size - 1], size)
            raise InputError(f"{where}, {match[0]}, is off the board, which runs from a1 to {last}.")
        moves.append(row * size + col)
    return moves


def read_positions(path: str | os.PathLike[str], game: "Gomoku") -> list[list[int]]:
    """The records in a file, one a line, each checked by playing it. `#` starts a comment.

    The first line may be a title, if no word in it starts as a move does.
    """
    lines = [(n, line.partition("#")[0]) for n, line in enumerate(read_text(path).split("\n"), 1)]
    lines = [(n, line) for n, line in lines if _MOVE.search(_plain(line))]
    if lines and not _STARTS_WITH_MOVE.search(_plain(lines[0][1])):
        del lines[0]
    if not lines:
        raise InputError(f"{path} holds no position. Write one a line, as in h8i9h9.")
    positions = []
    for number, line in lines:
        try:
            positions.append(parse_moves(line, game.size))
            game.start({"moves": positions[-1]}, game.rules())
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return positions


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def format_moves(moves: Iterable[int], size: int) -> str:
    cells = (check_int("A move", move, 0, size * size - 1) for move in moves)
    return "".join(f"{COLUMNS[cell % size]}{cell // size + 1}" for cell in cells)


def format_board(board: Array) -> str:
    lines = ["   " + " ".join(COLUMNS[: len(board)])]
    lines += [f"{n:2} " + " ".join(_SYMBOLS[stone] for stone in row) for n, row in enumerate(board.tolist(), 1)]
    return "\n".join(lines)


def describe_result(winner: int) -> str:
    return f"{COLOUR_NAMES[winner]} wins" if winner else "Draw"


def parse_colour(what: str, value: Any) -> int:
    """BLACK or WHITE, from its name or its number."""
    for name, colour in COLOURS.items():
        if np.isscalar(value) and value in (name, colour):
            return colour
    raise unknown(what, value, [*COLOURS, str(BLACK), str(WHITE)])
