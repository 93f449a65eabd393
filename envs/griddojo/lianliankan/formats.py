"""A Lianliankan board in plain text, as a record with no moves, so that whatever shows a replay shows it too."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from griddojo.core.errors import InputError
from griddojo.files.records import PLAIN_TEXT, Entry, Record, RecordFile, RecordFormat
from griddojo.lianliankan.empty_cells import AmbiguousBoardError
from griddojo.lianliankan.notation import parse_board
from griddojo.lianliankan.rules import MAX_KINDS

_LARGEST_BOARD_BYTES = 2**16

# Gomoku's openings are numbers too, but with commas, and a space between two pairs.
_CLEARLY_A_GRID = re.compile(r"[0-9.\s]+|\s*\[\s*\[[0-9.,\s\[\]]+|(?:[0-9.,;]+\n+){3,}")
_MOVES = re.compile(r"(?:[a-zA-Z][0-9]{1,2}[\s,;_]*+|-?[0-9]+,\s*-?[0-9]+(?:,? |\n+))++")  # as Gomoku's are written


def _recognises(file: RecordFile) -> bool:
    """A board that only lacks the name of its empty cell is claimed, so that the message asks for that."""
    if len(file.data) > _LARGEST_BOARD_BYTES:
        return False
    try:
        rows, cols = parse_board(file.text).shape
    except InputError as error:
        return isinstance(error, AmbiguousBoardError) and not _MOVES.fullmatch(file.text)
    return bool(_CLEARLY_A_GRID.fullmatch(file.text)) and rows > 1 and cols > 2


def _entries(file: RecordFile, options: Mapping[str, Any]) -> list[Entry]:
    return [partial(_record, file.text, options.get("empty"))]


def _record(text: str, empty: str | None) -> Record:
    """The game has the fewest kinds, from the board's own up, with which its size can be dealt."""
    board = parse_board(text, empty=empty)
    used, (rows, cols) = max(1, int(board.max())), board.shape
    kinds = next((kinds for kinds in range(used, MAX_KINDS + 1) if board.size % (2 * kinds) == 0), used)
    return Record({"rows": rows, "cols": cols, "kinds": kinds}, (), start={"board": board.tolist()})


RECORD_FORMATS = {PLAIN_TEXT: RecordFormat(_recognises, _entries)}
