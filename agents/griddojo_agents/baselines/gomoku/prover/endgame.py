"""Exact results of boards with few empty cells, by trying every order of moves. It uses the rules alone."""

import numpy as np
from numba import int8, int64

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int
from griddojo.core.jit import kernel, recursive
from griddojo.gomoku.rules import BLACK, EMPTY, is_allowed, winning_direction

MAX_EMPTY_CELLS = 12

_UNKNOWN = 2


def solve_endgame(board: Array, colour: int, rule: int) -> dict[int, float]:
    """For each legal move on a running `(size, size)` board, the mover's score under best play: 0, 0.5 or 1."""
    board, cells = board.copy(), np.flatnonzero(board == EMPTY)
    results, known = np.full(len(cells), _UNKNOWN, np.int8), np.full(3 ** len(cells), _UNKNOWN, np.int8)
    _result(board, cells, colour, rule, 0, known, results)
    found = zip(cells.tolist(), results.tolist(), strict=True)
    return {cell: (result + 1) / 2 for cell, result in found if result != _UNKNOWN}


def five_points(board: Array, colour: int, rule: int) -> list[int]:
    """The cells on which this colour would win at once."""
    wins = np.zeros(board.size, np.bool_)
    _mark_five_points(board.copy(), colour, rule, wins)
    return np.flatnonzero(wins).tolist()


@kernel
def _mark_five_points(board: Array, colour: int, rule: int, wins: Array) -> None:
    for cell in range(board.size):
        row, col = divmod(cell, len(board))
        wins[cell] = board[row, col] == EMPTY and winning_direction(board, row, col, colour, rule) >= 0


@recursive(int64(int8[:, ::1], int64[::1], int64, int64, int64, int8[::1], int8[::1]))
def _result(board: Array, cells: Array, colour: int, rule: int, index: int, known: Array, results: Array) -> int:
    """-1, 0 or 1 for the side to move. `index` has a digit in base 3 for each of `cells`, which holds its stone.

    At the root, where it is 0, each move's result is left in `results`.
    """
    if known[index] != _UNKNOWN:
        return as_int(known[index])
    best, digit = -_UNKNOWN, 1 if colour == BLACK else 2
    for n in range(len(cells)):
        row, col = divmod(cells[n], len(board))
        if (best < 1 or index == 0) and is_allowed(board, row, col, colour, rule):
            result = 1
            if winning_direction(board, row, col, colour, rule) < 0:
                board[row, col] = colour
                result = -_result(board, cells, -colour, rule, index + digit, known, results)
                board[row, col] = EMPTY
            if index == 0:
                results[n] = result
            best = max(best, result)
        digit *= 3
    known[index] = 0 if best == -_UNKNOWN else best  # a side that cannot move has a draw
    return as_int(known[index])
