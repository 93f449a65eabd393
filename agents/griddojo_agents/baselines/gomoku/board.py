"""The engine's memory, and a board in it whose patterns and threats follow each stone.

All of it is one record, so that kernels pass a single pointer and every array has a size known at compile
time. A cell is `row * STRIDE + col`. A *side* is 0 for Black and 1 for White. Each line of the board is
an int64 with two bits a cell as in a pattern key, starting at bit `2 * _EDGE`. Cells that are occupied or off
the board have shape and info 0.
"""

from typing import Any, TypeAlias

import numba
import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import as_grid, as_int, copy_into, fill_bytes, lowest_bit
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.core.simd import SCAN, at_least
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, RENJU, is_forbidden
from griddojo_agents.baselines.gomoku.lanes import LANES, exchange_rows
from griddojo_agents.baselines.gomoku.patterns import (
    CODE_MASK,
    CODES,
    DOUBLE_THREE,
    FIVE,
    MAX_KEYS,
    SUSPECT,
    THREAT_SHIFT,
)
from griddojo_agents.baselines.gomoku.tuning import Tuning

STRIDE = 32
CELLS = STRIDE * (MAX_SIZE + 1)
CELL_MASK = 1023
NO_CELL = CELLS - 1
STEPS = (1, STRIDE, STRIDE + 1, STRIDE - 1)
MAX_PLY = 256
HIDDEN = LANES // 2

_EDGE = 5
_MAX_CHANGES = 8 * _EDGE + 1
_EVERY_CELL = 0x1555555555555555

#: `tally` counts a side's cells for each threat from DOUBLE_THREE up, in ten bits each.
_TALLY_BITS = 10
_TALLY_UNITS = np.array([1 << _TALLY_BITS * (t - DOUBLE_THREE) if DOUBLE_THREE <= t <= FIVE else 0 for t in range(16)])
_ZOBRIST = np.random.PCG64(5).random_raw((2, CELL_MASK + 1)).view(np.int64)

MEMORY = np.dtype(
    [
        # Fixed for a rule: see `patterns` and `weights`. The first two are kept on 64-byte boundaries.
        ("features", "i2", (CODES, LANES)),
        ("sums", "i2", (MAX_PLY + 1, 2, LANES)),  # by height and side; valid up to `summed`
        ("bias", "i4", HIDDEN),
        ("output", "i4", HIDDEN),
        ("urges", "i2", (CODES, 2)),
        ("nearness", "i2", (2, 2 * CELLS)),
        ("patterns", "u1", MAX_KEYS),
        ("info_of_shape", "u2", (2, 1 << 16)),
        ("size", "i8"),
        ("rule", "i8"),
        ("reach", "i8"),
        # The position
        ("grid", "i1", MAX_SIZE**2),  # as the rules want it
        ("lines", "i8", (4, 64)),
        ("shapes", "u4", CELLS),  # Black's in the low half
        ("info", "u2", (2, CELLS)),
        ("side", "i8"),
        ("hash", "i8"),
        ("empties", "i8"),
        # One entry for each stone placed since `load`
        ("height", "u2"),
        ("summed", "u2"),
        ("tally", "i8", (MAX_PLY + 1, 2)),
        ("played", "u2", MAX_PLY + 2),  # the move that reached height h is at h + 1
        ("change_counts", "u1", MAX_PLY),
        ("change_cells", "u2", (MAX_PLY, _MAX_CHANGES)),
        ("change_shapes", "u4", (MAX_PLY, _MAX_CHANGES)),
        ("change_infos", "u2", (MAX_PLY, _MAX_CHANGES, 4)),  # both sides' old infos, then the new
        # The searches
        ("stop", "u1", 1),
        ("nodes", "i8"),
        ("node_limit", "i8"),
        ("moves", "i4", (MAX_PLY, MAX_SIZE**2)),
        ("scores", "i4", MAX_PLY),
        ("line", "u2", (MAX_PLY, MAX_PLY)),
        ("line_length", "u2", MAX_PLY + 1),
        ("history", "i2", (2, CELLS)),
        ("replies", "u2", (2, CELLS)),
        ("whims", "i2", CELLS),
        ("root_count", "i8"),
        ("tuning", [(name, "i8") for name in Tuning._fields]),
        ("table_mask", "i8"),
        ("table", "i8", 1 << 22),
    ],
    align=True,
)
MEMORY_TYPE = numba.from_dtype(MEMORY)
Memory: TypeAlias = Any


@inline
def line_of(cell: int, direction: int) -> tuple[int, int]:
    """Which line of this direction holds the cell, and where in it."""
    row, col = cell >> 5 & 31, cell & 31
    if direction < 2:
        return (row, col) if direction == 0 else (col, row)
    return (col - row + MAX_SIZE if direction == 2 else col + row) & 63, row


@inline
def bits_at(place: int, bits: int) -> int:
    return bits << 2 * (place + _EDGE)


@inline
def patterns_at(m: Memory, line: int, place: int) -> int:
    """Both sides' patterns for one place in a line."""
    width = 2 * m.reach
    window, half = line >> 2 * (place + _EDGE) - width, (1 << width) - 1
    return m.patterns[np.uint64(window & half | window >> 2 & half << width)]


@inline
def empty_neighbours(m: Memory, line: int, place: int) -> int:
    """The empty cells within reach, as bits for `place_of`."""
    window = ((1 << 4 * m.reach + 2) - 1) << 2 * (place + _EDGE - m.reach)
    return line & line >> 1 & _EVERY_CELL & window & ~bits_at(place, 1)


@inline
def place_of(bits: int) -> int:
    return (lowest_bit(bits) >> 1) - _EDGE


@inline
def position_key(m: Memory) -> int:
    return m.hash ^ -m.side


@inline
def key_after(m: Memory, cell: int) -> int:
    return ~position_key(m) ^ _ZOBRIST[m.side & 1, cell & CELL_MASK]


@inline
def is_empty(m: Memory, cell: int) -> bool:
    row, col = cell >> 5 & 31, cell & 31
    return col < m.size and m.lines[0, row] & bits_at(col, 3) == bits_at(col, 3)


@inline
def threat_at(m: Memory, side: int, cell: int) -> int:
    return m.info[side & 1, cell & CELL_MASK] >> THREAT_SHIFT


@inline
def code_at(m: Memory, side: int, cell: int) -> int:
    return m.info[side & 1, cell & CELL_MASK] & CODE_MASK


@inline
def pattern_at(m: Memory, side: int, cell: int, direction: int) -> int:
    return as_int(m.shapes[cell & CELL_MASK]) >> 16 * side + 4 * direction & 15


@inline
def count(m: Memory, side: int, threat: int) -> int:
    """How many cells give this side exactly this threat, which is DOUBLE_THREE or higher."""
    return m.tally[m.height, side & 1] >> _TALLY_BITS * (threat - DOUBLE_THREE) & (1 << _TALLY_BITS) - 1


@inline
def has(m: Memory, side: int, threat: int) -> bool:
    """Whether some cell gives this side at least this threat, which is DOUBLE_THREE or higher."""
    return m.tally[m.height, side & 1] >> _TALLY_BITS * (threat - DOUBLE_THREE) != 0


@inline
def scan(m: Memory, side: int, start: int, threat: int) -> int:
    """Bit `k` says that cell `start + k` gives this side at least this threat."""
    return at_least(m.info[side & 1], start, threat << THREAT_SHIFT)


@inline
def scan_starts(m: Memory) -> range:
    return range(0, m.size * STRIDE, SCAN)


@inline
def find(m: Memory, side: int, threat: int) -> int:
    """The first cell that gives this side at least this threat, or NO_CELL."""
    for start in scan_starts(m):
        bits = scan(m, side, start, threat)
        if bits:
            return start + lowest_bit(bits)
    return NO_CELL


@inline
def is_restricted(m: Memory, side: int) -> bool:
    return m.rule == RENJU and side == 0


@inline
def is_banned(m: Memory, side: int, cell: int) -> bool:
    """Whether an empty cell is forbidden to this side."""
    return code_at(m, side, cell) == SUSPECT and is_forbidden(as_grid(m.grid, m.size, m.size), cell >> 5, cell & 31)


@inline
def _toggle(m: Memory, cell: int, side: int) -> None:
    """Put a stone in the lines and the hash, or take it out."""
    for direction in range(4):
        index, place = line_of(cell, direction)
        m.lines[direction, index] ^= bits_at(place, 2 >> side)
    m.hash ^= _ZOBRIST[side & 1, cell & CELL_MASK]


@inline
def _reshape(m: Memory, cell: int, shapes: int, change: int) -> tuple[int, int]:
    """Give a cell new shapes, and log the old. Returns the changes in Black's and White's tally."""
    height, entry = m.height, change & 63
    infos = m.change_infos[height, entry]
    old_black, old_white = m.info[0, cell], m.info[1, cell]
    black, white = m.info_of_shape[0, shapes & 0xFFFF], m.info_of_shape[1, shapes >> 16 & 0xFFFF]
    m.change_cells[height, entry], m.change_shapes[height, entry] = cell, m.shapes[cell]
    infos[0], infos[1], infos[2], infos[3] = old_black, old_white, black, white
    m.shapes[cell], m.info[0, cell], m.info[1, cell] = shapes, black, white
    return (
        _TALLY_UNITS[black >> THREAT_SHIFT] - _TALLY_UNITS[old_black >> THREAT_SHIFT],
        _TALLY_UNITS[white >> THREAT_SHIFT] - _TALLY_UNITS[old_white >> THREAT_SHIFT],
    )


@inline
def _with_patterns(shapes: int, patterns: int, direction: int) -> int:
    both = patterns & 15 | patterns >> 4 << 16
    return shapes & ~(0xF000F << 4 * direction) | both << 4 * direction


@subroutine
def place_stone(m: Memory, cell: int) -> None:
    """Play the side to move on an empty cell."""
    height, side = m.height, m.side
    _toggle(m, cell, side)
    m.grid[(cell >> 5) * m.size + (cell & 31)] = BLACK - 2 * side
    black_tally, white_tally = _reshape(m, cell & CELL_MASK, 0, 0)
    changes = 1
    for direction in range(4):
        index, place = line_of(cell, direction)
        line = m.lines[direction, index]
        neighbours = empty_neighbours(m, line, place)
        while neighbours:
            other_place = place_of(neighbours)
            neighbours &= neighbours - 1
            other = cell + (other_place - place) * STEPS[direction] & CELL_MASK
            shapes = _with_patterns(as_int(m.shapes[other]), as_int(patterns_at(m, line, other_place)), direction)
            black_change, white_change = _reshape(m, other, shapes, changes)
            black_tally, white_tally, changes = (
                black_tally + black_change,
                white_tally + white_change,
                changes + 1,
            )
    m.tally[height + 1, 0] = m.tally[height, 0] + black_tally
    m.tally[height + 1, 1] = m.tally[height, 1] + white_tally
    m.change_counts[height], m.played[height + 2] = changes, cell
    m.height, m.side, m.empties = height + 1, 1 - side, m.empties - 1


@subroutine
def take_back(m: Memory) -> None:
    m.height, m.side, m.empties = m.height - 1, 1 - m.side, m.empties + 1
    height = m.height
    cell = as_int(m.played[height + 2])
    m.summed = min(m.summed, height)
    _toggle(m, cell, m.side)
    m.grid[(cell >> 5) * m.size + (cell & 31)] = EMPTY
    for change in range(m.change_counts[height]):
        other = m.change_cells[height, change]
        m.shapes[other] = m.change_shapes[height, change]
        m.info[0, other], m.info[1, other] = (
            m.change_infos[height, change, 0],
            m.change_infos[height, change, 1],
        )


@kernel
def load(m: Memory, board: Array, colour: int) -> None:
    """Start afresh from a flat board of BLACK, WHITE and EMPTY, with `colour` to move."""
    copy_into(m.grid, board)
    fill_bytes(m.lines, 0)
    fill_bytes(m.shapes, 0)
    fill_bytes(m.info, 0)
    m.side = 0 if colour == BLACK else 1
    m.hash = m.height = m.summed = m.empties = 0
    m.played[0] = m.played[1] = NO_CELL
    for flat in range(len(board)):
        cell = flat // m.size * STRIDE + flat % m.size
        for direction in range(4):
            index, place = line_of(cell, direction)
            m.lines[direction, index] |= bits_at(place, 3)
        if board[flat] != EMPTY:
            _toggle(m, cell, 0 if board[flat] == BLACK else 1)
    fill_bytes(m.tally[0], 0)
    fill_bytes(m.sums[0], 0)
    for cell in range(m.size * STRIDE):
        if is_empty(m, cell):
            shapes = 0
            for direction in range(4):
                index, place = line_of(cell, direction)
                shapes = _with_patterns(shapes, as_int(patterns_at(m, m.lines[direction, index], place)), direction)
            changes = _reshape(m, cell, shapes, 0)
            m.empties += 1
            for side in range(2):
                m.tally[0, side] += changes[side]
                exchange_rows(m.sums[0, side], m.features, code_at(m, side, cell), 0)
