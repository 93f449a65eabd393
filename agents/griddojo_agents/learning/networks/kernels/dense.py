"""What the networks' kernels share: aligned memory, dense layers, and the step from logits to log-probabilities."""

import functools
import math
from typing import Any

import numpy as np

from griddojo.core.arrays import Array, aligned_zeros
from griddojo.core.compiler.vectors import LANES, load, maximum, repeated, store, total
from griddojo.core.jit import inline, kernel, subroutine
from griddojo_agents.learning.policy import MASKED

#: Its first argument is the weights. From int8 planes and bool masks, it writes the logits and values of `forward`.
Kernel = functools.partial[None]

_NEGLIGIBLE = -16  # a log-probability


class CompiledPredict:
    """A `Policy.predict`, which a worker can run without torch."""

    def __init__(self, run: Kernel) -> None:
        weights, *others = run.args
        self._run = functools.partial(run.func, type(weights)(*map(aligned_copy, weights)), *others)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledPredict, (self._run,)  # which aligns the weights again

    def __call__(self, planes: Array, masks: Array) -> tuple[Array, Array]:
        logits, values = np.empty(masks.shape, np.float32), np.empty(len(masks), np.float32)
        masks = np.require(masks, np.bool_, ["C", "W"])
        self._run(np.require(planes, np.int8, ["C", "W"]), masks, logits, values)
        _normalise(logits, masks, values)
        return logits, values


def aligned_copy(given: Any) -> Any:
    """Of an array, or of each in a tuple."""
    if isinstance(given, tuple):
        return tuple(map(aligned_copy, given))
    array = aligned_zeros(given.shape)
    array[:] = given
    return array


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
def add_to(array: Array, start: int, vector: Any) -> None:
    store(array, start, load(array, start) + vector)


@subroutine
def dense_backward(matrix: Array, inputs: Array, by_output: Array, by_input: Array, by_weight: Array) -> None:
    """The gradients of `dense`, as far as the rectifier before it."""
    count, width = len(matrix) - 1, matrix.shape[1]
    for row in range(count + 1):
        factor, back = repeated(inputs[row] if row < count else np.float32(1)), repeated(0)
        for lane in range(0, width, LANES):
            add_to(by_weight, row * width + lane, load(by_output, lane) * factor)
            back += load(by_output, lane) * load(matrix, row * width + lane)
        if row < count:
            by_input[row] = total(back) if inputs[row] > 0 else 0


@subroutine
def add_product(left: Array, row_step: int, col_step: int, right: Array, out: Array) -> None:
    """`out += left @ right`, four rows at a time. `left` is flat, with these steps, so that it can be transposed."""
    width = out.shape[1]
    for block in range(len(out) // 4):
        for lane in range(0, width, LANES):
            at = 4 * block * width + lane
            a, b, c, d = load(out, at), load(out, at + width), load(out, at + 2 * width), load(out, at + 3 * width)
            for col in range(len(right)):
                vector, start = load(right, col * width + lane), 4 * block * row_step + col * col_step
                a += vector * repeated(left[np.uint64(start)])
                b += vector * repeated(left[np.uint64(start + row_step)])
                c += vector * repeated(left[np.uint64(start + 2 * row_step)])
                d += vector * repeated(left[np.uint64(start + 3 * row_step)])
            store(out, at, a)
            store(out, at + width, b)
            store(out, at + 2 * width, c)
            store(out, at + 3 * width, d)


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
