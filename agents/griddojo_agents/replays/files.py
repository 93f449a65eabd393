"""Replays as files: our JSON for every game, and the notations that other Gomoku programs use."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

from pydantic import Field

from griddojo import InputError
from griddojo.core.errors import check_choice, check_int, check_names
from griddojo.core.lines import at_line
from griddojo.core.text import in_file, parse_file
from griddojo.gomoku import Gomoku, format_moves
from griddojo.gomoku.notation import COLOURS, parse_positions
from griddojo.gomoku.records import Record, format_psq, is_psq, parse_psq
from griddojo.gomoku.sgf import DEFAULT_SIZE, format_sgf, is_sgf, parse_sgf
from griddojo.puzzle.pictures import BUILT_IN
from griddojo.registration import GAMES
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.replays.replay import MAX_ACTIONS, Replay
from griddojo_agents.runtime.documents import Document, write_text

_WINNERS: dict[Any, int | None] = {**COLOURS, "draw": 0, None: None}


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
    winner: Literal["black", "white", "draw"] | None = None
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


def save_replay(replay: Replay, path: Path) -> Path:
    suffix = check_choice("file type", path.suffix.lower(), REPLAY_SUFFIXES)
    return write_text(path, format_json(replay) if suffix == ".json" else _NOTATIONS[suffix](record_of(replay)))


def format_json(replay: Replay) -> str:
    game = replay.game
    return _Stored(
        game=game.name,
        options=_portable({name: getattr(game, name) for name in game.option_names()}),
        players=list(replay.players),
        start=dict(replay.start),
        opening=replay.opening,
        actions=list(replay.actions),
        reshuffles={str(number): board for number, board in replay.reshuffles.items()},
        winner=next(name for name, winner in _WINNERS.items() if winner == replay.winner),
        note=replay.note,
        info=dict(replay.info),
    ).text()


def _portable(options: dict[str, Any]) -> dict[str, Any]:
    """Without those that change no rule and mean nothing elsewhere: the observation, and a picture's path."""
    dropped = ("observation",) if options.get("image") == BUILT_IN else ("observation", "image")
    return {name: value for name, value in options.items() if name not in dropped}


def record_of(replay: Replay) -> Record:
    if not isinstance(replay.game, Gomoku) or replay.start:
        raise InputError("Only a Gomoku game from the empty board has this notation. Save this one as .json.")
    return Record(replay.game.size, replay.actions, replay.game.rule, replay.players, replay.winner, replay.note)


_NOTATIONS: dict[str, Callable[[Record], str]] = {
    ".psq": format_psq,
    ".sgf": format_sgf,
    ".txt": lambda record: format_moves(record.moves, record.size) + "\n",
}
REPLAY_SUFFIXES = (".json", *_NOTATIONS)


def _games_in(path: str | os.PathLike[str], size: int | None, rule: str | None) -> list[Callable[[], Replay]]:
    suffix, side = Path(path).suffix.lower(), DEFAULT_SIZE if size is None else size
    if not (games := parse_file(path, lambda text: _parse_games(text, suffix, side, rule))):
        raise InputError(f"{path} holds no game. Give a replay's .json, a .psq, an .sgf, or moves such as h8i9.")
    return games


def _parse_games(text: str, suffix: str, size: int, rule: str | None) -> list[Callable[[], Replay]]:
    """The content tells the format, and failing that the suffix. A game is played only when it is asked for."""
    tests = {".psq": is_psq(text), ".sgf": is_sgf(text), ".json": text.lstrip().startswith("{")}
    match next((notation for notation, fits in tests.items() if fits), suffix):
        case ".json":
            return [partial(_from_json, _Stored.parse(text))]
        case ".psq":
            return [partial(_from_record, parse_psq(text), rule)]
        case ".sgf":
            return [partial(_from_record, record, rule) for record in parse_sgf(text, size)]
    positions = parse_positions(text, size)
    return [partial(_from_record, Record(size, tuple(moves), line=line), rule) for line, moves in positions]


def _made(games: list[Callable[[], Replay]], number: int, path: object) -> Replay:
    with in_file(path):
        return games[number - 1]()


def _from_record(record: Record, rule: str | None) -> Replay:
    with at_line(record.line):
        game = Gomoku(size=record.size, rule=rule or record.rule or "freestyle")
        return Replay.of_moves(game, record.moves, players=record.players, winner=record.winner, note=record.note)


def _from_json(stored: _Stored) -> Replay:
    game_type = Task.of(next(iter(GAMES[check_choice("game", stored.game, GAMES)]))).game_type
    check_names("option", stored.options, game_type.option_names())
    return Replay(
        game=game_type(**_portable(stored.options)),
        start=stored.start,
        actions=tuple(stored.actions),
        reshuffles={int(key): board for key, board in stored.reshuffles.items() if key.isdecimal() and len(key) < 9},
        players=tuple(stored.players),
        opening=stored.opening,
        winner=_WINNERS[stored.winner],
        note=stored.note,
        info=stored.info,
    )
