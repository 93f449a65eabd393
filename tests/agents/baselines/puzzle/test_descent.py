import numpy as np
import pytest

from griddojo.core.planning import legal_mask, next_state, observe
from griddojo_agents import make_agent
from helpers import make_vec


def test_its_values_are_lower_bounds_and_its_policy_follows_them():
    env = make_vec("Puzzle8", 200)
    env.reset(seed=0)
    agent, state, seeds = make_agent("descent", env), env.unwrapped.get_state(), np.arange(200)
    masks = legal_mask(state)
    actions, probabilities, values = agent.advise(observe(state), masks, seeds)
    assert (make_agent("idastar", env).advise(observe(state), masks, seeds).values <= values).all()
    assert (values <= -state.position.distance).all()
    assert values.mean() < -state.position.distance.mean() - 2
    boards, moves = np.nonzero(masks)
    children, weights = next_state(state[boards], moves).state, np.zeros(masks.shape)
    weights[boards, moves] = np.exp(agent.advise(observe(children), legal_mask(children), boards).values)
    assert probabilities == pytest.approx(weights / weights.sum(axis=1, keepdims=True))
    assert probabilities[seeds, actions].mean() == pytest.approx((probabilities**2).sum(axis=1).mean(), abs=0.05)


@pytest.mark.parametrize("teacher", ["descent", "idastar"])
def test_a_teachers_values_are_returns_under_the_shaped_reward_too(teacher):
    values = {}
    for reward in ("moves", "shaped"):
        observations, info = (env := make_vec("Puzzle8", 8, reward=reward)).reset(seed=0)
        values[reward] = make_agent(teacher, env).advise(observations, info["action_mask"], np.arange(8)).values
    assert (values["shaped"] - values["moves"] == env.unwrapped.get_state().position.distance).all()
