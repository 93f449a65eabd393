"""Gomoku moves and boards as text. `h8` is column h and row 8, and `i` is a column too.

Rows are counted from the top, unless `rows_from` is "bottom".
"""

import os
import re
import string
from collections.abc import Callable, Iterable
from typing import Any

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, Message, check_choice, check_int
from griddojo.core.game import Game
from griddojo.core.notation import name_move
from griddojo.files.lines import Line, at_line, split_cells, split_lines, without_margin, without_titles
from griddojo.files.records import PASS
from griddojo.files.text import parse_file
from griddojo.gomoku.formats.contest import contest_games
from griddojo.gomoku.formats.scoresheets import Scoresheet, numbered_games
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, MIN_SIZE, WHITE

COLUMNS = string.ascii_lowercase
COLOURS = {"black": BLACK, "white": WHITE}
ROW_ORIGINS = ("top", "bottom")
DEFAULT_SIZE = 15  # of a record that does not give its own
NO_POSITION = Message("There is no position. Write one a line, as in h8i9h9 or '0,0, 1,1, 0,1'.")

_SYMBOLS = {BLACK: "X", WHITE: "O", EMPTY: "."}
_MOVE = re.compile(r"([a-z])([0-9]{1,3})|pass|[^\s_]")
_NUMBER = re.compile(r"[-+]?[0-9]{1,12}")
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}()[]'\"", "---      ")


def parse_moves(text: str, size: int, *, rows_from: str = "top") -> list[int]:
    """Return the actions of one game, Black first, from `h8i9`, `1. h8 i9` or offsets to the centre, `0,0, 1,1`.

    With `rows_from="bottom"`, row 1 of `h8i9` is the lowest, as the RIF, Yixin and Gomocalc count.
    """
    if (count := len(scoresheets_in(text, size, rows_from))) > 1:
        raise InputError("The text holds {count:,} games. Give one.", count=count)
    return [move for _, moves in parse_positions(text, size, rows_from) for move in moves]


def parse_positions(text: str, size: int, rows_from: str = "top") -> list[tuple[int, list[int]]]:
    """Each game's line and moves. They are on the board, but only playing them shows whether they are legal."""
    if sheets := [read() for read in scoresheets_in(text, size, rows_from)]:
        for sheet in sheets:
            with at_line(sheet.line):
                check_same_size(sheet.size or size, size)
        return [(sheet.line, moves_of(sheet, size, rows_from)) for sheet in sheets]
    lines = move_lines(split_lines(text), size)
    return [(line.number, parse_line(line, cells, size, rows_from)) for line, cells in lines]


def read_positions(path: str | os.PathLike[str], game: Game) -> list[list[int]]:
    """Return the lists of moves in a text file, which has one a line. Each is checked by playing it in `game`."""
    options = game.options()

    def parse(text: str) -> list[list[int]]:
        if not (positions := parse_positions(text, options["size"], options.get("rows_from", "top"))):
            raise InputError(NO_POSITION)
        for number, moves in positions:
            with at_line(number):
                game.start({"moves": moves}, game.rules())
        return [moves for _, moves in positions]

    return parse_file(path, parse)


def scoresheets_in(text: str, size: int, rows_from: str) -> list[Callable[[], Scoresheet]]:
    """A function that reads each game, if the text is in a notation that may spread one over several lines."""
    check_int("size", size, MIN_SIZE, MAX_SIZE)
    check_choice("rows_from", rows_from, ROW_ORIGINS)
    return contest_games(text) or numbered_games(text)


def moves_of(sheet: Scoresheet, size: int, rows_from: str, *, passes: bool = False) -> list[int]:
    """A scoresheet's moves on this board. `rows_from` counts only if its notation has no rows of its own."""
    moves: list[int] = []
    for line, point in sheet.points:
        with at_line(line):
            moves += parse_points(point, size, sheet.rows_from or rows_from, passes=passes, first=len(moves) + 1)
    return moves


def check_side(what: str, size: Any, n_in_row: int) -> int:
    """The side of a board that has room for a winning line."""
    try:
        return check_int(what, size, n_in_row, MAX_SIZE)
    except InputError as error:
        if isinstance(size, int) and MIN_SIZE <= size < n_in_row:
            raise InputError("{cause} For so small a board, give n_in_row={size}.", cause=error, size=size) from None
        raise


def check_same_size(written: int, size: int) -> None:
    """Refuse a game that names another board than the one that it is to be played on."""
    if written != size:
        raise InputError(
            "The game is on {written}x{written}, and the board is {size}x{size}.", written=written, size=size
        )


def move_lines(lines: list[Line], size: int) -> list[tuple[Line, list[str]]]:
    """The lines below any title, each with its cells."""
    lines = without_titles(lines, lambda line: _looks_like_moves(line.lower(), size))
    return list(zip(lines, without_margin([split_cells(line) for line in lines]), strict=True))


def parse_line(line: Line, cells: list[str], size: int, rows_from: str, *, passes: bool = False) -> list[int]:
    """The moves in one of `move_lines`. With `passes` the word "pass" is a move too."""
    with at_line(line.number, line.text):
        if "" in cells:
            raise InputError("Cell {number} is empty. Fill in its move, or close the gap.", number=cells.index("") + 1)
        if bracketed := re.search(r"\(\s*[0-9]+\s*\)", " ".join(cells)):
            raise InputError(
                "{text} may be a spreadsheet's negative number. Write it without brackets.", text=bracketed[0]
            )
        text = " ".join(cells).translate(_SIGNS).lower()
        if re.search("[a-z][0-9]", text):
            return parse_points(text, size, rows_from, passes=passes)
        return _parse_offsets(text, size)


def parse_points(
    text: str,
    size: int,
    rows_from: str,
    *,
    passes: bool = False,
    name: Callable[[int], str] = name_move,
    first: int = 1,
) -> list[int]:
    """The cells in a text such as `h8 i9`. A message calls each one by the `name` of its number, from `first`."""
    cells = []
    for number, match in enumerate(_MOVE.finditer(text.translate(_SIGNS).lower()), first):
        if passes and match[0] == "pass":
            cells.append(PASS)
        elif match[1]:
            row = int(match[2]) - 1 if rows_from == "top" else size - int(match[2])
            what = Message("{name}, {written},", name=name(number), written=match[0])
            cells.append(cell_at(COLUMNS.index(match[1]), row, size, what))
        else:
            raise InputError(
                "{move} starts with {text!r}. Write a letter and a number, such as h8.",
                move=name(number),
                text=match[0],
            )
    return cells


def format_moves(moves: Iterable[int], size: int, *, rows_from: str = "top") -> str:
    """Return actions as text such as `h8i9`. With `rows_from="bottom"`, row 1 is the lowest."""
    rows = row_numbers(size, rows_from)
    cells = (check_int("A move", move, 0, size * size - 1) for move in moves)
    return "".join(f"{COLUMNS[cell % size]}{rows[cell // size]}" for cell in cells)


def format_board(board: Array, rows_from: str = "top") -> str:
    """The board with its coordinates, X for Black and O for White."""
    rows = zip(row_numbers(len(board), rows_from), board.tolist(), strict=True)
    lines = [f"{number:2} " + " ".join(_SYMBOLS[stone] for stone in row) for number, row in rows]
    return "\n".join(["   " + " ".join(COLUMNS[: len(board)]), *lines])


def row_numbers(size: int, rows_from: str) -> range:
    """What each row is called, from the top one down."""
    return range(1, size + 1) if check_choice("rows_from", rows_from, ROW_ORIGINS) == "top" else range(size, 0, -1)


def whole_numbers(words: list[str]) -> list[int] | None:
    """The words as numbers, or None unless all of them are whole numbers."""
    return [int(word) for word in words] if all(map(_NUMBER.fullmatch, words)) else None


def cell_at(col: int, row: int, size: int, what: str) -> int:
    """The flat cell at a column and a row from 0, top left. `what` names it if it is off the board."""
    if not (0 <= col < size and 0 <= row < size):
        raise InputError(
            "{what} is off the board, which runs from a1 to {column}{size}.",
            what=what,
            column=COLUMNS[size - 1],
            size=size,
        )
    return row * size + col


def _looks_like_moves(text: str, size: int) -> bool:
    """Whether it has a move, if need be right after a mistyped one, or only words that are as short as moves."""
    text = re.sub(r"(?<![a-z0-9])([0-9]+)x\1\b", " ", text)  # a size, though wide boards have a column x
    words = re.findall(r"[^\W\d_]+", text)
    has_move = re.search(f"(?<![a-z])[a-z]{{0,2}}[{COLUMNS[:size]}][0-9]", text)
    return bool(has_move or (words and not re.search("[0-9]", text) and all(w.isascii() and len(w) < 3 for w in words)))


def _parse_offsets(text: str, size: int) -> list[int]:
    values, centre = whole_numbers(text.split()), size // 2
    if values is None or len(values) % 2:
        raise InputError("Expected moves such as h8i7, or pairs of offsets from the centre, as in '0,0, 1,-1'.")
    pairs = enumerate(zip(values[::2], values[1::2], strict=True), 1)
    return [
        cell_at(centre + dx, centre + dy, size, name_move(number, Message("{dx},{dy} from the centre", dx=dx, dy=dy)))
        for number, (dx, dy) in pairs
    ]
