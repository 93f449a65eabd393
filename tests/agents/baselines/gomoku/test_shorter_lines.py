"""The baselines, the prover and the grades with `n_in_row` below 5, against plain exhaustive searches."""

import functools
import sys

import numpy as np
import pytest

import oracles
from griddojo import InputError
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo_agents import Judge, make_agent, solve_gomoku, text_tasks
from griddojo_agents.agent.grader import Wanted
from griddojo_agents.baselines.gomoku import Engine, EngineAgent, Limits
from griddojo_agents.baselines.gomoku.grading import appraiser
from griddojo_agents.language.stored import parse_task
from helpers import make, pick, stones

ENGINES = ["threat:2", "threat:3", "threat:4", "threat:6", "sparring:12"]


def env_of(size, n, rule="freestyle"):
    return make("Gomoku", size=size, n_in_row=n, rule=rule, opponent=None)


def positions(env, count, empty):
    """Of random games, each running and with nobody about to win."""
    rng, game = np.random.default_rng(0), env.game
    while count:
        env.reset()
        state = env.get_state()
        while not state.terminated[0] and np.count_nonzero(state.board == 0) > empty:
            state = next_state(state, pick(rng, legal_mask(state))).state
        board = state.board[0]
        free = [tuple(cell) for cell in np.argwhere(board == 0).tolist()]
        if not state.terminated[0] and not any(
            oracles.wins(board, cell, int(state.position.to_play[0]), game.rule, game.n_in_row) for cell in free
        ):
            count -= 1
            yield state


@functools.cache
def scores(cells, colour, rule, n):
    """Each move's score for the mover, by minimax."""
    board, found = np.reshape(cells, (round(len(cells) ** 0.5), -1)), {}
    for move in np.flatnonzero(board == 0).tolist():
        after = (*cells[:move], colour, *cells[move + 1 :])
        wins = oracles.wins(board, divmod(move, len(board)), colour, rule, n)
        found[move] = 1 if wins else 1 - max(scores(after, -colour, rule, n).values(), default=0.5)
    return found


def true_scores(state):
    cells, colour = tuple(state.position.board[0].tolist()), int(state.position.to_play[0])
    return scores(cells, colour, state.game.rule, state.game.n_in_row)


def move_of(agent, state):
    return agent.act(observe(state)[0], legal_mask(state)[0])


def set_up(size, n, sketch, rule="freestyle"):
    env, corner = env_of(size, n, rule), stones(sketch)
    env.reset(options={"board": np.pad(corner, [(0, size - side) for side in corner.shape]), "to_play": 1})
    return env, env.get_state()


@pytest.mark.parametrize("name", ["threat:1", "threat:5", *ENGINES])
@pytest.mark.parametrize(
    ("size", "n", "rule", "sketch", "moves"),
    [
        (3, 3, "freestyle", "OO. X.X ...", {4}),
        (3, 3, "freestyle", "O.O X.. .X.", {1}),
        (6, 4, "freestyle", "OOO. XX.X", {8}),
        (6, 4, "standard", "XX.XX. OOO...", {9}),
        (15, 4, "freestyle", "O..X .O.. .... X..O", {32}),
        (15, 4, "freestyle", "X..... ...... ...... ...OO. ...... X.....", {46, 47, 50, 51}),
    ],
    ids=["win", "block", "win first", "block before an overline", "a gap", "an open two"],
)
def test_the_baselines_take_a_win_and_stop_a_loss(name, size, n, rule, sketch, moves):
    env, state = set_up(size, n, sketch, rule)
    assert move_of(make_agent(name, env, 0), state) in moves


@pytest.mark.parametrize("name", ENGINES)
@pytest.mark.parametrize(("size", "n"), [(4, 3), (6, 4), (15, 4)])
def test_the_engines_win_a_game_that_is_won_for_black(name, size, n):
    env = make("Gomoku", size=size, n_in_row=n, opponent="threat:4", color="black")
    agent = make_agent(name, env, 0)
    for seed in range(3):
        (seen, info), is_over = env.reset(seed=seed), False
        while not is_over:
            seen, reward, is_over, _, info = env.step(agent.act(seen, info["action_mask"]))
        assert reward == 1


@pytest.mark.parametrize("rule", ["freestyle", "standard"])
@pytest.mark.parametrize(("size", "n", "empty"), [(3, 3, 8), (3, 3, 6), (4, 3, 7), (4, 4, 7)])
def test_the_engine_and_the_grades_agree_with_minimax(monkeypatch, size, n, empty, rule):
    env = env_of(size, n, rule)
    agent = make_agent("threat:4", env, 0)
    for number, state in enumerate(positions(env, 8, empty)):
        monkeypatch.setattr(appraiser, "MAX_EMPTY_CELLS", 12 * (number % 2))  # with 0, the prover answers
        true = true_scores(state)
        assert true[move_of(agent, state)] == max(true.values())
        with Judge(env.game, nodes=500) as judge:
            for move, score in true.items():
                found = judge.grader.judge(state, 0, move, Wanted.BEST_MOVES)
                assert found.loss == max(true.values()) - score if found.exact else number % 2 == 0


@pytest.mark.parametrize("rule", ["freestyle", "standard"])
@pytest.mark.parametrize("method", ["vcf", "vct"])
@pytest.mark.parametrize(("size", "n", "empty"), [(3, 3, 7), (4, 3, 14), (4, 3, 9), (4, 4, 9), (5, 4, 13)])
def test_the_prover_agrees_with_an_exhaustive_search(size, n, empty, method, rule):
    for state in positions(env_of(size, n, rule), 12, empty):
        mover, found = int(state.position.to_play[0]), solve_gomoku(state, method=method, node_limit=100_000)
        wins = oracles.ForcedWins(state.board[0], mover, rule, n_in_row=n).has(method)
        assert found.status == ("solved" if wins else "unsolvable")
        end = functools.reduce(lambda before, move: next_state(before, [move]).state, found.moves, state)
        assert end.position.winner[0] == mover * wins


def test_tasks_pay_for_the_moves_that_minimax_finds_best():
    for row in text_tasks("Gomoku9-v0", 10, size=3, n_in_row=3):
        state, best = parse_task(row["task"])
        true = true_scores(state)
        assert "Three or more" in row["prompt"][0]["content"]
        assert best == {(move,) for move, score in true.items() if score == max(true.values())}


def test_engines_that_cannot_be_told_the_length_are_refused():
    class Mine(Engine):
        pass

    with pytest.raises(InputError, match="Mine plays only five in a row"):
        EngineAgent(Mine(), env_of(6, 4), Limits(nodes=10))
    with pytest.raises(InputError, match="Gomocup protocol is only for five in a row"):
        make_agent(f"gomocup:{sys.executable}", env_of(6, 4))
