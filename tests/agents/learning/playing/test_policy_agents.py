"""Agents from a function over NumPy arrays."""

import gymnasium as gym
import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents import evaluate, policy_agent
from helpers import make, python


def uniform(observations, masks):
    return np.zeros(masks.shape), np.zeros(len(masks))


@pytest.mark.parametrize("observation", ["planes", "board", "box", "pixels"])
def test_predict_gets_the_envs_observation_also_inside_a_search(observation):
    env, calls = make("Puzzle8", observation=observation, scramble=3), []

    def predict(observations, masks):
        calls.append(observations)
        assert (observations.dtype, masks.dtype) == (np.float32, bool)
        assert observations.shape == (len(masks), *env.observation_space.shape)
        return uniform(observations, masks)

    for options in ({}, {"sims": 8}, {"beam": 64}):
        calls.clear()
        agent, (seen, info) = policy_agent(predict, env, **options), env.reset(seed=0)
        action = agent.act(seen, info["action_mask"])
        assert np.array_equal(calls[0][0], seen)
        assert info["action_mask"][action]
    (result,) = evaluate("Puzzle8-v0", agent, episodes=3, env_args={"observation": observation, "scramble": 3})
    assert (result.success_rate, result.mean_length) == (1, 3)


def test_logits_are_masked_and_sampled_at_the_temperature():
    env = make("Puzzle8")
    observation, mask = env.reset(seed=0)[0], np.array([0, 1, 1, 0])

    def predict(observations, masks):
        return np.tile([99, 0, np.log(3), np.nan], (len(masks), 1)), np.full(len(masks), -7)

    probabilities, value, line = policy_agent(predict, env).analyse(observation, mask)
    assert (probabilities.tolist(), value, line) == (pytest.approx([0, 0.25, 0.75, 0]), -7, (2,))
    actions = policy_agent(predict, env, temperature=0.5, seed=0).act_batch([observation] * 4000, [mask] * 4000)
    assert np.bincount(actions, minlength=4) / 4000 == pytest.approx([0, 0.1, 0.9, 0], abs=0.015)


def test_predict_sees_through_the_envs_wrappers():
    env = gym.wrappers.FlattenObservation(gym.make("griddojo/Puzzle8-v0", max_steps=3))
    shapes = set()
    agent = policy_agent(lambda seen, masks: shapes.add(seen.shape[1:]) or uniform(seen, masks), env)
    assert (evaluate(env, agent, episodes=1)[0].illegal_actions, shapes) == (0, {(81,)})
    with pytest.raises(InputError, match="wrappers"):
        policy_agent(uniform, env, beam=2)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (np.zeros((1, 4)), "a pair"),
        ((np.zeros((1, 3)), [0]), r"logits of shape \(1, 3\)"),
        ((np.zeros((1, 4)), [[0]]), r"values of shape \(1, 1\)"),
        ((np.full((1, 4), np.nan), [0]), "logits that are NaN"),
        ((np.zeros((1, 4)), [np.inf]), "values that are NaN or infinite"),
        ((np.zeros((1, 4)), ["a"]), "arrays of numbers"),
    ],
)
def test_wrong_outputs_are_named(outputs, message):
    env = make("Puzzle8")
    observation, info = env.reset(seed=0)
    with pytest.raises(InputError, match=message):
        policy_agent(lambda *_: outputs, env).act(observation, info["action_mask"])


def test_it_needs_no_torch():
    code = """
import sys
sys.modules["torch"] = None
import gymnasium as gym, numpy as np, griddojo_agents
env = gym.make("griddojo/Puzzle8-v0", scramble=1)
observation, info = env.reset(seed=0)
for options in ({}, {"sims": 8}, {"beam": 8}):
    agent = griddojo_agents.policy_agent(lambda o, m: (np.zeros(m.shape), np.zeros(len(m))), env, **options)
    action = agent.act(observation, info["action_mask"])
print(env.step(action)[2])
"""
    assert python(code).stdout.strip() == "True"
