"""Takes the author's machine out of a recipe: what it reads goes into the pack, under a name that says only its role.

A file is read as what the recipe takes it for before it is copied, so a recipe cannot have just any file published.
"""

import json
import mmap
import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.starts import read_starts
from griddojo_agents.agent.kinds import FILE, GOMOCUP, LLM, PYTHON
from griddojo_agents.agent.names import AgentName, full_name, parse_name
from griddojo_agents.agent.packs import INPUTS
from griddojo_agents.agent.titles import PATH, last_part, without_paths
from griddojo_agents.datasets import open_dataset
from griddojo_agents.datasets.store import VERSION_KEY, folder_of
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.onnx.agent import read_description
from griddojo_agents.learning.stored.recipe_paths import AGENT_KEYS, OPPONENT_KEYS
from griddojo_agents.learning.stored.weights import (
    Description,
    find_weights,
    portable_arguments,
    read_weights,
    write_weights,
)
from griddojo_agents.runtime.documents import write_text
from griddojo_agents.runtime.folders import numbered

_ANY_SERVER = "http://localhost:8000/v1"
_PICTURES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".bmp": "BMP", ".gif": "GIF", ".webp": "WEBP"}


def write_public_weights(path: Path, description: Description, arrays: Any) -> None:
    """The options of a user's own network or game may hold paths."""
    write_weights(path, Description.model_validate(without_paths(description.model_dump())), arrays)


class Inputs:
    """Fills a pack's `inputs/`.

    Attributes:
        missing: A phrase for each thing that is needed and that the pack cannot hold.
        labels: What each opponent is now called, by its label in the run.
    """

    def __init__(self, pack: Path, own_folders: Iterable[Path]) -> None:
        self._pack, self._names = pack, dict[object, str]()
        spelled = (os.fsencode(f"{each}{os.sep}") for each in own_folders)
        self._private = {each for each in spelled if len(each) > 5}  # a shorter one could be in any video by chance
        self.missing: list[str] = []
        self.labels: dict[str, str] = {}

    def names_this_machine(self, file: Path) -> bool:
        """Whether one of the author's own folders is spelled out in a file."""
        with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return any(content.find(folder) >= 0 for folder in self._private)

    def public(self, values: dict[str, Any], task: Task) -> dict[str, Any]:
        """Some keys of a recipe for this task, whose paths are absolute, as the pack has them."""

        def visit(key: str, value: Any) -> Any:
            if key in ("options", "algorithm_options"):  # which only the user's own code understands
                self._lacks(f"the files that {key} names", without_paths(value) != value)
                return without_paths(value)
            if isinstance(value, dict):
                return {name: visit(name, item) for name, item in value.items()}
            if isinstance(value, list) and key != "boards":
                return [visit(key, item) for item in value]
            if not isinstance(value, str) or value in ("", "none"):
                return value
            if key in AGENT_KEYS or value.startswith(PYTHON.prefix):
                return self._agent(key, value)
            if key == "dataset":
                return self._add(value, key, "", _copy_dataset)
            if key == "boards":
                return self._add(value, key, ".txt", lambda source, path: _copy_boards(source, path, _rules(task)))
            if not PATH.match(value):
                return value
            suffix = Path(value).suffix.lower()
            return self._add(value, key, suffix * (suffix in _PICTURES), self._copy_pictures)

        return visit("", values)

    def _agent(self, key: str, text: str) -> str:
        name = parse_name(text)
        head, options = name.head, without_paths(name.options)
        role = "opponent" if key in OPPONENT_KEYS else key
        if name.kind is FILE:
            suffix = Path(head).suffix.lower()
            source, suffix = (head, options.pop("checkpoint", None)), suffix if suffix in (".onnx", ".zip") else ""
            head = self._add(source, role, suffix or ".safetensors", lambda _, path: self._copy_network(name, path))
        elif name.kind is GOMOCUP:
            head = GOMOCUP.prefix + last_part(name.target)
            self._lacks(f"the engine {last_part(name.target)}")
        elif name.kind is LLM:
            head, options["url"] = LLM.prefix + without_paths(name.target), _ANY_SERVER
            self._lacks(f"a server for {without_paths(name.target)}")
        elif name.kind is PYTHON:
            self._lacks(f"the Python module {name.target.partition(':')[0]}")
        is_plain = not set(name.label) & set("/\\")
        if (head, options) == (name.head, name.options) and (is_plain or name.label == text):
            return text
        if key not in OPPONENT_KEYS:
            return full_name(head, options)
        shown = full_name(Path(head).stem if name.kind is FILE else head, options)
        self.labels[name.label] = name.label if is_plain else shown
        return full_name(head, options, self.labels[name.label])

    def _add(self, source: Any, role: str, suffix: str, copy: Callable[[Any, Path], None]) -> str:
        """The name that a source gets, also if it cannot be copied."""
        if (source, role) not in self._names:
            names = (f"{INPUTS}{stem}{suffix}" for stem in numbered(Path(re.sub(r"\W", "_", role))))
            name = self._names[source, role] = next(name for name in names if name not in self._names.values())
            with suppress(InputError, FileNotFoundError, Image.UnidentifiedImageError):
                copy(source, self._pack / name)
            self._lacks(name, not (self._pack / name).exists())
        return self._names[source, role]

    def _lacks(self, what: str, is_so: bool = True) -> None:
        self.missing += [what] * (is_so and what not in self.missing)

    def _copy_network(self, name: AgentName, path: Path) -> None:
        """An SB3 `.zip` stays out, as it is a pickle that may hold anything."""
        if path.suffix == ".safetensors":
            write_public_weights(path, *read_weights(find_weights(name.head, name.options.get("checkpoint"))))
        elif path.suffix == ".onnx" and name.path and read_description(name.path):
            _copy(name.path, path)

    def _copy_pictures(self, source: str, path: Path) -> None:
        """A picture or a folder of them. They stay out if any says where it was taken or kept."""
        if not Path(source).is_dir():
            copies = {Path(source): path}
        else:
            found = (file for file in Path(source).glob("[!.]*") if file.suffix.lower() in _PICTURES)
            copies = {file: path / f"{n:05}{file.suffix.lower()}" for n, file in enumerate(sorted(found, key=str), 1)}
        for file in copies:
            with Image.open(file, formats=[*_PICTURES.values()]) as picture:
                if picture.getexif().get_ifd(ExifTags.IFD.GPSInfo) or self.names_this_machine(file):
                    return
        for file, copy in copies.items():
            _copy(file, copy)


def _rules(task: Task) -> Game:
    """Without its pictures, which may be gone."""
    drawing = task.game_type.cosmetic_options
    has_files = any(without_paths(value) != value for key, value in task.arguments.items() if key in drawing)
    return Task(task.spec, {k: v for k, v in task.arguments.items() if not (has_files and k in drawing)}).game()


def _copy(source: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, path)


def _copy_boards(source: str, path: Path, game: Game) -> None:
    """Only the starts, without the file's comments and players."""
    texts = (
        game.format_moves(start["moves"])
        if start.keys() == {"moves"} and len(start["moves"])
        else game.notation.format_start(game.start(start, game.rules()))
        for start in read_starts(source, game)
    )
    write_text(path, "\n\n".join(texts) + "\n")


def _copy_dataset(source: str, path: Path) -> None:
    """One of ours, without the names of its agent and its files. Anybody else's is theirs to publish."""
    task, data = open_dataset(source).task, (Path(source) if PATH.match(source) else folder_of(source)) / "data"
    if VERSION_KEY in (metadata := json.loads((data / "metadata.json").read_bytes())):
        spec = json.loads(metadata["env_spec"]) | {"kwargs": portable_arguments(task)}
        kept = {key: value for key, value in metadata.items() if key not in ("algorithm_name", "description")}
        renamed = {"dataset_id": "dataset-v0", "env_spec": json.dumps(spec)}
        _copy(data / "main_data.hdf5", path / "data" / "main_data.hdf5")
        write_text(path / "data" / "metadata.json", json.dumps(kept | renamed))
