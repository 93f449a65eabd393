"""A sequential probability ratio test, which ends a match as soon as its result is clear.

The unit is a pair of games from one opening, which gives the first agent 0 to 2 points in steps of a half. Nothing is
assumed about how often each of those five results comes, and so about draws or lopsided openings: each hypothesis gets
the likeliest distribution that has its expected score. This is the generalised test that chess engines are tested with.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_number

_SCORES = np.linspace(0, 1, 5)
_NEVER_SEEN = 1e-9  # stands in for a count of 0, so that a result that has not come yet may still be likely
_HALVINGS = 32


@dataclass(frozen=True)
class SprtResult:
    """`verdict` is "H1" if the first agent is `elo1` stronger rather than `elo0`, "H0" if the reverse, or "undecided".

    `llr` is the log-likelihood ratio after `pairs` pairs of games. The test ends when it leaves `bounds`.
    """

    verdict: str
    pairs: int
    llr: float
    bounds: tuple[float, float]
    elo0: float
    elo1: float
    alpha: float
    beta: float

    def __str__(self) -> str:
        endings = {
            "H1": f"the first agent's lead is at least {self.elo1:g} Elo, rather than at most {self.elo0:g}",
            "H0": f"the first agent's lead is at most {self.elo0:g} Elo, rather than at least {self.elo1:g}",
            "undecided": "the games ran out before it could tell. Resume with more",
        }
        return (
            f"SPRT {self.verdict} after {self.pairs:,} pairs: {endings[self.verdict]}. "
            f"LLR {self.llr:.2f} ({self.bounds[0]:.2f}, {self.bounds[1]:.2f})."
        )


@dataclass(frozen=True)
class Sprt:
    """`alpha` is the chance of "H1" if the lead is `elo0`, and `beta` that of "H0" if it is `elo1`."""

    elo0: float
    elo1: float
    alpha: float = 0.05
    beta: float = 0.05

    @classmethod
    def of(cls, given: Any) -> "Sprt":
        if not isinstance(given, list | tuple | np.ndarray) or len(given) not in (2, 4):
            raise InputError(f"sprt is ELO0,ELO1 or ELO0,ELO1,ALPHA,BETA, such as 0,20, and not {given!r}.")
        elos = [check_number("An Elo of the SPRT", elo, -1000, 1000) for elo in given[:2]]
        if elos[0] >= elos[1]:
            raise InputError(f"The SPRT's first Elo must be below its second, unlike {elos[0]:g} and {elos[1]:g}.")
        return cls(*elos, *(check_number("An error rate of the SPRT", rate, 1e-6, 0.3) for rate in given[2:]))

    def judge(self, counts: Array) -> SprtResult:
        """`counts` says how many pairs have given 0, 1/2, 1, 3/2 and 2 points."""
        llr, (low, high) = float(self.log_likelihood_ratio(counts)), self.bounds
        verdict = "H1" if llr >= high else "H0" if llr <= low else "undecided"
        return SprtResult(verdict, int(counts.sum()), llr, (low, high), self.elo0, self.elo1, self.alpha, self.beta)

    @property
    def bounds(self) -> tuple[float, float]:
        return math.log(self.beta / (1 - self.alpha)), math.log((1 - self.beta) / self.alpha)

    def log_likelihood_ratio(self, counts: Array) -> Array:
        """For each row of counts, which lie along the last axis."""
        return _log_likelihood(counts, self.elo1) - _log_likelihood(counts, self.elo0)


def _log_likelihood(counts: Array, elo: float) -> Array:
    """Of the likeliest distribution with this Elo's expected score, less a term that does not depend on that.

    By Lagrange it gives each result its share of the counts over `1 + slope * gap`, for the slope that makes the gaps
    to the expected score cancel.
    """
    gaps, counts = _SCORES - 1 / (1 + 10 ** (-elo / 400)), np.maximum(counts, _NEVER_SEEN)
    low, high = (np.full((*counts.shape[:-1], 1), -(1 - 1e-12) / gap) for gap in (gaps[-1], gaps[0]))
    for _ in range(_HALVINGS):
        slope = (low + high) / 2
        is_short = (counts * gaps / (1 + slope * gaps)).sum(axis=-1, keepdims=True) > 0
        low, high = np.where(is_short, slope, low), np.where(is_short, high, slope)
    return -(counts * np.log1p(slope * gaps)).sum(axis=-1)
