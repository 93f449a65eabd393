"""Random openings, which keep games between deterministic players from all being the same game."""

from griddojo.core.arrays import Array
from griddojo.core.jit import inline
from griddojo.core.rng import random_below
from griddojo.gomoku.rules import BLACK, EMPTY

#: With three stones each, nobody has a four or a forbidden point yet.
MAX_OPENING = 6
_SPAN = 5


@inline
def deal_opening(board: Array, stones: int, rng: Array, i: int) -> int:
    """Put alternating stones, Black first, in the central 5x5 of an empty board. Returns the last cell."""
    corner = (len(board) - _SPAN) // 2
    colour, last = BLACK, -1
    while stones:
        row, col = corner + random_below(rng, i, _SPAN), corner + random_below(rng, i, _SPAN)
        if board[row, col] == EMPTY:
            board[row, col] = colour
            colour, last, stones = -colour, row * len(board) + col, stones - 1
    return last
