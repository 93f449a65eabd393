"""The length of the shortest solution of every board of a small puzzle, in a table indexed by the board's rank."""

import functools
import math

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int, copy_into, count_bits, scratch
from griddojo.core.jit import inline, kernel
from griddojo.puzzle.rules import find_blank, legal_moves, slide

MAX_CELLS = 9
#: Stands for an unsolvable board, and for a move that is not legal.
UNREACHED = 255


def distances_around(boards: Array, rows: int, cols: int) -> tuple[Array, Array]:
    """For flat int8 boards: each one's distance from the goal, and the `(boards, 4)` distances after each move."""
    found = np.full((len(boards), 5), UNREACHED, np.uint8)
    _look_around(_distance_table(rows, cols), np.array(boards), rows, cols, found)
    return found[:, 4], found[:, :4]


@functools.cache
def _distance_table(rows: int, cols: int) -> Array:
    table = np.full(math.factorial(rows * cols), UNREACHED, np.uint8)
    queue = np.empty((len(table) // 2 + 1, rows * cols), np.int8)
    queue[0] = np.roll(np.arange(rows * cols), -1)
    _search_from_goal(queue, rows, cols, table)
    return table


@inline
def _rank(board: Array) -> int:
    """The board's place among all permutations, in lexicographic order."""
    rank, unused = 0, (1 << len(board)) - 1
    for cell in range(len(board)):
        tile = 1 << as_int(board[cell])
        rank, unused = rank * (len(board) - cell) + count_bits(unused & tile - 1), unused ^ tile
    return rank


@kernel
def _search_from_goal(queue: Array, rows: int, cols: int, table: Array) -> None:
    table[_rank(queue[0])], head, tail = 0, 0, 1
    while head < tail:
        blank, distance = find_blank(queue[head]), table[_rank(queue[head])]
        for move in range(4):
            if legal_moves(blank, rows, cols) >> move & 1:
                copy_into(queue[tail], queue[head])
                slide(queue[tail], blank, move, cols)
                rank = _rank(queue[tail])
                if table[rank] == UNREACHED:
                    table[rank], tail = distance + 1, tail + 1
        head += 1


@kernel
def _look_around(table: Array, boards: Array, rows: int, cols: int, found: Array) -> None:
    after = scratch(MAX_CELLS, np.int8)[: rows * cols]
    for i in range(len(boards)):
        blank, found[i, 4] = find_blank(boards[i]), table[_rank(boards[i])]
        for move in range(4):
            if legal_moves(blank, rows, cols) >> move & 1:
                copy_into(after, boards[i])
                slide(after, blank, move, cols)
                found[i, move] = table[_rank(after)]
