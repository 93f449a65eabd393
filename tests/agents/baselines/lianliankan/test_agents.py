import numpy as np
import pytest

import oracles
from griddojo import InputError
from griddojo.lianliankan import parse_board
from griddojo.lianliankan.gravity import GRAVITIES
from griddojo_agents import evaluate, make_agent, solve_lianliankan
from helpers import make, make_vec, tiles


@pytest.mark.parametrize("mask", ["links", "tiles"])
def test_greedy_takes_the_first_link_and_reshuffles_only_when_stuck(mask):
    env = make("LianliankanSmall", rows=4, cols=6, kinds=12, solvable=False, shuffles=9, mask=mask, observation="board")
    agent, reshuffles = make_agent("greedy", env), 0
    for seed in range(12):
        board, terminated = env.reset(seed=seed)[0], False
        while not terminated:
            links = oracles.links(board, True)
            reshuffles += not links
            for click in links[0] if links else [24]:
                assert agent.act(board, env.action_masks()) == click
                board, _, terminated, _, _ = env.step(click)
    assert reshuffles


def test_hard_deals_are_hard_but_the_solver_clears_them():
    random, greedy = evaluate("LianliankanHard-v0", ["random", "greedy"], episodes=600)
    assert 0.1 < random.success_rate < 0.3
    assert random.success_rate < greedy.success_rate < 0.5
    assert evaluate("LianliankanHard-v0", "solver", episodes=100)[0].success_rate == 1


@pytest.mark.parametrize("gravity", GRAVITIES)
@pytest.mark.parametrize(("rows", "cols", "kinds", "border"), [(4, 4, 4, False), (3, 6, 3, False), (4, 5, 10, True)])
def test_the_solver_agrees_with_exhaustive_search(gravity, rows, cols, kinds, border):
    options = {"border": border, "gravity": gravity}
    env = make_vec("Lianliankan", 25, rows=rows, cols=cols, kinds=kinds, observation="board", **options)
    for board in env.reset(seed=0)[0]:
        found = solve_lianliankan(board, **options)
        assert found.status == ("solved" if oracles.can_clear(board, border, gravity) else "unsolvable")
        for pair in found.moves:
            assert pair in oracles.links(board, border)
            board = oracles.without(board, pair, gravity)
        assert board.any() == (found.status == "unsolvable")


def test_a_search_that_runs_out_says_unknown():
    # The crossed pairs can never go, but that shows only after every way to pair the rest has been tried.
    board = make("Lianliankan", observation="board").reset(seed=0)[0]
    board = np.hstack([board, np.pad(tiles("21 22 / 22 21"), ((14, 0), (0, 0)))])
    assert solve_lianliankan(board, gravity="down", time_limit=0.05)[:2] == ("unknown", ())


def test_the_solver_reshuffles_a_deal_that_cannot_be_cleared():
    options = {"rows": 4, "cols": 4, "kinds": 8, "shuffles": 20}
    (result,) = evaluate("Lianliankan-v0", "solver", episodes=40, env_args=options)
    assert (result.success_rate, result.illegal_actions) == (1, 0)


@pytest.mark.parametrize(
    "text",
    [
        "7 . 3\n3 0 7",
        '"7","0","3"\n"3","0","7"',
        "a,.,A\nA,0,a\n",
        "My board\n\n# a remark\n猫；．；狗\n狗；０；猫  # another",
        "# . +\n+\t.\t#",
    ],
)
def test_ways_to_write_a_board(text):
    assert parse_board(text).tolist() == [[1, 0, 2], [2, 0, 1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 1\n2 2\n3 3 3", "Line 3: It has 3 cells"),
        ("a a\nb c", "1 of kind 'b'"),
        ("1,,1\n2,2,0", "Line 1"),
        ("", "no board"),
    ],
)
def test_bad_boards(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_board(text)


def test_rollout_beats_the_hint_and_shares_its_advice_among_offered_clicks():
    greedy, rollout = evaluate("LianliankanSmall-v0", ["greedy", "rollout:playouts=8"], episodes=60)
    assert rollout.success_rate > greedy.success_rate + 0.15
    assert rollout.illegal_actions == 0
    env = make("LianliankanSmall")
    observation, info = env.reset(seed=0)
    probabilities, value, line = make_agent("rollout", env).analyse(observation, info["action_mask"])
    assert (probabilities * info["action_mask"]).sum() == pytest.approx(1)
    assert (probabilities[line[0]], 0 < value <= 2) == (probabilities.max(), True)
