"""Random starts. Neither kind is ever the solved board."""

from griddojo.core.arrays import Array
from griddojo.core.jit import inline
from griddojo.core.rng import random_below, shuffle
from griddojo.puzzle.rules import BLANK, legal_moves, manhattan, slide, solvable


@inline
def _set_goal(board: Array) -> None:
    for cell in range(len(board)):
        board[cell] = cell + 1
    board[-1] = BLANK


@inline
def deal_uniform(board: Array, rows: int, cols: int, rng: Array, i: int) -> None:
    """Swapping two tiles pairs the unsolvable boards one to one with the solvable, so this is uniform."""
    _set_goal(board)
    while manhattan(board, cols) == 0:
        shuffle(rng, i, board)
        if not solvable(board, rows, cols):
            first = 2 if board[0] == BLANK or board[1] == BLANK else 0
            board[first], board[first + 1] = board[first + 1], board[first]


@inline
def deal_walk(board: Array, rows: int, cols: int, length: int, rng: Array, i: int) -> None:
    """Walk from the goal without undoing the last move. A walk that ends solved takes one more step."""
    _set_goal(board)
    blank, distance, undoing, walked = len(board) - 1, 0, 0, 0
    while walked < length or distance == 0:
        move = random_below(rng, i, 4)
        if (legal_moves(blank, rows, cols) & ~undoing) >> move & 1:
            blank, change = slide(board, blank, move, cols)
            distance += change
            undoing = 1 << (move ^ 1)
            walked += 1
