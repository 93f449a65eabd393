"""The notations in which Gomoku programs keep games and positions, by their files' suffix."""

from functools import partial

from griddojo.core.records import PLAIN_TEXT, RecordFormat
from griddojo.gomoku.pos import format_pos, is_pos, parse_pos
from griddojo.gomoku.positions import format_text, last_position, text_entries
from griddojo.gomoku.psq import format_psq, is_psq, parse_psq, parse_rec
from griddojo.gomoku.puzzle_json import is_puzzle_json, puzzle_entries
from griddojo.gomoku.rif import is_rif, rif_entries
from griddojo.gomoku.sgf import format_sgf, sgf_entries
from griddojo.gomoku.sgf_syntax import GAME_START, decode_sgf

_notation = partial(RecordFormat, last_position=last_position)

RECORD_FORMATS = {
    ".psq": _notation(
        lambda file: is_psq(file.prefix), lambda file, options: [partial(parse_psq, file.text, options)], format_psq
    ),
    ".sgf": _notation(
        lambda file: bool(GAME_START.match(file.prefix)),
        lambda file, options: sgf_entries(decode_sgf(file.data), options),
        format_sgf,
        is_collection=True,
    ),
    PLAIN_TEXT: _notation(lambda _: False, lambda file, options: text_entries(file.text, options), format_text),
    ".pos": _notation(
        lambda file: file.suffix == ".pos" and is_pos(file.head),
        lambda file, options: [partial(parse_pos, file.head, options)],
        format_pos,
        is_binary=True,
    ),
    ".rec": _notation(lambda _: False, lambda file, options: [partial(parse_rec, file.text, options)]),
    ".rif": _notation(lambda file: is_rif(file.prefix), lambda file, options: rif_entries(file.chunks(), options)),
    ".json": _notation(
        lambda file: is_puzzle_json(file.prefix), lambda file, options: puzzle_entries(file.text, options)
    ),
}
