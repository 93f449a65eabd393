"""Keeps compiled kernels on disk.

Numba's own cache misses a change in any file but the kernel's own, cannot read a folder that is read-only, and
raises on a full disk or a file that is cut short. Here each module's kernels are in a folder named after a digest
of that module and of all the project's modules that it imports, directly or not. Each signature has a file of its
own, a pickle and then its CRC-32, so processes need no lock. Whatever cannot be read is compiled again.
"""

import ast
import functools
import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, serialize, sigutils

from griddojo.files.folders import atomic_path, cache_folder

_CHECK_BYTES = 4


class KernelCache(caching.NullCache):
    """The cache of one function, which depends on the source of `module` as well as on its own."""

    _has_complained = False

    def __init__(self, function: Callable[..., Any], module: str) -> None:
        self._function, self._folder = function, _folder_for(function.__module__, module)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            data = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        payload = data[:-_CHECK_BYTES]
        if not payload or data[-_CHECK_BYTES:] != _check(payload):
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        payload = serialize.dumps(compiled._reduce())
        try:
            with atomic_path(self._path(signature, compiled.codegen)) as partial:
                partial.write_bytes(payload + _check(payload))
        except OSError as error:
            if not KernelCache._has_complained:
                KernelCache._has_complained = True
                print(
                    f"griddojo: cannot keep kernels in {self._folder.parent} ({error.strerror}). "
                    "Set GRIDDOJO_HOME to a writable folder.",
                    file=sys.stderr,
                )

    def _path(self, signature: Any, codegen: Any) -> Path:
        types = [str(argument) for argument in sigutils.normalize_signature(signature)[0]]
        where = self._function.__qualname__, self._function.__code__.co_firstlineno
        key = repr((where, types, codegen.magic_tuple(), numba.__version__, sys.implementation.cache_tag))
        return self._folder / f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"


def _check(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECK_BYTES)


@functools.cache
def _folder_for(own: str, other: str) -> Path:
    """The folder for kernels that depend on these two modules."""
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    packages = {"griddojo", other.partition(".")[0]}
    sources: dict[str, bytes] = {}
    pending = [own, other]
    while pending:
        name = pending.pop()
        if name not in sources and name.partition(".")[0] in packages and name in sys.modules:
            sources[name], imported = _read_module(name)
            pending += imported
    for name in sorted(sources):
        digest.update(sources[name])
    root = Path(numba.config.CACHE_DIR) if numba.config.CACHE_DIR else cache_folder() / "kernels"
    return root / f"{other}-{digest.hexdigest()[:16]}"


@functools.cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """A module's source, and the modules that its top-level statements import from."""
    module = sys.modules[name]
    source = Path(str(module.__file__)).read_bytes()
    imported = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), module.__package__)
            children = (f"{parent}.{alias.name}" for alias in node.names)
            imported += [child if child in sys.modules else parent for child in children]
    return source, imported
