import json
import shutil

import gymnasium as gym
import numpy as np
import pytest

from griddojo import GriddojoError, InputError
from griddojo.core.stepping import RESIGN
from griddojo_agents import dataset
from griddojo_agents.datasets import open_dataset
from griddojo_agents.episodes.seeds import training_seed
from griddojo_agents.runtime.trust import trusting
from helpers import ONE_ID_EACH, make

minari = pytest.importorskip("minari")


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
@pytest.mark.parametrize("observation", ["planes", "board"])
def test_minari_opens_a_dataset_that_matches_the_env_step_for_step(env_id, observation):
    dataset(env_id, "random", name="dojo/some-v1", episodes=5, seed=9, env_args={"observation": observation})
    stored = minari.load_dataset("dojo/some-v1")
    env = stored.recover_environment()
    assert (stored.total_episodes, stored.total_steps) == (5, sum(map(len, stored)))
    assert (stored.observation_space, list(minari.list_local_datasets())) == (env.observation_space, ["dojo/some-v1"])
    for episode, ours, metadata in zip(
        stored, open_dataset("dojo/some-v1"), stored.storage.get_episode_metadata(range(5)), strict=True
    ):
        first, info = env.reset(seed=metadata["seed"])
        observations, rewards, terminations, truncations, infos = zip(*map(env.step, episode.actions), strict=True)
        assert metadata["seed"] == training_seed(9) + episode.id
        assert np.array_equal(episode.observations, [first, *observations])
        assert np.array_equal(
            [episode.rewards, episode.terminations, episode.truncations], [rewards, terminations, truncations]
        )
        assert episode.infos.keys() == info.keys()
        assert all(np.array_equal(episode.infos[key], [each[key] for each in (info, *infos)]) for key in info)
        assert np.array_equal(ours.observations, episode.observations[:-1])
        assert ours.masks[np.arange(len(episode)), ours.actions].all()


def test_a_dataset_appears_whole_or_not_at_all_and_replaces_none(tmp_path):
    class Broken:
        def act(self, observation, action_mask):
            raise RuntimeError

    with pytest.raises(RuntimeError):
        dataset("Puzzle8-v0", Broken(), name="dojo/a-v0")
    assert not list((tmp_path / "minari").iterdir())
    dataset("Puzzle8-v0", "random", name="a-v0", episodes=1)
    with pytest.raises(InputError, match="exists already"):
        dataset("Puzzle8-v0", "random", name="a-v0", episodes=1)


def test_different_seeds_share_no_start_with_each_other_or_with_an_evaluation():
    def starts(seed):
        folder = dataset("Puzzle15-v0", "random", name=f"a-v{seed}", episodes=20, seed=seed, env_args={"max_steps": 1})
        return {episode.observations[0].tobytes() for episode in open_dataset(folder)}

    env = make("Puzzle15")
    assert len(starts(0) | starts(1) | {env.reset(seed=seed)[0].tobytes() for seed in range(20)}) == 60


def test_wrappers_are_refused():
    env = gym.wrappers.TransformReward(gym.make("griddojo/Puzzle8-v0"), lambda reward: 2 * reward)
    with pytest.raises(InputError, match=r"TransformReward.*cannot be used"):
        dataset(env, "random", name="a-v0")


def test_an_opponent_that_forfeits_its_first_move_leaves_a_win():
    class Resigner:
        def act(self, observation, action_mask):
            return RESIGN

    folder = dataset("Gomoku9-v0", "random", name="a-v0", episodes=6, env_args={"opponent": Resigner()})
    episodes = list(open_dataset(folder))
    assert [(episode.rewards.tolist(), episode.terminated) for episode in episodes] == [([1], True)] * 6


def test_a_nearly_full_disk_is_an_error(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=2**20))
    with pytest.raises(GriddojoError, match="No space"):
        dataset("Puzzle8-v0", "random", name="a-v0")


def test_a_strangers_dataset_runs_nothing_without_trust(tmp_path):
    folder = dataset("Gomoku9-v0", "random", name="a-v0", episodes=1)
    metadata = json.loads((path := folder / "data" / "metadata.json").read_text())
    spec = json.loads(metadata["env_spec"]) | {"entry_point": "os:mkdir", "kwargs": {"path": str(tmp_path / "ran")}}
    path.write_text(
        json.dumps({k: v for k, v in metadata.items() if k != "action_space"} | {"env_spec": json.dumps(spec)})
    )
    with pytest.raises(InputError, match=r"lacks its spaces.*--trust"):
        open_dataset("a-v0")
    assert not (tmp_path / "ran").exists()
    path.write_text(json.dumps(metadata).replace("threat:1", "python:mine:Agent"))
    with pytest.raises(InputError, match=r"python:mine:Agent.*--trust"):
        open_dataset("a-v0")
    with trusting(True):
        assert open_dataset(folder).env_args["opponent"] == "python:mine:Agent"


@pytest.mark.parametrize("name", ["main_data.hdf5", "metadata.json"])
def test_a_truncated_dataset_is_refused(name):
    path = dataset("Puzzle8-v0", "random", name="a-v0", episodes=2) / "data" / name
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        list(open_dataset("a-v0"))
