import functools

import numpy as np
import pytest

import oracles
from checks.proofs import answers, random_board, random_position, sketch
from griddojo import InputError
from griddojo.gomoku import format_moves, observe
from griddojo.gomoku.rules import RULES
from griddojo_agents import make_agent, solve_gomoku
from griddojo_agents.baselines.gomoku import Prover
from griddojo_agents.baselines.gomoku.position.board import load
from griddojo_agents.baselines.gomoku.position.workspace import STRIDE, UNLIMITED, new_workspace
from griddojo_agents.baselines.gomoku.prover import plans
from griddojo_agents.baselines.gomoku.prover import prover as prover_module
from griddojo_agents.baselines.gomoku.prover.tables import new_tables
from griddojo_agents.baselines.gomoku.prover.vcf import EVERY_FOUR, mark_zone, wins_by_fours
from helpers import make, make_vec, stones

FOUL_TRAP = "e6d8e7g8d9a1c10o1f9o15f10h15g7a15h6o8c8"
MANY_FOURS = """
143 127 144 142 157 129 158 128 130 172 156 159 125 141 155 154 139 171 153 111 145 146 170 140 168 167 138
123 198 183 184 212 152 200 100 115 124 110 136 120 151 166 121 137 94 116 93 95 109 79 63 77 80 101 131
"""  # White wins in three, by `scripts/checks/short_wins.py`
SEEDS = (0, 1, 8, 9, 14, 19, 22, 1095)  # of positions that the oracle settles quickly

#: Renju boards with White to move, and whether it has a VCF and a VCT.
CASES = {
    "the block is forbidden": ("XXX.XX OOXOOX XXOOXX OOXOXO XXO.XX .OXXOO", (True, True)),
    "and Black has no other move": ("XXX.XX OOXOOX XXOOXX OOXOXO XXO.XX OOXXOO", (False, False)),
    "a short trap": ("O.XO.X. ....OOX ..OXOX. XXX.XX. X...OO. OXXO.XO X.XO.X.", (False, True)),
    "a longer trap": ("....XO. X..XXX. X.OX.X. XX..X.X OOOXOO. .XO...O O.XOOX.", (False, True)),
    "a trap in the open": ("X.X...X .X..XX. OO..... XX..X.. ..X.X.. ..XO... X.X..X.", (False, True)),
}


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


@pytest.fixture(scope="module")
def provers():
    return functools.cache(Prover)


@functools.cache
def oracle_for(text, colour, rule):
    return oracles.ForcedWins(stones(text), colour, rule)


def assert_agrees(prover, board, colour, rule):
    """With exhaustive search, in all eight orientations. Returns whether there is a VCF, and a VCT."""
    oracle = oracle_for(sketch(board), colour, rule)
    for method in prover_module.METHODS:
        assert answers(prover, board, colour, method) == {"solved" if oracle.has(method) else "unsolvable"}, method
        if moves := prover.solve(start := {"board": board, "to_play": colour}, method, 600).moves:
            assert_wins(start, moves, len(board), rule, by_fours=method == "vcf")
    return oracle.has("vcf"), oracle.has("vct")


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("plan", [plans.COMPLETE["vct"], ((plans.ALL_THREATS,),)], ids=["shipped", "last"])
def test_answers_agree_with_exhaustive_search(provers, rule, plan, monkeypatch):
    """The other searches find nearly all wins, so the last one, which says that there is none, is also tested alone."""
    monkeypatch.setitem(plans.COMPLETE, "vct", plan)
    positions = map(random_position, SEEDS)
    found = [assert_agrees(provers(len(board), rule), board, colour, rule) for board, colour in positions]
    assert set(found) == {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize(("text", "wins"), CASES.values(), ids=CASES)
def test_whites_wins_by_forbidden_cells(provers, text, wins):
    assert assert_agrees(provers(len(board := stones(text)), "renju"), board, -1, "renju") == wins


def test_a_threat_may_rest_on_a_block_that_is_forbidden(provers):
    found = provers(15, "renju").solve(FOUL_TRAP, "vct", 600)
    assert format_moves(found.moves[:1], 15) == "h8"
    assert_wins({"moves": FOUL_TRAP}, found.moves, 15, "renju", by_fours=False)
    assert provers(15, "renju").solve(FOUL_TRAP, "vcf").status == "unsolvable"


@pytest.mark.parametrize(("colour", "status"), [(1, "unsolvable"), (-1, "solved")])
def test_the_colour_is_given_and_never_counted(colour, status):
    """The only win is by two fours, which Black may not make. The mover has far more stones."""
    board = colour * np.pad(stones("OXXX..O ....X.. ....X.. ....X.. ....... ....O.."), ((0, 3), (0, 2)))
    board[8, ::4] = colour
    env = make("Gomoku9", rule="renju", opponent=None)
    env.reset(options=(start := {"board": board, "to_play": colour}))
    assert solve_gomoku(start, size=9, rule="renju").status == solve_gomoku(env.get_state()).status == status
    move = make_agent("threat:3", env).act(observe(env.get_state())[0], env.action_masks())
    assert (move == 4) == (colour == -1)


def test_a_state_of_another_game_or_of_many_boards_is_refused(provers):
    for env in (make("Gomoku9"), make("Puzzle8"), make_vec("Gomoku15", 2, rule="renju")):
        env.reset(seed=0)
        with pytest.raises(InputError, match="one 15x15 board of renju"):
            provers(15, "renju").solve(env.get_state())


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


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("boards", [20, pytest.param(300, marks=pytest.mark.slow)])
def test_a_zone_holds_every_defence(rule, boards):
    """Where `mark_zone` says that its zone is whole, the VCF stands after a stone on any other cell."""
    w, t, whole = new_workspace(9, RULES.index(rule)), new_tables(RULES.index(rule)), 0

    def has_vcf(board, colour):
        load(w, board.ravel().copy(), colour)
        w["node_limit"] = UNLIMITED
        return wins_by_fours(w, t, 81, EVERY_FOUR)

    for seed in range(boards):
        rng, colour = np.random.default_rng(seed), 1 - 2 * (seed % 2)
        board = random_board(rng, 9, int(rng.integers(20, 36)), 0.5, 3)
        if has_vcf(board, colour) and mark_zone(w, t):
            whole += 1
            zone = np.unpackbits(t["zone"].view(np.uint8), bitorder="little").reshape(-1, STRIDE)[:9, :9]
            for cell in map(tuple, np.argwhere((board == 0) & (zone == 0))):
                board[cell] = -colour
                assert has_vcf(board, colour), (sketch(board), cell)
                board[cell] = 0
    assert whole >= boards // 10


def test_a_node_limit_gives_the_same_answer_whatever_came_before(provers):
    prover = provers(15, "renju")
    found = prover.solve(FOUL_TRAP, "vct", node_limit=100_000)
    assert found.status == "solved"
    assert prover.solve(FOUL_TRAP, "vct", node_limit=20)[:2] == ("unknown", ())
    assert prover.solve(FOUL_TRAP, "vct", node_limit=100_000)[:3] == found[:3]
    assert solve_gomoku(FOUL_TRAP, rule="renju", method="vct", node_limit=100_000)[:3] == found[:3]
    for wrong in (0, 1.5, "many"):
        with pytest.raises(InputError, match="node limit"):
            prover.solve(FOUL_TRAP, node_limit=wrong)


def test_a_short_win_is_found_although_the_defender_has_many_fours(provers):
    moves = [int(move) for move in MANY_FOURS.split()]
    found = provers(15, "renju").solve(moves, "vct", node_limit=200_000)
    assert_wins({"moves": moves}, found.moves, 15, "renju", by_fours=False)


def test_a_winning_move_leaves_the_other_side_lost(provers):
    prover, position = provers(15, "freestyle"), "h8a1i8a15j9o1j10o15"
    move = format_moves([prover.winning_move(position, 600)], 15)
    assert prover.is_lost(position + move, 600)
    assert not prover.is_lost(position + move, node_limit=1)
    assert not prover.is_lost("h8a1i8a15j8", node_limit=5000)  # one three can be blocked
    assert prover.winning_move(position, node_limit=1) is None
    assert prover.winning_move("h8i9", 600) is None


def test_two_threes_win_by_threats_but_not_by_fours():
    position = "h8a1i8a15j9o1j10o15"
    assert solve_gomoku(position).status == "unsolvable"
    found = solve_gomoku(position, method="vct", time_limit=600)
    assert_wins({"moves": position}, found.moves, 15, "freestyle", by_fours=False)
    assert solve_gomoku("h8i9", method="vct").status == "unsolvable"


def first_moves(env, agent, count):
    observation, moves = env.reset()[0], []
    for _ in range(count):
        moves.append(agent.act(observation, env.action_masks()))
        observation = env.step(moves[-1])[0]
    return moves


def test_a_claimed_win_by_threats_beats_a_strong_defence():
    env, prover, claims = make("Gomoku15", opponent=None), Prover(15, "freestyle"), 0
    defender = make_agent("threat:4", env, seed=0)
    for seed in range(8):
        moves = first_moves(env, make_agent("threat:1", env, seed=seed), 10)
        if prover.solve(moves, "vct", node_limit=50_000).status == "solved":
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
