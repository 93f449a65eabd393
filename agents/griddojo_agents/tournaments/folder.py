"""A tournament's folder. Each game has a file of its own, which appears whole or not at all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from griddojo import InputError
from griddojo.core.text import parse_file
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.replays.records import record_of
from griddojo_agents.runtime.documents import Document, write_csv, write_text
from griddojo_agents.runtime.folders import resumable_folder
from griddojo_agents.tournaments.schedule import Fixture
from griddojo_agents.tournaments.standings import Games, Standing

_STANDING_COLUMNS = ("agent", "elo", "elo_low", "elo_high", "games", "wins", "draws", "losses", "forfeits", "score")
_GAME_FILE = re.compile(r"([1-9][0-9]?)-([1-9][0-9]?)-([0-9]{4,6})\.json")


class Settings(Document):
    """All that a game's course depends on. The agents' names are only ever compared, and never started."""

    kind: ClassVar[str] = "tournament"
    version: ClassVar[int] = 3

    agents: list[str]
    game: str
    options: dict[str, Any]
    seed: int
    time_limit: float | None
    openings: list[str] | None  # None for random ones
    swap2: bool = False  # since version 3

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 was for Gomoku alone, and had that game's options as entries of their own."""
        if version == 1:
            options = {name: fields.pop(name, None) for name in ("size", "rule", "observation")}
            return {**fields, "game": "gomoku", "options": options}
        return fields


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def finished(self, agents: int) -> dict[Fixture, Replay]:
        """Every game in the folder, also those that were played for a longer schedule than today's."""
        names = (_GAME_FILE.fullmatch(path.name) for path in self.path.glob("games/*.json"))
        found = (Fixture(*(int(number) - 1 for number in name.groups())) for name in names if name)
        return {each: self._load(each) for each in sorted(found) if each.first < each.second < agents}

    def add(self, fixture: Fixture, game: Replay) -> None:
        game.save(self._file(fixture))

    def write_results(self, standings: list[Standing], games: Games) -> None:
        rows = ({**vars(row), "elo_low": row.elo_interval[0], "elo_high": row.elo_interval[1]} for row in standings)
        write_csv(self.path / "standings.csv", _STANDING_COLUMNS, rows)
        table = [_game_row(*entry) for entry in games.items()]
        write_csv(self.path / "games.csv", list(table[0]), table)
        for suffix, notation in next(iter(games.values())).game.record_formats.items():
            if notation.is_collection and notation.format:
                write_text(
                    self.path / f"games{suffix}", "\n".join(map(notation.format, map(record_of, games.values())))
                )

    def _file(self, fixture: Fixture) -> Path:
        return self.path / "games" / f"{fixture.name}.json"

    def _load(self, fixture: Fixture) -> Replay:
        try:
            game = load_replay(self._file(fixture))
            if game.winner is None or not game.players or not _is_clock(game.info.get("seconds")):
                raise InputError(f"{self._file(fixture)} is not a finished game of a tournament.")
        except InputError as error:
            raise InputError(f"{error} To have that game played again, delete its file.") from None
        return game


@contextmanager
def open_folder(path: Path, settings: Settings) -> Iterator[Folder]:
    """A new folder, or one that holds this tournament, perhaps with fewer agents. No other process may use it."""
    with resumable_folder(path, "tournament") as file:
        if file.exists():
            _check_same(file, settings)
        write_text(file, settings.text())
        yield Folder(path)


def _check_same(file: Path, settings: Settings) -> None:
    stored = parse_file(file, Settings.parse)
    ours = {**dict(settings), **settings.options, "agents": settings.agents[: len(stored.agents)]}
    for name, value in {**dict(stored), **stored.options}.items():
        if name != "options" and ours.get(name) != value:
            had = "other openings" if name == "openings" else f"{name} = {value!r}"
            raise InputError(
                f"The tournament in {file.parent} has {had}. Resume it with the same, or choose a new folder."
            )


def _is_clock(seconds: Any) -> bool:
    return isinstance(seconds, list) and [isinstance(each, int | float) for each in seconds] == [True, True]


def _game_row(fixture: Fixture, replay: Replay) -> dict[str, Any]:
    game = replay.game
    assert isinstance(game, TwoSidedGame)
    return {
        "game": f"games/{fixture.name}.json",
        **dict(zip(game.side_names, replay.players, strict=True)),
        "winner": game.side_name(replay.winner) if replay.winner else "draw",
        "plies": len(replay.actions),
        "opening": game.format_moves(replay.actions[: replay.opening]),
        "note": replay.note,
    }
