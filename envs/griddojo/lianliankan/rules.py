"""The link rule of Lianliankan, over one `(rows, cols)` board of kinds.

Beside a board go its `lines`: one int64 for each row and then one for each column, in which bit
`FIRST + k` is set if the line's cell `k` is empty. The bits just before and after those stand for the
ring around the board, and are set if paths may use it. Bit 0 is never set.

A tile's *reach* in a line is its own bit plus the empty stretches on both sides of it. A path of at most
three segments runs along the first tile's row, down one column and along the second tile's row (any
segment may have no length), or the same with rows and columns swapped. So the columns that can carry a
link are the AND of the two reaches and of the rows between the tiles.
"""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import SCAN, STRIP, at_least, carry_through, keep_scalar
from griddojo.core.grid import row_col
from griddojo.core.intrinsics import as_int, copy_into, fill_bytes, flatten, highest_bit, lowest_bit, scratch
from griddojo.core.jit import inline, subroutine
from griddojo.lianliankan.flooding import FLOOD_KINDS, FLOOD_ROOM, FLOOD_SIDE, FLOOD_START, flood

MAX_SIDE, MAX_KINDS = 32, 100
MAX_CELLS = MAX_SIDE**2
EMPTY = 0
FIRST = 2

_PADDED_CELLS, _TWICE_CELLS = MAX_CELLS + 2 * MAX_SIDE + SCAN, 2 * MAX_CELLS
_SWEEP_WORDS = 2 * MAX_SIDE * (2 * (MAX_KINDS + STRIP) + 1) + _TWICE_CELLS


@subroutine
def survey_lines(board: Array, border: bool, lines: Array) -> None:
    """Work out all of `lines` from the board."""
    rows, cols = board.shape
    for line in range(rows + cols):
        length = cols if line < rows else rows
        lines[line] = (1 << (FIRST - 1) | 1 << (FIRST + length)) if border else 0
    for row in range(rows):
        for col in range(cols):
            update_lines(board, lines, row, col)


@inline
def update_lines(board: Array, lines: Array, row: int, col: int) -> None:
    """Bring `lines` up to date for one cell."""
    empty = as_int(board[row, col] == EMPTY)
    lines[row] = lines[row] & ~(1 << (FIRST + col)) | empty << (FIRST + col)
    lines[len(board) + col] = lines[len(board) + col] & ~(1 << (FIRST + row)) | empty << (FIRST + row)


@inline
def _reach(line: int, index: int) -> int:
    own = 1 << (FIRST + index)
    blocked = ~(line | own)
    blocker_after = blocked & (own - 1 - blocked)
    return blocker_after - (2 << highest_bit(blocked & (own - 1)))


@inline
def _crossings(lines: Array, first: int, first_index: int, second: int, second_index: int) -> int:
    """The indices at which a link can cross from one tile's line to the other's parallel line."""
    crossings = _reach(lines[first], first_index) & _reach(lines[second], second_index)
    line, last = min(first, second) + 1, max(first, second)
    while crossings and line < last:
        crossings &= lines[line]
        line += 1
    return crossings


@inline
def joinable(lines: Array, rows: int, row: int, col: int, other_row: int, other_col: int) -> bool:
    """Whether a path joins two different occupied cells, whatever their kinds."""
    if _crossings(lines, row, col, other_row, other_col):
        return True
    return _crossings(lines, rows + col, row, rows + other_col, other_row) != 0


@inline
def _best_crossing(crossings: int, first: int, second: int, span: int) -> tuple[int, int]:
    """The cost and index of the best of some crossings, for tiles at two indices in lines `span` apart.

    A crossing at a tile's own index saves a turn. Any between the two is as short, and outside, the nearest.
    """
    own = crossings & (1 << FIRST + first | 1 << FIRST + second)
    choices, low = own or crossings, min(first, second)
    onward, back = choices & -1 << FIRST + low, choices & ~(-1 << FIRST + low)
    best_cost, best = 1 << 30, 0
    for bits, index in ((onward, lowest_bit(onward | 1 << 62)), (back, highest_bit(back | 1))):
        index -= FIRST
        cost = int(index != first) + int(index != second) << 8 | abs(index - first) + abs(index - second) + span
        if bits and cost < best_cost:
            best_cost, best = cost, index
    return best_cost, best


@subroutine
def trace_path(lines: Array, rows: int, row: int, col: int, other_row: int, other_col: int, path: Array) -> None:
    """Write the `(4, 2)` corners of the path between joinable cells: fewest turns first, then shortest.

    A path with fewer than two turns repeats a corner. The ring is row or column -1, `rows` or `cols`.
    """
    columns = _crossings(lines, row, col, other_row, other_col) if row != other_row else 0
    column_cost, via_col = _best_crossing(columns, col, other_col, abs(row - other_row))
    rows_across = _crossings(lines, rows + col, row, rows + other_col, other_row) if col != other_col else 0
    row_cost, via_row = _best_crossing(rows_across, row, other_row, abs(col - other_col))
    path[0, 0], path[0, 1], path[3, 0], path[3, 1] = row, col, other_row, other_col
    if column_cost <= row_cost:
        path[1, 0], path[1, 1], path[2, 0], path[2, 1] = row, via_col, other_row, via_col
    else:
        path[1, 0], path[1, 1], path[2, 0], path[2, 1] = via_row, col, via_row, other_col


@subroutine
def mark_partners(board: Array, lines: Array, cell: int, marks: Array) -> None:
    """Set flat `marks` to 1 on the tiles that the tile on `cell` links to, and to 0 elsewhere."""
    rows, cols = board.shape
    kinds, is_twin = flatten(board), scratch(_PADDED_CELLS, np.uint8)
    kind, (row, col) = kinds[cell], row_col(cell, cols)
    fill_bytes(is_twin[len(kinds) : len(kinds) + SCAN], 0)
    for other in range(len(kinds)):
        is_twin[other] = kinds[other] == kind
    fill_bytes(marks, 0)
    for start in range(0, len(kinds), SCAN):
        twins = at_least(is_twin, start, 1)
        while twins:
            other = start + lowest_bit(twins)
            twins &= twins - 1
            other_row, other_col = row_col(other, cols)
            marks[other] = other != cell and joinable(lines, rows, row, col, other_row, other_col)


@inline
def _list_candidates(board: Array, border: bool, cells: Array) -> int:
    """List the tiles that might have a link: those beside an empty cell or their own kind.

    A row's last cell passes for a neighbour of the next row's first, which at worst lists a tile too many.
    Returns their number.
    """
    kinds, cols = flatten(board), board.shape[1]
    length = (len(kinds) + SCAN - 1) // SCAN * SCAN
    padded, is_candidate = scratch(_PADDED_CELLS, np.int8), scratch(_PADDED_CELLS, np.uint8)
    fill_bytes(padded[: length + 2 * MAX_SIDE], EMPTY if border else -1)
    centre = padded[MAX_SIDE:]
    copy_into(centre, kinds)
    left, right = padded[MAX_SIDE - 1 :], padded[MAX_SIDE + 1 :]
    above, below = padded[MAX_SIDE - cols :], padded[MAX_SIDE + cols :]
    for cell in range(length):
        kind, a, b, c, d = centre[cell], left[cell], right[cell], above[cell], below[cell]
        is_open = (a == EMPTY) | (b == EMPTY) | (c == EMPTY) | (d == EMPTY)
        is_candidate[cell] = (kind > EMPTY) & (is_open | (a == kind) | (b == kind) | (c == kind) | (d == kind))
    for first in range(0, len(kinds) if border else 0, cols):
        is_candidate[first], is_candidate[first + cols - 1] = kinds[first] != EMPTY, kinds[first + cols - 1] != EMPTY
    count = 0
    for start in range(0, length, SCAN):
        bits = at_least(is_candidate, start, 1)
        while bits:
            cells[np.uint64(count)] = start + lowest_bit(bits)
            count, bits = count + 1, bits & bits - 1
    return count


@inline
def _sweep(board: Array, lines: Array, cells: Array, kinds: int, words: Array, marks: Array) -> int:
    """`words` is room for two tables with an entry for each line and kind, in the bits of `lines` less bit 0.

    `sent` is the union of a kind's reaches in a line, and `arrived` the crossings over which its paths come
    into the line from parallel ones.
    """
    rows, cols = board.shape
    width = (kinds + STRIP - 1) // STRIP * STRIP
    size = len(lines) * width
    sent, arrived, free = words[:size], words[size : 2 * size], words[2 * size :]
    reaches, places = free[len(lines) :], scratch(_TWICE_CELLS, np.uint16)
    fill_bytes(sent, 0)
    for line in range(len(lines)):
        free[line] = lines[line] >> 1
    for n in range(len(cells)):
        keep_scalar()
        row, col = row_col(as_int(cells[n]), cols)
        kind, across, down = flatten(board)[cells[n]] - 1, np.uint64(2 * n), np.uint64(2 * n + 1)
        places[across], reaches[across] = row * width + kind, _reach(lines[row], col) >> 1
        places[down], reaches[down] = (rows + col) * width + kind, _reach(lines[np.uint64(rows + col)], row) >> 1
    for n in range(2 * len(cells)):
        sent[places[n]] |= reaches[n]
    for first, last in ((0, rows), (rows, rows + cols)):
        for strip in range(first * width, (first + 1) * width, STRIP):
            carry_through(arrived, sent, free[first:last], width, strip, 1)
            carry_through(arrived, sent, free[first:last], width, strip, -1)
    count = 0
    for n in range(len(cells)):
        keep_scalar()
        across, down = np.uint64(2 * n), np.uint64(2 * n + 1)
        has_link = reaches[across] & arrived[places[across]] | reaches[down] & arrived[places[down]] != 0
        marks[cells[n]] = has_link
        count += has_link
    return count


@subroutine
def mark_linkable(board: Array, lines: Array, marks: Array) -> int:
    """Set flat `marks` to 1 on the tiles that have a link, and to 0 elsewhere. Returns how many have.

    This is `joinable` for all tiles at once, without looking at any pair: each kind's reaches are carried
    along the board in both directions, several kinds to a vector, and wear away where tiles block them.
    A small board with few kinds takes the quicker way of `flooding`.
    """
    border, tiles, highest = lines[0] >> FIRST - 1 & 1 == 1, flatten(board), np.int8(0)
    for cell in range(len(tiles)):
        highest = max(highest, tiles[cell])
    if highest <= FLOOD_KINDS and max(board.shape) + 2 * border <= FLOOD_SIDE:
        room = scratch(FLOOD_ROOM, np.int8)
        copy_into(room[FLOOD_START:], tiles)
        count = flood(room, board.shape[0], board.shape[1], border)
        copy_into(marks, room[FLOOD_START : FLOOD_START + len(tiles)])
        return count
    cells, kinds = scratch(MAX_CELLS, np.uint16), as_int(highest)
    count = _list_candidates(board, border, cells)
    fill_bytes(marks, 0)
    if max(board.shape) + 2 <= 32:
        return _sweep(board, lines, cells[:count], kinds, scratch(_SWEEP_WORDS, np.uint32), marks)
    return _wide_sweep(board, lines, cells[:count], kinds, marks)


@subroutine
def _wide_sweep(board: Array, lines: Array, cells: Array, kinds: int, marks: Array) -> int:
    return _sweep(board, lines, cells, kinds, scratch(_SWEEP_WORDS, np.int64), marks)
