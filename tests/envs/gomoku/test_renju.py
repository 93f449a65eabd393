import numpy as np
import pytest

import oracles
from griddojo import InputError
from griddojo.gomoku import parse_moves
from helpers import make

#: Only i8 would make f8 g8 h8 an open four, and it makes five in column i. So h8 makes one three, not two.
BLACK, WHITE = "f8 g8 h9 h10 i4 i5 i6 i7", "d8 i3"


def mask_of(board):
    env = make("Gomoku", size=len(board), rule="renju", opponent=None)
    return env.reset(options={"board": board, "to_play": 1})[1]["action_mask"].reshape(board.shape)


def crowded_board(rng, size=9):
    """Black has 30% of the cells and White a few, and there is no five."""
    board = np.zeros((size, size), np.int8)
    for row, col in rng.permutation(list(np.ndindex(size, size)))[: size * size * 35 // 100].tolist():
        colour = 1 if rng.random() < 0.87 else -1
        board[row, col] = 0 if oracles.wins(board, (row, col), colour, "freestyle") else colour
    return board


@pytest.mark.parametrize(("black", "allowed"), [(BLACK, True), (BLACK.replace(" i4", "").replace(" i5", ""), False)])
def test_a_three_is_no_three_if_its_open_four_makes_five(black, allowed):
    board = np.zeros((15, 15), np.int8)
    board.flat[parse_moves(black, 15)], board.flat[parse_moves(WHITE, 15)] = 1, -1
    for turned in (np.rot90(side, turns) for side in (board, board.T) for turns in range(4)):
        assert mask_of(turned)[7, 7] == allowed
        assert oracles.forbidden(turned, (7, 7)) != allowed


def test_a_record_may_hold_that_move():
    env = make("Gomoku15", rule="renju", opponent=None)
    env.reset(options={"moves": "f8 d8 g8 i3 h9 a1 h10 a3 i4 a5 i5 a7 i6 a9 i7 a11 h8"})
    with pytest.raises(InputError, match="h8, is forbidden"):
        env.reset(options={"moves": "f8 d8 g8 i3 h9 a1 h10 a3 h8"})


def test_masks_of_crowded_boards_agree_with_the_oracle():
    for seed in range(40):
        board = crowded_board(np.random.default_rng(seed))
        allowed = [not board[cell] and not oracles.forbidden(board, cell) for cell in np.ndindex(board.shape)]
        assert mask_of(board).ravel().tolist() == allowed, seed
