"""What `evaluate` returns."""

from dataclasses import dataclass, field
from pkgutil import resolve_name

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.evaluation.intervals import Interval, mean_interval


@dataclass(frozen=True)
class Tally:
    """Games against an opponent. The score counts a draw as half a point."""

    games: int
    wins: int
    draws: int
    losses: int
    score: float
    score_interval: Interval

    @classmethod
    def of(cls, points: Array, interval: Interval | None = None) -> "Tally":
        """Without an `interval`, the games are taken to be independent."""
        wins, draws, losses = (int(np.count_nonzero(points == value)) for value in (1, 0.5, 0))
        score = (wins + draws / 2) / len(points)
        return cls(len(points), wins, draws, losses, score, interval or mean_interval(points, (0, 1)))


@dataclass(frozen=True)
class Difference:
    """An agent's means less those of `agent`, start by start.

    The intervals hold together: with 95% confidence, all those of all differences in an evaluation are right. So one
    that leaves out 0 is a clear difference, however many agents are compared.

    `shorter_rate` is how often this agent took fewer steps, on the starts where both succeeded in unequal numbers of
    steps. If both are folders of seeds, `improvement` is the probability that a run of this one has a higher mean
    return than a run of `agent`, with a 95% interval of its own.
    """

    agent: str
    success_rate: float
    success_interval: Interval
    mean_return: float
    return_interval: Interval
    mean_length: float
    length_interval: Interval
    score: float | None = None
    score_interval: Interval | None = None
    shorter_rate: float | None = None
    shorter_interval: Interval | None = None
    improvement: float | None = None
    improvement_interval: Interval | None = None


@dataclass(frozen=True)
class Mistake:
    """Move number `move` of an episode, with the moves that would have been best, all as a person would write them."""

    episode: int
    move: int
    played: str
    best: tuple[str, ...]
    loss: float
    exact: bool
    position: str  # as `boards=` reads it


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns for one agent, or for one folder of seeds.

    Each interval holds the true figure with at least 95% confidence. A field that does not apply is None.
    For a folder of seeds, `episodes` is what each run played, the means and counts are over all its runs, and the
    intervals also allow for how much the runs differ.
    """

    agent: str
    episodes: int
    success_rate: float
    success_interval: Interval
    mean_return: float
    mean_length: float
    illegal_actions: int
    return_interval: Interval
    length_interval: Interval
    seconds_per_move: float = field(compare=False)
    differences: tuple[Difference, ...]  # from each other agent

    # Against an opponent
    wins: int | None = None
    draws: int | None = None
    losses: int | None = None
    score: float | None = None
    score_interval: Interval | None = None
    by_colour: dict[str, Tally] | None = None
    opponent_forfeits: int | None = None  # those of the wins that the opponent gave up, as by crashing or being late

    # The puzzle's solved episodes, if the optimal length of each is known
    mean_excess: float | None = None
    excess_interval: Interval | None = None
    optimal_rate: float | None = None

    # A folder of seeds: the interquartile mean of its runs' mean returns
    runs: int | None = None
    iqm_return: float | None = None
    iqm_interval: Interval | None = None

    # With a review: an episode's share of best moves and of blunders, averaged over the episodes
    accuracy: float | None = None
    accuracy_interval: Interval | None = None
    blunder_rate: float | None = None
    blunder_interval: Interval | None = None
    exact_rate: float | None = None  # the share of the moves whose loss is proved
    mistakes_by_phase: tuple[float, ...] | None = None  # the share of mistakes among the moves in each fifth of a game
    worst: tuple[Mistake, ...] | None = None

    forfeits: int = 0  # episodes that the agent gave up by raising `ForfeitError`
    replays: str | None = field(default=None, compare=False)  # the folder that they were written to
    cautions: tuple[str, ...] | None = None  # sentences on what could mislead in these figures
    usage: Usage | None = None  # a language model's replies and tokens
    task: str | None = field(default=None, compare=False)  # the env, each argument that differs, and the opponent
    seed: int | None = field(default=None, compare=False)  # which names the set of starts
    reused: int | None = field(default=None, compare=False)  # episodes of all its runs that `out` had already

    def _repr_html_(self) -> str:
        return resolve_name("griddojo_agents.evaluation.tables:Evaluations")([self])._repr_html_()
