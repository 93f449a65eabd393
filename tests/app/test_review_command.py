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
    assert all(move["best"] and 0 <= move["loss"] <= 1 and move["verdict"] for move in moves)


def test_the_table_and_the_page(griddojo):
    status, out, _ = griddojo("review", DATA / "replays" / "lianliankan.json", "--report", "review.html")
    assert status == 0
    assert "accuracy" in out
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
