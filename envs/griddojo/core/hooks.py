"""What a game's `dynamics` module supplies to the shared kernels in `griddojo.core.stepping`.

In each hook `rules` is the game's NamedTuple of scalars, `position` is its NamedTuple of arrays with one
row a board, and `i` is the board. A game defines functions of the same names, decorated with `inline`.
It may leave out those that have a body here.
"""

from typing import Any

from griddojo.core.arrays import Array
from griddojo.core.jit import inline

# An episode's status. Those from FINISHED on are terminal, and SUCCEEDED is a win for the side that acted.
RUNNING, TRUNCATED, FINISHED, SUCCEEDED = range(4)


def deal(rules: Any, position: Any, i: int, rng: Array) -> None:
    """Set up a random start, drawing on generator `i`."""
    raise NotImplementedError


def is_legal(rules: Any, position: Any, i: int, action: int) -> bool:
    """Whether the mask offers `action`, which is inside the action space."""
    raise NotImplementedError


def play(rules: Any, position: Any, i: int, action: int, rng: Array) -> tuple[float, int]:
    """Apply a legal action. Returns the reward of the side that acted, and the new status."""
    raise NotImplementedError


def penalty(rules: Any, position: Any, i: int) -> float:
    """The reward for an illegal action: no more than any legal one could pay here."""
    raise NotImplementedError


def write_mask(rules: Any, position: Any, i: int, mask: Array) -> None:
    """Set each entry of the int8 `mask` to 1 if that action is legal, and else to 0."""
    raise NotImplementedError


def write_board(rules: Any, position: Any, i: int, over: bool, out: Array) -> None:
    """Write the flat `"board"` observation. `over` says that the game has terminated."""
    raise NotImplementedError


def write_planes(rules: Any, position: Any, i: int, over: bool, out: Array) -> None:
    """Write the flat `"planes"` observation. `out` is not zeroed first."""
    raise NotImplementedError


@inline
def take_seats(rules: Any, position: Any, i: int, rng: Array) -> None:
    """Draw whatever an episode needs besides its start, whether that was dealt or given."""


@inline
def forfeit(rules: Any, position: Any, i: int, stalling: float) -> float:
    """The reward when an illegal action ends the game. `stalling` is a penalty for each step left."""
    return stalling


@inline
def time_out(rules: Any, position: Any, i: int, reward: float, legal: bool) -> float:
    """The reward of the step that reaches the limit, given what it would otherwise be."""
    return reward


@inline
def awaits_reply(rules: Any, position: Any, i: int) -> bool:
    """Whether the env's own opponent has to move before the step is over."""
    return False
