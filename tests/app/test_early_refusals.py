"""A command that refuses its arguments does so before it loads torch, which takes seconds."""

import json
import shutil
import zipfile

import pytest

from griddojo_agents import evaluate, tournament
from helpers import DATA, python

TILES, STONES = "pretrained:puzzle15", "pretrained:gomoku9"
EVALUATE, DUEL = f"evaluate Puzzle15-v0 {TILES}", f"evaluate Gomoku9-v0 --env-arg opponent={STONES}"
MATCH, RECORD = f"tournament --size 9 {STONES}", f"record Puzzle15-v0 {TILES}"
DATASET = f"dataset Puzzle15-v0 {TILES} --name"
BAD_AGENTS = {
    "randon": "Unknown agent",
    "greedy": "plays lianliankan",
    "random:speed=2": "Unknown random option",
    "python:nowhere:Agent": "Cannot import",
    "llm:model": "server's address",
    "pretrained:puzzle16": "Unknown pretrained agent",
    "run,temprature=1": "Did you mean 'temperature'",
    "run,checkpoint=worst": "checkpoint",
    "pretrained:lianliankan-small": "does not fit",
    "model.zip": "add --trust",
}
BAD_POOLS = {"--workers 0": "workers must be", "--ray nowhere": "not the address"}

CASES = {
    **{
        f"{start} {agent}": message
        for start in (EVALUATE, f"{DUEL} random", MATCH, f"{RECORD} --out a.mp4", f"{RECORD} --out a.mp4 --analyst")
        for agent, message in BAD_AGENTS.items()
    },
    **{
        f"{start} {flag}": message
        for start in (EVALUATE, f"{MATCH} random", f"{DATASET} a-v0", "train puzzle8-ppo", "report run --out a.html")
        for flag, message in BAD_POOLS.items()
    },
    f"evaluate Puzzle16-v0 {TILES}": "Unknown environment",
    f"evaluate Gomoku9-v0 {STONES} --env-arg opponent=thret:1": "Unknown agent",
    f"{DUEL} random --env-arg color=green": "Unknown color",
    f"{DUEL} random --episodes 0": "episodes must be",
    f"{EVALUATE} astar:weight=0": "weight must be",
    f"{EVALUATE} {TILES},beam=-1": "beam must be",
    f"{EVALUATE} --env-arg rowz=3": "Unknown argument",
    "evaluate Puzzle15-v0 empty.zip model.zip --trust": "no zip archive",
    f"{EVALUATE} random --episodes 6000000": "all agents together",
    "report run run/../run --out a.html --episodes 6000000": "all agents together",
    f"{DATASET} busy-v0": "Another process",
    f"{EVALUATE} --seed -1": "seed must be",
    f"{EVALUATE} --time-limit -1": "time limit must be",
    f"{EVALUATE} --boards missing.txt": "missing.txt",
    f"{EVALUATE} --report a.pdf": "file type",
    f"{EVALUATE} --csv used/file/a.csv": "Cannot write",
    f"{EVALUATE} --replays used/file": "Cannot write",
    f"{EVALUATE} --out used": "in use",
    f"{EVALUATE} --out busy": "Another process",
    f"{EVALUATE} --out evaluated": "Resume it with the same",
    MATCH: "number of agents",
    f"{MATCH} random --games 3": "must be even",
    f"{MATCH} random --anchor nobody": "Unknown anchor",
    f"{MATCH} random --rule go": "Unknown rule",
    f"{MATCH} random random --sprt 0,10": "between two agents",
    f"{MATCH} random --openings missing.txt": "missing.txt",
    f"{MATCH} random --out used": "in use",
    f"{MATCH} random --out busy": "Another process",
    f"{MATCH} random --out played": "Resume it with the same",
    f"{RECORD} --out a.avi": "file type",
    f"{RECORD} --out a.sgf": "file type",
    f"{RECORD} random --out a.json": "number of games",
    f"{RECORD} --out used/file/a.mp4": "Cannot write",
    f"{RECORD} --out a.mp4 --fps 0": "fps must be",
    f"{RECORD} --out a.png --move -1": "move must be",
    f"record --replay missing.json --analyst {STONES} --out a.mp4": "missing.json",
    f"{DATASET} no/version": "A dataset's id",
    f"{DATASET} a-v0 --episodes 0": "episodes must be",
    f"dataset Gomoku9-v0 randon --env-arg opponent={STONES} --name a-v0": "Unknown agent",
    f"review missing.json --analyst {STONES}": "missing.json",
    f"review game.txt --size 9 --analyst {STONES} --report a.pdf": "file type",
    f"review game.txt --size 9 --analyst {STONES} --nodes 0": "nodes must be",
    f"solve puzzle R --size 4x4 --agent {TILES} --seed -1": "seed must be",
    f"solve puzzle R --size 4x4 --agent {TILES} --time-limit -1": "time limit must be",
    f"solve puzzle --file missing.txt --agent {TILES}": "missing.txt",
    f"play gomoku --opponent {STONES} --size 99": "size",
    "demo --seed -1": "seed must be",
    "demo --out used/file": "used/file",
    "train puzzle8-pop": "puzzle8-ppo",
    "train puzzle8-ppo --out used": "used",
    f"export {TILES} --out a.txt": "file type",
}

TRIAL = """
import contextlib, io, json, sys
from pathlib import Path
from griddojo_agents.runtime.folders import locked_folder
from griddojo_app.cli import main

class NoTorch:  # so that one case which asks for it does not spoil the rest
    def find_spec(self, name, *_):
        if name == "torch":
            raise SystemExit("It loads torch.")

sys.meta_path.insert(0, NoTorch())
endings = {}
with locked_folder(Path("busy"), "testing"), locked_folder(Path("datasets/.busy-v0"), "testing"):
    for line in json.load(sys.stdin):
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            try:
                main(line.split())
            except SystemExit as ending:
                endings[line] = ending.code, errors.getvalue()
assert "torch" not in sys.modules
print(json.dumps(endings))
"""


def test_every_command_refuses_before_torch_is_loaded(tmp_path, monkeypatch):
    pytest.importorskip("minari")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    shutil.copytree(DATA / "runs" / "ppo", "run")
    (tmp_path / "used").mkdir()
    zipfile.ZipFile("empty.zip", "w").close()
    for name in ("used/file", "model.zip", "game.txt"):
        (tmp_path / name).write_text("e5 e6")
    evaluate("Puzzle15-v0", "random", episodes=1, out="evaluated")
    tournament(["random", "random"], size=9, games=2, out="played")
    endings = json.loads(python(TRIAL, input=json.dumps(list(CASES))).stdout)
    assert {line: end for line, end in endings.items() if end[0] != 2 or CASES[line] not in end[1]} == {}
    assert endings.keys() == CASES.keys()
