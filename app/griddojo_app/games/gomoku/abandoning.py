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
    """The game in progress, if it is rated and the player has made a move after its opening."""
    with suppress(KeyError, InputError):
        saved = parse_saved(Gomoku.name, records.saved_games()[Gomoku.name], Gomoku.name)
        assert isinstance(saved, SavedGomoku)
        is_settled = saved.opening or not saved.setup.swap2
        movers = {(-1) ** ply for ply in range(saved.opening, len(saved.actions))}
        if saved.rated_opponent and is_settled and saved.person in movers:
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
