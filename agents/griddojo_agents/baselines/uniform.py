"""The `random` agent."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import kernel
from griddojo.core.rng import random_choice
from griddojo_agents.agent.base import BuiltInAgent


class RandomAgent(BuiltInAgent):
    """`random`: each action that the mask offers is equally likely. It plays any game."""

    is_thread_safe = True

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        actions = np.empty(len(masks), np.int64)
        _pick(masks, rng, actions)
        return actions


@kernel
def _pick(masks: Array, rng: Array, actions: Array) -> None:
    for i in range(len(masks)):
        actions[i] = random_choice(rng, i, masks[i])
