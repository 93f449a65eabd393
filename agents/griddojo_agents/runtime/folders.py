"""Folders for results: how they are claimed, so that two commands never share one, and how runs are found in them."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from griddojo import InputError

LOCK, SEED_FOLDERS = ".lock", "seed-*"
ALL_CHECKPOINTS = "all"


class FolderBusyError(InputError):
    """Another process has locked the folder."""


def numbered(stem: Path) -> Iterator[Path]:
    """`stem`, and then `stem-2`, `stem-3` and so on."""
    yield stem
    yield from (stem.with_name(f"{stem.name}-{number}") for number in itertools.count(2))


def claim_folder(candidates: Iterable[Path]) -> Path:
    """Create the first of these that does not exist. Of two processes that try one together, only one gets it."""
    for folder in candidates:
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


@contextmanager
def locked_folder(folder: Path, activity: str) -> Iterator[None]:
    """Make the folder, and keep other processes out of it. The lock ends with this process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise FolderBusyError(f"Another process is {activity}. Wait for it, or stop it.") from None
    with lock:
        yield


def check_folder(path: Path) -> None:
    """Refuse a path at which no folder can be made or written to."""
    nearest = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write to {path}. Choose a folder that you may write to.")


def check_resumable(path: Path, kind: str) -> Path:
    """Refuse a folder that `resumable_folder` would, without changing it. Returns the path of its settings."""
    file = path / f"{kind}.json"
    if path.exists() and not file.exists() and (not path.is_dir() or any(path.glob("[!.]*"))):
        raise InputError(f"{path} is in use, and holds no {kind}. Choose a new folder.")
    check_folder(path)
    if (path / LOCK).exists():
        with locked_folder(path, f"playing the {kind} in {path}"):
            pass
    return file


@contextmanager
def resumable_folder(path: Path, kind: str) -> Iterator[Path]:
    """Lock a folder that is new or has the settings of this `kind` of work, and yield the path of those."""
    file = check_resumable(path, kind)
    with locked_folder(path, f"playing the {kind} in {path}"):
        for leftover in path.rglob(".*.partial.*"):
            leftover.unlink()
        yield file


def seed_folders(folder: Path) -> list[Path]:
    """The runs that `train --seeds` has put in `folder`."""
    folders = (path.parent for path in folder.glob(f"{SEED_FOLDERS}/recipe.toml"))
    return sorted(folders, key=lambda path: (len(path.name), path))


def checkpoint_names(run: Path) -> list[str]:
    """Of a run's weights: "best", "latest", and the steps of those that it has kept, which are in their order."""
    names = (path.stem for path in (run / "checkpoints").glob("[!.]*.safetensors"))
    return sorted(names, key=lambda name: (len(name), name))
