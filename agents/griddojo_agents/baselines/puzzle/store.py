"""Keeps pattern databases on disk: built once, written atomically, checked on load and rebuilt when damaged.

A file is the tables one after another, and then a 32-byte footer: `griddojo-tables`, a version byte, the
length (uint64) and the CRC-32 (uint64) of the tables, little-endian. It is memory-mapped, so processes share it.
"""

import struct
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from griddojo.core.arrays import Array
from griddojo.files.folders import atomic_path, cache_folder
from griddojo_agents.runtime.progress import progress_bar

VERSION = 1
_FOOTER = struct.Struct("<15sBQQ")

#: Fills zeroed bytes, and tells its second argument what share is done.
Builder = Callable[[Array, Callable[[float], None]], None]

_loaded: dict[Path, Array] = {}


def load_tables(name: str, length: int, title: str, builder: Builder) -> Array:
    """`length` read-only bytes. `name` must change whenever their content would."""

    def build() -> Array:
        tables = np.zeros(length, np.uint8)
        with progress_bar(f"Building the {title}", 1, keep=True) as update:
            builder(tables, update)
            update(1)
        tables.setflags(write=False)
        return tables

    path = cache_folder() / "tables" / f"{name}.v{VERSION}.bin"
    if path not in _loaded:
        stored = _read(path, length)
        _loaded[path] = _build_once(path, length, build) if stored is None else stored
    return _loaded[path]


def _build_once(path: Path, length: int, build: Callable[[], Array]) -> Array:
    tables = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if (tables := _read(path, length)) is None:  # or another process has built it meanwhile
                if path.exists():
                    print(f"griddojo: {path} is damaged, and will be built again", file=sys.stderr)
                tables = build()
                _write(path, tables)
    except OSError as error:
        print(f"griddojo: cannot keep tables ({error}). Set GRIDDOJO_HOME to a writable folder.", file=sys.stderr)
    return build() if tables is None else tables


def _footer(tables: Array) -> bytes:
    return _FOOTER.pack(b"griddojo-tables", VERSION, len(tables), zlib.crc32(tables.data))


def _read(path: Path, length: int) -> Array | None:
    try:
        data = np.asarray(np.memmap(path, np.uint8, "r"))
    except (OSError, ValueError):  # an empty file cannot be mapped
        return None
    is_whole = len(data) == length + _FOOTER.size and data[length:].tobytes() == _footer(data[:length])
    return data[:length] if is_whole else None


def _write(path: Path, tables: Array) -> None:
    for leftover in path.parent.glob(f".{path.stem}.*"):  # from a builder that was killed
        leftover.unlink()
    with atomic_path(path) as partial, partial.open("wb") as file:
        file.write(tables.data)
        file.write(_footer(tables))
