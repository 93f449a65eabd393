"""A past game as it is stepped through, and its moves' grades, which are computed in the background."""

from typing import NamedTuple

from griddojo.core.state import State
from griddojo_agents.evaluation.review import Judge, ReviewedMove
from griddojo_agents.replays import Replay
from griddojo_app.games.jobs import Worker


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
    """`moves` fills as the grades come, the last move's first. It goes by each move's number."""

    def __init__(self, replay: Replay) -> None:
        self.moves: dict[int, ReviewedMove] = {}
        self._graded: list[ReviewedMove] = []  # the worker adds to it, and `poll` hands that on
        self._judge: Judge | None = None
        self._worker = Worker(lambda: self._judge.stop() if self._judge else None)
        self._job = self._worker.submit(lambda: self._grade(replay))
        self.is_done = False

    def poll(self) -> BaseException | None:
        """Take over the new grades. Returns the error that has ended the work, once."""
        was_done, self.is_done = self.is_done, self._job.done()
        self.moves.update((move.move, move) for move in self._graded[len(self.moves) :])
        return self._job.exception() if self.is_done and not was_done else None

    def close(self) -> None:
        self._worker.close()

    def _grade(self, replay: Replay) -> None:
        with Judge(replay.game) as self._judge:
            self._judge.review(replay, on_move=self._graded.append)
