"""Keeps pattern databases on disk: built once, written atomically, checked on load and rebuilt when damaged.

A file is the tables one after another, and then a 32-byte footer: `griddojo-tables`, a version byte, the
length (uint64) and the CRC-32 (uint64) of the tables, little-endian. Its name gives the board and the groups.
"""

import functools
import hashlib
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from filelock import FileLock

from griddojo.core.arrays import Array
from griddojo.core.folders import atomic_path, cache_folder
from griddojo_agents.progress import progress_bar
from griddojo_agents.puzzle.databases import Group, build_table, table_length

VERSION = 1
_FOOTER = struct.Struct("<15sBQQ")


def table_path(rows: int, cols: int, groups: tuple[Group, ...]) -> Path:
    digest = hashlib.sha256(repr(groups).encode()).hexdigest()[:8]
    return cache_folder() / "tables" / f"puzzle-{rows}x{cols}-{digest}.v{VERSION}.bin"


def load_tables(rows: int, cols: int, groups: tuple[Group, ...]) -> Array:
    """The groups' tables, end to end."""
    return _load(table_path(rows, cols, groups), rows, cols, groups)


@functools.lru_cache(maxsize=4)
def _load(path: Path, rows: int, cols: int, groups: tuple[Group, ...]) -> Array:
    length = sum(table_length(group, rows * cols) for group in groups)
    tables = _read(path, length)
    if tables is not None:
        return tables
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if (tables := _read(path, length)) is None:  # or another process has built it meanwhile
                if path.exists():
                    print(f"griddojo: {path} is damaged, and will be built again", file=sys.stderr)
                tables = _build(rows, cols, groups, length)
                _write(path, tables)
    except OSError as error:
        print(
            f"griddojo: cannot keep tables in {path.parent} ({error}). Set GRIDDOJO_HOME to a writable folder.",
            file=sys.stderr,
        )
    return _build(rows, cols, groups, length) if tables is None else tables


def _footer(tables: Array) -> bytes:
    return _FOOTER.pack(b"griddojo-tables", VERSION, len(tables), zlib.crc32(tables.data))


def _read(path: Path, length: int) -> Array | None:
    try:
        data = (
            np.fromfile(path, np.uint8, length + _FOOTER.size + 1)
            if path.stat().st_size == length + _FOOTER.size
            else None
        )
    except OSError:
        return None
    return data[:length] if data is not None and data[length:].tobytes() == _footer(data[:length]) else None


def _write(path: Path, tables: Array) -> None:
    for leftover in path.parent.glob(f".{path.stem}.*"):  # from a builder that was killed
        leftover.unlink()
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write(tables.data)
        file.write(_footer(tables))


def _build(rows: int, cols: int, groups: tuple[Group, ...], length: int) -> Array:
    tables, start = np.empty(length, np.uint8), 0
    with progress_bar(f"Building the {rows}x{cols} pattern databases", length, keep=True) as update:
        for group in groups:
            size = table_length(group, rows * cols)
            build_table(
                group,
                rows,
                cols,
                tables[start : start + size],
                lambda share, a=start, b=size: update(a + share * b),
            )
            start += size
        update(length)
    return tables
