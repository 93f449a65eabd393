"""Lianliankan with its options fixed."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from griddojo.core.arrays import Array, as_board, check_range
from griddojo.core.errors import InputError, Message, check_choice, check_flag, check_int
from griddojo.core.game import Game
from griddojo.core.grid import GridSymmetry, grid_symmetries, move_cells
from griddojo.core.notation import Notation
from griddojo.core.pictures import Pictures
from griddojo.core.pixels import Scene
from griddojo.core.stepping import specialise
from griddojo.lianliankan import dynamics
from griddojo.lianliankan.dynamics import FIRST_KIND_PLANE, NOTHING, REWARDS, Position, Rules
from griddojo.lianliankan.formats import RECORD_FORMATS
from griddojo.lianliankan.gravity import GRAVITIES, NONE, RIGHT, settled
from griddojo.lianliankan.links import check_pairs
from griddojo.lianliankan.notation import check_empty, format_board, parse_board, parse_boards
from griddojo.lianliankan.rules import EMPTY, MAX_KINDS, MAX_SIDE

if TYPE_CHECKING:
    from griddojo.rendering.view import View
    from griddojo.text.rules import TextRules

MASKS = ("links", "tiles")
MAX_SHUFFLES = 100


class LianliankanNotation(Notation):
    """A board's tiles may be any symbols."""

    game: "Lianliankan"

    def parse_board(self, text: str) -> Array:
        return parse_board(text, empty=self.game.empty)

    def format_start(self, position: Position) -> str:
        return format_board(position.board[0].reshape(self.game.shape), NOTHING)


class LianliankanPictures(Pictures):
    """A frame also shows the selected tile, and the reshuffles that are left."""

    game: "Lianliankan"

    @property
    def status_bars(self) -> int:
        """The status bar of a frame counts the reshuffles that are left."""
        return self.game.shuffles + 1

    def scene(self, position: Position, status: Array) -> Scene:
        """As in the `"board"` observation, the selected tile is negative."""
        cells, rows = position.board.copy(), np.flatnonzero(position.selected != NOTHING)
        cells[rows, position.selected[rows]] *= -1
        return Scene(cells, position.shuffles, np.zeros(len(cells), np.int32))

    def from_scene(self, scene: Scene) -> tuple[Position, Array]:
        position = self.game.allocate(len(scene.cells))
        position.board[:], position.shuffles[:] = np.abs(scene.cells), scene.bar
        position.selected[:] = np.where((scene.cells < 0).any(axis=1), scene.cells.argmin(axis=1), NOTHING)
        return position, self.game.survey(position)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Lianliankan(Game):
    """Lianliankan with its options fixed. `LianliankanEnv` describes them, and `env.unwrapped.game` is one of these."""

    name = "lianliankan"
    kernels = specialise(dynamics)
    dealing_fields = ("kinds", "shuffles", "solvable")
    plane_names = ("tile", "selected", "first kind")
    render_fps = 6
    move_name = "pair"
    cosmetic_options = ("empty",)
    record_formats = RECORD_FORMATS
    notation_type, pictures_type = LianliankanNotation, LianliankanPictures

    rows: int = 16
    cols: int = 10
    kinds: int = 20
    border: bool = False
    gravity: str = "none"
    shuffles: int = 3
    solvable: bool = False
    mask: str = "links"
    reward: str = "pairs"
    empty: str | None = dataclasses.field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(
            rows=check_int("rows", self.rows, 1, MAX_SIDE),
            cols=check_int("cols", self.cols, 1, MAX_SIDE),
            kinds=check_int("kinds", self.kinds, 1, MAX_KINDS),
            shuffles=check_int("shuffles", self.shuffles, 0, MAX_SHUFFLES),
            border=check_flag("border", self.border),
            empty=check_empty(self.empty),
        )
        check_choice("gravity", self.gravity, GRAVITIES)
        check_choice("mask", self.mask, MASKS)
        check_choice("reward", self.reward, REWARDS)
        self._set(solvable=self.rules().solvable)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def num_actions(self) -> int:
        return self.cells + 1

    @property
    def num_planes(self) -> int:
        return FIRST_KIND_PLANE + self.kinds + self.shuffles.bit_length()

    @property
    def board_range(self) -> tuple[int, int]:
        return -self.kinds, self.kinds

    @property
    def max_steps(self) -> int:
        return 4 * self.cells

    @property
    def most_moves(self) -> int | None:
        """Under `mask="links"` each click helps to remove a pair, unless it is a reshuffle."""
        return self.cells + self.shuffles if self.mask == "links" else None

    def return_range(self, max_steps: int) -> tuple[float, float]:
        """All pairs are worth 1, and so is clearing the board. Shaping takes back what the deal was worth."""
        return {"pairs": (0, 2), "shaped": (-0.5, 2), "sparse": (0, 1)}[self.reward]

    def rules(self, **difficulty: Any) -> Rules:
        """The planes were laid out for the env's own `kinds` and `shuffles`, so these can only be lowered."""
        kinds = check_int("kinds", difficulty.get("kinds", self.kinds), 1, self.kinds)
        _check_deal(self.rows, self.cols, kinds)
        return Rules(
            rows=self.rows,
            cols=self.cols,
            kind_planes=self.kinds,
            kinds=kinds,
            border=self.border,
            gravity=GRAVITIES.index(self.gravity),
            shuffles=check_int("shuffles", difficulty.get("shuffles", self.shuffles), 0, self.shuffles),
            solvable=check_flag("solvable", difficulty.get("solvable", self.solvable)),
            offers_all_tiles=self.mask == "tiles",
            reward=REWARDS.index(self.reward),
        )

    def plays_like(self, other: Game) -> bool:
        fields = ("rows", "cols", "kinds", "border", "gravity", "shuffles", "mask")
        return isinstance(other, Lianliankan) and all(getattr(other, f) == getattr(self, f) for f in fields)

    def allocate(self, count: int) -> Position:
        return Position(
            board=np.zeros((count, self.cells), np.int8),
            selected=np.full(count, NOTHING, np.int16),
            shuffles=np.zeros(count, np.int8),
            tiles=np.zeros(count, np.int16),
            linkable=np.zeros(count, np.int16),
            lines=np.zeros((count, self.rows + self.cols), np.int64),
            marks=np.zeros((count, self.cells), np.int8),
            removed=np.zeros(count, np.int8),
            path=np.zeros((count, 4, 2), np.int8),
        )

    def start(self, options: Mapping[str, Any], rules: Rules) -> Position:
        position = self.allocate(1)
        position.board[0] = as_board(options["board"], self.shape, EMPTY, self.kinds)
        position.shuffles[0] = rules.shuffles
        self.survey(position)
        board = position.board.reshape(self.shape)
        if not position.tiles[0]:
            raise InputError("The board is cleared already. Start from one with tiles on it.")
        if not np.array_equal(settled(board, rules.gravity), board):
            raise InputError(
                "Some tiles would fall at once under gravity={gravity!r}. Give a settled board.", gravity=self.gravity
            )
        if not position.linkable[0]:
            raise InputError("The board is stuck: no two tiles link. Start from one with a link.")
        return position

    def decode(self, observations: Array) -> tuple[Position, Array]:
        """The `"board"` observation does not count reshuffles, so all are taken to be left."""
        count = len(observations)
        if observations.ndim == 3:
            cells = observations.reshape(count, self.cells)
            return self.pictures.from_scene(Scene(cells, np.full(count, self.shuffles), np.zeros(count)))
        position = self.allocate(count)
        dynamics.read_planes(self.rules(), observations.reshape(count, self.num_planes, self.cells), position)
        return position, self.survey(position)

    def restore(self, position: Position) -> Array:
        for name, low, high in (
            ("board", EMPTY, self.kinds),
            ("removed", EMPTY, self.kinds),
            ("selected", NOTHING, self.cells - 1),
            ("shuffles", 0, self.shuffles),
            ("path", -1, max(self.shape)),
        ):
            check_range(name, getattr(position, name), low, high)
        rows = np.flatnonzero(position.selected != NOTHING)
        if not position.board[rows, position.selected[rows]].all():
            raise InputError("The selected cell is empty. Select a tile, or -1 for none.")
        return self.survey(position)

    def symmetries(self, position: Position) -> list[tuple[Position, Array]]:
        found = []
        for symmetry in filter(self._keeps_gravity, grid_symmetries(self.rows, self.cols)):
            image = self.allocate(len(position.board))
            image.board[:], image.shuffles[:] = position.board[:, symmetry.source], position.shuffles
            image.selected[:] = move_cells(position.selected, symmetry.target)
            self.survey(image)
            found.append((image, np.append(symmetry.target, self.cells)))
        return found

    def text(self, position: Position) -> str:
        board = format_board(position.board[0].reshape(self.shape), position.selected[0])
        return f"{board}\nreshuffles left: {position.shuffles[0]}" if self.shuffles else board

    def parse_boards(self, text: str) -> list[tuple[int, Array]]:
        return parse_boards(text, self.rows, empty=self.empty)

    def text_rules(self, language: str) -> "TextRules":
        from griddojo.lianliankan.text import LianliankanText

        return LianliankanText(self, language)

    def completed_move(self, position: Position) -> bool:
        return bool(position.removed[0])

    def view(self, theme: str) -> "View":
        from griddojo.lianliankan.view import LianliankanView

        return LianliankanView(self.rows, self.cols, self.border, GRAVITIES.index(self.gravity), theme)

    def _keeps_gravity(self, symmetry: GridSymmetry) -> bool:
        gravity = GRAVITIES.index(self.gravity)
        if gravity == NONE:
            return True
        reverses, length = (symmetry.flips_rows, self.rows) if gravity < RIGHT else (symmetry.flips_cols, self.cols)
        has_equal_halves = self.gravity.startswith(("split", "gather")) and length % 2 == 0
        return not symmetry.transposed and (has_equal_halves or not reverses)

    def survey(self, position: Position) -> Array:
        status = np.empty(len(position.board), np.int8)
        if (i := dynamics.survey(self.rules(), position, status)) >= 0:
            check_pairs(position.board[i])
        if self.mask == "links" and not position.marks[position.selected != NOTHING].any(axis=1).all():
            raise InputError("The selected tile has no link, which cannot happen under mask='links'.")
        return status


def _check_deal(rows: int, cols: int, kinds: int) -> None:
    """Refuse a size that cannot hold every kind equally often and in pairs, and name the nearest that can."""
    if rows * cols % (2 * kinds) == 0:
        return
    fitting = [count for count in range(1, MAX_KINDS + 1) if rows * cols % (2 * count) == 0]
    nearest = [count for count in fitting if count < kinds][-1:] + [count for count in fitting if count > kinds][:1]
    remedies = [f"kinds={count}" for count in nearest]
    sides = range(1, MAX_SIDE + 1)
    if sizes := [(r, c) for r in sides for c in sides if r * c % (2 * kinds) == 0]:
        best = min(sizes, key=lambda size: (size[0] - rows) ** 2 + (size[1] - cols) ** 2)
        remedies.append(f"rows={best[0]}, cols={best[1]}")
    remedy = "; or ".join(remedies) or Message("an even number of cells, with fewer kinds")
    raise InputError(
        "{rows}x{cols} is {cells} cells, which cannot hold {kinds} kinds equally often and in pairs. "
        "The nearest that work: {remedy}.",
        rows=rows,
        cols=cols,
        cells=rows * cols,
        kinds=kinds,
        remedy=remedy,
    )
