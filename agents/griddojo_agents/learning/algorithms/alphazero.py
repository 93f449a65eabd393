"""AlphaZero: the network learns the choices and the outcomes of its own tree search."""

import functools

from griddojo.core.arrays import Array
from griddojo.core.planning import observe
from griddojo.core.state import State
from griddojo_agents.agent.base import Advice, Adviser
from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.algorithms.samples import Rollouts, roll_out, self_play_task
from griddojo_agents.learning.algorithms.supervised import SupervisedAlgorithm
from griddojo_agents.learning.search.gumbel import TreeAgent
from griddojo_agents.learning.search.puct import PuctAgent
from griddojo_agents.runtime.workers import Pool

_PUCT_TEMPERATURE = 0.4  # at 1, a move that was visited once and refuted would often decide the game


class AlphaZero(SupervisedAlgorithm):
    """Self-play with a tree search. The target is the Gumbel search's improved policy, or PUCT's visits."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.alphazero)

    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Rollouts]]:
        setup, settings = self._setup, self._setup.recipe.alphazero
        game, policy, sims = setup.game, self._policy_for(pool), settings.sims
        searcher = (
            PuctAgent(game, 0, policy, sims=sims, temperature=_PUCT_TEMPERATURE)
            if settings.search == "puct"
            else TreeAgent(game, 0, policy, sims=sims, temperature=1, considered=settings.considered)
        )
        play = functools.partial(
            roll_out,
            self_play_task(setup.task),
            advise=functools.partial(_advise, searcher),
            description=setup.description,
            outcome_share=settings.outcome_share,
        )
        return list(pool.map(play, jobs))


def _advise(searcher: Adviser, state: State, masks: Array, seeds: Array) -> Advice:
    return searcher.advise(observe(state, "planes" if searcher.takes_planes else "pixels"), masks, seeds)
