"""AlphaZero: the network learns the choices and the outcomes of its own tree search."""

import functools

from griddojo_agents.learning.fitting.episodes import Played, as_played, play_out
from griddojo_agents.learning.fitting.learner import FittingLearner
from griddojo_agents.learning.learner import Student
from griddojo_agents.learning.search.gumbel import TreeAgent
from griddojo_agents.runtime.workers import Pool


class AlphaZeroLearner(FittingLearner):
    def __init__(self, student: Student) -> None:
        super().__init__(student, student.recipe.alphazero)

    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Played]]:
        student, settings = self._student, self._student.recipe.alphazero
        searcher = TreeAgent(
            student.game,
            0,
            self._network_for(pool),
            student.description,
            sims=settings.sims,
            temperature=1,
            considered=settings.considered,
        )
        play = functools.partial(
            play_out,
            as_played(student.task),
            advise=searcher.advise,
            description=student.description,
            outcome_share=settings.outcome_share,
        )
        return list(pool.map(play, jobs))
