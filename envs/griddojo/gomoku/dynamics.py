"""Gomoku's hooks for the shared kernels: see `griddojo.core.hooks`."""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.grid import row_col
from griddojo.core.hooks import FINISHED, RUNNING, SUCCEEDED
from griddojo.core.intrinsics import as_grid, fill_bytes
from griddojo.core.jit import inline, kernel
from griddojo.core.rng import random_below, random_word
from griddojo.core.simd import write_equal, write_signed
from griddojo.gomoku.dealing import deal_opening
from griddojo.gomoku.rules import (
    BLACK,
    EMPTY,
    WHITE,
    has_forbidden_cells,
    has_move,
    is_allowed,
    may_win,
    strike_forbidden,
    winning_direction,
    winning_line,
)

# Besides BLACK and WHITE, the agent's seat may be BOTH colours, or drawn at RANDOM for each game.
BOTH, RANDOM = 0, 2

OWN_PLANE, OTHER_PLANE, BLACK_PLANE, WHITE_PLANE = range(4)


class Rules(NamedTuple):
    size: int
    rule: int
    seat: int
    opening: int


class Position(NamedTuple):
    board: Array  # int8 (boards, cells)
    to_play: Array  # int8 (boards,)
    winner: Array  # int8 (boards,)
    last: Array  # int16 (boards,): the last move, or -1
    seat: Array  # int8 (boards,): the agent's colour, or BOTH
    opponent_seed: Array  # uint64 (boards,): a random word for this game, which picks and seeds its opponent


@inline
def deal(rules: Rules, position: Position, i: int, rng: Array) -> None:
    fill_bytes(position.board[i], EMPTY)
    position.last[i] = deal_opening(as_grid(position.board[i], rules.size, rules.size), rules.opening, rng, i)
    position.to_play[i] = WHITE if rules.opening % 2 else BLACK
    position.winner[i] = EMPTY


@inline
def take_seats(rules: Rules, position: Position, i: int, rng: Array) -> None:
    drawn = BLACK if random_below(rng, i, 2) else WHITE
    position.seat[i] = drawn if rules.seat == RANDOM else rules.seat
    position.opponent_seed[i] = random_word(rng, i)


@inline
def is_legal(rules: Rules, position: Position, i: int, action: int) -> bool:
    board = as_grid(position.board[i], rules.size, rules.size)
    row, col = row_col(action, rules.size)
    return is_allowed(board, row, col, position.to_play[i], rules.rule)


@inline
def play(rules: Rules, position: Position, i: int, action: int, rng: Array) -> tuple[float, int]:
    board, colour = as_grid(position.board[i], rules.size, rules.size), position.to_play[i]
    row, col = row_col(action, rules.size)
    board[row, col] = colour
    position.last[i], position.to_play[i] = action, -colour
    if (
        may_win(position.board[i], rules.size, action, colour)
        and winning_direction(board, row, col, colour, rules.rule) >= 0
    ):
        position.winner[i] = colour
        return 1.0, SUCCEEDED
    return 0.0, RUNNING if has_move(board, -colour, rules.rule) else FINISHED


@inline
def penalty(rules: Rules, position: Position, i: int) -> float:
    """As bad as a loss. Anything milder would pay a losing agent to put the end off."""
    return -1.0


@inline
def forfeit(rules: Rules, position: Position, i: int, stalling: float) -> float:
    position.winner[i] = -position.to_play[i]
    return -1.0


@inline
def time_out(rules: Rules, position: Position, i: int, reward: float, legal: bool) -> float:
    """Stalling to the limit loses. In self-play a side whose move was legal is not the one stalling."""
    return reward if legal and position.seat[i] == BOTH else forfeit(rules, position, i, reward)


@inline
def awaits_reply(rules: Rules, position: Position, i: int) -> bool:
    return position.seat[i] == -position.to_play[i]


@inline
def write_mask(rules: Rules, position: Position, i: int, mask: Array) -> None:
    board = position.board[i]
    write_equal(mask, board, EMPTY)
    if has_forbidden_cells(position.to_play[i], rules.rule):
        strike_forbidden(as_grid(board, rules.size, rules.size), mask)


@inline
def _observer(position: Position, i: int, over: bool) -> np.int8:
    """The side to move, except that an agent with a seat sees the end of its game from that seat."""
    return position.seat[i] if over and position.seat[i] != BOTH else position.to_play[i]


@inline
def write_board(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    write_signed(out, position.board[i], _observer(position, i, over))


@inline
def write_planes(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    board, observer = position.board[i], _observer(position, i, over)
    planes = as_grid(out, 4, len(board))
    write_equal(planes[OWN_PLANE], board, observer)
    write_equal(planes[OTHER_PLANE], board, -observer)
    fill_bytes(planes[BLACK_PLANE], observer == BLACK)
    fill_bytes(planes[WHITE_PLANE], observer == WHITE)


@kernel
def survey(rules: Rules, position: Position, status: Array) -> None:
    """Derive `winner` and `status` from `board` and `to_play`."""
    for i in range(len(status)):
        board = as_grid(position.board[i], rules.size, rules.size)
        for colour in (BLACK, WHITE):
            if winning_line(board, colour, rules.rule)[0] >= 0:
                position.winner[i] = colour
        over = position.winner[i] != EMPTY or not has_move(board, position.to_play[i], rules.rule)
        status[i] = FINISHED if over else RUNNING


@kernel
def replay(rules: Rules, position: Position, moves: Array, rng: Array) -> int:
    """Play cells on board 0 until one is illegal or the game is won. Returns how many were played."""
    for played in range(len(moves)):
        if position.winner[0] != EMPTY or not is_legal(rules, position, 0, moves[played]):
            return played
        play(rules, position, 0, moves[played], rng)
    return len(moves)
