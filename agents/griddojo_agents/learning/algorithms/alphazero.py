"""AlphaZero: the network learns the choices and the outcomes of its own tree search."""

import functools
from collections.abc import Callable

from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.algorithms.openings import open_evenly
from griddojo_agents.learning.algorithms.samples import Rollouts, ask_searcher, roll_out, self_play_task
from griddojo_agents.learning.algorithms.supervised import SupervisedAlgorithm
from griddojo_agents.learning.search.gumbel import TreeAgent
from griddojo_agents.learning.search.puct import PuctAgent
from griddojo_agents.runtime.workers import Pool

_PUCT_TEMPERATURE = 0.4  # at 1, a move that was visited once and refuted would often decide the game


class AlphaZero(SupervisedAlgorithm):
    """Self-play with a tree search. The target is the Gumbel search's improved policy, or PUCT's visits."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.alphazero)

    def _player(self, pool: Pool) -> Callable[[range], Rollouts]:
        setup, settings = self._setup, self._setup.recipe.alphazero
        game, policy, sims = setup.game, setup.policy_for(pool), settings.sims
        searcher = (
            PuctAgent(game, 0, policy, sims=sims, temperature=_PUCT_TEMPERATURE)
            if settings.search == "puct"
            else TreeAgent(game, 0, policy, sims=sims, temperature=1, considered=settings.considered)
        )
        return functools.partial(
            roll_out,
            self_play_task(setup.task),
            advise=functools.partial(ask_searcher, searcher),
            description=setup.description,
            settings=settings,
            opener=functools.partial(open_evenly, policy, settings.opening) if settings.opening else None,
        )
