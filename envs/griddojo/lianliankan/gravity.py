"""How tiles move after a pair is removed."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.grid import row_col
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.lianliankan.rules import EMPTY, update_lines

GRAVITIES = (
    "none",
    *("down", "up", "split-vertical", "gather-vertical"),
    *("right", "left", "split-horizontal", "gather-horizontal"),
)
NONE, DOWN, UP, SPLIT_VERTICAL, GATHER_VERTICAL, RIGHT, LEFT, SPLIT_HORIZONTAL, GATHER_HORIZONTAL = range(9)


@inline
def _shaft(gravity: int, index: int, length: int) -> tuple[int, int, int]:
    """The part of a line in which the tile at `index` moves: its floor, the step away from it, its length.

    An odd middle cell belongs to the lower or right half.
    """
    half = length // 2
    if gravity in (DOWN, RIGHT):
        return length - 1, -1, length
    if gravity in (UP, LEFT):
        return 0, 1, length
    if gravity in (SPLIT_VERTICAL, SPLIT_HORIZONTAL):
        return (0, 1, half) if index < half else (length - 1, -1, length - half)
    return (half - 1, -1, half) if index < half else (half, 1, length - half)


@subroutine
def close_gaps(board: Array, lines: Array, gravity: int, row: int, col: int) -> None:
    """Let the tiles fall in the shaft that holds this cell. `board` may hold any integers."""
    vertical = gravity < RIGHT
    floor, step, length = _shaft(gravity, row, len(board)) if vertical else _shaft(gravity, col, board.shape[1])
    row, col, down, right = (floor, col, step, 0) if vertical else (row, floor, 0, step)
    landed = 0
    for height in range(length):
        tile = board[row + height * down, col + height * right]
        board[row + height * down, col + height * right] = EMPTY
        board[row + landed * down, col + landed * right] = tile
        landed += tile != EMPTY
    for height in range(length):
        update_lines(board, lines, row + height * down, col + height * right)


@inline
def remove_pair(board: Array, lines: Array, gravity: int, first: int, second: int) -> None:
    """Take two tiles off a settled board, and let it settle again."""
    cells = (row_col(first, board.shape[1]), row_col(second, board.shape[1]))
    for row, col in cells:
        board[row, col] = EMPTY
        update_lines(board, lines, row, col)
    if gravity != NONE:
        for row, col in cells:
            close_gaps(board, lines, gravity, row, col)


def settled(board: Array, gravity: int) -> Array:
    """Where a `(rows, cols)` board's non-zero entries come to rest, as int16."""
    result = board.astype(np.int16, order="C")
    _settle(result, np.zeros(sum(board.shape), np.int64), gravity)
    return result


@kernel
def _settle(board: Array, lines: Array, gravity: int) -> None:
    if gravity != NONE:
        for row in range(len(board)):
            for col in range(board.shape[1]):
                close_gaps(board, lines, gravity, row, col)
