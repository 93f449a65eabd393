"""Puzzles that are given as the moves that mix them up, such as `R2 D L U`."""

import re

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.notation import name_move

MOVE_LETTERS = "UDLR"  # of the actions

_DEFAULT_SHAPE = (4, 4)
_STEPS = dict(zip(MOVE_LETTERS, ((-1, 0), (1, 0), (0, -1), (0, 1)), strict=True))
_SCRAMBLE = re.compile(r'[\s,;"]*+(?:[UDLR](?:[1-9][0-9]?)?[\s,;"]*+)++', re.IGNORECASE)
_MOVE = re.compile(r"([UDLR])([0-9]*)")


def is_scramble(text: str) -> bool:
    """Whether a line is nothing but move letters, each with or without a count."""
    return bool(_SCRAMBLE.fullmatch(text))


def scrambled(text: str, shape: tuple[int, int] | None) -> Array:
    """The board that a scramble makes of the solved one.

    Speed solvers name the way that the tiles slide, and we name the blank's. From the corner only one of the two can
    start with a given letter, so both are read.
    """
    if not is_scramble(text):
        raise InputError(
            "A scramble is the letters U, D, L and R, as in 'R2 D L U', not {text!r}.", text=text.strip()[:40]
        )
    moves, shape = [(letter, int(count or 1)) for letter, count in _MOVE.findall(text.upper())], shape or _DEFAULT_SHAPE
    board = np.roll(np.arange(shape[0] * shape[1], dtype=np.int8), -1).reshape(shape)
    row, col, sign = shape[0] - 1, shape[1] - 1, 1 if moves[0][0] in "UL" else -1
    for number, (letter, count) in enumerate(moves, 1):
        down, right = (sign * step for step in _STEPS[letter])
        if not (0 <= row + count * down < shape[0] and 0 <= col + count * right < shape[1]):
            raise InputError(
                "{move} runs off the {rows}x{cols} board. If the scramble is for another size, give that.",
                move=name_move(number, letter + str(count) * (count > 1)),
                rows=shape[0],
                cols=shape[1],
            )
        for _ in range(count):
            board[row, col], board[row + down, col + right] = board[row + down, col + right], 0
            row, col = row + down, col + right
    return board
