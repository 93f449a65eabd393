"""`n_in_row` through the commands, and in what they store."""

import json

import pytest

from griddojo import InputError
from griddojo.gomoku import Gomoku
from griddojo_agents import Replay, dataset, evaluate, load_replay, tournament
from griddojo_agents.datasets import open_dataset
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.evaluation.overlap import other_task

FOUR = Gomoku(size=6, n_in_row=4)
WON = Replay.of_moves(FOUR, FOUR.parse_moves("b2a1c2a3d2a2e2"))
PLAYERS = ["random", "threat:1"]


def lines(result):
    assert result[0] == 0, result[2]
    return [json.loads(line) for line in result[1].splitlines()]


@pytest.mark.parametrize("suffix", [".json", ".sgf"])
@pytest.mark.parametrize("game", [FOUR, Gomoku(size=3, rule="standard", n_in_row=3)])
def test_a_replay_keeps_the_length(tmp_path, game, suffix):
    Replay.of_moves(game, [0, 4]).save(path := tmp_path / f"game{suffix}")
    assert load_replay(path).game == game


@pytest.mark.parametrize("suffix", [".psq", ".pos"])
def test_a_notation_that_cannot_say_the_length_is_refused(tmp_path, suffix):
    with pytest.raises(InputError, match="holds only five in a row"):
        Replay.of_moves(Gomoku(size=15, n_in_row=4), [0]).save(tmp_path / f"game{suffix}")
    assert not list(tmp_path.iterdir())


def test_solve_review_and_record_take_the_length(griddojo, tmp_path):
    flags = ["--size", 6, "--n-in-row", 4]
    (found,) = lines(griddojo("solve", "gomoku", "b2a6c2f6", *flags, "--json"))
    assert (found["status"], found["moves"][:2]) == ("solved", "d2")
    (tmp_path / "game.txt").write_text(FOUR.format_moves(WON.actions))
    moves = lines(griddojo("review", "game.txt", *flags, "--nodes", 500, "--json"))
    assert [(move["loss"], move["exact"]) for move in moves[-3:]] == [(0, True)] * 3
    assert griddojo("record", "--replay", "game.txt", *flags, "--out", "game.sgf")[0] == 0
    assert lines(griddojo("solve", "gomoku", "--file", "game.sgf", "--json"))[0]["winner"] == "black"


def test_a_tournament_stores_the_length_and_has_no_swap2(griddojo, tmp_path):
    command = ["tournament", *PLAYERS, "--size", 3, "--n-in-row", 3, "--games", 2]
    assert [row["games"] for row in lines(griddojo(*command, "--out", "t", "--json"))] == [2, 2]
    assert load_replay(tmp_path / "t" / "games.sgf").game.n_in_row == 3
    assert "Swap2 is only for five in a row" in griddojo(*command, "--swap2")[2]


def test_a_tournament_from_before_the_option_is_one_of_five(tmp_path):
    first = tournament(PLAYERS, size=6, games=2, out=tmp_path)
    settings = json.loads((path := tmp_path / "tournament.json").read_text())
    del settings["options"]["n_in_row"]
    path.write_text(json.dumps(settings))
    with pytest.raises(InputError, match="has n_in_row = 5"):
        tournament(PLAYERS, size=6, n_in_row=4, games=2, out=tmp_path)
    assert tournament(PLAYERS, size=6, games=2, out=tmp_path) == first


def test_an_evaluation_is_not_reused_for_another_length(tmp_path):
    evaluate("Gomoku9-v0", ["random"], episodes=2, out=tmp_path)
    with pytest.raises(InputError, match="new folder"):
        evaluate("Gomoku9-v0", ["random"], episodes=2, env_args={"n_in_row": 4}, out=tmp_path)


def test_a_dataset_keeps_the_length():
    pytest.importorskip("minari")
    dataset("Gomoku9-v0", "threat:1", name="four-v0", episodes=2, env_args={"size": 6, "n_in_row": 4})
    assert open_dataset("four-v0").game.plays_like(FOUR)


def test_weights_from_before_the_option_were_trained_for_five():
    trained = Provenance(env="griddojo/Gomoku9-v0", options={"size": 6, "rule": "freestyle"})
    assert other_task("It", trained, FOUR) == "It was trained for another task: Gomoku9-v0, with n_in_row=5."
    assert other_task("It", trained, Gomoku(size=6)) is None
