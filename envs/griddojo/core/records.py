"""Whole games in the notations that other programs use."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Record(NamedTuple):
    """A game as a file tells it. Its moves are actions, but only playing them shows whether they are legal."""

    options: Mapping[str, Any]  # of the game, as far as the file gives them
    moves: tuple[int, ...]
    players: tuple[str, ...] = ()  # the first side's name, and the second's
    winner: int | None = None  # as the file claims: a side, or 0 for a draw
    note: str = ""
    line: int = 0  # where it starts, in a notation that has several games a file


class RecordFormat(NamedTuple):
    """One notation. A game lists those that it has in `record_formats`, by their files' suffix."""

    #: Whether a text is clearly in this notation, whatever its file is called.
    recognises: Callable[[str], bool]
    #: The games in a text. The options are the caller's, for what the text does not say.
    parse: Callable[[str, Mapping[str, Any]], list[Record]]
    format: Callable[[Record], str]
    #: Whether it keeps the players and the result of many games in one file, as a tournament wants.
    is_collection: bool = False
