"""The sliding puzzle with its options fixed."""

import dataclasses
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from griddojo.core.arrays import Array, as_board, check_range
from griddojo.core.errors import InputError, check_choice, check_int
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING, SUCCEEDED
from griddojo.core.stepping import specialise
from griddojo.puzzle import dynamics
from griddojo.puzzle.dynamics import REWARDS, UNIFORM, Position, Rules
from griddojo.puzzle.notation import UNSOLVABLE, check_tiles, format_board, is_solvable, parse_board, parse_boards
from griddojo.puzzle.rules import DOWN, LEFT, MAX_SIDE, MIN_SIDE, RIGHT, UP

if TYPE_CHECKING:
    from griddojo.rendering.view import View

MAX_SCRAMBLE = 100_000

_TRANSPOSED = 4  # in `grid_symmetries`


@dataclasses.dataclass(frozen=True, kw_only=True)
class Puzzle(Game):
    name = "puzzle"
    kernels = specialise(dynamics)
    dealing_fields = ("scramble",)
    acts_on_cells = False
    cosmetic_options = ("image",)
    render_fps = 6

    rows: int = 4
    cols: int = 4
    scramble: int | None = None
    image: str | os.PathLike[str] | None = None
    reward: str = "moves"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(
            rows=check_int("rows", self.rows, MIN_SIDE, MAX_SIDE),
            cols=check_int("cols", self.cols, MIN_SIDE, MAX_SIDE),
        )
        check_choice("reward", self.reward, REWARDS)
        self.rules()
        if self.image is not None:
            from griddojo.puzzle.pictures import check_picture

            check_picture(self.image)

    @classmethod
    def portable(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """The built-in picture is the same everywhere."""
        from griddojo.puzzle.pictures import BUILT_IN

        return dict(options) if options.get("image") == BUILT_IN else super().portable(options)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def num_actions(self) -> int:
        return 4

    @property
    def num_planes(self) -> int:
        return self.cells

    @property
    def board_range(self) -> tuple[int, int]:
        return 0, self.cells - 1

    @property
    def max_steps(self) -> int:
        if self.cells <= 16:
            return 200 if self.cells <= 9 else 500
        return max(2000, 8 * self.cells * (self.rows + self.cols))

    def rules(self, **difficulty: Any) -> Rules:
        scramble = difficulty.get("scramble", self.scramble)
        walk = UNIFORM if scramble is None else check_int("scramble", scramble, 1, MAX_SCRAMBLE)
        return Rules(self.rows, self.cols, walk, REWARDS.index(self.reward))

    def allocate(self, count: int) -> Position:
        return Position(np.zeros((count, self.cells), np.int8), np.zeros(count, np.uint8), np.zeros(count, np.int16))

    def start(self, options: Mapping[str, Any], rules: Rules) -> Position:
        board = as_board(options["board"], self.shape, *self.board_range)
        if not is_solvable(board.reshape(self.shape)):
            raise InputError(UNSOLVABLE)
        position = self._position(board[None])
        if position.distance[0] == 0:
            raise InputError("The board is solved already. Start from one with a move to make.")
        return position

    def decode(self, observations: Array) -> tuple[Position, Array]:
        if observations.ndim == 4:
            if (observations.sum(axis=1) != 1).any():
                raise InputError("In a puzzle's planes, each cell must be set in exactly one plane.")
            observations = observations.argmax(axis=1)
        position = self.allocate(len(observations))
        position.board[:] = observations.reshape(len(observations), self.cells)
        return position, self.restore(position)

    def restore(self, position: Position) -> Array:
        for board in position.board[(np.sort(position.board) != np.arange(self.cells)).any(axis=1)]:
            check_range("the board", board, *self.board_range)
            check_tiles(board.tolist())
        dynamics.survey(self.rules(), position)
        return np.where(position.distance == 0, SUCCEEDED, RUNNING).astype(np.int8)

    def symmetries(self, position: Position) -> list[tuple[Position, Array]]:
        """A square board may be reflected in its diagonal, if the tiles are renumbered to match."""
        found = super().symmetries(position)
        if self.rows == self.cols:
            mirrored, renumbered, actions = self._reflection()
            found.append((self._position(renumbered[position.board[:, mirrored]]), actions))
        return found

    def plane_symmetries(self) -> list[tuple[int, Array, Array]]:
        found = super().plane_symmetries()
        if self.rows == self.cols:
            _, renumbered, actions = self._reflection()
            found.append((_TRANSPOSED, renumbered, actions))
        return found

    def text(self, position: Position) -> str:
        return format_board(position.board[0].reshape(self.shape))

    def parse_boards(self, text: str) -> list[tuple[int, Array]]:
        return parse_boards(text, self.shape)

    def parse_board(self, text: str) -> Array:
        return parse_board(text, self.shape)

    def view(self, theme: str) -> "View":
        from griddojo.puzzle.view import PuzzleView

        return PuzzleView(self.rows, self.cols, theme, self.image)

    def _reflection(self) -> tuple[Array, Array, Array]:
        """Of the cells, the tiles and the actions. Each is its own inverse."""
        mirrored = np.arange(self.cells).reshape(self.shape).T.flatten()
        return mirrored, np.concatenate([[0], mirrored[:-1] + 1]), np.array([LEFT, RIGHT, UP, DOWN])

    def _position(self, boards: Array) -> Position:
        position = self.allocate(len(boards))
        position.board[:] = boards
        dynamics.survey(self.rules(), position)
        return position
