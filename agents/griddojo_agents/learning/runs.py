"""Run folders. docs/training.md lists what is in one."""

import itertools
import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import tomli_w

from griddojo import InputError
from griddojo.core.errors import check_choice
from griddojo.core.folders import atomic_path
from griddojo.core.text import read_text
from griddojo_agents.learning.recipes import Recipe

VERSION = 1
CHECKPOINTS = ("best", "latest")

_LIBRARIES = ("griddojo", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")


def claim_numbered_folder(stem: Path) -> Path:
    """Create `stem`, or `stem-2`, `stem-3` and so on if that is taken."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        folder = stem if number == 1 else stem.with_name(f"{stem.name}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def create(cls, folder: Path, recipe: Recipe) -> "Run":
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is in use already, and a run overwrites nothing. Choose another folder.")
        (folder / "checkpoints").mkdir(parents=True)
        with atomic_path(folder / "recipe.toml") as partial:
            partial.write_text(tomli_w.dumps(_without_none(recipe.model_dump())), "utf-8")
        return cls(folder)

    def write_status(self, **facts: Any) -> None:
        versions = {
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in _LIBRARIES},
        }
        with atomic_path(self.folder / "run.json") as partial:
            partial.write_text(
                json.dumps({"version": VERSION, **facts, "versions": versions}, indent=2) + "\n", "utf-8"
            )

    def weights_path(self, checkpoint: str) -> Path:
        return self.folder / "checkpoints" / f"{check_choice('checkpoint', checkpoint, CHECKPOINTS)}.safetensors"

    def find_weights(self, checkpoint: str | None) -> Path:
        """The named checkpoint. By default the best, or the latest in a run that was never validated."""
        status = self.folder / "run.json"
        if not status.exists():
            raise InputError(f"{self.folder} has no run.json. Give a folder that `griddojo train` wrote.")
        try:
            version = json.loads(read_text(status))["version"]
        except (json.JSONDecodeError, KeyError, TypeError):
            raise InputError(f"{status} is damaged. Give one of the files in checkpoints/ instead.") from None
        if version != VERSION:
            raise InputError(
                f"{status} has format version {version}, and this release reads {VERSION}. Upgrade griddojo."
            )
        for name in CHECKPOINTS if checkpoint is None else [checkpoint]:
            if self.weights_path(name).exists():
                return self.weights_path(name)
        raise InputError(
            f"{self.folder} has no {checkpoint or 'saved'} checkpoint yet. Let the training run for longer."
        )


def _without_none(value: Any) -> Any:
    """TOML has no None. `Task` reads "none" as it."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_none(item) for item in value]
    return "none" if value is None else value
