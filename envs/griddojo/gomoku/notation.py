"""Gomoku moves and boards as text. `h8` is column h, row 8 counted from the top; `i` is a column too."""

import re
import string
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, check_int, unknown
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, MIN_SIZE, WHITE

COLUMNS = string.ascii_lowercase
COLOURS = {"black": BLACK, "white": WHITE}
COLOUR_NAMES = {BLACK: "Black", WHITE: "White"}

_SYMBOLS = {BLACK: "X", WHITE: "O", EMPTY: "."}
_MOVE = re.compile(r"([a-z])([0-9]{1,3})|[^\s_,;]")


def parse_moves(text: str, size: int) -> list[int]:
    """The actions of a record such as `h8i9`, Black first."""
    check_int("size", size, MIN_SIZE, MAX_SIZE)
    moves: list[int] = []
    for match in _MOVE.finditer(unicodedata.normalize("NFKC", text).lower()):
        where = f"Move {len(moves) + 1}"
        if not match[1]:
            raise InputError(f"{where} starts with {match[0]!r}. Write a letter and a number, such as h8.")
        row, col = int(match[2]) - 1, COLUMNS.index(match[1])
        if not (0 <= row < size and col < size):
            last = format_moves([size * size - 1], size)
            raise InputError(f"{where}, {match[0]}, is off the board, which runs from a1 to {last}.")
        moves.append(row * size + col)
    return moves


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
