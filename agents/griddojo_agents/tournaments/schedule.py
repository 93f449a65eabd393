"""Who plays whom, with which colour, from which opening."""

import itertools
from typing import NamedTuple

from griddojo.core.notation import Start
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.episodes.tasks import Task

_RANDOM_MOVES = 4


class Fixture(NamedTuple):
    """Game `number`, from 0, between two agents. Games 0 and 1 swap colours on one opening, as do 2 and 3."""

    first: int
    second: int
    number: int

    @property
    def sides(self) -> tuple[int, int]:
        """The agent that moves first, and the other."""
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


def random_opening_length(game: TwoSidedGame) -> int:
    return min(_RANDOM_MOVES, game.max_opening)


def random_openings(task: Task, game: TwoSidedGame, count: int, seed: int) -> list[Start]:
    """As the env deals them: as moves if the board tells those, and otherwise as boards."""
    openings: list[Start] = []
    with task.changed({"opening": random_opening_length(game)}).make() as env:
        for number in range(count):
            env.reset(seed=seed + number)
            state = env.get_state()
            board = {"board": state.board[0].tolist(), "to_play": int(state.position.to_play[0])}
            openings.append(board if (moves := game.opening_moves(state.position)) is None else {"moves": moves})
    return openings
