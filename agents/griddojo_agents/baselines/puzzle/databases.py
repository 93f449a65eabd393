"""Additive pattern databases: for a group of tiles, how many moves *of those tiles* bring them home.

An index packs the cells of a group's tiles, `bits` bits each and the first tile lowest. That wastes
entries, but a move changes the index by one addition. Groups share no tile, so their entries add up to a
lower bound on the whole solution.
"""

import itertools
import math
import zlib
from collections.abc import Callable, Iterator

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int, lowest_bit
from griddojo.core.jit import inline, kernel
from griddojo_agents.baselines.puzzle.store import load_tables

Group = tuple[int, ...]

UNREACHED = 255

_PARTITIONS: dict[tuple[int, int], tuple[Group, ...]] = {
    (4, 4): ((1, 5, 6, 9, 10, 13), (7, 8, 11, 12, 14, 15), (2, 3, 4)),
    (5, 5): (
        (1, 2, 6, 7),
        (3, 4, 8, 9),
        (5, 10, 15, 20),
        (11, 12, 16, 17),
        (13, 14, 18, 19),
        (21, 22, 23, 24),
    ),
}


def index_bits(cells: int) -> int:
    """The bits that one tile takes in an index."""
    return (cells - 1).bit_length()


def partition(rows: int, cols: int) -> tuple[Group, ...]:
    """The default groups. Other sizes are cut along a snake through two rows at a time, to keep groups compact."""
    if (rows, cols) in _PARTITIONS:
        return _PARTITIONS[rows, cols]
    cells = rows * cols
    size = 4 if cells <= 9 else 5 if cells <= 16 else 4 if cells <= 32 else 3 if cells < 64 else 1

    def along_snake(tile: int) -> tuple[int, int]:
        row, col = divmod(tile - 1, cols)
        return row // 2, -col if row // 2 % 2 else col

    tiles = sorted(range(1, cells), key=along_snake)
    return tuple(tuple(sorted(tiles[start : start + size])) for start in range(0, len(tiles), size))


def load_databases(rows: int, cols: int, groups: tuple[Group, ...]) -> tuple[Array, Array]:
    """The groups' tables end to end, and where each begins."""
    bounds = np.cumsum([0, *(1 << index_bits(rows * cols) * len(group) for group in groups)])

    def build(tables: Array, report: Callable[[float], None]) -> None:
        for group, (start, end) in zip(groups, itertools.pairwise(bounds), strict=True):
            for share in _build_table(group, rows, cols, tables[start:end]):
                report((start + share * (end - start)) / len(tables))

    name = f"puzzle-{rows}x{cols}-{zlib.crc32(repr(groups).encode()):08x}"
    return load_tables(name, int(bounds[-1]), f"{rows}x{cols} pattern databases", build), bounds[:-1]


def _build_table(group: Group, rows: int, cols: int, table: Array) -> Iterator[float]:
    """Fill `table` by breadth-first search from the goal. Yields the share that is done.

    Moves of other tiles are free, so a state is the group's cells and the *region* that the blank can roam.
    For each index, `seen` and the frontiers hold the union of such regions as a bit mask of cells.
    """
    cells, bits = rows * cols, index_bits(rows * cols)
    table[:] = UNREACHED
    if len(group) == 1:
        home_row, home_col = divmod(group[0] - 1, cols)
        table[:cells] = np.add.outer(abs(np.arange(rows) - home_row), abs(np.arange(cols) - home_col)).ravel()
        return
    seen, frontier, following = np.zeros((3, len(table)), np.uint16 if cells <= 16 else np.int64)
    inner_left = sum(1 << cell for cell in range(cells) if cell % cols)
    grid = (cols, (1 << cells) - 1, inner_left, inner_left >> 1)
    frontier[sum(tile - 1 << bits * slot for slot, tile in enumerate(group))] = 1 << cells - 1
    placements, depth, done = math.perm(cells, len(group)), 0, 0
    while (found := _expand_layer(grid, bits, len(group), depth, table, seen, frontier, following)) >= 0:
        frontier, following, depth, done = following, frontier, depth + 1, done + found
        yield done / placements


@inline
def _beside(grid: tuple[int, int, int, int], cells: int) -> int:
    """The cells next to any of `cells`. `grid` is the width, and masks of all, non-left and non-right cells."""
    cols, everywhere, not_left, not_right = grid
    return (cells << cols | cells >> cols | (cells & not_left) >> 1 | (cells & not_right) << 1) & everywhere


@kernel
def _expand_layer(
    grid: tuple[int, int, int, int],
    bits: int,
    tiles: int,
    depth: int,
    table: Array,
    seen: Array,
    frontier: Array,
    following: Array,
) -> int:
    """Enter `frontier` at `depth`, clear it, and fill `following`.

    Returns how many entries were new, or -1 if the frontier held nothing new at all.
    """
    found, expanded = 0, False
    for index in range(len(table)):
        if not frontier[index]:
            continue
        region = as_int(frontier[index]) & ~as_int(seen[index])
        frontier[index] = 0
        if not region:
            continue
        occupied, before = 0, 0
        for slot in range(tiles):
            occupied |= 1 << (index >> bits * slot & (1 << bits) - 1)
        while region != before:
            before, region = region, region | _beside(grid, region) & ~occupied
        if not seen[index]:
            table[index], found = depth, found + 1
        seen[index] |= region
        expanded = True
        for slot in range(tiles):
            cell = index >> bits * slot & (1 << bits) - 1
            targets = _beside(grid, 1 << cell) & region
            while targets:
                following[np.uint64(index + (lowest_bit(targets) - cell << bits * slot))] |= 1 << cell
                targets &= targets - 1
    return found if expanded else -1
