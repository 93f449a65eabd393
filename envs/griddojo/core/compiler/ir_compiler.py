"""Compiles the parts of a kernel only as far as LLVM IR.

Left alone, Numba optimises every function and makes machine code for it, and does both again inside each
caller. Parts are only ever called from kernels, so it is enough to do that work once, in the kernel. This
cuts a first compilation to a fraction. It reaches into Numba, so releases newer than the newest tested one
get the stock compiler, which is only slower.
"""

from typing import Any

import llvmlite.binding
import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_NEWEST_TESTED_NUMBA = (0, 68)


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


class IrCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        if numba.version_info.short <= _NEWEST_TESTED_NUMBA:
            self.state.library = _IrLibrary(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.keeps_apart = not self.state.flags.forceinline
        return super().compile_extra(function)
