"""Where the library keeps things, and how it writes them without leaving half a file."""

import errno
import os
import secrets
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from griddojo.core.errors import Message
from griddojo.files.paths import user_path

FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_PAUSES = (0.01, 0.05, 0.2, 0)  # seconds, after each try to replace a file that is in use


def cache_folder() -> Path:
    """Compiled kernels and tables live here. Everything in it is rebuilt when missing."""
    if home := os.environ.get("GRIDDOJO_HOME"):
        return user_path(home).absolute() / "cache"
    return platformdirs.user_cache_path("griddojo", appauthor=False)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a path to write. It replaces `path` if the block succeeds, and vanishes if it does not.

    The error from a full or read-only disk names `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.{secrets.token_hex(4)}.partial{path.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        if error.errno and (not error.filename or str(error.filename).endswith(partial.name)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def newest_copy(path: Path) -> Path:
    """`path`, or the file that was last written in its place because another program had it open."""
    return spare if (spare := _spare(path)).exists() else path


def _spare(path: Path) -> Path:
    return path.with_name(f"{path.stem}.pending{path.suffix}")


def _replace(partial: Path, path: Path) -> None:
    """Windows refuses while another program has `path` open: a virus scanner for a moment, a spreadsheet for hours."""
    for pause in _PAUSES:
        try:
            partial.replace(path)
        except PermissionError:
            time.sleep(pause)
        else:
            with suppress(OSError):
                _spare(path).unlink()
            return
    partial.replace(_spare(path))
    moved = Message(
        "{path} is open in another program, so its new content is in {spare}.", path=path, spare=_spare(path).name
    )
    warnings.warn(moved, stacklevel=1)
