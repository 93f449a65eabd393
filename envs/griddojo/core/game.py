"""A game with all its options fixed: what envs, planners, agents and views know about the rules in force."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from griddojo.core.arrays import Array, as_int8, as_numbers
from griddojo.core.boards import format_numbers, parse_numbers
from griddojo.core.errors import InputError, check_choice, check_int
from griddojo.core.grid import grid_symmetries
from griddojo.core.lines import plain
from griddojo.core.records import RecordFormat
from griddojo.core.stepping import Kernels, StepOutput

if TYPE_CHECKING:
    from griddojo.rendering.view import View

OBSERVATIONS = ("planes", "board")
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
    #: Whether two sides take turns, so that a position's value to one, from -1 to 1, is the other's loss.
    #: `TwoSidedGame` sets it, and brings opponents, tournaments and replays of both sides.
    two_sided: ClassVar[bool] = False
    #: What the first planes hold, for networks that are built around them.
    plane_names: ClassVar[tuple[str, ...]] = ()
    #: Whether boards of every size have the same planes, so that one convolutional network fits them all.
    has_fixed_planes: ClassVar[bool] = False
    #: Options that change only how the game is drawn. They may name files, so replays and workers do not get them.
    cosmetic_options: ClassVar[tuple[str, ...]] = ()
    #: Other programs' notations for whole games, by their files' suffix.
    record_formats: ClassVar[Mapping[str, RecordFormat]] = {}
    #: Steps a second that a person can follow.
    render_fps: ClassVar[int]

    observation: str = "planes"

    def __post_init__(self) -> None:
        check_choice("observation", self.observation, OBSERVATIONS)

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def title(cls) -> str:
        """The game's name as it stands in a sentence."""
        return cls.name.replace("_", " ").title()

    @classmethod
    def portable(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Those of these options that mean the same on any machine."""
        return {name: value for name, value in options.items() if name not in cls.cosmetic_options}

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_names()}

    def _set(self, **checked: Any) -> None:
        """Store checked values, so that a NumPy integer that was passed in becomes a plain one."""
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def num_actions(self) -> int: ...

    @property
    @abstractmethod
    def num_planes(self) -> int: ...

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
    def view(self, theme: str) -> "View": ...

    @property
    def acts_on_cells(self) -> bool:
        """Whether the first actions are the cells, in reading order."""
        return self.num_actions >= self.cells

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

    def parse_boards(self, text: str) -> list[tuple[int, Array]]:
        """The boards in a file's text, each with the number of its line. It is for `start` to check them."""
        return parse_numbers(text, self.shape)

    def parse_board(self, text: str) -> Array:
        if len(boards := self.parse_boards(text)) > 1:
            raise InputError(f"Expected one board, but the text has {len(boards)}. Give each on its own.")
        return boards[0][1]

    def parse_starts(self, text: str) -> list[tuple[int, Start]]:
        """The starts in a file's text, each with the number of its line. It is for `start` to check them."""
        return [(number, {"board": board}) for number, board in self.parse_boards(text)]

    def as_start(self, value: Any) -> Start:
        """Reset options from a board, from its text, or from the options themselves."""
        if isinstance(value, Mapping):
            return value
        return {"board": self.parse_board(value) if isinstance(value, str) else value}

    def format_moves(self, actions: Iterable[int]) -> str:
        """Actions as text, which `parse_moves` reads. By default they are their numbers, with spaces between."""
        return " ".join(map(str, actions))

    def parse_moves(self, text: str) -> list[int]:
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
        return self.shape[0] * self.shape[1]

    @property
    def most_boards(self) -> int:
        """For one batch, so that its positions, observations and masks stay within `MAX_BATCH_BYTES`."""
        size = sum(array.nbytes for array in self.allocate(1)) + math.prod(self.observation_shape) + self.num_actions
        return min(MAX_BOARDS, MAX_BATCH_BYTES // size)

    @property
    def observation_shape(self) -> tuple[int, ...]:
        return (self.num_planes, *self.shape) if self.observation == "planes" else self.shape

    def observation_space(self) -> spaces.Space[Array]:
        if self.observation == "planes":
            return spaces.MultiBinary(self.observation_shape)
        return spaces.Box(*self.board_range, self.shape, np.int8)

    def observing(self, observation: str) -> Self:
        """The same game with this kind of observation."""
        return self if observation == self.observation else dataclasses.replace(self, observation=observation)

    def plays_like(self, other: "Game") -> bool:
        """Whether a position of `other` is also one of this game."""
        return type(other) is type(self) and other.shape == self.shape

    def check_observations(self, observations: Any) -> Array:
        """A batch of either kind of observation, as int8 of the right shape and range."""
        planes = (self.num_planes, *self.shape)
        batch = as_numbers("the observations", observations)
        is_unbatched = self.observation == "planes" and batch.shape == planes  # it would pass for some boards
        if is_unbatched or batch.shape[1:] not in (planes, self.shape):
            raise InputError(
                f"Expected a batch of observations, each of shape {planes} or {self.shape}, "
                f"but the batch has shape {batch.shape}."
            )
        low, high = (0, 1) if batch.ndim == 4 else self.board_range
        return as_int8("the observations", batch, low, high)

    def new_output(self, rows: int, *, observation: bool = True, mask: bool = True) -> StepOutput:
        return StepOutput(
            np.empty((rows, math.prod(self.observation_shape) if observation else 0), np.int8),
            np.empty((rows, self.num_actions if mask else 0), np.int8),
            np.empty(rows),
            np.empty((4, rows), np.bool_),
        )
