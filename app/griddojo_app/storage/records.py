"""What the window keeps of its player: scores, level progress, games in progress, the history and the rating."""

import datetime
import uuid
from typing import NamedTuple

from griddojo.core.errors import reason
from griddojo_app.storage.database import Database
from griddojo_app.storage.folder import Trouble, unused_path
from griddojo_app.storage.schema import typed

#: The kind of an entry in the history that is no game.
STUDY = "study"

_BEST_FIRST = "helps > 0, points DESC, moves, seconds, rowid"


class Score(NamedTuple):
    board: str  # which leaderboard, such as "puzzle/4x4"
    points: int = 0
    moves: int = 0
    seconds: float = 0
    helps: int = 0  # games without help rank above all others
    detail: str = ""


class Entry(NamedTuple):
    id: str
    name: str
    date: str
    score: Score


class PastGame(NamedTuple):
    id: str
    kind: str  # a game's name, or `STUDY`
    time: str  # of its last change, as in 2026-12-31 23:59:00
    result: str  # empty if it is unfinished


class RatedGame(NamedTuple):
    kind: str  # "game", or "claim" for the player's own answer
    rating: float  # the opponent's, or the one that was claimed
    score: float


class Records(Database):
    def add_score(self, name: str, score: Score) -> str:
        """Returns the new entry's id."""
        key, date = uuid.uuid4().hex, datetime.date.today().isoformat()
        self._write(key, "INSERT OR IGNORE INTO scores VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", key, name, date, *score)
        return key

    def rename(self, key: str, name: str) -> None:
        self._write(("name", key), "UPDATE scores SET name = ? WHERE id = ?", name, key)

    def leaderboard(self, board: str) -> list[Entry]:
        rows = self._read(f"SELECT {typed('scores')} FROM scores WHERE board = ? ORDER BY {_BEST_FIRST}", board)
        return [Entry(key, name, date, Score(*score)) for key, name, date, *score in rows]

    def pass_level(self, level: int, stars: int) -> None:
        upsert = "INSERT INTO levels VALUES (?, ?) ON CONFLICT (level) DO UPDATE SET stars = max(stars, excluded.stars)"
        self._write(("level", level, stars), upsert, level, stars)

    def stars(self) -> dict[int, int]:
        """The most stars won on each level that has been passed."""
        return dict(self._read(f"SELECT {typed('levels')} FROM levels"))

    def save_game(self, game: str, saved: str) -> None:
        self._write(("game", game), "INSERT OR REPLACE INTO games VALUES (?, ?)", game, saved)

    def drop_game(self, game: str) -> None:
        self._write(("game", game), "DELETE FROM games WHERE game = ?", game)

    def saved_games(self) -> dict[str, str]:
        return dict(self._read(f"SELECT {typed('games')} FROM games"))

    def set_game_aside(self, game: str) -> None:
        """Move a saved game that cannot be continued to a file of its own."""
        path = unused_path(self.path.parent, f"{game}-damaged", ".json")
        try:
            path.write_text(str(self.saved_games().get(game)), "utf-8")
        except OSError as error:
            self._report(Trouble("unwritable", path, reason(error)))
        else:
            self.drop_game(game)
            self._report(Trouble("broken_game", path))

    def keep(self, key: str, kind: str, result: str, text: str) -> None:
        """Put a game or a study in the history, in place of any earlier state of it."""
        time = datetime.datetime.now().isoformat(" ", "seconds")
        self._write(
            ("history", key), "INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?)", key, kind, time, result, text
        )

    def forget(self, key: str) -> None:
        self._write(("history", key), "DELETE FROM history WHERE id = ?", key)

    def history(self) -> list[PastGame]:
        """The newest first."""
        rows = self._read(f"SELECT {typed('history', *PastGame._fields)} FROM history ORDER BY rowid DESC")
        return [PastGame(*row) for row in rows]

    def stored_text(self, key: str) -> str:
        """What `keep` was given."""
        return "".join(
            text for (text,) in self._read(f"SELECT {typed('history', 'saved')} FROM history WHERE id = ?", key)
        )

    def claim_rating(self, rating: float) -> None:
        self._add_rating(RatedGame("claim", rating, 0))

    def add_rated_game(self, opponents_rating: float, score: float) -> None:
        self._add_rating(RatedGame("game", opponents_rating, score))

    def rated_games(self) -> list[RatedGame]:
        """The oldest first. The rating is worked out from these, so two windows lose none of each other's games."""
        rows = self._read(f"SELECT {typed('ratings', *RatedGame._fields)} FROM ratings ORDER BY rowid")
        return [RatedGame(*row) for row in rows]

    def _add_rating(self, game: RatedGame) -> None:
        self._write(key := uuid.uuid4().hex, "INSERT OR IGNORE INTO ratings VALUES (?, ?, ?, ?)", key, *game)
