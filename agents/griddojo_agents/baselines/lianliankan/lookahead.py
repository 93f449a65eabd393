"""The `lookahead` agent: it tries each link, and rates the board that follows with a fitted evaluation."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.compiler.simd import keep_scalar
from griddojo.core.errors import check_number
from griddojo.core.grid import row_col
from griddojo.core.intrinsics import as_grid, as_int, copy_into, fill_bytes, flatten, lowest_bit, scratch
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.core.rng import random_below
from griddojo.lianliankan import Lianliankan
from griddojo.lianliankan.dynamics import NOTHING, Position, Rules
from griddojo.lianliankan.gravity import remove_pair
from griddojo.lianliankan.rules import (
    EMPTY,
    FIRST,
    MAX_CELLS,
    MAX_KINDS,
    MAX_SIDE,
    joinable,
    mark_linkable,
    mark_partners,
)
from griddojo_agents.agent.base import Advice, Adviser, softmax
from griddojo_agents.baselines.lianliankan.evaluation import Weights, log_odds, shipped_weights
from griddojo_agents.baselines.lianliankan.upright import upright

_MAX_LINES, _KIND_SLOTS = 2 * MAX_SIDE, MAX_KINDS + 1
_CERTAIN = 30.0  # the log-odds of a cleared board, and minus those of a stuck one
_NO_LINK = -1e6
_UNSAFE = 0.6  # the log-odds that any other link is taken to lose, beside a safe one
_ADVICE_TEMPERATURE = 0.018  # the rise in the root of the risk that makes a click e times less likely in the advice
_DRAWS = 2**30


class LookaheadAgent(Adviser):
    """`lookahead`: it takes the link after which a fitted evaluation gives the best chance of clearing the board.

    First it takes every *safe* link, which has no tile above it and leaves its kind either gone or with one more link.
    Above `temperature=0` it samples, and a link whose log-odds are that much lower is e times less likely. The
    evaluation was fitted to LianliankanHard-v0, so it turns the board until tiles fall down. It reshuffles only when
    it is stuck.
    """

    game: Lianliankan

    def __init__(self, game: Lianliankan, seed: int | None, *, temperature: float = 0) -> None:
        super().__init__(game, seed)
        self._temperature, self._weights = check_number("temperature", temperature, 0), shipped_weights()
        self._turns, self._upright = upright(game)
        cells = np.rot90(np.arange(game.cells).reshape(game.shape), self._turns)
        self._turned_actions = np.append(cells, game.cells).argsort()

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        """The chance of clearing the board is the return only under `reward="sparse"`. Otherwise there is no value."""
        ratings, turned = np.full(masks.shape, _NO_LINK), np.rot90(observations, self._turns, (-2, -1))
        _rate_links(self._weights, self._upright.rules(), self._upright.decode(turned.copy())[0], ratings)
        ratings = ratings.take(self._turned_actions, axis=1)
        ratings[:, -1] = _NO_LINK / 2
        ratings[~masks] = 2 * _NO_LINK
        actions, has_link = ratings.argmax(axis=1), ratings > _NO_LINK / 2
        if self._temperature:
            _draw(ratings, float(self._temperature), rng, actions)
        risks = np.ones(masks.shape)
        risks[has_link] = 1 / (1 + np.exp(ratings[has_link]))
        # The root keeps small risks apart, and still lets the clicks tend to a tie as the win becomes certain.
        probabilities = softmax(np.where(has_link, -np.sqrt(risks) / _ADVICE_TEMPERATURE, ratings))
        values = 1 - risks.min(axis=1) if self.game.reward == "sparse" else np.full(len(masks), np.nan)
        return Advice(actions, probabilities, values)


@kernel
def _draw(ratings: Array, temperature: float, rng: Array, clicks: Array) -> None:
    """Replace the best clicks by those that are best after Gumbel noise, among the clicks that have a link."""
    for i in range(len(ratings)):
        best = -np.inf
        for click in range(ratings.shape[1]):
            if ratings[i, click] > _NO_LINK / 2:
                rating = ratings[i, click] - temperature * np.log(
                    -np.log((random_below(rng, i, _DRAWS) + 0.5) / _DRAWS)
                )
                if rating > best:
                    best, clicks[i] = rating, click


@inline
def _leaves_no_choice(board: Array, lines: Array, first: int, second: int) -> bool:
    """Whether two twins are the last of their kind, or leave only two that link."""
    kinds, others, one, other = flatten(board), 0, 0, 0
    for cell in range(len(kinds)):
        keep_scalar()
        if kinds[cell] == kinds[first] and cell != first and cell != second:
            others, one, other = others + 1, cell, one
    (row, col), (other_row, other_col) = row_col(one, board.shape[1]), row_col(other, board.shape[1])
    return others == 0 or (others == 2 and joinable(lines, len(board), row, col, other_row, other_col))


@subroutine
def find_safe_link(board: Array, lines: Array) -> tuple[int, int]:
    """A link that has no other tile above it and leaves its kind no choice, or `NOTHING` twice."""
    rows, cols = board.shape
    tops = scratch(_KIND_SLOTS, np.int16)  # the last tile of each kind that was seen on top of a column
    fill_bytes(tops, NOTHING)
    for col in range(cols):
        row = lowest_bit(~lines[rows + col] >> FIRST | 1 << rows)
        if row == rows:
            continue
        kind, cell = board[row, col], row * cols + col
        twin, tops[kind] = as_int(tops[kind]), cell
        if row + 1 < rows and board[row + 1, col] == kind:
            twin = cell + cols
        if twin != NOTHING:
            twin_row, twin_col = row_col(twin, cols)
            if joinable(lines, rows, row, col, twin_row, twin_col) and _leaves_no_choice(board, lines, cell, twin):
                return cell, twin
    return as_int(NOTHING), as_int(NOTHING)


@subroutine
def rate_link(weights: Weights, rules: Rules, position: Position, i: int, first: int, second: int) -> float:
    """The log-odds of clearing board `i` after this pair has gone, and then every safe link."""
    board = as_grid(scratch(MAX_CELLS, np.int8), rules.rows, rules.cols)
    lines, marks = scratch(_MAX_LINES, np.int64)[: rules.rows + rules.cols], scratch(MAX_CELLS, np.int8)[: board.size]
    copy_into(board, position.board[i])
    copy_into(lines, position.lines[i])
    pairs = position.tiles[i] // 2
    while first != NOTHING:
        remove_pair(board, lines, rules.gravity, first, second)
        pairs -= 1
        first, second = find_safe_link(board, lines)
    if not mark_linkable(board, lines, marks):
        return -_CERTAIN if pairs else _CERTAIN
    return min(max(log_odds(weights, board, lines, marks, rules.kind_planes, pairs), 1 - _CERTAIN), _CERTAIN - 1)


@kernel
def _rate_links(weights: Weights, rules: Rules, position: Position, ratings: Array) -> None:
    """Raise each click's entry to the rating of its best link. Beside a safe link, no other is tried."""
    partners = scratch(MAX_CELLS, np.int8)[: rules.rows * rules.cols]
    for i in range(len(ratings)):
        board, selected = as_grid(position.board[i], rules.rows, rules.cols), position.selected[i]
        safe, twin = find_safe_link(board, position.lines[i])
        has_safe = safe != NOTHING and selected in (NOTHING, safe, twin)
        rating = best = rate_link(weights, rules, position, i, safe, twin) if has_safe else 0.0
        for first in range(board.size):
            if not (position.marks[i, first] if selected == NOTHING else first == selected):
                continue
            mark_partners(board, position.lines[i], first, partners)
            for second in range(first + 1 if selected == NOTHING else 0, board.size):
                if not partners[second]:
                    continue
                if has_safe:
                    rating = best if _is_safe(board, position.lines[i], first, second) else best - _UNSAFE
                else:
                    rating = rate_link(weights, rules, position, i, first, second)
                ratings[i, second] = max(ratings[i, second], rating)
                if selected == NOTHING:
                    ratings[i, first] = max(ratings[i, first], rating)


@inline
def _is_safe(board: Array, lines: Array, first: int, second: int) -> bool:
    """Whether a link is one that `find_safe_link` might give."""
    cols = board.shape[1]
    for cell in (first, second):
        if cell >= cols and flatten(board)[cell - cols] != EMPTY and cell - cols not in (first, second):
            return False
    return _leaves_no_choice(board, lines, first, second)
