from pathlib import Path

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from griddojo import InputError
from griddojo.gomoku import Gomoku, parse_moves
from griddojo.gomoku.formats.sgf_marks import Mark
from griddojo.rendering.themes import THEMES
from griddojo_agents.replays import Replay, load_replay
from griddojo_app.desktop.study.tree_view import rows_of
from griddojo_app.games.study.study import Study
from griddojo_app.games.study.tree import Tree
from griddojo_app.games.wording import written

GAME = Gomoku(size=9)


def study(desk, moves="", game=GAME):
    desk.app.go.study(lambda: Replay.of_moves(game, parse_moves(moves, game.size)), len(moves) // 2)
    desk.settle()


def outline(node):
    return node.move, node.comment, [outline(child) for child in node.children]


@given(st.lists(st.tuples(st.sampled_from(["add"] * 4 + ["back", "promote", "delete", "comment"]), st.integers(0, 80))))
def test_any_tree_is_stored_whole_and_drawn_without_overlaps(edits):
    tree = Tree(Replay.of_moves(GAME, ()))
    for edit, cell in edits:
        if edit == "add" and cell not in tree.moves and not tree.state.terminated[0]:
            (tree.node,) = tree.add_line([cell])
        elif edit == "back":
            tree.node = tree.stepped(-1 - cell % 3)
        elif edit == "comment":
            tree.comment_on(tree.node, str(cell))
        elif edit != "add":
            getattr(tree, edit)()
    assert outline(Tree(tree.replay()).root) == outline(tree.root)
    assert len({(node.ply, row) for node, row in rows_of(tree).items()}) == len(rows_of(tree))


def test_variations_and_comments_are_kept_in_the_history_and_saved_as_sgf(open_desk):
    desk = open_desk()
    study(desk, "e5f5")
    desk.key("left")
    desk.click(31)
    desk.key("c")
    desk.send(pygame.Event(pygame.TEXTINPUT, text="好棋 [a]\\ <b>&amp;"))
    desk.key("return")
    desk.send(pygame.Event(pygame.TEXTINPUT, text="2"))
    desk.press("ok", "promote")
    desk.close()
    desk = open_desk()
    desk.press("history", "open", "save", "kind..sgf")
    desk.type("name", "a")
    desk.key("return")
    saved = load_replay(desk.app.folder / "replays" / "a.sgf")
    assert (saved.moves, saved.comments, saved.variations[0].moves) == ((40, 31), {2: "好棋 [a]\\ <b>&amp;\n2"}, (41,))


@pytest.mark.parametrize("text", ["a &lt; b", "pygame-gui.OK %{x}", "<br><img src=x>", "😀\tx\r\n\n y ", "好" * 900])
def test_a_files_comment_is_edited_as_plain_text(desk, text):
    study(desk, "e5")
    desk.screen.tree.node.comment = text
    desk.press("comment", "ok")
    assert desk.screen.tree.node.comment == text
    desk.press("comment")
    desk.send(pygame.Event(pygame.TEXTINPUT, text="!?"))
    desk.key("backspace", "escape")
    assert (desk.front, desk.screen.tree.node.comment.split()) == ("StudyScreen", f"{text}!".split())


def test_a_selection_across_lines_is_typed_over_wherever_it_lies(desk):
    study(desk, "e5")
    desk.press("comment")
    rng, text = np.random.default_rng(0), ""
    for _ in range(80):
        start, end = sorted(rng.integers(max(0, len(text) - 30), len(text) + 1, 2).tolist())
        box, typed = desk.widget("comment"), str(rng.choice(["好棋\n", "a word ", "\n\n", "x" * 70]))
        box.select_range, box.edit_position = [start, end], end
        desk.send(pygame.Event(pygame.TEXTINPUT, text=typed))
        text = text[:start] + typed + text[end:]
        assert (desk.screen.tree.node.comment, box.edit_position) == (text, start + len(typed))


def test_text_beyond_a_comments_limit_is_refused_and_the_comment_stays(desk):
    study(desk, "e5")
    desk.press("comment")
    desk.send(*(pygame.Event(pygame.TEXTINPUT, text=text) for text in ("kept", "x" * 10**6, "!")))
    assert (desk.screen.tree.node.comment, "4,000" in desk.app.last_toast[0]) == ("kept!", True)


@pytest.mark.parametrize("opened", ["a.sgf", "the menu"])
def test_studying_never_costs_a_game_or_changes_a_file(desk, opened):
    desk.start("gomoku", size=9, white=None)
    desk.click(40, 41)
    desk.press("menu")
    Path("a.sgf").write_text(text := "(;SZ[15];B[hh];W[ii])")
    desk.drop(Path("a.sgf")) if opened == "a.sgf" else desk.press("study")
    desk.click(0)
    desk.wait(10)
    desk.press("menu", "continue.gomoku")
    assert (desk.flow.actions, Path("a.sgf").read_text()) == ([40, 41], text)


def test_every_game_of_a_file_is_reached_past_a_damaged_one(desk):
    Path("a.txt").write_text("\n".join(["h8", "h8i9", "h8h8", *["a1b1c1"] * 200, "o15"]))
    desk.drop(Path("a.txt"))
    desk.press("game.next")
    assert desk.screen.tree.moves == [112, 128]
    desk.press("game.next")
    assert "game 3" in desk.app.foremost.text
    desk.key("return", "g")
    desk.until(lambda: "line.3" in desk.window.widgets.elements)
    desk.press("line.3")
    assert desk.screen.tree.moves == [0, 1, 2]
    desk.key("g")
    desk.until(lambda: "number" in desk.window.widgets.elements)
    desk.type("number", "204")
    desk.key("return")
    assert (desk.screen.tree.moves, desk.widget("game.next").is_enabled) == ([224], False)


def test_the_editor_sets_up_any_position_and_refuses_a_finished_one(desk):
    study(desk)
    desk.press("edit", "stone.-1", "to_play.-1", "rule.renju", "larger")
    desk.click(*range(5))
    desk.press("done")
    assert desk.front == "Notice"
    desk.key("return")
    desk.click(4)
    desk.press("done")
    assert (desk.flow.game, desk.flow.to_play, desk.flow.state.board.sum()) == (Gomoku(size=10, rule="renju"), -1, -4)
    desk.click(4)
    desk.press("edit", "clear", "cancel")
    assert desk.flow.state.position.winner[0] == -1


@pytest.mark.parametrize("rows_from", ["top", "bottom"])
@pytest.mark.parametrize("start", [{}, {"board": np.eye(9, k=6, dtype=int).tolist(), "to_play": -1}])
def test_a_copied_position_is_pasted_as_it_was(start, rows_from):
    game = Gomoku(size=9, rows_from=rows_from)
    copied = Study(Replay.of_moves(GAME, [40, 0, -1, 80], start=start))
    pasted = Study.of_text(copied.position_text(game), game)
    assert (pasted.tree.state.board.tolist(), pasted.tree.moves) == (copied.tree.state.board.tolist(), [40, 0, -1, 80])


@pytest.mark.parametrize("text", ["e5f6", " E5 F6\r\n", "\ufeffe5, f6", "(;SZ[9];B[ee];W[ff])", "1. e5 f6"])
def test_a_position_is_pasted_as_people_write_it(text):
    assert Study.of_text(text, GAME).tree.moves == [40, 50]


@pytest.mark.parametrize(("text", "cause"), [("", "no position"), ("e5\nf6", "2 positions"), ("e5e5", "Move 2")])
def test_other_text_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Study.of_text(text, GAME)


def test_the_prover_adds_a_forced_win_or_says_that_there_is_none(desk):
    study(desk, "d5a1e5a3f5a5")
    desk.press("prove")
    desk.until(lambda: desk.flow.proof)
    desk.key("end")
    assert (desk.flow.proof, desk.flow.state.position.winner[0]) == (None, 1)
    desk.key("home")
    desk.press("prove")
    desk.until(lambda: desk.flow.proof)
    assert (desk.flow.proof.moves, len(desk.screen.tree.root.children)) == ((), 1)


def test_either_side_is_handed_to_the_ai_which_waits_while_one_looks_back(desk):
    study(desk, "a1e5b1e6c1f7d1")
    desk.press("ai.white")
    desk.until(lambda: desk.flow.to_play == 1)
    assert desk.screen.tree.moves[-1] == 4
    desk.key("left")
    assert not desk.flow.is_thinking
    desk.press("ai.black")
    desk.until(lambda: len(desk.screen.tree.moves) > 9)


@pytest.mark.parametrize(
    ("moves", "foul"),
    [
        ("d5a1f5a3e4a5e6a7", "double three"),
        ("b5a1c5a3d5a7e2a9e3i1e4i3", "double four"),
        ("b5a1c5a3d5a7f5a9g5i1", "overline"),
    ],
)
def test_a_forbidden_point_says_why(desk, moves, foul, monkeypatch):
    study(desk, moves, Gomoku(size=9, rule="renju"))
    said = []
    monkeypatch.setattr("griddojo_app.desktop.ui.canvas.Canvas.banner", lambda canvas, text, *_: said.append(text))
    desk.click(40)
    assert (said[-1], 40 in desk.screen.tree.moves) == (desk.app.say(f"gomoku.fouls.{foul}"), False)


def test_the_moves_of_a_line_are_kept_apart(desk):
    assert written(desk.app.say, GAME, [40, -1, 0]) == "e5, pass, a1"


def test_blacks_forbidden_points_stay_marked_on_whites_turn(desk):
    study(desk, "d5a1f5a3e4a5e6", Gomoku(size=9, rule="renju"))
    x, y = desk.point(40)
    assert (desk.flow.to_play, tuple(desk.pixels()[y, x])) == (-1, (196, 24, 24))
    desk.click(40)
    assert desk.screen.tree.moves[-1] == 40


@pytest.mark.parametrize("start", [";B[ee];W[fe]", "AB[ee]AW[fe]"])
def test_marks_stay_with_their_positions_through_edits_and_the_history(desk, start):
    marked = "TR[ee]SQ[aa:ba]LB[cc:A\\:1][zz:x][dd:]CR[]AR[aa:cc]"
    Path("a.sgf").write_text(f"(;SZ[9]{start}(;B[ef]{marked})(;B[ff];MA[aa]))")
    desk.drop(Path("a.sgf"))
    x, y = desk.point(1)
    assert tuple(desk.pixels()[y, x]) == THEMES["light"].wood  # the square hides the line under it
    desk.key("down")
    desk.press("promote", "menu", "history", "open")
    found, node = desk.screen.study, desk.screen.tree.node
    assert (found.marks_at(node), found.marks_at(node.parent)) == ([Mark("cross", 0)], [])
    shapes = [Mark("triangle", 40), Mark("square", 0), Mark("square", 1)]
    assert found.marks_at(found.tree.sibling(1)) == [*shapes, Mark("label", 20, "A:1"), Mark("arrow", 0, end=20)]


def test_the_tree_has_move_numbers_and_the_board_stays_as_it_is_while_a_comment_is_written(desk, texts):
    study(desk, "e5f5e6")
    board = desk.pixels(desk.screen.board_rect.inflate(-40, 0))
    assert {"1", "2", "3"} <= texts
    desk.press("comment")
    assert np.array_equal(desk.pixels(desk.screen.board_rect.inflate(-40, 0)), board)


def test_a_click_or_a_key_chooses_the_line_of_the_analysis(desk, texts):
    study(desk, "e5e4f4")
    desk.key("a")
    desk.until(lambda: desk.flow.advice.analysis)
    desk.press("candidate.1")
    advice = desk.flow.advice
    assert (advice.chosen, f"Depth {advice.candidates[1].depth}" in texts) == (1, True)
    desk.key("1")
    assert (advice.chosen, len(desk.screen.tree.moves)) == (0, 3)
