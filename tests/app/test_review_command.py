import json
from pathlib import Path

import pytest

from griddojo import InputError
from griddojo_agents import review
from helpers import DATA


def test_json_has_an_object_for_each_move(griddojo):
    Path("games.sgf").write_text("(;GM[4]SZ[9];B[ee])(;GM[4]SZ[9];B[ee];W[aa];B[fe])")
    status, out, _ = griddojo("review", "games.sgf", "--game", 2, "--nodes", 300, "--analyst", "threat:2", "--json")
    moves = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [(move["move"], move["action"], move["exact"]) for move in moves] == [
        (1, 40, False),
        (2, 0, False),
        (3, 41, False),
    ]
    assert all(move["best"] and 0 <= move["loss"] <= 1 and move["verdict"] and move["reason"] for move in moves)


def test_the_table_and_the_page(griddojo):
    status, out, _ = griddojo("review", DATA / "replays" / "lianliankan.json", "--report", "review.html")
    assert status == 0
    assert "accuracy" in out
    assert "The board can still be cleared." in out
    assert "Every move" in Path("review.html").read_text("utf-8")


def test_the_page_may_not_replace_the_game(griddojo):
    Path("game.txt").write_text("h8h7")
    Path("page.html").hardlink_to("game.txt")
    status, _, error = griddojo("review", "game.txt", "--report", "./page.html")
    assert (status, "is also an input" in error) == (2, True)
    with pytest.raises(InputError, match="is also an input"):
        review("page.html", report=Path("page.html").absolute())
    assert Path("page.html").read_text() == "h8h7"


def test_files_with_nothing_to_judge(griddojo):
    Path("board.txt").write_text("1 2 3\n4 5 6\n7 0 8\n")
    assert "nothing to judge" in griddojo("review", "board.txt")[1]
    status, _, error = griddojo("review", "missing.json")
    assert status == 2
    assert "missing.json" in error


@pytest.mark.parametrize(
    ("name", "text", "judged"),
    [
        ("a.sgf", "(;GM[4]SZ[9];B[aa]C[opening move];W[ee]C[opening move];B[fe]C[21ms])", [3]),
        ("a.psq", "Piskvorky 9x9, 11:11, 0\n1,1,0\n5,5,0\n6,5,21\n6,6,0\n", [3, 4]),
        ("a.psq", "Piskvorky 9x9, 11:11, 0\n1,1,0\n5,5,0\n", [1, 2]),
    ],
)
def test_an_opening_that_a_record_marks_as_given_is_not_judged(griddojo, name, text, judged):
    Path(name).write_text(text)
    out = griddojo("review", name, "--nodes", 100, "--json")[1]
    assert [json.loads(line)["move"] for line in out.splitlines()] == judged
