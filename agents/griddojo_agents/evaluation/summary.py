"""Turns episodes into figures with intervals."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.evaluation.aggregates import interquartile_mean, probability_of_improvement
from griddojo_agents.evaluation.intervals import (
    ERROR_RATE,
    Interval,
    fewest_starts,
    gap_over_runs,
    mean_interval,
    over_runs,
)
from griddojo_agents.evaluation.mistakes import BEST_MOVES, BLUNDERS, MOVES, PROVED, Reviews
from griddojo_agents.evaluation.results import Difference, Evaluation, Tally

_RATE = (0.0, 1.0)
_WORST_LISTED = 5


class Outcomes(NamedTuple):
    """All that one row is made from."""

    label: str
    results: Array  # an EPISODE for each run and episode
    seconds: float
    is_folder: bool  # of seeds
    reviews: Reviews | None = None


class Summary:
    """The unit of evidence is a start: episodes that share one are averaged first."""

    def __init__(
        self, rows: list[Outcomes], starts: Array, sides: dict[str, int], returns: Interval | None, longest: int
    ) -> None:
        """`starts` numbers each episode's start. `returns` and `longest` are what legal play can lead to."""
        self._rows, self._starts, self._sides = rows, starts, sides
        self._is_duel = bool(rows[0].results["colour"].all())
        seen = {name: np.concatenate([row.results[name].ravel() for row in rows]) for name in ("reward", "length")}
        low, high = float(seen["reward"].min()), float(seen["reward"].max())
        room = max(high - low, abs(low), abs(high))  # a guess, for rewards that are not the game's own
        is_known = returns is not None and returns[0] <= low and high <= returns[1]
        least, most = returns if returns and is_known else (low - room, high + room)
        self._limits = {
            "success": _RATE,
            "reward": (least, most),
            "length": (1.0, float(max(longest, seen["length"].max()))),
            **({"points": _RATE} if self._is_duel else {}),
        }
        # Bonferroni's share for each figure of each pair of agents, the shorter rate among them.
        self._gap_error = ERROR_RATE / max(1, math.comb(len(rows), 2) * (len(self._limits) + 1))

    def evaluations(self, shortest: Array) -> list[Evaluation]:
        """`shortest` is each episode's optimal length, or NaN."""
        return [self._evaluation(row, shortest) for row in self._rows]

    def estimate(self, values: Array, limits: Interval) -> tuple[float, Interval]:
        """The mean and its interval. `values` has a row for each run, with NaN where an episode does not count."""
        by_start, mean = self._by_start(values), float(np.nanmean(values))
        low, high = mean_interval(by_start, limits)
        means = np.array([np.nanmean(run) for run in values if not np.isnan(run).all()])
        return mean, over_runs((min(low, mean), max(high, mean)), mean, means, limits)

    def _by_start(self, values: Array) -> Array:
        counted = ~np.isnan(values)
        sums, counts = (np.bincount(self._starts, table.sum(axis=0)) for table in (np.nan_to_num(values), counted))
        return sums[counts > 0] / counts[counts > 0]

    def _evaluation(self, row: Outcomes, shortest: Array) -> Evaluation:
        own, others = row.results, [other for other in self._rows if other is not row]
        success, reward, length = (
            self.estimate(own[name].astype(float), self._limits[name]) for name in ("success", "reward", "length")
        )
        return Evaluation(
            agent=row.label,
            episodes=own.shape[1],
            success_rate=success[0],
            success_interval=success[1],
            mean_return=reward[0],
            return_interval=reward[1],
            mean_length=length[0],
            length_interval=length[1],
            illegal_actions=int(own["illegal_actions"].sum()),
            forfeits=int(own["forfeit"].sum()),
            seconds_per_move=float(row.seconds / own["length"].sum()),
            differences=tuple(self._difference(row, other) for other in others),
            cautions=self._cautions() if others else None,
            **(self._games(own) if self._is_duel else self._excess(own, shortest)),
            **(self._reviewed(row.reviews) if row.reviews else {}),
            **(self._iqm(own) if row.is_folder else {}),
        )

    def _cautions(self) -> tuple[str, ...] | None:
        if (starts := int(self._starts.max()) + 1) >= (fewest := fewest_starts(self._gap_error)):
            return None
        needed = f"that takes at least {fewest} different starts, and it has {starts}"
        return (f"The sample is too small to tell these agents apart: {needed}.",)

    def _iqm(self, own: Array) -> dict[str, Any]:
        iqm = interquartile_mean(own["reward"].mean(axis=1), self._limits["reward"])
        return {"runs": len(own), "iqm_return": iqm.value, "iqm_interval": iqm.interval}

    def _games(self, own: Array) -> dict[str, Any]:
        def tally(points: Array) -> Tally:
            return Tally.of(points[~np.isnan(points)], self.estimate(points, _RATE)[1])

        points = own["points"].astype(float)
        by_side = {name: np.where(own["colour"] == side, points, np.nan) for name, side in self._sides.items()}
        totals = {name: value for name, value in vars(tally(points)).items() if name != "games"}
        totals["opponent_forfeits"] = int(own["opponent_forfeit"].sum())
        return {**totals, "by_colour": {name: tally(p) for name, p in by_side.items() if not np.isnan(p).all()}}

    def _excess(self, own: Array, shortest: Array) -> dict[str, Any]:
        moves, solved = np.where(own["success"], own["length"] - shortest, np.nan), own["success"]
        if not solved.any() or np.isnan(moves[solved]).any():
            return {}
        mean, interval = self.estimate(moves, (0, self._limits["length"][1] - np.nanmin(shortest)))
        return {"mean_excess": mean, "excess_interval": interval, "optimal_rate": float((moves[solved] == 0).mean())}

    def _reviewed(self, reviews: Reviews) -> dict[str, Any]:
        if not (moves := reviews.counts[..., MOVES].sum()):
            return {}
        accuracy, blunders = (self.estimate(reviews.share(column), _RATE) for column in (BEST_MOVES, BLUNDERS))
        return {
            **dict(zip(("accuracy", "accuracy_interval"), accuracy, strict=True)),
            **dict(zip(("blunder_rate", "blunder_interval"), blunders, strict=True)),
            "exact_rate": float(reviews.counts[..., PROVED].sum() / moves),
            "mistakes_by_phase": tuple((reviews.by_phase[1] / reviews.by_phase[0].clip(1)).tolist()),
            "worst": tuple(reviews.mistakes()[:_WORST_LISTED]),
        }

    def _difference(self, own: Outcomes, other: Outcomes) -> Difference:
        figures: list[Any] = []
        for name, (low, high) in self._limits.items():
            tables, limits = [each.results[name].astype(float) for each in (own, other)], (low - high, high - low)
            gaps = tables[0].mean(axis=0) - tables[1].mean(axis=0)
            mean, interval = float(gaps.mean()), mean_interval(self._by_start(gaps[None]), limits, self._gap_error)
            ours, theirs = (table.mean(axis=1) for table in tables)
            figures += [mean, gap_over_runs(interval, ours, theirs, (low, high), self._gap_error)]
        gap = Difference(other.label, *figures)
        if min(len(own.results), len(other.results)) > 1:
            chance = probability_of_improvement(*(each.results["reward"].mean(axis=1) for each in (own, other)))
            return dataclasses.replace(gap, improvement=chance.value, improvement_interval=chance.interval)
        if own.is_folder or other.is_folder:
            return gap
        saved = other.results["length"] - own.results["length"]
        counts = own.results["success"] & other.results["success"] & (saved != 0)
        if not len(shorter := self._by_start(np.where(counts, saved > 0, np.nan))):
            return gap
        interval = mean_interval(shorter, _RATE, self._gap_error)
        return dataclasses.replace(gap, shorter_rate=float(shorter.mean()), shorter_interval=interval)
