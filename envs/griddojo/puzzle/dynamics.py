"""The puzzle's hooks for the shared kernels: see `griddojo.core.hooks`."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import PIECE, write_signed
from griddojo.core.hooks import RUNNING, SUCCEEDED
from griddojo.core.intrinsics import copy_into, fill_bytes
from griddojo.core.jit import inline, kernel
from griddojo.core.rng import random_below
from griddojo.puzzle.dealing import deal_uniform, deal_walk
from griddojo.puzzle.rules import find_blank, legal_moves, manhattan, slide

REWARDS = ("moves", "sparse", "shaped")
MOVES, SPARSE, SHAPED = range(3)
UNIFORM = 0  # the length that stands for no walk


class Rules(NamedTuple):
    """The options as the kernels read them. `reward` is a place in `REWARDS`."""

    rows: int
    cols: int
    shortest_walk: int
    longest_walk: int
    reward: int
    pictures: int


class Position(NamedTuple):
    """The boards, and what is kept up to date about them."""

    board: Array  # int8 (boards, cells)
    blank: Array  # uint8 (boards,): the blank's cell
    distance: Array  # int16 (boards,): the Manhattan distance to the goal
    picture: Array  # int32 (boards,): which of the pictures the episode is drawn with


@inline
def _survey(rules: Rules, position: Position, i: int) -> None:
    position.blank[i] = find_blank(position.board[i])
    position.distance[i] = manhattan(position.board[i], rules.cols)


@kernel
def survey(rules: Rules, position: Position) -> None:
    """Derive the other fields from `board`."""
    for i in range(len(position.board)):
        _survey(rules, position, i)


@inline
def deal(rules: Rules, position: Position, i: int, rng: Array) -> None:
    """Deal a uniformly random solvable board, or walk away from the goal."""
    length = rules.shortest_walk
    if rules.longest_walk > length:
        length += random_below(rng, i, rules.longest_walk - length + 1)
    if length == UNIFORM:
        deal_uniform(position.board[i], rules.rows, rules.cols, rng, i)
    else:
        deal_walk(position.board[i], rules.rows, rules.cols, length, rng, i)
    _survey(rules, position, i)


@inline
def take_seats(rules: Rules, position: Position, i: int, rng: Array) -> None:
    """Draw the episode's picture, if there is a choice."""
    position.picture[i] = random_below(rng, i, rules.pictures) if rules.pictures > 1 else 0


@inline
def is_legal(rules: Rules, position: Position, i: int, action: int) -> bool:
    """Whether the move keeps the blank on the board."""
    return legal_moves(position.blank[i], rules.rows, rules.cols) >> action & 1 == 1


@inline
def play(rules: Rules, position: Position, i: int, action: int, rng: Array) -> tuple[float, int]:
    """Move the blank."""
    position.blank[i], change = slide(position.board[i], position.blank[i], action, rules.cols)
    position.distance[i] += change
    solved = position.distance[i] == 0
    cost = 1.0 + (change if rules.reward == SHAPED else 0)
    reward = 1.0 * solved if rules.reward == SPARSE else 0.0 - cost
    return reward, SUCCEEDED if solved else RUNNING


@inline
def penalty(rules: Rules, position: Position, i: int) -> float:
    """What the worst legal move pays, or a small cost where moves are free."""
    return -0.01 if rules.reward == SPARSE else -2.0 if rules.reward == SHAPED else -1.0


@inline
def write_mask(rules: Rules, position: Position, i: int, mask: Array) -> None:
    """Offer the moves that keep the blank on the board."""
    moves = legal_moves(position.blank[i], rules.rows, rules.cols)
    for move in range(4):
        mask[move] = moves >> move & 1


@inline
def write_board(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    """Write the tiles' numbers, and 0 for the blank."""
    board = position.board[i]
    if len(board) >= PIECE:
        write_signed(out, board, 1)  # cheaper than a call to copy so few bytes
    else:
        copy_into(out, board)


@inline
def write_planes(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    """Write a plane for the blank, and one for each tile."""
    board = position.board[i]
    fill_bytes(out, 0)
    for cell in range(len(board)):
        out[np.uint64(board[cell] * len(board) + cell)] = 1
