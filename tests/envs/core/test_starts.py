"""Levels, given boards, and scrambles of varied length."""

import pickle
import zlib

import numpy as np
import pytest

from griddojo import InputError
from griddojo.core.planning import legal_mask, next_state
from helpers import ONE_ID_EACH, make, make_vec, pick, tiles

BOARDS = ["1 2 3 / 4 5 6 / 0 7 8", "1 2 3 / 0 5 6 / 4 7 8", "1 2 0 / 4 5 3 / 7 8 6"]


def starts(env_id, seed=0, count=64, **options):
    return {row.tobytes() for row in make_vec(env_id, count, **options).reset(seed=seed)[0]}


@pytest.mark.parametrize("env_id", ONE_ID_EACH)
def test_a_level_is_the_same_start_under_any_seed(env_id):
    levels = [starts(env_id, seed=100 * level, count=8, num_levels=1, start_level=level) for level in range(4)]
    assert [len(each) for each in levels] == [1] * 4
    assert starts(env_id, num_levels=4) == set().union(*levels)
    assert starts(env_id, seed=99, num_levels=2, start_level=2) == levels[2] | levels[3]
    assert len(starts(env_id, num_levels=4)) == 4


@pytest.mark.parametrize(
    ("name", "checksums"),
    [
        ("Puzzle8", [794176253, 2567522526]),
        ("LianliankanSmall", [3062045892, 3825879411]),
        ("Gomoku9", [3942685332, 584794192]),
    ],
)
def test_the_levels_never_change(name, checksums):
    assert [zlib.crc32(make(name, num_levels=1, start_level=n).reset()[0]) for n in (0, 10**12)] == checksums


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("options", [{"num_levels": 3}, {"boards": BOARDS}])
def test_autoresets_draw_evenly_from_the_fixed_starts(options, mode):
    env = make_vec("Puzzle8", 50, autoreset_mode=mode, max_steps=1, observation="board", **options)
    env.reset(seed=0)
    seen = []
    for _ in range(12):
        observations = env.step(env.action_masks().argmax(axis=1))[0]
        seen.append(observations[env.get_state().episodes.steps == 0])
    boards, counts = np.unique(np.concatenate(seen), axis=0, return_counts=True)
    assert {board.tobytes() for board in boards} == starts("Puzzle8", observation="board", **options)
    assert len(counts) == 3
    assert counts.min() > 0.25 * counts.sum()


def test_a_state_or_a_copy_goes_on_to_the_same_levels():
    env, other = (make_vec("LianliankanSmall", 4, num_levels=50, max_steps=2) for _ in range(2))
    env.reset(seed=0)
    other.set_state(env.get_state())
    copied, rng = pickle.loads(pickle.dumps(env)), np.random.default_rng(0)
    for _ in range(8):
        actions = pick(rng, env.action_masks())
        expected = env.step(actions)[0]
        assert np.array_equal(other.step(actions)[0], expected)
        assert np.array_equal(copied.step(actions)[0], expected)


def test_boards_come_from_a_list_or_a_file_and_a_given_start_overrides_them(tmp_path):
    (path := tmp_path / "boards.txt").write_text("\n".join(BOARDS))
    expected = {tiles(board).tobytes() for board in BOARDS}
    for boards in (path, str(path), BOARDS, np.array([tiles(board) for board in BOARDS])):
        assert starts("Puzzle8", boards=boards, observation="board") == expected
    env, own = make("Puzzle8", boards=path, observation="board"), tiles("1 2 3 / 4 5 6 / 7 0 8")
    assert np.array_equal(env.reset(options={"board": own})[0], own)
    path.unlink()
    env.set_difficulty(scramble=3)
    assert env.reset()[0].tobytes() in expected


def test_on_a_given_gomoku_board_the_agent_is_to_move_unless_it_has_a_colour():
    env = make_vec("Gomoku9", 16, boards=["e5", "e5e6"])
    env.reset(seed=0)
    assert set(np.count_nonzero(env.get_state().position.board, axis=1)) == {1, 2}
    env = make("Gomoku9", boards=["e5"], color="black")
    assert env.reset(seed=0)[1]["to_play"] == 1
    with pytest.raises(InputError, match="first move ends the game"):
        make("Gomoku9", boards=["a1a9b1b9c1c9d1d9"], color="white").reset(seed=0)


def test_a_curriculum_can_change_the_fixed_starts():
    env = make_vec("Puzzle8", 32, num_levels=1)
    for setting, count in (({"num_levels": 2}, 2), ({"num_levels": None, "boards": BOARDS}, 3), ({"boards": None}, 32)):
        env.set_difficulty(**setting)
        assert len(np.unique(env.reset(seed=0)[0], axis=0)) == count


def test_a_refused_setting_changes_nothing():
    env = make_vec("Gomoku9", 8, num_levels=1)
    with pytest.raises(InputError, match="nobody"):
        env.set_difficulty(num_levels=100, opponent="nobody")
    assert len(np.unique(env.reset(seed=0)[0], axis=0)) == 1


def test_a_scramble_range_includes_both_ends():
    env = make_vec("Puzzle15", 200, scramble=[1, 3])
    env.reset(seed=0)
    assert set(env.get_state().position.distance) == {1, 2, 3}  # such short walks have no short cut
    env.set_difficulty(scramble=(1, 1))
    env.reset()
    state = env.get_state()
    boards, actions = np.nonzero(legal_mask(state))
    assert next_state(state[boards], actions).terminated.sum() == 200
    assert starts("Puzzle15", scramble=(9, 9)) == starts("Puzzle15", scramble=9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_levels": 0}, "num_levels must be a whole number from 1"),
        ({"num_levels": 5, "start_level": -1}, "start_level must be"),
        ({"start_level": 5}, "needs num_levels"),
        ({"num_levels": 5, "boards": BOARDS}, "Give one of them"),
        ({"boards": []}, "at least one board"),
        ({"boards": [{}]}, "Board 1: .* no start"),
        ({"boards": [BOARDS[0], {"bord": 1}]}, "Board 2: Unknown reset option"),
        ({"boards": ["2 1 3 / 4 5 6 / 7 8 0"]}, "Board 1: .*unsolvable"),
        ({"boards": "missing.txt"}, "missing.txt"),
        ({"scramble": (5, 2)}, r"Did you mean \(2, 5\)"),
        ({"scramble": (0, 2)}, "scramble must be"),
        ({"scramble": (1, 2, 3)}, r"\(LOW, HIGH\)"),
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
    ],
)
def test_bad_starts_are_refused_when_the_env_is_made(options, message):
    with pytest.raises(InputError, match=message):
        make_vec("Puzzle8", 2, **options)
