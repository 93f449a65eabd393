"""Where the library keeps things, and how it writes them without leaving half a file."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Compiled kernels and tables live here. Everything in it is rebuilt when missing."""
    if home := os.environ.get("GRIDDOJO_HOME"):
        return Path(home).expanduser().absolute() / "cache"
    return platformdirs.user_cache_path("griddojo", appauthor=False)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a path to write. It replaces `path` if the block succeeds, and vanishes if it does not."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{secrets.token_hex(4)}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
