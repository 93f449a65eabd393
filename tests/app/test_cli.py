import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import oracles
from helpers import ALL_IDS, ROOT, python


def records(result):
    assert result[0] == 0, result[2]
    return [json.loads(line) for line in result[1].splitlines()]


def test_list(griddojo):
    entries = records(griddojo("list", "--json"))
    assert tuple(entry["id"] for entry in entries if entry["kind"] == "environment") == ALL_IDS
    assert all(word in griddojo("list")[1] for word in ("Gomoku9-v0", "threat:3", "puzzle8-ppo"))


def test_evaluate(griddojo):
    arguments = ["evaluate", "Puzzle8-v0", "random", "astar,label=[A*]", "--episodes", 5, "--env-arg", "scramble=3"]
    _, astar = records(griddojo(*arguments, "--json"))
    expected = {
        "agent": "[A*]",
        "episodes": 5,
        "success_rate": 1,
        "success_interval": [pytest.approx(0.025 ** (1 / 5)), 1],
        "mean_return": -3,
        "mean_length": 3,
        "illegal_actions": 0,
        "mean_excess": 0,
    }
    assert {key: astar[key] for key in expected} == expected
    assert "[A*]" in griddojo(*arguments)[1]


def test_a_tournament_keeps_its_games_in_a_new_folder_each_time(griddojo):
    arguments = ["tournament", "random", "threat:1", "--size", 9, "--games", 4]
    first, second = records(griddojo(*arguments, "--json"))
    assert first.keys() >= {"agent", "games", "wins", "draws", "losses", "elo", "elo_interval"}
    assert (first["elo"], first["losses"], second["wins"]) == (0, 4, 4)
    assert "+4 =0 -0" in griddojo(*arguments)[1]
    assert [len(list(folder.glob("games/*"))) for folder in Path("tournaments").iterdir()] == [4, 4]


def test_an_sb3_model_plays_only_with_trust(griddojo):
    from sb3_contrib import MaskablePPO

    from griddojo_agents import make_sb3_vec_env

    MaskablePPO("MlpPolicy", make_sb3_vec_env("griddojo/Puzzle8-v0", 1)).save("model.zip")
    arguments = ["evaluate", "Puzzle8-v0", "model.zip", "--episodes", 2, "--json"]
    assert records(griddojo(*arguments, "--trust"))[0]["agent"] == "model.zip"
    status, _, errors = griddojo(*arguments)
    assert (status, "--trust" in errors) == (2, True)


def test_none_is_a_gravity_and_also_no_opponent(griddojo):
    assert records(griddojo("evaluate", "LianliankanSmall-v0", "random", "--env-arg", "gravity=none", "--json"))
    assert "With opponent=None" in griddojo("evaluate", "Gomoku9-v0", "random", "--env-arg", "opponent=none")[2]


def test_train_then_evaluate_and_record(griddojo):
    settings = ["--set", "steps=64", "--set", "ppo.envs=2", "--set", "ppo.batch=64", "--set", "validation.episodes=2"]
    (trained,) = records(griddojo("train", "puzzle8-ppo", *settings, "--env-arg", "max_steps=5", "--json"))
    assert records(griddojo("evaluate", trained["env"], trained["run"], "--episodes", 2, "--json"))[0]["episodes"] == 2
    assert records(griddojo("evaluate", trained["run"], "--json"))[0]["task"] == "Puzzle8-v0 (max_steps=5)"
    assert griddojo("record", trained["env"], trained["run"], "--out", "v/a.png")[0] == 0
    assert Path("v/a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_demo_with_a_shorter_training(griddojo, monkeypatch, tmp_path):
    from griddojo_app import demo

    evaluate, record = demo.agents.evaluate, demo.agents.record
    monkeypatch.setattr(demo, "STEPS", 64)
    monkeypatch.setattr(demo.agents, "evaluate", lambda *a, **k: evaluate(*a, episodes=2))
    monkeypatch.setattr(demo.agents, "record", lambda *a, **k: record(*a, fps=2, resolution=64))
    status, output, _ = griddojo("demo", "--out", "shown")
    assert status == 0
    assert all(name in output for name in ("trained", "idastar", "greedy", "solver", "threat:3"))
    assert {path.name for path in tmp_path.glob("shown/*.mp4")} == {"puzzle.mp4", "lianliankan.mp4", "gomoku.mp4"}


def test_solve_puzzle(griddojo):
    Path("boards.txt").write_text("1 2 3 4 5 6 0 7 8\n2 1 3 0\n1 2 3 0\n")
    solved, unsolvable, done = records(griddojo("solve", "puzzle", "--file", "boards.txt", "--json"))
    assert solved.keys() == {"status", "moves", "nodes", "seconds", "length", "optimal"}
    assert [solved[key] for key in ("status", "moves", "length", "optimal")] == ["solved", "RR", 2, True]
    assert (unsolvable["status"], unsolvable["optimal"], done["length"]) == ("unsolvable", False, 0)
    assert griddojo("solve", "puzzle", *"123405", "--size", "2x3")[1].startswith("1 moves, optimal: R")
    (turned,) = records(griddojo("solve", "puzzle", "3 1 2 / 4 5 0", "--goal", "blank-first", "--json"))
    assert oracles.after_moves([[3, 1, 2], [4, 5, 0]], turned["moves"]) == (0, 1, 2, 3, 4, 5)


def test_solve_lianliankan(griddojo):
    Path("board.txt").write_text("a b a b\n")
    assert records(griddojo("solve", "lianliankan", "--file", "board.txt", "--json"))[0]["status"] == "unsolvable"
    (found,) = records(griddojo("solve", "lianliankan", "--file", "board.txt", "--border", "--json"))
    assert (found["status"], sorted(found["moves"])) == ("solved", [[0, 2], [1, 3]])
    assert "1,2 - 1,4" in griddojo("solve", "lianliankan", "--file", "board.txt", "--border")[1]


def test_solve_gomoku(griddojo):
    Path("games.txt").write_text("My games\nb1a1c1a3d1a5e1a7 # won\n\nH8 I9\n")
    found = records(griddojo("solve", "gomoku", "--file", "games.txt", "--json"))
    assert [(each["status"], each["moves"]) for each in found] == [("solved", "f1"), ("unsolvable", "")]
    assert griddojo("solve", "gomoku", "h8", "--method", "vct")[1].startswith("White has no VCT.")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate Puzle8-v0 random", "Did you mean 'Puzzle8-v0'"),
        ("evaluate Gomoku9-v0 random threat:9", "Did you mean 'threat"),
        ("evaluate Puzzle8-v0 random --env-arg row=3", "Did you mean 'rows'"),
        ("evaluate Puzzle8-v0 random --env-arg rows", "KEY=VALUE"),
        ("evaluate Puzzle8-v0 random --episodes 0", "The nearest is 1"),
        ("evaluate Puzzle8-v0 random --seed -1", "The nearest is 0"),
        ("evaluate Puzzle8-v0 random --episode 3", "--episodes"),
        ("evaluate Puzzle8-v0 random --episodes 3 --boards file", "only one of"),
        ("evaluate Puzzle8-v0 random --report file/a.html", "Cannot write"),
        ("evaluate Puzzle8-v0 random --workers 0", "The nearest is 1"),
        ("evaluate Puzzle8-v0 random --ray nowhere", "not the address of a Ray cluster"),
        ("tournament random", "The nearest is 2"),
        ("tournament random threat:1 --games 3", "Try 4"),
        ("tournament random threat:1 --anchor randm", "Did you mean 'random'"),
        ("tournament random threat:1 --out file", "holds no tournament"),
        ("report file --out a.html", "griddojo train"),
        ("dataset Puzzle8-v0 random --name astar", "NAME-vN"),
        ("record --out a.mp4", "either an env"),
        ("record Puzzle8-v0 --out a.mp4", "at least one agent"),
        ("record --replay file --out a.mp4", "holds no game"),
        ("record Gomoku9-v0 random --overlay --out a.mp4", "name the agent with --analyst"),
        ("train puzzle8-pp", "Did you mean 'puzzle8-ppo'"),
        ("train missing.toml", "Cannot read missing.toml"),
        ("train puzzle8-ppo --set ppo.env=2", "Did you mean 'ppo.envs'"),
        ("record Puzzle8-v0 random --out a.avi", "Choose from: .mp4, .gif, .png"),
        ("record Puzzle8-v0 random --out file/a.png", "file"),
        ("solve puzzle", "either a board"),
        ("solve puzzle 1,2,2,0", "2 occurs more than once and 3 is missing"),
        ("solve puzzle 1,2,3,0 --agent astra", "Did you mean 'astar'"),
        ("solve puzzle --file missing.txt", "Cannot read missing.txt"),
        ("solve gomoku h8h8", "Move 2, h8, is on a stone"),
        ("solve lianliankan --file file", "no board"),
        ("play gomoko", "Did you mean 'gomoku'"),
        ("play gomoku --opponent threat:1", "no display"),
    ],
)
def test_bad_input_exits_2_with_the_cause(griddojo, command, message):
    Path("file").touch()
    status, output, errors = griddojo(*command.split())
    assert (status, output) == (2, "")
    assert message in errors


def test_json_output_has_nothing_else_in_it(tmp_path):
    source = (
        "print('hello')\nclass Loud:\n  def __init__(self, env, seed): ...\n  def act(self, o, m): print(o); return 0"
    )
    (tmp_path / "loud.py").write_text(source)
    command = [
        sys.executable,
        ROOT / "scripts" / "evaluate.py",
        "Puzzle8-v0",
        "python:loud:Loud",
        "--episodes=1",
        "--json",
    ]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert json.loads(output)["episodes"] == 1


def test_only_learning_imports_torch():
    code = """
import sys, contextlib
from griddojo_app.cli import main
for command in ("list", "evaluate Puzzle8-v0 astar --episodes 1", "play --opponent threat:1"):
    with contextlib.suppress(SystemExit):
        main(command.split())
print("torch" in sys.modules)
"""
    assert python(code, env=os.environ).stdout.endswith("False\n")


def test_tournaments_that_start_together_take_different_folders(griddojo, monkeypatch):
    def interrupted(*_, out, **__):
        folders.append(out)
        raise KeyboardInterrupt

    folders = []
    assert griddojo("tournament", "random", "nobody")[0] == 2
    assert not Path("tournaments").exists()
    monkeypatch.setattr("griddojo_agents.tournament", interrupted, raising=False)
    for _ in range(2):  # neither has written anything yet
        griddojo("tournament", "random", "random")
    assert folders == [Path("tournaments", "1"), Path("tournaments", "2")]


def test_output_that_windows_has_redirected_takes_any_name(griddojo, monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert griddojo("evaluate", "Puzzle8-v0", "random,label=随机é", "--episodes", 1, "--csv", "表.csv")[0] == 0
    output.flush()
    assert all(text in output.buffer.getvalue() for text in (b"\\u968f\\u673a\xe9", b"Wrote \\u8868.csv"))


def test_a_warning_is_one_plain_line(griddojo):
    for _ in range(2):
        _, _, errors = griddojo("evaluate", "Puzzle8-v0", "random", "--episodes", 1, "--replays", "games")
    assert any(line.startswith("Warning: games holds the replays of another") for line in errors.splitlines())


def test_a_sequential_test_says_when_it_stopped(griddojo):
    status, output, _ = griddojo("tournament", "threat:1", "random", "--size", 9, "--sprt", "0,200", "--seed", 1)
    assert (status, "SPRT H1 after 8 pairs" in output) == (0, True)
