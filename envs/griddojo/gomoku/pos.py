"""Gomoku games in the binary `.pos` notation of RenLib and Yixin.

The board is 15x15. One byte counts the moves, and each move is one byte: 15 times its row from the top, plus its
column, both from 0. That is how RenLib writes them, and it is the action's own number.
"""

import re
from collections.abc import Mapping
from typing import Any

from griddojo.core.errors import InputError
from griddojo.core.records import Record
from griddojo.gomoku.positions import game_options
from griddojo.gomoku.psq import plain_moves

_SIZE = 15


def is_pos(data: bytes) -> bool:
    """Whether a file with this suffix is binary, and not some text that was given the same name."""
    if not data or data[0] > _SIZE**2:
        return False
    return len(data) == data[0] + 1 or bool(re.search(rb"[^\t\n\r -~]", data[: data[0] + 1]))


def parse_pos(data: bytes, given: Mapping[str, Any]) -> Record:
    """Read a game. Bytes after its last move are ignored, as they are by the programs that write these files."""
    count, moves = data[0], data[1 : data[0] + 1]
    if len(moves) < count:
        raise InputError(f"Its first byte counts {count} moves, but only {len(moves)} follow. The file is cut short.")
    for number, move in enumerate(moves, 1):
        if move >= _SIZE**2:
            raise InputError(f"Move {number}, the byte {move}, is off the 15x15 board.")
    return Record(game_options(_SIZE, "freestyle", given), tuple(moves))


def format_pos(record: Record) -> bytes:
    """A game's moves. The notation has room for nothing else."""
    if record.options["size"] != _SIZE:
        raise InputError("A .pos file holds only a 15x15 board. Save this game as .sgf or .json.")
    return bytes([len(record.moves), *plain_moves(record, ".pos")])
