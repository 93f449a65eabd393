"""A tournament's folder. Each game has a file of its own, which appears whole or not at all."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.files.text import parse_file
from griddojo_agents.agent.fingerprints import Fingerprint, changes
from griddojo_agents.agent.names import name_to_compare
from griddojo_agents.episodes.tasks import as_json
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.replays.replay import record_of
from griddojo_agents.runtime.documents import Document, write_csv, write_text
from griddojo_agents.runtime.folders import check_resumable, claim_folder, resumable_folder
from griddojo_agents.tournaments.schedule import Fixture
from griddojo_agents.tournaments.standings import Games, Standing
from griddojo_agents.tournaments.swap2 import STAND_INS

_COUNTS = ("games", "wins", "draws", "losses", "forfeits")
_STANDING_COLUMNS = ("agent", "elo", "elo_low", "elo_high", *_COUNTS, "score", "stand_ins")
_SETTINGS, _STANDINGS, _GAMES = "tournament.json", "standings.csv", "games.csv"
_THE_GAME = -1
_GAME_FILE = re.compile(r"([1-9][0-9]?)-([1-9][0-9]?)-([0-9]{4,6})\.json")


class Settings(Document):
    """All that a game's course depends on. The agents' names are only ever compared, and never started."""

    kind: ClassVar[str] = "tournament"
    version: ClassVar[int] = 4

    agents: list[str]
    game: str
    options: dict[str, Any]
    seed: int
    first_seed: int  # that of the first opening; before version 4 it was `seed` itself
    time_limit: float | None
    openings: list[str] | None  # None for random ones
    swap2: bool = False  # since version 3
    #: The game's, and then each agent's. Before version 4 there were none.
    fingerprints: list[Fingerprint] | None = None

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 was for Gomoku alone, and had that game's options as entries of their own."""
        if version < 4:
            fields = {**fields, "first_seed": fields.get("seed")}
        if version == 1:
            options = {name: fields.pop(name, None) for name in ("size", "rule", "observation")}
            return {**fields, "game": "gomoku", "options": options}
        return fields


class Folder:
    """`settings` are those in force, and `news` has a sentence for each reason why games were set aside."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self.settings, self.news = path, settings, list[str]()

    def finished(self) -> dict[Fixture, Replay]:
        """Every game in the folder, also those that were played for a longer schedule than today's."""
        return {each: self._load(each) for each in self._fixtures()}

    def go_on_from(self, stored: Settings, game: type[Game]) -> None:
        """Take over the stored seeds, and set aside the games whose agents or rules are no longer the same."""
        _check_same(self.path, stored, self.settings, game)
        self.settings = self.settings.model_copy(update={"seed": stored.seed, "first_seed": stored.first_seed})
        reasons = _reasons(stored, self.settings)
        if stale := [each for each in self._fixtures() if reasons.keys() & {_THE_GAME, each.first, each.second}]:
            earlier = claim_folder(self.path / "earlier" / str(number) for number in itertools.count(1))
            write_text(earlier / _SETTINGS, stored.text())
            (earlier / "games").mkdir()
            results = [path for path in result_files(self.path, game) if path.exists()]
            for path in (*results, *map(self._file, stale)):
                path.rename(earlier / path.relative_to(self.path))
            self.news = [*reasons.values(), f"So {len(stale):,} games no longer count. They are kept in {earlier}."]

    def add(self, fixture: Fixture, game: Replay) -> None:
        game.save(self._file(fixture))

    def write_results(self, standings: list[Standing], games: Games) -> None:
        rows = ({**vars(row), "elo_low": row.elo_interval[0], "elo_high": row.elo_interval[1]} for row in standings)
        write_csv(self.path / _STANDINGS, _STANDING_COLUMNS, rows)
        table = [_game_row(*entry) for entry in games.items()]
        write_csv(self.path / _GAMES, list(table[0]), table)
        for suffix, notation in next(iter(games.values())).game.record_formats.items():
            if notation.is_collection and notation.format:
                records = (record_of(game)._replace(given=game.opening) for game in games.values())
                write_text(self.path / f"games{suffix}", "\n".join(map(notation.format, records)))

    def _fixtures(self) -> list[Fixture]:
        names = (_GAME_FILE.fullmatch(path.name) for path in self.path.glob("games/*.json"))
        found = (Fixture(*(int(number) - 1 for number in name.groups())) for name in names if name)
        return [each for each in sorted(found) if each.first < each.second < len(self.settings.agents)]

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


def check_folder(path: Path, settings: Settings, game: type[Game]) -> bool:
    """Refuse a folder that `open_folder` would, without changing it. Returns whether it holds a tournament."""
    if is_resumed := (file := check_resumable(path, "tournament")).exists():
        _check_same(path, _stored(file), settings, game)
    return is_resumed


@contextmanager
def open_folder(path: Path, settings: Settings, game: type[Game]) -> Iterator[Folder]:
    """A new folder, or one that holds this tournament, perhaps with fewer agents. No other process may use it."""
    with resumable_folder(path, "tournament") as file:
        folder = Folder(path, settings)
        if file.exists():
            folder.go_on_from(_stored(file), game)
        write_text(file, folder.settings.text())  # only now, so that no kill leaves old games under new fingerprints
        yield folder


def result_files(path: Path, game: type[Game]) -> list[Path]:
    """The files that are written anew from the games, at the end of each run in this folder."""
    records = (f"games{suffix}" for suffix, form in game.record_formats.items() if form.is_collection and form.format)
    return [path / name for name in (_STANDINGS, _GAMES, *records)]


def _stored(file: Path) -> Settings:
    stored = parse_file(file, Settings.parse)
    return stored.model_copy(update={"agents": list(map(name_to_compare, stored.agents))})


def _reasons(stored: Settings, settings: Settings) -> dict[int, str]:
    """By an agent's number, or `_THE_GAME`, why its stored games may not be those that it would play now."""
    reasons, olds = {}, stored.fingerprints or []
    names = ["the game", *stored.agents]
    for place, (name, new) in enumerate(zip(names, settings.fingerprints or (), strict=False)):
        if place >= len(olds) and new:
            reasons[place - 1] = f"The folder does not record what {name} was when its games were played."
        elif place < len(olds) and (changed := changes(olds[place], new)):
            reasons[place - 1] = f"Since its games were played, {name} has changed: the {', the '.join(changed)}."
    return reasons


def _check_same(path: Path, stored: Settings, settings: Settings, game: type[Game]) -> None:
    ours = {**dict(settings), **settings.options, "agents": settings.agents[: len(stored.agents)]}
    if settings.first_seed == stored.first_seed:
        ours["seed"] = stored.seed
    defaults = as_json(game.default_options())  # for options that are newer than the folder
    options = {name: defaults[name] for name in settings.options if name in defaults} | stored.options
    for name, value in {**dict(stored), **options}.items():
        if name not in ("options", "first_seed", "fingerprints") and ours.get(name) != value:
            had = "other openings" if name == "openings" else f"{name} = {value!r}"
            raise InputError(f"The tournament in {path} has {had}. Resume it with the same, or choose a new folder.")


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
        "stand_in_for": " and ".join(replay.info.get(STAND_INS, ())),
    }
