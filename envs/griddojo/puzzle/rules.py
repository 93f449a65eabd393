"""The rules of the sliding puzzle, over one flat board. Tile `t` belongs on cell `t - 1`, the blank last."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.grid import row_col
from griddojo.core.jit import inline, kernel

MIN_SIDE, MAX_SIDE = 2, 10
BLANK = 0

# Where the blank goes. A move's opposite is `move ^ 1`.
UP, DOWN, LEFT, RIGHT = range(4)


@inline
def legal_moves(blank: int, rows: int, cols: int) -> int:
    """Bit `move` is set if that move keeps the blank on the board."""
    row, col = row_col(blank, cols)
    return (row > 0) << UP | (row < rows - 1) << DOWN | (col > 0) << LEFT | (col < cols - 1) << RIGHT


@inline
def neighbour(cell: int, move: int, cols: int) -> int:
    """The cell that a legal move leads to."""
    return cell + (cols if move < LEFT else 1) * (2 * (move & 1) - 1)


@inline
def tile_distance(tile: int, cell: int, cols: int) -> int:
    """How many moves a tile on `cell` would need if nothing were in its way."""
    row, col = row_col(cell, cols)
    home_row, home_col = row_col(tile - 1, cols)
    return abs(row - home_row) + abs(col - home_col)


@inline
def slide(board: Array, blank: int, move: int, cols: int) -> tuple[int, int]:
    """Make a legal move. Returns the blank's new cell, and the change in `manhattan`."""
    cell = neighbour(blank, move, cols)
    tile = board[np.uint64(cell)]
    board[np.uint64(blank)], board[np.uint64(cell)] = tile, BLANK
    return cell, tile_distance(tile, blank, cols) - tile_distance(tile, cell, cols)


@inline
def find_blank(board: Array) -> int:
    """The blank's cell."""
    blank = 0
    while board[blank] != BLANK:
        blank += 1
    return blank


@inline
def manhattan(board: Array, cols: int) -> int:
    """The sum of all tiles' distances, which is 0 only on the solved board. The blank is no tile."""
    total = 0
    for cell in range(len(board)):
        if board[cell] != BLANK:
            total += tile_distance(board[cell], cell, cols)
    return total


@kernel
def solvable(board: Array, rows: int, cols: int) -> bool:
    """Whether some moves lead from this permutation to the goal."""
    inversions = 0
    for later in range(len(board)):
        for earlier in range(later):
            inversions += BLANK < board[later] < board[earlier]
    if cols % 2:
        return inversions % 2 == 0
    blank_row_from_bottom = rows - find_blank(board) // cols
    return (inversions + blank_row_from_bottom) % 2 == 1
