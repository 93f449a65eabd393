"""The network for Gomoku, and for other games of stones in lines that have its planes."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo.core.arrays import Array
from griddojo_agents.learning.networks.conv import ConvStack, pooled
from griddojo_agents.learning.networks.layers import LayerPermutation, near_zero, with_skip
from griddojo_agents.learning.symmetry import PlaneSymmetry, in_blocks, joined

#: The `plane_names` of a game that this network can play.
LINES_PLANES = ("own", "other", "black", "white")

_OWN_PLANE, _OTHER_PLANE = 0, 1
_REACH = 4
_LENGTH = 2 * _REACH + 1
_EMPTY, _OWN, _OTHER, _WALL = range(4)
_HIDDEN, _FEATURES, _PLANES = 64, 12, 4
_AXES = ((1, 1), (1, 0), (1, -1), (0, 1))  # in the order of `PlaneSymmetry.axes`


class Lines(ConvStack):
    """Reads the nine cells of each line through a cell with one small MLP, and then convolves.

    The MLP knows nothing of the rules, but whatever it learns holds on every line of the board. In training it
    runs once for each distinct *window* of nine cells in a batch, and in play it is a table. A dilated 3x3
    kernel lies on the same four lines.
    """

    def __init__(self, observation_space: spaces.Space[Any], action_space: spaces.Discrete, layers: list[int]) -> None:
        super().__init__(len(_AXES) * _FEATURES + _PLANES, layers, 0, first=1, dilations=(1, 2, 3))
        self.reader = nn.Sequential(nn.Linear(3 * _LENGTH, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _FEATURES))
        self._middle = len(self.layers) // 2
        self.overview = near_zero(nn.Linear(2 * layers[self._middle], layers[self._middle]))
        self._known: tuple[Tensor, Tensor] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_known": None}

    def forward(self, planes: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        inputs = torch.cat([self._read_lines(planes), planes.permute(0, 2, 3, 1)], 3)
        features = self.stem(inputs.permute(0, 3, 1, 2)).relu_()
        for depth, layer in enumerate(self.layers):
            if depth == self._middle:  # a four anywhere changes what matters everywhere
                features = features + self.overview(pooled(features))[..., None, None]
            features = with_skip(features, layer(features).relu_())
        return self._heads(features)

    def _read_lines(self, planes: Tensor) -> Tensor:
        """`(n, rows, cols, axes * features)`."""
        numbers, windows = _windows(planes.device)
        stones = (planes[:, _OWN_PLANE] * _OWN + planes[:, _OTHER_PLANE] * _OTHER).int()
        padded = nn.functional.pad(stones, (_REACH,) * 4, value=_WALL)
        codes = torch.stack([_codes(padded, down, right) for down, right in _AXES], 3)
        found = numbers.index_select(0, codes.flatten())
        if torch.is_inference_mode_enabled():
            return self._read_all(windows).index_select(0, found).reshape(*stones.shape, -1)
        if torch.onnx.is_in_onnx_export():  # the table becomes a constant, as `export` has just played with it
            assert self._known is not None
            return self._known[1].index_select(0, found).reshape(*stones.shape, -1)
        is_present = torch.bincount(found, minlength=len(windows)) > 0
        read = self.reader(windows[is_present].float()).sum(1)
        return read.index_select(0, (is_present.cumsum(0) - 1)[found]).reshape(*stones.shape, -1)

    def _read_all(self, windows: Tensor) -> Tensor:
        """Every window's features, worked out again only when the reader's weights have changed."""
        weights = torch.cat([parameter.flatten() for parameter in self.reader.parameters()])
        known = self._known
        if known is None or known[0].device != weights.device or not torch.equal(known[0], weights):
            parts = [self.reader(part.float()).sum(1) for part in windows.split(2048)]
            known = self._known = weights, torch.cat(parts)
        return known[1]

    def _permutations(self, symmetry: PlaneSymmetry, symmetries: list[PlaneSymmetry]) -> Iterator[LayerPermutation]:
        yield from super()._permutations(symmetry, symmetries)
        middle = self._channel_permutation(symmetry, self.overview.out_features)
        yield LayerPermutation(self.overview, joined(middle, middle), middle)

    def _input_permutation(self, symmetry: PlaneSymmetry) -> Array:
        return in_blocks((symmetry.axes[:, None] * _FEATURES + np.arange(_FEATURES)).ravel(), self.stem.in_channels)


def _codes(padded: Tensor, down: int, right: int) -> Tensor:
    """Each cell's window along one axis, at two bits a cell. Threes of cells are joined, and then threes of those."""
    for step in (1, 3):
        rows, cols = padded.shape[1] - 2 * step, padded.shape[2] - 2 * step
        corners = ((step + n * step * down, step + n * step * right) for n in (-1, 0, 1))
        first, second, third = (padded[:, top : top + rows, left : left + cols] for top, left in corners)
        padded = first.add(second, alpha=4**step).add_(third, alpha=16**step)
    return padded


@functools.cache
def _windows(device: torch.device) -> tuple[Tensor, Tensor]:
    """The number of each code's window; and each window, one-hot `(windows, 2, 3 * 9)`, read from both ends."""
    arms = [
        (*cells, *[_WALL] * (_REACH - length))
        for length in range(_REACH + 1)
        for cells in itertools.product((_EMPTY, _OWN, _OTHER), repeat=length)
    ]
    pairs = itertools.combinations_with_replacement(arms, 2)
    cells = np.array([(*a[::-1], centre, *b) for a, b in pairs for centre in (_EMPTY, _OWN, _OTHER)])
    both = np.stack([cells, cells[:, ::-1]], 1)
    numbers = np.zeros(4**_LENGTH, np.int64)
    numbers[both @ 4 ** np.arange(_LENGTH)] = np.arange(len(cells))[:, None]
    one_hot = (both[..., None] == (_OWN, _OTHER, _WALL)).reshape(len(cells), 2, -1)
    with torch.inference_mode(False):
        return torch.from_numpy(numbers).to(device), torch.from_numpy(one_hot).to(device)
