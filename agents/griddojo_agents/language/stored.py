"""The `task` column of a single-move task, which tells `text_reward` the position and its best moves."""

import functools
import json
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple

from griddojo.core.catalogue import find_game_type
from griddojo.core.errors import check_names
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.text.rules import Move, text_rules_of
from griddojo_agents.replays.playing import set_up, setup_of
from griddojo_agents.runtime.documents import Document


class _StoredTask(Document):
    """It is text, so that tasks of different games fit one table."""

    kind: ClassVar[str] = "task"
    version: ClassVar[int] = 2

    game: str
    options: dict[str, Any]
    position: dict[str, Any]
    best: list[list[int]] | None = None  # each move's actions. Version 1 has no such entry


class Problem(NamedTuple):
    """A state of one board, and its best moves if the task names them. Each move has its actions in rising order."""

    state: State
    best: frozenset[Move] | None


def format_task(state: State, best: Iterable[Move]) -> str:
    """The `task` column for a state of one board, and its best moves."""
    game, moves = state.game, sorted(sorted(map(int, move)) for move in best)
    return _StoredTask(game=game.name, options=_options(game), position=dict(setup_of(state)), best=moves).text()


def parse_task(text: str) -> Problem:
    """What a `task` column stands for."""
    stored = _StoredTask.parse(text)
    state = set_up(_game(stored.game, json.dumps(stored.options)), stored.position)
    return Problem(state, None if stored.best is None else frozenset(tuple(sorted(move)) for move in stored.best))


@functools.lru_cache(64)
def _options(game: Game) -> dict[str, Any]:
    """Those that change the rules, or what an answer means."""
    dropped = ("observation", "pixel_size", *(set(game.cosmetic_options) - set(text_rules_of(game).notation_options)))
    return {name: value for name, value in game.options().items() if name not in dropped}


@functools.lru_cache(64)
def _game(name: str, options: str) -> Game:
    game_type, given = find_game_type(name), json.loads(options)
    check_names("option", given, game_type.option_names())
    plain = game_type(**{key: value for key, value in given.items() if key not in game_type.cosmetic_options})
    kept = _options(plain)  # so that no task names a file
    return game_type(**{key: value for key, value in given.items() if key in kept})
