"""Reads the *windows* of a board of stones: the nine cells of each line through a cell."""

import functools
import itertools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from griddojo_agents.learning.networks.kernels.frames import (
    EMPTY,
    LENGTH,
    OTHER,
    OTHER_PLANE,
    OWN,
    OWN_PLANE,
    REACH,
    WALL,
)

AXES = ((1, 1), (1, 0), (1, -1), (0, 1))  # in the order of `PlaneSymmetry.axes`
CENTRES = 3  # windows that differ only in their centre have numbers in a row, the empty one first


class WindowReader(nn.Sequential):
    """One small MLP that reads every window from both ends, and adds the two readings.

    It knows nothing of the rules, but whatever it learns holds on every line of the board. In training it runs once
    for each distinct window in a batch, and in play it is a table.

    With `empty_only` it knows just the windows around an empty cell, and takes any other centre for empty.
    """

    def __init__(self, hidden: int, features: int, *, empty_only: bool = False) -> None:
        super().__init__(nn.Linear(3 * LENGTH, hidden), nn.ReLU(), nn.Linear(hidden, features))
        self._stride = CENTRES if empty_only else 1
        self._known: tuple[Tensor, Tensor] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_known": None}

    def read(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """A table of features, and each window's row in it: `(n * rows * cols * axes,)`."""
        found = window_numbers(planes) // self._stride
        if torch.is_inference_mode_enabled():
            return self.table(planes.device), found
        if torch.onnx.is_in_onnx_export():  # the table becomes a constant, as `export` has just played with it
            assert self._known is not None
            return self._known[1], found
        table, rows = self.read_present(found)
        return table, rows[found]

    def read_present(self, found: Tensor) -> tuple[Tensor, Tensor]:
        """A table for the windows with these numbers alone, and each number's row in it."""
        windows = all_windows(found.device)[1][:: self._stride]
        is_present = torch.bincount(found, minlength=len(windows)) > 0
        return self(windows[is_present].float()).sum(1), is_present.cumsum(0) - 1

    def table(self, device: torch.device) -> Tensor:
        """Every window's features, worked out again only when the weights have changed."""
        weights, known = torch.cat([parameter.flatten() for parameter in self.parameters()]), self._known
        if known is None or known[0].device != weights.device or not torch.equal(known[0], weights):
            parts = [self(part.float()).sum(1) for part in all_windows(device)[1][:: self._stride].split(2048)]
            known = self._known = weights, torch.cat(parts)
        return known[1]


def window_numbers(planes: Tensor) -> Tensor:
    """The number in `all_windows` of each cell's window along each axis, flat."""
    stones = (planes[:, OWN_PLANE] * OWN + planes[:, OTHER_PLANE] * OTHER).int()
    padded = nn.functional.pad(stones, (REACH,) * 4, value=WALL)
    codes = torch.stack([_codes(padded, down, right) for down, right in AXES], 3)
    return all_windows(planes.device)[0].index_select(0, codes.flatten())


def _codes(padded: Tensor, down: int, right: int) -> Tensor:
    """Each cell's window along one axis, at two bits a cell. Threes of cells are joined, and then threes of those."""
    for step in (1, 3):
        rows, cols = padded.shape[1] - 2 * step, padded.shape[2] - 2 * step
        corners = ((step + n * step * down, step + n * step * right) for n in (-1, 0, 1))
        first, second, third = (padded[:, top : top + rows, left : left + cols] for top, left in corners)
        padded = first.add(second, alpha=4**step).add_(third, alpha=16**step)
    return padded


@functools.cache
def all_windows(device: torch.device) -> tuple[Tensor, Tensor]:
    """The number of each code's window; and each window, one-hot `(windows, 2, 3 * 9)`, read from both ends."""
    arms = [
        (*cells, *[WALL] * (REACH - length))
        for length in range(REACH + 1)
        for cells in itertools.product((EMPTY, OWN, OTHER), repeat=length)
    ]
    pairs = itertools.combinations_with_replacement(arms, 2)
    cells = np.array([(*a[::-1], centre, *b) for a, b in pairs for centre in (EMPTY, OWN, OTHER)])
    both = np.stack([cells, cells[:, ::-1]], 1)
    numbers = np.zeros(4**LENGTH, np.int64)
    numbers[both @ 4 ** np.arange(LENGTH)] = np.arange(len(cells))[:, None]
    one_hot = (both[..., None] == (OWN, OTHER, WALL)).reshape(len(cells), 2, -1)
    with torch.inference_mode(False):
        return torch.from_numpy(numbers).to(device), torch.from_numpy(one_hot).to(device)
