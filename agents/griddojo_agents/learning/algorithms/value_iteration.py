"""Approximate value iteration, as in DeepCubeA: the network learns from its own values one move further on."""

import functools
from collections.abc import Callable

from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.algorithms.samples import Rollouts, roll_out, self_play_task
from griddojo_agents.learning.algorithms.supervised import SupervisedAlgorithm
from griddojo_agents.learning.search.backup import look_ahead
from griddojo_agents.runtime.workers import Pool


class ValueIteration(SupervisedAlgorithm):
    """Needs no teacher and no tree. It calls the network once for each legal move, so it suits games with few."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.value_iteration)

    def _player(self, pool: Pool) -> Callable[[range], Rollouts]:
        setup, settings = self._setup, self._setup.recipe.value_iteration
        return functools.partial(
            roll_out,
            self_play_task(setup.task),
            advise=functools.partial(look_ahead, setup.policy_for(pool), settings.temperature),
            description=setup.description,
            settings=settings,
        )
