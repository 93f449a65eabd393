import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import oracles
from griddojo import InputError
from griddojo_agents import LossReward, VectorLossReward, grade
from helpers import make, make_vec, pick, tiles

SMALL = {"rows": 2, "cols": 3, "scramble": 3, "max_steps": 5, "observation": "board"}


def test_the_reward_is_minus_the_loss():
    env = LossReward(gym.make("griddojo/Puzzle8-v0"), env_weight=0.25)
    env.reset(options={"board": tiles("1 2 3 / 4 5 6 / 7 0 8")})
    steps = [env.step(action) for action in (1, 0, 1, 3)]  # illegal, away, back and home
    assert [step[1] for step in steps] == [-2.25, -2.25, -0.25, -0.25]
    assert [(step[4]["loss"], step[4]["loss_exact"]) for step in steps] == [(2, False), (2, True), (0, True), (0, True)]


@pytest.mark.filterwarnings("ignore")
def test_it_passes_gymnasiums_checks_and_is_made_again_from_its_spec():
    env = LossReward(gym.make("griddojo/Puzzle8-v0"))
    check_env(env, skip_render_check=True)
    assert isinstance(gym.make(env.spec), LossReward)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_a_batch_pays_for_each_move_and_not_for_resets(mode):
    env, rng = VectorLossReward(make_vec("Puzzle8", 8, autoreset_mode=mode, **SMALL)), np.random.default_rng(0)
    distances, ended, endings = oracles.puzzle_distances(2, 3), np.zeros(8, bool), np.zeros(2, int)
    boards, _ = env.reset(seed=0)
    for _ in range(30):
        actions, expected = rng.integers(4, size=8), []
        for board, action in zip(map(tuple, boards.reshape(8, 6).tolist()), actions, strict=True):
            after = oracles.slide(board, action, 2, 3)
            expected.append(distances[board] - 1 - distances[after] if after else -2)
        boards, rewards, terminated, truncated, info = env.step(actions)
        assert (rewards == np.where(ended & (mode == "NextStep"), 0, expected)).all()
        assert (rewards == -info["loss"]).all()
        ended, endings = terminated | truncated, endings + np.sum([terminated, truncated], axis=1)
        if mode == "Disabled" and ended.any():
            boards, _ = env.reset(options={"reset_mask": ended})
    assert endings.all()


class Twice(gym.Wrapper):
    """It plays the opposite move, and then once more."""

    def step(self, action):
        self.env.step(action ^ 1)
        return self.env.step(action ^ 1)


def test_the_actions_that_reach_the_game_are_graded():
    env = LossReward(Twice(gym.make("griddojo/Puzzle8-v0")))
    env.reset(options={"board": tiles("1 2 3 / 4 5 6 / 0 7 8")})
    assert [env.step(action)[1] for action in (1, 0, 2)] == [-4, 0, 0]  # up, down and right
    assert "step" not in vars(env.unwrapped)


def test_a_reward_that_would_pay_most_for_never_moving_is_refused():
    with pytest.raises(InputError, match="never moving"):
        LossReward(make("LianliankanSmall", mask="tiles"))
    assert LossReward(make("LianliankanSmall", mask="tiles"), env_weight=1).judge.game.mask == "tiles"


def test_only_the_agents_stones_are_graded():
    env, rng = LossReward(make("Gomoku9", color="white"), nodes=200), np.random.default_rng(0)
    env.reset(seed=0)
    total, is_over = 0, False
    while not is_over:
        state, action = env.unwrapped.get_state(), pick(rng, env.action_masks())
        _, reward, is_over, _, _ = env.step(action)
        assert state.position.to_play[0] == -1
        assert reward == -grade(state, [action], nodes=200).loss[0]
        total += reward
    assert total < 0


def test_the_wrong_kind_of_env_is_refused():
    with pytest.raises(InputError, match="VectorLossReward"):
        LossReward(make_vec("Puzzle8", 2))
    with pytest.raises(InputError, match="LossReward"):
        VectorLossReward(make("Puzzle8"))
    with pytest.raises(InputError, match="griddojo env"):
        VectorLossReward(make_vec("Puzzle8", 2, vectorization_mode="sync"))
