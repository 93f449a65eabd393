"""A folder's results are reused only for the same weights, code and starts."""

import json
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pytest
import safetensors
import safetensors.numpy

from griddojo_agents import evaluate, load_replay
from griddojo_agents.evaluation.entries import entries_of
from helpers import DATA

NEAR, FAR = "1 2 3 / 4 5 6 / 7 0 8", "1 2 3 / 4 5 6 / 0 7 8"
LEFT, RIGHT = 2, 3
CODE = """
import stale_choice
class Agent:
    def __init__(self, env, seed): pass
    def act(self, observation, mask): return stale_choice.choose(mask)
"""


class Always:
    def __init__(self, action):
        self.action = action

    def act(self, observation, action_mask):
        return self.action


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    forget_code()


def forget_code():
    for name in ("stale_agent", "stale_choice"):
        sys.modules.pop(name, None)


def write_code(choice):
    forget_code()
    Path("stale_agent.py").write_text(CODE)
    Path("stale_choice.py").write_text(f"def choose(mask): return {choice}")
    return "python:stale_agent:Agent"


def retrain(run):
    for path in Path(run).glob("checkpoints/*"):
        with safetensors.safe_open(path, "np") as file:
            metadata, tensors = file.metadata(), {name: -file.get_tensor(name) for name in file.offset_keys()}
        safetensors.numpy.save_file(tensors, path, metadata)


def near(agents, **more):
    return evaluate("Puzzle8-v0", agents, boards=[NEAR, FAR], env_args={"max_steps": 4}, out="out", **more)


def test_changed_code_plays_again_and_the_earlier_results_are_kept():
    assert near(["astar", write_code(LEFT)], replays="games")[1].success_rate == 0
    assert [result.reused for result in near(["astar", write_code(LEFT)])] == [2, 2]
    before = {path.relative_to("out"): path.read_bytes() for path in Path("out").glob("jobs/2-*")}
    before[Path("episodes.csv")] = Path("out/episodes.csv").read_bytes()
    with pytest.warns(UserWarning, match="change in the code in stale_choice|replays of another"):
        solver, mine = near(["astar", write_code(RIGHT)], replays="games")
    assert (solver.reused, mine.reused, mine.success_rate) == (2, None, 1)
    assert {path: Path("out/earlier/1", path).read_bytes() for path in before} == before
    assert [load_replay(path).ending for path in Path("games").glob("2-*")] == ["stopped"] * 2
    assert [load_replay(path).ending for path in Path(mine.replays).glob("2-*")] == ["solved"] * 2


def test_an_object_is_known_by_its_data_and_half_a_row_is_never_mixed_in():
    near(Always(LEFT))
    assert near(Always(LEFT))[0].reused == 2
    Path("out/jobs/1-1-1.json").unlink()
    with pytest.warns(UserWarning, match="Always are not reused"):
        assert near(Always(RIGHT))[0].success_rate == 1


def test_of_a_folder_of_seeds_only_the_retrained_run_plays_again():
    def run(**more):
        return evaluate("Gomoku9-v0", "seeds", episodes=3, env_args=arguments, **more)[0]

    for seed in (0, 1):
        shutil.copytree(DATA / "runs" / "ppo", f"seeds/seed-{seed}")
    arguments = {"size": 6}
    before = run(out="out")
    assert run(out="out").reused == 6
    retrain("seeds/seed-1")
    with pytest.warns(UserWarning, match="of seeds seed-1 are not reused, because of a change in the weights"):
        after = run(out="out", replays="resumed")
    assert (after, after.reused, after.seed) == (run(replays="fresh"), 3, before.seed)
    resumed, fresh = ({path.name: path.read_bytes() for path in Path(name).iterdir()} for name in ("resumed", "fresh"))
    assert resumed == fresh


def test_weights_that_are_saved_while_they_are_loaded_vouch_for_nothing(monkeypatch):
    def loading(*arguments):
        entries = entries_of(*arguments)
        retrain("run")
        return entries

    shutil.copytree(DATA / "runs" / "ppo", "run")
    settings = {"episodes": 1, "env_args": {"size": 6}, "out": "out"}
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules[evaluate.__module__], "entries_of", loading)
        evaluate("Gomoku9-v0", "run", **settings)
    with pytest.warns(UserWarning, match="weights that were being saved"):
        assert evaluate("Gomoku9-v0", "run", **settings)[0].reused is None


def test_a_changed_file_of_boards_opponent_or_wrapper_makes_every_row_stale():
    def on_file(board):
        Path("boards.txt").write_text(board)
        return evaluate("Puzzle8-v0", "astar", episodes=2, env_args={"boards": "boards.txt"}, out="a")[0].mean_length

    def against(choice):
        arguments = {"size": 5, "opponent": write_code(choice)}
        return evaluate("Gomoku9-v0", "random", episodes=2, env_args=arguments, out="b")[0].reused

    def clipped(least):
        env = gym.wrappers.ClipReward(gym.make("griddojo/Puzzle8-v0"), least, 0)
        return evaluate(env, "astar", boards=[FAR], out="c")[0].mean_return

    assert (on_file(NEAR), against("mask.argmax()"), against("mask.argmax()"), clipped(-1)) == (1, None, 2, -2)
    with pytest.warns(UserWarning, match="file behind boards="):
        assert on_file(FAR) == 2
    with pytest.warns(UserWarning, match="opponent's code in stale_choice"):
        assert against("mask.nonzero()[0][-1]") is None
    with pytest.warns(UserWarning, match="wrappers'"):
        assert clipped(-0.25) == -0.5


def test_a_released_folder_vouches_only_for_what_a_name_says():
    file = shutil.copytree(DATA / "evaluation", Path("out")) / "evaluation.json"
    agents = ["astar", write_code(LEFT)]
    file.write_text(json.dumps(json.loads(file.read_text()) | {"agents": agents}))
    for number in (0, 1):
        shutil.copy(f"out/jobs/1-1-{number}.json", f"out/jobs/2-1-{number}.json")
    with pytest.warns(UserWarning, match="because the folder does not record the code in stale_agent"):
        solver, mine = evaluate("Puzzle8-v0", agents, episodes=2, out="out")
    assert (solver.reused, solver.success_rate, mine.reused, mine.success_rate) == (2, 1, None, 0)
    assert sorted(path.name for path in Path("out/earlier/1/jobs").iterdir()) == ["2-1-0.json", "2-1-1.json"]
