import copy
import itertools
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

from griddojo import IllegalActionError, InputError
from griddojo.core.vector import GameVectorEnv
from helpers import ONE_ID_EACH, make_vec, pick, tiles

CASES = [
    ("Lianliankan", {"rows": 4, "cols": 4, "kinds": 4, "reward": "shaped", "mask": "tiles"}),
    ("LianliankanSmall", {"observation": "board"}),
    ("LianliankanHard", {"illegal_action": "terminate"}),
    ("Puzzle8", {"scramble": 2, "max_steps": 9}),
    ("Puzzle24", {"illegal_action": "terminate", "observation": "board"}),
    ("Gomoku9", {}),
    ("Gomoku9", {"opponent": None, "rule": "renju", "opening": 3, "max_steps": 50}),
    ("Gomoku15", {"opponent": [("random", 1), ("threat:1", 1), ("threat:2", 1)], "max_steps": 7}),
    (
        "Puzzle8",
        {"observation": "pixels", "pixel_size": 16, "image": ["sunset"] * 2, "scramble": (1, 3), "max_steps": 9},
    ),
    ("Puzzle8", {"boards": ["1 2 3 / 4 5 6 / 7 0 8", "1 2 3 / 4 5 6 / 0 7 8"], "max_episode_steps": 2}),
    ("LianliankanSmall", {"observation": "box", "observation_keys": ("o", "m"), "num_levels": 5, "start_level": 9}),
    ("Gomoku9", {"observation": "pixels", "pixel_size": 32, "num_levels": 5, "max_episode_steps": 5}),
]


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "options"), CASES)
def test_the_native_batch_matches_sync_vector_env(name, options, mode):
    native = make_vec(name, 5, autoreset_mode=mode, **options)
    sync = make_vec(name, 5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert isinstance(native, GameVectorEnv)
    assert native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    assert data_equivalence(native.reset(seed=7), sync.reset(seed=7), exact=True)
    rng, endings = np.random.default_rng(0), 0
    for _ in range(160):
        actions = pick(rng, native.action_masks() | (rng.random((5, 1)) < 0.1))
        result = native.step(actions)
        assert data_equivalence(result, sync.step(actions), exact=True)
        ended = result[2] | result[3]
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            (ours, info), (theirs, expected) = (e.reset(options={"reset_mask": ended.copy()}) for e in (native, sync))
            assert data_equivalence(ours, theirs, exact=True)
            assert np.array_equal(info["_action_mask"], expected["_action_mask"])
            assert np.array_equal(info["action_mask"][ended], expected["action_mask"][ended])
            assert np.array_equal(info["action_mask"], native.action_masks())
    assert endings >= 5


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(("name", "options"), [CASES[n] for n in (0, 3, 5, 6)])
def test_threads_change_no_result(name, options, mode):
    alone, shared = (make_vec(name, 1001, autoreset_mode=mode, num_threads=n, **options) for n in (1, 3))
    assert data_equivalence(alone.reset(seed=7), shared.reset(seed=7), exact=True)
    rng, endings = np.random.default_rng(0), 0
    for step in range(70):
        actions = (rng.random(alone.action_masks().shape) + alone.action_masks()).argmax(axis=1)
        ours, theirs = shared.step(actions), alone.step(actions)
        assert data_equivalence((*ours[:4], ours[4]["action_mask"]), (*theirs[:4], theirs[4]["action_mask"]), True)
        endings += (ours[2] | ours[3]).sum()
        if step == 5:
            shared = copy.deepcopy(shared)
    assert endings > 100
    assert any(thread.name.startswith("griddojo") for thread in threading.enumerate())


def test_a_refusal_in_one_threads_boards_stops_all_threads():
    env = make_vec("Puzzle8", 1024, num_threads=2)
    before, info = env.reset(seed=0)
    with pytest.raises(InputError, match="Action 4 on board 1023"):
        env.step([*info["action_mask"].argmax(axis=1)[:-1], 4])
    assert np.array_equal(env.set_state(env.get_state())[0], before)


@pytest.mark.parametrize("wrong", [-1, 4, 2**63 - 1, -(2**63)])
def test_one_action_out_of_range_among_many_is_refused(wrong):
    env = make_vec("Puzzle8", 100)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    actions[37] = wrong
    with pytest.raises(InputError, match=f"Action {wrong} on board 37"):
        env.step(actions)


def test_actions_may_be_strided_or_read_only():
    envs = [make_vec("Puzzle8", 50) for _ in range(3)]
    actions = [env.reset(seed=0)[1]["action_mask"].argmax(axis=1) for env in envs]
    actions[1], actions[2].flags.writeable = actions[1].repeat(2)[::2], False
    plain, *others = (env.step(each)[0] for env, each in zip(envs, actions, strict=True))
    assert all(np.array_equal(plain, other) for other in others)


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_returned_arrays_share_no_memory(env_id):
    env = make_vec(env_id, 3)
    env.reset(seed=0)
    results = [env.step(env.action_masks().argmax(axis=1)) for _ in range(2)]
    arrays = [array for *plain, info in results for array in (*plain, *info.values())]
    arrays += [*env.batch.position, *env.batch.episodes]
    assert not any(np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2))


def test_starts_for_all_boards_or_for_each():
    env, first, second = (
        make_vec("Puzzle8", 2, rows=2, cols=2, observation="board"),
        tiles("1 2 / 0 3"),
        tiles("1 0 / 3 2"),
    )
    assert np.array_equal(env.reset(options={"board": first})[0], [first, first])
    assert np.array_equal(env.reset(options={"board": [first, second]})[0], [first, second])
    assert np.array_equal(env.reset(options=[None, {"board": second}])[0][1], second)
    with pytest.raises(InputError, match="one 'board' or 2, not 3"):
        env.reset(options={"board": [first] * 3})
    _, info = make_vec("Gomoku9", 3, opponent=None).reset(options={"moves": [[], [1], [1, 2]]})
    assert info["to_play"].tolist() == [1, -1, 1]


@pytest.mark.parametrize(
    ("actions", "error"),
    [
        ([3, 4], InputError),
        ([3, -1], InputError),
        ([3], InputError),
        ([3.0, 3.0], InputError),
        ([3, 1], IllegalActionError),
    ],
)
def test_a_refused_step_moves_no_board(actions, error):
    env, board = make_vec("Puzzle8", 2, illegal_action="raise"), tiles("1 2 3 / 4 5 6 / 0 7 8")
    env.reset(options={"board": board})
    with pytest.raises(error):
        env.step(actions)
    assert np.array_equal(env.get_state().board, [board, board])


def test_after_the_end_the_next_action_is_ignored_or_refused():
    env = make_vec("Puzzle8", 1, max_steps=1)
    env.reset(seed=0)
    env.step([0])
    assert env.step([99])[1].tolist() == [0]
    env = make_vec("Puzzle8", 2, max_steps=1, autoreset_mode="Disabled")
    env.reset(seed=0)
    env.step([0, 0])
    with pytest.raises(ResetNeeded, match="on board 0"):
        env.step([0, 0])


def test_gymnasiums_vector_wrappers_work():
    env = gym.wrappers.vector.RecordEpisodeStatistics(make_vec("Puzzle8", 4, max_steps=2))
    env.reset(seed=0)
    env.step([0] * 4)
    assert env.step([0] * 4)[4]["episode"]["r"].tolist() == [-2] * 4
