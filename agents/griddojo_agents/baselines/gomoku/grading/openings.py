"""Renju's 26 openings: Black in the centre, White beside that, and Black within two lines of it.

They are Renju's rule, and under the other rules they are the usual way to begin. Their values rest on analysis far
deeper than a review's.
"""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.gomoku.rules import BLACK, WHITE

_SMALLEST_BOARD = 15  # for which their values are known


def follows_renju_rule(board: Array, colour: int, action: int) -> bool:
    """Whether this move is the first, second or third of one of them."""
    return _offsets(board, colour, action) is not None


def is_sound_opening(board: Array, colour: int, action: int) -> bool:
    """The same, but for the two that are bad for Black, whose third stone is in a corner and away from White's."""
    if len(board) < _SMALLEST_BOARD or (offsets := _offsets(board, colour, action)) is None:
        return False
    return not (len(offsets) == 3 and abs(offsets[2]).min() == 2 and offsets[1] @ offsets[2] < 0)


def _offsets(board: Array, colour: int, action: int) -> Array | None:
    """Each stone's row and column, counted from the first. A board with an even side has four centres."""
    cells = [*np.flatnonzero(board == BLACK), *np.flatnonzero(board == WHITE), action]
    if len(cells) > 3 or [*board.flat[cells[:-1]], colour] != [BLACK, WHITE, BLACK][: len(cells)]:
        return None
    places = np.column_stack(np.divmod(cells, len(board)))
    offsets, is_central = places - places[0], abs(2 * places[0] - (len(board) - 1)).max() <= 1
    return offsets if is_central and (abs(offsets).max(axis=1) <= np.arange(len(cells))).all() else None
