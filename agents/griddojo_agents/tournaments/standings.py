"""What a tournament's games come to."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.core.two_sided.hooks import FIRST, SECOND
from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.evaluation.intervals import Interval
from griddojo_agents.evaluation.results import Tally
from griddojo_agents.replays import Replay
from griddojo_agents.tournaments.elo import PairResults, rate
from griddojo_agents.tournaments.schedule import Fixture
from griddojo_agents.tournaments.sprt import Sprt, SprtResult
from griddojo_agents.tournaments.swap2 import OPENERS_COLOUR, STAND_INS

Games = Mapping[Fixture, Replay]


@dataclass(frozen=True)
class Standing:
    """One agent's row in the table that `tournament` returns: its games, its rating, and its results in detail."""

    agent: str
    games: int
    wins: int
    draws: int
    losses: int
    elo: float
    elo_interval: Interval  # 95%, of the gap to the anchor
    score: float  # a draw is half a point
    forfeits: int  # among the losses
    seconds_per_move: float = field(compare=False)
    by_colour: dict[str, Tally]  # without a colour that Swap2 never gave it
    against: dict[str, Tally]  # its row of the cross table
    first_forfeit: str | None  # the reason
    sprt: SprtResult | None = None  # in the first agent's row
    usage: Usage | None = None  # a language model's replies and tokens
    stand_ins: int = 0  # the games in which our engine made its Swap2 choices
    task: str = ""  # the game, with every option that differs from its id's
    caution: str | None = None  # that the agent was trained for another task


class SequentialMatch:
    """Applies a test to the pairs of a match in their order, as `games` gains them, up to the pair that decides it."""

    def __init__(self, test: Sprt, games: Games) -> None:
        self._test, self._games, self._counts = test, games, np.zeros(5, np.int64)
        self._result = test.judge(self._counts)

    @property
    def is_over(self) -> bool:
        return self.result().verdict != "undecided"

    def result(self) -> SprtResult:
        while self._result.verdict == "undecided":
            pair = [Fixture(0, 1, 2 * self._result.pairs + swap) for swap in (0, 1)]
            if not all(fixture in self._games for fixture in pair):
                break
            self._counts[round(2 * sum(points_of(fixture, self._games[fixture], 0) for fixture in pair))] += 1
            self._result = self._test.judge(self._counts)
        return self._result


def seats(fixture: Fixture, game: Replay) -> tuple[int, int]:
    """The agent that had the first side, and the other. Swap2 may have exchanged the fixture's."""
    assert isinstance(game.game, TwoSidedGame)
    return fixture.sides[::-1] if game.info.get(OPENERS_COLOUR) == game.game.side_names[1] else fixture.sides


def points_of(fixture: Fixture, game: Replay, agent: int) -> float:
    return (1 + (game.winner or 0) * (FIRST if agent == seats(fixture, game)[0] else SECOND)) / 2


def is_forfeit(game: Replay) -> bool:
    return bool(game.winner) and not game.final.terminated[0]


def standings(
    task: str, labels: list[str], games: Games, anchor: int, anchor_elo: float, *, is_sequential: bool = False
) -> list[Standing]:
    elos = (rate(_pair_results(games), anchor, is_sequential=is_sequential) + anchor_elo).round(2).tolist()
    return [_standing(task, labels, games, agent, *elos[agent]) for agent in range(len(labels))]


def _pair_results(games: Games) -> PairResults:
    points = defaultdict(list)
    for fixture, game in games.items():
        points[fixture.first, fixture.second, str(game.start), game.actions[: game.opening]].append(
            points_of(fixture, game, fixture.first)
        )
    rows = [(first, second, len(each), sum(each)) for (first, second, *_), each in points.items()]
    return PairResults(*map(np.array, zip(*rows, strict=True)))


def _moves_by(game: Replay, side: int) -> int:
    offset = game.start.get("to_play") == SECOND
    return sum((offset + ply) % 2 == side for ply in range(game.opening, len(game.actions)))


def _standing(task: str, labels: list[str], games: Games, agent: int, elo: float, low: float, high: float) -> Standing:
    own = [
        (fixture, game, seats(fixture, game).index(agent)) for fixture, game in games.items() if agent in fixture.sides
    ]
    points = np.array([points_of(fixture, game, agent) for fixture, game, _ in own])
    sides, rivals = np.array([(side, seats(fixture, game)[1 - side]) for fixture, game, side in own]).T
    moves = sum(_moves_by(game, side) for _, game, side in own)
    rules = own[0][1].game
    assert isinstance(rules, TwoSidedGame)
    forfeits = [game.note for fixture, game, _ in own if is_forfeit(game) and not points_of(fixture, game, agent)]
    total = Tally.of(points)
    said = [each for _, game, side in own for each in game.transcript if each.side == (FIRST, SECOND)[side]]
    return Standing(
        agent=labels[agent],
        games=total.games,
        wins=total.wins,
        draws=total.draws,
        losses=total.losses,
        elo=elo,
        elo_interval=(low, high),
        score=total.score,
        forfeits=len(forfeits),
        seconds_per_move=sum(game.info["seconds"][side] for _, game, side in own) / max(1, moves),
        by_colour={rules.side_names[side]: Tally.of(points[sides == side]) for side in np.unique(sides)},
        against={labels[rival]: Tally.of(points[rivals == rival]) for rival in np.unique(rivals)},
        first_forfeit=forfeits[0] if forfeits else None,
        usage=Usage.of(said) if said else None,
        stand_ins=sum(rules.side_names[side] in game.info.get(STAND_INS, ()) for _, game, side in own),
        task=task,
    )
