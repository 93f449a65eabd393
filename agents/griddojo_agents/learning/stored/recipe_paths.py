"""The paths in a recipe. In memory they are absolute, so that they hold from any current folder.

A run stores those inside its project as `../` paths from its own folder, so that the project can be moved.
"""

import dataclasses
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from griddojo.files.paths import user_path
from griddojo_agents.agent.kinds import KINDS
from griddojo_agents.agent.names import absolute_name, parse_name, pinned_name
from griddojo_agents.agent.packs import INPUTS, is_pack
from griddojo_agents.runtime.folders import LOCK

#: The keys that may hold paths, at any depth. Under those in `AGENT_KEYS`, a path is the head of an agent's name.
_WITH_PATHS = ("start_from", "imitation", "validation", "env_args", "train_args", "curriculum")
OPPONENT_KEYS = ("opponent", "opponents")
AGENT_KEYS = ("start_from", "teacher", *OPPONENT_KEYS)
_FROM_THE_RUN = re.compile(rf"({'|'.join(kind.prefix for kind in KINDS if kind.has_path)})((?:\.\./)+)")


class Place(NamedTuple):
    """Where a run lies, with no symbolic link on the way. With no project, it stores all paths as they are."""

    run: Path
    project: Path | None

    @classmethod
    def new(cls, run: Path, out: Path) -> "Place":
        """For a run in the folder `out`. A home folder holds many projects, and so is none."""
        around, home = out.resolve().parents, Path(os.path.realpath(user_path("~")))
        choices = (Path.cwd().resolve(), *(each.parent for each in around if each.name == "runs"), *around[:1])
        projects = (each for each in choices if each in around and each.name and not home.is_relative_to(each))
        return cls(run.resolve(), next(projects, None))

    @classmethod
    def of(cls, run: Path, stored: dict[str, Any]) -> "Place":
        """For a run with this recipe. Its project reaches as far up as its paths do."""
        run, texts = run.resolve(), list[str]()
        _changed(stored, lambda _, text: texts.append(text))
        starts = (found[1] for text in texts if (found := _start(text, run)))
        return cls(run, min(starts, key=lambda folder: len(folder.parts), default=None))

    def stored(self, values: dict[str, Any]) -> dict[str, Any]:
        """A dumped recipe, as the run keeps it."""
        return _changed(values, self._stored)

    def _stored(self, key: str, text: str) -> str:
        name = parse_name(text) if key in AGENT_KEYS else None
        given = text if name is None else name.target if name.kind.has_path else ""
        if not (path := Path(given)).is_absolute():
            return text
        real = Path(os.path.realpath(path))
        path = real if os.pardir in path.parts else path  # which would lead through the folder that may be moved
        inside = next((each for each in (path, real) if self.project and each.is_relative_to(self.project)), None)
        if inside is None or inside.is_relative_to(self.run):
            return text.replace(given, str(path), 1) if os.pardir in Path(given).parts else text
        relative = Path(os.path.relpath(inside, self.run)).as_posix() + "/" * (inside in self.run.parents)
        needs_label = name and key in OPPONENT_KEYS and name.label == text and '"' not in text  # it names a curve
        return text.replace(given, relative, 1) + (f',label="{text}"' if needs_label else "")


def from_the_run(values: dict[str, Any], file: Path, run: Path | None = None) -> dict[str, Any]:
    """Undo `Place.stored`, in a run's own recipe or a pack's. `run` is the folder that it was copied from."""
    if run is None:
        if is_pack(file.parent):
            return from_the_pack(values, file.parent)
        if not (file.match("recipe*.toml") and any((file.parent / name).exists() for name in ("run.json", LOCK))):
            return values
        run = file.parent.resolve()

    def absolute(_: str, text: str) -> str:
        if (found := _start(text, run)) is None:
            return text
        match, folder = found
        return f"{match[1]}{os.path.join(folder, text[match.end() :])}"  # noqa: PTH118 - options may follow

    return _changed(values, absolute)


def from_the_pack(values: dict[str, Any], pack: Path) -> dict[str, Any]:
    """With absolute paths to the files that a pack has brought along."""
    folder = pack.absolute()
    return _changed(values, lambda _, text: f"{folder}{os.sep}{text}" if text.startswith(INPUTS) else text)


def pinned(values: dict[str, Any]) -> dict[str, Any]:
    """With each name on the Hub tied to its present commit. This contacts the Hub."""
    return _changed(values, lambda key, text: pinned_name(text) if key in AGENT_KEYS else text)


def _start(text: str, run: Path) -> tuple[re.Match[str], Path] | None:
    """The `../` with which a stored path begins, and the folder that they lead to."""
    if (match := _FROM_THE_RUN.match(text)) and (levels := match[2].count("/")) <= len(run.parents):
        return match, run.parents[levels - 1]
    return None


def _changed(values: dict[str, Any], change: Callable[[str, str], Any]) -> dict[str, Any]:
    """A copy of a recipe's keys, checked or not, with `change(key, text)` for each text that may be a path."""

    def visit(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: visit(name, item) for name, item in value.items()}
        if isinstance(value, list):
            return [visit(key, item) for item in value]
        return change(key, value) if isinstance(value, str) else value

    return {key: visit(key, value) if key in _WITH_PATHS else value for key, value in values.items()}


def with_absolute_paths(values: dict[str, Any]) -> dict[str, Any]:
    """Changes a dumped recipe's teacher, dataset, first weights, opponents, pictures and boards that name a file."""
    imitation, validation = values["imitation"], values["validation"]
    values["start_from"] = absolute_name(values["start_from"])
    imitation["teacher"] = absolute_name(imitation["teacher"])
    if imitation["dataset"] and _exists(f"{imitation['dataset']}/data"):  # or else it is one of Minari's ids
        imitation["dataset"] = _absolute(imitation["dataset"])
    validation["opponents"] = [_opponent(name) for name in validation["opponents"]]
    for arguments in (values["env_args"], values["train_args"], *values["curriculum"]["stages"]):
        for key, value in arguments.items():
            arguments[key] = _opponent(value) if key == "opponent" else _files(values["env"], key, value)
    return values


def _opponent(value: Any) -> Any:
    """A name, or a list of names with weights. Each keeps its label, which names a curve."""
    if isinstance(value, list):
        return [_opponent(item) for item in value]
    if not isinstance(value, str) or value == "none" or (name := absolute_name(value)) == value:
        return value
    has_label = parse_name(name).label != name
    return name if has_label or '"' in value or os.path.isabs(parse_name(value).head) else f'{name},label="{value}"'  # noqa: PTH117


def _files(env: str, key: str, value: Any) -> Any:
    """`boards` may name a file, and so may any option that the game calls not portable."""
    if isinstance(value, list) and key != "boards":
        return [_files(env, key, item) for item in value]
    if not (isinstance(value, str) and value and _exists(value)):
        return value
    from griddojo_agents.episodes.tasks import Task  # which loads the game's kernels

    game_type = Task.of(env).game_type
    takes_text = any(field.name == key and "Path" not in str(field.type) for field in dataclasses.fields(game_type))
    if takes_text and not value.strip("./"):  # a symbol, such as the one for an empty cell
        return value
    return _absolute(value) if key == "boards" or not game_type.portable({key: value}) else value


def _exists(path: str) -> bool:
    return os.path.exists(user_path(path))  # noqa: PTH110 - Path's may raise


def _absolute(path: str) -> str:
    return str(user_path(path).absolute())
