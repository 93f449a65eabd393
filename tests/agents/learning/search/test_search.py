"""Searches make up for a network that knows nothing."""

import numpy as np
import pytest

from griddojo import InputError
from griddojo.gomoku.notation import format_moves
from griddojo_agents import evaluate, make_agent, solve_puzzle, train
from helpers import make


@pytest.fixture
def untrained(tiny, tmp_path):
    return lambda recipe: train(recipe, tmp_path / recipe, overrides=tiny, time_limit=0)


def test_a_wide_beam_is_breadth_first_search(untrained):
    agents = ["idastar", f"{untrained('puzzle8-ppo')},beam=1000"]
    best, beam = evaluate("Puzzle8-v0", agents, episodes=10, env_args={"scramble": 11, "observation": "board"})
    assert (beam.success_rate, beam.mean_length) == (1, best.mean_length)


def test_a_beam_plans_anew_when_the_game_leaves_its_line(small_run):
    env = make("Puzzle8", scramble=8)
    agent, (observation, info) = make_agent(f"{small_run},beam=8", env), env.reset(seed=1)
    line = agent.analyse(observation, info["action_mask"]).line
    observation, *_, info = env.step(next(a for a in np.flatnonzero(info["action_mask"]) if a != line[0]))
    for _ in agent.analyse(observation, info["action_mask"]).line:
        observation, *_, info = env.step(agent.act(observation, info["action_mask"]))
    assert info["is_success"]


def test_a_beam_clears_more_boards(untrained):
    run = untrained("lianliankan-small-ppo")
    bare, beam = evaluate("LianliankanSmall-v0", [run, f"{run},beam=32"], episodes=12)
    assert beam.success_rate > bare.success_rate
    assert beam.illegal_actions == 0


@pytest.mark.parametrize(
    ("moves", "answer", "wins"), [("a1a3b1b3c1c3d1e5", "e1", True), ("a1a3b1b3c1c4d1", "e1", False)]
)
def test_the_tree_takes_a_five_and_blocks_a_four(moves, answer, wins, untrained):
    env = make("Gomoku9", size=5, opponent=None)
    observation, info = env.reset(options={"moves": moves})
    agent = make_agent(f"{untrained('gomoku9-ppo')},sims=2000", env)
    agent.considered = 25
    probabilities, value, line = agent.analyse(observation, info["action_mask"])
    assert format_moves(line[:1], 5) == answer
    assert probabilities[line[0]] > 0.9
    assert not (probabilities * (1 - info["action_mask"])).any()
    assert (value > 0.95) == wins


def test_a_boards_search_does_not_depend_on_its_batch(untrained):
    env = make("Gomoku9", opponent=None, opening=4)
    agent = make_agent(f"{untrained('gomoku9-ppo')},sims=20,temperature=1", env)
    starts = [env.reset(seed=seed) for seed in range(4)]
    planes, masks = np.stack([start[0] for start in starts]), np.stack([start[1]["action_mask"] for start in starts])
    together = agent.act_seeded(planes, masks, np.arange(4))
    assert together.tolist() == [agent.act_seeded(planes[[i]], masks[[i]], [i])[0] for i in range(4)]


def test_options_that_do_not_fit_say_why(untrained):
    run, env = untrained("gomoku9-ppo"), make("Gomoku9")
    for options, message in {"beam=4": "use sims=", "sims=-1": "sims must be", "temperature=-1": "at least 0"}.items():
        with pytest.raises(InputError, match=message):
            make_agent(f"{run},{options}", env)


def test_a_time_limit_stops_a_beam(tiny, tmp_path):
    """Left alone, this one would search 500 layers."""
    board = make("Puzzle15", observation="board").reset(seed=0)[0]
    run = train("puzzle8-ppo", tmp_path, overrides=tiny | {"env": "Puzzle15-v0"}, time_limit=0)
    found = solve_puzzle(board, f"{run},beam=65536", time_limit=0.2)
    assert (found.status, found.nodes) == ("unknown", 1)
