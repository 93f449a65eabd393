"""Scores, level progress and games in progress, in `records.sqlite3`.

Each call opens the file anew and is one transaction, so any number of windows can share it, and a killed one
leaves it whole. A write that fails is kept: reads include it, and each later write tries it again.
"""

import datetime
import sqlite3
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from griddojo_app.storage.folder import Report, Trouble, set_aside, unused_path

T = TypeVar("T")

VERSION = 1  # SQLite's `user_version`
_TABLES = {
    "scores": """id TEXT PRIMARY KEY, name TEXT NOT NULL, date TEXT NOT NULL, board TEXT NOT NULL,
        points INTEGER NOT NULL, moves INTEGER NOT NULL, seconds REAL NOT NULL, helps INTEGER NOT NULL,
        detail TEXT NOT NULL""",
    "levels": "level INTEGER PRIMARY KEY, stars INTEGER NOT NULL",
    "games": "game TEXT PRIMARY KEY, saved TEXT NOT NULL",
}
_BEST_FIRST = "helps > 0, points DESC, moves, seconds, rowid"
_WAIT_SECONDS = 10  # for another window's transaction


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


class _NewerError(Exception):
    pass


class _DamagedError(Exception):
    pass


class Records:
    def __init__(self, folder: Path, report: Report) -> None:
        self.path, self._report = folder / "records.sqlite3", report
        self._unsaved: dict[object, tuple[str, tuple[Any, ...]]] = {}
        self._on_disk(_check)

    def add_score(self, name: str, score: Score) -> str:
        """Returns the new entry's id."""
        key, date = uuid.uuid4().hex, datetime.date.today().isoformat()
        self._write(key, "INSERT OR IGNORE INTO scores VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", key, name, date, *score)
        return key

    def rename(self, key: str, name: str) -> None:
        self._write(("name", key), "UPDATE scores SET name = ? WHERE id = ?", name, key)

    def leaderboard(self, board: str) -> list[Entry]:
        rows = self._read(f"SELECT {_typed('scores')} FROM scores WHERE board = ? ORDER BY {_BEST_FIRST}", board)
        return [Entry(key, name, date, Score(*score)) for key, name, date, *score in rows]

    def pass_level(self, level: int, stars: int) -> None:
        upsert = "INSERT INTO levels VALUES (?, ?) ON CONFLICT (level) DO UPDATE SET stars = max(stars, excluded.stars)"
        self._write(("level", level, stars), upsert, level, stars)

    def stars(self) -> dict[int, int]:
        """The most stars won on each level that has been passed."""
        return dict(self._read(f"SELECT {_typed('levels')} FROM levels"))

    def save_game(self, game: str, saved: str) -> None:
        self._write(("game", game), "INSERT OR REPLACE INTO games VALUES (?, ?)", game, saved)

    def drop_game(self, game: str) -> None:
        self._write(("game", game), "DELETE FROM games WHERE game = ?", game)

    def saved_games(self) -> dict[str, str]:
        return dict(self._read(f"SELECT {_typed('games')} FROM games"))

    def set_game_aside(self, game: str) -> None:
        """Move a saved game that cannot be continued to a file of its own."""
        path = unused_path(self.path.parent, f"{game}-damaged", ".json")
        try:
            path.write_text(str(self.saved_games().get(game)), "utf-8")
        except OSError as error:
            self._report(Trouble("unwritable", path, error.strerror or str(error)))
        else:
            self.drop_game(game)
            self._report(Trouble("broken_game", path))

    def flush(self) -> None:
        if len(self._unsaved) and self._on_disk(self._apply):
            self._unsaved.clear()

    def _write(self, key: object, statement: str, *values: Any) -> None:
        """A later write with the same `key` makes this one needless."""
        # A file's name may hold bytes that are not text, which SQLite refuses.
        storable = (value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values)
        self._unsaved[key] = statement, tuple(storable)
        self.flush()

    def _apply(self, database: sqlite3.Connection) -> bool:
        with database:
            database.execute("BEGIN IMMEDIATE")
            for statement, values in self._unsaved.values():
                database.execute(statement, values)
        return True

    def _read(self, query: str, *values: Any) -> list[Any]:
        if not self._unsaved:
            return self._on_disk(lambda database: database.execute(query, values).fetchall()) or []
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            self._on_disk(lambda database: database.backup(copy))
            _prepare(copy)
            self._apply(copy)
            return copy.execute(query, values).fetchall()

    def _on_disk(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        """None, after a report, if the file cannot be used."""
        try:
            try:
                return self._connected(work)
            except _DamagedError:
                self._replace_damaged()
                return self._connected(work)
        except _NewerError:
            self._report(Trouble("newer", self.path))
        except (OSError, sqlite3.Error, _DamagedError) as error:
            self._report(Trouble("unwritable", self.path, getattr(error, "strerror", None) or str(error)))
        return None

    def _connected(self, work: Callable[[sqlite3.Connection], T]) -> T:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
                _prepare(database)
                return work(database)
        except sqlite3.DatabaseError as error:
            # The plain error is what a missing table or column gives, and no code at all is undecodable text.
            code = getattr(error, "sqlite_errorcode", None) or sqlite3.SQLITE_ERROR
            if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise _DamagedError(error) from None
            raise
        except UnicodeDecodeError as error:  # of SQLite's own message, which quotes the file
            raise _DamagedError(error) from None

    def _replace_damaged(self) -> None:
        from filelock import FileLock

        with FileLock(self.path.with_suffix(".lock"), _WAIT_SECONDS):
            try:
                self._connected(_check)  # another window may have replaced it meanwhile
            except _DamagedError as error:
                aside = set_aside(self.path)
                with suppress(FileNotFoundError):
                    Path(f"{self.path}-journal").rename(f"{aside}-journal")
                self._report(Trouble("damaged", self.path, str(error), aside.name))


def _typed(table: str) -> str:
    """A table's columns for a query. SQLite itself lets any column hold anything."""
    columns = (column.split() for column in _TABLES[table].split(","))
    return ", ".join(f"CAST(coalesce({name}, '') AS {kind})" for name, kind, *_ in columns)


def _prepare(database: sqlite3.Connection) -> None:
    """Check the version, and give an empty database its tables."""
    state = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    version, tables = database.execute(state).fetchone()
    if version > VERSION:
        raise _NewerError
    if version < VERSION and tables:
        raise _DamagedError("it is not one of ours")
    if not tables:
        creations = "".join(f"CREATE TABLE IF NOT EXISTS {name} ({columns});" for name, columns in _TABLES.items())
        database.executescript(f"BEGIN IMMEDIATE; {creations} PRAGMA user_version = {VERSION}; COMMIT;")


def _check(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
        raise _DamagedError("it fails SQLite's check")
    for table in _TABLES:
        database.execute(f"SELECT {_typed(table)} FROM {table}").fetchall()
