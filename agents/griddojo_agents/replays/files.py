"""Replays as files: our JSON for every game, and the notations that other programs use."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from griddojo import InputError
from griddojo.core.catalogue import find_game_type, game_types
from griddojo.core.errors import check_choice, check_int, check_names
from griddojo.core.game import Game
from griddojo.core.lines import at_line
from griddojo.core.records import Record
from griddojo.core.text import in_file, parse_file
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.replays.replay import MAX_ACTIONS, Replay
from griddojo_agents.runtime.documents import Document, write_text

_MOVE_LISTS = ".txt"  # the notation of a file that fits no other


class _Stored(Document):
    kind: ClassVar[str] = "replay"
    version: ClassVar[int] = 1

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


def load_replay(
    path: str | os.PathLike[str], number: int = 1, *, size: int | None = None, rule: str | None = None
) -> Replay:
    """The game in a replay, `.psq`, SGF or `h8i9` file, or game `number` of several. Loading starts no agent.

    `size` is for a Gomoku notation that does not say it: 15 by default. `rule` overrides that of a notation, which
    is freestyle if the file names none.
    """
    games = _games_in(path, size, rule)
    return _made(games, check_int(f"The number of a game in {path}", number, 1, len(games)), path)


def load_replays(path: str | os.PathLike[str], *, size: int | None = None, rule: str | None = None) -> list[Replay]:
    """All the games in a file that `load_replay` reads."""
    games = _games_in(path, size, rule)
    return [_made(games, number, path) for number in range(1, len(games) + 1)]


def replay_suffixes(game: Game) -> list[str]:
    return [".json", *game.record_formats]


def save_replay(replay: Replay, path: Path) -> Path:
    suffix = check_choice("file type", path.suffix.lower(), replay_suffixes(replay.game))
    text = format_json(replay) if suffix == ".json" else replay.game.record_formats[suffix].format(record_of(replay))
    return write_text(path, text)


def format_json(replay: Replay) -> str:
    game = replay.game
    return _Stored(
        game=game.name,
        options=_portable(type(game), game.options()),
        players=list(replay.players),
        start=dict(replay.start),
        opening=replay.opening,
        actions=list(replay.actions),
        reshuffles={str(number): board for number, board in replay.reshuffles.items()},
        winner=next(name for name, winner in _winners(type(game)).items() if winner == replay.winner),
        note=replay.note,
        info=dict(replay.info),
    ).text()


def _portable(game_type: type[Game], options: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that change no rule and mean nothing elsewhere: the observation, and a picture's path."""
    return game_type.portable({name: value for name, value in options.items() if name != "observation"})


def _winners(game_type: type[Game]) -> dict[Any, int | None]:
    return {**(game_type.sides() if issubclass(game_type, TwoSidedGame) else {}), "draw": 0, None: None}


def record_of(replay: Replay) -> Record:
    if replay.start:
        raise InputError("Only a game from the empty board has this notation. Save this one as .json.")
    return Record(replay.game.options(), replay.actions, replay.players, replay.winner, replay.note)


def _games_in(path: str | os.PathLike[str], size: int | None, rule: str | None) -> list[Callable[[], Replay]]:
    if not (games := parse_file(path, lambda text: _parse_games(text, Path(path).suffix.lower(), size, rule))):
        raise InputError(f"{path} holds no game. Give a replay's .json, a .psq, an .sgf, or moves such as h8i9.")
    return games


def _parse_games(text: str, suffix: str, size: int | None, rule: str | None) -> list[Callable[[], Replay]]:
    """The content tells the format, and failing that the suffix. A game is played only when it is asked for."""
    if text.lstrip().startswith("{"):
        return [partial(_from_json, _Stored.parse(text))]
    formats = [(name, form, each) for each in game_types() for name, form in each.record_formats.items()]
    _, form, game_type = min(formats, key=lambda f: (not f[1].recognises(text), f[0] != suffix, f[0] != _MOVE_LISTS))
    if suffix == ".json" and not form.recognises(text):
        return [partial(_from_json, _Stored.parse(text))]
    records = form.parse(text, {} if size is None else {"size": size})
    return [partial(_from_record, game_type, record, {"rule": rule} if rule else {}) for record in records]


def _made(games: list[Callable[[], Replay]], number: int, path: object) -> Replay:
    with in_file(path):
        return games[number - 1]()


def _from_record(game_type: Any, record: Record, overrides: Mapping[str, Any]) -> Replay:
    with at_line(record.line):
        game = game_type(**{**record.options, **overrides})
        return Replay.of_moves(game, record.moves, players=record.players, winner=record.winner, note=record.note)


def _from_json(stored: _Stored) -> Replay:
    game_type = find_game_type(stored.game)
    check_names("option", stored.options, game_type.option_names())
    if stored.winner not in (winners := _winners(game_type)):
        raise InputError(f"The entry winner is wrong: it must be {' or '.join(map(repr, filter(None, winners)))}.")
    return Replay(
        game=game_type(**_portable(game_type, stored.options)),
        start=stored.start,
        actions=tuple(stored.actions),
        reshuffles={int(key): board for key, board in stored.reshuffles.items() if key.isdecimal() and len(key) < 9},
        players=tuple(stored.players),
        opening=stored.opening,
        winner=winners[stored.winner],
        note=stored.note,
        info=stored.info,
    )
