"""The user's data folder, and what can go wrong in it."""

import itertools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import platformdirs

from griddojo.files.paths import user_path


class Trouble(NamedTuple):
    kind: Literal["damaged", "broken_game", "newer", "unwritable"]
    path: Path
    cause: str = ""
    aside: str = ""  # the name that a damaged file has been given


Report = Callable[[Trouble], None]


def data_folder() -> Path:
    if home := os.environ.get("GRIDDOJO_HOME"):
        return user_path(home).absolute() / "data"
    return platformdirs.user_data_path("griddojo", appauthor=False)


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    """A path with the date and time in its name, where there is no file yet."""
    stem = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


def set_aside(path: Path) -> Path:
    """Give a damaged file another name, so that nothing is written over it."""
    return path.rename(unused_path(path.parent, f"{path.stem}-damaged", path.suffix))
