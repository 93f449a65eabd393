"""Gomoku's hooks for the shared kernels: see `griddojo.core.hooks`."""

from typing import NamedTuple

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import write_equal, write_signed
from griddojo.core.grid import row_col
from griddojo.core.hooks import FINISHED, RUNNING, SUCCEEDED
from griddojo.core.intrinsics import as_grid, fill_bytes
from griddojo.core.jit import inline, kernel
from griddojo.core.two_sided.hooks import Position, observer
from griddojo.gomoku.dealing import deal_opening
from griddojo.gomoku.rules import (
    BLACK,
    EMPTY,
    N_IN_ROW,
    WHITE,
    has_forbidden_cells,
    has_move,
    is_allowed,
    line_length,
    may_win,
    strike_forbidden,
    winning_direction,
    winning_line,
)

OWN_PLANE, OTHER_PLANE, BLACK_PLANE, WHITE_PLANE = range(4)


class Rules(NamedTuple):
    """The options as the kernels read them. `rule` is a `rule_code`."""

    size: int
    rule: int
    seat: int
    opening: int


@inline
def deal(rules: Rules, position: Position, i: int, rng: Array) -> None:
    """Clear the board, and put the random opening on it."""
    fill_bytes(position.board[i], EMPTY)
    position.last[i] = deal_opening(as_grid(position.board[i], rules.size, rules.size), rules.opening, rng, i)
    position.to_play[i] = WHITE if rules.opening % 2 else BLACK
    position.winner[i] = EMPTY


@inline
def is_legal(rules: Rules, position: Position, i: int, action: int) -> bool:
    """Whether the cell is empty, and not forbidden to the side to move."""
    board = as_grid(position.board[i], rules.size, rules.size)
    row, col = row_col(action, rules.size)
    return is_allowed(board, row, col, position.to_play[i], rules.rule)


@inline
def play(rules: Rules, position: Position, i: int, action: int, rng: Array) -> tuple[float, int]:
    """Place a stone. A win pays 1, and the game is drawn if the other side then has no move."""
    board, colour = as_grid(position.board[i], rules.size, rules.size), position.to_play[i]
    row, col = row_col(action, rules.size)
    board[row, col] = colour
    position.last[i], position.to_play[i] = action, -colour
    is_possible = may_win(position.board[i], rules.size, action, colour) | (line_length(rules.rule) < N_IN_ROW)
    if is_possible and winning_direction(board, row, col, colour, rules.rule) >= 0:
        position.winner[i] = colour
        return 1.0, SUCCEEDED
    return 0.0, RUNNING if has_move(board, -colour, rules.rule) else FINISHED


@inline
def write_mask(rules: Rules, position: Position, i: int, mask: Array) -> None:
    """Offer the empty cells that are not forbidden."""
    board = position.board[i]
    write_equal(mask, board, EMPTY)
    if has_forbidden_cells(position.to_play[i], rules.rule):
        strike_forbidden(as_grid(board, rules.size, rules.size), mask)


@inline
def write_board(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    """Write 1 for the observer's stones, and -1 for the other side's."""
    write_signed(out, position.board[i], observer(position, i, over))


@inline
def write_planes(rules: Rules, position: Position, i: int, over: bool, out: Array) -> None:
    """Write each side's stones, the observer's first, and then the observer's colour."""
    board, side = position.board[i], observer(position, i, over)
    planes = as_grid(out, 4, len(board))
    write_equal(planes[OWN_PLANE], board, side)
    write_equal(planes[OTHER_PLANE], board, -side)
    fill_bytes(planes[BLACK_PLANE], side == BLACK)
    fill_bytes(planes[WHITE_PLANE], side == WHITE)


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
