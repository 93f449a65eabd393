"""The kinds of observation, `observation_keys`, and the step limit under Gymnasium's name."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import griddojo
from griddojo import InputError
from griddojo.core.planning import from_observation, observe
from griddojo.puzzle import PuzzleEnv
from helpers import ONE_ID_EACH, make, make_vec, pick

KEYS = ("obs", "mask")


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_box_is_the_planes_as_floats(env_id):
    box, planes = make(env_id, observation="box"), make(env_id)
    assert box.observation_space == gym.spaces.Box(0, 1, planes.observation_space.shape, np.float32)
    seen, expected = box.reset(seed=3)[0], planes.reset(seed=3)[0]
    assert seen.dtype == np.float32
    assert np.array_equal(seen, expected)
    assert np.array_equal(from_observation(seen[None], box).board, planes.get_state().board)
    assert observe(planes.get_state(), "box").dtype == np.float32


@pytest.mark.parametrize("observation", ["box", "pixels"])
@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_keys_hold_the_observation_and_the_mask(env_id, observation):
    keyed, plain = make(env_id, observation=observation, observation_keys=KEYS), make(env_id, observation=observation)
    check_env(keyed, skip_render_check=True)
    (seen, info), (expected, _) = keyed.reset(seed=3), plain.reset(seed=3)
    assert seen in keyed.observation_space
    assert np.array_equal(seen["obs"], expected)
    assert np.array_equal(seen["mask"], info["action_mask"])
    assert not np.shares_memory(seen["mask"], info["action_mask"])
    batch = {key: part[None] for key, part in seen.items()}
    assert np.array_equal(from_observation(batch, keyed).board, plain.get_state().board)


@pytest.mark.parametrize("keys", ["om", ("obs",), ("obs", "obs"), ("obs", 1), ("", "mask"), 2])
def test_keys_must_be_two_names(keys):
    with pytest.raises(InputError, match="two different names"):
        make("Puzzle8", observation_keys=keys)


@pytest.mark.parametrize("options", [{"observation": "box"}, {"observation": "pixels"}, {"observation_keys": KEYS}])
def test_opponents_play_the_same_game_under_every_kind(options):
    ours, plain, rng = make_vec("Gomoku9", 3, **options), make_vec("Gomoku9", 3), np.random.default_rng(0)
    ours.reset(seed=0), plain.reset(seed=0)
    for _ in range(20):
        actions = pick(rng, plain.action_masks())
        ours.step(actions), plain.step(actions)
        assert np.array_equal(ours.get_state().board, plain.get_state().board)


def test_a_users_opponent_sees_what_the_agent_would():
    class Watcher:
        def act(self, observation, action_mask):
            self.seen = observation
            return int(action_mask.argmax())

    options = {"observation": "pixels", "observation_keys": KEYS}
    env, alone = (
        make("Gomoku9", opponent=(watcher := Watcher()), color="black", **options),
        make("Gomoku9", opponent=None, **options),
    )
    env.reset(seed=0), alone.reset(seed=0)
    env.step(40)
    expected = alone.step(40)[0]
    assert all(np.array_equal(watcher.seen[key], expected[key]) for key in KEYS)


@pytest.mark.parametrize("limit", [7, 230])
def test_max_episode_steps_may_be_below_or_above_the_games_own_limit(limit):
    single, batch = PuzzleEnv(rows=3, cols=3, max_episode_steps=limit), make_vec("Puzzle8", 2, max_episode_steps=limit)
    single.reset(seed=0), batch.reset(seed=0)
    cuts = [(single.step(0)[3], *batch.step([0, 0])[3]) for _ in range(limit)]
    assert cuts == [(False,) * 3] * (limit - 1) + [(True,) * 3]
    assert batch.max_steps == limit


@pytest.mark.parametrize(
    ("limits", "length"), [({"max_episode_steps": 7}, 7), ({"max_episode_steps": 230, "max_steps": 300}, 230)]
)
def test_the_time_limit_of_gym_make_ends_an_episode_within_the_games_own(limits, length):
    env = gym.make("griddojo/Puzzle8-v0", **limits)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(length)] == [False] * (length - 1) + [True]


def test_max_steps_given_beside_max_episode_steps_still_applies():
    assert make("Puzzle8", max_steps=5, max_episode_steps=300).max_steps == 5
    assert make_vec("Puzzle8", 1, max_steps=5, max_episode_steps=300).max_steps == 5


@pytest.mark.parametrize(("name", "reward"), [("max_steps", -1), ("max_episode_steps", 0)])
def test_only_gomokus_own_limit_is_a_loss(name, reward):
    env = make_vec("Gomoku9", 1, color="black", **{name: 1})
    env.reset(seed=0)
    assert [column[0] for column in env.step([40])[1:4]] == [reward, False, True]


def test_an_unknown_argument_is_a_type_error_in_pythons_words_too():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        gym.make("griddojo/Puzzle8-v0", frameskip=1)
    assert isinstance(caught.value, InputError)


def test_numpy_values_become_plain_ones():
    number = np.int64
    options = {"rows": number(3), "scramble": np.array([2, 5]), "pixel_size": np.array([60, 48], np.uint8)}
    env = make_vec(
        "Puzzle15",
        number(2),
        num_levels=number(3),
        start_level=np.uint8(1),
        max_episode_steps=number(4),
        render_size=np.array([64, 64]),
        **options,
    )
    assert repr([getattr(env.game, name) for name in options]) == "[3, (2, 5), (60, 48)]"
    assert env.reset(seed=number(1))[0].shape == (len(env), 12, 3, 4)
    assert make("LianliankanSmall", solvable=np.True_).game.solvable is True


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_help_lists_the_arguments_spaces_rewards_and_endings(env_id):
    for env in (make(env_id), make_vec(env_id, 1)):
        text = inspect.getdoc(type(env))
        arguments = {*env.game.option_names(), *env.batch_type.option_names, "render_mode", "render_size", "theme"}
        listed = {name for line in text.splitlines() for name in line.strip().partition(":")[0].split(", ")}
        assert arguments - listed <= ({"num_threads"} if isinstance(env, gym.Env) else set())
        assert {"Action space", "Observation space", "Rewards", "Episode end"} <= listed
    assert "Episode end:" in griddojo.gomoku.aec_env.__doc__
