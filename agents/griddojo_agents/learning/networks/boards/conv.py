"""The fully convolutional network, and the layers that it shares with `Lines` and `Pairs`."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.layers import BuiltInModule, LayerPermutation, near_zero, shape_of, with_skip
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry, in_blocks, joined

_POOLED = 64


class ConvStack(BuiltInModule):
    """Convolutions with one logit a cell. The value, and any further actions, see features pooled over the board."""

    any_size = True

    def __init__(
        self, inputs: int, layers: list[int], further_actions: int, first: int = 5, dilations: tuple[int, ...] = (1,)
    ) -> None:
        super().__init__()
        self.stem = nn.Conv2d(inputs, layers[0], first, padding=first // 2)
        steps = zip(itertools.pairwise(layers), itertools.cycle(dilations))
        self.layers = nn.ModuleList(nn.Conv2d(a, b, 3, padding=step, dilation=step) for (a, b), step in steps)
        self.policy = near_zero(nn.Linear(layers[-1], 1))
        self.summary, self.value = (
            nn.Linear(2 * layers[-1], _POOLED),
            near_zero(nn.Linear(_POOLED, 1 + further_actions)),
        )

    def _heads(self, features: Tensor) -> tuple[Tensor, Tensor]:
        overall = self.value(self.summary(pooled(features)).relu_())
        return torch.cat([self.policy(by_cell(features))[..., 0], overall[:, 1:]], 1), overall[:, 0]

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        inputs = self._input_permutation(symmetry)
        for layer in (self.stem, *self.layers):
            assert isinstance(layer, nn.Conv2d)
            yield LayerPermutation(layer, inputs, inputs := self._channel_permutation(symmetry, layer.out_channels))
        yield LayerPermutation(self.policy, inputs, np.arange(1))
        yield LayerPermutation(self.summary, joined(inputs, inputs), np.arange(_POOLED))

    def _input_permutation(self, symmetry: PlaneSymmetry) -> Array:
        return np.arange(self.stem.in_channels)

    def _channel_permutation(self, symmetry: PlaneSymmetry, width: int) -> Array:
        """Half of the channels have no direction, a quarter lie along an axis, and a quarter point one way."""
        pointing = width // 32 * 8
        return joined(in_blocks(symmetry.axes, width - pointing, width // 2), in_blocks(symmetry.compass, pointing))


class Conv(ConvStack):
    """A 5x5 convolution and then 3x3 ones, with these numbers of channels, for a game whose actions are its cells."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Discrete,
        layers: list[int],
        any_size: bool = False,
    ) -> None:
        planes, rows, cols = shape_of(observation_space)
        super().__init__(planes, layers, int(action_space.n) - rows * cols)
        self.any_size = any_size

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        features = self.stem(planes.contiguous(memory_format=torch.channels_last)).relu_()
        for layer in self.layers:
            features = with_skip(features, layer(features).relu_())
        return self._heads(features)


def by_cell(features: Tensor) -> Tensor:
    """`(n, cells, channels)`, which for channels-last features costs nothing."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def pooled(features: Tensor) -> Tensor:
    """Each channel's mean, and then its maximum."""
    largest = nn.functional.max_pool2d(features, list(features.shape[2:])).flatten(1)
    return torch.cat([by_cell(features).sum(1) / features[0, 0].numel(), largest], 1)
