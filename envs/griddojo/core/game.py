"""A game with all its options fixed: what envs, planners, agents and views know about the rules in force."""

import copy
import dataclasses
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from griddojo.core.arrays import Array, as_int8, as_integers, as_numbers
from griddojo.core.boards import format_numbers, parse_numbers
from griddojo.core.errors import InputError, check_choice, check_int, check_names
from griddojo.core.grid import grid_symmetries
from griddojo.core.lines import plain
from griddojo.core.options import check_int_or_pair
from griddojo.core.pixels import Painter, Scene
from griddojo.core.records import RecordFormat
from griddojo.core.stepping import Kernels, StepOutput

if TYPE_CHECKING:
    from griddojo.rendering.view import View
    from griddojo.text.rules import TextRules

OBSERVATIONS = ("planes", "board", "box", "pixels")
MAX_PIXEL_SIZE = 1024
MAX_BOARDS, MAX_BATCH_BYTES = 2**20, 2**30

#: A position as `reset(options=...)` takes it.
Start = Mapping[str, Any]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Game(ABC):
    """A subclass adds its env's keyword arguments as fields, and checks them in `__post_init__`.

    A *position* is the game's NamedTuple of arrays with one row a board. Its `board` field is int8
    `(boards, cells)`.
    """

    name: ClassVar[str]
    kernels: ClassVar[Kernels]
    #: The keys of `reset(options=...)`, each with the number of axes that one board's value has.
    start_keys: ClassVar[Mapping[str, int]] = {"board": 2}
    #: The fields that only dealing reads, so that they may change while episodes are under way.
    dealing_fields: ClassVar[tuple[str, ...]]
    #: Fields of the position that are also keys of `info`.
    info_fields: ClassVar[tuple[str, ...]] = ()
    #: Options that evaluation adds, so that deterministic players do not play one game over and over.
    varied_starts: ClassVar[Mapping[str, Any]] = {}
    #: Options that `num_levels` adds, so that the levels differ from each other.
    varied_levels: ClassVar[Mapping[str, Any]] = {}
    #: Whether two sides take turns, so that a position's value to one, from -1 to 1, is the other's loss.
    #: `TwoSidedGame` sets it, and brings opponents, tournaments and replays of both sides.
    two_sided: ClassVar[bool] = False
    #: What the first planes hold, for networks that are built around them.
    plane_names: ClassVar[tuple[str, ...]] = ()
    #: Whether boards of every size have the same planes, so that one convolutional network fits them all.
    has_fixed_planes: ClassVar[bool] = False
    #: Options that change only how the game is drawn. They may name files, so replays do not store them, and
    #: workers get them only where the observations are pixels.
    cosmetic_options: ClassVar[tuple[str, ...]] = ()
    #: Other programs' notations for whole games, by their files' suffix.
    record_formats: ClassVar[Mapping[str, RecordFormat]] = {}
    #: Steps a second that a person can follow.
    render_fps: ClassVar[int]
    #: What people call a move of this game.
    move_name: ClassVar[str] = "move"

    observation: str = "planes"
    pixel_size: int | tuple[int, int] = dataclasses.field(default=84, repr=False)

    def __post_init__(self) -> None:
        check_choice("observation", self.observation, OBSERVATIONS)
        self._set(pixel_size=check_int_or_pair("pixel_size", self.pixel_size, 1, MAX_PIXEL_SIZE, "(width, height)"))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("painter", "_output_widths")}

    @classmethod
    def option_names(cls) -> list[str]:
        """The env arguments that are fields of this game."""
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def title(cls) -> str:
        """The game's name as it stands in a sentence."""
        return cls.name.replace("_", " ").title()

    @classmethod
    def portable(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """These options without those that only change how the game is drawn, unless agents see the drawing.

        A pair becomes a list, as it would in a file.
        """
        dropped = () if options.get("observation") == "pixels" else ("pixel_size", *cls.cosmetic_options)
        kept = {name: value for name, value in options.items() if name not in dropped}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in kept.items()}

    def options(self) -> dict[str, Any]:
        """The arguments that make this game again."""
        return {name: getattr(self, name) for name in self.option_names()}

    def _set(self, **checked: Any) -> None:
        """Store checked values, so that a NumPy integer that was passed in becomes a plain one."""
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The board's rows and columns."""

    @property
    @abstractmethod
    def num_actions(self) -> int:
        """The size of the action space."""

    @property
    @abstractmethod
    def num_planes(self) -> int:
        """How many planes the `"planes"` observation has."""

    @property
    @abstractmethod
    def board_range(self) -> tuple[int, int]:
        """The lowest and highest value in the `"board"` observation."""

    @property
    @abstractmethod
    def max_steps(self) -> int:
        """The default step limit."""

    @abstractmethod
    def rules(self, **difficulty: Any) -> Any:
        """The NamedTuple of scalars that the kernels read, with `dealing_fields` changed as given."""

    @abstractmethod
    def allocate(self, count: int) -> Any:
        """A position of `count` zeroed boards."""

    @abstractmethod
    def start(self, options: Mapping[str, Any], rules: Any) -> Any:
        """The one-board position that reset options describe. Refuses any that cannot be played on."""

    @abstractmethod
    def decode(self, observations: Array) -> tuple[Any, Array]:
        """The position and the status behind a batch that `check_observations` has passed."""

    @abstractmethod
    def restore(self, position: Any) -> Array:
        """Check a position from outside, derive again what follows from its board, and return its status.

        Its arrays are the caller's own copies, with the shapes and dtypes that `allocate` gives.
        """

    @abstractmethod
    def view(self, theme: str) -> "View":
        """What draws this game in a theme. Import it inside this method, since it loads pygame."""

    def checked_start(self, options: Any, rules: Any) -> Any:
        """`start`, for options that may be no dict or have unknown keys."""
        if not isinstance(options, Mapping):
            raise InputError(f"Reset options must be a dict such as {{'board': rows}}, not {options!r}.")
        check_names("reset option", options, self.start_keys)
        if not options:
            raise InputError("The options describe no start. Give a dict such as {'board': rows}.")
        return self.start(options, rules)

    @property
    def num_status_bars(self) -> int:
        """How many different status bars a frame can have. With 1 it has none."""
        return 1

    @property
    def num_pictures(self) -> int:
        """How many sets of sprites an episode's frames can be drawn with."""
        return 1

    @property
    def art_version(self) -> Hashable:
        """A value that changes when a file that the game is drawn from does."""
        return None

    def scene(self, position: Any, status: Array) -> Scene:
        """What the pixel observations of a position show. By default that is its `board` and nothing else."""
        return Scene(position.board, np.zeros(len(status), np.int8), np.zeros(len(status), np.int32))

    def from_scene(self, scene: Scene) -> tuple[Any, Array]:
        """The reverse of `scene`: the position and the status behind some frames."""
        position = self.allocate(len(scene.cells))
        position.board[:] = scene.cells
        return position, self.restore(position)

    def completed_move(self, position: Any) -> bool:
        """Whether the action that led to the first board completed what people count as a move."""
        return True

    def cosmetics(self, position: Any) -> dict[str, Any]:
        """The `cosmetic_options` that draw a replay as the first board was drawn."""
        return {name: getattr(self, name) for name in self.cosmetic_options}

    @property
    def acts_on_cells(self) -> bool:
        """Whether the first actions are the cells, in reading order."""
        return self.num_actions >= self.cells

    @property
    def most_moves(self) -> int | None:
        """How many legal actions a game can have at most, both sides' together, if the rules set a limit."""
        return None

    def return_range(self, max_steps: int) -> tuple[float, float] | None:
        """The lowest and the highest return that legal actions can earn. Evaluation's intervals rest on it."""
        return None

    def symmetries(self, position: Any) -> list[tuple[Any, Array]]:
        """Equivalent positions, the identity first, each with the action there that each action here becomes."""
        return [(position, np.arange(self.num_actions))]

    def plane_symmetries(self) -> list[tuple[int, Array, Array]]:
        """For networks, each symmetry as its place in `grid_symmetries`, the source of each plane, and its actions.

        By default planes keep their order, and only actions that are cells tell how the board turns.
        """
        planes = np.arange(self.num_planes)
        if not self.acts_on_cells:
            return [(0, planes, np.arange(self.num_actions))]
        targets = [symmetry.target.tolist() for symmetry in grid_symmetries(*self.shape)]
        images = self.symmetries(self.allocate(0))
        return [(targets.index(actions[: self.cells].tolist()), planes, actions) for _, actions in images]

    def text(self, position: Any) -> str:
        """The first board, for a terminal."""
        return format_numbers(position.board[0].reshape(self.shape))

    def text_rules(self, language: str) -> "TextRules":
        """The game in words, for language models. The default tells no rules: return a subclass that does."""
        from griddojo.text.rules import TextRules

        return TextRules(self, language)

    def parse_boards(self, text: str) -> list[tuple[int, Array]]:
        """The boards in a file's text, each with the number of its line. It is for `start` to check them."""
        return parse_numbers(text, self.shape)

    def parse_board(self, text: str) -> Array:
        """The one board in a text."""
        if len(boards := self.parse_boards(text)) > 1:
            raise InputError(f"Expected one board, but the text has {len(boards)}. Give each on its own.")
        return boards[0][1]

    def parse_starts(self, text: str) -> list[tuple[int, Start]]:
        """The starts in a file's text, each with the number of its line. It is for `start` to check them."""
        return [(number, {"board": board}) for number, board in self.parse_boards(text)]

    def format_start(self, position: Any) -> str:
        """The first board as `parse_starts` reads it. Several stand in one file with empty lines between them."""
        return format_numbers(position.board[0].reshape(self.shape))

    def as_start(self, value: Any) -> Start:
        """Reset options from a board, from its text, or from the options themselves."""
        if isinstance(value, Mapping):
            return value
        return {"board": self.parse_board(value) if isinstance(value, str) else value}

    def format_moves(self, actions: Iterable[int]) -> str:
        """Actions as text, which `parse_moves` reads. By default they are their numbers, with spaces between."""
        return " ".join(map(str, actions))

    def parse_moves(self, text: str) -> list[int]:
        """The actions in a text, as `format_moves` writes it."""
        words = plain(text).replace(",", " ").split()
        if wrong := [word for word in words if not (word.isdecimal() and len(word) < 10)]:
            raise InputError(f"A move is the number of its action, not {wrong[0][:40]!r}.")
        return [check_int(f"Move {n}", int(word), 0, self.num_actions - 1) for n, word in enumerate(words, 1)]

    def why_illegal(self, position: Any, action: int) -> str:
        """Why the first board's mask does not offer an action, as the end of a sentence about that move."""
        return "is illegal there"

    def illegal_move(self, position: Any, action: int, number: int, *, is_over: bool) -> InputError:
        """The error for move `number` of a game, which cannot be played on the first board."""
        fault = "comes after the end of the game" if is_over else self.why_illegal(position, action)
        written = self.format_moves([action])
        return InputError(f"Move {number}, {f'action {written}' if written == str(action) else written}, {fault}.")

    @property
    def cells(self) -> int:
        """How many cells the board has."""
        return self.shape[0] * self.shape[1]

    @property
    def most_boards(self) -> int:
        """For one batch, so that its positions, observations and masks stay within `MAX_BATCH_BYTES`."""
        size = sum(array.nbytes for array in self.allocate(1)) + self.observation_bytes + self.num_actions
        return min(MAX_BOARDS, MAX_BATCH_BYTES // size)

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """The shape of one observation."""
        return (*self.frame_size[::-1], 3) if self.observation == "pixels" else self.kernel_shape

    @property
    def observation_bytes(self) -> int:
        """The size of one observation."""
        return math.prod(self.observation_shape) * (4 if self.observation == "box" else 1)

    @property
    def kernel_shape(self) -> tuple[int, ...]:
        """The shape of what the kernels write for one board: the planes, unless the observation is `"board"`."""
        return self.shape if self.observation == "board" else (self.num_planes, *self.shape)

    @property
    def frame_size(self) -> tuple[int, int]:
        """The width and height of a pixel observation."""
        return self.pixel_size if isinstance(self.pixel_size, tuple) else (self.pixel_size, self.pixel_size)

    @functools.cached_property
    def painter(self) -> Painter:
        """Draws and reads the pixel observations. Making it imports pygame, and refuses a size that is too small."""
        from griddojo.rendering.sprites import painter_of

        return painter_of(self, self.art_version)

    def observation_space(self) -> spaces.Space[Array]:
        """The space of one observation, without `observation_keys`."""
        if self.observation == "pixels":
            return spaces.Box(0, 255, self.observation_shape, np.uint8)
        if self.observation == "box":
            return spaces.Box(0, 1, self.observation_shape, np.float32)
        if self.observation == "planes":
            return spaces.MultiBinary(self.observation_shape)
        return spaces.Box(*self.board_range, self.shape, np.int8)

    def observations(
        self, written: Array, position: Any, status: Array, share: Callable[..., None] | None = None
    ) -> Array:
        """The observations of a position, for which the kernels have `written` a `StepOutput.observation`.

        Planes and boards are a view of `written`. `share` is a `ThreadPool.map` to draw pixels with.
        """
        if self.observation == "pixels":
            return self.painter.draw(self.scene(position, status), share)
        shaped = written.reshape(len(written), *self.kernel_shape)
        return shaped.astype(np.float32) if self.observation == "box" else shaped

    def observing(self, observation: str) -> Self:
        """The same game with this kind of observation."""
        if observation == self.observation:
            return self
        other = copy.copy(self)  # which, unlike a new game, opens no picture again
        other._set(observation=check_choice("observation", observation, OBSERVATIONS))
        if observation == "pixels":
            other._set(painter=self.painter)
        return other

    def plays_like(self, other: "Game") -> bool:
        """Whether a position of `other` is also one of this game."""
        return type(other) is type(self) and other.shape == self.shape

    def check_observations(self, observations: Any) -> Array:
        """A batch of any kind of observation, checked, as int8 planes or boards. Pixels become planes."""
        planes = (self.num_planes, *self.shape)
        batch = as_numbers("the observations", without_mask(observations))
        if self.are_frames(batch):
            from griddojo.core.planning import from_observation, observe

            return observe(from_observation(batch, self), "planes")
        is_unbatched = self.observation != "board" and batch.shape == planes  # it would pass for some boards
        if is_unbatched or batch.shape[1:] not in (planes, self.shape):
            frames = f"{self.observation_shape}, " if self.observation == "pixels" else ""
            raise InputError(
                f"Expected a batch of observations, each of shape {frames}{planes} or {self.shape}, "
                f"but the batch has shape {batch.shape}."
            )
        low, high = (0, 1) if batch.ndim == 4 else self.board_range
        return as_int8("the observations", batch, low, high)

    def are_frames(self, batch: Array) -> bool:
        """Whether a batch has the shape of this game's pixel observations."""
        return batch.shape[1:] == (*self.frame_size[::-1], 3) != (self.num_planes, *self.shape)

    def check_frames(self, observations: Any) -> Array:
        """A batch of pixel observations, as uint8 of the right shape."""
        batch = as_numbers("the observations", without_mask(observations))
        if not self.are_frames(batch):
            expected = (*self.frame_size[::-1], 3)
            raise InputError(f"Expected a batch of frames, each of shape {expected}, but it has shape {batch.shape}.")
        if batch.dtype == np.uint8:
            return np.require(batch, np.uint8, ["C", "W"])
        return as_integers("the frames", batch, 0, 255, np.uint8)

    def new_output(self, rows: int, *, observation: bool = True, mask: bool = True) -> StepOutput:
        """Uninitialised arrays for the kernels' report on this many boards. They skip a part that is left out."""
        values, actions = self._output_widths
        return StepOutput(
            np.empty((rows, values if observation else 0), np.int8),
            np.empty((rows, actions if mask else 0), np.int8),
            np.empty(rows),
            np.empty((4, rows), np.bool_),
        )

    @functools.cached_property
    def _output_widths(self) -> tuple[int, int]:
        return math.prod(self.kernel_shape), self.num_actions


def without_mask(observation: Any) -> Any:
    """The observation in a dict of `observation_keys`, which has more axes than the mask. Others stay as they are."""
    if isinstance(observation, Mapping) and len(observation) == 2:
        return max((as_numbers("the observation", part) for part in observation.values()), key=np.ndim)
    return observation


def as_batch(observation: Any) -> Array:
    """One observation of any kind, as a batch of one."""
    return as_numbers("the observation", without_mask(observation))[None]
