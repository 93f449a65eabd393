import csv
import json
import shutil

import gymnasium as gym
import numpy as np
import pytest
import safetensors.torch
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

from griddojo import InputError
from griddojo_agents import evaluate, make_agent, make_sb3_vec_env, record, train
from griddojo_agents.learning.networks import build_network
from griddojo_agents.learning.recipes import NetworkSettings, load_recipe, shipped_recipes
from helpers import ALL_IDS, ONE_ID_EACH, make, pick, python

TINY = {
    "steps": 256,
    "ppo.envs": 8,
    "ppo.rollout": 16,
    "ppo.batch": 64,
    "validation.times": 2,
    "validation.episodes": 4,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A 2x3 puzzle, which is learnt in seconds."""
    overrides = {
        "env_args.rows": 2,
        "steps": 200_000,
        "ppo.envs": 64,
        "ppo.batch": 256,
        "validation.times": 2,
        "curriculum.stages": [{"scramble": 4}],
    }
    return train("puzzle8-ppo", tmp_path_factory.mktemp("runs") / "训练, 1", overrides=overrides)


@pytest.mark.parametrize("env_id", ALL_IDS)
def test_stock_maskable_ppo_trains(env_id):
    illegal = []
    model = MaskablePPO("MlpPolicy", gym.make(env_id), n_steps=32, batch_size=32, n_epochs=1, seed=0)
    before = model.policy.action_net.weight.clone()
    model.learn(32, lambda known, _: illegal.append(known["infos"][0]["illegal_action"]) or True)
    assert illegal == [False] * 32
    assert not torch.equal(before, model.policy.action_net.weight)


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
    assert python(code).stdout.split() == ["32"] * 3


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


def test_training_learns_and_the_run_is_an_agent(run, tmp_path):
    options = {"episodes": 200, "env_args": {"rows": 2, "observation": "board"}}
    agents = ["random", run, f"{run},checkpoint=latest,temperature=0", run / "checkpoints" / "best.safetensors"]
    random, best, latest, file = evaluate("Puzzle8-v0", agents, **options)
    assert random.success_rate < 0.3
    assert min(best.success_rate, latest.success_rate + 0.15) > 0.95
    assert file.mean_length == best.mean_length
    assert record("Puzzle8-v0", run, tmp_path / "a.gif", resolution=64, env_args={"rows": 2}).stat().st_size


def test_what_a_run_folder_holds(run):
    status = json.loads((run / "run.json").read_text())
    assert (status["version"], status["status"], status["versions"]["torch"]) == (1, "finished", torch.__version__)
    assert load_recipe(run / "recipe.toml").env_args == {"rows": 2}
    with (run / "metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert float(rows[-1]["validation/success_rate"]) > 0.95
    assert {row["curriculum/stage"] for row in rows} >= {"0", "1"}
    assert next((run / "tensorboard").glob("events.*")).stat().st_size > 1000
    with pytest.raises(InputError, match="overwrites nothing"):
        train("puzzle8-ppo", run)


@pytest.mark.parametrize("name", shipped_recipes())
def test_each_recipe_runs_and_a_seed_repeats_it(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [train(name, overrides={**TINY, "seed": seed}) for seed in (1, 1, 2)]
    assert [str(folder) for folder in runs] == [f"runs/{name}", f"runs/{name}-2", f"runs/{name}-3"]
    first, again, other = ((folder / "checkpoints" / "latest.safetensors").read_bytes() for folder in runs)
    assert first == again != other
    assert evaluate(load_recipe(name).env, runs[0], episodes=2)[0].illegal_actions == 0


def test_the_pairs_network_ignores_which_kind_is_which():
    env = make("LianliankanSmall")
    planes = torch.tensor(env.reset(seed=0)[0][None], dtype=torch.float32)
    network = build_network(NetworkSettings(kind="pairs", layers=[8, 8]), env.game)
    assert torch.allclose(network(planes)[0], network(planes[:, [0, 1, *range(17, 1, -1)]])[0])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"stesp": 5}, "Did you mean 'steps'"),
        ({"ppo.learning_rat": 1}, "Did you mean 'ppo.learning_rate'"),
        ({"gamma": 0.9}, "Did you mean 'ppo.gamma'"),
        ({"ppo.gamma": 2}, "ppo.gamma is 2"),
        ({"steps.x": 2}, "not a table"),
        ({"version": 2}, "format version 2"),
        ({"env": "Puzzle9-v0"}, "Did you mean 'Puzzle8-v0'"),
        ({"env_args.scrambel": 2}, "Did you mean 'scramble'"),
        ({"network.kind": "conv"}, "does not suit puzzle"),
        ({"curriculum.stages": [{"scramble": 2}, {"scramble": -1}]}, "scramble must be"),
        ({"device": "quantum"}, "not available"),
    ],
)
def test_a_bad_recipe_is_refused_before_anything_is_written(overrides, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train("puzzle8-ppo", tmp_path / "run", overrides=overrides)
    assert not (tmp_path / "run").exists()


def test_weights_that_cannot_be_used_say_why(run, tmp_path):
    env, copy = make("Puzzle8", rows=2), shutil.copytree(run, tmp_path / "copy")
    with pytest.raises(InputError, match="does not fit"):
        make_agent(run, make("Puzzle15"))
    best = copy / "checkpoints" / "best.safetensors"
    best.write_bytes(best.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        make_agent(copy, env)
    safetensors.torch.save_file({}, best, {"griddojo": '{"version": 2}'})
    with pytest.raises(InputError, match="format version 2"):
        make_agent(copy, env)
    (copy / "run.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match=r"run\.json has format version 2"):
        make_agent(copy, env)
