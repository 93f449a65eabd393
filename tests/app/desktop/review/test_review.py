"""The history, and the review of a game."""

import dataclasses
import re
import threading

import numpy as np
import pytest

from griddojo.gomoku import parse_moves
from griddojo.lianliankan import find_links
from griddojo.rendering.view import ADVISED, PLAYED
from griddojo_agents import solve_lianliankan, solve_puzzle
from griddojo_agents.evaluation.review import Judge
from griddojo_app.games import GAMES
from griddojo_app.games.gomoku.setup import GomokuSetup, SavedGomoku
from griddojo_app.games.review import MISTAKES

#: White leaves an open three alone at move 6.
LOST = parse_moves("d5d4e5e4f5a1g5h5c5", 9)
#: White leaves an open three alone at moves 6 and 8, and Black makes nothing of it at move 7.
OVERSIGHTS = "h8h7i8i7j8g9a1a15g8f8k8"


def finish(desk, game):
    if game == "gomoku":
        desk.start(game, size=9, white=None)
        desk.click(*LOST)
    elif game == "puzzle":
        desk.start(game, size=3, scramble=6)
        desk.key("space")
        first, *rest = solve_puzzle(desk.flow.state.board[0]).moves
        for move in (first, first ^ 1, first, *rest):
            desk.flow.move(move)
    else:
        desk.start(game, mode="levels")
        desk.key("space")
        desk.click(*np.ravel(solve_lianliankan(desk.flow.state.board[0], border=True).moves))
    desk.send()
    assert desk.flow.is_over


def reviewed(desk):
    desk.press("review")
    desk.until(lambda: desk.screen.grading.is_done)
    return desk.screen


@pytest.mark.parametrize("game", GAMES)
def test_a_finished_game_is_kept_and_can_be_reviewed_and_replayed_later(open_desk, game):
    desk = open_desk()
    finish(desk, game)
    played, moves = desk.screen.replay(), desk.flow.saved().moves
    desk.close()
    desk = open_desk()
    assert [(entry.kind, bool(entry.result)) for entry in desk.app.records.history()] == [(game, True)]
    desk.press("history", "replay")
    assert desk.screen.replay() == played
    assert sorted(reviewed(desk).grading.moves) == list(range(1, moves + 1))
    for _ in range(moves):  # every move's card is drawn
        desk.key("left")
        assert desk.screen.graded
    for front in ("ReplayScreen", "Menu"):
        desk.press("menu")
        assert desk.front == front
    desk.press("history", "delete", "yes")
    assert desk.app.records.history() == []


def test_a_mistake_is_shown_with_a_better_move_and_played_on_against_the_ai(desk):
    finish(desk, "gomoku")
    screen = reviewed(desk)
    screen.go_to(6)
    desk.send()
    assert (len(screen.graded.allowed_win), screen.graded.best[0] in parse_moves("c5g5", 9)) == (3, True)
    desk.press("play_on")
    assert (desk.flow.actions, desk.flow.is_persons_turn, desk.flow.to_play) == (LOST[:5], True, -1)


def test_the_list_the_graph_and_the_button_lead_to_the_wasted_move(desk):
    finish(desk, "puzzle")
    screen = reviewed(desk)
    desk.press("mistake")
    assert (screen.number, screen.graded.after - screen.graded.before) == (2, 1)
    desk.send(*desk.click_events(screen._list._cells[4].center))
    assert screen.number == 4
    desk.send(*desk.click_events(screen._graph._plot.midleft))
    assert screen.number == 1


@pytest.mark.parametrize("game", GAMES)
def test_practice_gives_no_score_and_costs_neither_the_game_nor_the_one_in_progress(desk, game):
    finish(desk, game)
    records, saved = desk.app.records, desk.flow.saved()
    (past,) = records.history()
    text = records.stored_text(past.id)
    records.save_game(game, "in progress")
    reviewed(desk).go_to(2)
    desk.send()
    desk.press("play_on")
    desk.flow.resume()
    if game == "puzzle":
        desk.key("up", "left", "down")
    else:
        desk.click(*(find_links(desk.flow.state.board[0], True)[0] if game == "lianliankan" else [80]))
    assert (desk.flow.is_ranked, desk.flow.saved().moves > 1, desk.flow.seed) == (False, True, saved.seed)
    desk.press("menu")
    assert (records.stored_text(past.id), records.saved_games(), len(records.history())) == (
        text,
        {game: "in progress"},
        2,
    )


def reviewed_against_the_ai(desk, moves, **sides):
    saved = SavedGomoku(setup=GomokuSetup(size=15, **sides), seed=0, actions=parse_moves(moves, 15))
    desk.app.go.review(lambda: saved.replay("You"), saved)
    desk.settle()
    desk.until(lambda: desk.screen.grading.is_done)
    return desk.screen


def tried(desk, *cells):
    desk.click(*cells)
    desk.until(lambda: desk.screen.review.attempt.grade)
    return desk.screen.review.attempt


def test_a_try_is_judged_and_leads_on_to_the_players_next_mistake_and_then_to_the_summary(desk, texts):
    screen = reviewed_against_the_ai(desk, OVERSIGHTS, black="sparring:1", white=None)
    own = [number for number, move in sorted(screen.grading.moves.items()) if move.verdict in MISTAKES]
    assert (7 in own, list(screen.review.mistakes)) == (True, [number for number in own if number % 2 == 0])
    screen.go_to(6)
    desk.send()
    desk.key("t")
    desk.click(*parse_moves("h8", 15))  # which is taken
    assert not tried(desk, *parse_moves("o15", 15)).is_right
    assert "o15 is not right" in texts
    assert any(text.startswith("Your chances fall") for text in texts)
    desk.key("t")
    assert tried(desk, screen.graded.best[0]).is_right
    desk.key("down")
    assert (screen.number, screen.review.attempt.move) == (8, ())
    desk.key("escape")
    assert (desk.screen, screen.review.attempt) == (screen, None)
    desk.key("t")
    assert not tried(desk, screen.graded.action).is_right
    while screen.review.attempt:
        desk.key("down")
    assert (screen.ply, "Your chances" in texts) == (len(screen.stops) - 1, True)


@pytest.mark.parametrize("game", ["puzzle", "lianliankan"])
def test_a_try_in_a_game_for_one_is_judged_and_played_on(desk, game):
    finish(desk, game)
    screen = reviewed(desk)
    screen.go_to(2)
    desk.send()
    desk.key("t")
    state, best = screen.review.attempt.before, screen.graded.best_moves[-1]
    assert tried(desk, *(screen.view.cell_of(state, action) for action in best)).is_right
    desk.key("p")
    assert desk.flow.actions == [*screen.replay().actions[: len(best)], *best]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_slow_win_is_a_lesson_and_a_lost_move_is_none_and_both_have_their_reasons(desk, texts, language):
    desk.app.settings.change(language=language)
    screen = reviewed_against_the_ai(desk, "h8a1i8a3j8a5k8a7c12a9d13a11l8", white=None)
    for number, verdict, is_lesson in ((9, "slow", True), (10, "lost", False)):
        screen.go_to(number)
        desk.send()
        assert (screen.graded.verdict, number in screen.review.mistakes) == (verdict, is_lesson)
        assert screen.review.can_try(number) == is_lesson
        reason = desk.app.translated(screen.graded.reason)
        assert (reason.isascii(), any(text.startswith(reason[:12]) for text in texts)) == (language == "en", True)


@pytest.mark.slow
def test_the_reasons_follow_the_numbering_of_the_rows(desk):
    screen = reviewed_against_the_ai(desk, "h3a1i3a3j3a5k3a7c12", white=None)
    desk.press("settings", "rows_from.bottom", "close")
    desk.until(lambda: screen.grading.is_done)
    assert re.search("[gl]13", screen.grading.moves[9].reason)


def test_the_board_shows_the_refutation_or_the_better_move_and_never_both(desk):
    screen = reviewed_against_the_ai(desk, OVERSIGHTS, black="sparring:1", white=None)
    screen.go_to(6)
    desk.send()
    assert screen.graded.allowed_win

    def rings():
        unit = screen.view.layout(screen.board_rect.size).unit
        edges = ((x + round(0.56 * unit), y) for x, y in map(desk.point, (screen.graded.action, screen.graded.best[0])))
        return [tuple(desk.pixels()[y, x]) for x, y in edges]

    assert (rings()[0], rings()[1] == ADVISED) == (PLAYED, False)
    desk.key("b")
    assert (rings()[0] == PLAYED, rings()[1]) == (False, ADVISED)


def test_leaving_a_practice_game_or_a_review_goes_back_to_where_it_came_from(desk):
    finish(desk, "puzzle")
    game, review = desk.screen, reviewed(desk)
    desk.press("mistake", "play_on", "resume")
    desk.key("up", "left", "down", "b", "escape")  # B starts the same board again
    desk.press("play_on", "resume")
    start = list(desk.flow.actions)
    desk.key("up", "left", "down")
    desk.press("restart")
    assert (desk.flow.is_practice, desk.flow.actions) == (True, start)
    desk.key("escape")
    assert (desk.screen, review.number) == (review, 2)
    desk.key("escape")
    assert desk.screen is game
    desk.press("menu", "history", "line.1")
    (history,), chosen = desk.app.dialogs, desk.app.foremost.entries[1]
    desk.press("review", "first", "play_on", "resume")
    desk.key("up", "left", "down", "escape", "escape")
    assert (desk.app.foremost, len(history.entries), history.entries[history.chosen]) == (history, 4, chosen)


def test_a_study_leads_back_to_its_review_which_offers_no_try_in_a_hopeless_game(desk):
    finish(desk, "gomoku")
    screen = reviewed(desk)
    desk.press("study")
    assert desk.front == "StudyScreen"
    desk.key("escape")
    assert (desk.screen, screen.review.can_try(6)) == (screen, True)
    screen.grading.moves[6] = dataclasses.replace(screen.grading.moves[6], before=0.04)
    assert not screen.review.can_try(6)


def test_the_window_answers_while_a_review_is_computed(desk, monkeypatch):
    gate, review = threading.Event(), Judge.review
    monkeypatch.setattr(Judge, "review", lambda *given, **named: gate.wait() and review(*given, **named))
    finish(desk, "gomoku")
    desk.press("review", "first", "next")
    assert (desk.screen.number, desk.screen.grading.moves) == (2, {})
    gate.set()
    desk.until(lambda: desk.screen.graded)


def test_an_unfinished_game_that_a_new_one_has_replaced_is_continued_from_the_history(desk):
    for cell in (40, 41):
        desk.start("gomoku", size=9, white=None)
        desk.click(cell)
    desk.press("menu", "history", "line.1", "continue")
    assert desk.flow.actions == [40]


def test_taking_back_a_finished_game_leaves_it_in_the_history(desk):
    finish(desk, "gomoku")
    desk.key("u")
    desk.click(80)
    desk.press("menu")
    assert [entry.result for entry in desk.app.records.history()] == ["", "black"]


@pytest.mark.parametrize("text", ["", "[]", '{"setup": {}, "seed": 0, "actions": [7, 7]}'])
@pytest.mark.parametrize("kind", ["gomoku", "study"])
def test_a_damaged_entry_of_the_history_is_listed_and_never_crashes_it(desk, kind, text):
    desk.app.records.keep("key", kind, "won", text)
    desk.press("history")
    desk.key("return")
    assert (desk.front in ("HistoryDialog", "Notice"), desk.app.records.stored_text("key")) == (True, text)
