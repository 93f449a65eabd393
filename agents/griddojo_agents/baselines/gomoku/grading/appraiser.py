"""Finds what a position is worth to the side to move: 1 for a win, 0.5 for a draw and 0 for a loss."""

import copy
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import EMPTY
from griddojo_agents.baselines.gomoku.grading.orientation import upright
from griddojo_agents.baselines.gomoku.grading.tuning import DOUBT, HOPELESS, LINE_FACTOR, expected_score
from griddojo_agents.baselines.gomoku.interface import Limits, SearchResult, start_engine
from griddojo_agents.baselines.gomoku.position.workspace import DECISIVE, UNLIMITED, WIN
from griddojo_agents.baselines.gomoku.prover.endgame import MAX_EMPTY_CELLS, five_points, solve_endgame
from griddojo_agents.baselines.gomoku.prover.prover import Prover
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine

#: An analyst's move and expected score, as far as it gives them.
Opinion = tuple[int | None, float | None]

_CANDIDATES = 4  # the moves that the engine may propose before one is found that is not refuted
_MAX_KNOWN_BOARDS = 100_000


class Appraisal(NamedTuple):
    """A running position, for the side to move."""

    value: float
    is_proved: bool
    best: tuple[int, ...]  # empty if it is proved that every move loses
    score: int | None = None  # the engine's, if the value comes from it


class Appraiser:
    """Appraises each position once: by trying every move near the end, or by the prover, or else by an estimate.

    Every state is of one running board. `nodes` limits each search, and `check_stop` is called between them.
    """

    def __init__(
        self, game: Gomoku, nodes: int, ask_analyst: Callable[[State], Opinion], check_stop: Callable[[], None]
    ) -> None:
        self.game, self.nodes, self._ask_analyst, self._check_stop = game, nodes, ask_analyst, check_stop
        self.engine, self.prover = SearchEngine(), Prover(game.size, game.rule, game.n_in_row)
        self._known: dict[tuple[bytes, int], Appraisal] = {}
        self._opinions: dict[tuple[bytes, int], Opinion] = {}
        self._earlier: Appraiser | None = None

    def deeper(self, nodes: int) -> "Appraiser":
        """One with more nodes, which shares this one's searchers, its proofs and its analyst's opinions."""
        other = copy.copy(self)
        other.nodes, other._known, other._earlier = nodes, {}, self
        return other

    def forget(self) -> None:
        """Drop all appraisals."""
        self._known.clear()
        self._opinions.clear()

    def appraise(self, state: State) -> Appraisal:
        """What is proved or estimated. It depends neither on the orientation nor on what was asked before."""
        if self._earlier is not None and (found := self._earlier.appraise(state)).is_proved:
            return found
        image = upright(state)
        if (key := _key(image.state)) not in self._known:
            found = self.prove(image.state) or self._estimate(image.state)
            self._check_stop()
            if len(self._known) > _MAX_KNOWN_BOARDS:
                self.forget()
            self._known[key] = found
        return self._known[key]._replace(best=image.original(self._known[key].best))

    def value_after(self, state: State, action: int) -> tuple[float, bool]:
        """The mover's expected score after an action, and whether it is proved. A forbidden one loses."""
        if not legal_mask(state)[0, action]:
            return 0.0, True
        after, reward, _ = next_state(state, [action])
        if after.terminated[0]:
            return (1 + float(reward[0])) / 2, True
        found = self.appraise(after)
        return 1 - found.value, found.is_proved

    def best_alternative(self, state: State, position: Appraisal) -> tuple[float, int]:
        """The value after the position's best move, and that move. If it turns out to lose, others are tried."""
        mask, move, values = legal_mask(state)[0], position.best[0], dict[int, float]()
        while True:
            values[move], mask[move] = self.value_after(state, move)[0], False
            is_refuted = not values[move] or values[move] < HOPELESS <= position.value
            if not is_refuted or len(values) == _CANDIDATES or not mask.any() or self.blocks(state):
                return max(values.values()), max(values, key=values.__getitem__)
            move = self.think(state, mask).line[0]

    def prove(self, state: State) -> Appraisal | None:
        """The position's value, if that can be proved."""
        board, colour, rule = state.board[0], int(state.position.to_play[0]), self.game.rule_code
        if np.count_nonzero(board == EMPTY) <= MAX_EMPTY_CELLS:
            results = solve_endgame(board, colour, rule)
            value = max(results.values())
            return Appraisal(value, True, tuple(move for move, result in results.items() if result == value))
        if fives := five_points(board, colour, rule):
            return Appraisal(1.0, True, tuple(fives))
        self._check_stop()
        if (move := self.prover.winning_move(state, node_limit=self.nodes)) is not None:
            return Appraisal(1.0, True, (move,))
        self._check_stop()
        return Appraisal(0.0, True, ()) if self.prover.is_lost(state, node_limit=self.nodes) else None

    def blocks(self, state: State) -> list[int]:
        """The cells on which the other side threatens five."""
        return five_points(state.board[0], -int(state.position.to_play[0]), self.game.rule_code)

    def think(self, state: State, mask: Array | None = None, nodes: int | None = None) -> SearchResult:
        """A fresh search by the engine, of all legal moves and with all the nodes unless it is given fewer."""
        self._check_stop()
        start_engine(self.engine, self.game)
        offered, limits = legal_mask(state)[0] if mask is None else mask, Limits(nodes=nodes or self.nodes)
        return self.engine.think(state.board[0], int(state.position.to_play[0]), offered, limits)

    def forced_end(self, state: State, nodes: int) -> tuple[int, float]:
        """The engine's move, and the plies in which it sees either side force a five, or else infinity."""
        found = self.think(state, nodes=nodes)
        if _is_only_move(found, nodes) and not (after := next_state(state, found.line[:1]).state).terminated[0]:
            return found.line[0], 1 + self.forced_end(after, nodes)[1]
        return found.line[0], WIN - abs(found.score) if abs(found.score) >= DECISIVE else math.inf

    def winning_line(self, state: State, line: list[int]) -> tuple[int, ...]:
        """The proved win of the side to move that begins with `line`, as far as it can be spelled out.

        Where the prover gives no line, as for an endgame's quiet moves, each side plays a best move.
        """
        for action in line:
            state = next_state(state, [action]).state
        nodes = min(LINE_FACTOR * self.nodes, UNLIMITED)
        while not state.terminated[0]:
            self._check_stop()
            if len(line) % 2 == 0 and (rest := self.prover.solve(state, "vct", node_limit=nodes).moves):
                return (*line, *rest)
            found = self.appraise(state)
            if not found.is_proved and len(line) % 2 == 0:
                break
            line.append(found.best[0] if found.best else self.think(state).line[0])
            state = next_state(state, line[-1:]).state
        return tuple(line)

    def _estimate(self, state: State) -> Appraisal:
        """A position with only one sensible move is worth what that move leads to."""
        mask = legal_mask(state)[0]
        if blocks := [cell for cell in self.blocks(state) if mask[cell]]:
            return Appraisal(*self.value_after(state, blocks[0]), (blocks[0],))
        if (key := _key(state)) not in self._opinions:
            self._opinions[key] = self._ask_analyst(state)
        move, value = self._opinions[key]
        if move is not None and value is not None:
            return Appraisal(_doubted(value), False, (move,))
        found = self.think(state, mask)
        best = (found.line[0] if move is None else move,)
        if _is_only_move(found, self.nodes):
            return Appraisal(_doubted(self.value_after(state, found.line[0])[0]), False, best)
        value = float(expected_score(found.score, self.game, np.count_nonzero(state.board)))
        return Appraisal(value, False, best, found.score)


def _is_only_move(found: SearchResult, nodes: int) -> bool:
    """Whether the engine saw only one sensible move, which it plays without a search and so without a score."""
    return found.depth == 1 and found.nodes < nodes and abs(found.score) < DECISIVE


def _key(state: State) -> tuple[bytes, int]:
    return state.position.board.tobytes(), int(state.position.to_play[0])


def _doubted(value: float) -> float:
    return min(1 - DOUBT, max(DOUBT, value))
