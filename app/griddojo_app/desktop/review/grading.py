"""Grades a game's moves off the window's thread."""

from griddojo_agents.agent.grader import BLUNDER, INACCURACY, MISTAKE
from griddojo_agents.evaluation.review import Judge, ReviewedMove
from griddojo_agents.replays import Replay
from griddojo_app.desktop.jobs import Worker
from griddojo_app.desktop.ui.palette import GOLD

#: The verdicts of mistakes, each with the sign that players write after such a move, and a colour.
MISTAKES = {INACCURACY: ("?!", GOLD), MISTAKE: ("?", (236, 120, 28)), BLUNDER: ("??", (222, 52, 52))}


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
