"""What the networks' kernels share: aligned memory, a dense layer, and the step from logits to log-probabilities."""

import math
from collections.abc import Callable

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import inline, kernel
from griddojo_agents.learning.networks.kernels.vectors import LANES, load, maximum, repeated, store
from griddojo_agents.learning.policy import MASKED

#: From int8 planes, it writes the logits and values that `forward` would return.
Kernel = Callable[[Array, Array, Array], None]

_NEGLIGIBLE = -16  # a log-probability
_CACHE_LINE = 64


def predict_with(run: Kernel, planes: Array, masks: Array) -> tuple[Array, Array]:
    """A `Policy.predict`, once it has its kernel."""
    logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
    run(np.array(planes, np.int8, order="C"), logits, values)
    _normalise(logits, np.array(masks, np.bool_, order="C"), values)
    return logits, values


def aligned_zeros(shape: tuple[int, ...]) -> Array:
    """float32 zeros that start on a cache line, so that no vector lies on more of them than it must."""
    raw = np.zeros(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start - _CACHE_LINE].view(np.float32).reshape(shape)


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
