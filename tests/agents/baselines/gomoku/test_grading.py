from collections import Counter

import numpy as np
import pytest

import oracles
from checks.grades import check, crowded_board
from griddojo.core.planning import next_state
from griddojo.files.records import PASS
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import RULES
from griddojo_agents import Analysis, Replay, grade, review
from griddojo_agents.baselines.gomoku import grading
from griddojo_agents.baselines.gomoku.prover.endgame import solve_endgame

GAME, NODES = Gomoku(size=15), 1500


def replay_of(text, game=GAME, given=0):
    return Replay.of_moves(game, game.parse_moves(text), opening=given)


def last_move(text, game=GAME, **options):
    replay = replay_of(text, game, len(game.parse_moves(text)) - 1)
    (move,) = review(replay, nodes=NODES, **options)
    return move, list(replay.states())[move.index]


def winner_after(state, actions):
    for action in actions:
        state = next_state(state, [action]).state
    return state.position.winner[0]


def minimax(board, colour, rule):
    """Each legal move's score for the mover."""
    results = {}
    for cell in map(tuple, np.argwhere(board == 0).tolist()):
        if rule == "renju" and colour == 1 and oracles.forbidden(board, cell):
            continue
        after = board.copy()
        after[cell] = colour
        wins = oracles.wins(board, cell, colour, rule)
        results[cell[0] * len(board) + cell[1]] = 1 - (
            0 if wins else max(minimax(after, -colour, rule).values(), default=0.5)
        )
    return results


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("boards", "empty"), [(6, 4), pytest.param(30, 5, marks=pytest.mark.slow)])
def test_the_full_search_agrees_with_plain_minimax(rule, boards, empty):
    for seed in range(boards):
        board, colour = crowded_board(seed, empty), 1 - 2 * (seed % 2)
        assert solve_endgame(board, colour, RULES.index(rule)) == minimax(board, colour, rule)


@pytest.mark.parametrize("searched", [0, 9, 10])
@pytest.mark.parametrize("positions", [18, pytest.param(400, marks=pytest.mark.slow)])
def test_no_exact_loss_is_wrong(monkeypatch, searched, positions):
    """The boards have 10 empty cells, so the prover answers for all positions, for those before a move, or for none."""
    monkeypatch.setattr(grading, "MAX_EMPTY_CELLS", searched)
    counts = sum((check(seed, 10, 200) for seed in range(positions)), Counter())
    assert counts["exact 0"]
    assert (counts["estimated"] == 0) == (searched == 10)
    assert counts["exact 0.5"] or not searched


def test_a_missed_win_has_its_line_and_an_estimated_loss():
    move, state = last_move("h8a1i8a15j8o1o15")
    assert move.before == 1
    assert 0 < move.loss < 1
    assert not move.exact  # Black may still win
    assert move.missed_win[0] == move.best[0]
    assert winner_after(state, move.missed_win) == 1


def test_a_move_that_allows_a_win_has_the_line():
    move, state = last_move("h8h7i8i6j8a1")
    assert (move.after, move.exact, move.side) == (0, False, -1)
    assert set(move.best) <= set(GAME.parse_moves("g8k8"))
    assert winner_after(state, [move.action, *move.allowed_win]) == 1


def test_a_win_that_becomes_a_loss_is_proved():
    move, _ = last_move("h8h2i8i2j8j2o15")
    assert (move.loss, move.exact, move.verdict) == (1, True, "blunder")
    assert move.missed_win
    assert move.allowed_win


@pytest.mark.parametrize(
    "text",
    ["h8g8i8a1j8a15k8l8", "h8a1i8a15j8o1k8o15", "h8a1i8a15j8o1k8", "h8a1i8a15j8o1k8g8l8"],
    ids=["the only block", "any move of a lost side", "an open four", "a five"],
)
def test_moves_that_are_proved_to_lose_nothing(text):
    move, _ = last_move(text)
    assert (move.loss, move.exact, move.verdict) == (0, True, "best")
    assert move.action in move.best


def test_a_quiet_position_is_never_exact_and_grade_agrees_with_review():
    move, state = last_move("h8i9a1")
    grades = grade(state[[0, 0]], [move.action, move.best[0]], nodes=NODES)
    assert move.verdict == "blunder"
    assert grades.loss.tolist() == [move.loss, 0]
    assert not grades.exact.any()


def test_a_pass_is_counted_and_a_foul_is_judged():
    renju = Gomoku(size=15, rule="renju")
    moves = renju.parse_moves("f8a1g8c1h6e15h7h8")
    replay = Replay.of_moves(renju, [*moves[:-1], PASS, moves[-1]], opening=6)
    assert [(m.move, m.index, m.side) for m in review(replay, nodes=NODES)] == [(7, 6, 1), (9, 7, 1)]
    foul = review(replay, nodes=NODES)[-1]
    assert (foul.action, foul.after, foul.verdict) == (replay.foul, 0, "blunder")


class CornerLover:
    def act(self, observation, mask):
        return int(mask.argmax())

    def analyse(self, observation, mask):
        """The side that holds a1 is winning."""
        return Analysis(value=0.6 * (int(observation[0, 0, 0]) - int(observation[1, 0, 0])))


def test_an_analyst_gives_the_estimates_but_not_the_proofs():
    move, _ = last_move("h8i9g7", analyst=CornerLover())
    assert (move.best, move.exact) == ((0,), False)
    assert (move.before, move.after) == pytest.approx((0.8, 0.5))
    assert last_move("h8h2i8i2j8j2o15", analyst=CornerLover())[0].loss == 1
