"""95% intervals."""

import functools
import math

import numpy as np

from griddojo.core.arrays import Array

Z_95 = 1.959964

Interval = tuple[float, float]

RESAMPLES = 2000
_MAX_BLOCKS = 2000


def wilson_interval(successes: float, trials: int) -> Interval:
    """Wilson's 95% interval for a rate, as (low, high). It also holds with few trials, and at 0 and 100%."""
    centre = successes + Z_95**2 / 2
    margin = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = ((centre + sign * margin) / (trials + Z_95**2) for sign in (-1, 1))
    return (0.0 if successes == 0 else low), (1.0 if successes == trials else high)


class Bootstrap:
    """Percentile intervals for means over episodes. Episodes with the same start are resampled together.

    Beyond 2,000 starts they are first pooled into that many blocks, which are as independent as the starts are.
    If there are several runs, those are resampled as well.
    """

    def __init__(self, starts: Array) -> None:
        """`starts` numbers each episode's start, from 0."""
        self._blocks = starts % _MAX_BLOCKS
        self._weights = _resampled(int(self._blocks.max()) + 1, 0)

    def interval(self, values: Array) -> Interval:
        """`values` has one for each episode, or a row of them for each run. NaN does not count, and not all are."""
        return _percentiles(float(np.nanmean(values)), self._deviations(np.atleast_2d(values), 1))

    def gap_interval(self, values: Array, other: Array) -> Interval:
        """For the difference of two means, over the same starts but different runs."""
        if len(values) == len(other) == 1:
            return self.interval(values - other)
        mean = float(np.mean(values.mean(axis=0) - other.mean(axis=0)))
        return _percentiles(mean, self._deviations(values, 1) - self._deviations(other, 2))

    def _deviations(self, values: Array, seed: int) -> Array:
        """Each resample's mean less the sample's, or NaN if it has no value that counts."""
        counted, runs = ~np.isnan(values), _resampled(len(values), seed)
        # einsum adds in one order, whatever the number of threads.
        sums, counts = (
            sum(
                times * np.einsum("rb,b->r", self._weights, np.bincount(self._blocks, row))
                for times, row in zip(runs.T, table, strict=True)
            )
            for table in (np.where(counted, values - np.nanmean(values), 0), counted)
        )
        return sums / np.where(counts, counts, np.nan)


@functools.lru_cache(maxsize=4)
def _resampled(count: int, seed: int) -> Array:
    """How often each of `count` things is drawn, in each resample."""
    rng = np.random.default_rng(seed)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    return np.fromiter(draws, (np.float64, (count,)), RESAMPLES)


def _percentiles(mean: float, deviations: Array) -> Interval:
    low, high = mean + np.nanpercentile(deviations, [2.5, 97.5])
    return float(min(low, mean)), float(max(high, mean))
