"""A convolutional network for Gomoku, and for other games of stones in lines that have its planes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.boards.conv import ConvStack, pooled
from griddojo_agents.learning.networks.layers import LayerPermutation, near_zero, with_skip
from griddojo_agents.learning.networks.stones.windows import AXES, WindowReader
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry, in_blocks, joined

_HIDDEN, _FEATURES, _PLANES = 64, 12, 4


class Lines(ConvStack):
    """Reads each line through a cell with a `WindowReader`, and then convolves. Dilated kernels lie on those lines."""

    def __init__(self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int]) -> None:
        super().__init__(len(AXES) * _FEATURES + _PLANES, layers, 0, first=1, dilations=(1, 2, 3))
        self.reader = WindowReader(_HIDDEN, _FEATURES)
        self._middle = len(self.layers) // 2
        self.overview = near_zero(nn.Linear(2 * layers[self._middle], layers[self._middle]))

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        table, rows = self.reader.read(planes)
        lines = table.index_select(0, rows).reshape(*planes[:, 0].shape, -1)
        inputs = torch.cat([lines, planes.permute(0, 2, 3, 1)], 3)
        features = self.stem(inputs.permute(0, 3, 1, 2)).relu_()
        for depth, layer in enumerate(self.layers):
            if depth == self._middle:  # a four anywhere changes what matters everywhere
                features = features + self.overview(pooled(features))[..., None, None]
            features = with_skip(features, layer(features).relu_())
        return self._heads(features)

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        yield from super()._permutations(symmetry, symmetries)
        middle = self._channel_permutation(symmetry, self.overview.out_features)
        yield LayerPermutation(self.overview, joined(middle, middle), middle)

    def _input_permutation(self, symmetry: PlaneSymmetry) -> Array:
        return in_blocks((symmetry.axes[:, None] * _FEATURES + np.arange(_FEATURES)).ravel(), self.stem.in_channels)
