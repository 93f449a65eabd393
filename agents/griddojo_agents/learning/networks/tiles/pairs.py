"""A network for Lianliankan that convolves the board, and joins the tiles of each kind."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.boards.conv import ConvStack, by_cell
from griddojo_agents.learning.networks.layers import LayerPermutation, near_zero, with_skip
from griddojo_agents.learning.networks.symmetry import LEFT_RIGHT, PlaneSymmetry, in_blocks, joined

_TILE_PLANE, _SELECTED_PLANE, _FIRST_KIND_PLANE = range(3)
_ROWS, _COLS = 7, 3  # the patch around a tile in which it sees its twins
_OWN = 3 + 2 * 4  # a cell's own inputs; the last four are about its left and right
_MIRRORED_OWN = in_blocks(np.array([1, 0]), _OWN, _OWN - 4)
_INPUTS = 2 * _OWN + _ROWS * _COLS + 2


class Pairs(ConvStack):
    """Convolves, and lets each tile exchange features with its *twins*, the other tiles of its kind.

    Kinds only decide which tiles are twins, so renumbering them changes nothing, and one set of weights fits any
    size and any number of kinds. Each cell also gets the features of all the cells above it, which are the ones
    that fall when it is emptied.
    """

    def __init__(
        self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int], kinds: int
    ) -> None:
        super().__init__(_INPUTS, layers, 1, first=1)
        self._kinds = slice(_FIRST_KIND_PLANE, _FIRST_KIND_PLANE + kinds)
        self.exchanges = nn.ModuleList(near_zero(nn.Linear(width, width)) for width in layers[1:])
        self.falls = nn.ModuleList(near_zero(nn.Linear(width, width)) for width in layers[1:])

    def layer_permutations(self, symmetries: list[PlaneSymmetry]) -> list[tuple[PlaneSymmetry, list[LayerPermutation]]]:
        return super().layer_permutations([symmetry for symmetry in symmetries if symmetry.number <= LEFT_RIGHT])

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        count, _, rows, cols = planes.shape
        members = planes[:, self._kinds].flatten(2)
        above = torch.ones(rows, rows, device=planes.device).tril(-1).expand(count, rows, rows) / 4

        def from_twins(cells: Tensor) -> Tensor:
            return torch.baddbmm(cells, members.transpose(1, 2), members @ cells, beta=-0.5, alpha=0.5)

        def as_board(cells: Tensor) -> Tensor:
            return cells.reshape(count, rows, cols, -1).permute(0, 3, 1, 2)

        own, tiles = _own_inputs(planes, masks), planes[:, _TILE_PLANE].reshape(count, -1, 1)
        kinds = (torch.arange(1.0, members.shape[1] + 1, device=planes.device) @ members).reshape(count, rows, cols)
        can_reshuffle = torch.zeros_like(tiles)
        if planes.shape[1] > self._kinds.stop:  # with shuffles=0 no plane counts them, and ONNX cannot reshape nothing
            can_reshuffle = planes[:, self._kinds.stop :].flatten(2).sum(1).clamp(max=1)[..., None]
        inputs = [own, from_twins(own), _nearby_twins(kinds), can_reshuffle, tiles.mean(1, True).expand_as(tiles)]
        features = self.stem(as_board(torch.cat(inputs, 2))).relu_()
        for layer, exchange, fall in zip(self.layers, self.exchanges, self.falls, strict=True):
            cells = by_cell(with_skip(features, layer(features).relu_())) * tiles
            overhead = (above @ cells.reshape(count, rows, -1)).reshape_as(cells)
            features = as_board(cells + (exchange(from_twins(cells)) + fall(overhead)).relu_())
        return self._heads(features)

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        yield from super()._permutations(symmetry, symmetries)
        for layer in (*self.exchanges, *self.falls):
            assert isinstance(layer, nn.Linear)
            yield LayerPermutation(
                layer,
                self._channel_permutation(symmetry, layer.in_features),
                self._channel_permutation(symmetry, layer.out_features),
            )

    def _input_permutation(self, symmetry: PlaneSymmetry) -> Array:
        if symmetry.number != LEFT_RIGHT:
            return np.arange(_INPUTS)
        patch = np.arange(_ROWS * _COLS).reshape(_ROWS, _COLS)[:, ::-1].ravel()
        return joined(_MIRRORED_OWN, _MIRRORED_OWN, patch, np.arange(2))

    def _channel_permutation(self, symmetry: PlaneSymmetry, width: int) -> Array:
        return in_blocks(np.array([1, 0] if symmetry.number == LEFT_RIGHT else [0, 1]), width, width // 2)


def _own_inputs(planes: Tensor, masks: Tensor) -> Tensor:
    """`(n, cells, 11)`: a tile, selected, offered; and for each side, whether none or one tile covers it."""
    tiles = planes[:, _TILE_PLANE]
    inputs = [tiles, planes[:, _SELECTED_PLANE], masks[:, :-1].reshape(tiles.shape).float()]
    for axis in (1, 2):
        before = tiles.cumsum(axis) - tiles
        after = tiles.sum(axis, True) - before - tiles
        inputs += [tiles * (side == cover) for cover in (0, 1) for side in (before, after)]
    return torch.stack(inputs, 3).flatten(1, 2)


def _nearby_twins(kinds: Tensor) -> Tensor:
    """`(n, cells, patch)`: whether each cell of the patch around a tile has its kind."""
    padded = nn.functional.pad(kinds, (_COLS // 2, _COLS // 2, _ROWS // 2, _ROWS // 2))
    patches = padded.unfold(1, _ROWS, 1).unfold(2, _COLS, 1)
    return (patches == kinds.where(kinds > 0, -1)[..., None, None]).flatten(3).flatten(1, 2).float()
