"""One orientation for each position. No search is quite symmetric, so all mirror images are judged in that one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.planning import symmetries
from griddojo.core.state import State


class Upright(NamedTuple):
    """A position, and an action on it, as all their images are judged."""

    state: State
    action: int
    #: For each symmetry that gives `state`, the original of each cell. The first is one that also gives `action`.
    sources: tuple[Array, ...]

    def original(self, cells: Iterable[int]) -> tuple[int, ...]:
        """These cells on the original board."""
        return tuple(int(self.sources[0][cell]) for cell in cells)

    def originals(self, cells: Iterable[int]) -> tuple[int, ...]:
        """The same, with every cell that is like one of them because the position is symmetric."""
        return tuple(dict.fromkeys(int(source[cell]) for cell in cells for source in self.sources))


def upright(state: State, action: int = 0) -> Upright:
    """The image of a state of one board whose bytes come first, and among equal ones that with the lowest action."""
    images = sorted(symmetries(state), key=lambda image: (image.state.position.board.tobytes(), image.actions[action]))
    first = images[0]
    equal = (image for image in images if np.array_equal(image.state.position.board, first.state.position.board))
    return Upright(first.state, int(first.actions[action]), tuple(image.actions.argsort() for image in equal))
