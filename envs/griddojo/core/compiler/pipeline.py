"""Keeps Numba from doing the same work several times, which is most of a first compilation.

It all reaches into Numba's private parts, and changes only how long compiling takes.
"""

import copy
import dataclasses
import dis
import gc
import hashlib
import sys
from typing import Any

import llvmlite.binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.targetconfig import ConfigStack

from griddojo.core.compiler.progress import compilation


class _Typing:
    """Numba's typing context, with a memory for one kernel and its parts.

    Numba works out each call anew in every round of inference, and compiles a part again for each kind of caller.
    """

    def __init__(self, context: Any, flags: Any) -> None:
        self._context, self._flags = context, flags.copy()
        self._flags.forceinline = True  # which Numba's own functions, such as `max`, inherit
        self._signatures: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        key = function, tuple(args), tuple(dict(keywords).items())
        if key not in self._signatures:
            with ConfigStack().enter(self._flags):
                self._signatures[key] = self._context.resolve_function_type(function, args, keywords)
        return self._signatures[key]


class KernelCompiler(Compiler):
    """Python's garbage collector rests meanwhile, as it would go through Numba's many objects again and again."""

    _typing: _Typing | None = None  # while a kernel is compiled, which Numba lets only one thread do at a time

    def compile_extra(self, function: Any) -> Any:
        outer, was_collecting = KernelCompiler._typing, gc.isenabled()
        self.state.typingctx = KernelCompiler._typing = outer or _Typing(self.state.typingctx, self.state.flags)
        gc.disable()
        try:
            with compilation.step():
                return super().compile_extra(function)
        finally:
            KernelCompiler._typing = outer
            if was_collecting:
                gc.enable()


class PartCompiler(KernelCompiler):
    """Compiles a part only as far as LLVM IR, since each kernel that calls it optimises it and makes machine code."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _IrLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.keeps_apart = not self.state.flags.forceinline
        return super().compile_extra(function)


class _IrLibrary(JITCodeLibrary):
    keeps_apart = False
    _final_module: Any

    def add_llvm_module(self, module: Any) -> None:
        if self.keeps_apart:
            for function in module.functions:
                if not function.is_declaration and self.name.rpartition(".")[2] in function.name:
                    function.add_function_attribute("noinline")
        super().add_llvm_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        """Set the IR aside for callers. The engine gets only the variable where Numba stores an environment."""
        self._finalized = True
        self._get_module_for_linking()
        variables = [str(v) for v in self._final_module.global_variables if "NumbaEnv" in v.name]
        self._final_module = llvmlite.binding.parse_assembly("\n".join(variables))
        super()._finalize_final_module()


class Kernel(CPUDispatcher):
    """If it calls itself, other kernels call its machine code, where Numba would compile a copy into each of them."""

    def add_overload(self, compiled: Any) -> None:
        super().add_overload(compiled)
        if _calls_itself(function := self.py_func):
            link = _Link(function.__module__, function.__name__, compiled.signature)
            described = copy.copy(compiled.fndesc)
            llvmlite.binding.add_symbol(link.symbol, compiled.library.get_pointer_to_function(described.mangled_name))
            described.mangled_name = link.symbol
            self.targetctx.remove_user_function(compiled.entry_point)
            self.targetctx.insert_user_function(compiled.entry_point, described, [link])


def _calls_itself(function: Any) -> bool:
    """By a name that it has in a module, where a `_Link` can find it."""
    if function.__name__ not in function.__code__.co_names:
        return False
    names = (each.argval for each in dis.get_instructions(function) if each.opname == "LOAD_GLOBAL")
    is_in_module = function.__globals__ is getattr(sys.modules.get(function.__module__), "__dict__", None)
    return is_in_module and function.__qualname__ in names


@dataclasses.dataclass(frozen=True)
class _Link:
    """Stands in for a kernel's library. It has no code, and loads the kernel before a caller comes from the cache."""

    module: str
    name: str
    signature: Any

    @property
    def symbol(self) -> str:
        """Unlike Numba's name for the code, it is the same in every process."""
        return f"{self.module}.{self.name}.{hashlib.sha256(str(self.signature).encode()).hexdigest()[:16]}"

    def __call__(self) -> None:
        getattr(sys.modules[self.module], self.name).get_compile_result(self.signature)

    @property
    def _reload_init(self) -> set["_Link"]:
        return {self}

    def _ensure_finalized(self) -> None:
        pass

    def _get_module_for_linking(self) -> Any:
        return llvmlite.binding.parse_assembly("")
