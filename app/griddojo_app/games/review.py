"""A past game as it is stepped through: its moves' grades, the player's mistakes, and another try at each."""

import functools
import itertools
import math
from collections.abc import Mapping
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from griddojo.core.game import Game
from griddojo.core.planning import legal_mask, next_state
from griddojo.core.state import State
from griddojo_agents.agent.grader import BEST, BLUNDER, GOOD, INACCURACY, LOST, MISTAKE, SLOW, Move
from griddojo_agents.baselines.gomoku.grading import HOPELESS
from griddojo_agents.evaluation.review import Judge, ReviewedMove
from griddojo_agents.replays import Replay
from griddojo_app.games.jobs import Worker

#: The verdicts of moves that there is something to learn from.
MISTAKES = (SLOW, INACCURACY, MISTAKE, BLUNDER)


class Stop(NamedTuple):
    """A position at which stepping stops: the start, and that after each whole move or reshuffle."""

    state: State
    before: State | None  # its last action
    actions: int  # how many lead to it, passes included
    moves: int  # and how many whole moves


def stops_of(replay: Replay) -> list[Stop]:
    positions = replay.positions()
    stops = [Stop(before := next(positions), None, 0, 0)]
    for count, state in enumerate(positions, 1):
        is_move = replay.game.completed_move(state.position)
        if is_move or state.position.board.tobytes() != before.position.board.tobytes():
            stops.append(Stop(state, before, count, stops[-1].moves + is_move))
        before = state
    return stops


class Grading:
    """`moves` fills as the grades come, the last move's first. It goes by each move's number.

    `game` is the replay's, unless the reasons are to number the rows in another way.
    """

    def __init__(self, replay: Replay, game: Game | None = None) -> None:
        self.game, self.is_done = game or replay.game, False
        self.moves: dict[int, ReviewedMove] = {}
        self._graded: list[ReviewedMove] = []  # the worker adds to it, and `poll` hands that on
        self._judge: Judge | None = None
        self._worker = Worker(lambda: self._judge.stop() if self._judge else None)
        self.job = self._worker.submit(lambda: self._made_judge().review(replay, on_move=self._graded.append))

    def poll(self) -> BaseException | None:
        """Take over the new grades. Returns the error that has ended the work, once."""
        was_done, self.is_done = self.is_done, self.job.done()
        self.moves.update((move.move, move) for move in self._graded[len(self.moves) :])
        return self.job.exception() if self.is_done and not was_done else None

    def grade(self, state: State, move: Move) -> Future[ReviewedMove]:
        """Grade another move in one of the game's positions, with all that the review has found out."""
        return self._worker.submit(lambda: self._made_judge().review_move(state, move))

    def close(self) -> None:
        self._worker.close(lambda: self._judge.close() if self._judge else None)

    def _made_judge(self) -> Judge:
        self._judge = self._judge or Judge(self.game, remember=True)
        return self._judge


class Attempt:
    """Another try at the move `played`. The player clicks as in the game, and the new `move` gets a `grade`."""

    def __init__(self, grading: Grading, state: State, played: ReviewedMove) -> None:
        self._grading, self.before, self.played = grading, state, played
        self.state = state  # after the new move, once there is one
        self.selected: int | None = None  # the first tile of a pair
        self.move: Move = ()
        self.grade: ReviewedMove | None = None
        self._job: Future[ReviewedMove] | None = None

    @property
    def is_right(self) -> bool:
        """Whether it is no mistake. A move that the review has advised never is one."""
        return self.grade is not None and (self.grade.verdict in (BEST, GOOD) or self.move in self.played.best_moves)

    def can_play(self, cell: int | None) -> bool:
        return not self.move and cell is not None and self._move_by(cell) is not None

    def click(self, cell: int | None) -> None:
        """A click that makes no move may select a tile."""
        if self.move or cell is None:
            return
        if (move := self._move_by(cell)) is None:
            is_tile = self.played.actions[1:] and self.before.board.flat[cell] and cell != self.selected
            self.selected = cell if is_tile else None
            return
        self.state = functools.reduce(lambda state, action: next_state(state, [action]).state, move, self.before)
        self.move, self.selected = move, None
        if move == self.played.actions:
            self.grade = self.played
        else:
            self._job = self._grading.grade(self.before, move)

    def poll(self) -> BaseException | None:
        """Take over the grade. Returns the error that has kept it away, once."""
        if not ((job := self._job) and job.done()):
            return None
        self._job, self.grade = None, None if job.exception() else job.result()
        return job.exception()

    def _move_by(self, cell: int) -> Move | None:
        """The whole legal move that a click on this cell completes."""
        state = self.before
        if not state.game.acts_on_cells:  # the tile that a move slides is on a cell that it empties
            slides = np.flatnonzero(legal_mask(state)[0]).tolist() if state.board.flat[cell] else []
            return next(((slide,) for slide in slides if not next_state(state, [slide]).state.board.flat[cell]), None)
        for action in (move := (cell,) if self.selected is None else (self.selected, cell)):
            if not legal_mask(state)[0, action]:
                return None
            state = next_state(state, [action]).state
        return move if state.game.completed_move(state.position) else None


class Review:
    """Call `poll` often. `person` is the player's side in a game against the computer, whose mistakes are skipped."""

    def __init__(self, replay: Replay, stops: list[Stop], person: int | None = None, game: Game | None = None) -> None:
        self.stops, self.person, self.grading = stops, person, Grading(replay, game)
        pairs = enumerate(itertools.pairwise(stops))
        #: The place in `stops` at which each move is made, by its number.
        self.places = {after.moves: place for place, (before, after) in pairs if after.moves > before.moves}
        self.attempt: Attempt | None = None

    @property
    def mistakes(self) -> dict[int, ReviewedMove]:
        """The player's, in their order."""
        moves = sorted(self.grading.moves.items())
        return {number: move for number, move in moves if move.verdict in MISTAKES and self.is_own(move)}

    def is_own(self, move: ReviewedMove) -> bool:
        return self.person in (None, move.side)

    def mistake_after(self, place: int) -> int | None:
        """The number of the player's first mistake after this place in `stops`."""
        return next((number for number in self.mistakes if self.places[number] > place), None)

    def can_try(self, number: int) -> bool:
        """No move is right in a game that is lost already."""
        move = self.grading.moves.get(number)
        return move is not None and self.is_own(move) and move.verdict != LOST and not _is_hopeless(move)

    def try_again(self, number: int) -> None:
        if self.can_try(number):
            self.attempt = Attempt(self.grading, self.stops[self.places[number]].state, self.grading.moves[number])

    def poll(self) -> BaseException | None:
        """Returns an error that has ended some work, once."""
        if self.attempt and (error := self.attempt.poll()):
            self.attempt = None
            return error
        return self.grading.poll()

    def close(self) -> None:
        self.grading.close()


def _is_hopeless(move: ReviewedMove) -> bool:
    """An unblocked threat is a mistake even then."""
    return bool(move.side) and move.before < HOPELESS


def values_of(moves: Mapping[int, ReviewedMove], side: int) -> dict[int, float]:
    """By the number of moves made. In a game of two sides they are those of `side`."""
    values: dict[int, float] = {}
    for number, move in sorted(moves.items()):
        before, after = (1 - value if side and move.side == -side else value for value in (move.before, move.after))
        values |= {number - 1: values.get(number - 1, before), number: after}
    return {number: value for number, value in sorted(values.items()) if math.isfinite(value)}
