"""Whole Gomoku games and openings, as Piskvork and the Gomocup write them."""

import os
import re
import unicodedata
from typing import NamedTuple

from griddojo.core.errors import InputError, check_int
from griddojo.core.text import read_text
from griddojo.gomoku.game import Gomoku
from griddojo.gomoku.notation import parse_moves
from griddojo.gomoku.rules import BLACK, MAX_SIZE, MIN_SIZE, RULES, WHITE

_PSQ_HEADER = re.compile(r"\s*piskvorky\s+([0-9]{1,4})\s*x\s*([0-9]{1,4})", re.IGNORECASE)
_PSQ_RESULTS = {0: 0, BLACK: 1, WHITE: 2}
_SEPARATORS = re.compile(r"[\s,;\"、]+")
_NUMBER = re.compile(r"[-+]?[0-9]{1,12}")
_DAMAGED_MOVE = re.compile(r"[0-9]+,|.*,[0-9]")
_MOVE_START = re.compile(r"(?<![a-z0-9])[a-z][0-9]", re.IGNORECASE)


class Record(NamedTuple):
    """A game as a file tells it. Its moves are on the board, but only playing them shows whether they are legal."""

    size: int
    moves: tuple[int, ...]
    rule: str | None = None  # None if the file does not say
    players: tuple[str, ...] = ()  # Black's name and White's
    winner: int | None = None  # as the file claims: a colour, or 0 for a draw
    note: str = ""


def is_psq(text: str) -> bool:
    return bool(_PSQ_HEADER.match(text))


def parse_psq(text: str) -> Record:
    """The result code at the end names no colour, so it is not read. An event's name may give the rule."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not (header := _PSQ_HEADER.match(text)):
        raise InputError("A .psq record starts with a line such as 'Piskvorky 15x15, 11:11, 0'.")
    size = check_int("The board's side", int(header[1]), MIN_SIZE, MAX_SIZE)
    if int(header[2]) != size:
        raise InputError(f"The board is {header[1]}x{header[2]}, and only square ones can be played.")
    moves: list[int] = []
    ending: list[str] = []
    for number, line in lines[1:]:
        values, where = _numbers(line), f"Line {number}: move {len(moves) + 1}"
        if values is None or len(values) < 2:
            ending.append(line)
        elif ending and len(values) == 2 and number == lines[-1][0] and len(ending) >= 3:
            ending.append(line)  # an event whose name is a number
        elif ending:
            raise InputError(f"{where} should be x,y or x,y,ms, but {ending[0][:40]!r} comes before this line.")
        elif len(values) > 3:
            raise InputError(f"{where} should be x,y or x,y,ms, not {line[:40]!r}.")
        else:
            moves.append(_cell(values[0] - 1, values[1] - 1, size, f"{where}, {values[0]},{values[1]},"))
    if len(ending) > 2 and _DAMAGED_MOVE.match(ending[0]) and not _NUMBER.fullmatch(ending[2]):
        raise InputError(f"Move {len(moves) + 1} should be x,y or x,y,ms, not {ending[0][:40]!r}.")
    has_names = len(ending) >= 3 or (len(ending) == 2 and not any(map(_numbers, ending)))
    event = ending[3].lower() if len(ending) > 3 else ""
    rule = next((rule for rule in RULES if rule in event), None)
    return Record(size, tuple(moves), rule, tuple(ending[:2]) if has_names else ())


def format_psq(record: Record) -> str:
    size = record.size
    lines = [f"Piskvorky {size}x{size}, 11:11, 0"]
    lines += [f"{cell % size + 1},{cell // size + 1},0" for cell in record.moves]
    for name, colour in zip(record.players or ("", ""), ("Black", "White"), strict=True):
        line = " ".join(name.split()) or colour
        lines.append(f"({line})" if len(_numbers(line) or ()) > 1 else line)  # or it would read as a move
    event = f"{(record.rule or RULES[0]).title()}{size}"
    return "\n".join([*lines, "-1", f"{_PSQ_RESULTS[record.winner or 0]},{event}", ""])


def parse_lines(text: str, size: int) -> list[tuple[int, list[int]]]:
    """Each line's number and moves, written as `h8i9` or as `dx,dy, dx,dy` from the centre.

    `#` starts a comment, and the first line may be a title.
    """
    lines = [(n, line.partition("#")[0]) for n, line in enumerate(unicodedata.normalize("NFKC", text).split("\n"), 1)]
    lines = [(n, line) for n, line in lines if _SEPARATORS.sub("", line)]
    if lines and _is_title(lines[0][1]):
        del lines[0]
    games = []
    for number, line in lines:
        try:
            is_offsets = not _MOVE_START.search(line)
            games.append((number, _parse_offsets(line, size) if is_offsets else parse_moves(line, size)))
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
    return games


def read_openings(path: str | os.PathLike[str], game: Gomoku) -> list[list[int]]:
    """The positions in a file that `parse_lines` reads, each checked by playing it."""
    text = read_text(path)
    try:
        lines = parse_lines(text, game.size)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not lines:
        raise InputError(f"{path} holds no position. Write one a line, as in h8i9h9 or '0,0, 1,1, 0,1'.")
    for number, moves in lines:
        try:
            game.start({"moves": moves}, game.rules())
        except InputError as error:
            raise InputError(f"{path}: Line {number}: {error}") from None
    return [moves for _, moves in lines]


def _is_title(line: str) -> bool:
    """It starts with a word, is not mostly numbers, and nothing in it starts as a move does."""
    words = _SEPARATORS.sub(" ", line).split()
    numbers = sum(bool(_NUMBER.fullmatch(word)) for word in words)
    return words[0][0].isalpha() and 2 * numbers <= len(words) and not _MOVE_START.search(line)


def _parse_offsets(line: str, size: int) -> list[int]:
    values, centre = _numbers(line), size // 2
    if values is None or len(values) % 2:
        raise InputError("Expected pairs of offsets from the centre, as in '0,0, 1,-1', or moves such as h8i7.")
    pairs = enumerate(zip(values[::2], values[1::2], strict=True), 1)
    return [_cell(centre + dx, centre + dy, size, f"Move {n}, {dx},{dy},") for n, (dx, dy) in pairs]


def _numbers(line: str) -> list[int] | None:
    """None unless the line holds only whole numbers."""
    words = _SEPARATORS.sub(" ", unicodedata.normalize("NFKC", line).replace("\N{MINUS SIGN}", "-")).split()
    return [int(word) for word in words] if all(map(_NUMBER.fullmatch, words)) else None


def _cell(col: int, row: int, size: int, what: str) -> int:
    if not (0 <= col < size and 0 <= row < size):
        raise InputError(f"{what} is off the {size}x{size} board.")
    return row * size + col
