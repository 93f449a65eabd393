"""What the shared code may ask of a game of two sides."""

import dataclasses
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from griddojo.core.arrays import Array, as_board, check_range
from griddojo.core.errors import InputError, Message, check_choice, check_int, unknown
from griddojo.core.game import Game
from griddojo.core.hooks import FINISHED, RUNNING
from griddojo.core.jit import pinned
from griddojo.core.notation import Notation, Start, name_move
from griddojo.core.pictures import Pictures
from griddojo.core.pixels import Scene
from griddojo.core.stepping import RAISE, REFUSE, Episodes, StepConfig
from griddojo.core.two_sided.hooks import BOTH, FIRST, RANDOM, SECOND, Position, Rules
from griddojo.files.lines import at_line, split_lines, without_titles


class MovesNotation(Notation):
    """A start is written as the moves that lead to it."""

    game: "TwoSidedGame"

    def parse_starts(self, text: str) -> list[tuple[int, Start]]:
        """Each line of a file holds the moves that lead to one start."""
        starts: list[tuple[int, Start]] = []
        for line in without_titles(split_lines(text), lambda _: False):
            with at_line(line.number, line.text):
                starts.append((line.number, self.as_start(line.text)))
        if not starts:
            raise InputError(
                "There is no position. Write one a line, as in {example!r}.", example=self.game.format_moves([0, 1])
            )
        return starts

    def as_start(self, value: Any) -> Start:
        """Reset options stay as they are. Anything else is a list of moves, or their text."""
        if isinstance(value, Mapping):
            return self.as_start(value["moves"]) if value.keys() == {"moves"} else value
        return {"moves": self.game.parse_moves(value) if isinstance(value, str) else value}


class TwoSidedPictures(Pictures):
    """A frame also shows the side to move."""

    game: "TwoSidedGame"

    @property
    def status_bars(self) -> int:
        """The status bar of a frame shows whose turn it is."""
        return 2

    def scene(self, position: Any, status: Array) -> Scene:
        """As with the planes, an agent sees the end of its game from its own seat."""
        side = np.where((status >= FINISHED) & (position.seat != BOTH), position.seat, position.to_play)
        return super().scene(position, status)._replace(bar=side == SECOND)

    def from_scene(self, scene: Scene) -> tuple[Any, Array]:
        position = self.game.allocate(len(scene.cells))
        position.board[:], position.to_play[:] = scene.cells, np.where(scene.bar, SECOND, FIRST)
        return position, self.game.survey(position)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TwoSidedGame(Game):
    """A game in which two sides move in turn, and one's win is the other's loss. A pass is an action like any other.

    `color` is the agent's side: one of `side_names`, or "random". `opening` is how many random moves a game starts
    with. A start is `{"moves": [...]}` or `{"board": rows, "to_play": side}`.
    """

    #: The side that moves first, and then the other, in lower case.
    side_names: ClassVar[tuple[str, str]] = ("black", "white")
    #: The agent that an env plays against unless it is told otherwise.
    default_opponent: ClassVar[str] = "random"

    two_sided = True
    notation_type: ClassVar[type[Notation]] = MovesNotation
    pictures_type: ClassVar[type[Pictures]] = TwoSidedPictures
    start_keys: ClassVar[Mapping[str, int]] = {"moves": 1, "board": 2, "to_play": 0}
    dealing_fields: ClassVar[tuple[str, ...]] = ("color", "opening")
    info_fields: ClassVar[tuple[str, ...]] = ("to_play", "winner")
    varied_starts: ClassVar[Mapping[str, Any]] = {"opening": 2}
    varied_levels: ClassVar[Mapping[str, Any]] = {"opening": 2}

    color: str = "random"
    opening: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set(opening=TwoSidedGame.rules(self).opening)

    @abstractmethod
    def survey(self, position: Any) -> Array:
        """Set `winner` wherever a board shows one, and return each board's int8 status: RUNNING or FINISHED."""

    @property
    def max_opening(self) -> int:
        """The longest random opening. No opening of this length may end the game."""
        return 4

    @property
    def board_range(self) -> tuple[int, int]:
        return SECOND, FIRST

    @property
    def max_steps(self) -> int:
        return 2 * self.cells

    def return_range(self, max_steps: int) -> tuple[float, float]:
        """From a loss to a win."""
        return -1.0, 1.0

    def rules(self, **difficulty: Any) -> Any:
        seats = {**self.sides(), "random": RANDOM}
        seat = seats[check_choice("color", difficulty.get("color", self.color), seats)]
        return Rules(seat, check_int("opening", difficulty.get("opening", self.opening), 0, self.max_opening))

    def allocate(self, count: int) -> Any:
        return Position(
            board=np.zeros((count, self.cells), np.int8),
            to_play=np.full(count, FIRST, np.int8),
            winner=np.zeros(count, np.int8),
            last=np.full(count, -1, np.int16),
            seat=np.zeros(count, np.int8),
            opponent_seed=np.zeros(count, np.uint64),
        )

    def start(self, options: Mapping[str, Any], rules: Any) -> Any:
        if "moves" in options and len(options) == 1:
            position = self._after(options["moves"])
        elif "board" in options and "moves" not in options:
            position = self._set_up(options["board"], options.get("to_play"))
        else:
            raise InputError(
                "A {game} start is either {{'moves': [...]}} or {{'board': rows, 'to_play': colour}}.",
                game=Message(self.title()),
            )
        if self.survey(position)[0] != RUNNING:
            winner = int(position.winner[0])
            side = Message(self.side_name(winner).title())
            ending = Message("{side} has won", side=side) if winner else Message("no legal move is left")
            raise InputError("The game is over in this position: {ending}. Start from an earlier one.", ending=ending)
        return position

    def restore(self, position: Any) -> Array:
        """A game that was forfeited keeps its winner."""
        check_range("board", position.board, *self.board_range)
        for name in ("to_play", "winner", "seat"):
            check_range(name, getattr(position, name), SECOND, FIRST)
        check_range("last", position.last, -1, self.cells - 1)
        if not position.to_play.all():
            raise InputError("to_play must be {sides}, not 0.", sides=self._side_numbers())
        surveyed = position._replace(winner=np.zeros_like(position.winner))
        status = self.survey(surveyed)
        np.copyto(position.winner, surveyed.winner, where=status != RUNNING)
        return status

    @classmethod
    def sides(cls) -> dict[str, int]:
        """Each side's number, by its name."""
        return dict(zip(cls.side_names, (FIRST, SECOND), strict=True))

    @classmethod
    def side_name(cls, side: int) -> str:
        """The name of side 1 or -1, in lower case."""
        return cls.side_names[0 if side == FIRST else 1]

    def describe_result(self, winner: int) -> str:
        """A result in words, such as "Black wins". A `winner` of 0 is a draw."""
        return f"{self.side_name(winner).title()} wins" if winner else "Draw"

    def side_to_move(self, board: Array) -> int | None:
        """Whose turn it is on a board that comes without `to_play`, if it tells. By default each move adds a piece."""
        return {0: FIRST, 1: SECOND}.get(int(board.sum()))

    def check_board_shows_turn(self, position: Any) -> None:
        """Refuse running positions whose `"board"` observation hides whose turn it is, if the rules depend on that."""

    def recorded_move(self, position: Any, move: int) -> Any:
        """The position after a move that a record may hold though the mask does not offer it, or None if it may not.

        `move` is `PASS`, or an action that is a foul and ends the game. By default a game has neither.
        """
        return None

    def opening_moves(self, position: Any) -> list[int] | None:
        """Moves that lead to the first board, or None if the board does not tell them."""
        is_new = position.to_play[0] == FIRST and np.array_equal(position.board[0], self._after([]).board[0])
        return [] if is_new else None

    def _after(self, moves: Any) -> Any:
        """The position after these moves, from a deal with no opening."""
        if isinstance(moves, str):
            moves = self.parse_moves(moves)
        if not isinstance(moves, list | tuple | range | np.ndarray):
            raise InputError(
                "'moves' must be a list of actions or a record of them as text, not {moves!r}.", moves=moves
            )
        actions = [check_int(name_move(n), move, 0, self.num_actions - 1) for n, move in enumerate(moves, 1)]
        rules, position, board = self.rules(opening=0), self.allocate(1), np.zeros(1, np.int64)
        episodes = Episodes(np.zeros(1, np.uint64), np.zeros(1, np.int32), np.zeros(1, np.int8))
        self.kernels.begin(rules, position, episodes, board, True)
        position.seat[:] = position.opponent_seed[:] = 0
        config, chosen = StepConfig(len(actions) + 1, RAISE, REFUSE, False, self.num_actions), np.zeros(1, np.int64)
        out = self.observations.new_output(1, observation=False, mask=False)
        arguments = (rules, position, episodes, config, False, board, chosen, out)
        for number, chosen[0] in enumerate(actions, 1):
            if pinned(self.kernels.step, *arguments)(*arguments) >= 0:
                is_over = episodes.status[0] != RUNNING
                raise self.notation.illegal_move(position, actions[number - 1], number, is_over=is_over)
        return position

    def _set_up(self, board: Any, to_play: Any) -> Any:
        position = self.allocate(1)
        position.board[0] = as_board(board, self.shape, *self.board_range)
        if to_play is None and (to_play := self.side_to_move(position.board[0])) is None:
            raise InputError(
                "The board does not tell whose turn it is. Add 'to_play': {sides}.", sides=self._side_numbers()
            )
        sides = [side for name, side in self.sides().items() if np.isscalar(to_play) and to_play in (name, side)]
        if not sides:
            raise unknown("to_play", to_play, [*self.side_names, str(FIRST), str(SECOND)])
        position.to_play[0] = sides[0]
        return position

    def _side_numbers(self) -> str:
        first, second = (Message(name.title()) for name in self.side_names)
        return Message("1 for {first} or -1 for {second}", first=first, second=second)
