"""The notations in which other Gomoku programs keep whole games."""

from collections.abc import Mapping
from typing import Any

from griddojo.core.records import Record, RecordFormat
from griddojo.gomoku.notation import format_moves, parse_positions
from griddojo.gomoku.psq import format_psq, is_psq, parse_psq
from griddojo.gomoku.sgf import DEFAULT_SIZE, format_sgf, is_sgf, parse_sgf


def _parse_move_lists(text: str, options: Mapping[str, Any]) -> list[Record]:
    size = options.get("size", DEFAULT_SIZE)
    return [Record({"size": size}, tuple(moves), line=line) for line, moves in parse_positions(text, size)]


RECORD_FORMATS = {
    ".psq": RecordFormat(is_psq, lambda text, _: [parse_psq(text)], format_psq),
    ".sgf": RecordFormat(
        is_sgf, lambda text, options: parse_sgf(text, options.get("size", DEFAULT_SIZE)), format_sgf, is_collection=True
    ),
    ".txt": RecordFormat(
        lambda _: False, _parse_move_lists, lambda record: format_moves(record.moves, record.options["size"]) + "\n"
    ),
}
