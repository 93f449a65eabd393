import gymnasium as gym
import numpy as np
import pytest

import oracles
from griddojo import InputError
from griddojo.gomoku import Gomoku, aec_env, from_observation
from helpers import make, pick


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_in_row": 6}, "n_in_row must be a whole number from 3 to 5"),
        ({"n_in_row": 2}, "n_in_row must be a whole number from 3 to 5"),
        ({"size": 3}, "from 5 to 25, not 3.* give n_in_row=3"),
        ({"size": 3, "n_in_row": 4}, "from 4 to 25, not 3"),
        ({"n_in_row": 4, "rule": "renju"}, "Renju is only for five in a row"),
        ({"n_in_row": 4, "opening": 5}, "from 0 to 4"),
        ({"n_in_row": 3, "opening": 3}, "from 0 to 2"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        make("Gomoku9", **options)


@pytest.mark.parametrize("observation", ["planes", "board", "pixels"])
@pytest.mark.parametrize(("size", "n"), [(3, 3), (4, 4), (6, 4)])
def test_a_batch_with_openings_and_an_opponent_ends_at_the_first_line(size, n, observation):
    options = {"size": size, "n_in_row": n, "opening": 2 * n - 4, "observation": observation}
    envs = gym.make_vec("griddojo/Gomoku9-v0", num_envs=8, opponent="random", **options)
    rng, winners, info = np.random.default_rng(0), set(), envs.reset(seed=0)[1]
    for _ in range(40):
        seen, _, _, _, info = envs.step(np.array([pick(rng, m) if m.any() else 0 for m in info["action_mask"]]))
        boards = envs.unwrapped.get_state().board
        for board, winner in zip(boards, info["winner"].tolist(), strict=True):
            cells = map(tuple, np.argwhere(board).tolist())
            assert {board[c] for c in cells if oracles.wins(board, c, board[c], "freestyle", n)} == {winner} - {0}
            winners.add(winner)
        if observation == "planes":
            assert np.array_equal(from_observation(seen, envs).board, boards)
    assert winners >= {1, -1}


def test_the_levels_of_three_in_a_row_have_the_longest_opening_that_fits():
    env = make("Gomoku9", size=3, n_in_row=3, num_levels=50, opponent=None, observation="board")
    boards = np.array([env.reset(seed=seed)[0] for seed in range(30)])
    assert set(np.count_nonzero(boards, axis=(1, 2))) == {2}
    assert boards.any(axis=0).all()


def test_pettingzoo_plays_noughts_and_crosses():
    env = aec_env(size=3, n_in_row=3)
    env.reset(seed=0)
    for action in (0, 1, 4, 2, 8):
        env.step(action)
    assert env.rewards == {"player_0": 1, "player_1": -1}


def test_a_state_of_another_length_is_another_game():
    assert not Gomoku(size=6, n_in_row=4).plays_like(Gomoku(size=6))
    assert Gomoku(size=6, n_in_row=5).plays_like(Gomoku(size=6))


@pytest.mark.parametrize(
    ("n", "rule", "language", "parts"),
    [
        (5, "standard", "en", ["playing Gomoku on", "Exactly five stones", "Six or more do not"]),
        (4, "freestyle", "en", ["playing four in a row on", "Four or more stones"]),
        (3, "standard", "en", ["Exactly three stones", "Four or more do not"]),
        (5, "standard", "zh", ["下五子棋", "恰好五子", "六子及以上"]),
        (4, "standard", "zh", ["恰好四子", "五子及以上"]),
        (3, "freestyle", "zh", ["三子或更多"]),
    ],
)
def test_a_language_model_is_told_the_length(n, rule, language, parts):
    text = Gomoku(size=6, rule=rule, n_in_row=n).text_rules(language).rules()
    assert [part for part in parts if part not in text] == []
