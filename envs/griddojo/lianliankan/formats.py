"""A Lianliankan board in plain text, as a record with no moves, so that whatever shows a replay shows it too."""

import re
from contextlib import suppress
from functools import partial

from griddojo.core.errors import InputError
from griddojo.core.record_files import RecordFile
from griddojo.core.records import PLAIN_TEXT, Record, RecordFormat
from griddojo.lianliankan.notation import parse_board
from griddojo.lianliankan.rules import MAX_KINDS

# Gomoku's openings are numbers too, but with commas, and a space between two pairs.
_CLEARLY_A_GRID = re.compile(r"[0-9.\s]+|\s*\[\s*\[[0-9.,\s\[\]]+|(?:[0-9.,;]+\n+){3,}")


def _recognises(file: RecordFile) -> bool:
    with suppress(InputError):
        if _CLEARLY_A_GRID.fullmatch(file.text):
            rows, cols = parse_board(file.text).shape
            return rows > 1 and cols > 2
    return False


def _record(text: str) -> Record:
    """The game has the fewest kinds, from the board's own up, with which its size can be dealt."""
    board = parse_board(text)
    used, (rows, cols) = max(1, int(board.max())), board.shape
    kinds = next((kinds for kinds in range(used, MAX_KINDS + 1) if board.size % (2 * kinds) == 0), used)
    return Record({"rows": rows, "cols": cols, "kinds": kinds}, (), start={"board": board.tolist()})


RECORD_FORMATS = {PLAIN_TEXT: RecordFormat(_recognises, lambda file, _: [partial(_record, file.text)])}
