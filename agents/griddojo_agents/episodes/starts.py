"""Where each episode starts, and how episodes are divided into jobs."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.core.lines import at_line
from griddojo.core.text import parse_file
from griddojo.gomoku import Gomoku, parse_moves, read_positions
from griddojo_agents.episodes.tasks import Task

MAX_EPISODES = 10**7
BATCH_SIZE = 256

Start = Mapping[str, Any]  # reset options


class Lot(NamedTuple):
    """The episodes of one job."""

    numbers: Array
    seeds: list[int]
    starts: list[Start] | None
    colour: str | None  # the agent's, in place of the env's `color`

    def part(self, rows: slice) -> "Lot":
        return Lot(self.numbers[rows], self.seeds[rows], self.starts and self.starts[rows], self.colour)


class Starts:
    """Episode `k` has start `k` and the seed `seed + k`. With `paired` each start is for two, Black and then White."""

    def __init__(self, count: int, seed: int, given: list[Start] | None = None, *, paired: bool = False) -> None:
        self.count, self.seed, self._given = check_int("episodes", count, 1, MAX_EPISODES), seed, given
        self.origins = np.arange(self.count) // (2 if paired else 1)  # each episode's start
        self._colours: Mapping[Any, slice | Array] = (
            {"black": slice(0, None, 2), "white": slice(1, None, 2)} if paired else {None: slice(None)}
        )

    @classmethod
    def dealt(cls, task: Task, episodes: int, seed: int) -> "Starts":
        return cls(episodes, seed, paired=_has_free_colour(task))

    @classmethod
    def from_openings(cls, task: Task, openings: list[Start], seed: int) -> "Starts":
        paired = _has_free_colour(task)
        return cls(len(openings) * (2 if paired else 1), seed, openings, paired=paired)

    @classmethod
    def from_boards(cls, task: Task, boards: list[Start], seed: int, game: Game) -> "Starts":
        """In Gomoku the agent has the side to move, unless the task gives it a colour."""
        starts = cls(len(boards), seed, boards)
        if _has_free_colour(task):
            colours = np.array([game.start(start, game.rules()).to_play[0] for start in boards])
            starts._colours = {"black": colours > 0, "white": colours < 0}
        return starts

    def seed_of(self, number: int) -> int:
        return self.seed + int(self.origins[number])

    def lots(self, *, in_batches: bool, largest: int = BATCH_SIZE) -> Iterator[Lot]:
        """The division depends on the episodes alone, and so results do not depend on the number of workers.

        More episodes make both more and larger lots. An agent that gains nothing from batches gets smaller ones.
        """
        for colour, rows in self._colours.items():
            if len(numbers := np.arange(self.count)[rows]):
                count = 2 ** max(0, math.ceil(math.log2(len(numbers)) / 2) - 2) * (1 if in_batches else 4)
                count = max(count, math.ceil(len(numbers) / min(largest, BATCH_SIZE)))
                for part in np.array_split(numbers, min(count, len(numbers))):
                    starts = self._given and [self._given[origin] for origin in self.origins[part]]
                    yield Lot(part, [self.seed_of(number) for number in part], starts, colour)


def _has_free_colour(task: Task) -> bool:
    return task.arguments.get("color") == "random" and task.arguments.get("opponent") is not None


def read_starts(boards: Any, game: Game) -> list[Start]:
    """The starts in a file, or in a list of boards, of Gomoku move lists, or of reset options. Each is checked."""
    if isinstance(boards, str | os.PathLike):
        if isinstance(game, Gomoku):
            return [{"moves": moves} for moves in read_positions(boards, game)]
        return parse_file(boards, lambda text: _parse_starts(text, game))
    if not (isinstance(boards, Sequence | np.ndarray) and len(boards)):
        raise InputError(f"Expected a file or a list with at least one board, not {boards!r}.")
    starts = []
    for number, board in enumerate(boards, 1):
        try:
            starts.append(_checked(_as_start(board, game), game))
        except InputError as error:
            raise InputError(f"Board {number}: {error}") from None
    return starts


def _parse_starts(text: str, game: Game) -> list[Start]:
    starts = []
    for number, board in game.parse_boards(text):
        with at_line(number):
            starts.append(_checked({"board": board}, game))
    return starts


def _as_start(board: Any, game: Game) -> Start:
    if isinstance(board, Mapping):
        return _as_start(board["moves"], game) if board.keys() == {"moves"} else board
    if isinstance(game, Gomoku):
        return {"moves": parse_moves(board, game.size) if isinstance(board, str) else board}
    return {"board": game.parse_board(board) if isinstance(board, str) else board}


def _checked(start: Start, game: Game) -> Start:
    game.start(start, game.rules())
    return start
