"""How kernels are compiled.

Kernels are compiled without Numba's reference counting. That makes slicing and passing arrays free, and
means that a kernel cannot allocate or return an array: callers pass buffers in, and
`griddojo.core.intrinsics` has scratch space on the stack.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event, typeinfer
from numba.extending import register_jitable

from griddojo.core.compiler.ir_compiler import IrCompiler
from griddojo.core.compiler.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_module_of_kernel: dict[Callable[..., Any], str] = {}
_pinned: dict[Any, Callable[..., Any]] = {}


def kernel(function: F, *, module: str | None = None, signature: Any = None) -> F:
    """Compile on first call, cache on disk, and release the GIL. Python and other kernels can call it.

    `module` names a module whose source the kernel depends on, besides its own. With a `signature`
    the kernel is compiled at once, for those types alone.
    """
    _module_of_kernel[function] = module or function.__module__
    compiled = numba.njit(nogil=True, forceinline=False, **_OPTIONS)(function)
    compiled._cache = KernelCache(function, _module_of_kernel[function])
    if signature is not None:
        with typeinfer.register_dispatcher(compiled):  # its name is not bound yet
            compiled.compile(signature)
        compiled.disable_compile()
    return cast(F, compiled)


def recursive(signature: Any) -> Callable[[F], F]:
    """A kernel that calls itself. Without a signature, each constant argument would compile another copy."""
    return functools.partial(kernel, signature=signature)


def inline(function: F) -> F:
    """A part of a kernel, merged into each caller. Only kernels may call it."""
    return cast(F, register_jitable(forceinline=True, pipeline_class=IrCompiler, **_OPTIONS)(function))


def subroutine(function: F) -> F:
    """Like `inline`, for a large or rarely used part that is better compiled once."""
    return cast(F, register_jitable(forceinline=False, pipeline_class=IrCompiler, **_OPTIONS)(function))


def pinned(compiled: Any, *example: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments like these. Later arguments must have exactly the same types.

    An ordinary call spends several microseconds on finding out the types inside NamedTuples.
    """
    if compiled not in _pinned:
        _pinned[compiled] = compiled.compile(tuple(numba.typeof(argument) for argument in example))
    return _pinned[compiled]


class _Announcer(event.Listener):
    """Says once for each package that its kernels are being compiled. Cache hits raise no event."""

    def __init__(self) -> None:
        self._announced: set[str] = set()

    def on_start(self, happening: Any) -> None:
        module = _module_of_kernel.get(happening.data["dispatcher"].py_func)
        if module is None or (package := module.rpartition(".")[0] or module) in self._announced:
            return
        self._announced.add(package)
        note = "this takes some seconds, and is cached for next time"
        print(f"griddojo: compiling the kernels of {package} ({note})", file=sys.stderr, flush=True)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
