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
        """`planes` is `(n, tiles, rows, cols)`. Each plane marks the cell of one tile, and the blank is tile 0."""
        scores, values = super().forward(planes, masks)  # (n, 2 * cells * directions) and (n,)
        cells, cols = self._cells, self._cols
        tiles, blank = _read(planes)
        # Up, down, left and right. A move off the board lands on some other cell, and is masked.
        neighbours = (blank + blank.new_tensor([cells - cols, cols, cells - 1, 1])) % cells  # (n, directions)
        slid = tiles.gather(1, neighbours)  # (n, directions)
        directions = torch.arange(_DIRECTIONS, device=planes.device)
        by_cell, by_tile = blank * _DIRECTIONS + directions, (cells + slid) * _DIRECTIONS + directions
        chosen = scores.gather(1, torch.cat([by_cell, by_tile], 1))  # (n, 2 * directions)
        return _GAIN * (chosen[:, :_DIRECTIONS] + chosen[:, _DIRECTIONS:]), values

    def _policy_permutation(self, symmetry: PlaneSymmetry) -> Array:
        tiles, cells = np.divmod(symmetry.planes.reshape(self._cells, self._cells), self._cells)
        return joined(*((each[:, None] * _DIRECTIONS + symmetry.actions).ravel() for each in (cells[0], tiles[:, 0])))


def _read(planes: Tensor) -> tuple[Tensor, Tensor]:
    """The tile on each cell, `(n, cells)`, and the blank's cell, `(n, 1)`.

    Each is the arg-max along one axis of the planes. Those hold a single 1 there, so a product with 0, 1, 2 and so on
    gives the same, and more quickly.
    """
    marks = planes.flatten(2)  # (n, tiles, cells)
    numbers = torch.arange(marks.shape[2], device=planes.device).float()  # (cells,)
    tile_at_cell = numbers[:, None, None] * (numbers[:, None] == numbers)  # (tiles, cells, cells)
    return (marks.flatten(1) @ tile_at_cell.flatten(0, 1)).long(), (marks[:, 0] @ numbers[:, None]).long()
