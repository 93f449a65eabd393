"""A network whose first layer reads only the inputs that are set, in the manner of the chess engines' NNUE."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import SCAN, at_least
from griddojo.core.intrinsics import lowest_bit
from griddojo.core.jit import inline, kernel
from griddojo_agents.learning.networks.compiled import (
    CompiledModule,
    aligned,
    dense_matrix,
)
from griddojo_agents.learning.networks.kernels.dense import Kernel, dense
from griddojo_agents.learning.networks.kernels.vectors import LANES, load, maximum, repeated, store, total
from griddojo_agents.learning.networks.layers import near_zero, shape_of


class _Weights(NamedTuple):
    rows: Array
    shortcut: Array
    layers: tuple[Array, ...]  # the last one gives the logits, and then the value


class Sparse(CompiledModule):
    """Dense layers, the first of which adds up a row of weights for each input that is set.

    The 24-puzzle sets 25 of its 625 inputs, so a wide first layer costs little, and the later ones should be narrow.
    The value also reads the first layer before its rectifier, which lets it learn a sum over the tiles at once.
    """

    def __init__(self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int]) -> None:
        super().__init__()
        planes, *board = shape_of(observation_space)
        self.rows = nn.Parameter(torch.randn(planes * math.prod(board), layers[0]) * 0.3 / math.sqrt(math.prod(board)))
        self.shortcut = nn.Parameter(torch.zeros(layers[0]))
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in itertools.pairwise(layers))
        self.policy, self.value = near_zero(nn.Linear(layers[-1], int(action_space.n))), nn.Linear(layers[-1], 1)

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        inputs = planes.flatten(1)
        if inputs.dtype == torch.int8 and inputs.is_cpu:
            sums = _SparseProduct.apply(inputs.contiguous(), self.rows)
        else:
            sums = inputs.float() @ self.rows
        features = sums.relu()
        for layer in self.layers:
            features = layer(features).relu_()
        return self.policy(features), self.value(features)[:, 0] + sums @ self.shortcut

    def _kernel(self) -> Kernel:
        layers = (*map(dense_matrix, self.layers), dense_matrix(self.policy, self.value))
        return functools.partial(_run, _Weights(aligned(self.rows), aligned(self.shortcut), (*map(aligned, layers),)))


def _run(weights: _Weights, planes: Array, logits: Array, values: Array) -> None:
    buffers = np.empty((2, max(max(matrix.shape) for matrix in weights.layers)), np.float32)
    _predict(weights, *_scanned(planes.reshape(len(planes), len(weights.rows))), buffers, logits, values)


def _scanned(inputs: Array) -> tuple[Array, Array]:
    """The inputs as `_find_set` reads them, and room for its answer."""
    return inputs.view(np.uint8), np.empty(inputs.shape[1], np.int64)


class _SparseProduct(torch.autograd.Function):
    """`inputs @ rows`, for inputs of 0 and 1."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, rows: Tensor) -> Tensor:
        ctx.save_for_backward(inputs)
        sums = torch.empty(len(inputs), rows.shape[1])
        _sum_rows(rows.detach().contiguous().numpy(), *_scanned(inputs.numpy()), sums.numpy())
        return sums

    @staticmethod
    def backward(ctx: Any, gradients: Tensor) -> tuple[None, Tensor]:
        (inputs,) = ctx.saved_tensors
        by_row = torch.zeros(inputs.shape[1], gradients.shape[1])
        _spread_over_rows(gradients.contiguous().numpy(), *_scanned(inputs.numpy()), by_row.numpy())
        return None, by_row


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


@inline
def _sum_of(rows: Array, places: Array, lane: int) -> Any:
    vector = repeated(0)
    for place in places:
        vector += load(rows, place * rows.shape[1] + lane)
    return vector


@kernel
def _sum_rows(rows: Array, inputs: Array, room: Array, sums: Array) -> None:
    for sample in range(len(inputs)):
        places = room[: _find_set(inputs[sample], room)]
        for lane in range(0, rows.shape[1], LANES):
            store(sums[sample], lane, _sum_of(rows, places, lane))


@kernel
def _spread_over_rows(gradients: Array, inputs: Array, room: Array, by_row: Array) -> None:
    for sample in range(len(inputs)):
        places = room[: _find_set(inputs[sample], room)]
        for lane in range(0, by_row.shape[1], LANES):
            vector = load(gradients[sample], lane)
            for place in places:
                store(by_row[place], lane, load(by_row[place], lane) + vector)


@kernel
def _predict(weights: _Weights, inputs: Array, room: Array, buffers: Array, logits: Array, values: Array) -> None:
    depth, actions = len(weights.layers), logits.shape[1]
    for sample in range(len(inputs)):
        places, shortcut = room[: _find_set(inputs[sample], room)], repeated(0)
        for lane in range(0, weights.rows.shape[1], LANES):
            sums = _sum_of(weights.rows, places, lane)
            shortcut += sums * load(weights.shortcut, lane)
            store(buffers[0], lane, maximum(sums, repeated(0)))
        for layer in range(depth):
            dense(
                weights.layers[layer], buffers[layer % 2], buffers[1 - layer % 2], 0 if layer < depth - 1 else -np.inf
            )
        for action in range(actions):
            logits[sample, action] = buffers[depth % 2, action]
        values[sample] = buffers[depth % 2, actions] + total(shortcut)
