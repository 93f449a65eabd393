"""Elo ratings with 95% intervals.

The model is Bradley and Terry's, with a draw as half a win. It is fitted with Firth's penalty, which adds one
virtual draw for each rating, on the pairings that decide it. That keeps a clean sweep finite, and unlike a
virtual draw in every pairing it does not pull a wide field together.

An interval is where the likelihood, with the other ratings free, stays near its peak, so after a sweep it
reaches much further up than down. Games are not coin tosses: draws and lopsided openings make a pair's points
vary less, and a repeated game makes them vary more. So "near" is scaled by how much they did vary.

A sequential test stops on a lucky streak, in either direction. By the reflection principle that can double the chance
that an interval misses, and a streak also understates how much games vary. So after one the intervals are those of 99%.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.evaluation.intervals import Z_95

_ELO = 400 / math.log(10)  # to a unit of log odds
_Z_STOPPED = NormalDist().inv_cdf(1 - 0.01 / 2)
_TOLERANCE, _MAX_ROUNDS = 1e-6, 500
_PRIOR_VARIANCE = 3  # as much as six even pairs of games have: with fewer, the scale stays near that of coin tosses


class PairResults(NamedTuple):
    """A row for all the games that two players had from one opening. Together they connect all players."""

    first: Array
    second: Array
    games: Array
    points: Array  # the first player's


def rate(results: PairResults, anchor: int, *, is_sequential: bool = False) -> Array:
    """`(players, 3)`: each one's Elo above the anchor, and the ends of its interval."""
    players = int(max(results.first.max(), results.second.max())) + 1
    points = np.zeros((players, players))  # the row's against the column's
    np.add.at(points, (results.first, results.second), results.points)
    np.add.at(points, (results.second, results.first), results.games - results.points)
    free, ratings = np.arange(players) != anchor, np.zeros(players)
    for _ in range(_MAX_ROUNDS):
        weights = _weights(points, ratings)
        padded = points + weights * _gap_variances(_covariance(weights, free)) / 2
        ratings, before = _step(padded, ratings, free), ratings
        if np.abs(ratings - before).max() < _TOLERANCE:
            break
    covariance = _covariance(_weights(points, ratings), free)
    table, z = np.zeros((players, 3)), _Z_STOPPED if is_sequential else Z_95
    for player in np.flatnonzero(free).tolist():
        reach = z * math.sqrt(_dispersion(results, ratings, covariance, player))
        ends = (_interval_end(padded, ratings, free, covariance, player, side * reach) for side in (-1, 1))
        table[player] = ratings[player], *ends
    return table * _ELO


def performance(opponents: Sequence[float], scores: Sequence[float], games: int) -> float:
    """The Elo that expects these scores in so many games against each of these ratings, with one virtual draw."""
    low, high = min(opponents) - 4000, max(opponents) + 4000
    while high - low > 0.01:
        rating = (low + high) / 2
        expected = 1 / (1 + np.exp((np.array(opponents) - rating) / _ELO))
        weights = expected * (1 - expected)
        surplus = games * (np.array(scores) - expected).sum() + weights @ (0.5 - expected) / weights.sum()
        low, high = (rating, high) if surplus > 0 else (low, rating)
    return low


def _expected(ratings: Array) -> Array:
    return np.exp(_log_expected(ratings))


def _log_expected(ratings: Array) -> Array:
    return -np.logaddexp(0, ratings[None] - ratings[:, None])


def _likelihood(points: Array, ratings: Array) -> float:
    return float((points * _log_expected(ratings)).sum())


def _slopes(points: Array, ratings: Array) -> Array:
    return (points - (points + points.T) * _expected(ratings)).sum(axis=1)


def _weights(points: Array, ratings: Array) -> Array:
    """The variance of each pairing's points, were its games coin tosses."""
    expected = _expected(ratings)
    return (points + points.T) * expected * expected.T


def _covariance(weights: Array, free: Array) -> Array:
    information, covariance = np.diag(weights.sum(axis=1) + 1e-12) - weights, np.zeros_like(weights)
    covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
    return covariance


def _gap_variances(covariance: Array) -> Array:
    return np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance


def _step(points: Array, ratings: Array, free: Array) -> Array:
    """One step of Newton's method, kept short enough to go uphill."""
    step = _covariance(_weights(points, ratings), free) @ _slopes(points, ratings)
    return ratings + step / max(1, np.ptp(step))


def _dispersion(results: PairResults, ratings: Array, covariance: Array, player: int) -> float:
    """The variance of each row's points over that of coin tosses, weighted by their bearing on this rating."""
    pairs = results.first, results.second
    expected = _expected(ratings)[pairs]
    variances = results.games * expected * (1 - expected)
    bearing = (covariance[player, results.first] - covariance[player, results.second]) ** 2
    bearing *= (bearing * variances).sum() / (bearing**2 * variances).sum()
    seen = bearing @ (results.points - results.games * expected) ** 2
    unfitted = bearing @ (variances * (1 - variances * _gap_variances(covariance)[pairs]))
    return float((seen + _PRIOR_VARIANCE) / (unfitted + _PRIOR_VARIANCE))


def _interval_end(points: Array, peak: Array, free: Array, covariance: Array, player: int, reach: float) -> float:
    """The player's rating at which the best log likelihood is `reach**2 / 2` below the peak, on that side."""
    floor, others = _likelihood(points, peak) - reach**2 / 2, free & (np.arange(len(peak)) != player)
    ratings = peak + reach * covariance[player] / math.sqrt(covariance[player, player])
    for _ in range(_MAX_ROUNDS):
        ratings, before = _step(points, ratings, others), ratings
        if np.abs(ratings - before).max() < 1e-3:
            change = (floor - _likelihood(points, ratings)) / _slopes(points, ratings)[player]
            ratings[player] += change
            if abs(change) < 1e-3:
                break
    return float(ratings[player])
