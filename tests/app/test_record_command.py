"""What `record` and `solve` write: never over their inputs, and never an order to the terminal."""

import re
import shutil
import warnings
from pathlib import Path

import gymnasium as gym
import pytest
from PIL import Image

from griddojo import InputError
from griddojo_agents import load_replay, record
from griddojo_agents.reports.tables import Cell, Table
from griddojo_agents.runtime.progress import progress_bar
from griddojo_app.output import print_table, print_tables
from helpers import ROOT

GAMES = "(;SZ[9];B[aa])\n(;SZ[9];B[bb])\n(;SZ[9];B[cc])\n"
ORDERS = "\x1b]0;title\x07\x9b2J\u202e\r"
CONTROL = re.compile("[\x07\x1b\x9b\u202e\r]")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "--replay games.sgf --out games.sgf",
        "--replay games.sgf --out ./pictures/../games.sgf",
        "--replay ~/games.sgf --out games.sgf",
        "--replay link.sgf --out games.sgf",
        "--replay games.sgf --out link.sgf",
        "Gomoku9-v0 random --env-arg boards=games.sgf --out games.sgf",
        "Puzzle8-v0 random --env-arg image=pictures/a.png --out pictures/a.png",
        "Puzzle8-v0 random --env-arg image=pictures --out pictures/a.png",
        "Puzzle8-v0 random --env-arg image=['sunset','pictures/a.png'] --out pictures/a.png",
        "Puzzle8-v0 run --out run/run.json",
        "Gomoku9-v0 python:mine:Agent,book=games.sgf --out games.sgf",
        "Gomoku9-v0 random --env-arg opponent=run --out run/run.json",
        "Gomoku9-v0 random --analyst python:mine:Agent,picture=pictures/a.png --out pictures/a.png",
    ],
)
def test_an_input_is_never_the_output(griddojo, command, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    Path("games.sgf").write_text(GAMES)
    Path("link.sgf").hardlink_to("games.sgf")
    Path("pictures").mkdir()
    Image.new("RGB", (8, 8)).save("pictures/a.png")
    shutil.copytree(ROOT / "tests/data/runs/ppo", "run")
    before = contents()
    status, _, errors = griddojo("record", *command.split())
    assert (status, "is also an input" in errors, contents()) == (2, True, before)


def test_the_file_behind_an_env_object_is_an_input_too(tmp_path):
    (path := tmp_path / "games.sgf").write_text(GAMES)
    with pytest.raises(InputError, match="is also an input"):
        record(gym.make("griddojo/Gomoku9-v0", boards=path), "random", path)


@pytest.mark.parametrize("seed", [0, 1, 7])
def test_record_shows_the_first_episode_of_the_evaluation_with_that_seed(griddojo, seed):
    task = ["Puzzle8-v0", "random", "--seed", seed, "--env-arg", "max_steps=9"]
    assert griddojo("evaluate", *task, "--episodes", 1, "--no-optimal", "--replays", "games")[0] == 0
    assert griddojo("record", *task, "--out", "a.json")[0] == 0
    evaluated, recorded = load_replay(next(Path("games").iterdir())), load_replay("a.json")
    assert (recorded.start, recorded.actions) == (evaluated.start, evaluated.actions)


def test_an_opponent_that_forfeits_its_first_move_loses(griddojo, monkeypatch):
    Path("quitter.py").write_text(
        "from griddojo.core.errors import ForfeitError\n"
        "class Agent:\n"
        "    def __init__(self, env, seed): ...\n"
        "    def reset(self, seed=None): ...\n"
        "    def act(self, observation, mask): raise ForfeitError('no thanks')\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    task = ["Gomoku9-v0", "random", "--env-arg", "opponent=python:quitter:Agent", "--env-arg", "color=white"]
    for out in ("a.json", "a.png", "a.gif"):
        status, _, errors = griddojo("record", *task, "--out", out, "--resolution", 64, "--fps", 1)
        assert status == 0, errors
    replay = load_replay("a.json")
    assert (replay.winner, len(replay.actions)) == (-1, replay.opening)


def test_tables_and_progress_show_control_characters_as_escapes(capsys):
    print_tables([Table(ORDERS, [ORDERS], [[Cell(ORDERS, ORDERS)]], ORDERS)])
    print_table(ORDERS, [ORDERS], [[ORDERS]])
    with progress_bar(ORDERS, 1, keep=True) as update:
        update(1, ORDERS)
    shown = "".join(capsys.readouterr())
    assert (CONTROL.findall(shown), shown.count(r"\x1b]0;title\x07\x9b2J\u202e\r")) == ([], 10)


def test_results_errors_and_warnings_show_them_as_escapes(griddojo, monkeypatch):
    Path("a.sgf").write_text("(;SZ[9];B[aa];W[bb])")
    replay = load_replay("a.sgf")
    type(replay).of_moves(replay.game, replay.moves, winner=1, note=ORDERS, players=[ORDERS] * 2).save("a.json")
    monkeypatch.setattr("griddojo_app.catalogue.print_catalogue", lambda _: warnings.warn(ORDERS, stacklevel=1))
    with warnings.catch_warnings(action="always"):
        for command in (["solve", "gomoku", "--file", "a.json"], ["solve", "puzzle", "--file", ORDERS], ["list"]):
            shown = "".join(griddojo(*command)[1:])
            assert (CONTROL.findall(shown), r"\x1b]0;title" in shown) == ([], True)
