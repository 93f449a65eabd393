"""Puzzle boards in plain text, as records with no moves, so that whatever shows a replay shows them too."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.files.records import PLAIN_TEXT, Entry, Record, RecordFile, RecordFormat
from griddojo.puzzle.notation import board_readers, parse_boards, parse_size
from griddojo.puzzle.tables import TOKEN, is_tile


def _recognises(file: RecordFile) -> bool:
    """Six or more numbers that count up from 0 are a board. Four may as well be two moves of another game."""
    with suppress(InputError):
        is_numbers = all(is_tile(token) or token == "-1" for token in TOKEN.findall(file.text))
        return is_numbers and parse_boards(file.text)[0][1].size > 4
    return False


def _entries(file: RecordFile, options: Mapping[str, Any]) -> list[Entry]:
    size = parse_size(str(options["size"])) if "size" in options else None
    return [partial(_record, *each) for each in board_readers(file.text, size, options.get("goal")).boards]


def _record(line: int, read: Callable[[], Array]) -> Record:
    rows, cols = (board := read()).shape
    return Record({"rows": rows, "cols": cols}, (), start={"board": board.tolist()}, line=line)


RECORD_FORMATS = {PLAIN_TEXT: RecordFormat(_recognises, _entries)}
