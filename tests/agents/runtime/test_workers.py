import importlib.util
import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest

from griddojo import InputError
from griddojo.core.compiler import progress
from griddojo_agents import evaluate, tournament
from griddojo_agents.runtime.workers import open_pool
from griddojo_agents.runtime.workers.pool import WorkerLostError
from helpers import eventually, python

SLOPPY = """
import functools
import numpy as np

@functools.cache
def generator_type():
    return np.random.default_rng

class Agent:
    def __init__(self, env, seed):
        self.rng = generator_type()(seed)  # and never again

    def act(self, observation, mask):
        return self.rng.choice(np.flatnonzero(mask))
"""


@pytest.fixture
def sloppy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sloppy.py").write_text(SLOPPY)
    yield "python:sloppy:Agent"
    sys.modules.pop("sloppy", None)


def test_a_pool_survives_a_lost_worker_and_passes_errors_on(tmp_path):
    def work(job):
        if job == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return 12 // job

    with open_pool(2) as pool:
        assert sorted(pool.map(work, [1, 2, 3, 4])) == [(0, 12), (1, 6), (2, 4), (3, 3)]
        with pytest.raises(ZeroDivisionError):
            list(pool.map(work, [0]))
        (tmp_path / "died").unlink()
        assert [future.result() for future in [pool.submit(work, job) for job in (3, 4, 6)]] == [4, 3, 2]
        with pytest.raises(InputError, match="pickle"):
            list(pool.map(work, [threading.Lock()]))
        pool._retries = 1
        with pytest.raises(WorkerLostError):
            list(pool.map(os._exit, [1]))


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_workers_end_with_a_killed_parent(tmp_path):
    code = """
        import os, pathlib, time
        from griddojo_agents.runtime.workers import open_pool
        with open_pool(2) as pool:
            list(pool.map(lambda _: pathlib.Path(str(os.getpid())).touch() or time.sleep(600), range(2)))
    """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(code)], cwd=tmp_path) as parent:
        eventually(lambda: len(list(tmp_path.iterdir())) == 2, 120)
        parent.kill()
    eventually(lambda: not any(is_alive(path.name) for path in tmp_path.iterdir()))


def test_evaluations_do_not_depend_on_the_workers(sloppy):
    agents, options = ["astar:weight=3", sloppy], {"episodes": 40, "optimal": True, "env_args": {"scramble": 14}}
    assert evaluate("Puzzle8-v0", agents, workers=2, **options) == evaluate("Puzzle8-v0", agents, **options)


def test_tournaments_do_not_depend_on_the_workers(sloppy):
    agents, options = ["random", sloppy, "threat:1,noise=0.5"], {"size": 7, "games": 6}
    assert tournament(agents, workers=2, **options) == tournament(agents, **options)


ON_TWO_NODES = """
import os, pathlib, signal, sys
from griddojo_agents import dataset, evaluate, tournament, train
from griddojo_agents.datasets import open_dataset
from griddojo_agents.runtime.workers import open_pool
from griddojo_agents.runtime.workers.loopback import loopback_cluster
import sloppy

here, main = pathlib.Path.cwd(), os.getpid()

class Doomed:
    '''Kills the worker that it is in, once, in the middle of a game.'''

    def act(self, observation, mask):
        if os.getpid() != main and observation[:2].sum() > 6 and not (here / "killed").exists():
            (here / "killed").touch()
            os._exit(1)
        return mask.argmax()

def results(name, **where):
    agents = ["python:sloppy:Agent", "threat:1,noise=0.5"]
    dataset("Puzzle8-v0", agents[0], name=f"{name}-v0", episodes=20, **where)
    settings = {"steps": 100, "alphazero.episodes": 2, "validation.times": 1, "validation.episodes": 2}
    run = train("Gomoku9-v0", f"{name}-run", overrides=settings | {"env_args": {"size": 4, "n_in_row": 3}}, **where)
    return (
        (run / "checkpoints" / "latest.safetensors").read_bytes(),
        tournament([*agents, Doomed()], size=7, games=4, out=name, **where),
        evaluate("Gomoku9-v0", agents, episodes=8, env_args={"opponent": agents[0]}, **where),
        [episode.actions.tolist() for episode in open_dataset(f"{name}-v0")],
    )

def node(_):
    import ray, time
    time.sleep(0.2)
    return ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address()

local = results("local")
(here / "sloppy.py").unlink()  # as on a machine that shares no disk with this one
with loopback_cluster([1, 1]) as cluster, open_pool(ray=cluster.address) as pool:
    assert results("remote", ray="auto") == local
    nodes = {found for _, found in pool.map(node, range(8))}
assert [address for _, address in nodes] == ["127.0.0.1"] * 2
assert (here / "killed").exists() and len(list(here.glob("remote/games/*"))) == 12
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Ray has no clusters on Windows")
@pytest.mark.slow
def test_a_ray_cluster_of_two_nodes_gives_the_same_results_though_a_worker_is_killed(sloppy):
    if not importlib.util.find_spec("ray"):  # importing it here would be too early to keep it on loopback
        pytest.skip("Ray is not installed")
    python(ON_TWO_NODES)


def test_only_one_worker_says_that_it_is_compiling(capfd):
    def compile_something(_):
        with progress.compilation.step():
            return os.getpid()

    with open_pool(2) as pool:
        assert len({pid for _, pid in pool.map(compile_something, range(2))}) == 2
    assert capfd.readouterr().err.count("compiling for this computer") == 1
