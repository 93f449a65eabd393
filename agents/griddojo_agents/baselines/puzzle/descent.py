"""`descent`: the pattern databases as a policy, with no search."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.intrinsics import scratch
from griddojo.core.jit import kernel
from griddojo.core.rng import random_word
from griddojo.puzzle import Puzzle
from griddojo.puzzle.rules import find_blank
from griddojo_agents.agent.base import Advice, Adviser, softmax
from griddojo_agents.baselines.puzzle.heuristic import (
    MAX_SLOTS,
    NOWHERE,
    Heuristic,
    estimate_change,
    look_up,
    make_heuristic,
)


class DescentAgent(Adviser):
    """Draws a move from the softmax of how much it lowers the tables' estimate, which also gives its value.

    It seldom solves a large board. But it rates one in a microsecond, so it can give a network a first idea of the
    distance to the goal, on a board that is too large for a solver to teach.
    """

    game: Puzzle

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        position = self.game.decode(observations)[0]
        boards = position.board.view(np.uint8)
        gains, estimates, draws = np.empty(masks.shape), np.empty(len(masks)), np.empty((len(masks), 1))
        _rate(make_heuristic(*self.game.shape), boards, rng, gains, estimates, draws)
        probabilities = softmax(np.where(masks, gains, -np.inf))
        bounds = probabilities.cumsum(axis=1)
        values = position.distance * (self.game.reward == "shaped") - estimates
        return Advice((bounds > draws * bounds[:, -1:]).argmax(axis=1), probabilities, values)


@kernel
def _rate(h: Heuristic, boards: Array, rng: Array, gains: Array, estimates: Array, draws: Array) -> None:
    """An estimate is the mean of the two views. A draw is uniform from 0 to 1."""
    indices = scratch(MAX_SLOTS, np.uint64)
    for i in range(len(boards)):
        blank, (plain, reflected) = find_blank(boards[i]), look_up(h, boards[i], indices)
        estimates[i], draws[i, 0] = (plain + reflected) / 2, (random_word(rng, i) >> np.uint64(11)) / 2.0**53
        for move in range(4):
            cell, gains[i, move] = h.neighbours[blank, move], 0
            for view in range(0 if cell == NOWHERE else 2):
                gains[i, move] -= estimate_change(h, indices, view, boards[i, cell], cell, blank) / 2
