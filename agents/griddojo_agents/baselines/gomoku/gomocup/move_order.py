"""The order in which a position's stones were played, which an observation does not show."""

import itertools
from collections.abc import Sequence

import numpy as np

from griddojo.core.arrays import Array
from griddojo.gomoku.rules import BLACK, EMPTY, RENJU, RULES, WHITE, is_forbidden, winning_line

_MAX_POSITIONS = 8192


class MoveOrders:
    """Remembers the moves that led to recent positions, so that it can follow many games at once."""

    def __init__(self, size: int, rule: str) -> None:
        self._size, self._rule = size, RULES.index(rule)
        self._known: dict[bytes, tuple[int, list[int]]] = {}  # by board: when it was noted, and its moves
        self._notes = 0

    def note(self, board: Array, moves: Sequence[int]) -> None:
        """Remember that these moves led to a flat int8 board of BLACK, WHITE and EMPTY."""
        self._known.pop(board.tobytes(), None)
        self._notes += 1
        self._known[board.tobytes()] = self._notes, list(moves)
        if len(self._known) > _MAX_POSITIONS:
            del self._known[next(iter(self._known))]

    def note_opening(self, moves: Sequence[int]) -> None:
        """Remember the start of a game, Black first."""
        board = np.zeros(self._size**2, np.int8)
        board[list(moves[::2])], board[list(moves[1::2])] = BLACK, WHITE
        self.note(board, moves)

    def moves_to(self, board: Array, to_play: int) -> list[int]:
        """The true order, if this board or the one before it was noted. Otherwise one in which it could be played."""
        found = [self._known[key]] if (key := board.tobytes()) in self._known else []
        for cell in np.flatnonzero(board == -to_play).tolist():
            if before := self._known.get(key[:cell] + bytes(1) + key[cell + 1 :]):
                found.append((before[0], [*before[1], cell]))
        return max(found)[1] if found else self._playable_order(board.copy(), to_play)

    def _playable_order(self, board: Array, to_play: int) -> list[int]:
        """Take the stones off in turn, each time one that may have been the last. Any that a side has over go first."""
        moves = []
        for colour in itertools.cycle((-to_play, to_play)):
            if not board.any():
                break
            if cells := np.flatnonzero(board == colour).tolist():
                moves.append(next((cell for cell in cells if self._may_be_last(board, cell)), cells[0]))
                board[moves[-1]] = EMPTY
        return moves[::-1]

    def _may_be_last(self, board: Array, cell: int) -> bool:
        """Whether the move was allowed, and no five had ended the game before it, as one within an overline would."""
        colour, before = int(board[cell]), board.reshape(self._size, self._size).copy()
        before.flat[cell] = EMPTY
        if self._rule == RENJU and colour == BLACK and is_forbidden(before, *divmod(cell, self._size)):
            return False
        return winning_line(before, colour, self._rule)[0] < 0
