"""What a player sees on a board without calculating: fives, fours, open threes, and what a stone would make.

As in the patterns, everything is named as in five in a row. A `board` is `(size, size)`.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, DIRECTIONS, is_forbidden
from griddojo_agents.baselines.gomoku.position.board import load
from griddojo_agents.baselines.gomoku.position.patterns import (
    CLOSED_4,
    FULL_5,
    OPEN_2,
    OPEN_3,
    OPEN_4,
    WIDE_2,
    WIDE_3,
    WIDEST_2,
)
from griddojo_agents.baselines.gomoku.position.workspace import STRIDE, new_workspace
from griddojo_agents.baselines.gomoku.prover.endgame import five_points


class Shape(IntEnum):
    """The most that a stone makes."""

    NOTHING, TWO, DOUBLE_TWO, THREE, FOUR, DOUBLE_THREE, FOUR_THREE, DOUBLE_FOUR, OPEN_FOUR, FIVE = range(10)


class Oversights(NamedTuple):
    """What a move leaves undone, each as the cells in question. A move that wins leaves nothing."""

    is_foul: bool = False
    own_fives: tuple[int, ...] = ()  # where the mover could have won
    fives: tuple[int, ...] = ()  # where the other side still can
    open_fours: tuple[int, ...] = ()  # where it still makes an open four, with no four of the mover's to block first

    @property
    def is_fatal(self) -> bool:
        """Whether they lose the game."""
        return bool(self.is_foul or self.fives or self.open_fours)


class Threats:
    """Reads the engine's patterns. It serves one thread at a time."""

    def __init__(self, game: Gomoku) -> None:
        self.game, self._workspace = game, new_workspace(game.size, game.rule_code)

    def fives(self, board: Array, colour: int) -> tuple[int, ...]:
        """The cells on which this colour would win."""
        return tuple(five_points(board, colour, self.game.rule_code))

    def open_fours(self, board: Array, colour: int) -> tuple[int, ...]:
        """The cells on which this colour may make an open four. It has an open three if there is one."""
        return tuple(np.flatnonzero(self._open_fours(board, colour).any(axis=1)).tolist())

    def is_forbidden(self, board: Array, colour: int, cell: int) -> bool:
        """Whether Renju forbids this colour an empty cell."""
        is_restricted = self.game.rule == "renju" and colour == BLACK
        return is_restricted and bool(is_forbidden(board.copy(), *divmod(cell, len(board))))

    def oversights(self, board: Array, colour: int, cell: int) -> Oversights:
        """Those of a move on this cell."""
        if cell in (own_fives := self.fives(board, colour)):
            return Oversights()
        after = with_stone(board, colour, cell)
        fives = self.fives(after, -colour)
        open_fours = () if fives or self.fives(after, colour) else self.open_fours(after, -colour)
        return Oversights(self.is_forbidden(board, colour, cell), own_fives, fives, open_fours)

    def shape(self, board: Array, colour: int, cell: int) -> Shape:
        """What a stone of this colour would make on an empty cell. A shape of fewer than two stones is nothing."""
        if self.is_forbidden(board, colour, cell):
            return Shape.NOTHING
        patterns, n = self._patterns(board, colour)[cell].tolist(), self.game.n_in_row
        if FULL_5 in patterns or OPEN_4 in patterns:
            return Shape.FIVE if FULL_5 in patterns else Shape.OPEN_FOUR
        lines = [line for line, pattern in enumerate(patterns) if pattern in (OPEN_3, WIDE_3) and n > 3]
        threes = sum(self._is_real_three(board, colour, cell, line) for line in lines)
        if fours := patterns.count(CLOSED_4):
            return Shape.DOUBLE_FOUR if fours > 1 else Shape.FOUR_THREE if threes else Shape.FOUR
        if threes:
            return Shape.DOUBLE_THREE if threes > 1 else Shape.THREE
        twos = sum(pattern in (OPEN_2, WIDE_2, WIDEST_2) and n > 4 for pattern in patterns)
        return Shape.DOUBLE_TWO if twos > 1 else Shape.TWO if twos else Shape.NOTHING

    def _is_real_three(self, board: Array, colour: int, cell: int, line: int) -> bool:
        """Under Renju, the stone that would make it an open four may be forbidden."""
        points = np.flatnonzero(self._open_fours(with_stone(board, colour, cell), colour)[:, line])
        rows, cols = np.subtract(np.divmod(points, len(board)), np.divmod([cell], len(board)))
        down, right = DIRECTIONS[line]
        return bool((rows * right == cols * down).any())

    def _open_fours(self, board: Array, colour: int) -> Array:
        """bool `(cells, lines)`."""
        found = self._patterns(board, colour) == OPEN_4
        for cell in np.flatnonzero(found.any(axis=1)).tolist():
            found[cell] &= not self.is_forbidden(board, colour, cell)
        return found

    def _patterns(self, board: Array, colour: int) -> Array:
        """`(cells, lines)`: the pattern that a stone of this colour would make along each of `DIRECTIONS`."""
        load(self._workspace, board.flatten(), colour)
        shapes = self._workspace["shapes"].reshape(-1, STRIDE)[: len(board), : len(board)].reshape(-1, 1)
        return shapes >> 16 * (colour != BLACK) + 4 * np.arange(len(DIRECTIONS)) & 15


def with_stone(board: Array, colour: int, cell: int) -> Array:
    """A copy of the board with one more stone."""
    after = board.copy()
    after.flat[cell] = colour
    return after
