"""What an agent's episodes come to."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.evaluation.intervals import Bootstrap, Interval, wilson_interval


@dataclass(frozen=True)
class Tally:
    """Games against an opponent. The score counts a draw as half a point, and its interval is Wilson's."""

    games: int
    wins: int
    draws: int
    losses: int
    score: float
    score_interval: Interval

    @classmethod
    def of(cls, points: Array) -> "Tally":
        wins, draws, losses = (int(np.count_nonzero(points == value)) for value in (1, 0.5, 0))
        games, total = len(points), wins + draws / 2
        return cls(games, wins, draws, losses, total / games, wilson_interval(total, games))


@dataclass(frozen=True)
class Difference:
    """An agent's mean less that of `agent`, with an interval from resampling the episodes' own differences."""

    agent: str
    success_rate: float
    success_interval: Interval
    mean_return: float
    return_interval: Interval
    mean_length: float
    length_interval: Interval
    score: float | None = None
    score_interval: Interval | None = None


@dataclass(frozen=True)
class Evaluation:
    """Intervals are 95%: Wilson's for a rate, and the bootstrap's for a mean."""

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

    # The puzzle's solved episodes, if the optimal length of each is known
    mean_excess: float | None = None
    excess_interval: Interval | None = None
    optimal_rate: float | None = None


def summarise(
    labels: list[str], results: Array, seconds: Array, starts: Array, shortest: Array, sides: dict[str, int]
) -> list[Evaluation]:
    """`results` is an EPISODE for each agent and episode. `shortest` is each episode's optimal length, or NaN."""
    bootstrap, is_duel = Bootstrap(starts), bool(results["colour"].all())

    def mean(name: str, interval_name: str, values: Array) -> dict[str, Any]:
        return {name: float(np.nanmean(values)), interval_name: bootstrap.interval(values)}

    def difference(own: Array, other: Array, label: str) -> Difference:
        gap = {name: own[name].astype(float) - other[name] for name in ("success", "reward", "length", "points")}
        return Difference(
            label,
            **mean("success_rate", "success_interval", gap["success"]),
            **mean("mean_return", "return_interval", gap["reward"]),
            **mean("mean_length", "length_interval", gap["length"]),
            **(mean("score", "score_interval", gap["points"]) if is_duel else {}),
        )

    def excess(own: Array) -> dict[str, Any]:
        moves, solved = np.where(own["success"], own["length"] - shortest, np.nan), own["success"]
        if not solved.any() or np.isnan(moves[solved]).any():
            return {}
        return {**mean("mean_excess", "excess_interval", moves), "optimal_rate": float((moves[solved] == 0).mean())}

    return [
        Evaluation(
            agent=label,
            episodes=len(own),
            success_rate=float(own["success"].mean()),
            success_interval=wilson_interval(int(own["success"].sum()), len(own)),
            illegal_actions=int(own["illegal_actions"].sum()),
            seconds_per_move=float(seconds[index] / own["length"].sum()),
            differences=tuple(difference(own, results[i], other) for i, other in enumerate(labels) if i != index),
            **mean("mean_return", "return_interval", own["reward"]),
            **mean("mean_length", "length_interval", own["length"].astype(float)),
            **(_games(own, sides) if is_duel else excess(own)),
        )
        for index, (label, own) in enumerate(zip(labels, results, strict=True))
    ]


def _games(own: Array, sides: dict[str, int]) -> dict[str, Any]:
    by_side = {name: own["points"][own["colour"] == colour] for name, colour in sides.items()}
    totals = {name: value for name, value in vars(Tally.of(own["points"])).items() if name != "games"}
    return {**totals, "by_colour": {name: Tally.of(points) for name, points in by_side.items() if len(points)}}
