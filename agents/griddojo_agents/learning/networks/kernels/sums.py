"""Sums of chosen rows of a tensor, with their gradient, for networks whose inputs are sparse."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from griddojo.core.arrays import Array
from griddojo.core.jit import kernel


class RowSums(NamedTuple):
    """A sparse matrix of ones: row `targets[k]` of the result gets row `sources[k]` of its argument, for every `k`.

    On a CPU a kernel does the work, because torch's `index_add` and the backward pass of its `embedding_bag` take
    several times as long.
    """

    targets: Tensor
    sources: Tensor
    length: int  # the rows of the result

    def __call__(self, rows: Tensor) -> Tensor:
        """The `(length, width)` sums, for `(any, width)` rows."""
        if rows.is_cpu and rows.dtype == torch.float32 and not torch.compiler.is_compiling():
            return _CompiledSums.apply(self, rows)
        chosen = rows.index_select(0, self.sources)
        sums = rows.new_zeros(self.length, rows.shape[1])
        return sums.scatter_add(0, self.targets[:, None].expand_as(chosen), chosen)


class _CompiledSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: RowSums, rows: Tensor) -> Tensor:
        context.transposed = RowSums(matrix.sources, matrix.targets, len(rows))
        sums = rows.new_zeros(matrix.length, rows.shape[1])
        targets, sources, given = (t.contiguous().numpy(force=True) for t in (matrix.targets, matrix.sources, rows))
        if not _add_rows(targets, sources, given, sums.numpy()):
            raise IndexError(f"A row is out of range, in sums from {len(rows)} rows to {len(sums)}.")
        return sums

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.transposed(gradient)


@kernel
def _add_rows(targets: Array, sources: Array, rows: Array, sums: Array) -> bool:
    """Returns whether all indices were in range."""
    for k in range(min(len(targets), len(sources))):
        target, source = np.uint64(targets[k]), np.uint64(sources[k])
        if target >= np.uint64(len(sums)) or source >= np.uint64(len(rows)):
            return False
        for unit in range(rows.shape[1]):
            sums[target, np.uint64(unit)] += rows[source, np.uint64(unit)]
    return True
