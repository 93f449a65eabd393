"""The tables of `records.sqlite3`, and how a file of an older version gets those that it lacks."""

import sqlite3

from griddojo import GriddojoError
from griddojo.files.versions import check_version

VERSION = 3  # SQLite's `user_version`. 3 only added entries to the texts of games and studies
TABLES = {
    "scores": """id TEXT PRIMARY KEY, name TEXT NOT NULL, date TEXT NOT NULL, board TEXT NOT NULL,
        points INTEGER NOT NULL, moves INTEGER NOT NULL, seconds REAL NOT NULL, helps INTEGER NOT NULL,
        detail TEXT NOT NULL""",
    "levels": "level INTEGER PRIMARY KEY, stars INTEGER NOT NULL",
    "games": "game TEXT PRIMARY KEY, saved TEXT NOT NULL",
    "history": "id TEXT PRIMARY KEY, kind TEXT NOT NULL, time TEXT NOT NULL, result TEXT NOT NULL, saved TEXT NOT NULL",
    "ratings": "id TEXT PRIMARY KEY, kind TEXT NOT NULL, rating REAL NOT NULL, score REAL NOT NULL",
}

_NEW_IN_2 = ("history", "ratings")
#: A game in progress of version 1 has no id, and goes by its game's name.
_ADOPT_GAMES = "INSERT INTO history SELECT game, game, datetime('now', 'localtime'), '', saved FROM games"


class DamagedError(GriddojoError):
    """The file is no sound database of ours."""


def typed(table: str, *names: str) -> str:
    """These columns of a table, or all, for a query. SQLite itself lets any column hold anything."""
    columns = (column.split() for column in TABLES[table].split(","))
    return ", ".join(
        f"CAST(coalesce({name}, '') AS {kind})" for name, kind, *_ in columns if name in names or not names
    )


def prepare_to_read(database: sqlite3.Connection) -> None:
    """Reading never changes an older file, which may be read-only. It gets the new tables in memory."""
    if not (version := _version(database)):
        with database:
            begin_writing(database)
    elif version == 1:
        database.execute("PRAGMA temp_store = MEMORY")
        _migrate(database, "TEMP")


def begin_writing(database: sqlite3.Connection) -> None:
    """Begin a transaction, and within it bring the file up to this version."""
    database.execute("BEGIN IMMEDIATE")
    if not (version := _version(database)):
        for name, columns in TABLES.items():
            database.execute(f"CREATE TABLE {name} ({columns})")
    elif version == 1:
        _migrate(database, "")
    if version < VERSION:
        database.execute(f"PRAGMA user_version = {VERSION}")


def check(database: sqlite3.Connection) -> None:
    prepare_to_read(database)
    if database.execute("PRAGMA main.quick_check").fetchone() != ("ok",):
        raise DamagedError("it fails SQLite's check")
    for table in TABLES:
        database.execute(f"SELECT {typed(table)} FROM {table}").fetchall()


def _version(database: sqlite3.Connection) -> int:
    """0 for an empty database."""
    state = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    version, tables = database.execute(state).fetchone()
    if version > 0:
        check_version(version, VERSION)
    elif tables:
        raise DamagedError("it is not one of ours")
    return version if tables else 0


def _migrate(database: sqlite3.Connection, lifetime: str) -> None:
    for name in _NEW_IN_2:
        database.execute(f"CREATE {lifetime} TABLE {name} ({TABLES[name]})")
    database.execute(_ADOPT_GAMES)
