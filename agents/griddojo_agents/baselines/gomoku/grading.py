"""Grades Gomoku's moves by the drop in the mover's expected score: 1 for a win, 0.5 for a draw and 0 for a loss.

That the prover finds no win says nothing about a position's value, since a win may begin with a quiet move. So a
loss is proved only in these cases: the mover wins after the move, had lost before it, or had to block a five; or the
values before and after it are both proved.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.agent_calls import offers
from griddojo.core.arrays import Array
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, WHITE
from griddojo_agents.agent.base import CanAnalyse
from griddojo_agents.agent.grader import BEST, BLUNDER, GOOD, INACCURACY, MISTAKE, Grader, Judgement, Move, Wanted
from griddojo_agents.baselines.gomoku.interface import Limits, start_engine
from griddojo_agents.baselines.gomoku.position.workspace import DECISIVE, UNLIMITED
from griddojo_agents.baselines.gomoku.prover.endgame import MAX_EMPTY_CELLS, five_points, solve_endgame
from griddojo_agents.baselines.gomoku.prover.prover import Prover
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine

DEFAULT_NODES = 20_000
#: The engine's score at which the odds are e to 1. `scripts/fitting/review_curve.py` fits it.
SCORE_SCALE = 179
#: No estimate is nearer than this to a certain win or loss.
DOUBT = 0.01

_VERDICTS = ((0.25, BLUNDER), (0.1, MISTAKE), (0.05, INACCURACY))  # each from this loss upwards
_CANDIDATES = 4  # the moves that the engine may propose before one is found that the prover does not refute
_LINE_FACTOR = 20  # spelling a win out proves it again after each defence, so it gets this many times the nodes
_MAX_KNOWN_BOARDS = 100_000
_THREAT_NODES = 1000  # for a first look at whether the other side threatens to win
_LEAST_HOPE, _WIDEST_TIE = 0.25, 0.1  # so that losing is a blunder, and no defence a mistake beside another


def expected_score(score: Any, scale: float = SCORE_SCALE) -> Any:
    """The expected score, from 0 to 1, for the engine's score or an array of them."""
    return DOUBT + (1 - 2 * DOUBT) * (1 + np.tanh(score / (2 * scale))) / 2


class Appraisal(NamedTuple):
    """A running position, for the side to move."""

    value: float
    is_proved: bool
    best: tuple[int, ...]  # empty if it is proved that every move loses
    score: int | None = None  # the engine's, if the value comes from it


class GomokuGrader(Grader):
    """Each position is appraised once: by trying every move near the end, or by the prover, or else by the engine.

    The played move and the best one are compared by the positions that they lead to, so both get the same search.
    """

    game: Gomoku
    value_name = "Expected score"

    def __init__(self, game: Gomoku, nodes: int | None, analyst: Any) -> None:
        super().__init__(game, nodes, analyst)
        self._rule = game.rule_code
        self._engine, self._prover = SearchEngine(), Prover(game.size, game.rule, game.n_in_row)
        self._appraisals: dict[tuple[bytes, int], Appraisal] = {}

    def default_nodes(self) -> int:
        return DEFAULT_NODES

    def forget(self) -> None:
        self._appraisals.clear()

    def stop(self) -> None:
        super().stop()
        self._prover.stop()
        self._engine.stop()

    def judge(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        """A forbidden action, which only a record can hold, loses the game."""
        if len(self._appraisals) > _MAX_KNOWN_BOARDS:
            self.forget()
        state = state[row]
        after, is_known = self._value_after(state, action)
        position = self.appraise(state)
        if position.is_proved:
            before, best = position.value, position.best
            if action in best or before == 0:
                after, is_known = before, True
        else:
            before, best = self._best_alternative(state, position.best[0])
        is_forced = action in best and action in self._blocks(state)
        exact = is_forced or (is_known and (position.is_proved or 1 in (before, after)))
        if not best and wanted:
            best = (self._think(state, legal_mask(state)[0])[0],)
        if after >= before:
            before, best = after, (*best, action) if after == before else (action,)
        loss = before - after
        verdict = next((name for least, name in _VERDICTS if loss >= least), GOOD) if loss else BEST
        found = Judgement(loss, exact, verdict, before, after, tuple((move,) for move in dict.fromkeys(best)))
        if wanted < Wanted.BEST_MOVES or not loss:
            return found
        return found._replace(
            missed_win=self._winning_line(state, [best[0]]) if before == 1 else (),
            allowed_win=self._refutation(state, action) if after == 0 else (),
        )

    def proved_best(self, positions: Sequence[tuple[State, list[Move]]]) -> list[list[Move]]:
        """Every other move is proved to lose. The best ones are all proved to win, or all proved to defend.

        A move defends if neither side can win by threats, the mover before it or the other side after it. A search of
        all threats shows that, so no longer search can find a win or a loss among the defences.
        """
        return [self._all_but_losing(state, [action for (action,) in moves]) for state, moves in positions]

    def is_obvious(self, state: State) -> bool:
        """A five can be made, or must be blocked."""
        return any(five_points(state.board[0], colour, self._rule) for colour in (BLACK, WHITE))

    def _all_but_losing(self, state: State, actions: list[int]) -> list[Move]:
        """Only a threat makes most moves lose. Those near it come first, as they are the likeliest to be in doubt."""
        after = next_state(state[[0] * len(actions)], actions).state
        if after.terminated.all():
            return []
        threat = self._prover.winning_move(after[int(after.terminated.argmin())], node_limit=_THREAT_NODES)
        if threat is None:
            return []
        proved = self._prove(state)
        if not (proved.value if proved else self._has_no_win(state)):
            return []
        distances = np.abs(np.subtract(np.divmod(actions, self.game.size), np.divmod([threat], self.game.size)))
        kept = []
        for row in distances.max(axis=0).argsort(kind="stable").tolist():
            if after.terminated[row]:
                kept.append(row)
            elif found := self._prove(after[row]):
                kept += [row] if found.value < 1 else []
            elif not proved and self._has_no_win(after[row]):
                kept.append(row)
            else:
                return []
        values = [self._value_after(state, actions[row])[0] for row in kept]
        is_clear = values and min(values) >= _LEAST_HOPE and max(values) - min(values) < _WIDEST_TIE
        return [(actions[row],) for row in sorted(kept)] if is_clear else []

    def _has_no_win(self, state: State) -> bool:
        """Whether the side to move is proved to have no win by threats."""
        return self._prover.solve(state, "vct", node_limit=self.nodes).status == "unsolvable"

    def appraise(self, state: State) -> Appraisal:
        """What is proved or estimated about a state of one running board."""
        key = state.position.board.tobytes(), int(state.position.to_play[0])
        if key not in self._appraisals:
            found = self._prove(state) or self._estimate(state)
            self.check_stop()
            self._appraisals[key] = found
        return self._appraisals[key]

    def _prove(self, state: State) -> Appraisal | None:
        board, colour = state.board[0], int(state.position.to_play[0])
        if np.count_nonzero(board == EMPTY) <= MAX_EMPTY_CELLS:
            results = solve_endgame(board, colour, self._rule)
            value = max(results.values())
            return Appraisal(value, True, tuple(move for move, result in results.items() if result == value))
        if fives := five_points(board, colour, self._rule):
            return Appraisal(1.0, True, tuple(fives))
        self.check_stop()
        if (move := self._prover.winning_move(state, node_limit=self.nodes)) is not None:
            return Appraisal(1.0, True, (move,))
        self.check_stop()
        return Appraisal(0.0, True, ()) if self._prover.is_lost(state, node_limit=self.nodes) else None

    def _estimate(self, state: State) -> Appraisal:
        """A position with only one sensible move is worth what that move leads to."""
        mask = legal_mask(state)[0]
        if blocks := [cell for cell in self._blocks(state) if mask[cell]]:
            return Appraisal(*self._value_after(state, blocks[0]), (blocks[0],))
        move, value = self._ask_analyst(state)
        if move is not None and value is not None:
            return Appraisal(value, False, (move,))
        engines_move, score = self._think(state, mask)
        value = _doubted(self._value_after(state, engines_move)[0]) if score is None else float(expected_score(score))
        return Appraisal(value, False, (engines_move if move is None else move,), score)

    def _blocks(self, state: State) -> list[int]:
        """The cells on which the other side threatens five."""
        return five_points(state.board[0], -int(state.position.to_play[0]), self._rule)

    def _value_after(self, state: State, action: int) -> tuple[float, bool]:
        """The mover's expected score after an action, and whether it is proved."""
        if not legal_mask(state)[0, action]:
            return 0.0, True
        after, reward, _ = next_state(state, [action])
        if after.terminated[0]:
            return (1 + float(reward[0])) / 2, True
        found = self.appraise(after)
        return 1 - found.value, found.is_proved

    def _best_alternative(self, state: State, move: int) -> tuple[float, tuple[int, ...]]:
        """The value after the proposed move, or after the next that the engine proposes if that one is refuted."""
        mask = legal_mask(state)[0]
        for tries_left in reversed(range(_CANDIDATES)):
            value, mask[move] = self._value_after(state, move)[0], False
            if value or not tries_left or not mask.any() or self._blocks(state):
                break
            move = self._think(state, mask)[0]
        return value, (move,)

    def _think(self, state: State, mask: Array) -> tuple[int, int | None]:
        """The engine's move and score. It gives no score for a move that it plays without a search."""
        self.check_stop()
        start_engine(self._engine, self.game)
        found = self._engine.think(state.board[0], int(state.position.to_play[0]), mask, Limits(nodes=self.nodes))
        is_only_move = found.depth == 1 and found.nodes < self.nodes and abs(found.score) < DECISIVE
        return found.line[0], None if is_only_move else found.score

    def _ask_analyst(self, state: State) -> tuple[int | None, float | None]:
        """Its move and its expected score, as far as it gives them."""
        if not offers(self.analyst, CanAnalyse):
            return None if self.analyst is None else self.analysts_action(state), None
        mask = legal_mask(state)[0]
        analysis = self.analyst.analyse(observe(state, self.game.observation)[0], mask.copy())
        is_usable = len(analysis.line) and analysis.line[0] in np.flatnonzero(mask)
        move = int(analysis.line[0]) if is_usable else self.analysts_action(state)
        value = analysis.value
        return move, _doubted((1 + float(value)) / 2) if value is not None and math.isfinite(value) else None

    def _refutation(self, state: State, action: int) -> tuple[int, ...]:
        return self._winning_line(next_state(state, [action]).state, []) if legal_mask(state)[0, action] else ()

    def _winning_line(self, state: State, line: list[int]) -> tuple[int, ...]:
        """The proved win of the side to move that begins with `line`, as far as it can be spelled out.

        Where the prover gives no line, as for an endgame's quiet moves, each side plays a best move.
        """
        for action in line:
            state = next_state(state, [action]).state
        nodes = min(_LINE_FACTOR * self.nodes, UNLIMITED)
        while not state.terminated[0]:
            self.check_stop()
            if len(line) % 2 == 0 and (rest := self._prover.solve(state, "vct", node_limit=nodes).moves):
                return (*line, *rest)
            found = self.appraise(state)
            if not found.is_proved and len(line) % 2 == 0:
                break
            line.append(found.best[0] if found.best else self._think(state, legal_mask(state)[0])[0])
            state = next_state(state, line[-1:]).state
        return tuple(line)


def _doubted(value: float) -> float:
    return min(1 - DOUBT, max(DOUBT, value))
