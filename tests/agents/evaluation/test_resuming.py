"""Long evaluations: their folder, their time limit, and their seeds."""

import json
import math
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from griddojo import InputError
from griddojo_agents import evaluate, load_replay
from griddojo_agents.episodes.loop import play
from helpers import DATA, eventually


class First:
    """Takes the first legal action."""

    label = "first"

    def act(self, observation, action_mask):
        return action_mask.argmax()


@pytest.fixture
def played(monkeypatch):
    """Counts the episodes that are played, and breaks off at the one after `most`."""

    def counting(boards, players, job, detail):
        if counter.episodes >= counter.most:
            raise ConnectionError
        counter.episodes += len(job.numbers)
        return play(boards, players, job, detail)

    counter = SimpleNamespace(episodes=0, most=math.inf)
    monkeypatch.setattr("griddojo_agents.episodes.playing.play", counting)
    return counter


@pytest.mark.parametrize("env", ["Puzzle8-v0", "Gomoku9-v0"])
def test_a_resumed_evaluation_plays_what_is_missing_and_has_the_same_results(env, tmp_path, played):
    def run(name, **more):
        files = {"csv": tmp_path / f"{name}.csv", "replays": tmp_path / name}
        settings = {"episodes": 16, "optimal": True, "env_args": {"max_steps": 30}}
        return evaluate(env, ["random", First()], **settings, **files, **more)

    whole = run("whole")
    played.episodes, played.most = 0, 26
    with pytest.raises(ConnectionError):
        run("parts", out=tmp_path / "out")
    played.episodes, played.most = 0, math.inf
    assert (resumed := run("parts", out=tmp_path / "out")) == whole
    assert 6 <= played.episodes <= 8
    assert [result.reused for result in resumed] == [16, 16 - played.episodes]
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
    class Failing(First):
        def reset(self, seed=None):
            raise ConnectionError

    class Slow(First):
        def act(self, observation, action_mask):
            time.sleep(0.02)
            return action_mask.argmax()

    monkeypatch.chdir(tmp_path)
    Path("hanging.py").write_text(
        "import time\nclass Agent:\n    def __init__(self, env, seed): pass\n"
        "    def act(self, observation, mask): time.sleep(600)\n"
    )
    agents = [Slow(), Failing(), "python:hanging:Agent,label=first"]
    results = evaluate("Puzzle8-v0", agents, episodes=1, time_limit=0.01, replays="games")
    assert [(result.forfeits, result.illegal_actions, result.mean_return) for result in results] == [(1, 0, -200)] * 3
    slow, failing, hanging = (load_replay(path).note for path in sorted(Path("games").iterdir()))
    assert slow == hanging == "first forfeited: it went over the time limit of 0.01 s."
    assert "ConnectionError" in failing


def test_seeds_share_no_start(tmp_path):
    def boards(seed):
        evaluate(
            "Puzzle15-v0", "random", episodes=10, env_args={"max_steps": 1}, seed=seed, replays=tmp_path / f"{seed}"
        )
        return {str(load_replay(path).start) for path in (tmp_path / f"{seed}").iterdir()}

    assert boards(None) == boards(0)
    assert len(boards(1) | boards(2) | boards(3)) == 30


def test_a_folder_goes_on_with_its_own_seed(tmp_path):
    def resume(folder, **seed):
        (result,) = evaluate("Puzzle8-v0", "astar", episodes=2, out=tmp_path / folder, **seed)
        rows = (tmp_path / folder / "episodes.csv").read_text("utf-8-sig").splitlines()
        return result.seed, [int(row.split(",")[2]) for row in rows[1:]], result.reused

    assert resume("new", seed=3) == (3, [3 * 10**9, 3 * 10**9 + 1], None)
    assert resume("new") == (3, [3 * 10**9, 3 * 10**9 + 1], 2)
    for first, typed in ((1, 1), (2 * 10**9, 2)):  # as --seed 1 and --replicate 2 were stored in version 1
        file = shutil.copytree(DATA / "evaluation", tmp_path / f"{first}") / "evaluation.json"
        file.write_text(file.read_text().replace('"seed": 0', f'"seed": {first}'))
        (file.parent / "jobs" / "1-1-1.json").unlink()
        assert resume(f"{first}", seed=typed)[1:] == ([first, first + 1], 1)
        assert resume(f"{first}", seed=typed)[1:] == resume(f"{first}")[1:] == ([first, first + 1], 2)


@pytest.mark.parametrize(
    ("env", "arguments"),
    [
        ("Puzzle8-v0", {"max_steps": 9}),
        ("LianliankanSmall-v0", {"shuffles": 3}),
        ("Gomoku9-v0", {"size": 5, "opponent": "random"}),
    ],
)
def test_replays_and_a_review_are_made_later_without_playing_again(env, arguments, tmp_path, played):
    def run(**more):
        return evaluate(env, "random", episodes=40 if "shuffles" in arguments else 4, env_args=arguments, **more)

    at_once = run(replays=tmp_path / "a", review=(review := "shuffles" not in arguments))
    run(out=tmp_path / "out")
    played.most = 0
    assert run(out=tmp_path / "out", replays=tmp_path / "b", review=review) == at_once
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second
    assert review or any(b"reshuffles" in text for text in second.values())


def test_a_resumed_evaluation_adds_missing_replays_and_leaves_the_others_alone(tmp_path):
    def run():
        return evaluate("Puzzle8-v0", "astar", episodes=2, out=folder, replays=tmp_path / "games")[0].reused

    folder = shutil.copytree(DATA / "evaluation", tmp_path / "old")
    assert run() == 2  # whose moves are in its examples
    shutil.rmtree(folder / "examples")
    annotated, lost = sorted((tmp_path / "games").iterdir())
    annotated.write_text("my notes")
    assert run() == 2
    lost.unlink()
    assert (run(), annotated.read_text(), load_replay(lost).ending) == (1, "my notes", "solved")


def test_a_folder_with_moves_and_fingerprints_still_opens(tmp_path, played):
    folder, played.most = shutil.copytree(DATA / "evaluation-3", tmp_path / "stored"), 0
    (result,) = evaluate("Puzzle8-v0", "astar", episodes=2, out=folder, review=True, replays=tmp_path / "games")
    assert (result.seed, result.reused, result.accuracy) == (1, 2, 1)
    assert [load_replay(path).ending for path in (tmp_path / "games").iterdir()] == ["solved"] * 2


def test_a_finished_conversation_is_never_held_again(server, tmp_path):
    def run(**more):
        name = server.agent('extra={"user": "sk-or-v1-hush"}')
        return evaluate("Gomoku9-v0", name, episodes=2, env_args={"size": 5, "opponent": name}, out=folder, **more)

    folder = tmp_path / "out"
    (first,) = run()
    transcripts, server.requests = {path: path.read_bytes() for path in folder.glob("transcripts/*")}, []
    (later,) = run(review=True, replays=tmp_path / "games", report=tmp_path / "a.html")
    assert (server.requests, later.usage, later.reused) == ([], first.usage, 2)
    assert later.accuracy is not None
    assert {path: path.read_bytes() for path in transcripts} == transcripts
    assert {path.read_bytes() for path in (tmp_path / "games").iterdir()} == set(transcripts.values())
    assert not any(b"hush" in path.read_bytes() for path in tmp_path.rglob("*.*"))
    assert "hush" not in repr(later)

    (folder / "jobs" / "1-1-0.json").unlink()
    assert run()[0].reused == 1
    assert (folder / "earlier/1/transcripts/1-1-0.json").read_bytes() == transcripts[folder / "transcripts/1-1-0.json"]
    (folder / "transcripts" / "1-1-1.json").unlink()
    with pytest.raises(InputError, match=r"1-1-1\.json is missing"):
        run(replays=tmp_path / "more")


def test_a_model_wins_against_an_opponent_that_forfeits_the_first_move(server, tmp_path):
    server.script = ["no idea"]
    arguments = {"size": 5, "color": "white", "opponent": server.agent("retries=0")}
    (result,) = evaluate("Gomoku9-v0", server.agent(), episodes=1, env_args=arguments, out=tmp_path, review=True)
    assert result.wins == 1
    assert [each.side for each in load_replay(tmp_path / "transcripts" / "1-1-0.json").transcript] == [1, -1]


def test_a_released_conversation_is_reviewed_from_its_transcript(tmp_path, played):
    folder, played.most = shutil.copytree(DATA / "evaluation-2", tmp_path / "stored"), 0
    (name,) = json.loads((folder / "evaluation.json").read_text("utf-8"))["agents"]
    settings = {"episodes": 1, "env_args": {"scramble": 6, "max_steps": 2}, "replays": tmp_path / "games"}
    (result,) = evaluate("Puzzle8-v0", name, **settings, out=folder, review=True)
    assert (result.reused, result.exact_rate) == (1, 1)
    assert len(load_replay(tmp_path / "games" / "1-0-failure.json").transcript) == 3
    assert (folder / "transcripts/1-1-0.json").read_bytes() == (
        DATA / "evaluation-2/transcripts/1-1-0.json"
    ).read_bytes()
