import json
import shutil
from pathlib import Path

import pytest

from griddojo.puzzle import read_boards
from helpers import DATA

BOARD = "1 2 3 / 4 5 6 / 7 0 8\n"


@pytest.mark.parametrize(
    "words",
    [
        "astar --boards boards.txt --mistakes ./sub/../boards.txt",
        "astar --boards boards.txt --goal blank-last --mistakes boards.txt",
        "astar --boards linked.csv --csv boards.csv",
        "astar --env-arg boards=boards.txt --mistakes boards.txt",
        "run,label=mine --csv run/metrics.csv",
        "astar --out new --replays sub/../new",
        "astar --csv new.csv --replays new.csv",
    ],
)
def test_an_output_that_is_an_input_or_another_output_is_refused(griddojo, words):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    for name in ("boards.txt", "boards.csv"):
        Path(name).write_text(BOARD)
    Path("linked.csv").hardlink_to("boards.csv")
    Path("sub").mkdir()
    shutil.copytree(DATA / "runs" / "ppo", "run")
    before = files()
    status, _, errors = griddojo("evaluate", "Puzzle8-v0", *words.split())
    assert (status, "Choose another name" in errors, files()) == (2, True, before)


def test_mistakes_are_written_for_the_goal_that_the_boards_have(griddojo):
    Path("boards.txt").write_text("1 0 2 / 3 4 5 / 6 7 8")
    words = ("evaluate", "Puzzle8-v0", "random", "--goal", "blank-first", "--env-arg", "max_steps=9", "--json")
    output = griddojo(*words, "--boards", "boards.txt", "--mistakes", "wrong.txt", "--out", "out", "--seed", 1)[1]
    worst = [mistake["position"].split() for mistake in json.loads(output)["worst"]]
    again = [[str(tile or ".") for tile in board.flat] for board in read_boards("wrong.txt", goal="blank-first")]
    assert [[tile.replace("0", ".") for tile in board] for board in worst] == again[:5] != []
    assert Path("out/mistakes.txt").read_text() == Path("wrong.txt").read_text()


def test_it_says_what_was_reused_and_which_seed_was_taken(griddojo):
    run = shutil.copy(DATA / "runs/ppo/checkpoints/best.safetensors", ".")  # which does not say what it learned from
    words = ("--env-arg", "size=6", "--episodes", 2, "--out", "out")
    errors = griddojo("evaluate", "Gomoku9-v0", run, *words)[2]
    assert ("Took --seed 1" in errors, "Reused" in errors) == (True, False)
    _, output, errors = griddojo("evaluate", "Gomoku9-v0", run, "random", *words)
    assert "Gomoku9-v0 (opening=2, size=6) against threat:1, seed 1, 2 episodes" in output
    assert "Reused 2 of 4 episodes from out, and played 2." in errors
