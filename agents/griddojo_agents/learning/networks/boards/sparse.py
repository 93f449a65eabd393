"""A network whose first layer reads only the inputs that are set, in the manner of the chess engines' NNUE."""

import functools
import itertools
import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo_agents.learning.networks.compiled import (
    CompiledModule,
    aligned,
    dense_matrix,
)
from griddojo_agents.learning.networks.kernels.dense import Kernel
from griddojo_agents.learning.networks.kernels.sparse import Weights, predict
from griddojo_agents.learning.networks.kernels.sums import RowSums
from griddojo_agents.learning.networks.layers import near_zero, shape_of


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
        is_sparse = inputs.dtype == torch.int8 and inputs.is_cpu
        sums = _set_inputs(inputs)(self.rows) if is_sparse else inputs.float() @ self.rows
        features = sums.relu()
        for layer in self.layers:
            features = layer(features).relu_()
        return self.policy(features), self.value(features)[:, 0] + sums @ self.shortcut

    def _kernel(self) -> Kernel:
        layers = (*map(dense_matrix, self.layers), dense_matrix(self.policy, self.value))
        return functools.partial(predict, Weights(aligned(self.rows), aligned(self.shortcut), (*map(aligned, layers),)))


def _set_inputs(inputs: Tensor) -> RowSums:
    """`(n, inputs)` zeros and ones as a sparse matrix. NumPy finds the ones more quickly than torch does."""
    places = np.flatnonzero(inputs.numpy().view(np.bool_))
    samples = places // inputs.shape[1]
    return RowSums(torch.from_numpy(samples), torch.from_numpy(places - samples * inputs.shape[1]), len(inputs))
