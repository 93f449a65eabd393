"""How kernels are compiled and cached.

Numba keys its cache on a kernel's own source file, so a kernel goes stale when something that it uses
from another file changes. Here each module's kernels are cached in a folder named after a digest of that
module and of all the project's modules that it imports, directly or not.

Kernels are compiled without Numba's reference counting. That makes slicing and passing arrays free, and
means that a kernel cannot allocate or return an array: callers pass buffers in, and
`griddojo.core.intrinsics` has scratch space on the stack.
"""

import ast
import functools
import hashlib
import sys
import tempfile
from collections.abc import Callable
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from griddojo.core.folders import cache_folder
from griddojo.core.parts import PartCompiler

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_module_of_kernel: dict[Callable[..., Any], str] = {}
_pinned: dict[Any, Callable[..., Any]] = {}


def kernel(function: F, *, module: str | None = None, signature: Any = None) -> F:
    """Compile on first call, cache on disk, and release the GIL. Python and other kernels can call it.

    `module` names a module whose source the kernel depends on, besides its own. With a `signature`
    the kernel is compiled at once, for those types alone.
    """
    folder = _cache_path(function.__module__, module or function.__module__)
    _module_of_kernel[function] = module or function.__module__
    shared_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        compiled = numba.njit(signature, cache=folder is not None, nogil=True, forceinline=False, **_OPTIONS)
        return cast(F, compiled(function))
    finally:
        numba.config.CACHE_DIR = shared_folder


def recursive(signature: Any) -> Callable[[F], F]:
    """A kernel that calls itself. Without a signature, each constant argument would compile another copy."""
    return functools.partial(kernel, signature=signature)


def inline(function: F) -> F:
    """A part of a kernel, merged into each caller. Only kernels may call it."""
    return cast(F, register_jitable(forceinline=True, pipeline_class=PartCompiler, **_OPTIONS)(function))


def subroutine(function: F) -> F:
    """Like `inline`, for a large or rarely used part that is better compiled once."""
    return cast(F, register_jitable(forceinline=False, pipeline_class=PartCompiler, **_OPTIONS)(function))


def pinned(compiled: Any, *example: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments like these. Later arguments must have exactly the same types.

    An ordinary call spends several microseconds on finding out the types inside NamedTuples.
    """
    if compiled not in _pinned:
        _pinned[compiled] = compiled.compile(tuple(numba.typeof(argument) for argument in example))
    return _pinned[compiled]


@functools.cache
def _cache_path(own: str, other: str) -> Path | None:
    """The folder for kernels that depend on these two modules, or None if it cannot be written."""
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
    folder = root / f"{other}-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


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


class _Announcer(event.Listener):
    """Says once for each package that its kernels are being compiled. Cache hits raise no event."""

    def __init__(self) -> None:
        self._announced: set[str] = set()

    def on_start(self, happening: Any) -> None:
        function = happening.data["dispatcher"].py_func
        module = _module_of_kernel.get(function)
        if module is None or (package := module.rpartition(".")[0] or module) in self._announced:
            return
        self._announced.add(package)
        if _cache_path(function.__module__, module):
            note = "this takes some seconds, and is cached for next time"
        else:
            note = f"{cache_folder()} is not writable, so set GRIDDOJO_HOME to have them cached"
        print(f"griddojo: compiling the kernels of {package} ({note})", file=sys.stderr, flush=True)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
