"""An immutable snapshot of some boards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.game import Game
from griddojo.core.hooks import FINISHED, TRUNCATED
from griddojo.core.stepping import Episodes


def take(arrays: Any, rows: Array) -> Any:
    """A copy of these rows of a NamedTuple of arrays."""
    return arrays._make(array[rows] for array in arrays)


def put(arrays: Any, rows: Any, source: Any) -> None:
    """Overwrite these rows of a NamedTuple of arrays."""
    for array, values in zip(arrays, source, strict=True):
        array[rows] = values


def clone(arrays: Any) -> Any:
    return arrays._make(array.copy() for array in arrays)


@dataclass(frozen=True, eq=False)
class State:
    """A batch of boards, with their step counts and random generators. Its arrays are read-only.

    Index it as you would an array, to pick, reorder or repeat boards: the result is always a batch.
    """

    game: Game
    position: Any
    episodes: Episodes

    def __post_init__(self) -> None:
        for array in (*self.position, *self.episodes):
            array.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.game, self.position, self.episodes)

    def __len__(self) -> int:
        return len(self.episodes.status)

    def __getitem__(self, index: Any) -> "State":
        rows = np.arange(len(self))[index].reshape(-1)
        return State(self.game, take(self.position, rows), take(self.episodes, rows))

    @property
    def board(self) -> Array:
        """int8 `(boards, rows, cols)`: tile kinds, tile numbers, or 1 for Black and -1 for White."""
        return self.position.board.reshape(len(self), *self.game.shape)

    @property
    def terminated(self) -> Array:
        return self.episodes.status >= FINISHED

    @property
    def truncated(self) -> Array:
        return self.episodes.status == TRUNCATED

    @staticmethod
    def concatenate(states: Sequence["State"]) -> "State":
        if not states or not all(states[0].game.plays_like(state.game) for state in states):
            raise InputError("Concatenating takes one or more states, all with the same rules and size.")

        def join(parts: list[Any]) -> Any:
            return parts[0]._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))

        return State(states[0].game, join([s.position for s in states]), join([s.episodes for s in states]))
