"""Games and positions as other programs' files tell them, and the interface of a notation."""

from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from griddojo.core.errors import InputError

if TYPE_CHECKING:
    from griddojo.core.record_files import RecordFile

#: The move of a side that gives up its turn. Only records and replays have it: it is no env's action.
PASS = -1
#: The suffix of a game's own notation in plain text, in which a file that fits no other is read.
PLAIN_TEXT = ".txt"

_NOTHING: Mapping[Any, Any] = MappingProxyType({})


class Variation(NamedTuple):
    """Moves that could have been played instead of the rest of another line.

    A game's variations are a flat list, so that any depth can be stored. Line 0 is the main line, and line `n` is
    the list's `n`th variation, which comes after its parent. Moves are counted from the start of the game.
    """

    parent: int  # the line that it leaves
    branch: int  # how many moves it has in common with that line
    moves: tuple[int, ...]  # its own, which follow those
    comments: Mapping[int, str]  # by the number of moves made


class Record(NamedTuple):
    """A game or a position as a file tells it. Only playing its moves shows whether they are legal."""

    options: Mapping[str, Any]  # of the game, as far as the file and the caller give them
    moves: tuple[int, ...]  # the main line: actions and `PASS`
    players: tuple[str, ...] = ()  # the first side's name, and the second's
    winner: int | None = None  # as the file claims: a side, or 0 for a draw
    note: str = ""
    start: Mapping[str, Any] = _NOTHING  # the first position as reset options, unless it is the usual one
    comments: Mapping[int, str] = _NOTHING  # by the number of moves made
    variations: tuple[Variation, ...] = ()
    info: Mapping[str, Any] = _NOTHING  # such as the event and the date
    opening: tuple[int, ...] = ()  # moves that lead to `start`, and take its place if they are legal
    claim: str = ""  # where `winner` comes from: the note, if the board does not show the result
    omissions: tuple[str, ...] = ()  # what could not be read, as sentences for a warning
    line: int = 0  # where it starts, in a notation that has several games a file


#: One game of a file. Calling it reads the game, or raises the `InputError` that says how it is damaged.
Entry = Callable[[], Record]


def damaged(fault: InputError) -> Entry:
    """The entry of a game that is already known to have this fault."""

    def entry() -> Record:
        raise fault

    return entry


class RecordFormat(NamedTuple):
    """One notation. A game lists those that it has in `record_formats`, by their files' suffix."""

    #: Whether a file is clearly in this notation, whatever it is called.
    recognises: Callable[["RecordFile"], bool]
    #: The games of a file. The options are the caller's, such as `size` and `rule`: see `load_replay`.
    read: Callable[["RecordFile", Mapping[str, Any]], Iterable[Entry]]
    #: A game as a file's content. None is for a notation that is only read.
    format: Callable[[Record], Any] | None = None
    #: The last position of a record as reset options, so that a file can give an env its `boards`.
    last_position: Callable[[Record], Mapping[str, Any]] | None = None
    #: Whether it keeps the players and the result of many games in one file, as a tournament wants.
    is_collection: bool = False
    #: Whether `format` gives bytes. The suffix alone then does not make a file one of these.
    is_binary: bool = False
