import pickle

import numpy as np
import pytest

import griddojo
from griddojo import IllegalActionError, InputError
from griddojo.core.planning import from_observation, legal_mask, next_state, observe, symmetries
from griddojo.core.state import State
from griddojo.registration import GAMES
from helpers import make, make_vec, pick

CASES = [
    ("Lianliankan", {"rows": 6, "cols": 6, "kinds": 6, "shuffles": 0}, 8),
    ("Lianliankan", {"rows": 4, "cols": 6, "kinds": 4, "shuffles": 0, "gravity": "split-horizontal"}, 4),
    ("Lianliankan", {"rows": 5, "cols": 6, "kinds": 5, "shuffles": 0, "gravity": "gather-vertical"}, 2),
    ("LianliankanSmall", {}, 2),
    ("Puzzle8", {"scramble": 3}, 2),
    ("Puzzle8", {"cols": 4}, 1),
    ("Gomoku9", {"opponent": None, "rule": "renju"}, 8),
]


@pytest.mark.parametrize("observation", ["planes", "board"])
@pytest.mark.parametrize(("name", "options", "count"), CASES)
def test_planning_follows_the_env_and_commutes_with_symmetries(name, options, count, observation):
    env, rng = make_vec(name, 6, observation=observation, **options), np.random.default_rng(0)
    observations, info = env.reset(seed=0)
    running = np.ones(6, bool)
    for _ in range(70):
        state, actions = from_observation(observations, env), pick(rng, info["action_mask"])
        assert np.array_equal(observe(state), observations)
        assert np.array_equal(legal_mask(state), info["action_mask"])
        planned, planned_reward, planned_end = next_state(state, actions)
        assert np.array_equal(observe(state), observations)
        images = symmetries(state)
        assert len(images) == count
        for image, image_after in zip(images, symmetries(planned), strict=True):
            assert np.array_equal(legal_mask(image.state)[:, image.actions], info["action_mask"])
            assert np.array_equal(
                observe(next_state(image.state, image.actions[actions]).state), observe(image_after.state)
            )
        observations, reward, terminated, _, info = env.step(actions)
        assert np.array_equal(observe(planned)[running], observations[running])
        assert np.array_equal(planned_reward, reward)
        assert np.array_equal(planned_end, terminated | ~running)
        running = ~terminated


@pytest.mark.parametrize("game", GAMES)
def test_every_game_exports_the_planning_functions(game):
    names = {"legal_mask", "next_state", "observe", "from_observation", "symmetries"}
    assert names <= set(getattr(griddojo, game).__all__)


def test_states_are_immutable_batches():
    env = make_vec("Puzzle8", 3)
    env.reset(seed=0)
    state = pickle.loads(pickle.dumps(env.get_state()))
    with pytest.raises(ValueError, match="read-only"):
        state.board[0, 0, 0] = 99
    joined = State.concatenate([state[2], state[[0, 0]]])
    assert np.array_equal(joined.board, state.board[[2, 0, 0]])
    assert np.array_equal(env.set_state(state[1])[0], observe(state[[1, 1, 1]]))
    assert legal_mask(state[:0]).shape == (0, 4)


def test_a_planned_ply_gets_its_reply_from_set_state():
    env = make("Gomoku9", color="black", observation="board")
    env.reset(seed=0)
    board, _ = env.set_state(next_state(env.get_state(), [40]).state)
    assert (board.flat[40], board.sum(), np.abs(board).sum()) == (1, 0, 2)


def test_bad_input_never_reaches_a_kernel():
    env = make("Gomoku9", opponent=None)
    observation, _ = env.reset(options={"moves": [40]})
    with pytest.raises(IllegalActionError):
        next_state(env.get_state(), [40])
    for call in (
        lambda: next_state(env.get_state(), [81]),
        lambda: legal_mask(observation),
        lambda: from_observation(observation, env),
        lambda: from_observation(2 * observation[None], env),
        lambda: from_observation(observation[None], "Gomoku9-v0"),
        lambda: from_observation(np.ones((1, 3, 3)), make("Puzzle8")),
        lambda: from_observation(np.ones((1, 9, 3, 3)), make("Puzzle8")),
        lambda: from_observation(np.pad([[[1]]], ((0, 0), (0, 7), (0, 7))), make("LianliankanSmall")),
    ):
        with pytest.raises(InputError):
            call()
