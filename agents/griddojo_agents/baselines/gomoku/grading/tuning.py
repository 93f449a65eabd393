"""All that depends on the engine's speed and strength: the review's nodes, and its curve of expected scores.

After a change to the engine, fit the curve with `scripts/fitting/review_curve.py`, and then check the verdicts with
`scripts/checks/accusations.py`.
"""

from typing import Any, NamedTuple

import numpy as np

from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import N_IN_ROW
from griddojo_agents.baselines.gomoku.evaluation.scores import MAX_EVALUATION

DEFAULT_NODES = 20_000
#: A second and a third look have this many times the nodes of the first, up to a limit at which one look is enough.
LOOK_FACTORS, LOOK_LIMIT = (8, 32), 50 * DEFAULT_NODES
#: Where a side is expected to score less than this, a longer search often finds that it has lost already.
LOPSIDED = 0.3
#: Spelling a win out proves it again after each defence, so it gets this many times the nodes.
LINE_FACTOR = 20
#: For a first look at whether a side threatens to win, or can win in a few moves.
GLANCE_NODES = 1000

#: No estimate is nearer than this to a certain win or loss, since even a forced win is sometimes thrown away.
DOUBT = 0.04
#: A game is lost where less than this is left to lose, which takes a forced loss or nearly one.
HOPELESS = 0.06


class Curve(NamedTuple):
    """How the engine's score becomes the odds of winning."""

    scale: float  # the points that multiply the odds by e, in an even position with plenty of room
    knee: float  # the score beyond which further points count for less and less
    room: float  # the number of empty cells at which a lead counts half, since a draw is near
    tempo: float  # the points by which a search overrates the side to move
    conversion: float  # the factor on a lead of the side to move, which has yet to find the right move
    shortening: float  # the factor on `room` for each stone that a winning line has fewer than five


CURVE = Curve(scale=322, knee=510, room=61, tempo=20, conversion=0.74, shortening=0.5)


def expected_score(score: Any, game: Gomoku, stones: Any, curve: Curve = CURVE) -> Any:
    """The mover's expected score, from 0 to 1, by the engine's score and the stones played. Both may be arrays."""
    crowding = curve.room * curve.shortening ** (N_IN_ROW - game.n_in_row) / np.maximum(game.cells - stones, 1)
    log_odds = curve.knee / curve.scale * np.arcsinh((score - curve.tempo) / curve.knee) / (1 + crowding**2)
    log_odds = np.where(log_odds > 0, curve.conversion * log_odds, log_odds)
    lead = np.where(np.abs(score) > MAX_EVALUATION, np.sign(score), np.tanh(log_odds / 2))
    return 1 / 2 + (1 / 2 - DOUBT) * lead
