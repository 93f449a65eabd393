"""The 7-8 pattern databases of the 15-puzzle: tiles 1 to 8, and 9 to 15.

An entry is found by its *layout* and its *order*. The layout is the cells that the group's tiles are on,
together with the region that the blank is shut in, which makes the bound tighter than one that ignores the
blank. The order is which tile is which, in reading order, so only a vertical move changes it.

Moving a tile of the group changes its distance by exactly one. A search that knows the distance before the
move therefore needs only bit 1 of the distance after it, and that is all that an entry holds: 1.6 billion
entries take 200 MB. The build is a breadth-first search on bit sets, one row of bits a layout.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.threads import usable_cores
from griddojo.core.intrinsics import as_int, count_bits, fill_bytes, lowest_bit
from griddojo.core.jit import inline, kernel
from griddojo_agents.baselines.puzzle.heuristic import NOWHERE, neighbour_table
from griddojo_agents.baselines.puzzle.store import load_tables

GROUP_SIZES = (8, 7)
NEIGHBOURS = neighbour_table(4, 4)

_ROWS_PER_TASK = 512


class LargeTables(NamedTuple):
    """The 7-8 databases. The first axis of each array but `bits` is the group."""

    bits: Array  # int64: both groups' rows
    row_starts: Array  # int32 (2, 2**16, 16): the word where a layout's row begins, by its cells and the blank
    reorders: Array  # uint16 (2, 8, 8, 8!): the order after the tile at one place in it has moved to another
    goals: Array  # int64 (2,): the cells of the group's tiles on the solved board, as a mask


@inline
def shifted(occupied: int, source: int, target: int) -> tuple[int, int, int]:
    """The cells after a tile slides, and its places in reading order before and after."""
    after = occupied ^ 1 << source ^ 1 << target
    return after, count_bits(occupied & (1 << source) - 1), count_bits(after & (1 << target) - 1)


@kernel
def _number_layouts(tiles: int, first_word: int, words: int, row_starts: Array, layouts: Array) -> int:
    """Give each layout a row, and list its cells and its blank's region. Returns how many there are."""
    count = 0
    for occupied in range(1 << 16):
        unclaimed = 0xFFFF ^ occupied if count_bits(occupied) == tiles else 0
        while unclaimed:
            region, before = unclaimed & -unclaimed, 0
            while region != before:
                beside = region << 4 | region >> 4 | (region & 0xEEEE) >> 1 | (region & 0x7777) << 1
                before, region = region, region | beside & unclaimed
            for cell in range(16):
                if region >> cell & 1:
                    row_starts[occupied, cell] = first_word + count * words
            layouts[count, 0], layouts[count, 1] = occupied, region
            count, unclaimed = count + 1, unclaimed ^ region
    return count


def _reorders(tiles: int) -> Array:
    """Orders are numbered as `itertools.permutations` lists them."""
    orders, weights = np.array(list(itertools.permutations(range(tiles)))), tiles ** np.arange(tiles)[::-1]
    table = np.zeros((8, 8, math.factorial(8)), np.uint16)
    for source, target in itertools.product(range(tiles), repeat=2):
        if abs(source - target) <= 3:
            places = [place for place in range(tiles) if place != source]
            places.insert(target, source)
            table[source, target, : len(orders)] = np.searchsorted(orders @ weights, orders[:, places] @ weights)
    return table


@kernel
def _advance(
    t: LargeTables, group: int, layouts: Array, words: int, frontier: Array, following: Array, seen: Array
) -> int:
    """Fill these layouts' rows of `following` with the new entries next to `frontier`, and return their number.

    Each row is written from its neighbours and by one thread alone.
    """
    found = 0
    for layout in layouts:
        occupied, region = layout[0], layout[1]
        start = t.row_starts[group, occupied, lowest_bit(region)]
        row, known = following[start : start + words], seen[start : start + words]
        fill_bytes(row, 0)
        for blank in range(16):
            for cell in NEIGHBOURS[blank]:
                if not region >> blank & 1 or cell == NOWHERE or not occupied >> cell & 1:
                    continue
                after, source, target = shifted(occupied, as_int(cell), blank)
                theirs, reorder = frontier[t.row_starts[group, after, cell] :], t.reorders[group, target, source]
                if source == target:
                    for word in range(words):
                        row[word] |= theirs[word]
                    continue
                for word in range(words):
                    bits = theirs[word]
                    while bits:
                        order = reorder[np.uint64(64 * word + lowest_bit(bits))]
                        row[np.uint64(order >> 6)] |= 1 << (order & 63)
                        bits &= bits - 1
        for word in range(words):
            row[word] &= ~known[word]
            known[word] |= row[word]
            found += count_bits(row[word])
    return found


def _build_group(t: LargeTables, group: int, layouts: Array, words: int) -> Iterator[int]:
    """Yields the number of entries at each distance."""
    frontier, following, seen = (np.zeros(len(t.bits), np.int64) for _ in range(3))
    goal = t.row_starts[group, t.goals[group], 15]
    frontier[goal] = seen[goal] = 1
    first = t.row_starts[group, layouts[0, 0], 15]
    rows, tasks = slice(first, first + words * len(layouts)), np.array_split(layouts, len(layouts) // _ROWS_PER_TASK)
    with ThreadPoolExecutor(usable_cores()) as pool:
        for distance in itertools.count(1):
            advance = functools.partial(
                _advance, t, group, words=words, frontier=frontier, following=following, seen=seen
            )
            if not (found := sum(pool.map(advance, tasks))):
                return
            if distance & 2:
                t.bits[rows] |= following[rows]
            frontier, following = following, frontier
            yield found


@functools.cache
def load_large_tables() -> LargeTables:
    """The 7-8 databases, which are built on first use."""
    row_starts, groups, length = np.zeros((2, 1 << 16, 16), np.int32), [], 0
    for group, tiles in enumerate(GROUP_SIZES):
        words, layouts = -(-math.factorial(tiles) // 64), np.empty((1 << 16, 2), np.int64)
        count = _number_layouts(tiles, length, words, row_starts[group], layouts)
        groups.append((layouts[:count], words))
        length += count * words
    reorders = np.stack([_reorders(tiles) for tiles in GROUP_SIZES])
    tables = LargeTables(np.empty(0, np.int64), row_starts, reorders, np.array([0x00FF, 0x7F00]))

    def build(data: Array, report: Callable[[float], None]) -> None:
        done = 0
        for group, (layouts, words) in enumerate(groups):
            for found in _build_group(tables._replace(bits=data.view(np.int64)), group, layouts, words):
                done += found
                report(done / (64 * length))

    return tables._replace(
        bits=load_tables("puzzle-4x4-7-8", 8 * length, "7-8 pattern databases", build).view(np.int64)
    )
