"""The `greedy` agent."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo_agents.agent.base import BuiltInAgent


class GreedyAgent(BuiltInAgent):
    """`greedy`: it takes the first link in reading order, as the hint does, and reshuffles only when it is stuck."""

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        # With `mask="tiles"` the mask says nothing of links, so they come from the rules.
        linked = self.game.decode(observations)[0].marks.view(np.bool_) & masks[:, :-1]
        choices = np.column_stack([linked, masks[:, -1]])
        return np.where(choices.any(axis=1), choices.argmax(axis=1), masks.argmax(axis=1))
