"""What an agent's episodes come to."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.evaluation.aggregates import interquartile_mean, probability_of_improvement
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
        games, total = points.size, wins + draws / 2
        return cls(games, wins, draws, losses, total / games, wilson_interval(total, games))


@dataclass(frozen=True)
class Difference:
    """An agent's mean less that of `agent`, with an interval from resampling the episodes' own differences.

    If both are folders of seeds, `improvement` is the probability that a run of this one has a higher mean return
    than a run of `agent`.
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
    improvement: float | None = None
    improvement_interval: Interval | None = None


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns for one agent, or for one folder of seeds.

    Intervals are 95%: Wilson's for a rate, and the bootstrap's for a mean. A field that does not apply is None.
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

    # The puzzle's solved episodes, if the optimal length of each is known
    mean_excess: float | None = None
    excess_interval: Interval | None = None
    optimal_rate: float | None = None

    # A folder of seeds: the interquartile mean of its runs' mean returns
    runs: int | None = None
    iqm_return: float | None = None
    iqm_interval: Interval | None = None

    forfeits: int = 0  # episodes that the agent gave up by raising `ForfeitError`
    self_play: bool | None = None  # True if it played both sides, so that a success is any decisive game
    replays: str | None = field(default=None, compare=False)  # the folder that they were written to


class Outcomes(NamedTuple):
    """All that one row is made from."""

    label: str
    results: Array  # an EPISODE for each run and episode
    seconds: float
    is_folder: bool  # of seeds


def summarise(rows: list[Outcomes], starts: Array, shortest: Array, sides: dict[str, int]) -> list[Evaluation]:
    """`starts` numbers each episode's start. `shortest` is its optimal length, or NaN. `sides` may be empty."""
    bootstrap, is_duel = Bootstrap(starts), bool(rows[0].results["colour"].all())
    is_self_play = bool(sides) and not is_duel

    def mean(name: str, interval_name: str, values: Array) -> dict[str, Any]:
        return {name: float(np.nanmean(values)), interval_name: bootstrap.interval(values)}

    def rate_interval(values: Array) -> Interval:
        """`values` is NaN where an episode does not count. Wilson's interval alone would take runs for one agent."""
        low, high = wilson_interval(float(np.nansum(values)), int((~np.isnan(values)).sum()))
        wider = bootstrap.interval(values) if len(values) > 1 else (low, high)
        return min(low, wider[0]), max(high, wider[1])

    def tally(points: Array) -> Tally:
        return replace(Tally.of(points[~np.isnan(points)]), score_interval=rate_interval(points))

    def games(own: Array) -> dict[str, Any]:
        points = own["points"].astype(float)
        by_side = {name: np.where(own["colour"] == side, points, np.nan) for name, side in sides.items()}
        totals = {name: value for name, value in vars(tally(points)).items() if name != "games"}
        return {**totals, "by_colour": {name: tally(p) for name, p in by_side.items() if not np.isnan(p).all()}}

    def excess(own: Array) -> dict[str, Any]:
        moves, solved = np.where(own["success"], own["length"] - shortest, np.nan), own["success"]
        if not solved.any() or np.isnan(moves[solved]).any():
            return {}
        return {**mean("mean_excess", "excess_interval", moves), "optimal_rate": float((moves[solved] == 0).mean())}

    def difference(own: Outcomes, other: Outcomes) -> Difference:
        figures: list[Any] = []
        for name in ("success", "reward", "length", *["points"] * is_duel):
            ours, theirs = (each.results[name].astype(float) for each in (own, other))
            figures += [float(np.mean(ours.mean(axis=0) - theirs.mean(axis=0))), bootstrap.gap_interval(ours, theirs)]
        gap = Difference(other.label, *figures)
        if not (own.is_folder and other.is_folder):
            return gap
        chance = probability_of_improvement(*(each.results["reward"].mean(axis=1) for each in (own, other)))
        return replace(gap, improvement=chance.value, improvement_interval=chance.interval)

    def over_runs(own: Array) -> dict[str, Any]:
        iqm = interquartile_mean(own["reward"].mean(axis=1))
        return {"runs": len(own), "iqm_return": iqm.value, "iqm_interval": iqm.interval}

    return [
        Evaluation(
            agent=row.label,
            episodes=(own := row.results).shape[1],
            success_rate=float(own["success"].mean()),
            success_interval=rate_interval(own["success"].astype(float)),
            illegal_actions=int(own["illegal_actions"].sum()),
            forfeits=int(own["forfeit"].sum()),
            seconds_per_move=float(row.seconds / own["length"].sum()),
            differences=tuple(difference(row, other) for other in rows if other is not row and not is_self_play),
            self_play=is_self_play or None,
            **mean("mean_return", "return_interval", own["reward"]),
            **mean("mean_length", "length_interval", own["length"].astype(float)),
            **(games(own) if is_duel else excess(own)),
            **(over_runs(own) if row.is_folder else {}),
        )
        for row in rows
    ]
