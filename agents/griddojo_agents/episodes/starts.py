"""Where each episode starts, and how episodes are divided into jobs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.game import Game
from griddojo.core.notation import Start
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.episodes.seeds import MAX_EPISODES
from griddojo_agents.episodes.tasks import Task

BATCH_SIZE = 256


class Job(NamedTuple):
    """The episodes that one worker plays at a time."""

    numbers: Array
    seeds: list[int]
    starts: list[Start] | None
    colour: str | None  # the agent's, in place of the env's `color`

    def part(self, rows: slice) -> "Job":
        return Job(self.numbers[rows], self.seeds[rows], self.starts and self.starts[rows], self.colour)

    def info(self, row: int) -> dict[str, int]:
        """What an episode's replay says of where it came from."""
        return {"episode": int(self.numbers[row]), "seed": self.seeds[row]}


class Starts:
    """Episode `k` has start `k` and the seed `seed + k`. With `sides`, each start is played once as each of them."""

    def __init__(self, count: int, seed: int, given: list[Start] | None = None, sides: Sequence[str] = ()) -> None:
        self.count, self.seed, self.given = check_int("episodes", count, 1, MAX_EPISODES), seed, given
        self.origins = np.arange(self.count) // (len(sides) or 1)  # each episode's start
        turns: dict[Any, slice] = {side: slice(number, None, len(sides)) for number, side in enumerate(sides)}
        self._colours: Mapping[Any, slice | Array] = turns or {None: slice(None)}

    @classmethod
    def dealt(cls, task: Task, episodes: int, seed: int) -> "Starts":
        return cls(episodes, seed, None, list(_free_sides(task)))

    @classmethod
    def from_openings(cls, task: Task, openings: list[Start], seed: int) -> "Starts":
        sides = list(_free_sides(task))
        return cls(len(openings) * (len(sides) or 1), seed, openings, sides)

    @classmethod
    def from_boards(cls, task: Task, boards: list[Start], seed: int, game: Game) -> "Starts":
        """Against an opponent the agent has the side to move, unless the task gives it a colour."""
        starts = cls(len(boards), seed, boards)
        if sides := _free_sides(task):
            movers = np.array([game.start(start, game.rules()).to_play[0] for start in boards])
            starts._colours = {name: movers == side for name, side in sides.items()}
        return starts

    @property
    def different(self) -> int:
        """The number of starts, which is half that of the episodes if each is played from both sides."""
        return int(self.origins[-1]) + 1

    def seed_of(self, number: int) -> int:
        return self.seed + int(self.origins[number])

    def jobs(self, *, in_batches: bool, largest: int = BATCH_SIZE) -> Iterator[Job]:
        """The division depends on the episodes alone, and so results do not depend on the number of workers.

        More episodes make both more and larger jobs. An agent that gains nothing from batches gets smaller ones.
        """
        for colour, rows in self._colours.items():
            if len(numbers := np.arange(self.count)[rows]):
                count = 2 ** max(0, math.ceil(math.log2(len(numbers)) / 2) - 2) * (1 if in_batches else 4)
                count = max(count, math.ceil(len(numbers) / min(largest, BATCH_SIZE)))
                for part in np.array_split(numbers, min(count, len(numbers))):
                    starts = self.given and [self.given[origin] for origin in self.origins[part]]
                    yield Job(part, [self.seed_of(number) for number in part], starts, colour)


def _free_sides(task: Task) -> dict[str, int]:
    """The sides that the agent may be given. There are none if the task gives it one, or has no opponent."""
    is_free = task.arguments.get("color", "random") == "random" and task.arguments.get("opponent") is not None
    is_free &= task.arguments.get("boards") is None  # on those the agent has the side to move
    return task.game_type.sides() if is_free and issubclass(task.game_type, TwoSidedGame) else {}
