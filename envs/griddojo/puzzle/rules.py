"""The rules of the sliding puzzle, over one flat board. Tile `t` belongs on cell `t - 1`, the blank last."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.grid import row_col
from griddojo.core.intrinsics import as_int
from griddojo.core.jit import inline, kernel

MIN_SIDE, MAX_SIDE = 2, 10
BLANK = 0

# Where the blank goes. A move's opposite is `move ^ 1`.
UP, DOWN, LEFT, RIGHT = range(4)


def _tables() -> tuple[Array, Array]:
    """Each cell's row and column by `[cols, cell]`, and its `legal_moves` by `[rows, cols, cell]`."""
    sides = np.arange(MAX_SIDE + 1)
    rows, cols = sides[:, None, None], sides[:, None].clip(1)
    row, col = np.divmod(np.arange(MAX_SIDE**2), cols)
    moves = (row > 0) << UP | (row < rows - 1) << DOWN | (col > 0) << LEFT | (col < cols - 1) << RIGHT
    return np.stack([row, col], axis=-1).astype(np.int8), moves.astype(np.uint8)


# Working these out anew would take a sixth of a step.
_PLACES, _LEGAL_MOVES = _tables()


@inline
def legal_moves(blank: int, rows: int, cols: int) -> int:
    """Bit `move` is set if that move keeps the blank on the board."""
    return as_int(_LEGAL_MOVES[np.uint64(rows), np.uint64(cols), np.uint64(blank)])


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
    places, axis = _PLACES[np.uint64(cols)], move >> 1 & 1
    beyond_home = places[np.uint64(cell), axis] - places[np.uint64(tile - 1), axis]
    return cell, 1 - 2 * (beyond_home * (2 * (move & 1) - 1) > 0)  # the tile goes the other way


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
