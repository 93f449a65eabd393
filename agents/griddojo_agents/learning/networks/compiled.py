"""Networks that play through a kernel on a CPU. For a small network, torch's calls cost more than its arithmetic."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.jit import inline, kernel
from griddojo_agents.learning.networks.kernels.vectors import LANES, load, maximum, repeated, store
from griddojo_agents.learning.networks.layers import BuiltInModule
from griddojo_agents.learning.policy import MASKED, Predict

#: From int8 planes, it writes the logits and values that `forward` would return.
Kernel = Callable[[Array, Array, Array], None]

_NEGLIGIBLE = -16  # a log-probability
_CACHE_LINE = 64


class CompiledModule(BuiltInModule, ABC):
    """`forward` defines the network, for training and export. Its kernel does the same with a copy of the weights."""

    input_dtype = torch.int8
    _kept: tuple[Tensor, Predict] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kept": None}

    @torch.no_grad()
    def compiled(self) -> Predict:
        """A `Policy.predict` with the weights as they are now. They are copied again only when they have changed."""
        flat, kept = torch.cat([parameter.flatten() for parameter in self.parameters()]), self._kept
        if kept is None or not np.array_equal(kept[0].numpy(), flat.numpy()):
            kept = self._kept = flat, functools.partial(_predict, self._kernel())
        return kept[1]

    @abstractmethod
    def _kernel(self) -> Kernel: ...


def _predict(run: Kernel, planes: Array, masks: Array) -> tuple[Array, Array]:
    logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
    run(np.array(planes, np.int8, order="C"), logits, values)
    _normalise(logits, np.array(masks, np.bool_, order="C"), values)
    return logits, values


def check_widths(kind: str, layers: list[int]) -> None:
    """Kernels work on whole vectors."""
    if any(width % LANES for width in layers):
        raise InputError(f"The layers of a {kind} network must be multiples of {LANES} wide, not {layers}.")


def aligned_zeros(shape: tuple[int, ...]) -> Array:
    """float32 zeros that start on a cache line, so that no vector lies on more of them than it must."""
    raw = np.zeros(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start - _CACHE_LINE].view(np.float32).reshape(shape)


def aligned(tensor: Tensor) -> Array:
    """A copy in such memory."""
    array = aligned_zeros(tuple(tensor.shape))
    array[:] = tensor.detach().numpy()
    return array


def dense_matrix(*layers: nn.Module) -> Tensor:
    """For `dense`: a row for each input and then the biases, with these layers' outputs side by side, and padding."""
    linear = [layer for layer in layers if isinstance(layer, nn.Linear)]
    matrix = torch.cat([torch.cat([layer.weight.T, layer.bias[None]]) for layer in linear], 1)
    return nn.functional.pad(matrix, (0, -matrix.shape[1] % LANES))


@inline
def dense(matrix: Array, inputs: Array, outputs: Array, floor: float) -> None:
    """A linear layer, whose outputs are at least `floor`. Four sums run at once, since each waits for its last step."""
    count, width = len(matrix) - 1, matrix.shape[1]
    for lane in range(0, width, LANES):
        a, b, c, d = load(matrix, count * width + lane), repeated(0), repeated(0), repeated(0)
        for quarter in range(count // 4):
            row, start = 4 * quarter, 4 * quarter * width + lane
            a += repeated(inputs[row]) * load(matrix, start)
            b += repeated(inputs[row + 1]) * load(matrix, start + width)
            c += repeated(inputs[row + 2]) * load(matrix, start + 2 * width)
            d += repeated(inputs[row + 3]) * load(matrix, start + 3 * width)
        store(outputs, lane, maximum((a + b) + (c + d), repeated(floor)))


@inline
def _finite(number: float, bound: float) -> float:
    return min(max(number, -bound), bound) if number == number else 0.0


@kernel
def _normalise(logits: Array, masks: Array, values: Array) -> None:
    """Make the logits log-probabilities over the offered actions, and everything finite."""
    for row in range(len(logits)):
        scores, highest, mass = logits[row], np.float32(MASKED), np.float32(0)
        for action in range(len(scores)):
            scores[action] = _finite(scores[action], -MASKED / 4) if masks[row, action] else MASKED
        for score in scores:
            highest = max(highest, score)
        for score in scores:
            if score - highest > _NEGLIGIBLE:
                mass += math.exp(score - highest)
        offset = math.log(mass)
        for action in range(len(scores)):
            scores[action] = scores[action] - highest - offset
        values[row] = _finite(values[row], -MASKED)
