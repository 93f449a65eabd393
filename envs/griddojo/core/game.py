"""A game with all its options fixed: what envs, planners, agents and views know about the rules in force."""

import copy
import dataclasses
import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, Message, check_choice, check_int, check_int_or_pair, check_names
from griddojo.core.grid import grid_symmetries
from griddojo.core.notation import Notation, name_move
from griddojo.core.observations import OBSERVATIONS, Observations
from griddojo.core.pictures import Pictures
from griddojo.core.stepping import Kernels
from griddojo.files.boards import format_numbers, parse_numbers
from griddojo.files.lines import plain
from griddojo.files.records import RecordFormat

MAX_PIXEL_SIZE = 1024


@dataclasses.dataclass(frozen=True, kw_only=True)
class Game(ABC):
    """A subclass adds its env's keyword arguments as fields, and checks them in `__post_init__`.

    A *position* is the game's NamedTuple of arrays with one row a board. Its `board` field is int8
    `(boards, cells)`. The game holds the rules, and hands out the rest: its `notation`, `text_rules`, `view`,
    `pictures` and `observations`.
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
    #: Options that a replay leaves out at their defaults, so that it stays as it was before they were added.
    added_options: ClassVar[tuple[str, ...]] = ()
    #: Other programs' notations for whole games, by their files' suffix.
    record_formats: ClassVar[Mapping[str, RecordFormat]] = {}
    #: The classes of its `notation` and its `pictures`.
    notation_type: ClassVar[type[Notation]] = Notation
    pictures_type: ClassVar[type[Pictures]] = Pictures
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
        return {
            name: value for name, value in vars(self).items() if name not in ("notation", "pictures", "observations")
        }

    @classmethod
    def option_names(cls) -> list[str]:
        """The env arguments that are fields of this game."""
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def default_options(cls) -> dict[str, Any]:
        """What each option is if it is left out, as it is from a file that is older than the option."""
        fields = dataclasses.fields(cls)
        return {field.name: field.default for field in fields if field.default is not dataclasses.MISSING}

    @classmethod
    def level_options(cls, options: Mapping[str, Any]) -> Mapping[str, Any]:
        """`varied_levels`, for a game with these options."""
        return cls.varied_levels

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
        """The position and the status behind a batch that `observations.check` has passed."""

    @abstractmethod
    def restore(self, position: Any) -> Array:
        """Check a position from outside, derive again what follows from its board, and return its status.

        Its arrays are the caller's own copies, with the shapes and dtypes that `allocate` gives.
        """

    @property
    def cells(self) -> int:
        """How many cells the board has."""
        return self.shape[0] * self.shape[1]

    def plays_like(self, other: "Game") -> bool:
        """Whether a position of `other` is also one of this game."""
        return type(other) is type(self) and other.shape == self.shape

    def checked_start(self, options: Any, rules: Any) -> Any:
        """`start`, for options that may be no dict or have unknown keys."""
        if not isinstance(options, Mapping):
            raise InputError(
                "Reset options must be a dict such as {{'board': rows}}, not {options!r}.", options=options
            )
        check_names("reset option", options, self.start_keys)
        if not options:
            raise InputError("The options describe no start. Give a dict such as {'board': rows}.")
        return self.start(options, rules)

    def completed_move(self, position: Any) -> bool:
        """Whether the action that led to the first board completed what people count as a move."""
        return True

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

    @functools.cached_property
    def notation(self) -> Notation:
        """Reads and writes whole starts."""
        return self.notation_type(self)

    @functools.cached_property
    def pictures(self) -> Pictures:
        """What its frames show."""
        return self.pictures_type(self)

    @functools.cached_property
    def observations(self) -> Observations:
        """What agents see of it."""
        return Observations(self)

    def observing(self, observation: str) -> Self:
        """The same game with this kind of observation."""
        if observation == self.observation:
            return self
        other = copy.copy(self)  # which, unlike a new game, opens no picture again
        other._set(observation=check_choice("observation", observation, OBSERVATIONS))
        other._set(pictures=self.pictures)
        return other

    @abstractmethod
    def view(self, theme: str) -> Any:
        """The `View` that draws this game in a theme. Import it inside this method, since it loads pygame."""

    def text_rules(self, language: str) -> Any:
        """A `TextRules` that tells the game in words, for language models. With None they are told no rules."""
        return None

    def text(self, position: Any) -> str:
        """The first board, for a terminal."""
        return format_numbers(position.board[0].reshape(self.shape))

    def parse_boards(self, text: str) -> list[tuple[int, Array]]:
        """The boards in a file's text, each with the number of its line. It is for `start` to check them."""
        return parse_numbers(text, self.shape)

    def format_moves(self, actions: Iterable[int]) -> str:
        """Actions as text, which `parse_moves` reads. By default they are their numbers, with spaces between."""
        return " ".join(map(str, actions))

    def parse_moves(self, text: str) -> list[int]:
        """The actions in a text, as `format_moves` writes it."""
        words = plain(text).replace(",", " ").split()
        if wrong := [word for word in words if not (word.isdecimal() and len(word) < 10)]:
            raise InputError("A move is the number of its action, not {word!r}.", word=wrong[0][:40])
        return [check_int(name_move(n), int(word), 0, self.num_actions - 1) for n, word in enumerate(words, 1)]

    def why_illegal(self, position: Any, action: int) -> str:
        """Why the first board's mask does not offer an action, as the end of a sentence about that move."""
        return Message("is illegal there")
