import importlib
import json
import shutil
import subprocess
import sys
import threading

import gymnasium as gym
import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents.agent.fingerprints import changes, env_fingerprint, files_of, fingerprint
from griddojo_agents.episodes.seeds import MAX_EPISODES, MAX_SEED, first_seed, training_seed
from griddojo_agents.runtime.documents import refuse_overwriting
from helpers import ROOT

AGENT = """
import json, random, numpy as np
from pathlib import Path
import helper
SETTINGS = json.loads(Path("settings.json").read_text())

class Agent:
    def __init__(self, env, seed=None):
        self.env, self.rng, self.names = env, np.random.default_rng(), {"up", "down", "left", "right"}
        self.table, self.log = np.loadtxt("table.txt"), "calls.log"

    def act(self, observation, mask):
        from parts import late
        return helper.choose(mask) + late.SHIFT + SETTINGS["shift"] + np.load("lazy.npy")
"""
FILES = {
    "mine.py": AGENT,
    "helper.py": "def choose(mask): return 0",
    "parts/__init__.py": "",
    "parts/late.py": "from . import deeper\nSHIFT = 0",
    "parts/deeper.py": "X = 1",
    "settings.json": '{"shift": 0}',
    "table.txt": "1 2",
    "lazy.npy": "a",
}
PRINT = """
import json, gymnasium, griddojo
from griddojo_agents.agent.fingerprints import fingerprint
print(json.dumps(fingerprint("python:mine:Agent", gymnasium.make("griddojo/Puzzle8-v0"))))
"""


@pytest.fixture
def env():
    return gym.make("griddojo/Puzzle8-v0")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "parts").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    yield tmp_path
    forget()


def forget():
    for module in ("mine", "helper", "parts", "parts.late", "parts.deeper"):
        sys.modules.pop(module, None)


@pytest.mark.parametrize(
    ("file", "text", "changed"),
    [
        ("helper.py", "def choose(mask): return 1", ["code in helper", "data or code in memory"]),
        ("parts/deeper.py", "X = 2", ["code in parts.deeper"]),
        ("settings.json", '{"shift": 1}', ["data or code in memory"]),
        ("table.txt", "1 3", ["data or code in memory", "file table.txt"]),
        ("lazy.npy", "b", ["file lazy.npy"]),
        ("mine.py", "# A comment.\n" + AGENT, []),
        ("calls.log", "1", []),
    ],
)
def test_what_a_users_agent_depends_on(project, env, file, text, changed):
    before = fingerprint("python:mine:Agent", env)
    (project / file).write_text(text)
    forget()
    assert changes(before, fingerprint("python:mine:Agent", env)) == changed


def test_another_process_agrees(project, env):
    printed = subprocess.run([sys.executable, "-c", PRINT], capture_output=True, check=True).stdout
    assert json.loads(printed) == fingerprint("python:mine:Agent", env)


def test_an_edit_that_is_not_imported_yet_is_not_taken_for_the_new_code(project, env):
    fingerprint("python:mine:Agent", env)
    (project / "helper.py").write_text("def choose(mask): return 1")
    stale = fingerprint("python:mine:Agent", env)
    forget()
    assert changes(stale, fingerprint("python:mine:Agent", env))


def test_nor_is_an_edit_of_a_module_that_play_has_imported(project, env):
    fingerprint("python:mine:Agent", env)
    importlib.import_module("parts.late")
    (project / "parts/late.py").write_text("from . import deeper\nSHIFT = 1")
    stale = fingerprint("python:mine:Agent", env)
    forget()
    assert changes(stale, fingerprint("python:mine:Agent", env)) == ["code in parts.late"]


@pytest.mark.parametrize(
    ("move", "file", "counts"),
    [
        ("json.load(open('values.json'))", "values.json", True),
        ("np.loadtxt(self.table)", "given.csv", True),
        ("(Path(__file__).parent / 'models' / 'book.txt').read_text()", "models/book.txt", True),
        ("np.load(Path('models', f'{len(mask)}.npy'))", "models/4.npy", True),
        ("import parts.late", "late.txt", True),
        ("open('calls.txt', 'a').write(open('values.json').read())", "values.json", True),
        ("open('calls.txt', 'a').write(open('values.json').read())", "calls.txt", False),
        ("print(1, file=open('calls.csv', 'a'))", "calls.csv", False),
    ],
)
def test_a_file_that_is_read_in_play_counts_and_a_log_does_not(project, env, move, file, counts):
    (project / "models").mkdir()
    (project / "parts/late.py").write_text("TABLE = open('late.txt').read()")
    (project / "mine.py").write_text(
        "class Agent:\n"
        "    def __init__(self, env, seed, table): self.table = table\n"
        f"    def act(self, observation, mask): {move}\n"
    )
    (project / file).write_text("1")
    before = fingerprint("python:mine:Agent,table=given.csv", env)
    (project / file).write_text("2")
    after = fingerprint("python:mine:Agent,table=given.csv", env)
    assert changes(before, after) == [f"file {file.rpartition('/')[2]}"] * counts


def test_objects_of_a_notebook(env):
    torch = pytest.importorskip("torch")

    def made(depth, bias):
        cell = {"__name__": "__main__"}
        exec(f"DEPTH = {depth}\nclass Agent:\n    def act(self, observation, mask): return DEPTH", cell)
        agent = cell["Agent"]()
        agent.network, agent.lock, agent.me = torch.nn.LayerNorm(3), threading.Lock(), agent
        agent.network.bias.data += bias
        return fingerprint(agent, env)

    assert made(1, 0) == made(1, 0)
    assert made(1, 0) not in (made(2, 0), made(1, 0.5))


def test_a_run_goes_by_the_weights_that_play(tmp_path, env):
    run = shutil.copytree(ROOT / "tests/data/runs/ppo", tmp_path / "run")
    before, latest = fingerprint(run, env), fingerprint(f"{run},checkpoint=latest", env)
    shutil.copy(ROOT / "tests/data/weights/mlp.safetensors", run / "checkpoints/best.safetensors")
    assert changes(before, fingerprint(run, env)) == ["weights"]
    assert latest == fingerprint(f"{run},checkpoint=latest", env)
    assert run / "metrics.csv" in files_of(run)
    assert fingerprint("random", env) == {}


def test_an_env_goes_by_its_files_and_wrappers(tmp_path, env):
    (boards := tmp_path / "boards.txt").write_text("1 2 3 4 5 6 7 0 8")
    before = env_fingerprint(env, {"boards": str(boards)})
    boards.write_text("1 2 3 4 5 6 0 7 8")
    assert changes(before, env_fingerprint(env, {"boards": str(boards)})) == ["file behind boards="]
    assert env_fingerprint(env, {}) == {}
    low, again, high = (env_fingerprint(gym.wrappers.ClipReward(env, 0, most), {}) for most in (1, 1, 2))
    assert low == again != high


def test_sets_of_starts_never_meet():
    seeds = [0, 1, 2, 10**9 - 1, 10**9, 10**9 + 1, 2**32 - 1, MAX_SEED]
    firsts = sorted([*map(first_seed, seeds), 2**60, 2**61, *map(training_seed, seeds), 2**63])
    assert firsts[0] == 0
    assert min(np.diff(np.array(firsts, object))) >= MAX_EPISODES
    assert max(map(first_seed, seeds)) + MAX_EPISODES <= 10**18


def test_an_output_is_no_input_however_it_is_spelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.txt").write_text("")
    (tmp_path / "hard.txt").hardlink_to("a.txt")
    for spelling in ("./a.txt", "sub/../a.txt", "missing/../a.txt", tmp_path / "a.txt", "hard.txt"):
        with pytest.raises(InputError, match="is also an input"):
            refuse_overwriting([None, spelling], [[1, 2], "a.txt"])
    with pytest.raises(InputError, match="Two outputs"):
        refuse_overwriting(["b.txt", "./b.txt"], [])
    refuse_overwriting(["b.txt"], ["a.txt"])
