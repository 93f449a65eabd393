"""A game's starts as text and as reset options, and the words for a move that cannot be played."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, Message
from griddojo.files.boards import format_numbers

#: A position as `reset(options=...)` takes it.
Start = Mapping[str, Any]


def name_move(number: int, written: str = "") -> Message:
    """A move as the subject of a message: "Move 3", or with the way that it is written, "Move 3, h8,"."""
    name = Message("Move {number}", number=number)
    return Message("{name}, {written},", name=name, written=written) if written else name


class Written(Protocol):
    """What a `Game` tells its notation."""

    @property
    def shape(self) -> tuple[int, int]: ...
    def parse_boards(self, text: str) -> list[tuple[int, Array]]: ...
    def format_moves(self, actions: Iterable[int]) -> str: ...
    def parse_moves(self, text: str) -> list[int]: ...
    def why_illegal(self, position: Any, action: int) -> str: ...


class Notation:
    """`Game.notation`. It builds on how the game writes one board and one move. By default a start is a board."""

    def __init__(self, game: Written) -> None:
        self.game = game

    def parse_board(self, text: str) -> Array:
        """The one board in a text."""
        if len(boards := self.game.parse_boards(text)) > 1:
            raise InputError("Expected one board, but the text has {count}. Give each on its own.", count=len(boards))
        return boards[0][1]

    def parse_starts(self, text: str) -> list[tuple[int, Start]]:
        """The starts in a file's text, each with the number of its line. It is for `start` to check them."""
        return [(number, {"board": board}) for number, board in self.game.parse_boards(text)]

    def format_start(self, position: Any) -> str:
        """The first board as `parse_starts` reads it. Several stand in one file with empty lines between them."""
        return format_numbers(position.board[0].reshape(self.game.shape))

    def as_start(self, value: Any) -> Start:
        """Reset options from a board, from its text, or from the options themselves."""
        if isinstance(value, Mapping):
            return value
        return {"board": self.parse_board(value) if isinstance(value, str) else value}

    def illegal_move(self, position: Any, action: int, number: int, *, is_over: bool) -> InputError:
        """The error for move `number` of a game, which cannot be played on the first board."""
        fault = Message("comes after the end of the game" if is_over else self.game.why_illegal(position, action))
        if (written := self.game.format_moves([action])) == str(action):
            written = Message("action {action}", action=action)
        return InputError("{move} {fault}.", move=name_move(number, written), fault=fault)
