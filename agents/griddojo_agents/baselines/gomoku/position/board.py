"""The board in a workspace, whose patterns and threats are updated with each stone.

Each line of the board is an int64 with two bits a cell as in a pattern key, starting at bit `2 * _EDGE`. Cells
that are occupied or off the board have shape and info 0.
"""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import SCAN, at_least
from griddojo.core.intrinsics import as_grid, as_int, copy_into, fill_bytes, lowest_bit
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, RENJU, is_forbidden
from griddojo_agents.baselines.gomoku.position.patterns import (
    CODE_MASK,
    DOUBLE_THREE,
    FIVE,
    MAX_REACH,
    MAYBE_FORBIDDEN,
    THREAT_SHIFT,
)
from griddojo_agents.baselines.gomoku.position.workspace import CELL_MASK, NO_CELL, STRIDE, Workspace

STEPS = (1, STRIDE, STRIDE + 1, STRIDE - 1)

_EDGE = MAX_REACH
_EVERY_CELL = 0x1555555555555555

#: `threat_counts` counts a side's cells for each threat from DOUBLE_THREE up, in ten bits each.
_COUNT_BITS = 10
_COUNT_UNITS = np.array([1 << _COUNT_BITS * (t - DOUBLE_THREE) if DOUBLE_THREE <= t <= FIVE else 0 for t in range(16)])
_ZOBRIST = np.random.PCG64(5).random_raw((2, CELL_MASK + 1)).view(np.int64)


@inline
def line_of(cell: int, direction: int) -> tuple[int, int]:
    """Which line of this direction holds the cell, and where in it."""
    row, col = cell >> 5 & 31, cell & 31
    if direction < 2:
        return (row, col) if direction == 0 else (col, row)
    return (col - row + MAX_SIZE if direction == 2 else col + row) & 63, row


@inline
def bits_at(place: int, bits: int) -> int:
    """Two bits, shifted to this place in a line."""
    return bits << 2 * (place + _EDGE)


@inline
def patterns_at(w: Workspace, line: int, place: int) -> int:
    """Both sides' patterns for one place in a line."""
    width = 2 * w.reach
    window, half = line >> 2 * (place + _EDGE) - width, (1 << width) - 1
    return w.patterns[np.uint64(window & half | window >> 2 & half << width)]


@inline
def window_at(w: Workspace, cell: int, direction: int) -> int:
    """The key of the four cells on each side of this one along a line, whatever the rule's reach."""
    index, place = line_of(cell, direction)
    window = w.lines[direction, index] >> 2 * (place + _EDGE - 4)
    return window & 0xFF | window >> 2 & 0xFF00


@inline
def empty_neighbours(w: Workspace, line: int, place: int) -> int:
    """The empty cells within reach, as bits for `place_of`."""
    window = ((1 << 4 * w.reach + 2) - 1) << 2 * (place + _EDGE - w.reach)
    return line & line >> 1 & _EVERY_CELL & window & ~bits_at(place, 1)


@inline
def place_of(bits: int) -> int:
    """The place in its line of the lowest cell in `bits`."""
    return (lowest_bit(bits) >> 1) - _EDGE


@inline
def position_key(w: Workspace) -> int:
    """The Zobrist key of the stones and the side to move."""
    return w.hash ^ -w.side


@inline
def key_after(w: Workspace, cell: int) -> int:
    """The `position_key` after a move on this cell."""
    return ~position_key(w) ^ _ZOBRIST[w.side & 1, cell & CELL_MASK]


@inline
def is_empty(w: Workspace, cell: int) -> bool:
    """Whether the cell is on the board and has no stone."""
    row, col = cell >> 5 & 31, cell & 31
    return col < w.size and w.lines[0, row] & bits_at(col, 3) == bits_at(col, 3)


@inline
def threat_at(w: Workspace, side: int, cell: int) -> int:
    """The threat that a stone of this side would make on the cell."""
    return w.info[side & 1, cell & CELL_MASK] >> THREAT_SHIFT


@inline
def code_at(w: Workspace, side: int, cell: int) -> int:
    """The number of the cell's four patterns for this side."""
    return w.info[side & 1, cell & CELL_MASK] & CODE_MASK


@inline
def pattern_at(w: Workspace, side: int, cell: int, direction: int) -> int:
    """The pattern that a stone of this side would make along one line."""
    return as_int(w.shapes[cell & CELL_MASK]) >> 16 * side + 4 * direction & 15


@inline
def count(w: Workspace, side: int, threat: int) -> int:
    """How many cells give this side exactly this threat, which is DOUBLE_THREE or higher."""
    return w.threat_counts[w.height, side & 1] >> _COUNT_BITS * (threat - DOUBLE_THREE) & (1 << _COUNT_BITS) - 1


@inline
def has(w: Workspace, side: int, threat: int) -> bool:
    """Whether some cell gives this side at least this threat, which is DOUBLE_THREE or higher."""
    return w.threat_counts[w.height, side & 1] >> _COUNT_BITS * (threat - DOUBLE_THREE) != 0


@inline
def scan(w: Workspace, side: int, start: int, threat: int) -> int:
    """Bit `k` says that cell `start + k` gives this side at least this threat."""
    return at_least(w.info[side & 1], start, threat << THREAT_SHIFT)


@inline
def scan_starts(w: Workspace) -> range:
    """The starts that make `scan` cover the board."""
    return range(0, w.size * STRIDE, SCAN)


@inline
def find(w: Workspace, side: int, threat: int) -> int:
    """The first cell that gives this side at least this threat, or NO_CELL."""
    for start in scan_starts(w):
        bits = scan(w, side, start, threat)
        if bits:
            return start + lowest_bit(bits)
    return NO_CELL


@inline
def is_restricted(w: Workspace, side: int) -> bool:
    """Whether this side has forbidden cells."""
    return w.rule == RENJU and side == 0


@inline
def is_forbidden_to(w: Workspace, side: int, cell: int) -> bool:
    """Whether an empty cell is forbidden to this side."""
    return code_at(w, side, cell) == MAYBE_FORBIDDEN and is_forbidden(
        as_grid(w.grid, w.size, w.size), cell >> 5, cell & 31
    )


@inline
def _toggle(w: Workspace, cell: int, side: int) -> None:
    """Put a stone in the lines and the hash, or take it out."""
    for direction in range(4):
        index, place = line_of(cell, direction)
        w.lines[direction, index] ^= bits_at(place, 2 >> side)
    w.hash ^= _ZOBRIST[side & 1, cell & CELL_MASK]


@inline
def _set_shapes(w: Workspace, cell: int, shapes: int, change: int) -> tuple[int, int]:
    """Give a cell new shapes, and log the old. Returns the changes in Black's and White's threat counts."""
    height, entry = w.height, change & 63
    infos = w.change_infos[height, entry]
    old_black, old_white = w.info[0, cell], w.info[1, cell]
    black, white = w.info_of_shape[0, shapes & 0xFFFF], w.info_of_shape[1, shapes >> 16 & 0xFFFF]
    w.change_cells[height, entry], w.change_shapes[height, entry] = cell, w.shapes[cell]
    infos[0], infos[1], infos[2], infos[3] = old_black, old_white, black, white
    w.shapes[cell], w.info[0, cell], w.info[1, cell] = shapes, black, white
    return (
        _COUNT_UNITS[black >> THREAT_SHIFT] - _COUNT_UNITS[old_black >> THREAT_SHIFT],
        _COUNT_UNITS[white >> THREAT_SHIFT] - _COUNT_UNITS[old_white >> THREAT_SHIFT],
    )


@inline
def _with_patterns(shapes: int, patterns: int, direction: int) -> int:
    both = patterns & 15 | patterns >> 4 << 16
    return shapes & ~(0xF000F << 4 * direction) | both << 4 * direction


@subroutine
def place_stone(w: Workspace, cell: int) -> None:
    """Play the side to move on an empty cell."""
    height, side = w.height, w.side
    _toggle(w, cell, side)
    w.grid[(cell >> 5) * w.size + (cell & 31)] = BLACK - 2 * side
    black_counts, white_counts = _set_shapes(w, cell & CELL_MASK, 0, 0)
    changes = 1
    for direction in range(4):
        index, place = line_of(cell, direction)
        line = w.lines[direction, index]
        neighbours = empty_neighbours(w, line, place)
        while neighbours:
            other_place = place_of(neighbours)
            neighbours &= neighbours - 1
            other = cell + (other_place - place) * STEPS[direction] & CELL_MASK
            shapes = _with_patterns(as_int(w.shapes[other]), as_int(patterns_at(w, line, other_place)), direction)
            black_change, white_change = _set_shapes(w, other, shapes, changes)
            black_counts, white_counts, changes = (
                black_counts + black_change,
                white_counts + white_change,
                changes + 1,
            )
    w.threat_counts[height + 1, 0] = w.threat_counts[height, 0] + black_counts
    w.threat_counts[height + 1, 1] = w.threat_counts[height, 1] + white_counts
    w.change_counts[height], w.played[height + 2] = changes, cell
    w.height, w.side, w.empties = height + 1, 1 - side, w.empties - 1


@subroutine
def take_back(w: Workspace) -> None:
    """Undo the last `place_stone`."""
    w.height, w.side, w.empties = w.height - 1, 1 - w.side, w.empties + 1
    height = w.height
    cell = as_int(w.played[height + 2])
    _toggle(w, cell, w.side)
    w.grid[(cell >> 5) * w.size + (cell & 31)] = EMPTY
    for change in range(w.change_counts[height]):
        other = w.change_cells[height, change]
        w.shapes[other] = w.change_shapes[height, change]
        w.info[0, other], w.info[1, other] = (
            w.change_infos[height, change, 0],
            w.change_infos[height, change, 1],
        )


@kernel
def load(w: Workspace, board: Array, colour: int) -> None:
    """Start afresh from a flat board of BLACK, WHITE and EMPTY, with `colour` to move."""
    copy_into(w.grid, board)
    fill_bytes(w.lines, 0)
    fill_bytes(w.shapes, 0)
    fill_bytes(w.info, 0)
    w.side = 0 if colour == BLACK else 1
    w.hash = w.height = w.empties = 0
    w.played[0] = w.played[1] = NO_CELL
    for flat in range(len(board)):
        cell = flat // w.size * STRIDE + flat % w.size
        for direction in range(4):
            index, place = line_of(cell, direction)
            w.lines[direction, index] |= bits_at(place, 3)
        if board[flat] != EMPTY:
            _toggle(w, cell, 0 if board[flat] == BLACK else 1)
    fill_bytes(w.threat_counts[0], 0)
    for cell in range(w.size * STRIDE):
        if is_empty(w, cell):
            shapes = 0
            for direction in range(4):
                index, place = line_of(cell, direction)
                shapes = _with_patterns(shapes, as_int(patterns_at(w, w.lines[direction, index], place)), direction)
            changes = _set_shapes(w, cell, shapes, 0)
            w.empties += 1
            for side in range(2):
                w.threat_counts[0, side] += changes[side]
