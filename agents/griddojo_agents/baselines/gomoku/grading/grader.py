"""Grades Gomoku's moves by the drop in the mover's expected score, and by what a player must never overlook.

That the prover finds no win says nothing about a position's value, since a win may begin with a quiet move. So a
loss is proved only in these cases: the mover wins after the move, had lost before it, or had to block a five; or the
values before and after it are both proved.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.agent_calls import offers
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, N_IN_ROW, WHITE
from griddojo_agents.agent.base import CanAnalyse
from griddojo_agents.agent.grader import (
    BEST,
    BLUNDER,
    GOOD,
    INACCURACY,
    LOST,
    MISTAKE,
    SLOW,
    Grader,
    Judgement,
    Move,
    Wanted,
)
from griddojo_agents.baselines.gomoku.grading.appraiser import Appraiser, Opinion
from griddojo_agents.baselines.gomoku.grading.openings import follows_renju_rule, is_sound_opening
from griddojo_agents.baselines.gomoku.grading.orientation import upright
from griddojo_agents.baselines.gomoku.grading.reasons import Explainer
from griddojo_agents.baselines.gomoku.grading.threats import Oversights, Threats
from griddojo_agents.baselines.gomoku.grading.tuning import (
    DEFAULT_NODES,
    GLANCE_NODES,
    HOPELESS,
    LOOK_FACTORS,
    LOOK_LIMIT,
    LOPSIDED,
)

_VERDICTS = ((0.25, BLUNDER), (0.1, MISTAKE), (0.05, INACCURACY))  # each from this loss upwards
_ACCUSATIONS = (MISTAKE, BLUNDER)
_QUICK_PLIES, _SLOWER_PLIES = 7, 6  # a slow move passes over a win of at most four moves, and takes three more
_LEAST_HOPE, _WIDEST_TIE = 0.25, 0.1  # so that losing is a blunder, and no defence a mistake beside another


class _Question(NamedTuple):
    """A move on a state of one board, in its upright orientation."""

    state: State
    action: int
    oversights: Oversights


class _Comparison(NamedTuple):
    """The values after the best move and after the played one."""

    before: float
    after: float
    exact: bool
    best: tuple[int, ...]  # empty if it is proved that every move loses

    @property
    def loss(self) -> float:
        return self.before - self.after


class _QuickWins(NamedTuple):
    cells: tuple[int, ...]
    plies: float  # up to the five


class GomokuGrader(Grader):
    """The played move and the best one are compared by the positions that they lead to, so both get the same search."""

    game: Gomoku
    value_name = "Expected score"

    def __init__(self, game: Gomoku, nodes: int | None, analyst: Any) -> None:
        super().__init__(game, nodes, analyst)
        self.appraiser = Appraiser(game, self.nodes, self._ask_analyst, self.check_stop)
        second, third = (min(factor * self.nodes, LOOK_LIMIT) for factor in LOOK_FACTORS)
        self._second = self.appraiser.deeper(second)
        self._third = self._second.deeper(third)
        self._prover, self._threats = self.appraiser.prover, Threats(game)

    def default_nodes(self) -> int:
        return DEFAULT_NODES

    def forget(self) -> None:
        for appraiser in (self.appraiser, self._second, self._third):
            appraiser.forget()

    def stop(self) -> None:
        super().stop()
        self._prover.stop()
        self.appraiser.engine.stop()

    def is_prescribed(self, state: State, action: int) -> bool:
        """Renju prescribes where the first three stones go."""
        return self.game.rule == "renju" and follows_renju_rule(state.board[0], int(state.position.to_play[0]), action)

    def judge(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        """A forbidden action, which only a record can hold, loses the game."""
        image, colour = upright(state := state[row], action), int(state.position.to_play[0])
        oversights = self._threats.oversights(image.state.board[0], colour, image.action)
        found = self._judge(_Question(image.state, image.action, oversights), wanted)
        found = found._replace(
            best_moves=tuple((cell,) for cell in image.originals(cell for (cell,) in found.best_moves)),
            missed_win=image.original(found.missed_win),
            allowed_win=image.original(found.allowed_win),
        )
        if wanted < Wanted.BEST_MOVES:
            return found
        return found._replace(reason=Explainer(self._threats, state).reason(action, found))

    def _judge(self, question: _Question, wanted: Wanted) -> Judgement:
        (state, action, oversights), appraiser = question, self.appraiser
        if self.game.n_in_row == N_IN_ROW and is_sound_opening(state.board[0], state.position.to_play[0], action):
            value = appraiser.value_after(state, action)[0]
            return Judgement(0.0, False, BEST, value, value, ((action,),))
        found = _compare(appraiser, question)
        if self._second.nodes > self.nodes and self._is_in_doubt(question, found):
            appraiser, found = self._second, _look_again(self._second, question, found)
            if self._third.nodes > appraiser.nodes and _may_be_decided(found, oversights):
                appraiser, found = self._third, _look_again(self._third, question, found)
        verdict, best = _verdict(found, oversights), found.best
        if found.before == 1 and (quick := self._quick_wins(appraiser, question)):
            best = tuple(dict.fromkeys([*quick.cells, *best]))
            if found.after > 1 - HOPELESS and self._is_slow(question, quick):
                verdict, best = SLOW, quick.cells
        if wanted and not best:
            best = appraiser.think(state, nodes=self.nodes).line[:1]
        judgement = Judgement(found.loss, found.exact, verdict, found.before, found.after, tuple((c,) for c in best))
        if wanted < Wanted.BEST_MOVES or verdict in (BEST, LOST):
            return judgement
        is_refuted = found.after == 0 and not oversights.is_foul
        return judgement._replace(
            missed_win=appraiser.winning_line(state, [best[0]]) if found.before == 1 else (),
            allowed_win=appraiser.winning_line(next_state(state, [action]).state, []) if is_refuted else (),
        )

    def _is_in_doubt(self, question: _Question, found: _Comparison) -> bool:
        """Whether an estimate calls the move a mistake, or calls a game lost that had not looked so."""
        if (verdict := _verdict(found, question.oversights)) == LOST:
            return self.appraiser.appraise(question.state).value >= HOPELESS
        return verdict in _ACCUSATIONS and not found.exact

    def _quick_wins(self, appraiser: Appraiser, question: _Question) -> _QuickWins | None:
        """The moves of a won position that are known to win soonest, if that is within a few moves."""
        state = question.state
        if fives := self._threats.fives(state.board[0], int(state.position.to_play[0])):
            return _QuickWins(fives, 1)
        move, plies = appraiser.forced_end(state, GLANCE_NODES)
        is_quick = plies <= _QUICK_PLIES and appraiser.value_after(state, move)[0] == 1
        return _QuickWins((move,), plies) if is_quick else None

    def _is_slow(self, question: _Question, quick: _QuickWins) -> bool:
        """Passing over a five always is. Otherwise the engine must see no win nearly as quick after the move."""
        if question.action in quick.cells or quick.plies == 1:
            return question.action not in quick.cells
        after = next_state(question.state, [question.action]).state
        return 1 + self.appraiser.forced_end(after, max(self.nodes, GLANCE_NODES))[1] >= quick.plies + _SLOWER_PLIES

    def proved_best(self, positions: Sequence[tuple[State, list[Move]]]) -> list[list[Move]]:
        """Every other move is proved to lose. The best ones are all proved to win, or all proved to defend.

        A move defends if neither side can win by threats, the mover before it or the other side after it. A search of
        all threats shows that, so no longer search can find a win or a loss among the defences.
        """
        return [self._all_but_losing(state, [action for (action,) in moves]) for state, moves in positions]

    def is_obvious(self, state: State) -> bool:
        """A five can be made, or must be blocked."""
        return any(self._threats.fives(state.board[0], colour) for colour in (BLACK, WHITE))

    def _all_but_losing(self, state: State, actions: list[int]) -> list[Move]:
        """Only a threat makes most moves lose. Those near it come first, as they are the likeliest to be in doubt."""
        after = next_state(state[[0] * len(actions)], actions).state
        if after.terminated.all():
            return []
        threat = self._prover.winning_move(after[int(after.terminated.argmin())], node_limit=GLANCE_NODES)
        if threat is None:
            return []
        proved = self.appraiser.prove(state)
        if not (proved.value if proved else self._has_no_win(state)):
            return []
        distances = np.abs(np.subtract(np.divmod(actions, self.game.size), np.divmod([threat], self.game.size)))
        kept = []
        for row in distances.max(axis=0).argsort(kind="stable").tolist():
            if after.terminated[row]:
                kept.append(row)
            elif found := self.appraiser.prove(after[row]):
                kept += [row] if found.value < 1 else []
            elif not proved and self._has_no_win(after[row]):
                kept.append(row)
            else:
                return []
        values = [self.appraiser.value_after(state, actions[row])[0] for row in kept]
        is_clear = values and min(values) >= _LEAST_HOPE and max(values) - min(values) < _WIDEST_TIE
        return [(actions[row],) for row in sorted(kept)] if is_clear else []

    def _has_no_win(self, state: State) -> bool:
        """Whether the side to move is proved to have no win by threats."""
        return self._prover.solve(state, "vct", node_limit=self.nodes).status == "unsolvable"

    def _ask_analyst(self, state: State) -> Opinion:
        if not offers(self.analyst, CanAnalyse):
            return None if self.analyst is None else self.analysts_action(state), None
        mask = legal_mask(state)[0]
        analysis = self.analyst.analyse(observe(state, self.game.observation)[0], mask.copy())
        is_usable = len(analysis.line) and analysis.line[0] in np.flatnonzero(mask)
        move = int(analysis.line[0]) if is_usable else self.analysts_action(state)
        value = analysis.value
        return move, (1 + float(value)) / 2 if value is not None and math.isfinite(value) else None


def _compare(appraiser: Appraiser, question: _Question, rival: int | None = None) -> _Comparison:
    """Compare the played move with a rival, or with the best that the appraiser finds."""
    state, action, oversights = question
    after, is_known = appraiser.value_after(state, action)
    if oversights.is_fatal and not is_known:  # which only a search of very few nodes fails to see
        after, is_known = 0.0, True
    best: tuple[int, ...]
    if rival is not None:
        before, best, is_proved = appraiser.value_after(state, rival)[0], (rival,), False
    elif is_proved := (position := appraiser.appraise(state)).is_proved:
        before, best = position.value, position.best
        if action in best or before == 0:
            after, is_known = before, True
    else:
        before, move = appraiser.best_alternative(state, position)
        best = (move,)
    is_forced = action in best and action in appraiser.blocks(state)
    exact = is_forced or (is_known and (is_proved or 1 in (before, after)))
    if after > before:
        before, best = after, (action,)
    elif after == before > 0:
        best = tuple(dict.fromkeys([*best, action]))
    return _Comparison(before, after, exact, best)


def _look_again(appraiser: Appraiser, question: _Question, first: _Comparison) -> _Comparison:
    """Weigh the same two moves with more nodes. If that clears the played one, a third may yet be better."""
    if HOPELESS <= first.before < 1:
        second = _compare(appraiser, question, first.best[0])
        if second.loss >= first.loss / 2:
            return second
    return _compare(appraiser, question)


def _may_be_decided(found: _Comparison, oversights: Oversights) -> bool:
    """Whether a move is accused although the game may have been lost before it, or may still be won after it."""
    is_lopsided = any(HOPELESS <= hope < LOPSIDED for hope in (found.before, 1 - found.after))
    return is_lopsided and not (found.exact or oversights.is_fatal) and _verdict(found, oversights) in _ACCUSATIONS


def _verdict(found: _Comparison, oversights: Oversights) -> str:
    """An oversight that loses the game or the win is at least a mistake, however little the score falls."""
    if found.before == 0 or (found.before < HOPELESS and not oversights.is_fatal):
        return LOST
    verdict = next((name for least, name in _VERDICTS if found.loss >= least), GOOD) if found.loss else BEST
    is_careless = oversights.is_fatal or (oversights.own_fives and verdict == INACCURACY)
    return MISTAKE if is_careless and verdict in (GOOD, INACCURACY) else verdict
