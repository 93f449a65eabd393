"""Approximate value iteration, as in DeepCubeA: the network learns from its own values one move further on."""

import functools

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo_agents.agent.base import Advice, softmax
from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.algorithms.samples import Rollouts, roll_out, self_play_task
from griddojo_agents.learning.algorithms.supervised import SupervisedAlgorithm
from griddojo_agents.learning.policy import Policy, perturbed
from griddojo_agents.runtime.workers import Pool


class ValueIteration(SupervisedAlgorithm):
    """Needs no teacher and no tree. It calls the network once for each legal move, so it suits games with few."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.value_iteration)

    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Rollouts]]:
        setup, settings = self._setup, self._setup.recipe.value_iteration
        play = functools.partial(
            roll_out,
            self_play_task(setup.task),
            advise=functools.partial(look_ahead, self._policy_for(pool), settings.temperature),
            description=setup.description,
            outcome_share=settings.outcome_share,
        )
        return list(pool.map(play, jobs))


def look_ahead(policy: Policy, temperature: float, state: State, masks: Array, seeds: Array) -> Advice:
    """One Bellman backup: a position is worth as much as its best move. A move is drawn from the softmax of all.

    `temperature` and the values that come back are in the env's rewards.
    """
    boards, actions = np.nonzero(masks)
    children, rewards, ended = next_state(State.unchecked(policy.game, state.position, state.episodes)[boards], actions)
    later = policy.predict(observe(children), legal_mask(children))[1] / policy.reward_scale
    discount = -policy.discount if policy.game.two_sided else policy.discount
    q_values = np.full(masks.shape, -np.inf)
    q_values[boards, actions] = rewards + discount * np.where(ended, 0, later)
    chosen = perturbed(q_values, masks, temperature, seeds.copy()).argmax(axis=1)
    return Advice(chosen, softmax(q_values / temperature), q_values.max(axis=1))
