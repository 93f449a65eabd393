"""Games and positions as other programs' files tell them, and how a notation reads such a file."""

import functools
import gzip
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import PurePath
from types import MappingProxyType
from typing import Any, NamedTuple

from griddojo.core.errors import InputError
from griddojo.files.paths import user_path
from griddojo.files.text import MAX_TEXT_BYTES, check_size, decode, in_file, reading

MAX_UNPACKED_BYTES = 2**29

#: The move of a side that gives up its turn. Only records and replays have it: it is no env's action.
PASS = -1
#: The suffix of a game's own notation in plain text, in which a file that fits no other is read.
PLAIN_TEXT = ".txt"

_GZIP = b"\x1f\x8b\x08"
_CHUNK_BYTES = 2**16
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
    given: int = 0  # how many of `moves` the file marks as an opening that was given to the players
    line: int = 0  # where it starts, in a notation that has several games a file


#: One game of a file. Calling it reads the game, or raises the `InputError` that says how it is damaged.
Entry = Callable[[], Record]


def damaged(fault: InputError) -> Entry:
    """The entry of a game that is already known to have this fault."""

    def entry() -> Record:
        raise fault

    return entry


class RecordFile:
    """An open file, which is read only once, so that it may be a pipe. Use either `chunks`, or `data` and `text`."""

    def __init__(self, stream: BufferedIOBase, name: str) -> None:
        self._stream, self.name, self.suffix = stream, name, PurePath(name).suffix.lower()
        self.head = self._read(_CHUNK_BYTES)
        #: The ASCII characters at its start, without leading space. They are the same in every encoding.
        self.prefix = self.head.replace(b"\0", b"").decode("ascii", "ignore").lstrip()

    @functools.cached_property
    def data(self) -> bytes:
        """All its bytes, of which there may be 16 MB."""
        return check_size(self.head + self._read(MAX_TEXT_BYTES))

    @functools.cached_property
    def text(self) -> str:
        """All its text, whose last line is given an end."""
        return decode(self.data).removesuffix("\n") + "\n"

    def chunks(self) -> Iterator[bytes]:
        """Its bytes a part at a time, however many there are."""
        yield self.head
        yield from iter(lambda: self._read(_CHUNK_BYTES), b"")

    def _read(self, count: int) -> bytes:
        try:
            data = self._stream.read(count)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError("It is a gzip archive that is damaged or cut short. Download it again.") from None
        if isinstance(self._stream, gzip.GzipFile) and self._stream.tell() > MAX_UNPACKED_BYTES:
            raise InputError(
                "It unpacks to more than {limit} MB. Unpack it yourself first.", limit=MAX_UNPACKED_BYTES // 2**20
            )
        return data


@contextmanager
def open_records(path: str | os.PathLike[str]) -> Iterator[RecordFile]:
    """Open a file of games or positions. One that is packed with gzip is unpacked as it is read."""
    with reading(path):
        stream, name = user_path(path).open("rb"), user_path(path).name
    with stream:
        # A binary record may start with any bytes, so its suffix counts before them.
        is_packed = stream.peek().startswith(_GZIP) and not name.lower().endswith(".pos")
        with in_file(path):
            unpacked = gzip.GzipFile(fileobj=stream) if is_packed else stream
            file = RecordFile(unpacked, re.sub(r"(?i)\.gz$", "", name))
        yield file


class RecordFormat(NamedTuple):
    """One notation. A game lists those that it has in `record_formats`, by their files' suffix."""

    #: Whether a file is clearly in this notation, whatever it is called.
    recognises: Callable[[RecordFile], bool]
    #: The games of a file. The options are the caller's, such as `size` and `rule`: see `load_replay`.
    read: Callable[[RecordFile, Mapping[str, Any]], Iterable[Entry]]
    #: A game as a file's content. None is for a notation that is only read.
    format: Callable[[Record], Any] | None = None
    #: The last position of a record as reset options, so that a file can give an env its `boards`.
    last_position: Callable[[Record], Mapping[str, Any]] | None = None
    #: Whether it keeps the players and the result of many games in one file, as a tournament wants.
    is_collection: bool = False
    #: Whether `format` gives bytes. The suffix alone then does not make a file one of these.
    is_binary: bool = False
