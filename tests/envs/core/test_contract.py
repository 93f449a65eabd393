"""What every id promises."""

import copy
import itertools
import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

from griddojo import IllegalActionError, InputError
from helpers import ALL_IDS, ONE_ID_EACH, make, pick

every_id = pytest.mark.parametrize("env_id", ALL_IDS)
every_game = pytest.mark.parametrize("env_id", ONE_ID_EACH)


def play(env, steps, seed=0):
    rng, results = np.random.default_rng(seed), []
    for _ in range(steps):
        results.append(env.step(pick(rng, env.unwrapped.action_masks())))
        if any(results[-1][2:4]):
            results.append(env.reset())
    return results


def with_an_illegal_action(env):
    """Reset and play until the mask leaves something out, and return that."""
    env.reset(seed=1)
    for _ in range(env.max_steps):
        if not env.action_masks().all():
            return int(env.action_masks().argmin())
        play(env, 1)
    pytest.skip("this game offers every action")


@every_id
@pytest.mark.filterwarnings("error")
def test_gymnasium_and_sb3_checkers_are_silent(env_id):
    from stable_baselines3.common.env_checker import check_env as sb3_check_env

    check_env(gym.make(env_id).unwrapped)
    sb3_check_env(gym.make(env_id))
    assert gym.spec(env_id).max_episode_steps is None


@every_id
@pytest.mark.parametrize("observation", ["planes", "board"])
def test_results_keep_their_form(env_id, observation):
    env = make(env_id, observation=observation)
    results = [env.reset(seed=0), *play(env, 220)]
    keys = {"action_mask", "illegal_action", "is_success", *env.game.info_fields}
    for result in results:
        info = result[-1]
        assert result[0] in env.observation_space
        assert result[0].dtype == info["action_mask"].dtype == np.int8
        assert info.keys() == keys
        assert info["action_mask"].any()
        assert info["illegal_action"] is False
        if len(result) == 5:
            assert tuple(map(type, result[1:4])) == (float, bool, bool)
            assert info["action_mask"].all() or not result[2]
    assert env.action_masks().dtype == bool
    assert np.array_equal(env.action_masks(), results[-1][-1]["action_mask"])


@every_game
def test_returned_arrays_are_the_callers_own(env_id):
    env, twin = make(env_id), make(env_id)
    results = [env.reset(seed=0), *play(env, 3)]
    arrays = [env.action_masks(), *(a for result in results for a in (result[0], result[-1]["action_mask"]))]
    assert not any(np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2))
    for array in arrays:
        array[:] = 0
    twin.reset(seed=0)
    play(twin, 3)
    assert data_equivalence(play(env, 20), play(twin, 20))


@every_game
def test_a_seed_fixes_everything_and_no_global_generator_moves(env_id):
    def run(seed):
        env = make(env_id)
        return [env.reset(seed=seed), *play(env, 250)]

    before = random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    assert data_equivalence(run(2**70), run(2**70), exact=True)
    assert not data_equivalence(run(5), run(6))
    assert not data_equivalence(run(None), run(None))
    assert before == (random.getstate(), pickle.dumps(np.random.get_state()))  # noqa: NPY002


@every_game
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_keep_a_game_in_progress(env_id, clone):
    env = gym.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    play(env, 3)
    frame = env.render()
    twin = clone(env)
    assert np.array_equal(twin.render(), frame)
    assert data_equivalence(play(twin, 250), play(env, 250), exact=True)


@every_game
def test_set_state_goes_back_and_works_in_another_env(env_id):
    env, other = make(env_id), make(env_id)
    env.reset(seed=0)
    last = play(env, 3)[-1]
    state, expected = env.get_state(), play(env, 250)
    for each in (env, other):
        assert np.array_equal(each.set_state(state)[0], last[0])
        assert data_equivalence(play(each, 250), expected, exact=True)
    with pytest.raises(InputError, match="belongs to"):
        make("Puzzle24").set_state(state)


@every_game
def test_illegal_actions_change_nothing_by_default(env_id):
    env = make(env_id)
    action = with_an_illegal_action(env)
    board, mask = env.get_state().board, env.action_masks()
    _, reward, terminated, truncated, info = env.step(action)
    assert (reward < 0, terminated, truncated, info["illegal_action"]) == (True, False, False, True)
    assert np.array_equal(env.get_state().board, board)
    assert np.array_equal(info["action_mask"], mask)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Gomoku9", {}),
        *(
            (name, {"reward": reward})
            for name, own in (("Puzzle8", "moves"), ("LianliankanSmall", "pairs"))
            for reward in (own, "sparse", "shaped")
        ),
    ],
)
def test_an_illegal_action_never_pays_more(env_id, options):
    env, ending = make(env_id, **options), make(env_id, illegal_action="terminate", **options)
    rng, over = np.random.default_rng(0), False
    env.reset(seed=0)
    forfeits, rewards = [], []
    while not over:
        state, mask = env.get_state(), env.action_masks()
        forfeits.append(-np.inf)
        if not mask.all():
            paid = {}
            for action in (*np.flatnonzero(mask)[:12], mask.argmin()):
                env.set_state(state)
                paid[action] = env.step(action)[1]
            assert paid[mask.argmin()] == min(paid.values())
            ending.set_state(state)
            _, forfeits[-1], terminated, _, info = ending.step(mask.argmin())
            assert (terminated, info["is_success"], info["action_mask"].all()) == (True, False, True)
        env.set_state(state)
        _, reward, *ends, _ = env.step(pick(rng, mask))
        rewards.append(reward)
        over = any(ends)
    assert (np.array(forfeits) <= np.cumsum(rewards[::-1])[::-1] + 1e-9).all()


@every_game
def test_raising_on_illegal_actions(env_id):
    env = make(env_id, illegal_action="raise")
    action = with_an_illegal_action(env)
    with pytest.raises(IllegalActionError, match=f"Action {action} is illegal"):
        env.step(action)
    assert not play(env, 1)[0][4]["illegal_action"]


@every_game
@pytest.mark.parametrize("action", [-1, 10**6, 2**70, 0.5, float("nan"), None, "1", [1]])
def test_actions_outside_the_space_raise(env_id, action):
    env = make(env_id)
    env.reset(seed=0)
    with pytest.raises(InputError, match=r"outside the action space|one integer"):
        env.step(action)


@every_game
def test_the_limit_truncates_with_the_true_mask_and_then_steps_raise(env_id):
    env, unlimited = make(env_id, max_steps=3), make(env_id)
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    unlimited.reset(seed=0)
    for expected in (False, False, True):
        action = env.action_masks().argmax()
        _, _, terminated, truncated, info = env.step(action)
        assert (terminated, truncated) == (False, expected)
        assert np.array_equal(info["action_mask"], unlimited.step(action)[4]["action_mask"])
    with pytest.raises(ResetNeeded, match="over"):
        env.step(0)


@every_game
@pytest.mark.parametrize("board", [[[1, 2], [3]], "board", None, np.full((9, 9), np.nan), np.full((8, 8), 257)])
def test_a_refused_start_leaves_the_game_as_it_was(env_id, board):
    env, twin = make(env_id), make(env_id)
    env.reset(seed=0)
    twin.reset(seed=0)
    with pytest.raises(InputError):
        env.reset(seed=1, options={"board": board})
    assert data_equivalence(play(env, 250), play(twin, 250))


def test_difficulty_applies_from_the_next_reset():
    env = make("Puzzle15", observation="board")
    board, _ = env.reset(seed=0)
    env.set_difficulty(scramble=1)
    assert np.array_equal(env.get_state().board[0], board)
    assert (env.reset()[0].ravel() != np.roll(np.arange(16), -1)).sum() == 2
    with pytest.raises(InputError, match="Did you mean 'scramble'"):
        env.set_difficulty(scrambel=3)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("Puzzle8", {"scrambel": 3}, "Did you mean 'scramble'"),
        ("Puzzle8", {"rows": 11}, "The nearest is 10"),
        ("Puzzle8", {"rows": 3.5}, "whole number"),
        ("Puzzle8", {"observation": "plane"}, "Did you mean 'planes'"),
        ("Puzzle8", {"image": "missing.png"}, "missing.png as a picture"),
        ("Puzzle8", {"theme": "drak"}, "Did you mean 'dark'"),
        ("Puzzle8", {"render_size": (1, 2, 3)}, "render_size"),
        ("Gomoku", {"size": 4}, "The nearest is 5"),
        ("Gomoku", {"rule": "renjuu"}, "Did you mean 'renju'"),
        ("Gomoku", {"colour": "black"}, "Did you mean 'color'"),
        ("Gomoku", {"illegal_action": "penalise"}, "Did you mean 'penalize'"),
        ("Lianliankan", {"gravity": "dwn"}, "Did you mean 'down'"),
        ("Lianliankan", {"border": "no"}, "True or False"),
        ("Lianliankan", {"kinds": 101}, "The nearest is 100"),
        ("Lianliankan", {"max_steps": 0}, "The nearest is 1"),
    ],
)
def test_bad_arguments_name_the_nearest_choice(env_id, options, message):
    with pytest.raises(InputError, match=message):
        make(env_id, **options)
