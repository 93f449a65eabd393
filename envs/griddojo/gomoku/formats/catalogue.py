"""The notations in which Gomoku programs keep games and positions, by their files' suffix."""

from functools import partial
from typing import NoReturn

from griddojo.core.errors import Message
from griddojo.files.kinds import unread_kind
from griddojo.files.records import PLAIN_TEXT, RecordFile, RecordFormat
from griddojo.files.text import WESTERN, decode
from griddojo.gomoku.formats.contest import is_contest_record
from griddojo.gomoku.formats.pos import format_pos, is_pos, parse_pos
from griddojo.gomoku.formats.positions import format_text, last_position, text_entries
from griddojo.gomoku.formats.psq import format_psq, is_psq, parse_psq, parse_rec
from griddojo.gomoku.formats.puzzle_json import is_puzzle_json, puzzle_entries
from griddojo.gomoku.formats.rif import is_rif, rif_entries
from griddojo.gomoku.formats.sav import is_sav, parse_sav
from griddojo.gomoku.formats.scoresheets import TAG
from griddojo.gomoku.formats.sgf import format_sgf, sgf_entries
from griddojo.gomoku.formats.sgf_syntax import GAME_START, decode_sgf

_VIA_RENLIB = Message("RenLib can open it, and save it as SGF.")
_AS_SGF = Message("Export its games as SGF.")

_notation = partial(RecordFormat, last_position=last_position)


def _with_names(file: RecordFile) -> str:
    """The text of a notation that has players' names, which may be Western ones."""
    return decode(file.data, also=WESTERN).removesuffix("\n") + "\n"


def _unread(kind: str, advice: str = _VIA_RENLIB, signature: bytes | None = None) -> RecordFormat:
    """A notation that is only known by name, so that its files are not taken for another's."""

    def refuse(*_: object) -> NoReturn:
        raise unread_kind(kind, advice)

    return _notation(lambda file: signature is not None and file.head.startswith(signature), refuse)


RECORD_FORMATS = {
    ".psq": _notation(
        lambda file: is_psq(file.prefix),
        lambda file, options: [partial(parse_psq, _with_names(file), options, file.name)],
        format_psq,
    ),
    ".sgf": _notation(
        lambda file: bool(GAME_START.match(file.prefix)),
        lambda file, options: sgf_entries(decode_sgf(file.data), options),
        format_sgf,
        is_collection=True,
    ),
    PLAIN_TEXT: _notation(
        lambda file: is_contest_record(file.text), lambda file, options: text_entries(file.text, options), format_text
    ),
    ".pgn": _notation(
        lambda file: bool(TAG.match(file.prefix)), lambda file, options: text_entries(_with_names(file), options)
    ),
    ".pos": _notation(
        lambda file: file.suffix == ".pos" and is_pos(file.head),
        lambda file, options: [partial(parse_pos, file.head, options)],
        format_pos,
        is_binary=True,
    ),
    ".rec": _notation(
        lambda _: False, lambda file, options: [partial(parse_rec, _with_names(file), options, file.name)]
    ),
    ".sav": _notation(lambda file: is_sav(file.prefix), lambda file, options: [partial(parse_sav, file.text, options)]),
    ".rif": _notation(lambda file: is_rif(file.prefix), lambda file, options: rif_entries(file.chunks(), options)),
    ".json": _notation(
        lambda file: is_puzzle_json(file.prefix), lambda file, options: puzzle_entries(file.text, options)
    ),
    ".lib": _unread("a RenLib library", "RenLib can export it as SGF.", b"\xffRenLib\xff"),
    ".db": _unread("a database, such as Yixin's or Rapfi's", "Save a game from Yixin-Board as .sav."),
    ".lz4": _unread("an LZ4 archive, such as Rapfi's databases and weights", _AS_SGF, b"\x04\x22\x4d\x18"),
    ".binpack": _unread("Rapfi's training data", _AS_SGF),
    ".wzq": _unread("a Basecity game (.wzq)"),
    ".bdt": _unread("a ShowRenju database (.bdt)"),
    ".buf": _unread("a Datafree database (.buf)"),
    ".pdb": _unread("a GoRenjer database (.pdb)"),
    ".rdf": _unread("a Renju Dynamic Figure (.rdf)"),
    ".renjs": _unread("a RenJS diagram (.renjs)"),
    ".rnj": _unread("a Renju program's own record (.rnj)", _AS_SGF),
    **dict.fromkeys([".gib", ".ngf", ".ugf"], _unread("a Go server's record", "Give a game of Gomoku.")),
}
