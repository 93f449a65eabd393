"""What `evaluate --review` gathers from the reviews of an agent's episodes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import BaseModel

from griddojo.core.arrays import Array
from griddojo_agents.agent.grader import BEST, BLUNDER, LOST, MISTAKE
from griddojo_agents.evaluation.results import Mistake
from griddojo_agents.evaluation.review import Judge
from griddojo_agents.replays import Replay

#: Each game is cut into this many equal parts, to show where the mistakes fall.
PHASES = 5
MAX_MISTAKES = 100_000

#: The columns of `JobReview.counts`: an episode's judged moves, and those that were best, blunders, or proved.
MOVES, BEST_MOVES, BLUNDERS, PROVED = range(4)


class JobReview(BaseModel):
    """The reviews of one job's episodes. A mistake is a move with the verdict "mistake" or "blunder"."""

    notation: dict[str, Any] = {}  # the game's options, such as `rows_from`, by which its mistakes are written
    counts: list[list[int]] = []
    moves_by_phase: list[int] = [0] * PHASES
    mistakes_by_phase: list[int] = [0] * PHASES
    mistakes: list[Mistake] = []

    def add(self, judge: Judge, replay: Replay, episode: int, side: int) -> None:
        """`side` is the agent's, or 0 if all moves are its own. As in `accuracy`, those of a lost game do not count."""
        moves = [move for move in judge.review(replay, side=side or None) if move.verdict != LOST]
        verdicts = [move.verdict for move in moves]
        self.counts.append([len(moves), verdicts.count(BEST), verdicts.count(BLUNDER), sum(m.exact for m in moves)])
        wrong = {move.index: move for move in moves if move.verdict in (MISTAKE, BLUNDER)}
        for place, move in enumerate(moves):
            phase = int((place + 0.5) * PHASES / len(moves))
            self.moves_by_phase[phase] += 1
            self.mistakes_by_phase[phase] += move.index in wrong
        for index, state in zip(range(max(wrong, default=-1) + 1), replay.states(), strict=False):
            if (found := wrong.get(index)) is not None:
                played, best = judge.grader.describe(found.actions), map(judge.grader.describe, found.best_moves)
                position = judge.game.notation.format_start(state.position)
                self.mistakes.append(
                    Mistake(episode, found.move, played, tuple(best), found.loss, found.exact, position)
                )
        self.mistakes = worst(self.mistakes)


class Reviews:
    """Those of all of one row's runs and episodes."""

    def __init__(self, runs: int, episodes: int) -> None:
        self.counts = np.zeros((runs, episodes, 4), np.int32)
        self.by_phase = np.zeros((2, PHASES), np.int64)
        self._mistakes: list[Mistake] = []

    def add(self, run: int, episodes: Array, review: JobReview) -> None:
        self.counts[run, episodes] = review.counts
        self.by_phase += [review.moves_by_phase, review.mistakes_by_phase]
        self._mistakes += review.mistakes
        if len(self._mistakes) > 2 * MAX_MISTAKES:
            self._mistakes = self.mistakes()

    def share(self, column: int) -> Array:
        """For each run and episode, the share of its moves that count in this column, or NaN if it had none."""
        return self.counts[..., column] / np.where(self.counts[..., MOVES], self.counts[..., MOVES], np.nan)

    def mistakes(self) -> list[Mistake]:
        return worst(self._mistakes)


def worst(mistakes: Iterable[Mistake]) -> list[Mistake]:
    """Each position once, the greatest loss first. Among equal ones, the first mistakes of the episodes lead."""
    found: dict[str, Mistake] = {}
    for mistake in sorted(mistakes, key=lambda m: (-m.loss, not m.exact, m.move, m.episode, m.position, m.played)):
        found.setdefault(mistake.position, mistake)
    return list(found.values())[:MAX_MISTAKES]
