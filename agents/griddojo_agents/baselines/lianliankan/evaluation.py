"""Estimates how likely a board is to be cleared, from where each tile lies in relation to its twins.

Each two tiles of a kind choose a row in each of six tables, by their geometry. A kind's rows are added up and
rectified, the kinds are added up, and a small hidden layer turns that into the log-odds of clearing the board.
`scripts/fitting/lianliankan.py` fits the weights, to LianliankanHard-v0.
"""

import functools
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import keep_scalar, vector_at
from griddojo.core.intrinsics import as_int, copy_into, count_bits, fill_bytes, flatten, lowest_bit, scratch
from griddojo.core.jit import inline, subroutine
from griddojo.lianliankan.rules import FIRST, MAX_KINDS, MAX_SIDE

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
WIDTH, HIDDEN = 16, 32
#: The hidden layer has a bias for each number of pairs left, up to one less than this.
STAGES = 73

# The shapes of the tables. `_write_rows` names their indices.
_TABLES = ((4, 5, 5, 4, 4), (2, 5, 5, 4, 4), (4, 3, 3, 3, 3, 3), (2, 3, 5, 3, 3), (3, 4, 4, 3, 3), (2, 18, 18))
_STARTS = tuple(sum(map(math.prod, _TABLES[:table])) for table in range(len(_TABLES)))
TABLE_ROWS = sum(map(math.prod, _TABLES))

_TWINS = 4  # further tiles of a kind are not looked at
_ROWS_A_PAIR = len(_TABLES)
MOST_ROWS_A_KIND = _ROWS_A_PAIR * math.comb(_TWINS, 2)
_KIND_SLOTS, _PADDED_SIDE = MAX_KINDS + 1, MAX_SIDE + 2
_MOST_ROWS, _MOST_TILES = MOST_ROWS_A_KIND * MAX_KINDS, _KIND_SLOTS * _TWINS

# A tile is described by one word, with a byte for each of these. Of two tiles, the lower has the greater word.
# A gap is how many tiles the next column must lose before it no longer hides the tile. _HELD says whether the tile
# has no link, and how many such tiles are above and below it.
_COL, _LEFT_GAP, _RIGHT_GAP, _HELD, _ABOVE, _ROW = range(0, 48, 8)
_IS_HELD = 9


class Weights(NamedTuple):
    """The evaluation's weights, all float32."""

    tables: Array  # (TABLE_ROWS, WIDTH)
    hidden: Array  # (WIDTH, HIDDEN)
    stages: Array  # (STAGES, HIDDEN + 1): the biases of the hidden layer, and last that of the output
    output: Array  # (HIDDEN,)


@functools.cache
def shipped_weights() -> Weights:
    """The weights in the package."""
    with np.load(WEIGHTS_PATH) as arrays:
        return Weights(*(arrays[name].astype(np.float32) for name in Weights._fields))


@intrinsic
def _add_row(typing: Any, sums: Any, tables: Any, row: Any) -> Any:
    """`sums += tables[row]`, as one vector."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into = vector_at(context, builder, sums, args[0], args[2].type(0), WIDTH)
        added = vector_at(context, builder, tables, args[1], builder.mul(args[2], args[2].type(WIDTH)), WIDTH)
        builder.store(builder.fadd(builder.load(into, align=4), builder.load(added, align=4)), into, align=4)
        return context.get_dummy_value()

    return types.void(sums, tables, types.intp), generate


@inline
def _field(tile: int, shift: int) -> int:
    return tile >> shift & 255


@inline
def _between(first: int, last: int) -> int:
    """The bits of a line for the indices from `first` up to, but without, `last`."""
    return -1 << FIRST + first & ~(-1 << FIRST + last)


@inline
def _describe_tiles(board: Array, lines: Array, linkable: Array, counts: Array, tiles: Array) -> None:
    """Count each kind's tiles, and write their words."""
    rows, cols = board.shape
    kinds, heights = flatten(board), scratch(_PADDED_SIDE, np.int64)
    heights[0] = heights[cols + 1] = 0
    for col in range(cols):
        heights[col + 1] = count_bits(~lines[rows + col] & _between(0, rows))
    fill_bytes(counts, 0)
    for col in range(cols):
        left, right, occupied = heights[col], heights[col + 2], (~lines[rows + col] & _between(0, rows)) >> FIRST
        above, held_above, held_below = 0, 0, heights[col + 1]
        for row in range(rows):
            keep_scalar()
            held_below -= linkable[np.uint64(row * cols + col)]
        while occupied:
            row = lowest_bit(occupied)
            cell, level = np.uint64(row * cols + col), rows - 1 - row
            kind, is_held = np.uint8(kinds[cell]), 1 - as_int(linkable[cell])
            held_below -= is_held
            held = is_held * _IS_HELD + min(held_above, 2) * 3 + min(held_below, 2)
            gaps = min(max(left - level, 0), 2) << _LEFT_GAP | min(max(right - level, 0), 2) << _RIGHT_GAP
            slot = min(as_int(counts[kind]), _TWINS - 1)
            tiles[np.uint64(as_int(kind) * _TWINS + slot)] = row << _ROW | above << _ABOVE | held << _HELD | gaps | col
            counts[kind] = slot + 1
            above, held_above, occupied = above + 1, held_above + is_held, occupied & occupied - 1


@inline
def _gaps(tile: int, across: int) -> tuple[int, int]:
    """The gaps of a tile whose twin is `across` columns to the right: towards that twin, and away from it."""
    left, right = _field(tile, _LEFT_GAP), _field(tile, _RIGHT_GAP)
    towards = right if 4 * across + left - right > 0 else left
    return towards, left + right - towards


@inline
def _write_rows(lines: Array, rows: int, cols: int, low: int, high: int, many: int, chosen: Array, at: int) -> None:
    """Write the row that two twins choose in each table, from `chosen[at]` on.

    `low` is not above `high`, and `many` says whether their kind has more than these two tiles.
    """
    row, col, above, held = _field(low, _ROW), _field(low, _COL), _field(low, _ABOVE), _field(low, _HELD)
    other_row, other_col, other_above = _field(high, _ROW), _field(high, _COL), _field(high, _ABOVE)
    other_held, apart, up, level = _field(high, _HELD), abs(col - other_col), row - other_row, rows - 1 - row
    (towards, away), (other_towards, other_away) = _gaps(low, other_col - col), _gaps(high, col - other_col)
    line, other_line = ~lines[np.uint64(row)], ~lines[np.uint64(other_row)]
    inside = _between(min(col, other_col) + 1, max(col, other_col))
    to_left = count_bits(line & _between(0, col)) + count_bits(other_line & _between(0, other_col))
    to_right = count_bits(line & _between(col + 1, cols)) + count_bits(other_line & _between(other_col + 1, cols))
    covers = min(above, 2) * 3 + min(other_above, 2)

    ends = ((many * 2 + (max(held, other_held) < _IS_HELD)) * 5 + min(above, 4)) * 5 + min(other_above, 4)
    offset = (((many * 5 + min(apart, 4)) * 5 + min(up, 4)) * 4 + min(above, 3)) * 4 + min(other_above, 3)
    facing = (((min(apart, 3) * 3 + min(up, 2)) * 9 + covers) * 3 + towards) * 3 + other_towards
    outside = (((many * 3 + min(apart, 2)) * 5 + min(to_left, to_right, 4)) * 3 + away) * 3 + other_away
    walls = (min(up, 2) * 4 + min(count_bits(line & inside), 3)) * 4 + min(count_bits(other_line & inside), 3)
    chosen[np.uint64(at)] = _STARTS[0] + (ends * 4 + min(level, 3)) * 4 + min(level + up, 3)
    chosen[np.uint64(at + 1)] = _STARTS[1] + offset
    chosen[np.uint64(at + 2)] = _STARTS[2] + facing
    chosen[np.uint64(at + 3)] = _STARTS[3] + outside
    chosen[np.uint64(at + 4)] = _STARTS[4] + walls * 9 + covers
    chosen[np.uint64(at + 5)] = _STARTS[5] + (many * 18 + held) * 18 + other_held


@subroutine
def choose_rows(board: Array, lines: Array, linkable: Array, chosen: Array, ends: Array) -> None:
    """List the table rows of a board in `chosen`, kind by kind, and where each kind's rows end in `ends`.

    `linkable` marks the tiles that have a link. `ends` has an entry for each kind, from kind 1 on.
    """
    rows, cols = board.shape
    counts, tiles = scratch(_KIND_SLOTS, np.int8), scratch(_MOST_TILES, np.int64)
    _describe_tiles(board, lines, linkable, counts, tiles)
    end = 0
    for kind in range(1, len(ends) + 1):
        count = as_int(counts[kind])
        for second in range(1, count):
            for first in range(second):
                keep_scalar()
                tile, twin = tiles[np.uint64(kind * _TWINS + first)], tiles[np.uint64(kind * _TWINS + second)]
                _write_rows(lines, rows, cols, max(tile, twin), min(tile, twin), as_int(count > 2), chosen, end)
                end += _ROWS_A_PAIR
        ends[kind - 1] = end


@subroutine
def log_odds(weights: Weights, board: Array, lines: Array, linkable: Array, kinds: int, pairs: int) -> float:
    """The log-odds of clearing a board that has a link, with `pairs` pairs of kinds up to `kinds`."""
    chosen, ends = scratch(_MOST_ROWS, np.uint16), scratch(MAX_KINDS, np.int64)[:kinds]
    choose_rows(board, lines, linkable, chosen, ends)
    return log_odds_of_rows(weights, chosen, ends, pairs)


@subroutine
def log_odds_of_rows(weights: Weights, chosen: Array, ends: Array, pairs: int) -> float:
    """`log_odds`, from what `choose_rows` has listed."""
    total, sums, start = scratch(WIDTH, np.float32), scratch(WIDTH, np.float32), 0
    fill_bytes(total, 0)
    for end in ends:
        if end > start:
            fill_bytes(sums, 0)
            for row in chosen[start:end]:
                _add_row(sums, weights.tables, as_int(row))
            for unit in range(WIDTH):
                total[unit] += max(sums[unit], np.float32(0))
        start = end
    biases, hidden = weights.stages[min(pairs, STAGES - 1)], scratch(HIDDEN, np.float32)
    copy_into(hidden, biases[:HIDDEN])
    for source in range(WIDTH):
        for unit in range(len(weights.output)):
            hidden[unit] += weights.hidden[source, unit] * total[source]
    result = biases[HIDDEN]
    for unit in range(HIDDEN):
        result += weights.output[unit] * max(hidden[unit], np.float32(0))
    return result
