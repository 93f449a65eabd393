"""A plain network over the whole observation at once."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.layers import (
    BuiltInModule,
    LayerPermutation,
    centred,
    in_float32,
    near_zero,
    shape_of,
    with_skip,
)
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry, in_blocks


class Mlp(BuiltInModule):
    """Dense layers of these widths. A layer as wide as the one before it is residual."""

    def __init__(self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int]) -> None:
        super().__init__()
        self._sees_pixels = observation_space.dtype == np.uint8
        widths = [math.prod(shape_of(observation_space)), *layers]
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in itertools.pairwise(widths))
        self.policy, self.value = near_zero(nn.Linear(layers[-1], int(action_space.n))), nn.Linear(layers[-1], 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        first, *others = self.layers  # a slice would build a new module at each call
        features = first((centred(observations) if self._sees_pixels else observations).flatten(1)).relu_()
        for layer in others:
            features = with_skip(features, layer(features).relu_())
        return self.policy(features), in_float32(self.value, features)[:, 0]

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        """Units come in blocks, with one unit for each of the board's symmetries."""
        ways = [each.of_square(2).tolist() for each in symmetries]
        block = np.array([ways.index(symmetry.of_square(2)[way].tolist()) for way in ways])
        inputs = symmetry.planes
        for layer in self.layers:
            assert isinstance(layer, nn.Linear)
            yield LayerPermutation(layer, inputs, inputs := in_blocks(block, layer.out_features))
        yield LayerPermutation(self.policy, inputs, self._policy_permutation(symmetry))
        yield LayerPermutation(self.value, inputs, np.arange(1))

    def _policy_permutation(self, symmetry: PlaneSymmetry) -> Array:
        return symmetry.actions
