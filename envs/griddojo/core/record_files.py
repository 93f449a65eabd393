"""Opens a file of games or positions, and finds the notation that it is in."""

import functools
import gzip
import itertools
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from griddojo.core.errors import InputError
from griddojo.core.file_kinds import refuse_known_kind
from griddojo.core.lines import at_line
from griddojo.core.paths import user_path
from griddojo.core.records import PLAIN_TEXT, Entry, Record, RecordFormat, damaged
from griddojo.core.text import MAX_TEXT_BYTES, check_size, decode, in_file, reading

if TYPE_CHECKING:
    from griddojo.core.game import Game, Start

MAX_UNPACKED_BYTES = 2**29

_GZIP = b"\x1f\x8b\x08"
_CHUNK_BYTES = 2**16
_SAMPLED_ENTRIES = 20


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
            raise InputError(f"It unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MB. Unpack it yourself first.")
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


def find_format(file: RecordFile, game_types: Iterable[type["Game"]]) -> tuple[type["Game"], RecordFormat] | None:
    """The game and the notation that a file's content shows, or failing that its suffix. Plain text has none.

    A file of a well-known kind that holds no records, such as an archive, is refused by the name of that kind.
    """
    formats = [
        (suffix, game_type, form)
        for game_type in game_types
        for suffix, form in game_type.record_formats.items()
        if suffix != PLAIN_TEXT
    ]
    formats.sort(key=lambda each: not each[2].is_binary)  # any bytes may come first in those
    if found := next((each[1:] for each in formats if each[2].recognises(file)), None):
        return found
    refuse_known_kind(file.head)
    return next((each[1:] for each in formats if each[0] == file.suffix != ".json" and not each[2].is_binary), None)


def read_plain_text(
    file: RecordFile, game_types: Iterable[type["Game"]], options: Mapping[str, Any]
) -> tuple[type["Game"], list[Entry]] | None:
    """The entries of a plain text, for the game that recognises it, or else for the one that can read the most.

    A line of numbers can be a board or a list of moves. If it has nothing but numbers and spaces, and two games
    can read it, it is refused.
    """
    text_games = sorted((each for each in game_types if PLAIN_TEXT in each.record_formats), key=_has_one_side)
    _ = file.text  # what is no text is refused as that
    best, best_share, faults = None, -1.0, []
    for game_type in [each for each in text_games if each.record_formats[PLAIN_TEXT].recognises(file)] or text_games:
        try:
            entries = list(game_type.record_formats[PLAIN_TEXT].read(file, options))
        except InputError as error:
            faults.append(error)
            continue
        sample = entries[:_SAMPLED_ENTRIES]
        if (share := sum(map(_is_readable, sample)) / (len(sample) or 1)) > best_share:
            best, best_share = (game_type, entries), share
        elif best and share == 1:
            raise InputError(f"It can be read as {best[0].title()} and as {game_type.title()}. Name its game.")
        if share == 1 and not re.fullmatch(r"[0-9\s]+", file.text):
            break
    if best is None and faults:
        raise faults[0]
    if best and best_share == 0 and len(text_games) > 1:
        return best[0], [functools.partial(_read_as, best[0], entry) for entry in best[1]]
    return best


def numbered(entries: Iterable[Entry], path: object) -> Iterator[tuple[int, str, Entry]]:
    """Each game of a file with its number, and its place for a message, as in `games.sgf, game 3`.

    A fault that ends the reading of the file becomes a last, damaged game, so that those before it open.
    """
    for number, (entry, following) in enumerate(itertools.pairwise(_until_fault(entries)), 1):
        assert entry is not None
        yield number, str(path) if number == 1 and following is None else f"{path}, game {number}", entry


def starts_in(path: str | os.PathLike[str], game: "Game") -> list["Start"]:
    """The starts in a file: its boards or lines of moves, or the last position of each record. Each is checked."""
    starts: list[Start] = []

    def add(start: "Start", line: int) -> None:
        with at_line(line):
            game.checked_start(start, game.rules())
        starts.append(start)

    with open_records(path) as file:
        with in_file(path):
            _, form = find_format(file, [type(game)]) or (None, None)
            if form is None or form.last_position is None:
                for line, start in game.parse_starts(file.text):
                    add(start, line)
                return starts
            entries = form.read(file, options := game.options())
        for _, place, entry in numbered(entries, path):
            with in_file(place):
                record = entry()
                for name in sorted(record.options.keys() & options.keys()):
                    if record.options[name] != options[name]:
                        raise InputError(f"It has {name}={record.options[name]}, and the env {name}={options[name]}.")
                add(form.last_position(record), record.line)
    if not starts:
        raise InputError(f"{path} holds no position.")
    return starts


def _has_one_side(game_type: type["Game"]) -> bool:
    return not game_type.two_sided


def _read_as(game_type: type["Game"], entry: Entry) -> Record:
    """No game could read the text, so its fault may be that it was taken for the wrong one."""
    try:
        return entry()
    except InputError as error:
        raise InputError(f"{error} If the text is not {game_type.title()}, name its game.") from None


def _is_readable(entry: Entry) -> bool:
    with suppress(InputError):
        return bool(entry())
    return False


def _until_fault(entries: Iterable[Entry]) -> Iterator[Entry | None]:
    try:
        yield from entries
    except InputError as error:
        yield damaged(error)
    yield None
