"""An immutable snapshot of some boards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from griddojo.core.arrays import Array, as_integers, check_range
from griddojo.core.errors import InputError
from griddojo.core.game import Game
from griddojo.core.hooks import FINISHED, RUNNING, SUCCEEDED, TRUNCATED
from griddojo.core.stepping import IS_ILLEGAL, Episodes, StepOutput


def take(arrays: Any, rows: Array) -> Any:
    """A copy of these rows of a NamedTuple of arrays."""
    return arrays._make(array[rows] for array in arrays)


def put(arrays: Any, rows: Any, source: Any) -> None:
    """Overwrite these rows of a NamedTuple of arrays."""
    for array, values in zip(arrays, source, strict=True):
        array[rows] = values


def clone(arrays: Any) -> Any:
    """A writable copy of a NamedTuple of arrays."""
    return arrays._make(array.copy() for array in arrays)


def _sealed(arrays: Any) -> Any:
    """Views, which `setflags` cannot make writable again."""
    views = []
    for array in arrays:
        owner = array if array.base is None else array.copy()
        owner.setflags(False)
        views.append(owner.view())
    return arrays._make(views)


def _copied_into(blank: Any, given: Any, what: str) -> Any:
    if type(given) is not type(blank):
        raise InputError(f"The {what} of a State must be of the same game's type as in one from get_state.")
    for name, array, value in zip(blank._fields, blank, given, strict=True):
        limits = np.iinfo(array.dtype)
        values = as_integers(name, value, limits.min, limits.max, array.dtype)
        if values.shape != array.shape:
            raise InputError(f"In this State {name} must have shape {array.shape}, not {values.shape}.")
        array[:] = values
    return blank


@dataclass(frozen=True, eq=False)
class State:
    """A batch of boards, with their step counts and random generators. Its arrays are read-only.

    Index it as you would an array, to pick, reorder or repeat boards: the result is always a batch.
    One that is made by hand is copied and checked, and what follows from its boards is derived again.
    """

    game: Game
    position: Any
    episodes: Episodes

    def __post_init__(self) -> None:
        if not (isinstance(self.game, Game) and isinstance(self.episodes, Episodes)):
            raise InputError("A State is made of a game, a position and episodes, as in one from get_state.")
        count = np.size(self.episodes.status)
        position = _copied_into(self.game.allocate(count), self.position, "position")
        blank = Episodes(np.zeros(count, np.uint64), np.zeros(count, np.int32), np.zeros(count, np.int8))
        episodes = _copied_into(blank, self.episodes, "episodes")
        check_range("steps", episodes.steps, 0, 2**31 - 2)
        check_range("status", episodes.status, RUNNING, SUCCEEDED)
        status = self.game.restore(position)
        np.copyto(episodes.status, status, where=(status != RUNNING) & (episodes.status < FINISHED))
        vars(self).update(position=_sealed(position), episodes=_sealed(episodes))

    @classmethod
    def unchecked(cls, game: Game, position: Any, episodes: Episodes) -> "State":
        """For arrays that the kernels have made, and that the caller gives up."""
        state = object.__new__(cls)
        vars(state).update(game=game, position=_sealed(position), episodes=_sealed(episodes))
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.game, self.position, self.episodes)

    def __len__(self) -> int:
        return len(self.episodes.status)

    def __getitem__(self, index: Any) -> "State":
        rows = np.arange(len(self))[index].reshape(-1)
        return State.unchecked(self.game, take(self.position, rows), take(self.episodes, rows))

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows."""
        return self.game.view("light").png(self) if len(self) else None

    @property
    def board(self) -> Array:
        """int8 `(boards, rows, cols)`: tile kinds, tile numbers, or 1 for Black and -1 for White."""
        return self.position.board.reshape(len(self), *self.game.shape)

    @property
    def terminated(self) -> Array:
        """bool `(boards,)`: whether each game has ended by the rules."""
        return self.episodes.status >= FINISHED

    @property
    def truncated(self) -> Array:
        """bool `(boards,)`: whether each episode was cut off by the step limit."""
        return self.episodes.status == TRUNCATED

    @staticmethod
    def concatenate(states: Sequence["State"]) -> "State":
        """One state with all the boards of these, in order."""
        if not states or not all(isinstance(s, State) and states[0].game.plays_like(s.game) for s in states):
            raise InputError("Concatenating takes one or more states, all with the same rules and size.")

        def join(parts: list[Any]) -> Any:
            return parts[0]._make(np.concatenate(arrays) for arrays in zip(*parts, strict=True))

        return State.unchecked(states[0].game, join([s.position for s in states]), join([s.episodes for s in states]))


class History:
    """Every legal action since a reset of all boards, the opponents' too."""

    #: The boards as they were dealt or given, before any opponent's first move.
    start: State

    def begin(self, start: State) -> None:
        """Forget all moves, and start again from these boards."""
        self.start = start
        self._steps: list[tuple[Array, Array]] = []
        self._joined: Any = None

    def add(self, boards: Array, actions: Array, out: StepOutput) -> None:
        """Note one step's actions, except those that `out` reports as illegal."""
        is_move = (actions >= 0) & ~out.flags[IS_ILLEGAL]
        self._steps.append((boards[is_move], actions[is_move]))
        self._joined = None

    def moves(self, board: int) -> list[int]:
        """One board's actions so far, in order."""
        if not self._steps:
            return []
        if self._joined is None:
            self._joined = [np.concatenate(column) for column in zip(*self._steps, strict=True)]
        boards, actions = self._joined
        return actions[boards == board].tolist()
