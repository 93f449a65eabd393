"""A game's symmetries as permutations of flat planes and actions, for augmenting data and for tying weights.

Every permutation here lists sources: the image of `x` is `x[..., permutation]`.
"""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo.core.grid import grid_symmetries


class PlaneSymmetry(NamedTuple):
    """A reflection or rotation of the board, as it moves the flat planes and the actions."""

    number: int  # in `grid_symmetries` of any square
    planes: Array
    actions: Array

    def of_square(self, side: int) -> Array:
        """The permutation of the cells of a square with this side, such as a convolution's kernel."""
        return grid_symmetries(side, side)[self.number].source

    @property
    def compass(self) -> Array:
        """The permutation of a cell's eight neighbours, in reading order."""
        cells = np.delete(self.of_square(3), 4)
        return cells - (cells > 4)

    @property
    def axes(self) -> Array:
        """The permutation of the four lines through a cell, in the order of the first four neighbours."""
        return np.minimum(self.compass, 7 - self.compass)[:4]


LEFT_RIGHT = 1


def symmetries_of(game: Game) -> list[PlaneSymmetry]:
    """The symmetries of the rules in force, the identity first."""
    grid = grid_symmetries(*game.shape)
    return [
        PlaneSymmetry(number, (planes[:, None] * game.cells + grid[number].source).ravel(), np.argsort(actions))
        for number, planes, actions in game.plane_symmetries()
    ]


def in_blocks(block: Array, count: int, first: int = 0) -> Array:
    """A permutation of `count` channels that repeats `block` from channel `first` on. All others stay."""
    channels, blocks = np.arange(count), (count - first) // len(block)
    channels[first : first + blocks * len(block)] = first + (np.arange(blocks)[:, None] * len(block) + block).ravel()
    return channels


def joined(*permutations: Array) -> Array:
    """The permutation of concatenated channels."""
    starts = np.cumsum([0, *map(len, permutations)])
    return np.concatenate([start + part for start, part in zip(starts, permutations, strict=False)])
