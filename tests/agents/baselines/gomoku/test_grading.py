import re
from collections import Counter

import numpy as np
import pytest

import oracles
from checks.accusations import examine
from checks.grades import check, crowded_board
from griddojo.core.grid import grid_symmetries
from griddojo.core.planning import next_state
from griddojo.files.records import PASS
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import RULES
from griddojo_agents import Analysis, Judge, Replay, grade, review
from griddojo_agents.baselines.gomoku.grading import appraiser, expected_score
from griddojo_agents.baselines.gomoku.grading.openings import follows_renju_rule, is_sound_opening
from griddojo_agents.baselines.gomoku.grading.orientation import upright
from griddojo_agents.baselines.gomoku.grading.tuning import CURVE
from griddojo_agents.baselines.gomoku.interface import SearchResult
from griddojo_agents.baselines.gomoku.position.workspace import DECISIVE, WIN
from griddojo_agents.baselines.gomoku.prover.endgame import solve_endgame
from griddojo_agents.evaluation.review import accuracy
from griddojo_app.texts.errors import translate

GAME, NODES = Gomoku(size=15), 1500


def replay_of(text, game=GAME, given=0):
    return Replay.of_moves(game, game.parse_moves(text), opening=given)


def last_move(text, game=GAME, **options):
    replay = replay_of(text, game, len(game.parse_moves(text)) - 1)
    (move,) = review(replay, **{"nodes": NODES} | options)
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
    monkeypatch.setattr(appraiser, "MAX_EMPTY_CELLS", searched)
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
    ["h8g8i8h7j8i6k8l8", "h8a1i8a15j8o1k8", "h8a1i8a15j8o1k8g8l8"],
    ids=["the only block", "an open four", "a five"],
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
        """The side that holds a corner is winning."""
        own, other = observation[:2, ::14, ::14].sum(axis=(1, 2))
        return Analysis(value=0.6 * (int(own) - int(other)))


def test_an_analyst_gives_the_estimates_but_not_the_proofs():
    move, _ = last_move("h8j9g7", analyst=CornerLover())
    assert move.best in {(0,), (14,), (210,), (224,)}
    assert not move.exact
    assert (move.before, move.after) == pytest.approx((0.8, 0.5))
    assert last_move("h8h2i8i2j8j2o15", analyst=CornerLover())[0].loss == 1


@pytest.mark.parametrize(
    ("game", "text", "analyst"),
    [
        (GAME, "h8h9j9i9i8g8k10g7j8", None),
        (Gomoku(size=10, rule="renju"), "e5f6d4c3e4f4e6", None),
        (Gomoku(size=6, n_in_row=4), "c3a1d3a6", None),
        (GAME, "h8j9g7", CornerLover()),
    ],
)
def test_all_eight_orientations_have_the_same_review(game, text, analyst):
    reviews = []
    for symmetry in grid_symmetries(game.size, game.size):
        replay = Replay.of_moves(game, symmetry.target[game.parse_moves(text)].tolist())
        moves = review(replay, nodes=200, analyst=analyst)
        reviews.append([(m.verdict, m.loss, m.before, m.exact, set(symmetry.source[list(m.best)])) for m in moves])
    assert all(each == reviews[0] for each in reviews)
    assert any(loss for _, loss, *_ in reviews[0])


@pytest.mark.parametrize("replies", ["h7h9g8i8", "h6h10f8j8", "f7f9g6g10i6i10j7j9"])
def test_equal_replies_have_equal_grades(replies):
    state, actions = list(replay_of("h8").states())[1], GAME.parse_moves(replies)
    grades = grade(state[[0] * len(actions)], actions, nodes=200)
    assert len(set(zip(grades.verdict, grades.loss, strict=True))) == 1


def test_there_are_26_openings_and_two_are_bad_for_black():
    found = {}
    for text in ("h8h9", "h8i9"):
        state = replay_of(text).final
        for cell in np.flatnonzero(state.board[0] == 0).tolist():
            if follows_renju_rule(state.board[0], 1, cell):
                image = upright(next_state(state, [cell]).state).state.board.tobytes()
                found[image] = text + GAME.format_moves([cell]), is_sound_opening(state.board[0], 1, cell)
    assert len(found) == 26
    assert [text for text, is_sound in found.values() if not is_sound] == ["h8h9j6", "h8i9f6"]


@pytest.mark.parametrize("opening", ["h8h9i9", "h8h9i8"])
def test_renju_prescribes_its_openings_and_no_rule_marks_them_down(opening):
    renju = Gomoku(size=15, rule="renju")
    assert [move.move for move in review(replay_of(opening + "g7", renju), nodes=200)] == [4]
    assert [move.verdict for move in review(replay_of(opening), nodes=200)] == ["best"] * 3
    state = replay_of(opening[:4], renju).final
    assert Judge(renju, nodes=200).review_move(state, tuple(renju.parse_moves(opening[4:]))).verdict == "best"


@pytest.mark.parametrize(("text", "judged"), [("g8h9i9", [1, 2, 3]), ("h8h10i9", [2, 3]), ("h8h9k9", [3])])
def test_renjus_moves_are_judged_from_the_first_that_leaves_its_openings(text, judged):
    assert [move.move for move in review(replay_of(text, Gomoku(size=15, rule="renju")), nodes=200)] == judged


def test_oversights_are_named_and_a_lost_game_is_never_praised():
    moves = review(replay_of("h8a1i8a3j8a5k8a7c12a9d13a11l8"), nodes=300)
    assert [move.verdict for move in moves[5:]] == ["mistake", "best", "lost", "slow", "lost", "slow", "lost", "best"]
    assert moves[5].reason.startswith("Black has an open three, and it had to be blocked.")
    assert translate(moves[5].reason, "zh").startswith("黑方有活三，必须挡住。")
    assert "Black has an open four" in moves[7].reason
    assert re.match("Black could have made five in a row at (g8|l8)", moves[8].reason)
    assert (moves[8].loss, set(moves[8].best)) == (0, set(GAME.parse_moves("g8l8")))
    assert accuracy(moves[6:]) == 2 / 4
    assert accuracy(moves[7::2]) is None
    assert not any(re.search("[a-zA-Z]{2}", translate(move.reason, "zh")) for move in moves)


@pytest.mark.parametrize(
    ("options", "text", "verdicts", "said"),
    [
        ({}, "h8g8i8a1j8a15k8o15", "mistake blunder lost", "Black has a four, and it had to be blocked."),
        ({}, "h8h7i8i7k8a1", "mistake blunder", "Black has an open three, and it had to be blocked."),
        ({}, "h8g8i8h7j8i6k8a1", "mistake blunder", "Black has a four, and it had to be blocked."),
        ({}, "h8g8i8h7j8i6k8l8", "best", "This move blocks Black's four"),
        ({}, "h8h2i8i2j8j2k8k2a15", "blunder", "in a row at .*White has an open four"),
        ({}, "h8g8i8h7j8i7k8h9o1", "mistake blunder", "Black could have made five in a row at l8."),
        ({}, "h8h2i8i2j8j2o15", "blunder", "White has an open three, which this move does not stop. Black could"),
        ({}, "h8a1i8a15k6o1k7o15k8a8", "lost", "Black has an open three"),
        ({}, "h8g8i8a1j8a15k6o1k7o15k8l8", "lost", "Black has a four and an open three"),
        ({}, "h8a1i8a15k6o1k7o15k8", "best", "This move makes a double three. Black can force a win."),
        ({}, "h8a1i8a15j8o1c3o15c4e15d4", "slow", "only delays the win.* an open four at (g8|k8)"),
        ({"rule": "renju"}, "f8a1g8c1h6e15h7o1h8", "blunder", r"forbidden to Black \(double three\)"),
        ({"size": 6, "n_in_row": 4}, "c3b3d3a1e3a6", "mistake blunder lost", "Black has a three, and it had"),
        (
            {"size": 3, "n_in_row": 3},
            "b2a1c1a2",
            "blunder",
            "Black has a two, and it had to be blocked.",
        ),
        ({"size": 3, "n_in_row": 3}, "b2a1", "best", "With best play the game is a draw."),
    ],
)
def test_the_reason_names_what_a_player_would(options, text, verdicts, said):
    move, _ = last_move(text, Gomoku(**{"size": 15, **options}))
    assert move.verdict in verdicts.split()
    assert re.search(said, move.reason)


def test_a_three_that_renju_forbids_to_complete_need_not_be_blocked():
    """Black's f8, g8 and h8 could make an open four only at i8, where it would make a second four."""
    text = "f8d8g8i4i5a1i6a15i7o1h8o15"
    assert "open three" in last_move(text)[0].reason.partition(".")[0]
    assert "has an open three" not in last_move(text, Gomoku(size=15, rule="renju"))[0].reason


@pytest.mark.parametrize(("deceived_up_to", "verdict"), [(NODES, "best"), (100 * NODES, "blunder")])
def test_a_second_look_decides_whether_a_move_is_accused(monkeypatch, deceived_up_to, verdict):
    def think(self, board, to_play, mask, limits):
        """To a short search, the other side's stone in a corner looks fatal."""
        is_deceived = limits.nodes <= deceived_up_to and board[::14, ::14].any()
        return SearchResult((np.flatnonzero(mask)[100],), None, 1000 * is_deceived, 5, limits.nodes)

    monkeypatch.setattr(appraiser, "SearchEngine", type("Engine", (appraiser.SearchEngine,), {"think": think}))
    assert last_move("h8i9a1")[0].verdict == verdict


def test_a_game_is_not_lost_because_the_first_move_that_the_engine_proposes_loses(monkeypatch):
    def think(self, board, to_play, mask, limits):
        """It proposes a corner, and sees that this loses only once it is played."""
        corners = [cell for cell in (0, 14, 210, 224) if mask[cell]]
        move = corners[0] if len(corners) == 4 else np.flatnonzero(mask)[100]
        return SearchResult((move,), None, 29_990 * bool(board[::14, ::14].any()), 5, limits.nodes)

    monkeypatch.setattr(appraiser, "SearchEngine", type("Engine", (appraiser.SearchEngine,), {"think": think}))
    move, _ = last_move("h8i9a1")
    assert (move.verdict, move.before) == ("blunder", pytest.approx(1 - expected_score(0, GAME, 3)))


@pytest.mark.slow
def test_the_check_of_accusations_searches_each_again():
    found = examine(0, 1, 100)
    assert len(found["held"] + found["failed"]) == found["verdicts"]["mistake"] + found["verdicts"]["blunder"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("moves", ["h9g7i10h6", "g8f8e7f7e9f9f10f6f5e5"])
def test_a_move_is_not_accused_where_a_third_look_finds_the_game_lost_already(moves):
    assert last_move(moves, nodes=20_000)[0].verdict == "lost"


def test_a_lead_counts_for_less_on_a_full_board():
    assert expected_score(CURVE.tempo, GAME, 10) == 0.5
    assert 0.5 < expected_score(300, GAME, 200) < expected_score(300, GAME, 10) < 1


def test_a_lead_counts_for_less_before_its_move_is_found_unless_the_search_sees_a_win():
    assert expected_score(600, GAME, 10) < 1 - expected_score(-600, GAME, 10)
    for score in (DECISIVE - 1, WIN):  # the first is a win against every defence that the search has tried
        assert [expected_score(each, GAME, 200) for each in (-score, score)] == pytest.approx([0.04, 0.96])
