"""What a game supplies so that its moves can be graded, and what a grade is."""

import dataclasses
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from griddojo import GriddojoError
from griddojo.core.agent_calls import get_actions, offers
from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo_agents.agent.base import CanInterrupt

BEST, GOOD, INACCURACY, MISTAKE, BLUNDER = "best", "good", "inaccuracy", "mistake", "blunder"
#: A slow move keeps a win, but passes over a much quicker one. A lost one cannot change a lost game.
SLOW, LOST = "slow", "lost"
VERDICTS = BEST, GOOD, INACCURACY, MISTAKE, BLUNDER, SLOW, LOST
#: The verdict of an action that completes no move.
NO_MOVE = ""

#: The actions that make one move: two clicks in Lianliankan, and one action elsewhere.
Move = tuple[int, ...]


class StoppedError(GriddojoError):
    """A judge was told to stop."""


class Wanted(IntEnum):
    """How much a grader is to find out. Each level includes those before it."""

    LOSS = 0
    BEST_ACTIONS = 1  # among those that can be played now
    BEST_MOVES = 2  # among all that could be played when the move began, and the lines of forced wins


class Judgement(NamedTuple):
    """One action's grade. `Grades` describes the first fields, and `ReviewedMove` the rest."""

    loss: float
    exact: bool
    verdict: str
    before: float
    after: float
    best_moves: tuple[Move, ...] = ()
    missed_win: tuple[int, ...] = ()
    allowed_win: tuple[int, ...] = ()
    reason: str = ""


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReviewedMove:
    """One move of a game, with its grade. A Lianliankan move is a pair, and its `action` is the second click."""

    move: int  # its number in the game, from 1
    action: int
    best: tuple[int, ...]  # the last action of each of `best_moves`. `action` is among them if the verdict is "best"
    loss: float
    exact: bool  # whether the loss is proved
    verdict: str  # one of `VERDICTS`
    index: int  # how many of the replay's actions were played before it began: its position's place in `states()`
    side: int  # 1 or -1, or 0 in a game for one
    actions: Move  # all the actions that make it
    best_moves: tuple[Move, ...]
    #: The position's value to the mover: the moves from the goal, 1 if the board can be cleared and else 0, or the
    #: expected score.
    before: float
    after: float
    #: A proved win that the move gives up, or the quicker one that a slow move passes over, as both sides' actions.
    missed_win: tuple[int, ...] = ()
    #: A proved win that the move gives to the other side, beginning with that side's reply.
    allowed_win: tuple[int, ...] = ()
    #: Why it has its verdict, in a player's words. Our graders give a `Message`, which can be translated. Another
    #: game's grader may leave it empty.
    reason: str = ""

    def to_json(self) -> dict[str, Any]:
        """The fields as a dict for `json.dumps`. A value that is not known is None."""
        return {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in vars(self).items()}


def accuracy(moves: Iterable[ReviewedMove]) -> float | None:
    """The share of best moves, or None if no move counts. Counting those of a lost game would reward losing early."""
    counted = [move.verdict for move in moves if move.verdict != LOST]
    return counted.count(BEST) / len(counted) if counted else None


class Grades(NamedTuple):
    """What `grade` returns. Each array has a row for each board."""

    loss: Array  # float64: how much worse the action is than the best one
    exact: Array  # bool: whether that loss is proved
    verdict: Array  # str: one of `VERDICTS`, or "" for an action that completes no move
    best: Array  # bool (boards, actions): the actions that were found to be best
    before: Array  # float64: the position's value before the action, or NaN
    after: Array  # float64: and after it, for the same side

    @classmethod
    def blank(cls, boards: int, actions: int) -> "Grades":
        """The grades of boards whose games are over."""
        verdicts = np.full(boards, NO_MOVE, f"U{max(map(len, VERDICTS))}")
        values = np.full((2, boards), np.nan)
        return cls(np.zeros(boards), np.ones(boards, bool), verdicts, np.zeros((boards, actions), bool), *values)


class Grader(ABC):
    """Grades the moves of one game. It is given only running boards and legal actions.

    It may remember what it finds until `forget`. It is shown a game's moves from the last to the first, since what
    is known about a position often settles the one before it.
    """

    #: The loss of the worst move.
    max_loss: ClassVar[float] = 1
    #: What `before` and `after` measure, as the title of a graph's axis.
    value_name: ClassVar[str] = "value"
    #: Whether a player can go on for ever with legal actions that complete no move.
    has_idle_actions = False

    def __init__(self, game: Game, nodes: int | None, analyst: Any) -> None:
        self.game, self.analyst = game, analyst
        self.nodes = self.default_nodes() if nodes is None else nodes
        #: Set by `stop`, and read by the kernels.
        self.stop_flag = np.zeros(1, np.uint8)

    def default_nodes(self) -> int:
        """The limit of one search, unless the user gives another."""
        return 100_000

    @abstractmethod
    def judge(self, state: State, row: int, action: int, wanted: Wanted) -> Judgement:
        """Grade an action on one board."""

    def forget(self) -> None:  # noqa: B027 - one that remembers nothing needs none
        """Drop all that earlier searches found, so that later results do not depend on them."""

    def completed_move(self, state: State, row: int, action: int) -> Move:
        """The move that this action completes. It is empty if there is none."""
        return (action,)

    def is_prescribed(self, state: State, action: int) -> bool:
        """Whether the rules of play prescribe this action on a state of one board. A review leaves it out."""
        return False

    def best_actions(self, state: State, row: int, moves: tuple[Move, ...]) -> list[int]:
        """The actions that lead to one of these moves on this board."""
        return [move[0] for move in moves]

    def describe(self, move: Move) -> str:
        """A move as a person would write it."""
        return self.game.format_moves(move)

    def grade(self, state: State, actions: Array, rows: Array, wanted: Wanted, out: Grades) -> None:
        """Fill these rows of `out`."""
        for row in rows[::-1].tolist():
            found = self.judge(state, row, int(actions[row]), wanted)
            self.check_stop()
            out.loss[row], out.exact[row], out.verdict[row], out.before[row], out.after[row] = found[:5]
            if wanted:
                out.best[row, self.best_actions(state, row, found.best_moves)] = True

    def grade_moves(self, moves: Sequence[tuple[State, Move]]) -> Grades:
        """Grade whole moves, each on its own state of one board. Of a move's actions, the last is the one judged."""
        before_last = []
        for state, move in moves:
            for action in move[:-1]:
                state = next_state(state, [action]).state
            before_last.append(state)
        actions, grades = np.array([move[-1] for _, move in moves]), Grades.blank(len(moves), self.game.num_actions)
        self.grade(State.concatenate(before_last), actions, np.arange(len(moves)), Wanted.LOSS, grades)
        return grades

    def proved_best(self, positions: Sequence[tuple[State, list[Move]]]) -> list[list[Move]]:
        """For each state of one board with all its legal moves, the best ones, if every other is proved to be worse.

        The list is empty where any move's grade is in doubt, since a longer search might change it.
        """
        grades = self.grade_moves([(state, move) for state, moves in positions for move in moves])
        marks, found = zip(grades.verdict.tolist(), grades.exact.tolist(), strict=True), []
        for _, moves in positions:
            verdicts, are_exact = zip(*itertools.islice(marks, len(moves)), strict=True)
            best = [move for move, verdict in zip(moves, verdicts, strict=True) if verdict == BEST]
            found.append(best if all(are_exact) else [])
        return found

    def is_obvious(self, state: State) -> bool:
        """Whether the best move on a state of one board is found without looking ahead."""
        return False

    def stop(self) -> None:
        """From any thread: end the search that is running, and refuse all later ones."""
        self.stop_flag[0] = True
        if offers(self.analyst, CanInterrupt):
            self.analyst.interrupt()

    def check_stop(self) -> None:
        """Raise `StoppedError` once `stop` has been called."""
        if self.stop_flag[0]:
            raise StoppedError("This judge has been stopped. Make a new one to grade more moves.")

    def analysts_action(self, state: State) -> int | None:
        """What the analyst plays on a state of one board, unless it is illegal."""
        masks = legal_mask(state)
        observations = observe(state, self.game.observation)
        action = int(get_actions(self.analyst, observations, masks, np.zeros(1, np.uint64))[0])
        return action if 0 <= action < self.game.num_actions and masks[0, action] else None
