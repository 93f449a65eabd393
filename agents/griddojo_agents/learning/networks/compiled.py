"""Networks that play through a kernel on a CPU. For a small network, torch's calls cost more than its arithmetic.

A search jumps between distant positions, so each is computed afresh, with no sums kept as in NNUE.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo.core.compiler.vectors import LANES
from griddojo_agents.learning.networks.kernels.dense import CompiledPredict, Kernel, aligned_copy
from griddojo_agents.learning.networks.layers import BuiltInModule
from griddojo_agents.learning.policy import Predict


class CompiledModule(BuiltInModule, ABC):
    """`forward` defines the network, for training and export. Its kernel does the same with a copy of the weights."""

    input_dtype = torch.int8
    _kept: tuple[Tensor, Predict] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kept": None}

    @torch.no_grad()
    def compiled(self) -> Predict | None:
        """A `Policy.predict` with the weights as they are now. They are copied again only when they have changed."""
        flat, kept = torch.cat([parameter.flatten() for parameter in self.parameters()]), self._kept
        if kept is None or not np.array_equal(kept[0].numpy(), flat.numpy()):
            kept = self._kept = flat, CompiledPredict(self._kernel())
        return kept[1]

    @abstractmethod
    def _kernel(self) -> Kernel: ...


def aligned(tensor: Tensor) -> Array:
    """A copy that starts on a cache line."""
    return aligned_copy(tensor.detach().numpy())


def dense_matrix(*layers: nn.Module) -> Tensor:
    """For `dense`: a row for each input and then the biases, with these layers' outputs side by side, and padding."""
    linear = [layer for layer in layers if isinstance(layer, nn.Linear)]
    matrix = torch.cat([torch.cat([layer.weight.T, layer.bias[None]]) for layer in linear], 1)
    return nn.functional.pad(matrix, (0, -matrix.shape[1] % LANES))
