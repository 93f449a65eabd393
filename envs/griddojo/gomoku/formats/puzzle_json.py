"""Collections of Renju puzzles in the JSON of lfz084's Renju tools, where a puzzle is a list of stones."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from griddojo.core.errors import InputError, Message, reason
from griddojo.files.records import Entry, Record
from griddojo.gomoku.formats.positions import game_options, set_up
from griddojo.gomoku.notation import cell_at, parse_points
from griddojo.gomoku.rules import BLACK, WHITE

_FULL_SIZE = 15  # rows count from the bottom of this board, and a smaller one is its top left corner
_RULES = {0: "freestyle", 1: "standard", 2: "renju"}
_SIDES = {1: BLACK, 2: WHITE}


def is_puzzle_json(prefix: str) -> bool:
    """Whether a text starts as such a collection does."""
    return prefix.startswith("{") and ('"puzzles"' in prefix or '"defaultSettings"' in prefix)


def puzzle_entries(text: str, given: Mapping[str, Any]) -> list[Entry]:
    """The puzzles of a collection. Its `defaultSettings` fill in what a puzzle does not say."""
    try:
        collection = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("It is damaged or cut short: {cause}.", cause=reason(error)) from None
    defaults, puzzles = collection.get("defaultSettings", {}), collection.get("puzzles")
    if not (isinstance(defaults, dict) and isinstance(puzzles, list)):
        raise InputError('A collection has a list "puzzles", and may have an object "defaultSettings".')
    return [partial(_record, puzzle, defaults, given) for puzzle in puzzles]


def _record(puzzle: Any, defaults: dict[str, Any], given: Mapping[str, Any]) -> Record:
    """`stones` alternate from Black, but are a position all the same: `side` says who is to move."""
    fields = defaults | puzzle if isinstance(puzzle, dict) else {}
    rule, side = fields.get("rule", 2), fields.get("side")
    if rule not in list(_RULES) or side not in [None, *_SIDES]:
        raise InputError('"rule" is 0, 1 or 2, and "side" is 1 or 2, not {rule!r} and {side!r}.', rule=rule, side=side)
    options = game_options(fields.get("size", _FULL_SIZE), _RULES[rule], given)
    stones = [
        (
            cell_at(cell % _FULL_SIZE, cell // _FULL_SIZE, options["size"], Message('A stone of "{key}"', key=key)),
            colours[place % 2],
        )
        for key, colours in (("stones", (BLACK, WHITE)), ("blackStones", (BLACK,) * 2), ("whiteStones", (WHITE,) * 2))
        for place, cell in enumerate(parse_points(str(fields.get(key) or ""), _FULL_SIZE, "bottom", name=_name_stone))
    ]
    if not stones:
        raise InputError('The puzzle has no "stones", "blackStones" or "whiteStones".')
    start, comment = set_up(stones, options["size"], _SIDES.get(side or 0)), str(fields.get("comment") or "")
    info = {"name": str(fields["title"])} if fields.get("title") else {}
    return Record(options, (), start=start, comments={0: comment} if comment else {}, info=info)


def _name_stone(number: int) -> Message:
    return Message("Stone {number}", number=number)
