"""Gomoku moves and boards as text. `h8` is column h, row 8 counted from the top; `i` is a column too."""

import os
import re
import string
from collections.abc import Iterable
from typing import TYPE_CHECKING

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, check_int
from griddojo.core.lines import Line, at_line, split_cells, split_lines, without_margin, without_titles
from griddojo.core.text import parse_file
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, MIN_SIZE, WHITE

if TYPE_CHECKING:
    from griddojo.gomoku.game import Gomoku

COLUMNS = string.ascii_lowercase
COLOURS = {"black": BLACK, "white": WHITE}

_SYMBOLS = {BLACK: "X", WHITE: "O", EMPTY: "."}
_MOVE = re.compile(r"([a-z])([0-9]{1,3})|[^\s_]")
_NUMBER = re.compile(r"[-+]?[0-9]{1,12}")
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}()[]'\"", "---      ")


def parse_moves(text: str, size: int) -> list[int]:
    """The actions of one record, Black first: `h8i9`, or Gomocup's offsets from the centre, `0,0, 1,1`."""
    return [move for _, moves in parse_positions(text, size) for move in moves]


def parse_positions(text: str, size: int) -> list[tuple[int, list[int]]]:
    """Each line's number and moves. They are on the board, but only playing them shows whether they are legal."""
    check_int("size", size, MIN_SIZE, MAX_SIZE)
    lines = without_titles(split_lines(text), lambda line: _looks_like_moves(line.lower(), size))
    rows = without_margin([split_cells(line) for line in lines])
    return [(line.number, _parse_line(line, cells, size)) for line, cells in zip(lines, rows, strict=True)]


def require_positions(text: str, size: int) -> list[tuple[int, list[int]]]:
    """Like `parse_positions`, for a text that must hold at least one."""
    if not (positions := parse_positions(text, size)):
        raise InputError("There is no position. Write one a line, as in h8i9h9 or '0,0, 1,1, 0,1'.")
    return positions


def playable_positions(text: str, game: "Gomoku") -> list[list[int]]:
    """The records in a text, one a line, each checked by playing it."""
    positions = require_positions(text, game.size)
    for number, moves in positions:
        with at_line(number):
            game.start({"moves": moves}, game.rules())
    return [moves for _, moves in positions]


def read_positions(path: str | os.PathLike[str], game: "Gomoku") -> list[list[int]]:
    """The records in a file, one a line, each checked by playing it."""
    return parse_file(path, lambda text: playable_positions(text, game))


def whole_numbers(words: list[str]) -> list[int] | None:
    """None unless that is what all of them are."""
    return [int(word) for word in words] if all(map(_NUMBER.fullmatch, words)) else None


def cell_at(col: int, row: int, size: int, what: str) -> int:
    if not (0 <= col < size and 0 <= row < size):
        raise InputError(f"{what} is off the board, which runs from a1 to {COLUMNS[size - 1]}{size}.")
    return row * size + col


def _looks_like_moves(text: str, size: int) -> bool:
    """Whether it has a move, if need be right after a mistyped one, or only words that are as short as moves."""
    text = re.sub(r"(?<![a-z0-9])([0-9]+)x\1\b", " ", text)  # a size, though wide boards have a column x
    words = re.findall(r"[^\W\d_]+", text)
    has_move = re.search(f"(?<![a-z])[a-z]{{0,2}}[{COLUMNS[:size]}][0-9]", text)
    return bool(has_move or (words and not re.search("[0-9]", text) and all(w.isascii() and len(w) < 3 for w in words)))


def _parse_line(line: Line, cells: list[str], size: int) -> list[int]:
    with at_line(line.number, line.text):
        if "" in cells:
            raise InputError(f"Cell {cells.index('') + 1} is empty. Fill in its move, or close the gap.")
        if bracketed := re.search(r"\(\s*[0-9]+\s*\)", " ".join(cells)):
            raise InputError(f"{bracketed[0]} may be a spreadsheet's negative number. Write it without brackets.")
        text = " ".join(cells).translate(_SIGNS).lower()
        return _parse_points(text, size) if re.search("[a-z][0-9]", text) else _parse_offsets(text, size)


def _parse_points(text: str, size: int) -> list[int]:
    moves = []
    for number, match in enumerate(_MOVE.finditer(text), 1):
        if not match[1]:
            raise InputError(f"Move {number} starts with {match[0]!r}. Write a letter and a number, such as h8.")
        moves.append(cell_at(COLUMNS.index(match[1]), int(match[2]) - 1, size, f"Move {number}, {match[0]},"))
    return moves


def _parse_offsets(text: str, size: int) -> list[int]:
    values, centre = whole_numbers(text.split()), size // 2
    if values is None or len(values) % 2:
        raise InputError("Expected moves such as h8i7, or pairs of offsets from the centre, as in '0,0, 1,-1'.")
    pairs = enumerate(zip(values[::2], values[1::2], strict=True), 1)
    return [cell_at(centre + dx, centre + dy, size, f"Move {n}, {dx},{dy} from the centre,") for n, (dx, dy) in pairs]


def format_moves(moves: Iterable[int], size: int) -> str:
    cells = (check_int("A move", move, 0, size * size - 1) for move in moves)
    return "".join(f"{COLUMNS[cell % size]}{cell // size + 1}" for cell in cells)


def format_board(board: Array) -> str:
    lines = ["   " + " ".join(COLUMNS[: len(board)])]
    lines += [f"{n:2} " + " ".join(_SYMBOLS[stone] for stone in row) for n, row in enumerate(board.tolist(), 1)]
    return "\n".join(lines)
