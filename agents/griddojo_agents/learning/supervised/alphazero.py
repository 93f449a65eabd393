"""AlphaZero: the network learns the choices and the outcomes of its own tree search."""

import functools

from griddojo_agents.learning.learner import Setup
from griddojo_agents.learning.search.gumbel import TreeAgent
from griddojo_agents.learning.supervised.learner import SupervisedLearner
from griddojo_agents.learning.supervised.rollouts import Rollouts, roll_out, self_play_task
from griddojo_agents.runtime.workers import Pool


class AlphaZeroLearner(SupervisedLearner):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, setup.recipe.alphazero)

    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Rollouts]]:
        setup, settings = self._setup, self._setup.recipe.alphazero
        searcher = TreeAgent(
            setup.game,
            0,
            self._network_for(pool),
            setup.description,
            sims=settings.sims,
            temperature=1,
            considered=settings.considered,
        )
        play = functools.partial(
            roll_out,
            self_play_task(setup.task),
            advise=searcher.advise,
            description=setup.description,
            outcome_share=settings.outcome_share,
        )
        return list(pool.map(play, jobs))
