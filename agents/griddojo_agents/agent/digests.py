"""Digests of users' code, of the data that it holds and of the files that it names. Every process agrees on them."""

import ast
import dis
import hashlib
import importlib.util
import os
import random
import re
import site
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from griddojo.core.game import Game

WEIGHTS_SUFFIXES = (".bin", ".ckpt", ".h5", ".npy", ".npz", ".onnx", ".pkl", ".pt", ".pth", ".safetensors", ".zip")

_OURS = ("griddojo", "griddojo_agents", "griddojo_app")
_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
#: Generators are seeded for each episode, and the task is compared apart from its agents.
_WITHOUT_STATE = (random.Random, np.random.Generator, np.random.RandomState, gym.Env, gym.Space, Game)
_BOOKKEEPING = ("__dict__", "__doc__", "__firstlineno__", "__slotnames__", "__annotations__", "_abc_impl")
_NEVER_LOGS = (*WEIGHTS_SUFFIXES, ".gguf", ".ini", ".joblib", ".json", ".keras", ".pickle", ".toml", ".yaml", ".yml")
_NEVER_DATA = (".gif", ".html", ".log", ".mp4", ".png", ".py")
#: The words by which code shows that it writes files. `file` is `print`'s.
_WRITING = re.compile(r"write\w*|dump|file|\w*FileHandler|basicConfig|commit|savetxt|to_csv|touch")
_FILE_NAME = re.compile(r"[^\n]{1,255}\.[a-z]\w{0,11}", re.IGNORECASE)

#: By a module's file: its digest when it was first seen, and its spec if it had been imported by then.
_first_seen: dict[str, tuple[str, ModuleSpec | None]] = {}


@dataclass
class Mentions:
    """What has turned up in the code and the data that were digested."""

    modules: set[str] = field(default_factory=set)  # the user's own, whose definitions were digested in memory
    imports: set[str] = field(default_factory=set)  # the user's own that those import inside functions
    texts: set[str] = field(default_factory=set)  # names of attributes included
    folders: set[Path] = field(default_factory=set)  # of the sources


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def source_digests(modules: Iterable[str], found: Mentions) -> dict[str, str]:
    """Of these modules and of the user's own that they import, inside functions too. Comments do not count.

    Nothing is imported. An installed module counts only if it is in the same package as one of `modules`.
    """
    pending, digests, seen = list(modules), {}, set(_OURS)
    packages = {name.partition(".")[0] for name in pending}
    while pending:
        top = (name := pending.pop()).partition(".")[0]
        if name in seen or top in _OURS:
            continue
        seen.add(name)
        spec = _find(name)
        if not (spec and spec.has_location and spec.origin and (top in packages or _is_own(spec.origin))):
            continue
        try:
            tree = ast.parse(Path(spec.origin).read_bytes())
        except FileNotFoundError:  # it was removed after its import, so no stored result can be matched with it
            digests[name] = uuid.uuid4().hex
        except (SyntaxError, ValueError):  # a compiled extension
            digests[name] = file_digest(Path(spec.origin))
        else:
            digests[name] = _as_imported(name, spec.origin, hashlib.sha256(ast.dump(tree).encode()).hexdigest()[:32])
            if _is_own(spec.origin) and name not in found.modules:  # so no more than its source is known
                found.folders.add(Path(spec.origin).parent)
                words = (getattr(node, part, None) for node in ast.walk(tree) for part in ("value", "attr"))
                found.texts.update(word for word in words if isinstance(word, str))
            pending += [*_imports(tree, spec.parent), name.rpartition(".")[0] or name]
    return dict(sorted(digests.items()))


def state_digest(values: Iterable[Any], found: Mentions) -> str:
    """A digest of what pickle would store of these values.

    A user's own functions and classes count as they are in memory, with the globals that they read, so it also
    works in a notebook.
    """
    digest = hashlib.sha256()
    pending, seen = list(values), dict[int, Any]()  # which keeps each value alive, so that no id is used twice
    while pending:
        value = pending.pop()
        if isinstance(value, str | bytes | int | float | complex | None):
            digest.update(repr(value).encode())
            if isinstance(value, str):
                found.texts.add(value)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            digest.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
        elif isinstance(value, tuple) or id(value) not in seen:  # whether equal tuples are one object is an accident
            seen[id(value)] = value
            parts = list(_parts(value, found))
            digest.update(f"({len(parts)}".encode())
            pending += parts
    return digest.hexdigest()[:32]


def named_files(found: Mentions) -> set[Path]:
    """The files that the code may read as it plays: those that it names, and the weights in the folders that it names.

    If the code writes anything, a file that may be its log does not count, or else no result could ever be reused.
    """
    names = [text for text in found.texts if _FILE_NAME.fullmatch(text) and not text.endswith(_NEVER_DATA)]
    if any(map(_WRITING.fullmatch, found.texts)):
        names = [name for name in names if name.endswith(_NEVER_LOGS)]
    homes = {folder.resolve() for folder in (Path(), *found.folders)}
    texts = (text for text in found.texts if text.strip("./\\"))  # "." is more often a separator than a folder
    folders = set(filter(os.path.isdir, (home / text for text in texts for home in homes)))  # Path's test may raise
    files = [folder / name for folder in homes | folders for name in names]
    files += [path for folder in folders for path in folder.glob("*") if path.suffix in WEIGHTS_SUFFIXES]
    return {path.resolve() for path in files if os.path.isfile(path) and os.access(path, os.R_OK)}  # noqa: PTH113


def _as_imported(name: str, file: str, digest: str) -> str:
    """A module that was edited after its import still runs its old code, and must not pass for the new."""
    imported = getattr(sys.modules.get(name), "__spec__", None)  # a reload replaces it
    first, before = _first_seen.get(file, (digest, None))
    if imported is None or not (before is None or before is imported):
        first = digest
    _first_seen[file] = first, imported
    return digest if first == digest else f"{first} edited to {digest}"


def _parts(value: Any, found: Mentions) -> Iterator[Any]:
    if isinstance(value, type | FunctionType | ModuleType):
        yield from _parts_of_definition(value, found)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif type(value) in (list, tuple):
        yield from value
    elif type(value) is dict:
        yield from value.items()
    elif isinstance(value, set | frozenset):
        yield from sorted(state_digest([item], found) for item in value)
    elif isinstance(value, os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, _WITHOUT_STATE):
        yield type(value).__name__
    elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        yield value.detach().cpu().to_dense().double().numpy()
    elif isinstance(value, property):
        yield from (value.fget, value.fset)
    elif (callable(value) and hasattr(value, "__wrapped__")) or isinstance(value, classmethod):
        yield value.__wrapped__
    else:
        yield type(value)
        yield getattr(value, "__func__", None)  # a method's
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # a lock or an open file, or a class that forbids copies
            yield getattr(value, "__dict__", None)
        else:
            yield from (list(part) if isinstance(part, Iterator) else part for part in reduced)


def _parts_of_definition(value: type | FunctionType | ModuleType, found: Mentions) -> Iterator[Any]:
    home = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    yield value.__name__
    if isinstance(value, FunctionType):
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                yield cell.cell_contents
    if not _is_own_module(home):
        return
    found.modules |= {home} - {"__main__"}
    if isinstance(value, type):
        yield from (value.__bases__, {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING})
    elif isinstance(value, FunctionType):
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
        found.folders.add(Path(value.__code__.co_filename).parent)
        yield from _globals_read(value, found.imports)


def _globals_read(function: FunctionType, imports: set[str]) -> Iterator[Any]:
    """Also those that it reads from the user's other modules."""
    steps = list(_instructions(function.__code__))
    names = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD")})
    imported = {step.argval for step in steps if step.opname == "IMPORT_NAME"} - {"__main__"}
    imports.update(filter(_is_own_module, imported))
    read = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"} - {"__file__"})
    for value in (function.__globals__.get(name) for name in read):
        yield value
        if isinstance(value, ModuleType) and _is_own_module(value.__name__):
            yield [vars(value).get(name) for name in names if name != "__file__"]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imports(tree: ast.AST, package: str | None) -> Iterator[str]:
    """The names that may be modules."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            yield from (str(given.value) for given in node.args[:1] if isinstance(given, ast.Constant))


def _find(name: str) -> ModuleSpec | None:
    """Unlike `importlib.util.find_spec`, this runs no package's code."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    parent = name.rpartition(".")[0]
    if not parent:
        return (importlib.util.find_spec(name) or PathFinder.find_spec(name, [""])) if name else None
    places = (package := _find(parent)) and package.submodule_search_locations
    return PathFinder.find_spec(name, list(places)) if places else None


def _is_own_module(name: str) -> bool:
    if name == "__main__" or name.partition(".")[0] in _OURS:
        return name == "__main__"
    spec = _find(name)
    return bool(spec and spec.has_location and spec.origin and _is_own(spec.origin))


def _is_own(file: str) -> bool:
    return not file.startswith(_INSTALLED) and "-packages" not in file
