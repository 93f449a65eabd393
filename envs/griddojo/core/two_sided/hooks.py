"""The arrays and the hooks that are the same in every game of two sides.

Such a game passes this module to `specialise` after its own `dynamics`, which then needs only `deal`, `is_legal`,
`play`, `write_mask`, `write_board` and `write_planes`. Its `deal` and `play` keep `to_play` and `winner` up to date.
"""

from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import inline
from griddojo.core.rng import random_below, random_word

#: The side that moves first, and the other one.
FIRST, SECOND = 1, -1
#: Besides being FIRST or SECOND, the agent's seat may be BOTH sides, or drawn at RANDOM for each game.
BOTH, RANDOM = 0, 2


class Rules(NamedTuple):
    """A game that has more options defines its own, with these two fields among them."""

    seat: int
    opening: int  # how many random moves `deal` makes


class Position(NamedTuple):
    """A game that needs more arrays defines its own, with these fields among them."""

    board: Array  # int8 (boards, cells)
    to_play: Array  # int8 (boards,): FIRST or SECOND
    winner: Array  # int8 (boards,): FIRST, SECOND, or 0 if nobody has won
    last: Array  # int16 (boards,): the cell of the last move, or -1, for a view to mark
    seat: Array  # int8 (boards,): the agent's side, or BOTH
    opponent_seed: Array  # uint64 (boards,): a random word for this game, which picks and seeds its opponent


@inline
def take_seats(rules: Any, position: Position, i: int, rng: Array) -> None:
    """Give the agent its side, and draw the word that picks and seeds the opponent."""
    drawn = FIRST if random_below(rng, i, 2) else SECOND
    position.seat[i] = drawn if rules.seat == RANDOM else rules.seat
    position.opponent_seed[i] = random_word(rng, i)


@inline
def penalty(rules: Any, position: Position, i: int) -> float:
    """As bad as a loss. Anything milder would pay a losing agent to put the end off."""
    return -1.0


@inline
def forfeit(rules: Any, position: Position, i: int, stalling: float) -> float:
    """The side to move loses."""
    position.winner[i] = -position.to_play[i]
    return -1.0


@inline
def time_out(rules: Any, position: Position, i: int, reward: float, legal: bool) -> float:
    """Stalling to the limit loses. In self-play a side whose move was legal is not the one stalling."""
    return reward if legal and position.seat[i] == BOTH else forfeit(rules, position, i, reward)


@inline
def awaits_reply(rules: Any, position: Position, i: int) -> bool:
    """Whether it is the opponent's turn. In self-play it never is."""
    return position.seat[i] == -position.to_play[i]


@inline
def observer(position: Position, i: int, over: bool) -> np.int8:
    """Whose view an observation gives: the side to move, except that an agent sees its game's end from its seat."""
    return position.seat[i] if over and position.seat[i] != BOTH else position.to_play[i]
