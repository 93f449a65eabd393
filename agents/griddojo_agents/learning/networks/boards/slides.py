"""A network for the sliding puzzle that scores a move by where it happens and by the tile that it slides."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.boards.mlp import Mlp
from griddojo_agents.learning.networks.layers import shape_of
from griddojo_agents.learning.networks.symmetry import PlaneSymmetry, joined

_DIRECTIONS = 4
_GAIN = 2  # on the logits, so that the policy keeps up with the value at one learning rate


class Slides(Mlp):
    """An `Mlp` whose policy has a score for each cell and direction, and then one for each tile and direction.

    A move's logit adds the score of the blank's cell to that of the tile which the move slides. "Left" means something
    else on every cell, and with only four outputs the hidden layers would have to learn that too.
    """

    def __init__(self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int]) -> None:
        self._cells, _, self._cols = shape_of(observation_space)
        super().__init__(observation_space, spaces.Discrete(2 * self._cells * _DIRECTIONS), layers)

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        scores, values = super().forward(planes, masks)
        cells, device = self._cells, planes.device
        numbers, directions = torch.arange(cells, device=device).float(), torch.arange(_DIRECTIONS, device=device)
        # Products read the planes more quickly than argmax does.
        reader = (numbers[:, None, None] * (numbers[:, None] == numbers)).flatten(0, 1)
        boards, blanks = (planes.flatten(1) @ reader).long(), (planes[:, 0].flatten(1) @ numbers[:, None]).long()
        # Up, down, left and right. A move off the board lands on some other cell, and is masked.
        neighbours = (blanks + blanks.new_tensor([cells - self._cols, self._cols, cells - 1, 1])) % cells
        by_cell, by_tile = blanks * _DIRECTIONS, (cells + boards.gather(1, neighbours)) * _DIRECTIONS
        chosen = scores.gather(1, torch.cat([by_cell + directions, by_tile + directions], 1))
        return _GAIN * (chosen[:, :_DIRECTIONS] + chosen[:, _DIRECTIONS:]), values

    def _policy_permutation(self, symmetry: PlaneSymmetry) -> Array:
        tiles, cells = np.divmod(symmetry.planes.reshape(self._cells, self._cells), self._cells)
        return joined(*((each[:, None] * _DIRECTIONS + symmetry.actions).ravel() for each in (cells[0], tiles[:, 0])))
