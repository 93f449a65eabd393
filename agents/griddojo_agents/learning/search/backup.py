"""The search of one move that value iteration learns from."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo_agents.agent.base import Advice, softmax
from griddojo_agents.learning.policy import Policy, perturbed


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
