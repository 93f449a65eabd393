"""Kills, full and read-only disks, and other people's files. Each stored format's own tests damage it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from faults import READ_ONLY, full_disk
from griddojo import InputError
from griddojo_agents import make_agent, train
from griddojo_agents.runtime.workers import open_pool
from helpers import ROOT, make, python


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.slow
def test_a_few_kills_lose_nothing():
    command = [sys.executable, ROOT / "scripts" / "checks" / "kill_trials.py", "--kills=3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("Nothing is lost")) == (0, 4), done.stderr


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.png", "a.json", "a.csv", "a.html"])
def test_a_full_disk_is_named_and_spoils_no_file(griddojo, tmp_path, name):
    option = {"a.csv": "--csv", "a.html": "--report"}.get(name)
    command = ["evaluate", "--episodes=1", option, name] if option else ["record", "--resolution=64", "--out", name]
    command += ["Puzzle8-v0", "random", "--env-arg=max_steps=1"]
    assert griddojo(*command)[0] == 0
    before = (tmp_path / name).read_bytes()
    with full_disk(50):
        status, _, errors = griddojo(*command)
    assert (status, "File too large" in errors, "Make room" in errors) == (1, True, True), errors
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: before}


def test_a_warm_install_works_where_nothing_can_be_written(griddojo):
    commands = [["solve", "puzzle", "1 2 / 0 3"], ["evaluate", "Gomoku9-v0", "threat:2", "--episodes=2"]]
    assert [griddojo(*command)[0] for command in commands] == [0, 0]
    unwritable = ["tournament", "random", "random", "--out=games"]
    code = f"""{READ_ONLY}
from griddojo_app.cli import main
for command in {[*commands, unwritable]}:
    try:
        main(command)
    except SystemExit as ending:
        print("status", ending.code, file=sys.stderr)
"""
    said = [line for line in python(code).stderr.splitlines() if line.startswith(("status", "griddojo:", "Error"))]
    assert said[-2:] == ["Error: Read-only file system: games", "status 2"]
    assert said[:2] == ["status 0"] * 2


@pytest.fixture
def trap(tmp_path, monkeypatch):
    """Names of agents that leave a mark if they are started, which they must not be."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("trap.py").write_text(f"#!{sys.executable}\nopen({str(tmp_path / 'sprung')!r}, 'w').close()\n")
    Path("trap.py").chmod(0o755)
    Path("model.zip").touch()
    yield ["python:trap:Agent", f"gomocup:{tmp_path / 'trap.py'}"]
    assert not Path(tmp_path, "sprung").exists()


@pytest.mark.parametrize(
    "line",
    [
        "env_args.opponent = NAME",
        "train_args.opponent = [['random', 1], [NAME, 1]]",
        "curriculum.stages = [{opponent = NAME}]",
        "validation.opponents = [NAME]",
        "imitation = {steps = 1, teacher = NAME}",
    ],
)
def test_a_strangers_recipe_or_run_starts_no_program(trap, line):
    for name in (*trap, f" \t{trap[0]},label=a", "model.zip", "model.zip, trust=true", "model.zip，trust = true"):
        Path("recipe.toml").write_text(f"env = 'Gomoku9-v0'\nsteps = 1\n{line.replace('NAME', json.dumps(name))}")
        for arguments in ({"recipe": "recipe.toml", "out": "run"}, {"resume": "."}):
            with pytest.raises(InputError, match="--trust"):
                train(**arguments)


def test_an_id_in_a_recipe_imports_nothing(trap):
    with pytest.raises(InputError, match="Unknown environment"):
        train("puzzle8-ppo", overrides={"env": "trap:griddojo/Puzzle8-v0"})


def test_names_in_replays_and_tournaments_are_only_text(griddojo, trap):
    folder = shutil.copytree(ROOT / "tests" / "data" / "tournament", Path("theirs"))
    for path in folder.rglob("*.json"):
        key = "agents" if path.parent == folder else "players"
        path.write_text(json.dumps(json.loads(path.read_text()) | {key: trap}))
    game = folder / "games" / "1-2-0001.json"
    assert griddojo("record", "--replay", game, "--out", "a.png")[0] == 0
    assert griddojo("tournament", "random", "threat:1", "--size=9", "--out", folder)[0] == 2
    stored = json.loads(game.read_text())
    game.write_text(json.dumps(stored | {"options": stored["options"] | {"opponent": trap[0]}}))
    assert griddojo("record", "--replay", game, "--out", "a.png")[0] == 2


def test_weights_are_never_unpickled(trap):
    for name in ("a.safetensors", "a.pt", "a.pkl"):
        Path(name).write_bytes(b"ctrap\nAgent\n.")
        with pytest.raises(InputError, match="damaged"):
            make_agent(name, make("Puzzle8"))


def test_workers_run_no_file_from_the_current_folder(trap, monkeypatch):
    for name in ("multiprocessing", "pickle", "random"):
        shutil.copy("trap.py", f"{name}.py")
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if not Path(folder, "trap.py").exists()])
    with open_pool(2) as pool:
        assert list(pool.map(os.getenv, ["PYTHONSAFEPATH"])) == [(0, None)]
