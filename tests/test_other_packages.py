"""The package in docs/adding-a-game.md is installed, and its two games work with every command."""

import csv
import json
import os
import subprocess
import sys

import pytest
from websockets.sync.client import connect

from benchmarks.browser import serving
from helpers import DATA, ROOT, python
from manual import blocks, write_files
from visitor import Visitor, elements

GUIDES = {"now": ROOT / "docs" / "adding-a-game.md", "released": DATA / "release" / "adding-a-game.md"}

TRIAL = """
import contextlib, io, shlex, sys
from pathlib import Path
import gymnasium as gym, pytest
from griddojo_app.cli import main

for number, line in enumerate(sys.stdin):
    with open(f"{number}.txt", "w", encoding="utf-8") as output, contextlib.redirect_stdout(output):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(line)[1:])
    assert ending.value.code == 0, line

from gymnasium.utils.env_checker import check_env
from griddojo import InputError
from griddojo_agents import dataset, evaluate, load_replay, tournament, train
from griddojo_agents.datasets import open_dataset

for name in ("LightsOut", "ConnectFour"):
    check_env(gym.make(f"mygames/{name}-v0").unwrapped)
assert len(open_dataset("lights/random-v0")) == 4
assert len(open_dataset(dataset("ConnectFour-v0", "random", name="four-v0", episodes=3))) == 3
train("four.toml", "runs/lights", overrides={"env": "LightsOut-v0", "steps": 64, "ppo.envs": 2})
lights = train("LightsOut-v0", overrides={"steps": 40_000, "validation.times": 1})
assert evaluate("LightsOut-v0", lights, episodes=20)[0].success_rate >= 0.95
for env in ("LightsOut-v0", "ConnectFour-v0"):
    small = {"episodes": 2, "batch": 32}
    settings = {"env": env, "steps": 20, "algorithm": "alphazero", "validation": {"times": 1, "episodes": 2}}
    settings |= {"alphazero": {**small, "sims": 4}, "imitation": {**small, "teacher": "random", "steps": 20}}
    assert evaluate(env, train("four.toml", overrides=settings), episodes=2)[0].illegal_actions == 0

class Column:
    def __init__(self, column):
        self.column, self.label = column, f"column {column}"
    def act(self, observation, action_mask):
        return self.column if action_mask[self.column] else action_mask.argmax()

# An opponent's reply in the agent's own column is a move of its own.
(result,) = evaluate(
    "ConnectFour-v0", Column(3), openings=[[]], env_args={"opponent": Column(3)}, replays="same", csv="same.csv"
)
red, yellow = map(load_replay, sorted(Path("same").iterdir()))
assert red.actions == yellow.actions == (3,) * 6 + (0,) * 6 + (1,) * 6 + (2,)
assert (red.outcome, result.by_colour["red"].wins, result.by_colour["yellow"].losses) == ("Red wins", 1, 1)

Path("openings.txt").write_text("# Red has three in a column\\n0 1 0 1 0 2\\n")
first, second = tournament([Column(0), Column(1)], env="ConnectFour-v0", openings="openings.txt", report="page.html")
assert (first.by_colour["red"].wins, first.by_colour["yellow"].games) == (1, 1)
assert "Connect Four tournament" in Path("page.html").read_text("utf-8")

assert evaluate("ConnectFour-v0", "runs/four", workers=2) == (alone := evaluate("ConnectFour-v0", "runs/four"))
assert alone[0].illegal_actions == 0
for boards, message in (
    (["0 0 0 0 0 0 0"], "Move 7, action 0, is illegal"),
    (["0 1 0 1 0 1 0"], "Red has won"),
    (["a1"], "number of its action"),
    ([{"board": [[1] + [0] * 6] + [[0] * 7] * 5}], "floats"),
):
    with pytest.raises(InputError, match=message):
        evaluate("ConnectFour-v0", "random", boards=boards)
from griddojo_app.terminal.launch import play
sys.stdin = io.StringIO("9\\n3\\nhint\\nundo\\n" + "0\\n1\\n2\\n3\\n4\\n5\\n6\\n" * 9)
with contextlib.redirect_stdout(io.StringIO()) as printed:
    play("connect_four", {"opponent": "runs/four,sims=0", "color": "yellow"})
assert all(words in printed.getvalue() for words in ("'9' is not a move", "You are Yellow", "Hint: ", "is over"))
with pytest.raises(InputError, match="needs a game of two sides"):
    tournament(["random", "random"], env="LightsOut-v0")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install_from(source):
        options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", tmp_path / "site"]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)

    return install_from


@pytest.mark.slow
@pytest.mark.parametrize("guide", GUIDES.values(), ids=GUIDES)
def test_the_guides_games_work_with_every_command(guide, install, tmp_path):
    write_files(guide, tmp_path / "source")
    install(tmp_path / "source")
    (work := tmp_path / "work").mkdir()
    (work / "four.toml").write_text('env = "mygames/ConnectFour-v0"\nsteps = 20_000\n')  # as in the released guide
    python(TRIAL, cwd=work, input=blocks(guide, "sh")[0])
    assert all(name in (work / "0.txt").read_text("utf-8") for name in ("mygames/LightsOut-v0", "griddojo/Puzzle8-v0"))
    games = list(csv.DictReader((work / "ladder" / "games.csv").read_text("utf-8-sig").splitlines()))
    assert len(games) == 12
    assert {(game["red"], game["yellow"]) for game in games[:2]} == {("random", "runs/four"), ("runs/four", "random")}
    assert {game["winner"] for game in games} <= {"red", "yellow", "draw"}
    assert json.loads((work / "ladder" / "tournament.json").read_text("utf-8"))["game"] == "connect_four"
    assert all((work / name).stat().st_size for name in ("lights.png", "four.gif"))


BASELINES_TRIAL = """
import contextlib, io, json
import pytest
from griddojo_agents import text_reward, text_tasks
from griddojo_agents.learning.training.defaults import fitted_recipe
from griddojo_app.cli import main

def griddojo(line):
    with contextlib.redirect_stdout(io.StringIO()) as printed, pytest.raises(SystemExit) as ending:
        main([*line.split(), "--json"])
    assert ending.value.code == 0, line
    return [json.loads(each) for each in printed.getvalue().splitlines()]

assert [each["game"] for each in griddojo("list") if each.get("name") == "chase"] == ["lights_out"]
chase, random = griddojo("evaluate LightsOut-v0 chase random --review --episodes 3 --out out --replays games")
assert (chase["success_rate"], chase["optimal_rate"], chase["accuracy"]) == (1, 1, 1)
assert random["accuracy"] < 0.9
assert "code in mybaselines.chasing" in json.load(open("out/evaluation.json"))["fingerprints"]["1-1"]
assert {move["verdict"] for move in griddojo("review games/1-0-success.json --report review.html")} == {"best"}
recipe = fitted_recipe("LightsOut-v0", {"algorithm": "imitation"})
assert (recipe.imitation.teacher, recipe.train_args, len(recipe.imitation.easier)) == ("chase", {"max_steps": 8}, 4)
tasks = text_tasks("LightsOut-v0", 3, answers=True)
assert text_reward([task["completion"] for task in tasks], task=[task["task"] for task in tasks]) == [1, 1, 1]
"""


@pytest.mark.slow
def test_a_package_brings_baselines_and_a_grader(install, tmp_path):
    write_files(GUIDES["now"], tmp_path / "source")
    install(tmp_path / "source")
    install(tmp_path / "source" / "mybaselines")
    python(BASELINES_TRIAL, cwd=tmp_path)


@pytest.mark.slow
def test_the_guides_games_are_played_in_a_browser(install, tmp_path):
    write_files(GUIDES["now"], tmp_path / "source")
    install(tmp_path / "source")
    install(tmp_path / "source" / "mybaselines")
    with serving("chase") as address, connect(address.replace("http", "ws"), proxy=None) as connection:
        visitor = Visitor(connection.send, connection.recv).until("Solved!")
        visitor.use("review")
        visitor.until("chase 100%")
        (tab,) = (each for each in elements(visitor.parts["bar"]) if "Connect Four" in each)
        visitor.use(tab[1]["name"])
        visitor.until("Connect Four").use("new_game"), visitor.use("seat-1", 0), visitor.use("start")
        visitor.until("Red to move")
        for cell in (0, 8, 14, 22, 28, 36, 35):  # anywhere in a column
            visitor.click(cell)
        visitor.until("Red wins")
        assert json.loads(visitor.download("json"))["actions"] == [0, 1, 0, 1, 0, 1, 0]
