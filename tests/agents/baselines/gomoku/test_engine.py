import copy
import itertools
import json

import numpy as np
import pytest

import oracles
from griddojo.core.jit import kernel
from griddojo.gomoku import format_moves, parse_moves
from griddojo.gomoku.rules import RULES
from griddojo_agents import evaluate, make_agent
from griddojo_agents.baselines.gomoku import EngineAgent, Limits, SearchEngine
from griddojo_agents.baselines.gomoku.evaluation import evaluator
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights
from griddojo_agents.baselines.gomoku.position import board as engine_board
from griddojo_agents.baselines.gomoku.position.patterns import FIVE, THREAT_SHIFT
from griddojo_agents.baselines.gomoku.position.workspace import STRIDE, new_workspace
from helpers import DATA, make, pick

LEVELS = [f"threat:{level}" for level in range(1, 6)]
PLAYERS = [*LEVELS, "threat:ms=0", "threat:ms=5", "threat:ms=5,threads=2"]


@kernel
def place(w, e, cell):
    engine_board.place_stone(w, cell)
    evaluator.after_move(e, w)


@kernel
def take_back(w, e):
    engine_board.take_back(w)
    evaluator.after_undo(e, w)


@kernel
def load(w, e, board, colour):
    engine_board.load(w, board, colour)
    evaluator.start(e, w)


@kernel
def judged(w, e, cell):
    return evaluator.value(e, w), evaluator.policy(e, w, cell)


def searcher(name, size, rule):
    return new_workspace(size, RULES.index(rule)), evaluator.new_evaluator(shipped_weights(name), RULES.index(rule))[0]


is_forbidden_to = kernel(engine_board.is_forbidden_to)


def random_positions(rule, size, games):
    """Each running position of some random games, as (env, observation, board, colour)."""
    env, rng = make("Gomoku", size=size, rule=rule, opponent=None), np.random.default_rng(0)
    for _ in range(games):
        (observation, info), terminated = env.reset(), False
        while not terminated:
            yield env, observation, env.get_state().board[0], info["to_play"]
            observation, _, terminated, _, info = env.step(pick(rng, info["action_mask"]))


def fives(board, mask, colour, rule):
    return {a for a in np.flatnonzero(mask) if oracles.wins(board, divmod(a, len(board)), colour, rule)}


def self_play(name, size, rule, seed, plies=60):
    env, moves = make("Gomoku", size=size, rule=rule, opponent=None, illegal_action="raise"), []
    agent, (observation, _), terminated = make_agent(name, env, seed=seed), env.reset(), False
    while not terminated and len(moves) < plies:
        moves.append(agent.act(observation, env.action_masks()))
        observation, _, terminated, _, _ = env.step(moves[-1])
    return format_moves(moves, size)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("size", [7, 25])
@pytest.mark.parametrize("name", ["classic", "network"])
def test_the_engines_board_and_its_value_follow_the_rules_move_by_move(rule, size, name):
    ((w, e), fresh), rng = (searcher(name, size, rule) for _ in range(2)), np.random.default_rng(1)
    board, colour, earlier = np.zeros((size, size), np.int8), 1, []
    load(w, e, board.ravel(), colour)

    def facts(workspace, its_evaluator):
        arrays = (
            workspace["info"],
            workspace["shapes"],
            workspace["lines"],
            workspace["threat_counts"][workspace["height"]],
        )
        return [array.tobytes() for array in arrays], workspace["hash"], judged(workspace, its_evaluator, 0)[0]

    for row, col in size - 1 - rng.permutation(list(np.ndindex(7, 7))):
        if any(oracles.wins(board, (row, col), colour, each) for each in (rule, "standard")):
            continue
        earlier.append(facts(w, e))
        place(w, e, row * STRIDE + col)
        board[row, col], colour = colour, -colour
        load(*fresh, board.ravel(), colour)
        assert facts(w, e) == facts(*fresh)
        for r, c in np.argwhere(board[-7:, -7:] == 0) + size - 7:
            cell = r * STRIDE + c
            assert (w["info"][:, cell] >> THREAT_SHIFT == FIVE).tolist() == [
                oracles.wins(board, (r, c), each, rule) for each in (1, -1)
            ]
            assert is_forbidden_to(w, 0, cell) == (rule == "renju" and oracles.forbidden(board, (r, c)))
    while earlier:
        take_back(w, e)
        assert facts(w, e) == earlier.pop()


@pytest.mark.parametrize("rule", RULES)
def test_the_network_judges_all_eight_orientations_alike(rule):
    (w, e), board = searcher("network", 15, rule), np.zeros(225, np.int8)
    moves = parse_moves(self_play("threat:2", 15, rule, 0, plies=12), 15)
    board[moves[:-1:2]], board[moves[1:-1:2]], board[moves[-1]], found = 1, -1, 2, set()
    for turns, is_mirrored in itertools.product(range(4), (False, True)):
        turned = np.rot90(board.reshape(15, 15).T if is_mirrored else board.reshape(15, 15), turns)
        ((row, col),) = np.argwhere(turned == 2)
        load(w, e, (turned * (turned != 2)).ravel(), -1)
        found.add(judged(w, e, row * STRIDE + col))
    assert len(found) == 1


@pytest.mark.parametrize("rule", ["freestyle", "renju"])
def test_the_network_beats_the_frozen_evaluator_with_half_the_nodes(rule):
    env = make("Gomoku15", rule=rule, opponent=None)
    new, old = (
        EngineAgent(SearchEngine(weights=shipped_weights(name)), env, Limits(nodes=nodes))
        for name, nodes in (("network", 300), ("classic", 600))
    )
    assert evaluate("Gomoku15-v0", new, episodes=200, env_args={"opponent": old, "rule": rule})[0].score > 0.5


@pytest.mark.parametrize("rule", RULES)
def test_every_level_takes_a_win_and_blocks_a_four(rule):
    agents, checked = [], 0
    for env, observation, board, colour in random_positions(rule, 8, 10):
        agents, mask = agents or [make_agent(name, env, seed=0) for name in PLAYERS], env.action_masks()
        if wanted := fives(board, mask, colour, rule) or fives(board, mask, -colour, rule):
            checked += 1
            assert all(agent.act(observation, mask) in wanted for agent in agents)
    assert checked > 30


@pytest.mark.parametrize("name", PLAYERS)
def test_the_four_that_an_engine_once_missed(name):
    env = make("Gomoku15", opponent=None)
    observation, _ = env.reset(options={"moves": "h8h7i7g9h6g5g7i6g8f8f6e5f5j10i10i11k9h10j12l10"})
    board, mask = env.get_state().board[0], env.action_masks()
    assert make_agent(name, env).act(observation, mask) in fives(board, mask, -1, "freestyle")


@pytest.mark.parametrize("name", PLAYERS[1:])
@pytest.mark.parametrize("moves", ["e5a1f5b1g5c1h5d1", "f5a1g5b1h5c1i5d1", "f5a1g5b1h5c1i5a9"])
def test_a_five_is_a_win_whatever_the_other_side_threatens(name, moves):
    observation, info = (env := make("Gomoku9", opponent=None)).reset(options={"moves": moves})
    analysis = make_agent(name, env).analyse(observation, info["action_mask"])
    assert (analysis.value, len(analysis.line)) == (1, 1)


@pytest.mark.parametrize("name", LEVELS)
def test_play_varies_with_the_seed(name):
    assert len({self_play(name, 15, "freestyle", seed, plies=6) for seed in range(5)}) >= 4


@pytest.mark.parametrize(("size", "rule"), [(5, "freestyle"), (6, "renju"), (9, "standard"), (25, "renju")])
@pytest.mark.parametrize("name", ["threat:1", "threat:3"])
def test_whole_games_on_every_kind_of_board_are_legal(name, size, rule):
    assert len(parse_moves(self_play(name, size, rule, 0, plies=size * size), size)) >= 9


@pytest.mark.parametrize(
    ("file", "plies"), [("level_games.json", 24), pytest.param("level_6_games.json", 12, marks=pytest.mark.slow)]
)
def test_the_levels_play_their_stored_games(file, plies):
    for game in json.loads((DATA / file).read_text()):
        assert self_play(game["agent"], game["size"], game["rule"], game["seed"], plies) == game["moves"], game


@pytest.mark.parametrize(("lower", "higher"), list(itertools.pairwise(["random", *LEVELS[:4]])))
def test_each_level_beats_the_one_below(lower, higher):
    assert evaluate("Gomoku15-v0", higher, episodes=100, env_args={"opponent": lower})[0].success_rate >= 0.6


def test_a_searching_opponent_survives_a_copy():
    env = make("Gomoku9", opponent="threat:3", color="white")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    assert np.array_equal(twin.step(0)[0], env.step(0)[0])
