"""Puzzles that are given as the moves that mix them up, such as `R2 D L U`."""

import re
import warnings

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError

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
    start with a given letter, so both are read. Moves that fit only as the solution of a board give that board.
    """
    if not is_scramble(text):
        raise InputError(f"A scramble is the letters U, D, L and R, as in 'R2 D L U', not {text.strip()[:40]!r}.")
    moves, shape = [(letter, int(count or 1)) for letter, count in _MOVE.findall(text.upper())], shape or _DEFAULT_SHAPE
    board, played = _walk(moves, shape)
    if played == len(moves):
        return board
    board, undone = _walk(moves[::-1], shape)
    if undone < len(moves):
        letter, count = moves[played]
        raise InputError(
            f"Move {played + 1}, {letter}{count if count > 1 else ''}, runs off the {shape[0]}x{shape[1]} board. "
            "If the scramble is for another size, give that."
        )
    warnings.warn(
        f"{text.strip()[:40]!r} cannot be played from the solved board, so it is read as the moves that solve one.",
        stacklevel=2,
    )
    return board


def _walk(moves: list[tuple[str, int]], shape: tuple[int, int]) -> tuple[Array, int]:
    """The board after as many of these moves as stay on it, and how many those are."""
    board = np.roll(np.arange(shape[0] * shape[1], dtype=np.int8), -1).reshape(shape)
    row, col, sign = shape[0] - 1, shape[1] - 1, 1 if moves[0][0] in "UL" else -1
    for played, (letter, count) in enumerate(moves):
        down, right = (sign * step for step in _STEPS[letter])
        if not (0 <= row + count * down < shape[0] and 0 <= col + count * right < shape[1]):
            return board, played
        for _ in range(count):
            board[row, col], board[row + down, col + right] = board[row + down, col + right], 0
            row, col = row + down, col + right
    return board, len(moves)
