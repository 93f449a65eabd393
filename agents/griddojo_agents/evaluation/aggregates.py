"""Statistics over training runs, as Agarwal et al. (2021) recommend for the few runs that one can afford."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array, as_numbers
from griddojo_agents.evaluation.intervals import Interval

_RESAMPLES = 2000


class Estimate(NamedTuple):
    """A figure with its 95% interval. That is None if there is only one run, which says nothing of the spread."""

    value: float
    interval: Interval | None


def interquartile_mean(scores: Any) -> Estimate:
    """The mean of the middle half of the scores, with a stratified bootstrap interval.

    `scores` has one number for each run, or a row for each run with a column for each task. The bootstrap draws the
    runs of each task anew, and the interval is that of its percentiles.
    """
    from scipy import stats

    def statistic(*tasks: Array, axis: int) -> Array:
        return stats.trim_mean(np.concatenate(tasks, axis), 0.25, axis=axis)

    return _estimate(list(_by_task(scores)), statistic)


def probability_of_improvement(scores: Any, other: Any) -> Estimate:
    """The chance that a run of the first kind beats one of the `other` on a random task, with a tie counting half.

    Both are as in `interquartile_mean`, with the same tasks. For each task this is Mann and Whitney's U over the
    number of pairs of runs.
    """
    from scipy import stats

    ours, theirs = _by_task(scores), _by_task(other)
    if len(ours) != len(theirs):
        raise InputError(f"The two tables of scores have {len(ours)} and {len(theirs)} tasks. Give both the same.")

    def statistic(*tasks: Array, axis: int) -> Array:
        pairs = zip(tasks[: len(ours)], tasks[len(ours) :], strict=True)
        wins = [stats.mannwhitneyu(x, y, axis=axis, method="asymptotic").statistic for x, y in pairs]
        return np.mean(wins, axis=0) / (ours.shape[1] * theirs.shape[1])

    return _estimate([*ours, *theirs], statistic)


def _by_task(scores: Any) -> Array:
    table = as_numbers("the scores", scores).astype(float)
    if table.ndim not in (1, 2) or not table.size or not np.isfinite(table).all():
        raise InputError("Scores are finite numbers: one for each run, or a row for each run and a column a task.")
    return table.reshape(len(table), -1).T


def _estimate(samples: Sequence[Array], statistic: Callable[..., Array]) -> Estimate:
    from scipy import stats

    value = float(statistic(*samples, axis=-1))
    if min(map(len, samples)) < 2:
        return Estimate(value, None)
    found = stats.bootstrap(samples, statistic, n_resamples=_RESAMPLES, method="percentile", rng=0).confidence_interval
    return Estimate(value, (min(float(found.low), value), max(float(found.high), value)))
