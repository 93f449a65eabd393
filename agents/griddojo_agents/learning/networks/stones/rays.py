"""A network for games of stones in lines that follows threats from cell to cell, and is quick enough for a search."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.compiled import CompiledModule, aligned, dense_matrix
from griddojo_agents.learning.networks.kernels import rays as kernels
from griddojo_agents.learning.networks.kernels.dense import Kernel
from griddojo_agents.learning.networks.kernels.frames import (
    BLACK_PLANE,
    LENGTH,
    OTHER_PLANE,
    OWN_PLANE,
    REACH,
    Frame,
    framed,
)
from griddojo_agents.learning.networks.kernels.rays import BIAS, CENTRE, GATE, NEAR, PLANES, SUM_GAIN, Boards, Weights
from griddojo_agents.learning.networks.layers import LayerPermutation, near_zero
from griddojo_agents.learning.networks.stones.windows import AXES, CENTRES, WindowReader, all_windows
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry

_CPU = torch.device("cpu")
_FAR_LOGIT = -6  # at first. Stones that are scattered over the board make long games, which teach little


class Rays(CompiledModule):
    """Gives features to the *candidates*, which are the empty cells near a stone, and passes them along the lines.

    A candidate starts from the sum of what a `WindowReader` says of its four lines. In each layer, each of those lines
    adds up the features of the candidates along it, with a factor for each distance, and a *gate* that depends on its
    own stones. So a cell can learn that a three here would lead to a four there. The rectified results are added and
    mixed. As in `Codebook`, one dense layer then reads the whole board, and gives the value and the policy's weights.

    `layers` has the width of the reader's hidden layer, of each such layer, and of the dense one. Every step treats
    all directions alike, so the network is symmetric.
    """

    any_size = True

    def __init__(self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int]) -> None:
        super().__init__()
        depth, width = len(layers) - 2, layers[1]
        self.reader = WindowReader(layers[0], 2 * width, empty_only=True)
        self.colours = nn.Parameter(torch.zeros(2, width))
        factors = 0.15 * torch.randn(depth, BIAS + 1, width)
        factors[:, GATE], factors[:, BIAS] = 1, 0
        self.factors = nn.Parameter(factors)
        self.mix = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.summary = nn.Linear(2 * width + PLANES, layers[-1])
        self.policy, self.value = nn.Linear(layers[-1], width), near_zero(nn.Linear(layers[-1], 1))
        self.far = near_zero(nn.Linear(layers[-1], 1))
        nn.init.constant_(self.far.bias, _FAR_LOGIT)

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        if planes.dtype == torch.int8 and planes.is_cpu:
            boards = kernels.find_candidates(_numbers(), flat := planes.contiguous().numpy())
            table, rows = self.reader.read_present(torch.from_numpy(boards.windows).flatten())
            boards = boards._replace(windows=rows.int().numpy().take(boards.windows))
            return _Fused.apply(boards, framed(flat)[0], table, *self._tensors())
        (table, rows), (height, width), channels = self.reader.read(planes), planes.shape[2:], self.policy.out_features
        lines = table.index_select(0, rows).reshape(-1, height, width, len(AXES), 2 * channels).permute(0, 4, 3, 1, 2)
        lines, gates = lines.split(channels, 1)  # each (n, channels, axes, height, width)
        means, is_candidate = planes.float().mean((2, 3)), _candidates(planes.float())
        bias = torch.lerp(self.colours[0], self.colours[1], means[:, BLACK_PLANE, None])
        cells = (lines.sum(2) + bias[..., None, None]).relu() * is_candidate
        for factors, mix in zip(self.factors, self.mix, strict=True):
            filters = (factors[: CENTRE + 1].T @ cells.new_tensor(_taps())).reshape(-1, 1, LENGTH, LENGTH)
            rays = nn.functional.conv2d(cells, filters, padding=REACH, groups=channels)
            rays = rays.reshape(-1, channels, len(AXES), height, width) + factors[BIAS, :, None, None, None]
            gathered = (rays + gates * factors[GATE, :, None, None, None]).relu().sum(2)
            cells = cells + mix(gathered.permute(0, 2, 3, 1)).relu().permute(0, 3, 1, 2) * is_candidate
        maxima = nn.functional.max_pool2d(cells, [height, width]).flatten(1)
        summary = self.summary(torch.cat([cells.sum((2, 3)) * SUM_GAIN, maxima, means], 1)).relu()
        logits = (cells.flatten(2) * self.policy(summary)[..., None]).sum(1)
        return logits + (1 - is_candidate.flatten(1)) * self.far(summary), self.value(summary)[:, 0].tanh()

    def _tensors(self) -> tuple[Tensor, ...]:
        mix, heads = torch.stack([dense_matrix(layer) for layer in self.mix]), (self.policy, self.value, self.far)
        return self.colours, self.factors, mix, dense_matrix(self.summary), dense_matrix(*heads)

    def _kernel(self) -> Kernel:
        weights = Weights(*map(aligned, (self.reader.table(_CPU), *self._tensors())))
        return functools.partial(kernels.predict, weights, _numbers())

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        """No channel moves. Saying so spares training the reflecting of its samples."""
        yield LayerPermutation(self.value, np.arange(self.value.in_features), np.arange(1))


def _candidates(planes: Tensor) -> Tensor:
    """`(n, 1, height, width)`: 1 for a candidate, and 0 for any other cell."""
    stones = (planes[:, OWN_PLANE] + planes[:, OTHER_PLANE])[:, None]
    near = nn.functional.max_pool2d(stones, 2 * NEAR + 1, 1, NEAR)
    return near - stones + 1 - nn.functional.max_pool2d(stones, list(stones.shape[2:]))


@functools.cache
def _numbers() -> Array:
    """The row in the reader's table for each code."""
    return (all_windows(_CPU)[0].numpy() // CENTRES).astype(np.int16)


@functools.cache
def _taps() -> Array:
    """`(distances + 1, axes * LENGTH * LENGTH)`: the cells at each distance along each axis, and then the centre."""
    taps = np.zeros((CENTRE + 1, len(AXES), LENGTH, LENGTH), np.float32)
    for axis, (down, right) in enumerate(AXES):
        for far in range(-REACH, REACH + 1):
            taps[abs(far) - 1, axis, REACH + far * down, REACH + far * right] = 1
    return taps.reshape(len(taps), -1)


class _Fused(torch.autograd.Function):
    """All steps after the reader, in kernels."""

    @staticmethod
    def forward(ctx: Any, boards: Boards, frame: Frame, *weights: Tensor) -> tuple[Tensor, Tensor]:
        ctx.inputs = inputs = Weights(*map(aligned, weights)), boards, frame
        logits, values = torch.empty(len(boards.means), len(frame.places)), torch.empty(len(boards.means))
        kernels.forward(*inputs, logits.numpy(), values.numpy())
        return logits, values

    @staticmethod
    def backward(ctx: Any, *by_output: Tensor) -> tuple[Tensor | None, ...]:
        by_weight = kernels.gradients(*ctx.inputs, *(each.contiguous().numpy() for each in by_output))
        return None, None, *map(torch.from_numpy, by_weight)
