"""95% intervals."""

import math

import numpy as np

from griddojo.core.arrays import Array

Z_95 = 1.959964

Interval = tuple[float, float]

_RESAMPLES, _MAX_BLOCKS = 2000, 2000


def wilson_interval(successes: float, trials: int) -> Interval:
    centre = successes + Z_95**2 / 2
    margin = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = ((centre + sign * margin) / (trials + Z_95**2) for sign in (-1, 1))
    return (0.0 if successes == 0 else low), (1.0 if successes == trials else high)


class Bootstrap:
    """Percentile intervals for means over episodes. Episodes with the same start are resampled together.

    Beyond 2,000 starts they are first pooled into that many blocks, which are as independent as the starts are.
    """

    def __init__(self, starts: Array) -> None:
        """`starts` numbers each episode's start, from 0."""
        self._blocks = starts % _MAX_BLOCKS
        count, rng = int(self._blocks.max()) + 1, np.random.default_rng(0)
        draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES))
        self._weights = np.fromiter(draws, (np.float64, count), _RESAMPLES)

    def interval(self, values: Array) -> Interval:
        """`values` has one for each episode, or NaN where an episode does not count. At least one counts."""
        counted, mean = ~np.isnan(values), np.nanmean(values)
        # einsum adds in one order, whatever the number of threads.
        sums, counts = (
            np.einsum("rb,b->r", self._weights, np.bincount(self._blocks, column))
            for column in (np.where(counted, values - mean, 0), counted)
        )
        low, high = mean + np.percentile(sums[counts > 0] / counts[counts > 0], [2.5, 97.5])
        return float(min(low, mean)), float(max(high, mean))
