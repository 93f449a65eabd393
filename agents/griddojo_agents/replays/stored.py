"""Our own JSON format for a replay of any game."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from griddojo import InputError
from griddojo.core.catalogue import find_game_type
from griddojo.core.errors import check_names
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.records import Variation
from griddojo_agents.agent.transcripts import Exchange
from griddojo_agents.replays.replay import MAX_ACTIONS, Replay
from griddojo_agents.runtime.documents import Document


class _StoredVariation(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    parent: int
    branch: int
    moves: list[int]
    comments: dict[str, str] = Field({})


class _Stored(Document):
    """Version 2 added the entries from `passes` on, and 3 the transcript. So older files are read as they are."""

    kind: ClassVar[str] = "replay"
    version: ClassVar[int] = 3

    game: str
    options: dict[str, Any]
    players: list[str] = Field([])
    start: dict[str, Any] = Field({})
    opening: int = 0
    actions: list[int] = Field(max_length=MAX_ACTIONS)
    reshuffles: dict[str, list[list[int]]] = Field({})
    winner: str | None = None  # the name of a side, or "draw"
    note: str = ""
    info: dict[str, Any] = Field({})
    passes: list[int] = Field([])
    foul: int | None = None
    comments: dict[str, str] = Field({})
    variations: list[_StoredVariation] = Field([])
    transcript: list[Exchange] = Field([])


def format_json(replay: Replay) -> str:
    """The text of a replay's `.json` file."""
    game = replay.game
    return _Stored(
        game=game.name,
        options=_portable(type(game), game.options()),
        players=list(replay.players),
        start=dict(replay.start),
        opening=replay.opening,
        actions=list(replay.actions),
        reshuffles=_with_text_keys(replay.reshuffles),
        winner=next(name for name, winner in _winners(type(game)).items() if winner == replay.winner),
        note=replay.note,
        info=dict(replay.info),
        passes=list(replay.passes),
        foul=replay.foul,
        comments=_with_text_keys(replay.comments),
        variations=[
            _StoredVariation(parent=parent, branch=branch, moves=list(moves), comments=_with_text_keys(comments))
            for parent, branch, moves, comments in replay.variations
        ],
        transcript=list(replay.transcript),
    ).text()


def parse_json(text: str, given: Mapping[str, Any]) -> Replay:
    """The replay in the text of a `.json` file. Of the caller's options, only those on how it is shown count."""
    stored = _Stored.parse(text)
    game_type = find_game_type(stored.game)
    check_names("option", stored.options, game_type.option_names())
    if stored.winner not in (winners := _winners(game_type)):
        raise InputError(f"The entry winner is wrong: it must be {' or '.join(map(repr, filter(None, winners)))}.")
    return Replay(
        game=make_game(game_type, _portable(game_type, stored.options), given),
        start=stored.start,
        actions=tuple(stored.actions),
        reshuffles={key: board for key, board in _with_number_keys(stored.reshuffles).items() if isinstance(key, int)},
        players=tuple(stored.players),
        opening=stored.opening,
        winner=winners[stored.winner],
        note=stored.note,
        info=stored.info,
        passes=tuple(stored.passes),
        foul=stored.foul,
        comments=_with_number_keys(stored.comments),
        variations=tuple(
            Variation(each.parent, each.branch, tuple(each.moves), _with_number_keys(each.comments))
            for each in stored.variations
        ),
        transcript=tuple(stored.transcript),
    )


def make_game(game_type: type[Game], options: Mapping[str, Any], given: Mapping[str, Any]) -> Game:
    """The game of a file's options, and of those of the caller's that change how it is shown."""
    return game_type(**{**options, **{name: given[name] for name in game_type.cosmetic_options if name in given}})


def _portable(game_type: type[Game], options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that change no rule and mean nothing elsewhere: the observation, and a picture's path."""
    return game_type.portable({name: value for name, value in options.items() if name != "observation"})


def _winners(game_type: type[Game]) -> dict[Any, int | None]:
    return {**(game_type.sides() if issubclass(game_type, TwoSidedGame) else {}), "draw": 0, None: None}


def _with_text_keys(by_move: Mapping[int, Any]) -> dict[str, Any]:
    return {str(number): value for number, value in by_move.items()}


def _with_number_keys(by_move: Mapping[str, Any]) -> dict[Any, Any]:
    return {int(key) if key.isdecimal() and len(key) < 9 else key: value for key, value in by_move.items()}
