"""Paths as users give them."""

import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a name such as `~old.txt`, which names no user."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
