"""Fixed sets of starts: numbered levels, and boards that the user gives in a file or a list."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, as_items, check_int
from griddojo.core.game import Game
from griddojo.core.notation import Start
from griddojo.core.rng import draw_levels
from griddojo.core.state import put, take
from griddojo.core.stepping import Episodes
from griddojo.files.formats import find_format, numbered
from griddojo.files.lines import at_line
from griddojo.files.records import open_records
from griddojo.files.text import in_file

MAX_LEVELS, MAX_START_LEVEL = 2**31 - 1, 2**62

#: The env arguments that fix the starts. `set_difficulty` takes them too.
START_OPTIONS = ("num_levels", "start_level", "boards")


def read_starts(boards: Any, game: Game) -> list[Start]:
    """The starts in a file, or in a list of boards, of move lists, or of reset options. Each is checked."""
    if isinstance(boards, str | os.PathLike):
        return starts_in(boards, game)
    if not ((isinstance(boards, Sequence) and len(boards)) or as_items(boards)):
        raise InputError(f"Expected a file or a list with at least one board, not {boards!r}.")
    starts = []
    for number, board in enumerate(boards, 1):
        try:
            starts.append(_checked(game.notation.as_start(board), game))
        except InputError as error:
            raise InputError(f"Board {number}: {error}") from None
    return starts


def starts_in(path: str | os.PathLike[str], game: Game) -> list[Start]:
    """The starts in a file: its boards or lines of moves, or the last position of each record. Each is checked."""
    starts: list[Start] = []

    def add(start: Start, line: int) -> None:
        with at_line(line):
            game.checked_start(start, game.rules())
        starts.append(start)

    with open_records(path) as file:
        with in_file(path):
            _, form = find_format(file, [type(game)]) or (None, None)
            if form is None or form.last_position is None:
                for line, start in game.notation.parse_starts(file.text):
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


def _checked(start: Start, game: Game) -> Start:
    game.checked_start(start, game.rules())
    return start


class Levels:
    """`count` starts, numbered from `first`. Each is dealt by a generator that is seeded with its number alone."""

    def __init__(self, game: Game, count: int, first: int) -> None:
        self._game, self.count, self.first = game, count, first

    def draw(self, episodes: Episodes, boards: Array) -> tuple[Array, Array]:
        """A place among the levels for each of `boards`, from its own generator, and the seed of that level."""
        places, seeds = np.empty(len(boards), np.int64), np.empty(len(boards), np.uint64)
        draw_levels(episodes.rng, boards, self.count, self.first, places, seeds)
        return places, seeds

    def deal(self, rules: Any, position: Any, episodes: Episodes, boards: Array) -> None:
        """Put a level on each of `boards`. Their own generators only choose it."""
        _, seeds = self.draw(episodes, boards)
        own, episodes.rng[boards] = episodes.rng[boards], seeds
        self._game.kernels.begin(rules, position, episodes, boards, True)
        episodes.rng[boards] = own


class GivenBoards(Levels):
    """Levels that the user has supplied."""

    def __init__(self, game: Game, starts: list[Start], rules: Any) -> None:
        super().__init__(game, len(starts), 0)
        self.starts, self._positions = starts, game.allocate(len(starts))
        for number, start in enumerate(starts):
            put(self._positions, [number], game.start(start, rules))

    def deal(self, rules: Any, position: Any, episodes: Episodes, boards: Array) -> None:
        """Put one of the given starts on each of `boards`."""
        put(position, boards, take(self._positions, self.draw(episodes, boards)[0]))


def fixed_starts(
    game: Game, rules: Any, num_levels: Any = None, start_level: Any = None, boards: Any = None
) -> Levels | None:
    """What these env arguments ask each reset to draw from, or None if it deals at random."""
    first = 0 if start_level is None else check_int("start_level", start_level, 0, MAX_START_LEVEL)
    if num_levels is not None:
        if boards is not None:
            raise InputError("num_levels and boards are two ways to fix the starts. Give one of them.")
        return Levels(game, check_int("num_levels", num_levels, 1, MAX_LEVELS), first)
    if first:
        raise InputError(f"start_level={first} needs num_levels, which says how many levels there are.")
    return None if boards is None else GivenBoards(game, read_starts(boards, game), rules)
