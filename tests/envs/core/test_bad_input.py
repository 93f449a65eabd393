"""Numba checks no bounds. So whatever comes from outside is refused, or is safe: NUMBA_BOUNDSCHECK=1 shows which."""

import dataclasses
import pickle
from contextlib import suppress

import numpy as np
import pytest

from faults import bad_actions, spoilt, strange_boards
from griddojo import InputError
from griddojo.core.planning import from_observation, legal_mask, next_state, observe, symmetries
from griddojo.core.state import State
from helpers import ONE_ID_EACH, make, make_vec, pick, tiles

every_game = pytest.mark.parametrize("env_id", ONE_ID_EACH)


def arrays(state):
    return [array.tolist() for array in (*state.position, *state.episodes)]


def changed(state, **fields):
    position = {name: value for name, value in fields.items() if name in state.position._fields}
    episodes = {name: value for name, value in fields.items() if name not in position}
    return State(state.game, state.position._replace(**position), state.episodes._replace(**episodes))


def play_on(state, env, rng):
    """Through the planning functions, and then through the env."""
    for _ in range(12):
        assert legal_mask(state).any(axis=1).all()
        observe(symmetries(state)[-1].state, "planes")
        state = next_state(state, pick(rng, legal_mask(state))).state
    _, info = env.set_state(state)
    for _ in range(12):
        info = env.step(pick(rng, info["action_mask"]))[4]


@every_game
def test_bad_actions_are_refused_by_batches_and_planning(env_id):
    env = make_vec(env_id, 2)
    env.reset(seed=0)
    state = env.get_state()
    for actions in bad_actions(2, env.single_action_space.n):
        for step in (env.step, lambda actions: next_state(state, actions)):
            with pytest.raises(InputError):
                step(actions)
    assert arrays(env.get_state()) == arrays(state)


@every_game
def test_any_layout_of_integers_is_the_same_actions(env_id):
    env = make_vec(env_id, 3)
    actions = env.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    start, expected = env.get_state(), env.step(actions)[0]
    frozen = np.frombuffer(actions.tobytes(), np.int64)
    for same in (actions.astype(">i2"), actions.astype(np.uint64), actions.repeat(2)[::2], frozen, actions.tolist()):
        env.set_state(start)
        assert np.array_equal(env.step(same)[0], expected)


@every_game
@pytest.mark.parametrize("observation", ["planes", "board"])
def test_bad_observations_and_starts_are_refused(env_id, observation):
    env = make_vec(env_id, 2, observation=observation)
    observations = env.reset(seed=0)[0]
    for wrong in spoilt(observations):
        with pytest.raises(InputError):
            from_observation(wrong, env)
    for wrong in spoilt(env.get_state().board):
        with pytest.raises(InputError):
            env.reset(options={"board": wrong})


@every_game
def test_planes_that_contradict_each_other_are_refused(env_id):
    env = make(env_id)
    planes = env.reset(seed=0)[0]
    planes[:2, 0, 0] = planes[-2:, 0, 0] = 1
    with pytest.raises(InputError, match=r"contradicts itself|exactly one plane|in pairs|no link"):
        from_observation(planes[None], env)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Gomoku9", {"size": 5, "opponent": None}),
        ("Gomoku", {"size": 25, "rule": "renju"}),
        ("Puzzle8", {"rows": 2, "cols": 10}),
        ("Lianliankan", {"rows": 1, "cols": 4, "kinds": 2, "gravity": "split-vertical", "mask": "tiles"}),
        ("Lianliankan", {"rows": 32, "cols": 25, "kinds": 100, "gravity": "gather-horizontal", "border": True}),
    ],
)
def test_boards_that_no_game_reaches_are_safe(name, options):
    env, rng = make_vec(name, 1, **options), np.random.default_rng(0)
    for board in strange_boards(env.unwrapped.game, rng):
        seen = board
        if options.get("rule") == "renju":  # where only the planes can tell such a position's colour
            seen = np.stack([board == 1, board == -1, np.ones_like(board), np.zeros_like(board)])
        play_on(from_observation(seen[None], env), env, rng)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Gomoku9", {"size": 5, "illegal_action": "terminate"}),
        ("Gomoku9", {"size": 6, "rule": "renju", "max_steps": 14}),
        ("Puzzle8", {"scramble": 2, "max_steps": 5}),
        ("Lianliankan", {"rows": 4, "cols": 4, "kinds": 4, "gravity": "left", "shuffles": 1}),
        ("Lianliankan", {"rows": 2, "cols": 4, "kinds": 4, "mask": "tiles", "illegal_action": "terminate"}),
    ],
)
def test_the_checks_pass_every_real_state_unchanged(name, options):
    env, rng = make_vec(name, 16, **options), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    for _ in range(40):
        info = env.step(pick(rng, info["action_mask"] | (rng.random((16, 1)) < 0.05)))[4]
        assert arrays(pickle.loads(pickle.dumps(env.get_state()))) == arrays(env.get_state())


@every_game
def test_a_state_cannot_be_changed_behind_the_checks(env_id):
    env = make(env_id)
    env.reset(seed=0)
    state = env.get_state()
    own = state.position.board.copy()
    made = changed(state, board=own)
    own[:] = 99
    assert arrays(made) == arrays(state)
    for each in (state, made, state[0], symmetries(state)[-1].state):
        for array in (each.board, *each.position, *each.episodes):
            with pytest.raises(ValueError, match="WRITEABLE"):
                array.setflags(write=True)


@every_game
def test_a_state_made_by_hand_is_refused_or_safe(env_id):
    env, rng = make_vec(env_id, 2), np.random.default_rng(0)
    env.reset(seed=0)
    state = env.get_state()
    for name, array in (state.position._asdict() | state.episodes._asdict()).items():
        for wrong in (array[:1], array[None], array * np.nan, array.astype(str), None):
            with pytest.raises(InputError):
                changed(state, **{name: wrong})
        for value in (-(2**40), -128, -2, -1, 0, 1, 3, 127, 2000, 2**40):
            made = None
            with suppress(InputError):
                made = changed(state, **{name: np.full(array.shape, value)})
            if made is not None:
                play_on(made, env, rng)
    for game in (make("Puzzle24").game, make("Gomoku").game, make("Lianliankan").game, None):
        with pytest.raises(InputError):
            dataclasses.replace(state, game=game)


def test_a_new_board_in_a_state_brings_what_follows_from_it():
    env = make("Puzzle8")
    env.reset(seed=0)
    state = changed(env.get_state(), board=tiles("1 2 3 4 5 6 7 0 8").tolist())
    assert legal_mask(state).tolist() == [[True, False, True, True]]
    assert next_state(state, [3]).terminated.all()
    assert changed(state, board=tiles("1 2 3 4 5 6 7 8 0")).terminated.all()
