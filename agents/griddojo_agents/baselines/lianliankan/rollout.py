"""The `rollout` agent: it plays each link out at random, many times, and takes the one that does best."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.intrinsics import as_grid, copy_into, scratch
from griddojo.core.jit import kernel, subroutine
from griddojo.core.rng import random_choice
from griddojo.lianliankan import Lianliankan
from griddojo.lianliankan.dynamics import NOTHING, Position, Rules
from griddojo.lianliankan.gravity import remove_pair
from griddojo.lianliankan.rules import MAX_CELLS, MAX_SIDE, mark_linkable, mark_partners
from griddojo_agents.agent.base import Advice, Adviser, softmax

_MAX_LINES = 2 * MAX_SIDE
_TEMPERATURE = 0.1  # the loss of return that makes a click e times less likely in the advice
_NO_LINK = -1e6


class RolloutAgent(Adviser):
    """`rollout`: it plays each link out at random `playouts` times, and takes the one with the best mean return.

    That mean is its value. It reshuffles only when it is stuck.
    """

    game: Lianliankan

    def __init__(self, game: Lianliankan, seed: int | None, *, playouts: int = 32) -> None:
        super().__init__(game, seed)
        self._playouts = check_int("playouts", playouts, 1, 10_000)

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        returns = np.full(masks.shape, _NO_LINK)
        _score_clicks(self.game.rules(), self.game.decode(observations)[0], self._playouts, rng, returns)
        returns[:, -1] = _NO_LINK / 2
        returns[~masks] = 2 * _NO_LINK
        return Advice(returns.argmax(axis=1), softmax(returns / _TEMPERATURE), returns.max(axis=1).clip(0))


@subroutine
def _playout(rules: Rules, position: Position, i: int, first: int, second: int, rng: Array) -> float:
    """The return of removing this pair, and then random ones."""
    board = as_grid(scratch(MAX_CELLS, np.int8), rules.rows, rules.cols)
    lines, marks = scratch(_MAX_LINES, np.int64)[: rules.rows + rules.cols], scratch(MAX_CELLS, np.int8)[: board.size]
    copy_into(board, position.board[i])
    copy_into(lines, position.lines[i])
    removed = 0
    while True:
        remove_pair(board, lines, rules.gravity, first, second)
        removed += 2
        if not mark_linkable(board, lines, marks):
            return removed / board.size + (removed == position.tiles[i])
        first = random_choice(rng, i, marks)
        mark_partners(board, lines, first, marks)
        second = random_choice(rng, i, marks)


@kernel
def _score_clicks(rules: Rules, position: Position, playouts: int, rng: Array, returns: Array) -> None:
    """Raise each click's entry to the mean return of its best link."""
    partners = scratch(MAX_CELLS, np.int8)[: rules.rows * rules.cols]
    for i in range(len(returns)):
        board, selected = as_grid(position.board[i], rules.rows, rules.cols), position.selected[i]
        for first in range(board.size):
            if not (position.marks[i, first] if selected == NOTHING else first == selected):
                continue
            mark_partners(board, position.lines[i], first, partners)
            for second in range(first + 1 if selected == NOTHING else 0, board.size):
                if partners[second]:
                    mean = 0.0
                    for _ in range(playouts):
                        mean += _playout(rules, position, i, first, second, rng) / playouts
                    returns[i, second] = max(returns[i, second], mean)
                    if selected == NOTHING:
                        returns[i, first] = max(returns[i, first], mean)
