import copy
import itertools
import json

import numpy as np
import pytest

import oracles
from griddojo.core.jit import kernel
from griddojo.gomoku import format_moves, parse_moves
from griddojo.gomoku.rules import RULES
from griddojo_agents import evaluate, make_agent, solve_gomoku
from griddojo_agents.baselines.gomoku import board as engine_board
from griddojo_agents.baselines.gomoku import evaluation
from griddojo_agents.baselines.gomoku.engine import new_memory
from griddojo_agents.baselines.gomoku.patterns import FIVE, THREAT_SHIFT
from griddojo_agents.baselines.gomoku.solving import Prover
from helpers import DATA, make, pick, stones

LEVELS = [f"threat:{level}" for level in range(1, 6)]
PLAYERS = [*LEVELS, "threat:ms=0", "threat:ms=5"]
STORED_GAMES = DATA / "level_games.json"

place, take_back, score = (kernel(f) for f in (engine_board.place_stone, engine_board.take_back, evaluation.evaluate))
is_banned = kernel(engine_board.is_banned)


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
def test_the_engines_board_follows_the_rules_move_by_move(rule, size):
    m, fresh, rng = new_memory(size, RULES.index(rule)), new_memory(size, RULES.index(rule)), np.random.default_rng(1)
    board, colour, earlier = np.zeros((size, size), np.int8), 1, []
    engine_board.load(m, board.ravel(), colour)

    def facts(memory):
        arrays = (memory["info"], memory["shapes"], memory["lines"], memory["tally"][memory["height"]])
        return [array.tobytes() for array in arrays], memory["hash"], score(memory)

    for row, col in size - 1 - rng.permutation(list(np.ndindex(7, 7))):
        if any(oracles.wins(board, (row, col), colour, each) for each in (rule, "standard")):
            continue
        earlier.append(facts(m))
        place(m, row * engine_board.STRIDE + col)
        board[row, col], colour = colour, -colour
        engine_board.load(fresh, board.ravel(), colour)
        assert facts(m) == facts(fresh)
        for r, c in np.argwhere(board[-7:, -7:] == 0) + size - 7:
            cell = r * engine_board.STRIDE + c
            assert (m["info"][:, cell] >> THREAT_SHIFT == FIVE).tolist() == [
                oracles.wins(board, (r, c), each, rule) for each in (1, -1)
            ]
            assert is_banned(m, 0, cell) == (rule == "renju" and oracles.forbidden(board, (r, c)))
    while earlier:
        take_back(m)
        assert facts(m) == earlier.pop()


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


@pytest.mark.parametrize("name", LEVELS)
def test_play_varies_with_the_seed(name):
    assert len({self_play(name, 15, "freestyle", seed, plies=6) for seed in range(5)}) >= 4


@pytest.mark.parametrize(("size", "rule"), [(5, "freestyle"), (6, "renju"), (9, "standard"), (25, "renju")])
@pytest.mark.parametrize("name", ["threat:1", "threat:3"])
def test_whole_games_on_every_kind_of_board_are_legal(name, size, rule):
    assert len(parse_moves(self_play(name, size, rule, 0, plies=size * size), size)) >= 9


def test_the_levels_play_their_stored_games():
    for game in json.loads(STORED_GAMES.read_text()):
        assert self_play(game["agent"], game["size"], game["rule"], game["seed"], 24) == game["moves"], game


@pytest.mark.parametrize(("lower", "higher"), list(itertools.pairwise(["random", *LEVELS[:4]])))
def test_each_level_beats_the_one_below(lower, higher):
    assert evaluate("Gomoku15-v0", higher, episodes=100, env_args={"opponent": lower})[0].success_rate >= 0.6


def test_a_searching_opponent_survives_a_copy():
    env = make("Gomoku9", opponent="threat:3", color="white")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    assert np.array_equal(twin.step(0)[0], env.step(0)[0])


def assert_wins(start, line, size, rule, *, by_fours):
    env = make("Gomoku", size=size, rule=rule, opponent=None, illegal_action="raise")
    attacker = env.reset(options=start)[1]["to_play"]
    for ply, action in enumerate(line):
        if by_fours and ply % 2:
            board = env.get_state().board[0]
            near = [a for a in np.flatnonzero(board == 0) if abs(a // size - line[ply - 1] // size) < 5]
            assert any(oracles.wins(board, divmod(a, size), attacker, rule) for a in near)
        info = env.step(action)[4]
    assert info["winner"] == attacker


def has_vcf(board, colour, rule):
    def points(board, side):
        return [cell for cell in map(tuple, np.argwhere(board == 0)) if oracles.wins(board, cell, side, rule)]

    def banned(board, cell, side):
        return rule == "renju" and side == 1 and oracles.forbidden(board, cell)

    if points(board, colour):
        return True
    for cell in map(tuple, np.argwhere(board == 0)):
        after = board.copy()
        after[cell] = colour
        if (threats := points(after, colour)) and not points(after, -colour) and not banned(board, cell, colour):
            if len(threats) > 1 or banned(after, threats[0], -colour):
                return True
            after[threats[0]] = -colour
            if has_vcf(after, colour, rule):
                return True
    return False


@pytest.mark.parametrize("rule", RULES)
def test_vcf_agrees_with_a_plain_search(rule):
    prover, answers = Prover(6, rule), []
    for _, _, board, colour in itertools.islice(random_positions(rule, 6, 12), 0, None, 7):
        found = prover.solve(start := {"board": board, "to_play": colour}, "vcf", None)
        answers.append(has_vcf(board, colour, rule))
        assert found.status == ("solved" if answers[-1] else "unsolvable")
        if found.moves:
            assert_wins(start, found.moves, 6, rule, by_fours=True)
    assert 3 < sum(answers) < len(answers) - 3


def test_vcf_agrees_with_the_reference(reference):
    prover = Prover(15, "freestyle")
    for case in reference.cases("gomoku/vcf_freestyle.jsonl"):
        found = prover.solve(case["position"], "vcf", 600)
        assert found.status == ("solved" if case["vcf"] else "unsolvable"), case["id"]
        if found.moves:
            assert_wins({"moves": case["position"]}, found.moves, 15, "freestyle", by_fours=len(found.moves) < 12)


def test_renju_wins_from_the_reference(reference):
    prover = Prover(15, "renju")
    for case in reference.cases("gomoku/renju_wins.jsonl"):
        found = prover.solve(start := {"board": stones(case["rows"]), "to_play": case["attacker"]}, "vct", 600)
        assert found.status == "solved", case["name"]
        assert_wins(start, found.moves, 15, "renju", by_fours=False)


def test_two_threes_win_by_threats_but_not_by_fours():
    position = "h8a1i8a15j9o1j10o15"
    assert solve_gomoku(position).status == "unsolvable"
    found = solve_gomoku(position, method="vct", time_limit=600)
    assert_wins({"moves": position}, found.moves, 15, "freestyle", by_fours=False)
    assert solve_gomoku("h8i9", method="vct").status == "unsolvable"


def test_a_claimed_win_by_threats_beats_a_strong_defence():
    env, prover, claims = make("Gomoku15", opponent=None), Prover(15, "freestyle"), 0
    defender = make_agent("threat:4", env, seed=0)
    for seed in range(8):
        moves = parse_moves(self_play("threat:1", 15, "freestyle", seed, plies=10), 15)
        if prover.solve(moves, "vct", 0.5).status == "solved":
            claims += 1
            info = env.reset(options={"moves": moves})[1]
            while not info["winner"]:
                moves.append(prover.solve(moves, "vct", 600).moves[0])
                observation, _, _, _, info = env.step(moves[-1])
                if not info["winner"]:
                    moves.append(defender.act(observation, info["action_mask"]))
                    info = env.step(moves[-1])[4]
            assert info["winner"] == 1
    assert claims
