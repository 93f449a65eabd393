import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from griddojo import InputError
from griddojo_agents import make_sb3_vec_env
from griddojo_agents.learning.vec_env import BatchVecEnv
from helpers import ALL_IDS, ONE_ID_EACH, make_vec, pick, python


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_stock_maskable_ppo_trains(env_id):
    illegal = []
    model = MaskablePPO("MlpPolicy", gym.make(env_id), n_steps=32, batch_size=32, n_epochs=1, seed=0)
    before = model.policy.action_net.weight.clone()
    model.learn(32, lambda known, _: illegal.append(known["infos"][0]["illegal_action"]) or True)
    assert illegal == [False] * 32
    assert not torch.equal(before, model.policy.action_net.weight)


@pytest.mark.slow
def test_stock_maskable_ppo_trains_in_spawned_processes():
    code = f"""
import gymnasium as gym, griddojo
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv
for env_id in {ONE_ID_EACH}:
    env = SubprocVecEnv([lambda: gym.make("griddojo:" + env_id)] * 2, start_method="spawn")
    print(MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=32, n_epochs=1).learn(32).num_timesteps)
    env.close()
"""
    assert python(code).stdout.split() == ["32"] * len(ONE_ID_EACH)


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_the_sb3_batch_matches_dummy_vec_env(env_id):
    ours, rng = make_sb3_vec_env(env_id, 3, seed=5, max_steps=9), np.random.default_rng(0)
    theirs = DummyVecEnv([lambda: gym.make(env_id, max_steps=9)] * 3)
    theirs.seed(5)
    assert np.array_equal(ours.reset(), theirs.reset())
    assert (ours.has_attr("action_masks"), ours.has_attr("nothing"), ours.get_attr("render_mode")) == (
        True,
        False,
        [None] * 3,
    )
    returns = np.zeros(3)
    for _ in range(30):
        masks = np.stack(ours.env_method("action_masks"))
        assert np.array_equal(masks, theirs.env_method("action_masks"))
        actions = pick(rng, masks)
        (*results, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, results, expected))
        returns += results[1]
        for i, (info, their_info) in enumerate(zip(infos, their_infos, strict=True)):
            assert np.array_equal(info["action_mask"], ours.action_masks()[i])
            if results[2][i]:
                assert info["episode"]["r"] == pytest.approx(returns[i])
                returns[i], info["action_mask"] = 0, info["terminal_action_mask"]
            assert all(np.array_equal(info[key], value) for key, value in their_info.items())


def test_settings_reach_the_whole_sb3_batch():
    env = make_sb3_vec_env("Puzzle8-v0", 2, observation="board")
    env.env_method("set_difficulty", scramble=1)
    assert (env.reset().reshape(2, 9) != np.roll(np.arange(9), -1)).sum() == 4
    with pytest.raises(InputError, match="all boards"):
        env.env_method("set_difficulty", scramble=2, indices=[0])


def test_attributes_and_methods_are_found_through_wrappers():
    class Doubled(gym.vector.VectorRewardWrapper):
        factor = 2

        def rewards(self, rewards):
            return self.factor * rewards

    batch = make_vec("Puzzle8", 2, autoreset_mode="SameStep", max_steps=7)
    env = BatchVecEnv(gym.wrappers.vector.ClipReward(Doubled(batch), -10, 10))
    env.env_method("set_difficulty", scramble=5)
    env.reset()
    assert (env.get_attr("factor"), env.get_attr("max_steps", 1), env.has_attr("nothing")) == ([2, 2], [7], False)
    assert env.env_method("get_wrapper_attr", "factor", indices=0) == [2]
    assert env.env_method("has_wrapper_attr", "nothing") == [False, False]
    assert (env.env_is_wrapped(Doubled), env.env_is_wrapped(gym.wrappers.TimeLimit)) == ([True] * 2, [False] * 2)
    assert np.array_equal([method() for method in env.get_attr("action_masks")], batch.action_masks())
    env.env_method("set_wrapper_attr", "factor", 3)
    assert env.step(env.action_masks().argmax(axis=1))[1].tolist() == [-3, -3]
    with pytest.raises(InputError, match="SameStep"):
        BatchVecEnv(make_vec("Puzzle8", 2))


def test_the_sb3_batch_answers_as_monitored_envs_do():
    options = {"scramble": 1, "max_episode_steps": 1, "observation_keys": ("obs", "mask")}
    ours = make_sb3_vec_env("Puzzle8-v0", 4, **options)
    theirs = DummyVecEnv([lambda: Monitor(gym.make("griddojo/Puzzle8-v0", **options))] * 4)

    def answers(env):
        env.seed(0), env.reset()
        infos = [info for _ in range(3) for info in env.step(np.ones(4, int))[3]]
        endings = [(info["TimeLimit.truncated"], info["terminal_observation"]["obs"].tolist()) for info in infos]
        episodes = [env.env_method(f"get_episode_{name}") for name in ("rewards", "lengths")]
        return endings, episodes, env.get_attr("spec")[0].id, env.get_attr("observation_space")

    assert answers(ours) == answers(theirs)
