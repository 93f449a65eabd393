"""Gomoku games in the binary `.pos` notation of RenLib and Yixin.

The board is 15x15. One byte counts the moves, and each move is one byte: 15 times its row from the top, plus its
column, both from 0. That is how RenLib writes them, and it is the action's own number. A pass is 240.
"""

import re
from collections.abc import Mapping
from typing import Any

from griddojo.core.errors import InputError
from griddojo.files.records import PASS, Record
from griddojo.gomoku.formats.positions import game_options, with_fitting_rule
from griddojo.gomoku.formats.psq import plain_moves

_SIZE, _PASS = 15, 240


def is_pos(data: bytes) -> bool:
    """Whether a file with this suffix is binary, and not some text that was given the same name."""
    if not data or data[0] > _SIZE**2:
        return False
    return len(data) == data[0] + 1 or bool(re.search(rb"[^\t\n\r -~]", data[: data[0] + 1]))


def parse_pos(data: bytes, given: Mapping[str, Any]) -> Record:
    """Read a game. Bytes after its last move are ignored, as they are by the programs that write these files."""
    count, moves = data[0], data[1 : data[0] + 1]
    if len(moves) < count:
        raise InputError(
            "Its first byte counts {count} moves, but only {found} follow. The file is cut short.",
            count=count,
            found=len(moves),
        )
    for number, move in enumerate(moves, 1):
        if move >= _SIZE**2 and move != _PASS:
            raise InputError("Move {number}, the byte {move}, is off the 15x15 board.", number=number, move=move)
    played = tuple(PASS if move == _PASS else move for move in moves)
    return with_fitting_rule(Record(game_options(_SIZE, "freestyle", given), played), given)


def format_pos(record: Record) -> bytes:
    """A game's moves. RenLib reads a pass back as a stone on a1, so a game with one is refused."""
    if record.options["size"] != _SIZE:
        raise InputError("A .pos file holds only a 15x15 board. Save this game as .sgf or .json.")
    return bytes([len(record.moves), *plain_moves(record, ".pos")])
