"""Deals and reshuffles. The procedures here are part of the ids' versions: a change alters every deal."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_grid, copy_into, flatten, scratch
from griddojo.core.jit import inline, subroutine
from griddojo.core.rng import random_choice, shuffle
from griddojo.lianliankan.gravity import remove_pair
from griddojo.lianliankan.rules import (
    EMPTY,
    MAX_CELLS,
    MAX_SIDE,
    joinable,
    mark_linkable,
    mark_partners,
    survey_lines,
)

_SHUFFLE_TRIES = 4
_DEAL_TRIES, _PLAYOUTS_PER_DEAL = 6, 32
_MAX_LINES = 2 * MAX_SIDE


@subroutine
def _make_link(board: Array, lines: Array, rng: Array, i: int) -> tuple[int, int]:
    """Give a stuck board a link by swapping two tiles, and return their cells.

    Any tile can be joined to some other: to the nearest in its row, or, if it is alone there, to one in the
    nearest row that has tiles. So it is enough to bring one of its kind to such a cell.
    """
    rows, cols = board.shape
    kinds = flatten(board)
    choices = scratch(MAX_CELLS, np.int8)[: len(kinds)]
    anchor = random_choice(rng, i, kinds)
    for cell in range(len(kinds)):
        is_other_tile = cell != anchor and kinds[cell] != EMPTY
        choices[cell] = is_other_tile and joinable(
            lines, rows, anchor // cols, anchor % cols, cell // cols, cell % cols
        )
    place = random_choice(rng, i, choices)
    for cell in range(len(kinds)):
        choices[cell] = cell != anchor and kinds[cell] == kinds[anchor]
    twin = random_choice(rng, i, choices)
    kinds[place], kinds[twin] = kinds[twin], kinds[place]
    return place, twin


@subroutine
def reshuffle(board: Array, lines: Array, rng: Array, i: int) -> None:
    """Permute the tiles among the occupied cells, so that at least one link is there."""
    kinds = flatten(board)
    tiles, marks = scratch(MAX_CELLS, np.int8), scratch(MAX_CELLS, np.int8)[: len(kinds)]
    count = 0
    for kind in kinds:
        tiles[count] = kind
        count += kind != EMPTY
    for _ in range(_SHUFFLE_TRIES):
        shuffle(rng, i, tiles[:count])
        placed = 0
        for cell in range(len(kinds)):
            if kinds[cell] != EMPTY:
                kinds[cell] = tiles[placed]
                placed += 1
        if mark_linkable(board, lines, marks):
            return
    _make_link(board, lines, rng, i)


@subroutine
def _play_out(deal: Array, border: bool, gravity: int, mending: bool, rng: Array, i: int) -> bool:
    """Whether one game of random links clears a full board.

    With `mending` it always does: where it gets stuck, two of the remaining tiles swap places, in the game
    and in the deal alike. Paths and falls do not depend on kinds, so the earlier moves stay valid.
    """
    rows, cols = deal.shape
    board = as_grid(scratch(MAX_CELLS, np.int8), rows, cols)
    origins = as_grid(scratch(MAX_CELLS, np.int16), rows, cols)  # 1 + the cell that each tile was dealt on
    lines = scratch(_MAX_LINES, np.int64)[: rows + cols]
    marks = scratch(MAX_CELLS, np.int8)[: deal.size]
    dealt, origin = flatten(deal), flatten(origins)
    copy_into(board, deal)
    survey_lines(board, border, lines)
    for cell in range(deal.size):
        origin[cell] = cell + 1
    for _ in range(deal.size // 2):
        if not mark_linkable(board, lines, marks):
            if not mending:
                return False
            place, twin = _make_link(board, lines, rng, i)
            dealt[origin[place] - 1], dealt[origin[twin] - 1] = (
                dealt[origin[twin] - 1],
                dealt[origin[place] - 1],
            )
            mark_linkable(board, lines, marks)
        first = random_choice(rng, i, marks)
        mark_partners(board, lines, first, marks)
        second = random_choice(rng, i, marks)
        remove_pair(board, lines, gravity, first, second)
        if mending:
            remove_pair(origins, lines, gravity, first, second)
    return True


@inline
def deal_tiles(board: Array, lines: Array, kinds: int, border: bool, rng: Array, i: int) -> None:
    """Fill the board with each kind equally often, so that at least one link is there."""
    cells = flatten(board)
    for cell in range(len(cells)):
        cells[cell] = 1 + cell % kinds
    survey_lines(board, border, lines)
    reshuffle(board, lines, rng, i)


@inline
def make_solvable(board: Array, lines: Array, border: bool, gravity: int, rng: Array, i: int) -> None:
    """Turn a deal into one that can be cleared without reshuffling.

    Random deals are kept as they are if one of several random games clears them, which leaves them nearly
    as hard as solvable deals are on the whole. Only where that keeps failing is a deal mended.
    """
    for _ in range(_DEAL_TRIES):
        for _ in range(_PLAYOUTS_PER_DEAL):
            if _play_out(board, border, gravity, False, rng, i):
                return
        reshuffle(board, lines, rng, i)
    _play_out(board, border, gravity, True, rng, i)
