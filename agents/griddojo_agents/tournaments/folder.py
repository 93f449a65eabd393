"""A tournament's folder. Each game has a file of its own, which appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from griddojo import InputError
from griddojo.core.text import read_text
from griddojo.gomoku import format_moves
from griddojo.gomoku.notation import COLOUR_NAMES
from griddojo.gomoku.sgf import format_sgf
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.replays.files import record_of
from griddojo_agents.runtime.documents import Document, locked_folder, write_csv, write_text
from griddojo_agents.tournaments.schedule import Fixture
from griddojo_agents.tournaments.standings import Games, Standing

_STANDING_COLUMNS = ("agent", "elo", "elo_low", "elo_high", "games", "wins", "draws", "losses", "forfeits", "score")
_GAME_COLUMNS = ("game", "black", "white", "winner", "plies", "opening", "note")


class Settings(Document):
    """All that a game's course depends on. The agents' names are only ever compared, and never started."""

    kind: ClassVar[str] = "tournament"
    version: ClassVar[int] = 1

    agents: list[str]
    size: int
    rule: str
    observation: str
    seed: int
    time_limit: float | None
    openings: list[str] | None  # None for random ones


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def finished(self, fixtures: list[Fixture]) -> dict[Fixture, Replay]:
        return {fixture: self._load(fixture) for fixture in fixtures if self._file(fixture).exists()}

    def add(self, fixture: Fixture, game: Replay) -> None:
        game.save(self._file(fixture))

    def write_results(self, standings: list[Standing], games: Games) -> None:
        rows = ({**vars(row), "elo_low": row.elo_interval[0], "elo_high": row.elo_interval[1]} for row in standings)
        write_csv(self.path / "standings.csv", _STANDING_COLUMNS, rows)
        write_csv(self.path / "games.csv", _GAME_COLUMNS, (_game_row(*entry) for entry in games.items()))
        write_text(self.path / "games.sgf", "\n".join(format_sgf(record_of(game)) for game in games.values()))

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
    file = path / "tournament.json"
    if path.exists() and not file.exists() and (not path.is_dir() or any(path.glob("[!.]*"))):
        raise InputError(f"{path} is in use, and holds no tournament. Choose a new folder.")
    with locked_folder(path, f"playing the tournament in {path}"):
        if file.exists():
            _check_same(file, settings)
        for leftover in path.rglob(".*.partial.*"):
            leftover.unlink()
        write_text(file, settings.text())
        yield Folder(path)


def _check_same(file: Path, settings: Settings) -> None:
    text = read_text(file)
    try:
        stored = Settings.parse(text)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    ours = settings.model_copy(update={"agents": settings.agents[: len(stored.agents)]})
    for name, value in stored:
        if getattr(ours, name) != value:
            had = "other openings" if name == "openings" else f"{name} = {value!r}"
            raise InputError(
                f"The tournament in {file.parent} has {had}. Resume it with the same, or choose a new folder."
            )


def _is_clock(seconds: Any) -> bool:
    return isinstance(seconds, list) and [isinstance(each, int | float) for each in seconds] == [True, True]


def _game_row(fixture: Fixture, game: Replay) -> dict[str, Any]:
    winner = COLOUR_NAMES.get(game.winner or 0, "draw").lower()
    opening = format_moves(game.actions[: game.opening], game.game.shape[0])
    values = (f"games/{fixture.name}.json", *game.players, winner, len(game.actions), opening, game.note)
    return dict(zip(_GAME_COLUMNS, values, strict=True))
