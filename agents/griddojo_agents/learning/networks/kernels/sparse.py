"""`Sparse.forward` as a kernel, a sample at a time, so that the sums of its rows stay in registers."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import SCAN, at_least
from griddojo.core.compiler.vectors import LANES, load, maximum, repeated, store, total
from griddojo.core.intrinsics import lowest_bit
from griddojo.core.jit import inline, kernel
from griddojo_agents.learning.networks.kernels.dense import dense


class Weights(NamedTuple):
    """A `Sparse` network's weights."""

    rows: Array  # (inputs, width)
    shortcut: Array  # (width,)
    layers: tuple[Array, ...]  # in the form that `dense` takes. The last one gives the logits, and then the value


def predict(weights: Weights, planes: Array, masks: Array, logits: Array, values: Array) -> None:
    """Write the logits and values of int8 planes."""
    inputs = planes.reshape(len(planes), len(weights.rows)).view(np.uint8)
    buffers = np.empty((2, max(max(matrix.shape) for matrix in weights.layers)), np.float32)
    _predict(weights, inputs, np.empty(len(weights.rows), np.int64), buffers, logits, values)


@inline
def _find_set(inputs: Array, places: Array) -> int:
    """Write the places of the inputs that are not 0, and return their number."""
    count, scanned = 0, len(inputs) // SCAN * SCAN
    for start in range(0, scanned, SCAN):
        bits = at_least(inputs, start, 1)
        while bits:
            places[count], count, bits = start + lowest_bit(bits), count + 1, bits & (bits - 1)
    for place in range(scanned, len(inputs)):
        places[count] = place
        count += inputs[place] != 0
    return count


@kernel
def _predict(weights: Weights, inputs: Array, room: Array, buffers: Array, logits: Array, values: Array) -> None:
    depth, actions = len(weights.layers), logits.shape[1]
    for sample in range(len(inputs)):
        places, shortcut = room[: _find_set(inputs[sample], room)], repeated(0)
        for lane in range(0, weights.rows.shape[1], LANES):
            sums = repeated(0)
            for place in places:
                sums += load(weights.rows, place * weights.rows.shape[1] + lane)
            shortcut += sums * load(weights.shortcut, lane)
            store(buffers[0], lane, maximum(sums, repeated(0)))
        for layer in range(depth):
            dense(
                weights.layers[layer], buffers[layer % 2], buffers[1 - layer % 2], 0 if layer < depth - 1 else -np.inf
            )
        for action in range(actions):
            logits[sample, action] = buffers[depth % 2, action]
        values[sample] = buffers[depth % 2, actions] + total(shortcut)
