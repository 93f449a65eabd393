"""How the features of a `Links` network are wired on one board: its tiles, their pairs of twins, and its links.

`networks/tiles/links.py` says what each step means, and does the same for a whole batch in torch.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_int, count_bits, fill_bytes, scratch
from griddojo.core.jit import inline, subroutine

TILE_PLANE, SELECTED_PLANE, FIRST_KIND_PLANE = range(3)
TWINS = 3  # a tile is paired with this many twins before it in reading order, and as many after it
REACH = math.comb(TWINS + 1, 2) - 1  # how far from a link, in the list of pairs, the rest of its kind is looked for
NEAR = (-2, -1, 1, 2)  # the rows, counted from each of a link's tiles, whose kinds are compared
PARTS = 5  # of the column of a link's tile: high above it, just above, the tile, just below, and far below

#: The shapes of the tables in which a pair looks up its geometry.
TABLES = (
    (2, 5, 5, 4, 4),
    (2, 5, 5, 4, 4),
    (4, 3, 2, 2, 4, 4),
    (2, 3, 5, 4, 4),
    (3, 4, 4, 3, 3),
    (4, 3, 3, 2, 2),
    (2, 2, 18, 18),
)
STARTS = (0, *itertools.accumulate(map(math.prod, TABLES)))

#: The lists of wires, by what they add to what. Each wire counts its two ends in *slots* of a tile's width.
LOOK_UP, TO_SIDES, TO_OWN, TO_KINDS, FROM_KINDS, TO_BOARD, FROM_PAIRS, FROM_TILES, FROM_SIDES, LISTS = range(10)
#: Where a link's inputs start, in slots. A pair takes two.
_PAIR, _REST, _COLUMNS, _FACING, MATCHES, SLOTS = itertools.accumulate((0, 2, 2, 2 * PARTS, 4, 1))

_CELL, _ROW, _COL, _ABOVE, _HOLDS, _FIELDS = range(6)  # of a tile
_MOST_LINES, _MOST_KINDS = 34, 128


class Wiring(NamedTuple):
    """Room for one board. A *place* is a cell of the turned board, with a rim of empty ones that `NEAR` can reach."""

    cells: Array  # (rows, cols): the action of each cell of the turned board
    seen: Array  # int8 (cells,): each cell's kind, before the turn
    kinds: Array  # int32 (places), and 0 where there is no tile
    numbers: Array  # int32 (places): the tile there
    tiles: Array  # int32 (tiles, _FIELDS), in order of kind and cell
    pairs: Array  # int32 (pairs, 2): the lower and the higher tile
    links: Array  # int32 (links, 3): the two actions, and a bit for each of the matches
    wires: Array  # int32 (LISTS, any, 2): a target and a source
    lengths: Array  # int64 (LISTS,)


class Counts(NamedTuple):
    """What a board has."""

    tiles: int
    offered: int
    kinds: int
    pairs: int
    links: int


def new_wiring(cells: Array) -> Wiring:
    """For a board whose turned form has these actions."""
    (rows, cols), pairs = cells.shape, TWINS * cells.size
    places, wires = (rows + 2 * NEAR[-1], cols), pairs * max(2 * rows, 2 * REACH + 1)
    shapes = places, places, (cells.size, _FIELDS), (pairs, 2), (pairs, 3), (LISTS, wires, 2)
    arrays = (np.empty(shape, np.int32) for shape in shapes)
    return Wiring._make([cells, np.empty(cells.size, np.int8), *arrays, np.empty(LISTS, np.int64)])


@inline
def _connect(wiring: Wiring, which: int, target: int, source: int) -> None:
    at = np.uint64(wiring.lengths[which])
    wiring.wires[which, at, 0], wiring.wires[which, at, 1] = target, source
    wiring.lengths[which] += 1


@inline
def _kind_at(wiring: Wiring, row: int, col: int) -> int:
    return wiring.kinds[np.uint64(row + NEAR[-1]), np.uint64(col)]


@inline
def _tile_at(wiring: Wiring, row: int, col: int) -> int:
    return wiring.numbers[np.uint64(row + NEAR[-1]), np.uint64(col)]


@inline
def _mark(planes: Array, mask: Array, cell: int) -> int:
    """2 for the selected tile, 1 for another that is offered, and else 0."""
    return 2 if planes[SELECTED_PLANE, cell] else as_int(mask[cell])


@inline
def _list_tiles(wiring: Wiring, planes: Array, mask: Array, kinds: int, ends: Array, lines: Array, tops: Array) -> None:
    """Also writes where each kind's tiles end, a bit for each tile in its row's line, and the columns' heights.

    `tops` starts with an empty column.
    """
    (rows, cols), seen, tiles = wiring.cells.shape, wiring.seen, wiring.tiles
    fill_bytes(seen, 0)
    for kind in range(kinds):
        plane = planes[FIRST_KIND_PLANE + kind]
        for cell in range(len(seen)):
            seen[cell] = np.int8(kind + 1) if plane[cell] else seen[cell]
    sizes, held = scratch(_MOST_KINDS, np.int64), scratch(_MOST_LINES, np.int64)
    for array in (sizes, held, lines, tops):
        fill_bytes(array, 0)
    fill_bytes(wiring.kinds, 0)
    for kind in seen:
        sizes[kind] += 1
    ends[0] = ends[1] = 0
    for kind in range(1, kinds):
        ends[kind + 1] = ends[kind] + sizes[kind]
    for row in range(rows):
        for col in range(cols):
            cell = wiring.cells[row, col]
            kind = seen[cell]
            if kind:
                tile, is_held = ends[kind], as_int(_mark(planes, mask, cell) == 0)
                wiring.kinds[row + NEAR[-1], col], wiring.numbers[row + NEAR[-1], col] = kind, tile
                tiles[tile, _CELL], tiles[tile, _ROW], tiles[tile, _COL] = cell, row, col
                tiles[tile, _ABOVE], tiles[tile, _HOLDS] = tops[col + 1], 2 * held[col] + is_held
                ends[kind], tops[col + 1], held[col] = tile + 1, tops[col + 1] + 1, held[col] + is_held
                lines[row] |= 1 << col
    for tile in range(ends[kinds]):  # now that the held tiles of each column are counted
        above, is_held = tiles[tile, _HOLDS] >> 1, tiles[tile, _HOLDS] & 1
        tiles[tile, _HOLDS] = (is_held * 3 + min(above, 2)) * 3 + min(held[tiles[tile, _COL]] - above - is_held, 2)


@inline
def _describe(tile: Array, twin: Array, rows: int, lines: Array, tops: Array) -> tuple[int, ...]:
    """A tile's level, its gaps towards its twin and away, its walls and those under them, and the tiles beside it."""
    row, col, other = as_int(tile[_ROW]), as_int(tile[_COL]), as_int(twin[_COL])
    level, line, inside = rows - 1 - row, lines[row], -2 << min(col, other) & ~(-1 << max(col, other))
    left, right = min(max(tops[col] - level, -1), 2) + 1, min(max(tops[col + 2] - level, -1), 2) + 1
    towards = right if 4 * (other - col) + left - right > 0 else left
    walls, under = count_bits(line & inside), count_bits(lines[row + min(level, 1)] & inside)
    to_left, to_right = count_bits(line & ~(-1 << col)), count_bits(line >> col + 1)
    return min(level, 3), towards, left + right - towards, min(walls, 3), min(under, 2), to_left, to_right


@inline
def _look_up(wiring: Wiring, pair: int, many: int, is_second_click: int, lines: Array, tops: Array) -> None:
    low, high, rows = wiring.tiles[wiring.pairs[pair, 0]], wiring.tiles[wiring.pairs[pair, 1]], len(wiring.cells)
    level, towards, away, walls, under, to_left, to_right = _describe(low, high, rows, lines, tops)
    level2, towards2, away2, walls2, under2, to_left2, to_right2 = _describe(high, low, rows, lines, tops)
    above, above2, apart, up = low[_ABOVE], high[_ABOVE], abs(low[_COL] - high[_COL]), low[_ROW] - high[_ROW]
    covered, to_edge = min(above, 1) * 2 + min(above2, 1), min(to_left + to_left2, to_right + to_right2, 4)
    chosen = (
        (((many * 5 + min(above, 4)) * 5 + min(above2, 4)) * 4 + level) * 4 + level2,
        (((many * 5 + min(apart, 4)) * 5 + min(up, 4)) * 4 + min(above, 3)) * 4 + min(above2, 3),
        (((min(apart, 3) * 3 + min(up, 2)) * 4 + covered) * 4 + towards) * 4 + towards2,
        (((many * 3 + min(apart, 2)) * 5 + to_edge) * 4 + away) * 4 + away2,
        (((min(up, 2) * 4 + walls) * 4 + walls2) * 3 + min(above, 2)) * 3 + min(above2, 2),
        ((min(up, 3) * 3 + under) * 3 + under2) * 4 + covered,
        ((many * 2 + is_second_click) * 18 + low[_HOLDS]) * 18 + high[_HOLDS],
    )
    for table in range(len(chosen)):
        _connect(wiring, LOOK_UP, 2 * pair, 2 * (STARTS[table] + chosen[table]))


@inline
def _wire_end(wiring: Wiring, link: int, end: int, tile: Array, tops: Array) -> None:
    """The tiles in the column of one of a link's tiles, and those that face its top."""
    (rows, cols), col = wiring.cells.shape, as_int(tile[_COL])
    for row in range(rows):
        if _kind_at(wiring, row, col):
            part = min(max(row - tile[_ROW], -2), 2) + 2
            _connect(wiring, FROM_TILES, SLOTS * link + _COLUMNS + PARTS * end + part, _tile_at(wiring, row, col))
    for line in range(2):
        for side in range(2):
            row, step = rows - tops[col + 1] + line, 1 - 2 * side
            other = col + step
            while 0 <= other < cols and not _kind_at(wiring, row, other):
                other += step
            if 0 <= other < cols:
                source = 2 * _tile_at(wiring, row, other) + side
                _connect(wiring, FROM_SIDES, SLOTS * link + _FACING + 2 * end + line, source)


@inline
def _wire_link(wiring: Wiring, link: int, pair: int, first: int, last: int, tops: Array) -> None:
    """The pairs of its kind are those from `first` up to, but without, `last`."""
    one, two, matches = wiring.pairs[pair, 0], wiring.pairs[pair, 1], 0
    low, high = wiring.tiles[one], wiring.tiles[two]
    _connect(wiring, FROM_PAIRS, SLOTS * link + _PAIR, 2 * pair)
    for other in range(max(first, pair - REACH), min(last, pair + REACH + 1)):
        if wiring.pairs[other, 0] not in (one, two) and wiring.pairs[other, 1] not in (one, two):
            _connect(wiring, FROM_PAIRS, SLOTS * link + _REST, 2 * other)
    for end in range(2):
        _wire_end(wiring, link, end, wiring.tiles[wiring.pairs[pair, end]], tops)
    for bit in range(len(NEAR) ** 2):
        kind = _kind_at(wiring, low[_ROW] + NEAR[bit // len(NEAR)], low[_COL])
        matches |= (kind != 0 and kind == _kind_at(wiring, high[_ROW] + NEAR[bit % len(NEAR)], high[_COL])) << bit
    wiring.links[link, 0], wiring.links[link, 1], wiring.links[link, 2] = low[_CELL], high[_CELL], matches


@subroutine
def wire(wiring: Wiring, planes: Array, mask: Array, kinds: int) -> Counts:
    """Fill in the wiring for `(planes, cells)` and a bool mask."""
    ends, lines = scratch(_MOST_KINDS, np.int64), scratch(_MOST_LINES, np.int64)
    tops, tiles = scratch(_MOST_LINES, np.int64), wiring.tiles
    _list_tiles(wiring, planes, mask, kinds, ends, lines, tops)
    fill_bytes(wiring.lengths, 0)
    is_second_click, offered, present, pairs, links = as_int(0), 0, as_int(0), as_int(0), as_int(0)
    for tile in range(ends[kinds]):
        mark = _mark(planes, mask, tiles[tile, _CELL])
        is_second_click, offered = is_second_click | mark >> 1, offered + (mark & 1)
    for kind in range(kinds):
        start, stop, first = ends[kind], ends[kind + 1], pairs
        for tile in range(start, stop):
            _connect(wiring, FROM_KINDS, tile, present)
            _connect(wiring, TO_BOARD, as_int(0), tile)
            for twin in range(tile + 1, min(tile + 1 + TWINS, stop)):
                is_lower = tiles[tile, _ROW] == tiles[twin, _ROW] and tiles[tile, _ABOVE] > tiles[twin, _ABOVE]
                wiring.pairs[pairs, 1 - is_lower], wiring.pairs[pairs, as_int(is_lower)] = tile, twin
                _look_up(wiring, pairs, as_int(stop - start > 2), is_second_click, lines, tops)
                _connect(wiring, TO_KINDS, 2 * present, 2 * pairs)
                for end in range(2):
                    own, other = as_int(wiring.pairs[pairs, end]), wiring.pairs[pairs, 1 - end]
                    _connect(wiring, TO_OWN, own, 2 * pairs + end)
                    across = tiles[other, _COL] - tiles[own, _COL]
                    if across:
                        _connect(wiring, TO_SIDES, 2 * own + (across > 0), 2 * pairs + end)
                pairs += 1
        for pair in range(first, pairs):
            low, high = tiles[wiring.pairs[pair, 0], _CELL], tiles[wiring.pairs[pair, 1], _CELL]
            if _mark(planes, mask, low) * _mark(planes, mask, high) > is_second_click:
                _wire_link(wiring, links, pair, first, pairs, tops)
                links += 1
        present += stop > start
    return Counts(ends[kinds], offered, present, pairs, links)
