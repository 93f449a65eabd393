"""Run folders. docs/training.md lists what is in one."""

import csv
import functools
import itertools
import json
import os
import platform
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.errors import Message, unknown
from griddojo.files.folders import atomic_path, newest_copy
from griddojo.files.paths import user_path
from griddojo.files.text import in_file, read_text
from griddojo.files.versions import check_version
from griddojo_agents.agent.packs import is_pack
from griddojo_agents.learning.stored.recipe_paths import Place
from griddojo_agents.learning.stored.recipes import Recipe, load_recipe
from griddojo_agents.runtime.documents import refuse_overwriting
from griddojo_agents.runtime.folders import ALL_CHECKPOINTS, LOCK, checkpoint_names, locked_folder, seed_folders
from griddojo_agents.runtime.trust import trusting

VERSION = 1  # of run.json
STATE_VERSION = 2  # which adds the provenance
WEIGHTS_VERSION = 3

#: A line of metrics.csv. In a game of two sides, `SCORE` and an opponent's label name one of its columns.
Row = dict[str, float]
SCORE = "validation/score against "
#: There the network also has a rating, and so has each opponent, in the column of `LEVEL` and its label.
ELO, LEVEL = "validation/elo", "validation/elo of "
#: Marks a validation on levels or boards that the run trained on, as those from a state in version 1 may be.
ON_TRAINING_STARTS = "on_training_starts"

_LIBRARIES = ("griddojo", "gymnasium", "numba", "numpy", "sb3-contrib", "stable-baselines3", "torch")
_PARTIAL = ".*.partial*"
_UNFINISHED = ".unfinished"
_SETTINGS = ("recipe.toml", "sweep.json", "starts.json")


@functools.cache
def library_versions() -> dict[str, str]:
    """Of Python, and of the packages that a run's result depends on."""
    return {"python": platform.python_version(), **{name: metadata.version(name) for name in _LIBRARIES}}


def check_unused(folder: Path, recipe: str | os.PathLike[str] | None = None) -> None:
    """Runs that were killed before any had a checkpoint hold no work, and do not count, unless `recipe` is theirs."""
    files = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
    if (folder.exists() and not folder.is_dir()) or not all(map(_holds_no_work, files)):
        raise InputError(
            f"{folder} is in use already, and a run overwrites nothing. Choose another folder, or --resume this one."
        )
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write to {folder}. Choose a folder that you may write to.")
    refuse_overwriting(files, [recipe])


@contextmanager
def being_made(folder: Path) -> Iterator[None]:
    """Clear a locked folder for new runs. If the block is cut short, `check_made` knows."""
    check_unused(folder)
    (mark := folder / _UNFINISHED).touch()
    earlier = {path.parent for path in folder.rglob(LOCK)}
    for path in (each / name for each in earlier for name in _SETTINGS):
        path.unlink(missing_ok=True)
    for each in sorted(earlier - {folder}, reverse=True):
        (each / LOCK).unlink()
        with suppress(OSError):
            os.removedirs(each)  # with its parents, as far as they are empty
    yield
    mark.unlink()


def check_made(folder: Path) -> None:
    """To resume only the runs that got their folders would silently leave the others out."""
    if (folder / _UNFINISHED).exists():
        raise InputError(
            f"Training was stopped while it made the folders in {folder}, before anything was trained. "
            "Give the command that started it again."
        )


def _holds_no_work(path: Path) -> bool:
    is_ours = path.name in _SETTINGS and (path.parent / LOCK).exists()
    return is_ours or path.name in (LOCK, _UNFINISHED) or path.match(_PARTIAL)


class Run:
    """A run's folder, with a method to read or write each of its files."""

    def __init__(self, folder: Path, place: Place | None = None) -> None:
        """`place` is for a run that has no recipe yet, and for a worker's copy of one that lies elsewhere."""
        self.folder, self._place = folder, place
        self.recipe_path, self.state_path = folder / "recipe.toml", folder / "state.safetensors"
        self._status_path, self._metrics_path = folder / "run.json", folder / "metrics.csv"

    @classmethod
    def new(cls, folder: Path, out: Path) -> "Run":
        """One that is about to be written, in or as the folder `out`."""
        return cls(folder, Place.new(folder, out))

    @classmethod
    def open(cls, folder: str | Path) -> "Run":
        run = cls(user_path(folder))
        if seeds := seed_folders(run.folder):
            raise InputError(
                "{folder} holds a run for each of several seeds. Give one of them, such as {first}.",
                folder=folder,
                first=seeds[0],
            )
        if (run.folder / "sweep.json").is_file():
            raise InputError("{folder} holds a sweep. Give one of the folders in it.", folder=folder)
        if is_pack(run.folder):
            raise InputError(f"{folder} is a pack, and no run. To train it again, give {run.recipe_path} as a recipe.")
        if not run.recipe_path.is_file() and not run._status_path.is_file():
            raise InputError("{folder} has no run.json. Give a folder that `griddojo train` wrote.", folder=folder)
        run.status()
        return run

    @property
    def place(self) -> Place:
        """What the paths that it stores are relative to."""
        if self._place is None:
            self._place = Place.of(self.folder, tomllib.loads(self.recipe_text()))
        return self._place

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only one who writes here, and clear away what a killed writer left."""
        with locked_folder(self.folder, f"training in {self.folder}"):
            for path in self.folder.rglob(_PARTIAL):
                path.unlink()
            yield

    def status(self) -> dict[str, Any]:
        if not self._status_path.exists():  # it was killed before its first checkpoint was complete
            return {"version": VERSION, "status": "running", "steps": 0}
        try:
            status = json.loads(read_text(newest_copy(self._status_path)))
            version = status["version"]
        except (json.JSONDecodeError, KeyError, TypeError, RecursionError):
            raise InputError(
                "{path} is damaged. Delete it: `train --resume` writes it anew.", path=self._status_path
            ) from None
        with in_file(self._status_path):
            check_version(version, VERSION)
        return status

    def recipe(self) -> Recipe:
        """To be looked at, which starts nothing and so needs no trust. To carry it out, use `load_recipe`."""
        with trusting(True):
            return load_recipe(self.recipe_path, run=self._place.run if self._place else None)

    def recipe_text(self) -> str:
        return read_text(self.recipe_path)

    def metrics(self) -> list[Row]:
        """The rows of metrics.csv, each without its empty cells."""
        if not self._metrics_path.exists():
            return []
        lines = read_text(newest_copy(self._metrics_path)).splitlines()
        rows = csv.DictReader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count))  # a spreadsheet's choice
        try:
            numbers = ({name: float(cell) for name, cell in row.items() if cell and cell.strip()} for row in rows)
            keyed = [(row["steps"], row) for row in numbers if row]  # as each is read, so that a fault has its line
            return [row for _, row in sorted(keyed, key=lambda pair: pair[0])]
        except (ValueError, AttributeError, KeyError, csv.Error):
            raise InputError(
                f"{self._metrics_path}, line {rows.line_num} is damaged. `train --resume` writes the file anew."
            ) from None

    def validations(self) -> list[Row]:
        return [row for row in self.metrics() if "validation/mean_return" in row]

    def weights_path(self, checkpoint: str | int) -> Path:
        return self.folder / "checkpoints" / f"{checkpoint}.safetensors"

    def find_weights(self, checkpoint: str | int | None) -> Path:
        """The named checkpoint. By default the best, or the latest in a run that was never validated."""
        if checkpoint == ALL_CHECKPOINTS:
            raise InputError(
                "checkpoint=all stands for several agents, which only `evaluate` and `tournament` compare. "
                "Here, choose best, latest or the step of a kept one."
            )
        kept = checkpoint_names(self.folder)
        for name in ("best", "latest") if checkpoint is None else (str(checkpoint),):
            if name in kept:
                return self.weights_path(name)
        if checkpoint in (None, "best", "latest"):
            raise InputError(
                "{folder} has no {name} checkpoint yet. Let it train for longer.",
                folder=self.folder,
                name=checkpoint or Message("saved"),
            )
        raise unknown("checkpoint", checkpoint, kept)

    def as_stored(self, recipe: Recipe) -> str:
        """The recipe's text, with the paths inside the project relative to this run."""
        return Recipe.model_validate(self.place.stored(recipe.model_dump())).as_toml()

    def write_recipe(self, recipe: Recipe) -> None:
        text = self.as_stored(recipe)
        with atomic_path(self.recipe_path) as partial:
            partial.write_text(text, "utf-8")

    def write_status(self, **facts: Any) -> None:
        with atomic_path(self._status_path) as partial:
            partial.write_text(
                json.dumps({"version": VERSION, **facts, "versions": library_versions()}, indent=2) + "\n", "utf-8"
            )

    def write_metrics(self, rows: list[Row]) -> None:
        with atomic_path(self._metrics_path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(["steps", *itertools.chain(*rows)])))
            writer.writeheader()
            writer.writerows(rows)
