"""Long evaluations: their folder, their time limit, and their replicates."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from griddojo import InputError
from griddojo_agents import evaluate, load_replay
from helpers import DATA, eventually


class Counter:
    """Takes the first legal action, and fails in the episode after `most`."""

    label = "first"

    def __init__(self, most=None):
        self.most, self.episodes = most, 0

    def reset(self, seed=None):
        if self.episodes == self.most:
            raise ConnectionError
        self.episodes += 1

    def act(self, observation, action_mask):
        return action_mask.argmax()


@pytest.mark.parametrize("env", ["Puzzle8-v0", "Gomoku9-v0"])
def test_a_resumed_evaluation_plays_what_is_missing_and_has_the_same_results(env, tmp_path):
    def run(agent, name, **more):
        files = {"csv": tmp_path / f"{name}.csv", "replays": tmp_path / name}
        settings = {"episodes": 16, "optimal": True, "env_args": {"max_steps": 30}}
        return evaluate(env, ["random", agent], **settings, **files, **more)

    whole = run(Counter(), "whole")
    with pytest.raises(ConnectionError):
        run(Counter(10), "parts", out=tmp_path / "out")
    assert run(agent := Counter(), "parts", out=tmp_path / "out") == whole
    assert 6 <= agent.episodes <= 8
    assert (tmp_path / "parts.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert (tmp_path / "out" / "episodes.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    parts, all_at_once = ({p.name: p.read_bytes() for p in (tmp_path / n).iterdir()} for n in ("parts", "whole"))
    assert parts == all_at_once


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGKILL")
def test_an_evaluation_goes_on_after_a_kill(tmp_path):
    words = ["evaluate", "LianliankanSmall-v0", "rollout", "--episodes", "600", "--out", tmp_path, "--json"]
    with subprocess.Popen([sys.executable, "-m", "griddojo_app", *words]) as process:
        eventually(lambda: list(tmp_path.glob("jobs/[!.]*")), 300)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    whole = evaluate("LianliankanSmall-v0", "rollout", episodes=600)
    assert evaluate("LianliankanSmall-v0", "rollout", episodes=600, out=tmp_path) == whole


def test_a_stored_evaluation_takes_more_agents_and_nothing_else(tmp_path):
    def resume(agents=("astar",), **changes):
        return evaluate("Puzzle8-v0", agents, **{"episodes": 2, "out": folder, **changes})

    folder = shutil.copytree(DATA / "evaluation", tmp_path / "old")
    stored = {path: path.read_bytes() for path in folder.glob("jobs/*")}
    assert resume(["astar", "random"]) == evaluate("Puzzle8-v0", ["astar", "random"], episodes=2)
    assert {path: path.read_bytes() for path in stored} == stored
    for changes in ({"seed": 1}, {"episodes": 3}, {"time_limit": 1}):
        with pytest.raises(InputError, match=f"has {next(iter(changes))} = "):
            resume(["astar", "random"], **changes)
    with pytest.raises(InputError, match="has agents"):
        resume(["idastar"])
    (job := next(iter(stored))).write_text(json.dumps(json.loads(job.read_text()) | {"results": {}}))
    with pytest.raises(InputError, match=r"is damaged\. To have those episodes played again, delete"):
        resume(["astar", "random"])
    with pytest.raises(InputError, match="holds no evaluation"):
        resume(out=tmp_path)


def test_a_time_limit_changes_nothing_for_agents_that_keep_it():
    agents = ["threat:1", "random"]
    assert evaluate("Gomoku9-v0", agents, episodes=4, time_limit=600) == evaluate("Gomoku9-v0", agents, episodes=4)


def test_with_a_time_limit_a_slow_or_failing_agent_forfeits(tmp_path, monkeypatch):
    class Slow(Counter):
        def act(self, observation, action_mask):
            time.sleep(0.02)
            return action_mask.argmax()

    monkeypatch.chdir(tmp_path)
    Path("hanging.py").write_text(
        "import time\nclass Agent:\n    def __init__(self, env, seed): pass\n"
        "    def act(self, observation, mask): time.sleep(600)\n"
    )
    agents = [Slow(), Counter(0), "python:hanging:Agent,label=first"]
    results = evaluate("Puzzle8-v0", agents, episodes=1, time_limit=0.01, replays="games")
    assert [(result.forfeits, result.illegal_actions, result.mean_return) for result in results] == [(1, 0, -200)] * 3
    slow, failing, hanging = (load_replay(path).note for path in sorted(Path("games").iterdir()))
    assert slow == hanging == "first forfeited: it went over the time limit of 0.01 s."
    assert "ConnectionError" in failing


def test_replicates_share_no_episode_and_seeds_keep_theirs(tmp_path):
    def boards(**settings):
        (result,) = evaluate("Puzzle15-v0", "random", episodes=10, env_args={"max_steps": 1}, **settings)
        return {str(load_replay(path).start) for path in Path(result.replays).iterdir()}

    first = boards(replays=tmp_path / "a")
    assert len(first & boards(seed=1, replays=tmp_path / "b")) == 9
    assert len(first | boards(replicate=1, replays=tmp_path / "c") | boards(replicate=2, replays=tmp_path / "d")) == 30
