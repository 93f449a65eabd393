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
from griddojo.core.intrinsics import as_grid, fill_bytes, flatten, highest_bit, lowest_bit, scratch
from griddojo.core.jit import inline, subroutine

MAX_SIDE, MAX_KINDS = 32, 100
MAX_CELLS = MAX_SIDE**2
EMPTY = 0
FIRST = 2

_KIND_SLOTS, _ENTRIES = MAX_KINDS + 1, MAX_CELLS + 1


@subroutine
def survey_lines(board: Array, border: bool, lines: Array) -> None:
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
    empty = np.int64(board[row, col] == EMPTY)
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
    """The cost and index of the best of some crossings, for tiles at two indices in lines `span` apart."""
    best_cost, best = 1 << 30, 0
    while crossings:
        index = lowest_bit(crossings) - FIRST
        crossings &= crossings - 1
        segments = int(index != first) + int(index != second) + 1 if span else 1
        cost = segments << 8 | abs(index - first) + abs(index - second) + span
        if cost < best_cost:
            best_cost, best = cost, index
    return best_cost, best


@subroutine
def trace_path(
    lines: Array, rows: int, row: int, col: int, other_row: int, other_col: int, path: Array
) -> None:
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
    kinds = flatten(board)
    twins, count = scratch(MAX_CELLS, np.uint16), 0
    for other in range(len(kinds)):
        twins[np.uint64(count)] = other
        count += kinds[other] == kinds[cell]
    fill_bytes(marks, 0)
    row, col = divmod(cell, cols)
    for other in twins[:count]:
        other_row, other_col = divmod(np.int64(other), cols)
        marks[other] = other != cell and joinable(lines, rows, row, col, other_row, other_col)


@inline
def _tabulate_between(lines: Array, between: Array) -> None:
    """`between[a, b]` becomes the AND of the lines strictly between `a` and `b`."""
    for first in range(len(lines)):
        clear = -1
        between[first, first] = clear
        for second in range(first + 1, len(lines)):
            between[first, second] = between[second, first] = clear
            clear &= lines[second]


@inline
def _mark_touching(board: Array, marks: Array) -> None:
    """Set `marks` to 1 on tiles that touch their own kind, and to 0 elsewhere."""
    kinds, cols = flatten(board), board.shape[1]
    fill_bytes(marks, 0)
    for step in (1, cols):
        ahead, marks_ahead = kinds[step:], marks[step:]
        equal = scratch(MAX_CELLS, np.int8)
        for cell in range(len(ahead)):
            equal[cell] = (kinds[cell] == ahead[cell]) & (kinds[cell] != EMPTY)
        if step != cols:
            for cell in range(cols - 1, len(ahead), cols):
                equal[cell] = 0
        for cell in range(len(ahead)):
            marks[cell] |= equal[cell]
        for cell in range(len(ahead)):
            marks_ahead[cell] |= equal[cell]


@inline
def _exposed(lines: Array, rows: int, cols: int, row: int) -> int:
    """The bits of a row's tiles that have an empty cell beside them, the ring included."""
    ring = -(lines[row] >> (FIRST - 1) & 1)
    above, below = lines[row - 1] if row else ring, lines[row + 1] if row < rows - 1 else ring
    return (lines[row] << 1 | lines[row] >> 1 | above | below) & ~lines[row] & ((1 << cols) - 1) << FIRST


@subroutine
def mark_linkable(board: Array, lines: Array, marks: Array) -> int:
    """Set flat `marks` to 1 on the tiles that have a link, and to 0 elsewhere. Returns how many have.

    This is `joinable` for all pairs at once. Walled-in tiles link only by touching. Each of the others is
    compared with the earlier ones of its kind, which takes a few ANDs and no walk along the path.
    """
    rows, cols = board.shape
    between_rows = as_grid(scratch(MAX_CELLS, np.int64), MAX_SIDE, MAX_SIDE)
    between_cols = as_grid(scratch(MAX_CELLS, np.int64), MAX_SIDE, MAX_SIDE)
    _tabulate_between(lines[:rows], between_rows)
    _tabulate_between(lines[rows:], between_cols)
    _mark_touching(board, marks)

    # The tiles seen so far, as one chain a kind. Entry 0 ends a chain.
    newest, previous = scratch(_KIND_SLOTS, np.uint16), scratch(_ENTRIES, np.uint16)
    row_of, col_of = scratch(_ENTRIES, np.uint8), scratch(_ENTRIES, np.uint8)
    across_of, down_of = scratch(_ENTRIES, np.int64), scratch(_ENTRIES, np.int64)
    fill_bytes(newest, 0)
    grid, entry = as_grid(marks, rows, cols), 0
    for row in range(rows):
        tiles = _exposed(lines, rows, cols, row) >> FIRST
        while tiles:
            col = lowest_bit(tiles)
            tiles &= tiles - 1
            across, down = _reach(lines[row], col), _reach(lines[rows + col], row)
            kind, entry = np.uint8(board[row, col]), entry + 1
            other = previous[entry] = newest[kind]
            newest[kind], row_of[entry], col_of[entry] = entry, row, col
            across_of[entry], down_of[entry] = across, down
            has_link = False
            while other:
                other_row, other_col = row_of[other], col_of[other]
                by_column = across & across_of[other] & between_rows[row, other_row]
                by_row = down & down_of[other] & between_cols[col, other_col]
                links = by_column | by_row != 0
                grid[other_row, other_col] |= links
                has_link |= links
                other = previous[other]
            grid[row, col] |= has_link
    count = 0
    for cell in range(len(marks)):
        count += marks[cell]
    return count
