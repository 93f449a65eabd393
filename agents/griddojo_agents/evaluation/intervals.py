"""Confidence intervals that hold what they promise, also for a few episodes and for rare events."""

import math

import numpy as np

from griddojo.core.arrays import Array

Z_95 = 1.959964
ERROR_RATE = 0.05

Interval = tuple[float, float]


def wilson_interval(successes: float, trials: int) -> Interval:
    """Wilson's 95% interval for a rate, as (low, high).

    It is 95% on average, but as little as 84% for rates near 0 and 1. `evaluate` uses an exact one instead.
    """
    centre = successes + Z_95**2 / 2
    margin = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = ((centre + sign * margin) / (trials + Z_95**2) for sign in (-1, 1))
    return (0.0 if successes == 0 else low), (1.0 if successes == trials else high)


def mean_interval(values: Array, limits: Interval, error_rate: float = ERROR_RATE) -> Interval:
    """Gaffke's interval for the mean of independent values that lie within `limits`.

    Each end imagines one more value, at that limit, and is a quantile of the mean under uniformly random weights. So it
    allows for a rare failure that the sample has not shown, which a t interval or a bootstrap cannot. For values that
    are 0 or 1 it is Clopper and Pearson's exact interval.
    """
    low, high = min(limits[0], values.min()), max(limits[1], values.max())
    ends = _quantile(np.append(values, low), error_rate / 2), _quantile(np.append(values, high), 1 - error_rate / 2)
    mean = float(values.mean())
    return min(max(ends[0], float(low)), mean), max(min(ends[1], float(high)), mean)


def over_runs(interval: Interval, mean: float, runs: Array, limits: Interval) -> Interval:
    """Widen the interval of a mean over the starts by how the `runs`' own means differ, and how another's might."""
    return _widened(interval, mean, _run_margins(runs, limits, ERROR_RATE), limits)


def gap_over_runs(interval: Interval, ours: Array, theirs: Array, limits: Interval, error_rate: float) -> Interval:
    """The same for the difference between two recipes, from each run's mean. `limits` are those of one run's."""
    own, other = (_run_margins(runs, limits, error_rate) for runs in (ours, theirs))
    margins, span = (math.hypot(own[0], other[1]), math.hypot(own[1], other[0])), limits[1] - limits[0]
    return _widened(interval, float(ours.mean() - theirs.mean()), margins, (-span, span))


def _run_margins(means: Array, limits: Interval, error_rate: float) -> tuple[float, float]:
    """How far below and above the mean of these runs the truth may lie. One run is an agent, and no sample.

    Student's interval would not do: if one run in five fails, then half of all sets of three show no failure.
    """
    if len(means) < 2:
        return 0, 0
    low, high = mean_interval(means, limits, error_rate)
    return float(means.mean()) - low, high - float(means.mean())


def _widened(interval: Interval, mean: float, margins: tuple[float, float], limits: Interval) -> Interval:
    if not any(margins):
        return interval
    low, high = (math.hypot(end - mean, margin) for end, margin in zip(interval, margins, strict=True))
    return max(mean - low, min(limits[0], interval[0])), min(mean + high, max(limits[1], interval[1]))


def fewest_starts(error_rate: float) -> int:
    """With fewer, not even an agent that succeeds on all of them is clearly better than one that fails on all."""
    return math.floor(math.log2(2 / error_rate)) + 1


def _quantile(values: Array, share: float) -> float:
    """Of the mean of `values` under Dirichlet weights.

    That mean's first three moments depend only on those of the values. So two points with the same three stand in for
    them, and for two points the mean has a beta distribution.
    """
    from scipy.special import betaincinv

    if not np.ptp(values):
        return float(values[0])
    mean, spread = values.mean(), values.std()
    skew = np.mean(((values - mean) / spread) ** 3)
    upper = (1 - skew / math.hypot(skew, 2)) / 2  # the weight of the upper point
    span = spread / math.sqrt(upper * (1 - upper))
    return float(mean + span * (betaincinv(len(values) * upper, len(values) * (1 - upper), share) - upper))
