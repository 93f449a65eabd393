"""The file `records.sqlite3`.

Each call opens the file anew and is one transaction, so any number of windows can share it, and a killed one
leaves it whole. A write that fails is kept: reads include it, and each later write tries it again.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from griddojo.core.errors import reason
from griddojo.files.versions import NewerVersionError
from griddojo_app.storage.folder import Report, Trouble, set_aside
from griddojo_app.storage.schema import DamagedError, begin_writing, check, prepare_to_read

T = TypeVar("T")

_WAIT_SECONDS = 10  # for another window's transaction


class Database:
    """Reads and writes that report their troubles, and never raise."""

    def __init__(self, folder: Path, report: Report) -> None:
        self.path, self._report = folder / "records.sqlite3", report
        self._unsaved: dict[object, tuple[str, tuple[Any, ...]]] = {}
        self._is_gathering = False
        self._on_disk(check)

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make the writes of the block one transaction."""
        self._is_gathering = True
        try:
            yield
        finally:
            self._is_gathering = False
            self.flush()

    def flush(self) -> None:
        if len(self._unsaved) and self._on_disk(self._apply):
            self._unsaved.clear()

    def _write(self, key: object, statement: str, *values: Any) -> None:
        """A later write with the same `key` makes this one needless."""
        # A file's name may hold bytes that are not text, which SQLite refuses.
        storable = (value.encode(errors="replace").decode() if isinstance(value, str) else value for value in values)
        self._unsaved[key] = statement, tuple(storable)
        if not self._is_gathering:
            self.flush()

    def _apply(self, database: sqlite3.Connection) -> bool:
        with database:
            begin_writing(database)
            for statement, values in self._unsaved.values():
                database.execute(statement, values)
        return True

    def _read(self, query: str, *values: Any) -> list[Any]:
        def select(database: sqlite3.Connection) -> list[Any]:
            prepare_to_read(database)
            return database.execute(query, values).fetchall()

        def copy_from(database: sqlite3.Connection) -> None:
            prepare_to_read(database)
            database.backup(copy)

        if not self._unsaved:
            return self._on_disk(select) or []
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            self._on_disk(copy_from)
            self._apply(copy)
            return select(copy)

    def _on_disk(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        """None, after a report, if the file cannot be used."""
        try:
            try:
                return self._connected(work)
            except DamagedError:
                self._replace_damaged()
                return self._connected(work)
        except NewerVersionError:
            self._report(Trouble("newer", self.path))
        except (OSError, sqlite3.Error, DamagedError) as error:
            self._report(Trouble("unwritable", self.path, reason(error)))
        return None

    def _connected(self, work: Callable[[sqlite3.Connection], T]) -> T:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)) as database:
                return work(database)
        except sqlite3.DatabaseError as error:
            # The plain error is what a missing table or column gives, and no code at all is undecodable text.
            code = getattr(error, "sqlite_errorcode", None) or sqlite3.SQLITE_ERROR
            if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise DamagedError(error) from None
            raise
        except UnicodeDecodeError as error:  # of SQLite's own message, which quotes the file
            raise DamagedError(error) from None

    def _replace_damaged(self) -> None:
        from filelock import FileLock

        with FileLock(self.path.with_suffix(".lock"), _WAIT_SECONDS):
            try:
                self._connected(check)  # another window may have replaced it meanwhile
            except DamagedError as error:
                aside = set_aside(self.path)
                with suppress(FileNotFoundError):
                    Path(f"{self.path}-journal").rename(f"{aside}-journal")
                self._report(Trouble("damaged", self.path, error.message, aside.name))
