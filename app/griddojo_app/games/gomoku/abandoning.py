"""A rated game that the player gives up for another counts as a loss."""

import json
from contextlib import suppress

from griddojo import InputError
from griddojo.gomoku import Gomoku
from griddojo_app.games.gomoku.rating import RATINGS
from griddojo_app.games.gomoku.setup import SavedGomoku
from griddojo_app.games.kinds import parse_saved
from griddojo_app.storage.records import Records


def game_at_stake(records: Records) -> SavedGomoku | None:
    """The game in progress, if it is at stake."""
    with suppress(KeyError, InputError):
        saved = parse_saved(Gomoku.name, records.saved_games()[Gomoku.name], Gomoku.name)
        assert isinstance(saved, SavedGomoku)
        if saved.is_at_stake:
            return saved
    return None


def abandon(records: Records) -> bool:
    """Resign the game at stake, in the history and in the rating. Returns whether there was one."""
    if not ((saved := game_at_stake(records)) and saved.rated_opponent):
        return False
    resigned = saved.model_copy(update={"conceded": saved.person, "ply": None, "is_reviewing": False})
    with records.together():
        records.keep(saved.id, Gomoku.name, "lost", json.dumps(resigned.model_dump()))
        records.drop_game(Gomoku.name)
        records.add_rated_game(RATINGS[saved.rated_opponent], 0)
    return True
