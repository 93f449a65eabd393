"""How kernels are compiled.

Kernels are compiled without Numba's reference counting, which would charge for each slice and each array that is
passed. That means that a kernel cannot allocate or return an array: callers pass buffers in, and
`griddojo.core.intrinsics` has scratch space on the stack.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import typeinfer
from numba.extending import overload, register_jitable

from griddojo.core.compiler.kernel_cache import KernelCache
from griddojo.core.compiler.pipeline import Kernel, KernelCompiler, PartCompiler

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_pinned: dict[Any, Callable[..., Any]] = {}


def kernel(function: F, *, module: str | None = None, signature: Any = None) -> F:
    """Compile on first call, cache on disk, and release the GIL. Python and other kernels can call it.

    `module` names a module whose source the kernel depends on, besides its own. With a `signature`
    the kernel is compiled at once, for those types alone.
    """
    compiled = Kernel(function, {}, {"nopython": True, "nogil": True, "forceinline": False, **_OPTIONS}, KernelCompiler)
    compiled._cache = KernelCache(function, module or function.__module__)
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
    return cast(F, register_jitable(forceinline=True, pipeline_class=PartCompiler, **_OPTIONS)(function))


def subroutine(function: F) -> F:
    """Like `inline`, for a large or rarely used part that is better compiled once."""
    return cast(F, register_jitable(forceinline=False, pipeline_class=PartCompiler, **_OPTIONS)(function))


def by_type(parts: dict[Any, F]) -> F:
    """A part that stands for one of several, chosen at compile time by the Numba type of its first argument."""

    def chosen(*args: Any) -> Any:
        raise NotImplementedError("Only kernels may call this.")

    def calling(part: F) -> Any:
        return lambda *args: part(*args)

    options = {"forceinline": True, "pipeline_class": PartCompiler, **_OPTIONS}
    overload(chosen, jit_options=options)(lambda *args: calling(parts[args[0]]))
    return cast(F, chosen)


def pinned(compiled: Any, *example: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments like these. Later arguments must have exactly the same types.

    An ordinary call spends several microseconds on finding out the types inside NamedTuples.
    """
    if compiled not in _pinned:
        _pinned[compiled] = compiled.compile(tuple(numba.typeof(argument) for argument in example))
    return _pinned[compiled]
