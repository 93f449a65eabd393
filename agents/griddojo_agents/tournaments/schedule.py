"""Who plays whom, with which colour, from which opening."""

import itertools
from typing import NamedTuple

from griddojo.gomoku import Gomoku, GomokuEnv
from griddojo_agents.episodes.replaying import moves_to

RANDOM_STONES = 4


class Fixture(NamedTuple):
    """Game `number`, from 0, between two agents. Games 0 and 1 swap colours on one opening, as do 2 and 3."""

    first: int
    second: int
    number: int

    @property
    def sides(self) -> tuple[int, int]:
        """Black and White."""
        return (self.second, self.first) if self.number % 2 else (self.first, self.second)

    @property
    def name(self) -> str:
        return f"{self.first + 1}-{self.second + 1}-{self.number + 1:04}"

    def opening(self, openings: int) -> int:
        return self.number // 2 % openings


def pairings(agents: int, gauntlet: bool) -> list[tuple[int, int]]:
    return [pair for pair in itertools.combinations(range(agents), 2) if pair[0] == 0 or not gauntlet]


def fixtures(pairs: list[tuple[int, int]], games: int) -> list[Fixture]:
    """Opening by opening, so that all pairings advance together."""
    return [Fixture(*pair, start + swap) for start in range(0, games, 2) for pair in pairs for swap in (0, 1)]


def random_openings(game: Gomoku, count: int, seed: int) -> list[list[int]]:
    with GomokuEnv(size=game.size, rule=game.rule, opening=RANDOM_STONES, opponent=None) as env:
        openings = []
        for number in range(count):
            env.reset(seed=seed + number)
            openings.append(moves_to(env.get_state()))
    return openings
