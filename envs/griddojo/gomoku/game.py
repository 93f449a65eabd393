"""Gomoku with its options fixed."""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, Message, check_choice, check_int
from griddojo.core.game import Game
from griddojo.core.grid import grid_symmetries, move_cells
from griddojo.core.notation import Start
from griddojo.core.stepping import specialise
from griddojo.core.two_sided import hooks
from griddojo.core.two_sided.game import MovesNotation, TwoSidedGame
from griddojo.core.two_sided.hooks import Position
from griddojo.files.records import PASS, Record, RecordFormat
from griddojo.gomoku import dynamics
from griddojo.gomoku.dealing import longest_opening
from griddojo.gomoku.dynamics import BLACK_PLANE, OTHER_PLANE, OWN_PLANE, Rules
from griddojo.gomoku.formats.catalogue import RECORD_FORMATS
from griddojo.gomoku.formats.positions import format_text, parse_starts
from griddojo.gomoku.notation import ROW_ORIGINS, check_side, format_board, format_moves, parse_moves
from griddojo.gomoku.rules import (
    BLACK,
    EMPTY,
    FOULS,
    FREESTYLE,
    MIN_IN_ROW,
    N_IN_ROW,
    RULES,
    WHITE,
    foul_kind,
    rule_code,
)

if TYPE_CHECKING:
    from griddojo.rendering.view import View
    from griddojo.text.rules import TextRules

_COLOUR_HIDDEN = Message(
    "Renju's rules depend on the colour, which observation='board' shows only if the sides have placed their stones "
    "in turn. Use observation='planes' for a position with setup stones or passes."
)


class GomokuNotation(MovesNotation):
    """A start may also be written as each side's stones."""

    game: "Gomoku"

    def parse_starts(self, text: str) -> list[tuple[int, Start]]:
        """Each position in a text, which is a list of moves or lists of stones."""
        return parse_starts(text, self.game.options())

    def format_start(self, position: Position) -> str:
        """Each side's stones, and the side to move."""
        start = {"board": position.board[0].reshape(self.game.shape).tolist(), "to_play": int(position.to_play[0])}
        return format_text(Record(self.game.options(), (), start=start)).strip()


@dataclasses.dataclass(frozen=True, kw_only=True)
class Gomoku(TwoSidedGame):
    """Gomoku with its options fixed. `GomokuEnv` describes them, and `env.unwrapped.game` is one of these."""

    name = "gomoku"
    kernels = specialise(dynamics, hooks)
    default_opponent = "threat:1"
    plane_names, has_fixed_planes = ("own", "other", "black", "white"), True
    varied_levels: ClassVar[Mapping[str, Any]] = {"opening": 4}
    record_formats: ClassVar[Mapping[str, RecordFormat]] = RECORD_FORMATS
    notation_type = GomokuNotation
    render_fps = 3
    cosmetic_options, added_options = ("rows_from",), ("n_in_row",)

    size: int = 19
    rule: str = "freestyle"
    n_in_row: int = N_IN_ROW
    rows_from: str = dataclasses.field(default="top", repr=False)

    def __post_init__(self) -> None:
        self._set(n_in_row=check_int("n_in_row", self.n_in_row, MIN_IN_ROW, N_IN_ROW))
        super().__post_init__()
        self._set(size=check_side("size", self.size, self.n_in_row))
        if check_choice("rule", self.rule, RULES) == "renju":
            self.require_five(Message("Renju"))
        check_choice("rows_from", self.rows_from, ROW_ORIGINS)

    @classmethod
    def level_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """Three in a row leaves no room for the usual opening."""
        return {"opening": longest_opening(MIN_IN_ROW)} if options.get("n_in_row") == MIN_IN_ROW else cls.varied_levels

    def require_five(self, what: str) -> None:
        """Refuse a shorter line, on behalf of a rule or a protocol that knows none."""
        if self.n_in_row != N_IN_ROW:
            raise InputError("{what} is only for five in a row, not for n_in_row={n}.", what=what, n=self.n_in_row)

    @property
    def rule_code(self) -> int:
        """`rule` and `n_in_row` as the one number that kernels take."""
        return rule_code(self.rule, self.n_in_row)

    @property
    def max_opening(self) -> int:
        return longest_opening(self.n_in_row)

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
    def most_moves(self) -> int:
        """Each move fills a cell."""
        return self.cells

    def rules(self, **difficulty: Any) -> Rules:
        return Rules(self.size, self.rule_code, *super().rules(**difficulty))

    def plays_like(self, other: Game) -> bool:
        return isinstance(other, Gomoku) and (other.size, other.rule_code) == (self.size, self.rule_code)

    def decode(self, observations: Array) -> tuple[Position, Array]:
        stones, colours = self.relative_boards(observations)
        if observations.ndim == 3:  # a side that sees its own win with as many stones as the other has moved second
            as_white, _ = self._position_of(stones, np.full_like(colours, WHITE))
            colours[(as_white.winner == WHITE) & (stones.sum(axis=1) == 0)] = WHITE
        return self._position_of(stones, colours)

    def check_board_shows_turn(self, position: Position) -> None:
        """Only Renju treats the colours differently. An overline of Black's would pass for White's win."""
        if self.rule == "renju":
            lines = position._replace(winner=np.zeros_like(position.winner))
            dynamics.survey(self.rules()._replace(rule=FREESTYLE), lines, np.empty_like(lines.winner))
            if (position.board.sum(axis=1) != (position.to_play == WHITE)).any() or lines.winner.any():
                raise InputError(_COLOUR_HIDDEN)

    def _position_of(self, stones: Array, colours: Array) -> tuple[Position, Array]:
        position = self.allocate(len(stones))
        position.board[:] = stones * colours[:, None]
        position.to_play[:] = colours
        return position, self.survey(position)

    def relative_boards(self, observations: Array) -> tuple[Array, Array]:
        """From checked observations: flat boards with 1 for the observer's stones, and the observers' colours.

        The `"board"` observation does not say whose turn it is. There, White is the side with fewer stones. Under
        Renju, numbers of stones that no game has are refused.
        """
        if observations.ndim == 3:
            stones = observations.reshape(len(observations), self.cells)
            is_black = (lead := stones.sum(axis=1)) >= 0
            if self.rule == "renju" and (abs(lead) > 1).any():
                raise InputError(_COLOUR_HIDDEN)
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
        return format_board(position.board[0].reshape(self.shape), self.rows_from)

    def text_rules(self, language: str) -> "TextRules":
        from griddojo.gomoku.text import GomokuText

        return GomokuText(self, language, self.rule, self.n_in_row, self.rows_from)

    def view(self, theme: str) -> "View":
        from griddojo.gomoku.view import GomokuView

        return GomokuView(self.size, self.rule_code, theme, self.rows_from)

    def survey(self, position: Position) -> Array:
        status = np.empty(len(position.board), np.int8)
        dynamics.survey(self.rules(), position, status)
        return status

    def format_moves(self, actions: Iterable[int]) -> str:
        return format_moves(actions, self.size, rows_from=self.rows_from)

    def parse_moves(self, text: str) -> list[int]:
        return parse_moves(text, self.size, rows_from=self.rows_from)

    def recorded_move(self, position: Position, move: int) -> Position | None:
        """A side may pass, and a stone on a forbidden point is a foul, with which Black loses."""
        board, colour = position.board.copy(), position.to_play
        if move == PASS:
            return position._replace(to_play=-colour, last=np.full_like(position.last, -1))
        if board[0, move] != EMPTY:
            return None
        board[0, move] = colour[0]
        return position._replace(board=board, to_play=-colour, winner=-colour, last=np.full_like(position.last, move))

    def why_illegal(self, position: Position, action: int) -> str:
        if position.board[0, action]:
            return Message("is on a stone")
        return Message(
            "is forbidden to Black under the {rule} rule ({foul})",
            rule=Message(self.rule),
            foul=Message(self.foul_at(position, action)),
        )

    def foul_at(self, position: Position, cell: int) -> str:
        """Which of `FOULS` a Black stone would make on a forbidden point of the first board."""
        return FOULS[foul_kind(position.board[0].reshape(self.shape).copy(), *divmod(int(cell), self.size))]

    def opening_moves(self, position: Position) -> list[int] | None:
        """A few stones can be played in any order, so only the last one has its place."""
        board, last = position.board[0], position.last[0]
        black, white = (
            sorted(np.flatnonzero(board == colour).tolist(), key=lambda cell: (cell == last, cell))
            for colour in (BLACK, WHITE)
        )
        if len(black) + len(white) > longest_opening(N_IN_ROW) or self.side_to_move(board) != position.to_play[0]:
            return None
        return [cell for turn in itertools.zip_longest(black, white) for cell in turn if cell is not None]
