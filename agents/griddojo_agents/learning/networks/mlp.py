"""A plain network over all planes at once."""

import itertools
from collections.abc import Iterator

import numpy as np
from torch import Tensor, nn

from griddojo_agents.learning.networks.base import LayerPermutation, Network, near_zero, with_skip
from griddojo_agents.learning.symmetry import PlaneSymmetry, in_blocks


class Mlp(Network):
    """A layer as wide as the one before it is residual."""

    def __init__(self, inputs: int, layers: list[int], actions: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in itertools.pairwise([inputs, *layers]))
        self.policy, self.value = near_zero(nn.Linear(layers[-1], actions)), nn.Linear(layers[-1], 1)

    def _forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        features = self.layers[0](planes.flatten(1).float()).relu_()
        for layer in self.layers[1:]:
            features = with_skip(features, layer(features).relu_())
        return self.policy(features), self.value(features)[:, 0]

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        """Units come in blocks, with one unit for each way of turning the board."""
        ways = [each.of_square(2).tolist() for each in symmetries]
        block = np.array([ways.index(symmetry.of_square(2)[way].tolist()) for way in ways])
        inputs = symmetry.planes
        for layer in self.layers:
            assert isinstance(layer, nn.Linear)
            yield LayerPermutation(layer, inputs, inputs := in_blocks(block, layer.out_features))
        yield LayerPermutation(self.policy, inputs, symmetry.actions)
        yield LayerPermutation(self.value, inputs, np.arange(1))
