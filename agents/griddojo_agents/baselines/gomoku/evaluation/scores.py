"""What the evaluators share. They speak in *scores*: whole numbers, of which SCORE_SCALE are odds of e to 1.

A position's score is its log-odds of being won, and a move's *prior* its log-odds of being the best.
"""

import math

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import inline
from griddojo_agents.baselines.gomoku.position.workspace import CELLS, DECISIVE, NO_CELL, STRIDE, Workspace

SCORE_SCALE = 200
MAX_EVALUATION = 4000


def value_of(score: int) -> float:
    """A score as a *value*, from -1 to 1. Only a forced result is exactly -1 or 1."""
    size = 1.0 if abs(score) >= DECISIVE else math.tanh(min(abs(score), MAX_EVALUATION) / (2 * SCORE_SCALE))
    return math.copysign(size, score)


@inline
def bounded(score: int) -> int:
    """No estimate comes near the score of a win."""
    return min(MAX_EVALUATION, max(-MAX_EVALUATION, score))


def spread_nearness(table: Array, squares: Array) -> None:
    """Lay the priors around the mover's last move, and around the other side's, out for `nearness_at`."""
    offsets = np.arange(len(squares[0])) - len(squares[0]) // 2
    table[:, CELLS + STRIDE * offsets[:, None] + offsets] = squares


@inline
def nearness_at(table: Array, w: Workspace, cell: int) -> int:
    """What a move's prior gains from being near the last two."""
    total = 0
    for age in range(2):
        earlier = w.played[w.height + age]
        total += table[age, np.uint64(CELLS + cell - earlier)] if earlier != NO_CELL else 0
    return total
