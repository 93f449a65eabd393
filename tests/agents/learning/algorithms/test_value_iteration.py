import itertools

import numpy as np
import pytest

from griddojo.core.planning import from_observation, legal_mask
from griddojo.gomoku import Gomoku
from griddojo.puzzle import Puzzle, is_solvable
from griddojo_agents import make_agent, train
from griddojo_agents.learning.algorithms.value_iteration import look_ahead
from griddojo_agents.learning.policy import Policy
from helpers import make

CURVES = False


def advice_for(game, board, value, discount):
    policy = Policy(lambda boards, masks: (None, 0.1 * value(boards)), game, reward_scale=0.1, discount=discount)
    state = from_observation([board], game)
    return look_ahead(policy, 2, state, legal_mask(state), np.zeros(1, np.uint64))


def test_a_board_is_worth_its_best_move_and_the_goal_nothing_more():
    game = Puzzle(rows=2, cols=3, observation="board")
    # The blank can go up, left or right, which solves it. The made-up value is minus the blank's cell, less 1.
    advice = advice_for(game, [[1, 2, 3], [4, 0, 5]], lambda boards: -1.0 - boards.reshape(-1, 6).argmin(axis=1), 0.5)
    weights = np.exp(np.array([-1 - 0.5 * 2, -np.inf, -1 - 0.5 * 4, -1]) / 2)
    assert advice.values == pytest.approx([-1])
    assert advice.probabilities[0] == pytest.approx(weights / weights.sum())


def test_with_an_opponent_a_childs_value_counts_against_the_move():
    game = Gomoku(size=5, observation="board")
    advice = advice_for(game, np.zeros((5, 5), int), lambda boards: 0.4 * boards[:, 2, 2], 0.5)
    assert (advice.values[0], advice.probabilities.argmax()) == (pytest.approx(0.2), 12)


@pytest.mark.slow
def test_it_learns_the_distances_of_a_small_puzzle(tmp_path):
    changes = {"env_args.rows": 2, "env_args.cols": 3, "train_args": {"max_steps": 4}, "imitation.steps": 0}
    sizes = {"value_iteration.episodes": 128, "value_iteration.batch": 128, "value_iteration.buffer": 1000}
    run = train(
        "puzzle24-value-iteration",
        tmp_path / "run",
        overrides=changes | sizes | {"steps": 150_000, "validation.beam": 0},
    )
    env = make("Puzzle8", rows=2, cols=3, observation="board")
    boards = np.array([b for b in np.reshape([*itertools.permutations(range(6))], (-1, 2, 3)) if is_solvable(b)])
    asked = boards, legal_mask(from_observation(boards, env)), np.zeros(len(boards))
    learnt, exact = (
        make_agent(name, env).advise(*asked).values for name in (f"{run},checkpoint=latest,beam=0", "astar")
    )
    assert np.abs(learnt - exact).mean() < 1 < exact.std()
