"""All that depends on the engine's speed and strength: the review's nodes, and its curve of expected scores.

After a change to the engine, fit the curve with `scripts/fitting/review_curve.py`, and then check the verdicts with
`scripts/checks/accusations.py`.
"""

from typing import Any, NamedTuple

import numpy as np

from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import N_IN_ROW

DEFAULT_NODES = 20_000
#: A second look has this many times the nodes of the first, up to a limit at which one look is enough.
SECOND_LOOK_FACTOR, SECOND_LOOK_LIMIT = 8, 50 * DEFAULT_NODES
#: Spelling a win out proves it again after each defence, so it gets this many times the nodes.
LINE_FACTOR = 20
#: For a first look at whether a side threatens to win, or can win in a few moves.
GLANCE_NODES = 1000

#: No estimate is nearer than this to a certain win or loss.
DOUBT = 0.01


class Curve(NamedTuple):
    """How many points of the engine's score make odds of e to 1. The last three multiply `scale` by `exp` of them."""

    scale: float
    crowding: float  # times the share of the cells that have a stone: a lead counts for less where little room is left
    shortening: float  # times the stones that a winning line has fewer than five


CURVE = Curve(scale=200, crowding=0, shortening=0)


def expected_score(score: Any, game: Gomoku, stones: Any, curve: Curve = CURVE) -> Any:
    """The expected score, from 0 to 1, for the engine's score with this many stones played. Both may be arrays."""
    scale = curve.scale * np.exp(curve.crowding * stones / game.cells + curve.shortening * (N_IN_ROW - game.n_in_row))
    return DOUBT + (1 - 2 * DOUBT) * (1 + np.tanh(score / (2 * scale))) / 2
