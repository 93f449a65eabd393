"""Random openings, which keep games between deterministic players from all being the same game."""

from griddojo.core.arrays import Array
from griddojo.core.jit import inline
from griddojo.core.rng import random_below
from griddojo.gomoku.rules import BLACK, EMPTY

_SPAN = 5


def longest_opening(n_in_row: int) -> int:
    """Each side lacks two stones of a line, so nobody has a four or a forbidden point yet."""
    return 2 * (n_in_row - 2)


@inline
def deal_opening(board: Array, stones: int, rng: Array, i: int) -> int:
    """Put alternating stones, Black first, in the central 5x5 of an empty board. Returns the last cell."""
    span = min(_SPAN, len(board))
    corner = (len(board) - span) // 2
    colour, last = BLACK, -1
    while stones:
        row, col = corner + random_below(rng, i, span), corner + random_below(rng, i, span)
        if board[row, col] == EMPTY:
            board[row, col] = colour
            colour, last, stones = -colour, row * len(board) + col, stones - 1
    return last
