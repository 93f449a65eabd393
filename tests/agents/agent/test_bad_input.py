"""As `tests/envs/test_bad_input.py`, for the agents, the solvers and the SB3 adapter."""

import io

import numpy as np
import pytest

from faults import bad_actions, spoilt, strange_boards
from griddojo import InputError
from griddojo.gomoku import Gomoku
from griddojo.lianliankan import find_links
from griddojo.puzzle import is_solvable
from griddojo_agents import make_agent, make_sb3_vec_env, solve_gomoku, solve_lianliankan, solve_puzzle
from griddojo_agents.baselines.gomoku import SearchEngine
from griddojo_agents.baselines.gomoku.gomocup.brain import Brain
from griddojo_agents.baselines.gomoku.gomocup.protocol import read_lines
from helpers import make, make_vec, tiles

AGENTS = {
    "LianliankanSmall": [
        "greedy",
        "solver:nodes=50",
        "rollout:playouts=1",
        "lookahead",
        "pretrained:lianliankan-small,sims=4",
    ],
    "Puzzle8": ["random", "astar", "idastar", "quick"],
    "Gomoku9": ["threat:1", "threat:3", "threat:ms=1"],
}


@pytest.mark.parametrize(("env_id", "name"), [(env_id, name) for env_id, names in AGENTS.items() for name in names])
def test_agents_refuse_bad_observations_and_masks(env_id, name):
    env = make(env_id)
    agent, (observation, info) = make_agent(name, env), env.reset(seed=0)
    mask = info["action_mask"]
    cases = [(wrong, mask) for wrong in spoilt(observation)] + [(observation, m) for m in (*spoilt(mask), 0 * mask)]
    for case in cases:
        with pytest.raises(InputError):
            agent.act(*case)
    for masks in (None, mask, np.stack([mask] * 2)):
        with pytest.raises(InputError):
            agent.act_batch(observation[None], masks)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Gomoku9", {"size": 5}),
        ("Gomoku9", {"size": 25, "rule": "renju"}),
        ("Gomoku9", {"rule": "standard"}),
        ("LianliankanSmall", {"shuffles": 1}),
    ],
)
def test_agents_keep_to_any_mask_on_boards_that_no_game_reaches(env_id, options):
    game, rng = make(env_id, observation="board", **options).game, np.random.default_rng(0)
    for agent in (make_agent(name, game) for name in AGENTS[env_id][:3]):
        for board in strange_boards(game, rng):
            if options.get("rule") == "renju":  # whose board must show the colour by equal numbers of stones
                board.flat[np.flatnonzero(board == np.sign(board.sum()))[: abs(board.sum())]] = 0
            for mask in (np.ones(game.num_actions, bool), rng.random(game.num_actions) < 0.5):
                assert mask[agent.act(board, mask)]


def test_solvers_refuse_bad_boards():
    puzzle, pairs = tiles("1 2 3 / 4 5 6 / 7 0 8"), tiles("1 2 2 / 3 3 1")
    for solve, board in ((solve_puzzle, puzzle), (is_solvable, puzzle), (solve_lianliankan, pairs)):
        for wrong in (*spoilt(board), np.ones_like(puzzle), np.zeros((0, 0)), np.zeros((33, 2))):
            with pytest.raises(InputError):
                solve(wrong)
    for wrong in list(spoilt(pairs))[1:]:
        with pytest.raises(InputError):
            find_links(wrong)
    for wrong in ([-1], [81], [0.5], [np.nan], [4, 4], None, *({"board": b} for b in spoilt(np.zeros((9, 9), int)))):
        with pytest.raises(InputError):
            solve_gomoku(wrong, size=9)


def test_the_sb3_adapter_refuses_bad_actions():
    env = make_sb3_vec_env("Puzzle8-v0", 2, seed=0)
    env.reset()
    for actions in bad_actions(2, 4):
        with pytest.raises(InputError):
            env.step(actions)


def test_an_opponents_bad_actions_are_refused():
    class Opponent:
        act = print

        def act_batch(self, observations, masks):
            return actions

    env = make_vec("Gomoku9", 2, opponent=Opponent(), color="white")
    for actions in bad_actions(2, 81):  # noqa: B007 - the opponent reads it
        with pytest.raises(InputError):
            env.reset(seed=0)


def test_pbrain_answers_whatever_it_is_sent():
    def replies(*lines):
        text = "\n".join(["INFO timeout_turn 0", "INFO rule 4", "START 9", *lines])
        return [
            reply.split()[0] for reply in Brain(SearchEngine(), read_lines(io.BytesIO(text.encode())), "").replies()
        ][1:]

    wrong = ("TURN -1,0", "TURN 9,9", "TURN nan,1", "TURN 1.5,2", f"TURN {10**20},0", "START 26", "START -5")
    assert replies(*wrong) == ["ERROR"] * len(wrong)
    assert replies("x" * 100_000, "BOARD", *["0,0,1"] * 1000, "DONE", "RESTART") == ["UNKNOWN", "ERROR", "OK"]
    for board in strange_boards(Gomoku(size=9), np.random.default_rng(0)):
        (reply,) = replies("BOARD", *(f"{x},{y},{board[y, x] % 3}" for y, x in np.argwhere(board)), "DONE")
        assert reply == "ERROR" or not board[int(reply[2]), int(reply[0])]
