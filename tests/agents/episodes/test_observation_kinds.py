"""Whatever reads observations gives the same games under every kind of them."""

import json

import gymnasium as gym
import minari
import numpy as np
import pytest
from PIL import Image

from griddojo_agents import dataset, evaluate, load_replay, make_agent, record, tournament
from griddojo_agents.datasets import open_dataset
from griddojo_agents.episodes.seeds import training_seed
from helpers import make

KEYS = ("obs", "mask")
KINDS = [{"observation": "box"}, {"observation": "pixels"}, {"observation": "pixels", "observation_keys": KEYS}]


@pytest.fixture
def pictures(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for number, colour in enumerate(["red", "blue"]):
        Image.new("RGB", (30, 30), colour).save(folder / f"{number}.png")
    return folder


@pytest.mark.parametrize(
    ("name", "agents", "options"),
    [
        ("Puzzle8", ["random", "astar", "quick"], {}),
        ("Puzzle15", ["pretrained:puzzle15,beam=0", "pretrained:puzzle15,beam=4"], {"scramble": 6}),
        ("LianliankanSmall", ["greedy", "solver", "rollout:playouts=1", "pretrained:lianliankan-small,beam=0"], {}),
        ("Gomoku9", ["threat:1", "threat:2", "pretrained:gomoku9,sims=4"], {"opening": 3}),
    ],
)
def test_built_in_agents_choose_alike(name, agents, options):
    def choices(**kind):
        env = make(name, **options, **kind)
        observation, info = env.reset(seed=1)
        return [make_agent(agent, env, seed=0).act(observation, info["action_mask"]) for agent in agents]

    assert [choices(**kind) for kind in KINDS] == [choices()] * len(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_evaluation_has_the_same_results(kind):
    def results(**options):
        (row,) = evaluate("Gomoku9-v0", "threat:1", episodes=4, env_args=options)
        return row.mean_return, row.mean_length

    assert results(**kind) == results()


def test_an_agent_that_takes_batches_gets_keyed_observations_as_a_dict_of_arrays():
    class Batched:
        act = staticmethod(lambda observation, action_mask: 0)

        def act_batch(self, observations, masks):
            assert observations["obs"].shape == (len(masks), 9, 3, 3)
            return observations["mask"].argmax(axis=1)

    options = {"observation_keys": KEYS, "scramble": 2, "max_steps": 3}
    mine, built_in = evaluate(
        "Puzzle8-v0", [Batched(), make_agent("astar", make("Puzzle8"))], episodes=2, env_args=options
    )
    assert (mine.illegal_actions, built_in.mean_length) == (0, 2)


def test_a_tournament_on_pixels_has_the_same_standings_and_resumes(tmp_path):
    options = {"games": 2, "size": 9}
    plain = tournament(["threat:1", "random"], **options)
    options |= {"env_args": {"observation": "pixels", "pixel_size": (48, 40)}, "out": tmp_path}
    for _ in range(2):
        assert [row.elo for row in tournament(["threat:1", "random"], **options)] == [row.elo for row in plain]


def test_evaluation_plays_the_levels_that_an_env_does(tmp_path):
    options = {"num_levels": 1, "start_level": 7}
    evaluate("Gomoku9-v0", "random", episodes=1, env_args=options, replays=tmp_path)
    (env := make("Gomoku9", opponent=None, **options)).reset()
    replay = load_replay(next(tmp_path.rglob("*.json")))
    assert sorted(replay.actions[: replay.opening]) == np.flatnonzero(env.get_state().board).tolist()


def test_evaluation_reads_an_envs_boards_as_the_env_does(tmp_path):
    (path := tmp_path / "boards.txt").write_text("a1\n")
    evaluate("Gomoku9-v0", "random", episodes=1, env_args={"boards": path, "rows_from": "bottom"}, replays=tmp_path)
    replay = load_replay(next(tmp_path.rglob("*.json")))
    assert (replay.actions[0], replay.players[1]) == (72, "random")


def test_evaluation_keeps_a_longer_limit_that_gym_make_was_given():
    (row,) = evaluate(gym.make("griddojo/Puzzle8-v0", max_episode_steps=210), "random", episodes=1)
    assert row.mean_length == 210


def test_agents_see_the_pictures_and_replays_do_not_name_them(pictures, tmp_path):
    class Watcher:
        def act(self, observation, action_mask):
            colours.add(int(observation.mean(axis=(0, 1)).argmax()))
            return int(action_mask.argmax())

    colours, options = set(), {"observation": "pixels", "pixel_size": 48, "image": pictures, "image_pool": 2}
    evaluate("Puzzle8-v0", Watcher(), episodes=8, env_args={**options, "max_steps": 2}, replays=tmp_path / "replays")
    assert colours == {0, 2}
    stored = json.loads(next((tmp_path / "replays").rglob("*.json")).read_text())
    assert stored["options"].keys() == {"rows", "cols", "scramble", "reward"}


def test_a_recording_shows_the_picture_that_its_episode_drew(pictures, tmp_path):
    options, shown = {"observation": "pixels", "image": pictures, "scramble": (1, 2)}, set()
    for seed in range(3):
        frame = make("Puzzle8", **options).reset(seed=seed)[0]
        still = Image.open(record("Puzzle8-v0", "random", tmp_path / "still.png", seed=seed, move=0, env_args=options))
        shown.add(colour := frame.mean(axis=(0, 1)).argmax())
        assert np.asarray(still.convert("RGB")).mean(axis=(0, 1)).argmax() == colour
    assert len(shown) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_minari_loads_exactly_what_the_env_showed(kind, pictures):
    options = {"scramble": (3, 5), "image": pictures, **kind}
    dataset("Puzzle8-v0", "astar", name="kinds-v0", episodes=2, seed=5, env_args=options)
    env, episode = make("Puzzle8", **options), minari.load_dataset("kinds-v0")[1]
    shown, stored = (
        [env.reset(seed=training_seed(5) + 1)[0], *(env.step(action)[0] for action in episode.actions)],
        episode.observations,
    )
    if "observation_keys" in kind:
        assert np.array_equal(stored["mask"], [each["mask"] for each in shown])
        shown, stored = [each["obs"] for each in shown], stored["obs"]
    assert stored.dtype == shown[0].dtype
    assert np.array_equal(stored, shown)
    pictures.rename(pictures.with_name("moved"))
    assert np.array_equal(list(open_dataset("kinds-v0"))[1].observations, shown[:-1])
