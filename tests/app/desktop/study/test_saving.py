import re
from pathlib import Path

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from griddojo import InputError
from griddojo.gomoku import Gomoku
from griddojo.gomoku.formats.sgf_syntax import parse_trees
from griddojo_agents.replays import Exchange, Replay, load_replay, load_replays
from griddojo_app.games.study.saving import plan_saving
from griddojo_app.games.study.study import Study, open_file

FIRST, LAST = "From the club\n(;FF[4]GM[4]SZ[9]\nPB[Ann] ;B[aa]TR[aa])\n", "\n\n(;FF[4]SZ[9];B[ba]XX[last])\n"
GAME = (
    r"(;FF[4]GM[4]AP[Some\:thing:1]SZ[9]RU[Yamaguchi]RE[W+R]TM[600]OWN[x][y]"
    r";B[ee]LB[aa:A][bb:B\]]BL[590](;W[ff]CR[ff]C[main];N[no move];B[gg])(;W[dd]SQ[dd]TE[1]))"
)
UNKNOWN = [r"AP[Some\:thing:1]", "RU[Yamaguchi]", "TM[600]OWN[x][y]", r";B[ee]LB[aa:A][bb:B\]]BL[590]", "N[no move]"]
#: Games whose nodes are not one for each move. Each move that has a node of its own bears its point as a mark.
ODD_GAMES = [
    "(;SZ[9]AB[aa]PL[B](;B[ba]TR[ba])(;AW[ca]AB[da];B[ea]TR[ea]))",
    "(;SZ[9]B[aa]W[ba]TR[ba]B[ca]TR[ca])",
    "(;SZ[9];AB[aa][ca]AW[ba]C[start](;W[da]TR[da])(;W[ea]TR[ea]))",
    "(;SZ[9]C[one];AB[aa:ca]PL[W]C[two];W[da]TR[da];AB[ea][fa]AW[ga];W[ha]TR[ha])",
    "(;SZ[9]RE[B+R];B[aa]TR[aa];C[x](;W[ba]TR[ba])(;C[y](;W[ca]TR[ca])(;W[da]TR[da]))(;W[ba]TR[ba];B[]TR[]))",
    "(;SZ[9];B[aa]TR[aa](;W[ba]TR[ba])(;W[ca]TR[ca];B[aa]TR[aa])(;W[zz]TR[zz])(;W[da]TR[da];W[ea]))",
]


def save(study, path):
    plan = plan_saving(study.tree.replay(), Path(path), study)
    plan.write()
    return plan.question


def edited(path, number=1, comment="new", **options):
    study = open_file(Path(path), number, options)
    study.tree.node = study.tree.root.children[0]
    (study.tree.node,) = study.tree.add_line([80])
    study.tree.comment_on(study.tree.node, comment)
    return study


def outline(tree, node):
    """Variations may come in any order."""
    following = tree.successor(node)
    others = sorted(str(outline(tree, each)) for each in tree.branches(node))
    return node.move, node.comment.split(), following and outline(tree, following), others


@pytest.fixture
def club(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "club.sgf").write_bytes((FIRST + GAME + LAST).encode())
    return path


def test_saving_in_place_changes_only_what_was_edited(desk, club):
    desk.drop(club)
    desk.key("page down", "left")
    desk.click(0)
    desk.key("v", "return")
    text = club.read_text()
    assert (desk.front, text.startswith(FIRST), text.endswith(LAST)) == ("StudyScreen", True, True)
    assert text.replace("\n", "")[len(FIRST) - 3 :].startswith(GAME.replace(";B[gg]", "(;B[gg])(;B[aa])"))
    desk.click(1)
    desk.key("v", "return")
    assert [game.moves for game in load_replays(club)] == [(0,), (40, 50, 60), (1,)]
    assert load_replay(club, 2).variation(2).moves == (40, 50, 0, 1)


def test_a_study_from_the_history_is_still_saved_in_place(open_desk, club):
    desk = open_desk()
    desk.drop(club)
    desk.key("page down", "home")
    desk.click(0)
    desk.close()
    desk = open_desk()
    desk.press("history", "open", "save", "save")
    assert (len(load_replay(club, 2).variations), len(load_replays(club)), desk.screen.replay().info) == (2, 3, {})
    assert all(each in club.read_text().replace("\n", "") for each in UNKNOWN)


def test_the_review_and_the_next_game_lead_back_to_the_same_study(desk, club):
    desk.drop(club)
    desk.key("page down", "home")
    desk.click(0, 1)
    tree = desk.screen.tree
    for keys, moves in [(["page down", "page up"], [0, 1]), (["r", "escape"], [0, 1]), (["r", "left", "s"], [0])]:
        desk.key(*keys)
        assert (desk.front, desk.screen.tree is tree, tree.moves) == ("StudyScreen", True, moves)
    desk.key("r", "v", "return")
    assert (len(load_replay(club, 2).variations), len(desk.app.records.history())) == (2, 1)


@given(
    st.sampled_from(ODD_GAMES),
    st.lists(st.tuples(st.sampled_from(["add", "go", "go", "promote", "delete", "comment"]), st.integers(0, 20))),
)
def test_any_edits_read_back_and_leave_each_mark_on_its_move(game, edits):
    study = Study.of_text(game, Gomoku())
    tree = study.tree
    for edit, number in edits:
        nodes = [tree.root]
        for node in nodes:
            nodes += node.children
        if edit == "add" and not tree.state.board.flat[number] and not tree.state.terminated[0]:
            (tree.node,) = tree.add_line([number])
        elif edit == "go":
            tree.node = nodes[number % len(nodes)]
        elif edit == "comment":
            tree.comment_on(tree.node, "]" * (number % 3))
        elif edit != "add":
            getattr(tree, edit)()
    again, wanted = Study.of_text(text := study.as_sgf(), Gomoku()).tree, Study(tree.replay()).tree
    assert (outline(again, again.root), again.loaded.winner) == (outline(wanted, wanted.root), wanted.loaded.winner)
    marked = [node.properties for node in next(parse_trees(text)).nodes if "TR" in node.properties]
    assert all(each["TR"] == each.get("B", each.get("W")) for each in marked)
    if all(edit != "delete" for edit, _ in edits):
        assert sorted(re.findall(r"TR\[.*?\]", text)) == sorted(re.findall(r"TR\[.*?\]", game))


@pytest.mark.parametrize(
    ("declared", "encoding", "name", "comment", "saved"),
    [
        ("", "gbk", "陳誠", "好棋", "gbk"),
        ("CA[gb2312]", "gbk", "陳誠", "好棋", "gbk"),
        ("CA[ISO-8859-1]", "latin-1", "Élève", "très", "latin-1"),
        ("CA[ISO-8859-1]", "latin-1", "Élève", "好棋", "utf-8"),
        ("", "ascii", "Ann", "好棋", "utf-8"),
        ("", "utf-16", "陳誠", "très", "utf-16"),
    ],
)
def test_a_file_keeps_its_encoding_and_line_ends_where_it_can(club, declared, encoding, name, comment, saved):
    club.write_bytes((f"(;FF[4]{declared}SZ[9]PB[{name}];B[aa])\r\n" * 2).encode(encoding))
    save(edited(club, 2, comment), club)
    first, second = load_replays(club)
    assert (first.players[0], first.moves, second.players[0], second.comments) == (name, (0,), name, {2: comment})
    assert f"C[{comment}])\r\n" in club.read_bytes().decode(saved)


def test_what_another_program_has_changed_meanwhile_stays(club):
    study = edited(club, 2)
    club.write_text("(;SZ[9];B[cc])" + FIRST + GAME.replace(";B[ee]", "\n;B[ee]"))
    assert (save(study, club), study.source.number) == (None, 3)
    assert [len(game.variations) for game in load_replays(club)] == [0, 0, 2]
    club.write_text(theirs := club.read_text().replace("C[main]", "C[theirs]"))
    assert (save(study, club), club.read_text().startswith(theirs)) == ("changed", True)
    assert (save(study, club), [game.comments.get(2) for game in load_replays(club)[2:]]) == (None, ["theirs", "main"])


def test_a_copy_keeps_the_marks_and_the_rule_that_it_was_read_with(club):
    save(edited(club, 2, rule="standard"), "copy.sgf")
    assert (load_replay("copy.sgf").game.rule, "SQ[dd]TE[1]" in Path("copy.sgf").read_text()) == ("standard", True)
    assert club.read_text() == FIRST + GAME + LAST


@pytest.mark.parametrize("number", [1, 2])
def test_a_variation_from_another_position_outlasts_the_saving_of_either_game(club, number):
    club.write_text("(;SZ[9]XX[all];B[aa]C[one](;W[ba]TR[ba])(;AE[aa]AW[ca]C[other];B[da]TR[da]))")
    assert save(edited(club, number), club) is None
    first, second = load_replays(club)
    assert (first.moves[:2], second.start["board"][0][:3], second.moves[0]) == ((0, 1), [0, 0, -1], 3)
    assert all(each in club.read_text() for each in ["XX[all]", "C[one]", "TR[ba]", "C[other]", "TR[da]", "C[new]"])


def test_what_is_left_out_is_named_by_its_line_in_the_file(club):
    club.write_text("(;SZ[9];B[aa])\n(;SZ[9];B[aa](;W[ba])(;W[ca])(;B[da]))")
    (omission,) = open_file(club, 2, {}).omissions
    assert omission.startswith("Line 2: Move 2, B[da], is out of turn.")


def test_a_problem_is_saved_among_those_that_share_its_root(club):
    club.write_text("(;SZ[9]XX[all](;AB[aa]PL[B];B[ba])(;AW[ca]PL[B]TR[ca];B[da])(;AB[ea]PL[W]))")
    study = edited(club, 2)
    assert (save(study, club), save(study, club), club.read_text().count("XX[all]")) == (None, None, 3)
    assert ([game.moves for game in load_replays(club)], "TR[ca]" in club.read_text()) == ([(1,), (3, 80), ()], True)


def test_a_rule_that_only_the_old_main_line_showed_is_written_down(club):
    club.write_text("(;SZ[9];B[aa];W[ac];B[ba];W[cc];B[ca];W[ec];B[ea];W[gc];B[fa];W[ic];B[da];W[ee])")
    study = edited(club)
    study.tree.promote()
    save(study, club)
    assert (load_replay(club).game.rule, len(load_replay(club).variation(1).moves)) == ("standard", 12)


def test_a_link_and_the_permissions_stay(club):
    club.chmod(0o600)
    mode = club.stat().st_mode
    try:
        Path("link.sgf").symlink_to(club)
    except OSError:
        pytest.skip("links cannot be made here")
    assert save(edited(club, 2), "link.sgf") is None
    assert (Path("link.sgf").is_symlink(), club.stat().st_mode, "C[new]" in club.read_text()) == (True, mode, True)


def test_another_game_is_added_to_a_collection_and_never_replaces_it(desk, club):
    desk.start("gomoku", size=9, white=None)
    desk.click(40)
    desk.press("save")
    desk.type("name", f'"{club}"')
    desk.key("return")
    desk.press("yes")
    assert [game.moves for game in load_replays(club)] == [(0,), (40, 50, 60), (1,), (40,)]


def test_a_file_in_another_notation_stays_and_the_study_goes_beside_it(desk):
    Path("a.psq").write_text(text := "Piskvorky 15x15, 11:11, 0\n8,8,1234\n9,9,77\n")
    desk.drop(Path("a.psq"))
    desk.click(0)
    desk.key("v")
    desk.press("kind..psq", "save")
    assert "holds more than" in desk.app.foremost.text
    desk.key("return")
    desk.press("kind..sgf", "save")
    assert (Path("a.psq").read_text(), load_replay("a.sgf").moves) == (text, (112, 128, 0))


def test_a_replay_is_saved_in_place_unless_it_has_changed_or_would_lose_its_transcript(club):
    said = Exchange(index=0, side=1, prompt="Your move", reply="e5", outcome="legal")
    replay = Replay.of_moves(Gomoku(size=9), [40, 41], transcript=[said])
    study = edited(path := replay.save("a.json"))
    assert (save(study, path), save(study, path), load_replay(path).transcript) == (None, None, replay.transcript)
    replay.save(path)
    assert plan_saving(study.tree.replay(), path, study).question == "replace"
    study.tree.promote()
    with pytest.raises(InputError, match="holds more than"):
        save(study, path)


def test_the_window_says_what_it_left_out_of_a_file_and_saving_keeps_that(desk, club):
    club.write_text("(;SZ[9];B[aa](;W[ba])(;W[aa]C[illegal]))")
    desk.drop(club)
    assert "left out" in desk.app.foremost.text
    desk.key("return")
    desk.click(2)
    desk.key("v", "return")
    assert club.read_text().replace("\n", "") == "(;SZ[9];B[aa](;W[ba];B[ca])(;W[aa]C[illegal]))"


def test_two_windows_lose_neither_version_of_a_study(open_desk):
    desk = open_desk()
    desk.press("study")
    desk.click(0)
    desk.wait(5)
    other = open_desk()
    other.press("history", "open")
    for cell, each in enumerate([other, desk], 1):
        each.click(cell)
        each.wait(5)
    records = desk.app.records
    kept = [Study.of_history(entry.id, records.stored_text(entry.id)).tree.moves for entry in records.history()]
    assert kept == [[0, 2], [0, 1]]


def test_a_window_that_was_left_open_does_not_take_back_the_moves_of_another(open_desk):
    desk = open_desk()
    desk.start("gomoku", size=9, white=None)
    desk.click(0)
    desk.wait(5)
    other = open_desk()
    other.press("continue.gomoku")
    other.click(1)
    other.close()
    desk.press("menu", "continue.gomoku")
    assert (desk.flow.actions, len(desk.app.records.history())) == ([0, 1], 1)


def test_a_comment_and_a_position_in_the_making_are_kept(desk):
    desk.press("study", "comment")
    desk.send(pygame.Event(pygame.TEXTINPUT, text="half a thought"))
    desk.wait(5)
    records = desk.app.records
    assert "half a thought" in records.stored_text(records.history()[0].id)
    desk.press("ok", "edit")
    desk.click(0, 1)
    desk.close()
    assert Study.of_history("", records.stored_text(records.history()[0].id)).tree.state.board.sum() == 2


def command(desk, key):
    desk.send(
        *(pygame.Event(kind, key=key, mod=pygame.KMOD_LCTRL, unicode="") for kind in (pygame.KEYDOWN, pygame.KEYUP))
    )
    desk.settle()


def test_a_numbered_list_is_pasted(desk, monkeypatch):
    monkeypatch.setattr(pygame.scrap, "get_text", lambda: "1. h8 h9 2. i9")
    desk.press("study")
    command(desk, pygame.K_v)
    assert (desk.front, desk.screen.tree.moves) == ("StudyScreen", [7 * 15 + 7, 8 * 15 + 7, 8 * 15 + 8])


@pytest.mark.parametrize("key", [pygame.K_c, pygame.K_x, pygame.K_v])
@pytest.mark.parametrize(("button", "field"), [(None, None), ("comment", "comment"), ("save", "name")])
def test_a_failing_clipboard_costs_nothing(desk, monkeypatch, button, field, key):
    def fail(*_):
        raise pygame.error("Couldn't open clipboard")

    monkeypatch.setattr(pygame.scrap, "put_text", fail)
    monkeypatch.setattr(pygame.scrap, "get_text", fail)
    desk.press("study")
    desk.click(0)
    if field:
        desk.press(button)
        desk.type(field, "kept")
        command(desk, pygame.K_a)
    command(desk, key)
    assert ("clipboard" in desk.app.last_toast[0]) == bool(field or key != pygame.K_x)
    assert (desk.screen.tree.moves, field and desk.widget(field).get_text()) == ([0], field and "kept")
