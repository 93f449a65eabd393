"""The rules of Gomoku, over one square board of BLACK, WHITE and EMPTY.

Functions that ask about a cell never read it: they treat it as holding the stone in question.

A kernel's `rule` is a `rule_code`, which also says how long a winning line is. Whatever that length, the code calls
such a line a *five*, and a line that lacks one stone a *four*.
"""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import fill_bytes, scratch
from griddojo.core.jit import inline, kernel, subroutine

#: The lengths that a winning line may have. The longest is the usual one, and no board is smaller than its line.
MIN_IN_ROW, N_IN_ROW = 3, 5
MIN_SIZE, MAX_SIZE = MIN_IN_ROW, 25
BLACK, WHITE, EMPTY = 1, -1, 0
OFF_BOARD = 2

RULES = ("freestyle", "standard", "renju")
FREESTYLE, STANDARD, RENJU = range(3)
#: What Renju forbids to Black.
FOULS = ("overline", "double four", "double three")

#: The (row, column) step along each of the four lines through a cell.
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))

_PADDED = (MAX_SIZE + 10) * (MAX_SIZE + 4)


def rule_code(rule: str, n_in_row: int = N_IN_ROW) -> int:
    """The rule's place in RULES in the two low bits, and above them how much shorter than five a winning line is."""
    return (N_IN_ROW - n_in_row) << 2 | RULES.index(rule)


@inline
def line_length(rule: int) -> int:
    """How many stones in a line win."""
    return N_IN_ROW - (rule >> 2)


@inline
def stone_at(board: Array, row: int, col: int) -> int:
    """What a cell holds, or OFF_BOARD."""
    return board[row, col] if 0 <= row < len(board) and 0 <= col < len(board) else OFF_BOARD


@inline
def run_beyond(board: Array, row: int, col: int, down: int, right: int, colour: int) -> int:
    """How many stones of this colour follow the cell without a gap, in one direction."""
    length = 0
    while stone_at(board, row + (length + 1) * down, col + (length + 1) * right) == colour:
        length += 1
    return length


@inline
def run_through(board: Array, row: int, col: int, down: int, right: int, colour: int) -> int:
    """The length of the unbroken line that a stone of this colour on the cell is part of."""
    before = run_beyond(board, row, col, -down, -right, colour)
    return before + 1 + run_beyond(board, row, col, down, right, colour)


@inline
def overline_wins(colour: int, rule: int) -> bool:
    """Whether a line that is longer than it need be wins for this colour."""
    return rule & 3 == FREESTYLE or (rule == RENJU and colour == WHITE)


@inline
def winning_direction(board: Array, row: int, col: int, colour: int, rule: int) -> int:
    """The index in DIRECTIONS of a line that this stone wins with, or -1."""
    for index in range(4):
        down, right = DIRECTIONS[index]
        length = run_through(board, row, col, down, right, colour)
        if length == line_length(rule) or (length > line_length(rule) and overline_wins(colour, rule)):
            return index
    return -1


@inline
def _holds(cells: Array, cell: int, colour: int) -> bool:
    """Off the board it reads the last cell."""
    return cells[min(np.uint64(cell), np.uint64(len(cells) - 1))] == colour


@inline
def may_win(cells: Array, size: int, cell: int, colour: int) -> bool:
    """False for most stones that make no line of five, at the cost of no branch. It does not mind the board's edges.

    Such a line has two more stones on each side of this one, or three on one side.
    """
    may = False
    for step in (1, size - 1, size, size + 1):
        ahead = _holds(cells, cell + step, colour) & _holds(cells, cell + 2 * step, colour)
        behind = _holds(cells, cell - step, colour) & _holds(cells, cell - 2 * step, colour)
        may |= ahead & (behind | _holds(cells, cell + 3 * step, colour))
        may |= behind & _holds(cells, cell - 3 * step, colour)
    return may


@kernel
def winning_line(board: Array, colour: int, rule: int) -> tuple[int, int]:
    """The flat cells at the two ends of a winning line of this colour, or (-1, -1)."""
    size = len(board)
    for cell in range(size * size):
        row, col = divmod(cell, size)
        index = winning_direction(board, row, col, colour, rule) if board[row, col] == colour else -1
        if index >= 0:
            down, right = DIRECTIONS[index]
            return cell, cell + run_beyond(board, row, col, down, right, colour) * (down * size + right)
    return -1, -1


@inline
def _gap(board: Array, row: int, col: int, down: int, right: int) -> tuple[int, int]:
    """Past Black's run from the cell: the steps to the next cell, and the run that follows if that is empty.

    The run is -1 if that cell is not empty.
    """
    steps = run_beyond(board, row, col, down, right, BLACK) + 1
    row, col = row + steps * down, col + steps * right
    return steps, run_beyond(board, row, col, down, right, BLACK) if stone_at(board, row, col) == EMPTY else -1


@inline
def _fours(board: Array, row: int, col: int, down: int, right: int) -> tuple[int, bool]:
    """How many fours a Black stone here makes along one line, and whether it is an open four.

    A four is completed in the first gap on one side. Both ends of an open four complete the same one.
    """
    ahead, run_ahead = _gap(board, row, col, down, right)
    behind, run_behind = _gap(board, row, col, -down, -right)
    run = ahead + behind - 1
    count = int(run_ahead >= 0 and run + run_ahead == 4) + int(run_behind >= 0 and run + run_behind == 4)
    return (1, True) if run == 4 and count == 2 else (count, False)


@inline
def _makes_five(board: Array, row: int, col: int) -> bool:
    """Whether a Black stone here makes exactly five."""
    return winning_direction(board, row, col, BLACK, RENJU) >= 0


@kernel
def is_forbidden(board: Array, row: int, col: int) -> bool:
    """Whether Renju forbids Black this empty cell: it makes no five, but an overline, two fours or two threes.

    A three counts only if some move would make it an open four, is itself allowed, and makes no five in another
    line. The board changes during the call, and is restored.
    """
    if _makes_five(board, row, col):
        return False
    fours = 0
    for down, right in DIRECTIONS:
        if run_through(board, row, col, down, right, BLACK) > 5:
            return True
        fours += _fours(board, row, col, down, right)[0]
    if fours >= 2:
        return True
    threes = 0
    board[row, col] = BLACK
    for down, right in DIRECTIONS:
        if _fours(board, row, col, down, right)[0]:
            continue
        for sign in (1, -1):
            steps, run = _gap(board, row, col, sign * down, sign * right)
            gap_row, gap_col = row + steps * sign * down, col + steps * sign * right
            opens = run >= 0 and _fours(board, gap_row, gap_col, down, right)[1]
            if opens and not _makes_five(board, gap_row, gap_col) and not is_forbidden(board, gap_row, gap_col):
                threes += 1
                break
    board[row, col] = EMPTY
    return threes >= 2


@kernel
def foul_kind(board: Array, row: int, col: int) -> int:
    """The index in FOULS of what a Black stone makes on a cell that `is_forbidden`."""
    fours = 0
    for down, right in DIRECTIONS:
        if run_through(board, row, col, down, right, BLACK) > 5:
            return 0
        fours += _fours(board, row, col, down, right)[0]
    return 1 if fours >= 2 else 2


@subroutine
def strike_forbidden(board: Array, mask: Array) -> None:
    """Clear the forbidden cells in Black's flat mask.

    Only cells with enough Black stones in reach are examined: two in each of two lines, or four in one.
    """
    size = len(board)
    stride = size + 4  # with four spare cells after each row, no line runs into the next
    margin, length = 4 * (stride + 1), size * stride
    black, weight = scratch(_PADDED, np.uint8), scratch(_PADDED, np.uint8)
    fill_bytes(black, 0)
    fill_bytes(weight, 0)
    for row in range(size):
        for col in range(size):
            black[np.uint64(margin + row * stride + col)] = board[row, col] == BLACK
    for down, right in DIRECTIONS:
        near = scratch(_PADDED, np.uint8)
        fill_bytes(near, 0)
        for steps in range(-4, 5):
            shifted = black[margin + steps * (down * stride + right) :]
            for cell in range(length):
                near[cell] += shifted[cell]
        for cell in range(length):
            weight[cell] += near[cell] >> 1
    for row in range(size):
        for col in range(size):
            if weight[row * stride + col] >= 2 and mask[row * size + col] and is_forbidden(board, row, col):
                mask[row * size + col] = 0


@inline
def has_forbidden_cells(colour: int, rule: int) -> bool:
    """Whether the rule can forbid this colour an empty cell, as Renju does to Black."""
    return rule == RENJU and colour == BLACK


@inline
def is_allowed(board: Array, row: int, col: int, colour: int, rule: int) -> bool:
    """Whether this colour may play on the cell."""
    return board[row, col] == EMPTY and not (has_forbidden_cells(colour, rule) and is_forbidden(board, row, col))


@inline
def has_move(board: Array, colour: int, rule: int) -> bool:
    """Whether this colour may play anywhere."""
    for row in range(len(board)):
        for col in range(len(board)):
            if is_allowed(board, row, col, colour, rule):
                return True
    return False
