"""Digests of users' code and of the data that it holds, which are the same in every process."""

import ast
import dis
import hashlib
import importlib.util
import os
import random
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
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


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def source_digests(modules: Iterable[str]) -> dict[str, str]:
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
        except (SyntaxError, ValueError):  # a compiled extension
            digests[name] = file_digest(Path(spec.origin))
        else:
            digests[name] = hashlib.sha256(ast.dump(tree).encode()).hexdigest()[:32]
            pending += [*_imports(tree, spec.parent), name.rpartition(".")[0] or name]
    return dict(sorted(digests.items()))


def state_digest(*values: Any) -> tuple[str, set[str]]:
    """A digest of what pickle would store of these values, and the user's modules that they need.

    A user's own functions and classes count as they are in memory, with the globals that they read, so it also
    works in a notebook. A path to a file of weights counts as that file's content.
    """
    digest, modules = hashlib.sha256(), set[str]()
    pending, seen = list(values), dict[int, Any]()  # which keeps each value alive, so that no id is used twice
    while pending:
        value = pending.pop()
        if isinstance(value, str | bytes | int | float | complex | None):
            digest.update(repr(value).encode())
            if isinstance(value, str) and value.endswith(WEIGHTS_SUFFIXES) and os.path.isfile(value):  # noqa: PTH113
                digest.update(file_digest(Path(value)).encode())
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            digest.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
        elif isinstance(value, tuple) or id(value) not in seen:  # whether equal tuples are one object is an accident
            seen[id(value)] = value
            parts = list(_parts(value, modules))
            digest.update(f"({len(parts)}".encode())
            pending += parts
    return digest.hexdigest()[:32], modules - {"__main__"}


def _parts(value: Any, modules: set[str]) -> Iterator[Any]:
    if isinstance(value, type | FunctionType | ModuleType):
        yield from _parts_of_definition(value, modules)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif type(value) in (list, tuple):
        yield from value
    elif type(value) is dict:
        yield from value.items()
    elif isinstance(value, set | frozenset):
        yield from sorted(state_digest(item)[0] for item in value)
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


def _parts_of_definition(value: type | FunctionType | ModuleType, modules: set[str]) -> Iterator[Any]:
    home = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    yield value.__name__
    if isinstance(value, FunctionType):
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                yield cell.cell_contents
    if not _is_own_module(home):
        return
    modules.add(home)
    if isinstance(value, type):
        yield from (value.__bases__, {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING})
    elif isinstance(value, FunctionType):
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
        yield from _globals_read(value, modules)


def _globals_read(function: FunctionType, modules: set[str]) -> Iterator[Any]:
    """Also those that it reads from the user's other modules, and files of weights that lie beside its source."""
    steps = list(_instructions(function.__code__))
    names = sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD")})
    modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME" and _is_own_module(step.argval))
    read = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"} - {"__file__"})
    for value in (function.__globals__.get(name) for name in read):
        yield value
        if isinstance(value, ModuleType) and _is_own_module(value.__name__):
            yield [vars(value).get(name) for name in names if name != "__file__"]
    for text in (step.argval for step in steps if isinstance(step.argval, str)):
        beside = Path(function.__code__.co_filename).parent / text
        if text.endswith(WEIGHTS_SUFFIXES) and os.path.isfile(beside):  # noqa: PTH113 - Path's may raise
            yield file_digest(beside)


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
