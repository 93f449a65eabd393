"""The sliding puzzle with its options fixed."""

import dataclasses
import functools
import os
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from griddojo.core.arrays import Array, as_board, check_range
from griddojo.core.errors import InputError, as_items, check_choice, check_int, check_int_or_pair
from griddojo.core.game import Game
from griddojo.core.hooks import RUNNING, SUCCEEDED
from griddojo.core.notation import Notation
from griddojo.core.pictures import Pictures
from griddojo.core.pixels import Scene
from griddojo.core.stepping import specialise
from griddojo.puzzle import dynamics
from griddojo.puzzle.dynamics import REWARDS, UNIFORM, Position, Rules
from griddojo.puzzle.formats import RECORD_FORMATS
from griddojo.puzzle.notation import check_tiles, format_board, is_solvable, parse_board, parse_boards, why_unsolvable
from griddojo.puzzle.rules import DOWN, LEFT, MAX_SIDE, MIN_SIDE, RIGHT, UP

if TYPE_CHECKING:
    from griddojo.rendering.view import View
    from griddojo.text.rules import TextRules

MAX_SCRAMBLE = 100_000

_TRANSPOSED = 4  # in `grid_symmetries`


class PuzzleNotation(Notation):
    """One board may also be given as a scramble."""

    game: "Puzzle"

    def parse_board(self, text: str) -> Array:
        return parse_board(text, self.game.shape)


class PuzzlePictures(Pictures):
    """Each episode is drawn with one of the game's picture files, or with numbers."""

    game: "Puzzle"

    @property
    def count(self) -> int:
        return len(self.game.picture_files) or 1

    @property
    def version(self) -> Hashable:
        from griddojo.puzzle.pictures import version_of

        return tuple(map(version_of, self.game.picture_files))

    def scene(self, position: Position, status: Array) -> Scene:
        return Scene(position.board, np.zeros(len(status), np.int8), position.picture)

    def from_scene(self, scene: Scene) -> tuple[Position, Array]:
        position, status = super().from_scene(scene)
        position.picture[:] = scene.picture
        return position, status

    def cosmetics(self, position: Position) -> dict[str, Any]:
        """Of several pictures, the one that the episode drew."""
        if not self.game.picture_files:
            return super().cosmetics(position)
        return {"image": self.game.picture_files[position.picture[0] % len(self.game.picture_files)], "image_pool": 1}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Puzzle(Game):
    """The sliding puzzle with its options fixed. `PuzzleEnv` describes them, and `env.unwrapped.game` is one."""

    name = "puzzle"
    kernels = specialise(dynamics)
    dealing_fields = ("scramble",)
    acts_on_cells = False
    cosmetic_options = ("image", "image_pool")
    render_fps = 6
    record_formats = RECORD_FORMATS
    notation_type, pictures_type = PuzzleNotation, PuzzlePictures

    rows: int = 4
    cols: int = 4
    scramble: int | tuple[int, int] | None = None
    image: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None
    image_pool: int | None = dataclasses.field(default=None, repr=False)
    reward: str = "moves"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(
            rows=check_int("rows", self.rows, MIN_SIDE, MAX_SIDE),
            cols=check_int("cols", self.cols, MIN_SIDE, MAX_SIDE),
        )
        check_choice("reward", self.reward, REWARDS)
        self._set(scramble=_check_scramble(self.scramble))
        if (listed := as_items(self.image)) is not None:
            self._set(image=tuple(listed))
        if self.image_pool is not None:
            self._set(image_pool=check_int("image_pool", self.image_pool, 1))
            if self.image is None:
                raise InputError("image_pool needs pictures to choose from. Give image= a folder or a list.")
        _ = self.picture_files  # so that a bad one is refused now

    @functools.cached_property
    def picture_files(self) -> tuple[str | os.PathLike[str], ...]:
        """The pictures that an episode draws one of, in their order. There are none if the tiles are numbered."""
        if self.image is None:
            return ()
        from griddojo.puzzle.pictures import find_pictures

        return find_pictures(self.image, self.image_pool)

    @classmethod
    def portable(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """The built-in picture is the same everywhere."""
        from griddojo.puzzle.pictures import BUILT_IN

        is_built_in = isinstance(image := options.get("image"), str) and image == BUILT_IN
        kept = super().portable(options) | ({"image": BUILT_IN} if is_built_in else {})
        return {name: kept[name] for name in options if name in kept}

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

    def return_range(self, max_steps: int) -> tuple[float, float]:
        """A shaped move costs up to 2."""
        return {"moves": (-max_steps, 0), "shaped": (-2 * max_steps, 0), "sparse": (0, 1)}[self.reward]

    def rules(self, **difficulty: Any) -> Rules:
        walk = (_check_scramble(difficulty["scramble"]) if "scramble" in difficulty else self.scramble) or UNIFORM
        shortest, longest = walk if isinstance(walk, tuple) else (walk, walk)
        return Rules(self.rows, self.cols, shortest, longest, REWARDS.index(self.reward), self.pictures.count)

    def allocate(self, count: int) -> Position:
        return Position(
            board=np.zeros((count, self.cells), np.int8),
            blank=np.zeros(count, np.uint8),
            distance=np.zeros(count, np.int16),
            picture=np.zeros(count, np.int32),
        )

    def start(self, options: Mapping[str, Any], rules: Rules) -> Position:
        board = as_board(options["board"], self.shape, *self.board_range)
        if not is_solvable(board.reshape(self.shape)):
            raise InputError(why_unsolvable(board.reshape(self.shape)))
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
            image = self._position(renumbered[position.board[:, mirrored]])
            found.append((image._replace(picture=position.picture), actions))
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

    def text_rules(self, language: str) -> "TextRules":
        from griddojo.puzzle.text import PuzzleText

        return PuzzleText(self, language)

    def view(self, theme: str) -> "View":
        from griddojo.puzzle.view import PuzzleView

        return PuzzleView(self.rows, self.cols, theme, self.picture_files)

    def _reflection(self) -> tuple[Array, Array, Array]:
        """Of the cells, the tiles and the actions. Each is its own inverse."""
        mirrored = np.arange(self.cells).reshape(self.shape).T.flatten()
        return mirrored, np.concatenate([[0], mirrored[:-1] + 1]), np.array([LEFT, RIGHT, UP, DOWN])

    def _position(self, boards: Array) -> Position:
        position = self.allocate(len(boards))
        position.board[:] = boards
        dynamics.survey(self.rules(), position)
        return position


def _check_scramble(scramble: Any) -> int | tuple[int, int] | None:
    if scramble is None:
        return None
    walk = check_int_or_pair("scramble", scramble, 1, MAX_SCRAMBLE, "(LOW, HIGH)")
    if isinstance(walk, tuple) and walk[0] > walk[1]:
        raise InputError("In scramble=(LOW, HIGH), LOW must not be above HIGH. Did you mean {walk}?", walk=walk[::-1])
    return walk
