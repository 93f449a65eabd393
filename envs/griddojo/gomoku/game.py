"""Gomoku with its options fixed."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from griddojo.core.arrays import Array, as_board, check_range
from griddojo.core.errors import InputError, check_choice, check_int
from griddojo.core.game import Game
from griddojo.core.grid import grid_symmetries, move_cells
from griddojo.core.hooks import RUNNING
from griddojo.core.stepping import specialise
from griddojo.gomoku import dynamics
from griddojo.gomoku.dealing import MAX_OPENING
from griddojo.gomoku.dynamics import BLACK_PLANE, OTHER_PLANE, OWN_PLANE, RANDOM, Position, Rules
from griddojo.gomoku.notation import (
    COLOUR_NAMES,
    COLOURS,
    format_board,
    format_moves,
    parse_colour,
    parse_moves,
)
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, MIN_SIZE, RULES, WHITE

if TYPE_CHECKING:
    from griddojo.rendering.view import View

_SEATS = {**COLOURS, "random": RANDOM}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Gomoku(Game):
    name = "gomoku"
    kernels = specialise(dynamics)
    start_keys: ClassVar[Mapping[str, int]] = {"moves": 1, "board": 2, "to_play": 0}
    dealing_fields = ("color", "opening")
    info_fields = ("to_play", "winner")
    varied_starts: ClassVar[Mapping[str, Any]] = {"opening": 2}
    two_sided = True
    render_fps = 3

    size: int = 19
    rule: str = "freestyle"
    color: str = "random"
    opening: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(size=check_int("size", self.size, MIN_SIZE, MAX_SIZE))
        check_choice("rule", self.rule, RULES)
        self.rules()

    @property
    def shape(self) -> tuple[int, int]:
        return self.size, self.size

    @property
    def num_actions(self) -> int:
        return self.cells

    @property
    def num_planes(self) -> int:
        return 4

    @property
    def board_range(self) -> tuple[int, int]:
        return WHITE, BLACK

    @property
    def max_steps(self) -> int:
        return 2 * self.cells

    def rules(self, **difficulty: Any) -> Rules:
        seat = _SEATS[check_choice("color", difficulty.get("color", self.color), _SEATS)]
        opening = check_int("opening", difficulty.get("opening", self.opening), 0, MAX_OPENING)
        return Rules(self.size, RULES.index(self.rule), seat, opening)

    def plays_like(self, other: Game) -> bool:
        return isinstance(other, Gomoku) and (other.size, other.rule) == (self.size, self.rule)

    def allocate(self, count: int) -> Position:
        return Position(
            board=np.zeros((count, self.cells), np.int8),
            to_play=np.full(count, BLACK, np.int8),
            winner=np.zeros(count, np.int8),
            last=np.full(count, -1, np.int16),
            seat=np.zeros(count, np.int8),
            opponent_seed=np.zeros(count, np.uint64),
        )

    def start(self, options: Mapping[str, Any], rules: Rules) -> Position:
        if "moves" in options and len(options) == 1:
            position = self._replay(options["moves"])
        elif "board" in options and "moves" not in options:
            position = self._set_up(options["board"], options.get("to_play"))
        else:
            raise InputError("A Gomoku start is either {'moves': [...]} or {'board': rows, 'to_play': colour}.")
        if self._survey(position)[0] != RUNNING:
            winner = int(position.winner[0])
            ending = f"{COLOUR_NAMES[winner]} has won" if winner else "no legal move is left"
            raise InputError(f"The game is over in this position: {ending}. Start from an earlier one.")
        return position

    def decode(self, observations: Array) -> tuple[Position, Array]:
        stones, colours = self.relative_boards(observations)
        position = self.allocate(len(stones))
        position.board[:] = stones * colours[:, None]
        position.to_play[:] = colours
        return position, self._survey(position)

    def restore(self, position: Position) -> Array:
        """A game that was forfeited keeps its winner."""
        for name in ("board", "to_play", "winner", "seat"):
            check_range(name, getattr(position, name), WHITE, BLACK)
        check_range("last", position.last, -1, self.cells - 1)
        if not position.to_play.all():
            raise InputError("to_play must be 1 for Black or -1 for White, not 0.")
        surveyed = position._replace(winner=np.zeros_like(position.winner))
        status = self._survey(surveyed)
        np.copyto(position.winner, surveyed.winner, where=status != RUNNING)
        return status

    def relative_boards(self, observations: Array) -> tuple[Array, Array]:
        """From checked observations: flat boards with 1 for the observer's stones, and the observers' colours.

        The `"board"` observation does not say whose turn it is. There, White is the side with fewer stones.
        """
        if observations.ndim == 3:
            stones = observations.reshape(len(observations), self.cells)
            is_black = stones.sum(axis=1) >= 0
        else:
            planes = observations.reshape(len(observations), self.num_planes, self.cells)
            stones = planes[:, OWN_PLANE] - planes[:, OTHER_PLANE]
            is_black = planes[:, BLACK_PLANE, 0] != 0
        return stones, np.where(is_black, np.int8(BLACK), np.int8(WHITE))

    def symmetries(self, position: Position) -> list[tuple[Position, Array]]:
        return [
            (
                position._replace(board=position.board[:, s.source], last=move_cells(position.last, s.target)),
                s.target,
            )
            for s in grid_symmetries(self.size, self.size)
        ]

    def text(self, position: Position) -> str:
        return format_board(position.board[0].reshape(self.shape))

    def view(self, theme: str) -> "View":
        from griddojo.gomoku.view import GomokuView

        return GomokuView(self.size, RULES.index(self.rule), theme)

    def _survey(self, position: Position) -> Array:
        status = np.empty(len(position.board), np.int8)
        dynamics.survey(self.rules(), position, status)
        return status

    def _replay(self, moves: Any) -> Position:
        if isinstance(moves, str):
            moves = parse_moves(moves, self.size)
        if not isinstance(moves, list | tuple | range | np.ndarray):
            raise InputError(f"'moves' must be a list of actions or a record such as 'h8i9', not {moves!r}.")
        cells = [check_int(f"Move {n}", move, 0, self.cells - 1) for n, move in enumerate(moves, 1)]
        position = self.allocate(1)
        played = dynamics.replay(self.rules(), position, np.array(cells, np.int64), np.zeros(1, np.uint64))
        if played < len(cells):
            if position.winner[0]:
                fault = "comes after the end of the game"
            else:
                fault = "is forbidden to Black" if position.board[0, cells[played]] == EMPTY else "is on a stone"
            raise InputError(f"Move {played + 1}, {format_moves([cells[played]], self.size)}, {fault}.")
        return position

    def _set_up(self, board: Any, to_play: Any) -> Position:
        position = self.allocate(1)
        position.board[0] = as_board(board, self.shape, WHITE, BLACK)
        lead = int(position.board.sum())
        if to_play is None and lead not in (0, 1):
            raise InputError("The stones do not tell whose turn it is. Add 'to_play': 1 for Black, -1 for White.")
        position.to_play[0] = (WHITE if lead else BLACK) if to_play is None else parse_colour("to_play", to_play)
        return position
