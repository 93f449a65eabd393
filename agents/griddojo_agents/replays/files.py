"""Loads replays, from our JSON and from the notations that each game has."""

import os
import re
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any

from griddojo import InputError
from griddojo.core.catalogue import find_game_type, game_types
from griddojo.core.errors import Message, check_int
from griddojo.core.game import Game
from griddojo.files.formats import find_format, numbered, read_plain_text
from griddojo.files.lines import at_line
from griddojo.files.records import Entry, RecordFile, open_records
from griddojo.files.text import in_file
from griddojo_agents.replays.records import replay_from
from griddojo_agents.replays.replay import Replay, make_game, parse_json

#: The arguments of `load_replay` that say how to read a file.
READING_OPTIONS = ("size", "rule", "n_in_row", "rows_from", "goal", "empty", "game")


def load_replay(
    path: str | os.PathLike[str],
    number: int = 1,
    *,
    size: int | None = None,
    rule: str | None = None,
    n_in_row: int | None = None,
    rows_from: str | None = None,
    goal: str | None = None,
    empty: str | None = None,
    game: str | None = None,
) -> Replay:
    """Return the game in a file, or game `number` of several, from 1. Loading starts no agent.

    The file is a replay's `.json`; a Gomoku record in SGF, `.psq`, `.rec`, `.pos`, `.sav` or `.rif`; Gomoku moves or
    stones as text; or a puzzle or Lianliankan board as text, which gives a replay with no moves. It may be gzipped.

    `size` is for a notation that does not say it: 15 by default, and 20 for `.rec`. `rule` overrides that of a
    notation, which by default is the first that its moves fit. So does `n_in_row`, which of the notations only SGF
    says. `rows_from="bottom"` makes row 1 of `h8` the lowest. `goal="blank-first"` is for a puzzle whose goal starts
    with the blank. `empty` is the symbol of an empty cell in Lianliankan. `game`, such as "lianliankan", says whose
    text it is, where that could be read in two ways.
    """
    options = _given(size=size, rule=rule, n_in_row=n_in_row, rows_from=rows_from, goal=goal, empty=empty, game=game)
    count = 0
    check_int(Message("The number of a game in {path}", path=path), number, 1)
    with closing(games_in(path, options)) as games:
        for count, load in games:
            if count == number:
                return load()
    raise InputError(
        "The number of a game in {path} must be from 1 to {count:,}, not {number}.",
        path=path,
        count=count,
        number=number,
    )


def load_replays(
    path: str | os.PathLike[str],
    *,
    size: int | None = None,
    rule: str | None = None,
    n_in_row: int | None = None,
    rows_from: str | None = None,
    goal: str | None = None,
    empty: str | None = None,
    game: str | None = None,
) -> list[Replay]:
    """Return all the games in a file that `load_replay` reads, with the same options.

    A damaged game is left out, with a warning that gives its number. If all are damaged, the first one's error is
    raised. For a large database use `iter_replays`.
    """
    faults: list[InputError] = []
    options = _given(size=size, rule=rule, n_in_row=n_in_row, rows_from=rows_from, goal=goal, empty=empty, game=game)
    if not (replays := [replay for _, replay in iter_replays(path, on_error=faults.append, **options)]):
        raise faults[0]
    for fault in faults:
        _warn(fault)
    return replays


def iter_replays(
    path: str | os.PathLike[str],
    *,
    on_error: Callable[[InputError], object] | None = None,
    size: int | None = None,
    rule: str | None = None,
    n_in_row: int | None = None,
    rows_from: str | None = None,
    goal: str | None = None,
    empty: str | None = None,
    game: str | None = None,
) -> Iterator[tuple[int, Replay]]:
    """Yield each game of a file with its number, from 1. The options are those of `load_replay`.

    A RenjuNet database is read a game at a time, whatever its size. A damaged game is skipped, and its error, which
    names the file and the game's number, goes to `on_error`. By default it becomes a warning.
    """
    options = _given(size=size, rule=rule, n_in_row=n_in_row, rows_from=rows_from, goal=goal, empty=empty, game=game)
    for number, load in games_in(path, options):
        try:
            replay = load()
        except InputError as error:
            (on_error or _warn)(error)
        else:
            yield number, replay


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _warn(fault: object) -> None:
    warnings.warn(str(fault), stacklevel=3)


def games_in(
    path: str | os.PathLike[str], options: Mapping[str, Any]
) -> Generator[tuple[int, Callable[[], Replay]], None, None]:
    """Each game's number, and a function that loads it. A game is played only when that is called."""
    with open_records(path) as file:
        with in_file(path):
            if not (found := _entries(file, options)):
                replay = parse_json(file.text, options)
        if not found:
            yield 1, lambda: replay
            return
        (game_type, entries), number = found, 0
        for number, place, entry in numbered(entries, path):
            yield number, partial(_load, place, entry, game_type, options)
    if not number:
        raise InputError(
            "{path} holds no game. Give a replay's .json, a record such as an .sgf, or moves as in h8i9.", path=path
        )


def _entries(file: RecordFile, options: Mapping[str, Any]) -> tuple[type[Game], Iterable[Entry]] | None:
    """The game and the entries of a file in one of the games' notations, or None for one in our JSON."""
    if file.prefix.startswith("{") and '"griddojo-' in file.prefix:  # so that no other game need be imported
        return None
    candidates = [find_game_type(options["game"])] if "game" in options else list(game_types())
    if found := find_format(file, game_types()):
        return found[0], found[1].read(file, options)
    if file.suffix == ".json" or re.match(r'\{\s*(?:["}]|$)', file.prefix):
        return None
    return read_plain_text(file, candidates, options) or (candidates[0], [])


def _load(place: str, entry: Entry, game_type: type[Game], options: Mapping[str, Any]) -> Replay:
    with in_file(place):
        record = entry()
        with at_line(record.line):
            game = make_game(game_type, record.options, options)
        return replay_from(record, game, lambda omission: _warn(f"{place}: {omission}"))
