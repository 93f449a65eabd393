"""Statistics over training runs: those of Agarwal et al. (2021), with intervals that hold for two or three runs.

Their bootstrap can only draw the scores that it has, so three lucky runs would pass for a certainty.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array, as_numbers
from griddojo_agents.evaluation.intervals import ERROR_RATE, Interval

_DRAWS = 4000


class Estimate(NamedTuple):
    """A figure with its 95% interval. That is None if the runs say nothing of the spread, as a single one does."""

    value: float
    interval: Interval | None


def interquartile_mean(scores: Any, limits: Interval | None = None) -> Estimate:
    """The mean of the middle half of the scores.

    `scores` has one number for each run, or a row for each run with a column for each task. `limits` are the lowest and
    the highest score that a run can have.

    Each end of the interval imagines one more run of each task, at that limit, and is a quantile of the IQM under
    uniformly random weights, as in Gaffke's interval for a mean. Without `limits` they are guessed from the scores.
    """
    from scipy import stats

    tasks = _by_task(scores)
    value = float(stats.trim_mean(tasks.ravel(), 0.25))
    if tasks.shape[1] < 2 or (limits is None and not tasks.any()):
        return Estimate(value, None)
    lowest, highest = _guessed_limits(tasks) if limits is None else _checked(limits)
    low = _iqm_quantile(np.column_stack([tasks, np.minimum(lowest, tasks.min(axis=1))]), ERROR_RATE / 2)
    high = _iqm_quantile(np.column_stack([tasks, np.maximum(highest, tasks.max(axis=1))]), 1 - ERROR_RATE / 2)
    return Estimate(value, (min(low, value), max(high, value)))


def probability_of_improvement(scores: Any, other: Any) -> Estimate:
    """The chance that a run of the first kind beats one of the `other` on a random task, with a tie counting half.

    Both are as in `interquartile_mean`, with the same tasks. For each task this is Mann and Whitney's U over the
    number of pairs of runs. That varies no more than a rate over as many trials as there are pairs that share no run
    (Hoeffding, 1963), so the interval is Clopper and Pearson's for that many.
    """
    from scipy.special import betaincinv

    ours, theirs = _by_task(scores), _by_task(other)
    if len(ours) != len(theirs):
        raise InputError(f"The two tables of scores have {len(ours)} and {len(theirs)} tasks. Give both the same.")
    chance = float(np.mean([(1 + np.sign(x[:, None] - y).mean()) / 2 for x, y in zip(ours, theirs, strict=True)]))
    if (runs := min(ours.shape[1], theirs.shape[1])) < 2:
        return Estimate(chance, None)
    wins, losses = (share * runs * len(ours) for share in (chance, 1 - chance))
    low = betaincinv(wins, losses + 1, ERROR_RATE / 2) if wins else 0
    high = betaincinv(wins + 1, losses, 1 - ERROR_RATE / 2) if losses else 1
    return Estimate(chance, (float(low), float(high)))


def _by_task(scores: Any) -> Array:
    table = as_numbers("the scores", scores).astype(float)
    if table.ndim not in (1, 2) or not table.size or not np.isfinite(table).all():
        raise InputError("Scores are finite numbers: one for each run, or a row for each run and a column a task.")
    return table.reshape(len(table), -1).T


def _checked(limits: Any) -> Array:
    ends = as_numbers("the limits", limits).astype(float)
    if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] > ends[1]:
        raise InputError(f"The limits are the lowest and the highest score, as in (0, 1), not {limits!r}.")
    return ends


def _guessed_limits(tasks: Array) -> Array:
    """For each task, as far as Student's prediction interval reaches, and as far as a run that scores 0 or double."""
    from scipy.special import stdtrit

    runs = tasks.shape[1]
    reach = stdtrit(runs - 1, 1 - ERROR_RATE / 2) * tasks.std(axis=1, ddof=1) * math.sqrt(1 + 1 / runs)
    reach = np.maximum(reach, np.abs(tasks).max(axis=1))
    return tasks.mean(axis=1) + np.stack([-reach, reach])


def _iqm_quantile(tasks: Array, share: float) -> float:
    """Of the IQM of `(tasks, runs)` scores, when each task's runs share its weight at random."""
    weights = np.random.default_rng(0).dirichlet(np.ones(tasks.shape[1]), (_DRAWS, len(tasks))) / len(tasks)
    order = tasks.argsort(axis=None)
    below = weights.reshape(_DRAWS, -1)[:, order].cumsum(axis=1).clip(0.25, 0.75)
    iqms = 2 * np.diff(below, axis=1, prepend=0.25) @ tasks.ravel()[order]
    return float(np.quantile(iqms, share).clip(tasks.min(), tasks.max()))
