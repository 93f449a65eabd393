"""`evaluate` and `record` play through the wrappers of the env that they are given."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers

from griddojo import InputError
from griddojo_agents import evaluate, load_replay, make_agent, record
from griddojo_agents.episodes.seeds import first_seed


class Watcher:
    def __init__(self):
        self.shapes = set()

    def act(self, observation, action_mask):
        self.shapes.add(observation.shape)
        return action_mask.argmax()


class Twice(gym.Wrapper):
    def step(self, action):
        first = self.env.step(action)
        return first if first[2] or first[3] else self.env.step(action)


def test_observations_rewards_and_endings_come_through_them():
    env = gym.make("griddojo/Puzzle8-v0", max_episode_steps=3)
    env = wrappers.TransformReward(wrappers.FlattenObservation(env), lambda reward: 10 * reward)
    own, solver = evaluate(env, [agent := Watcher(), "astar"], episodes=4)
    assert agent.shapes == {(81,)}
    assert (own.mean_length, own.mean_return) == (solver.mean_length, solver.mean_return) == (3, -30)
    assert evaluate(env, "random", episodes=4, workers=2) == evaluate(env, "random", episodes=4)


def test_a_wrapper_that_changes_nothing_changes_no_result_and_the_env_is_left_as_it_was():
    env = wrappers.RecordEpisodeStatistics(gym.make("griddojo/Gomoku9-v0"))
    env.reset(seed=5)
    before, settings = env.unwrapped.get_state().board, {"episodes": 6, "env_args": {"opponent": "random"}}
    assert evaluate(env, "threat:1", **settings) == evaluate("Gomoku9-v0", "threat:1", **settings)
    assert env.episode_count == 6
    assert np.array_equal(env.unwrapped.get_state().board, before)
    assert env.unwrapped.game.opening == 0


def test_a_recording_has_the_moves_that_reached_the_board(tmp_path):
    class Down:
        def act(self, observation, action_mask):
            return 1

    env = wrappers.TimeLimit(Twice(gym.make("griddojo/Puzzle15-v0")), 1)
    seed = next(seed for seed in range(99) if env.reset(seed=first_seed(seed))[0][0, :2].any())
    assert load_replay(record(env, Down(), tmp_path / "game.json", seed=seed)).actions == (1, 1)


def test_a_time_limit_outside_a_wrapper_may_be_longer_than_the_games_own():
    limit = gym.make("griddojo/Puzzle8-v0").unwrapped.max_steps + 5
    env = wrappers.TimeLimit(wrappers.FlattenObservation(gym.make("griddojo/Puzzle8-v0")), limit)
    assert evaluate(env, Watcher(), episodes=1)[0].mean_length == limit


def test_the_wrappers_of_a_batch_are_refused():
    batch = wrappers.vector.NormalizeReward(gym.make_vec("griddojo/Puzzle8-v0", 2))
    with pytest.raises(InputError, match=r"wrappers \(NormalizeReward\) cannot be used"):
        evaluate(batch, "random", episodes=1)


def test_a_built_in_agent_that_is_passed_as_an_object_plays_under_observation_keys():
    env = gym.make("griddojo/Puzzle8-v0", observation_keys=("obs", "mask"))
    assert evaluate(env, make_agent("astar", env), episodes=2)[0].success_rate == 1
