"""The puzzle's hooks for the shared kernels: see `griddojo.core.hooks`."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.hooks import RUNNING, SUCCEEDED
from griddojo.core.intrinsics import copy_into, fill_bytes
from griddojo.core.jit import inline, kernel
from griddojo.core.simd import PIECE, write_signed
from griddojo.puzzle.dealing import deal_uniform, deal_walk
from griddojo.puzzle.rules import find_blank, legal_moves, manhattan, slide

REWARDS = ("moves", "sparse", "shaped")
MOVES, SPARSE, SHAPED = range(3)
UNIFORM = 0  # the `scramble` that stands for no walk


class Rules(NamedTuple):
    rows: int
    cols: int
    scramble: int
    reward: int


class Position(NamedTuple):
    board: Array  # int8 (boards, cells)
    blank: Array  # uint8 (boards,): the blank's cell
    distance: Array  # int16 (boards,): the Manhattan distance to the goal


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
    if rules.scramble == UNIFORM:
        deal_uniform(position.board[i], rules.rows, rules.cols, rng, i)
    else:
        deal_walk(position.board[i], rules.rows, rules.cols, rules.scramble, rng, i)
    _survey(rules, position, i)


@inline
def is_legal(rules: Rules, position: Position, i: int, action: int) -> bool:
    return legal_moves(position.blank[i], rules.rows, rules.cols) >> action & 1 == 1


@inline
def play(rules: Rules, position: Position, i: int, action: int, rng: Array) -> tuple[float, int]:
    position.blank[i], change = slide(position.board[i], position.blank[i], action, rules.cols)
    position.distance[i] += change
    solved = position.distance[i] == 0
    cost = 1.0 + (change if rules.reward == SHAPED else 0)
    reward = 1.0 * solved if rules.reward == SPARSE else 0.0 - cost
    return reward, SUCCEEDED if solved else RUNNING


@inline
def penalty(rules: Rules, position: Position, i: int) -> float:
    return -0.01 if rules.reward == SPARSE else -2.0 if rules.reward == SHAPED else -1.0


@inline
def write_mask(rules: Rules, position: Position, i: int, mask: Array) -> None:
    moves = legal_moves(position.blank[i], rules.rows, rules.cols)
    for move in range(4):
        mask[move] = moves >> move & 1


@inline
def write_board(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    board = position.board[i]
    if len(board) >= PIECE:
        write_signed(out, board, 1)  # cheaper than a call to copy so few bytes
    else:
        copy_into(out, board)


@inline
def write_planes(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    board = position.board[i]
    fill_bytes(out, 0)
    for cell in range(len(board)):
        out[np.uint64(board[cell] * len(board) + cell)] = 1
