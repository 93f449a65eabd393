"""The lower bound that A*, IDA* and the beam use, kept up to date move by move.

A square board is looked up twice, as it is and reflected in its diagonal, and the higher sum counts. The
two ways of looking are *views*. On other boards the second view repeats the first.
"""

import functools
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int
from griddojo.core.jit import inline
from griddojo.puzzle.rules import BLANK, DOWN, LEFT, RIGHT, UP
from griddojo_agents.baselines.puzzle.databases import index_bits, load_databases, partition

MAX_SLOTS = 200
NOWHERE = 255


class Heuristic(NamedTuple):
    """Pattern databases. A search keeps one index into `tables` for each *slot*: a group of tiles in a view."""

    tables: Array  # uint8
    starts: Array  # int64 (slots,): where each slot's table begins
    slots: Array  # uint8 (cells, 2): the slot of each tile in each view
    terms: Array  # uint32 (cells, cells, 2): what a tile on a cell adds to that slot's index
    neighbours: Array  # uint8 (cells, 4): where each move takes the blank, or NOWHERE


@functools.cache
def make_heuristic(rows: int, cols: int) -> Heuristic:
    """The default pattern databases for this size, which are built on first use."""
    cells, groups = rows * cols, partition(rows, cols)
    grid = np.arange(cells).reshape(rows, cols)
    slots, terms = np.zeros((cells, 2), np.uint8), np.zeros((cells, cells, 2), np.uint32)
    for view, image in enumerate((grid.ravel(), (grid.T if rows == cols else grid).ravel())):
        for number, group in enumerate(groups):
            for place, member in enumerate(group):
                tile = image[member - 1] + 1
                slots[tile, view] = view * len(groups) + number
                terms[tile, :, view] = image << index_bits(cells) * place
    tables, starts = load_databases(rows, cols, groups)
    return Heuristic(tables, np.tile(starts, 2), slots, terms, neighbour_table(rows, cols))


def neighbour_table(rows: int, cols: int) -> Array:
    """For each cell and each move, the blank's next cell, or NOWHERE."""
    grid, neighbours = np.arange(rows * cols).reshape(rows, cols), np.full((rows, cols, 4), NOWHERE, np.uint8)
    neighbours[1:, :, UP], neighbours[:-1, :, DOWN] = grid[:-1], grid[1:]
    neighbours[:, 1:, LEFT], neighbours[:, :-1, RIGHT] = grid[:, :-1], grid[:, 1:]
    return neighbours.reshape(rows * cols, 4)


@inline
def look_up(h: Heuristic, board: Array, indices: Array) -> tuple[int, int]:
    """Set `indices` from scratch. Returns each view's sum."""
    for slot in range(len(h.starts)):
        indices[slot] = h.starts[slot]
    for cell in range(len(board)):
        tile = board[cell]
        if tile != BLANK:
            for view in range(2):
                indices[h.slots[tile, view]] += h.terms[tile, cell, view]
    plain = reflected = 0
    groups = len(h.starts) // 2
    for slot in range(groups):
        plain += h.tables[indices[slot]]
        reflected += h.tables[indices[groups + slot]]
    return plain, reflected


@inline
def moved_index(h: Heuristic, indices: Array, view: int, tile: int, source: int, target: int) -> np.uint64:
    """The index of a tile's slot after it has slid from `source` to `target`."""
    return indices[h.slots[tile, view]] - h.terms[tile, source, view] + h.terms[tile, target, view]


@inline
def estimate_change(h: Heuristic, indices: Array, view: int, tile: int, source: int, target: int) -> int:
    """How one view's sum would change if a tile slid from `source` to `target`."""
    after = h.tables[moved_index(h, indices, view, tile, source, target)]
    return as_int(after) - as_int(h.tables[indices[h.slots[tile, view]]])
