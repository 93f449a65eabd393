"""A network for games of stones in lines that is quick enough for thousands of simulations a move."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo.core.compiler.vectors import LANES
from griddojo_agents.learning.kinds import STONE_PLANES
from griddojo_agents.learning.networks.compiled import CompiledModule, aligned, dense_matrix
from griddojo_agents.learning.networks.kernels import codebook as kernels
from griddojo_agents.learning.networks.kernels.codebook import MEAN_GAIN, SPREAD, STAR, Weights
from griddojo_agents.learning.networks.kernels.dense import Kernel
from griddojo_agents.learning.networks.layers import LayerPermutation, near_zero
from griddojo_agents.learning.networks.stones.windows import (
    AXES,
    WindowReader,
    all_windows,
    window_numbers,
)
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry

_CPU = torch.device("cpu")


class Codebook(CompiledModule):
    """Looks each line through a cell up in a table, which a `WindowReader` has learnt, and adds the four rows.

    Half of these features are then spread along the same lines, and mixed with the cell's other half. One dense layer
    reads their means and maxima over the board. It gives the value, and the weights that turn a cell's features into
    its logit, since what is worth playing depends on the threats elsewhere. `layers` has two widths: the reader's
    hidden layer, and that dense layer. Every step treats all directions alike, so the network is symmetric.
    """

    any_size = True

    def __init__(self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int]) -> None:
        super().__init__()
        self.reader, self.mix = WindowReader(layers[0], LANES), nn.Linear(LANES, LANES)
        self.summary = nn.Linear(2 * LANES + len(STONE_PLANES), layers[1])
        self.policy, self.value = nn.Linear(layers[1], LANES), near_zero(nn.Linear(layers[1], 1))

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        if planes.dtype == torch.int8 and planes.is_cpu:
            table, rows = self.reader.read_present(window_numbers(planes))
            numbers = rows.int()[all_windows(planes.device)[0]]
            return _Fused.apply(numbers.numpy(), planes.contiguous().numpy(), table, *self._matrices())
        (table, rows), (height, width) = self.reader.read(planes), planes.shape[2:]
        cells = table.index_select(0, rows).reshape(-1, height * width, len(AXES), LANES).sum(2).relu()
        spread, own = cells.split([SPREAD, LANES - SPREAD], 2)
        cells = cells + self.mix(torch.cat([spread.new_tensor(_star(height, width)) @ spread, own], 2)).relu_()
        board = cells.reshape(-1, height, width, LANES).permute(0, 3, 1, 2)
        maxima = nn.functional.max_pool2d(board, [height, width]).flatten(1)
        summary = self.summary(torch.cat([cells.mean(1) * MEAN_GAIN, maxima, planes.float().mean((2, 3))], 1)).relu_()
        return (cells * self.policy(summary)[:, None]).sum(2), self.value(summary)[:, 0].tanh()

    def _matrices(self) -> tuple[Tensor, ...]:
        return dense_matrix(self.mix), dense_matrix(self.summary), dense_matrix(self.policy, self.value)

    def _kernel(self) -> Kernel:
        weights = Weights(*map(aligned, (self.reader.table(_CPU), *self._matrices())))
        return functools.partial(kernels.predict, weights, all_windows(_CPU)[0].int().numpy())

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        """No channel moves. Saying so spares training the reflecting of its samples."""
        yield LayerPermutation(self.value, np.arange(self.value.in_features), np.arange(1))


@functools.cache
def _star(rows: int, cols: int) -> Array:
    """`(cells, cells)`: how much of each cell's features goes to each other cell."""
    down, right = (np.abs(a.ravel() - a.ravel()[:, None]) for a in np.indices((rows, cols)))
    distances = np.maximum(down, right) * ((down == right) | (down * right == 0))
    return np.array([0, *STAR, 0], np.float32).take(distances, mode="clip")


class _Fused(torch.autograd.Function):
    """All steps after the reader, in kernels. torch would spend most of its time moving features to and from memory."""

    @staticmethod
    def forward(ctx: Any, numbers: Array, planes: Array, *weights: Tensor) -> tuple[Tensor, Tensor]:
        ctx.inputs = inputs = Weights(*map(aligned, weights)), numbers, planes
        logits, values = torch.empty(len(planes), planes.shape[2] * planes.shape[3]), torch.empty(len(planes))
        kernels.predict(*inputs, None, logits.numpy(), values.numpy())
        return logits, values

    @staticmethod
    def backward(ctx: Any, *by_output: Tensor) -> tuple[Tensor | None, ...]:
        by_weight = kernels.gradients(*ctx.inputs, *(each.contiguous().numpy() for each in by_output))
        return None, None, *map(torch.from_numpy, by_weight)
