"""The network for pixels."""

import functools
from typing import Any

import torch
from gymnasium import spaces
from torch import Tensor, nn

from griddojo_agents.learning.networks.boards.mlp import Mlp
from griddojo_agents.learning.networks.layers import BuiltInModule, centred, shape_of


class Patches(BuiltInModule):
    """Cuts the frame into squares, reads each with one shared layer, and gives the results to dense layers.

    `layers[0]` is the number of features for each square, whose side is `patch` pixels. The frame is first
    averaged over blocks of `shrink` by `shrink` pixels, which divides the cost of that layer by `shrink` squared.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Discrete,
        layers: list[int],
        patch: int,
        shrink: int,
    ) -> None:
        super().__init__()
        height, width, colours = shape_of(observation_space)
        self._patch, self._shrink = patch, shrink
        if 255 * shrink**2 < 2**15:  # a frame is so large that its conversion is much of the work
            self.input_dtype = torch.int16
        self._padding = (0, 0, 0, -width % patch, 0, -height % patch)
        self._rows, self._cols = -(-height // patch), -(-width // patch)
        self.reader = nn.Linear((patch // shrink) ** 2 * colours, layers[0])
        self.mlp = Mlp(spaces.Box(0, 1, (self._rows * self._cols * layers[0],)), action_space, layers[1:])

    def forward(self, frames: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        if any(self._padding):
            frames = nn.functional.pad(frames, self._padding)
        shrink, side = self._shrink, self._patch // self._shrink
        if shrink > 1:  # sums of slices are several times as quick as torch's pooling of three channels
            for axis in (1, 2):
                frames = functools.reduce(torch.add, frames.unflatten(axis, (-1, shrink)).unbind(axis + 1))
            frames = frames / shrink**2
        patches = frames.unflatten(2, (self._cols, side)).unflatten(1, (self._rows, side)).transpose(2, 3)
        return self.mlp(self.reader(centred(patches.flatten(3))).relu_(), masks)
