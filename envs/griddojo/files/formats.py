"""Finds the game and the notation that a file of games or positions is in."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar, Protocol, TypeVar

from griddojo.core.errors import InputError, Message
from griddojo.files.kinds import refuse_known_kind
from griddojo.files.records import PLAIN_TEXT, Entry, Record, RecordFile, RecordFormat, damaged

_SAMPLED_ENTRIES = 20


class Recorded(Protocol):
    """What the class of a `Game` tells about its files."""

    record_formats: ClassVar[Mapping[str, RecordFormat]]
    two_sided: ClassVar[bool]

    @classmethod
    def title(cls) -> str: ...


G = TypeVar("G", bound=Recorded)


def find_format(file: RecordFile, game_types: Iterable[type[G]]) -> tuple[type[G], RecordFormat] | None:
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
    file: RecordFile, game_types: Iterable[type[G]], options: Mapping[str, Any]
) -> tuple[type[G], list[Entry]] | None:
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
            raise InputError(
                "It can be read as {one} and as {game}. Name its game.",
                one=Message(best[0].title()),
                game=Message(game_type.title()),
            )
        if share == 1 and not re.fullmatch(r"[0-9\s]+", file.text):
            break
    if best is None and faults:
        raise faults[0]
    if best and len(text_games) > 1:
        game_type, entries = best
        if best_share == 0:
            return game_type, [functools.partial(_read_as, game_type, entry) for entry in entries]
        if best_share < 0.5 and re.fullmatch(r"[-0-9\s]+", file.text):  # a mistyped board's heading passes for a move
            _read_as(game_type, next(itertools.filterfalse(_is_readable, entries)))
    return best


def numbered(entries: Iterable[Entry], path: object) -> Iterator[tuple[int, str, Entry]]:
    """Each game of a file with its number, and its place for a message, as in `games.sgf, game 3`.

    A fault that ends the reading of the file becomes a last, damaged game, so that those before it open.
    """
    for number, (entry, following) in enumerate(itertools.pairwise(_until_fault(entries)), 1):
        assert entry is not None
        place = Message("{path}, game {number}", path=path, number=number)
        yield number, str(path) if number == 1 and following is None else place, entry


def _has_one_side(game_type: type[G]) -> bool:
    return not game_type.two_sided


def _read_as(game_type: type[G], entry: Entry) -> Record:
    """No game could read most of the text, so its fault may be that it was taken for the wrong one."""
    try:
        return entry()
    except InputError as error:
        raise InputError(
            "{cause} If the text is not {game}, name its game.", cause=error, game=Message(game_type.title())
        ) from None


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
