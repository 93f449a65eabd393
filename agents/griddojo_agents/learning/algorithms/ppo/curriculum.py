"""Makes the game harder as the network gets better."""

import copy
from typing import Any

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo_agents.learning.algorithms.checks import curriculum_stages
from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.playing.agents import PolicyAgent

_WINDOW = 512


class Curriculum:
    """Each stage holds arguments for `set_difficulty`. After the last, the task is played as it is.

    From then on, the network's past versions also join the opponents, in a game of two sides.
    """

    def __init__(self, setup: TrainingSetup, batch: Batch) -> None:
        self._setup, self._batch = setup, batch
        self._stages = curriculum_stages(setup.recipe, setup.task, batch.game)
        batch.set_difficulty(**self._stages[0])
        self.stage, self._since_joining = 0, setup.recipe.pool.every
        self._recent: Array = np.zeros(0)
        self._past: list[Network] = []

    def review(self, steps: int, successes: Array) -> None:
        """Take note of these steps, and of how the episodes in them ended."""
        recipe = self._setup.recipe
        self._recent = np.concatenate([self._recent, successes])[-_WINDOW:]
        if self.stage + 1 < len(self._stages):
            if len(self._recent) == _WINDOW and self._recent.mean() >= recipe.curriculum.promote_at:
                self.stage, self._recent = self.stage + 1, self._recent[:0]
                self._apply()
        elif recipe.pool.share:
            self._since_joining += steps
            if self._since_joining >= recipe.pool.every:
                self._past = [*self._past, copy.deepcopy(self._setup.network)][-recipe.pool.size :]
                self._since_joining = 0
                self._apply()

    def get_state(self) -> dict[str, Any]:
        """The stage, the latest outcomes, and the weights of the past versions."""
        past = [network.get_arrays() for network in self._past]
        return {"stage": self.stage, "recent": self._recent, "since_joining": self._since_joining, "past": past}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        self.stage, self._since_joining = int(state["stage"]), int(state["since_joining"])
        self._recent, self._past = state["recent"].ravel(), []
        for arrays in state["past"]:
            self._past.append(copy.deepcopy(self._setup.network))
            self._past[-1].set_arrays(arrays)
        self._apply()

    def _apply(self) -> None:
        difficulty, setup = dict(self._stages[self.stage]), self._setup
        if self._past:
            named, share = difficulty["opponent"], setup.recipe.pool.share
            scripted = named if isinstance(named, list | tuple) else [(named, 1)]
            total = sum(weight for _, weight in scripted)
            difficulty["opponent"] = [
                *((name, (1 - share) * weight / total) for name, weight in scripted),
                *(
                    (PolicyAgent(setup.game, 0, setup.policy(network)), share / len(self._past))
                    for network in self._past
                ),
            ]
        self._batch.set_difficulty(**difficulty)
        if self._batch.started:  # games under way meet the new opponents too, as they would after a resume
            self._batch.set_state(self._batch.get_state())
