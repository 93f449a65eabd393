"""What each game is set up with and stored as, by its name."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from griddojo import InputError
from griddojo_app.games.gomoku.setup import FIRST_SIZE, GomokuSetup, SavedGomoku
from griddojo_app.games.lianliankan.flow import SavedLianliankan
from griddojo_app.games.lianliankan.setup import LianliankanSetup
from griddojo_app.games.puzzle.setup import PuzzleSetup, SavedPuzzle
from griddojo_app.games.saved import Saved, Setup
from griddojo_app.storage.records import Records
from griddojo_app.storage.settings import Settings


class Kind(NamedTuple):
    setup: type[Setup]
    saved: type[Saved]


KINDS = {
    "lianliankan": Kind(LianliankanSetup, SavedLianliankan),
    "puzzle": Kind(PuzzleSetup, SavedPuzzle),
    "gomoku": Kind(GomokuSetup, SavedGomoku),
}

#: What a player who has never chosen starts with, where a setup's defaults would not suit a beginner.
_FIRST_CHOICES = {"gomoku": {"size": FIRST_SIZE}}


def last_setup(settings: Settings, game: str) -> Any:
    """What the player last chose for this game, or else what suits a beginner."""
    first = _FIRST_CHOICES.get(game, {})
    try:
        return KINDS[game].setup(**settings.setups.get(game, first))
    except ValidationError:
        return KINDS[game].setup(**first)


def parse_saved(game: str, text: str, key: str) -> Saved:
    """`key` is the id of one that has none, as in version 1."""
    try:
        return KINDS[game].saved.model_validate({"id": key, **json.loads(text)})
    except (ValueError, TypeError, RecursionError):
        raise InputError("The saved game is damaged.") from None


def id_in_progress(records: Records, game: str) -> str | None:
    """The id of the game of this kind that the menu offers to continue."""
    with suppress(KeyError, InputError):
        return parse_saved(game, records.saved_games()[game], game).id
    return None
