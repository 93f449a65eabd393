"""Runs, weights and a dataset as a release wrote them. These samples are never written again: a new format adds more.

Those of replays, tournaments, scores and settings are opened by the tests of each.
"""

import json
import shutil

import pytest

from griddojo import InputError
from griddojo_agents import make_agent, report, train
from griddojo_agents.datasets import open_dataset
from griddojo_agents.episodes.provenance import provenance_of
from griddojo_agents.learning.stored.runs import Run
from helpers import DATA, make

SAMPLES = DATA
JUDGEMENTS = {
    kind: stored
    for path in sorted((SAMPLES / "weights").glob("judgements*.json"))
    for kind, stored in json.loads(path.read_text()).items()
}
NET = """
from torch import nn

class Net(nn.Sequential):
    def __init__(self, observation_space, action_space, width):
        super().__init__(nn.Flatten(), nn.Linear(9, width), nn.BatchNorm1d(width))

    def forward(self, boards, masks):
        return (outputs := super().forward(boards))[:, :4], outputs[:, 4]
"""


@pytest.mark.parametrize("kind", JUDGEMENTS)
def test_stored_weights_judge_as_they_did(kind, module):
    module(NET)
    stored = JUDGEMENTS[kind]
    env = make(stored["env"], **stored["env_args"])
    observation, info = env.reset(seed=0)
    agent = make_agent(f"{SAMPLES / 'weights' / kind}.safetensors,sims=0,trust={kind == 'own'}", env)
    probabilities, value, _ = agent.analyse(observation, info["action_mask"])
    assert probabilities.tolist() == pytest.approx(stored["probabilities"], rel=1e-3)
    assert value == pytest.approx(stored["value"], rel=1e-3)


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero", "levels", "timed"])
@pytest.mark.slow
def test_a_stored_run_is_reported_and_resumed(algorithm, tmp_path):
    run = Run.open(shutil.copytree(SAMPLES / "runs" / algorithm, tmp_path / "run"))
    status, rows = run.status(), run.metrics()
    assert (status["version"], status["status"]) == (1, "stopped")
    assert status["algorithm"] in report([run.folder], tmp_path / "a.html").read_text("utf-8").lower()
    train(resume=run.folder)
    assert run.status()["status"] == "finished"
    assert run.metrics()[: len(rows)] == rows
    assert run.metrics()[len(rows)]["steps"] > status["steps"] > 0


def test_stored_weights_and_a_stored_dataset_tell_their_provenance(tmp_path):
    weights = shutil.copy(SAMPLES / "runs" / "levels" / "checkpoints" / "latest.safetensors", tmp_path)
    stored = provenance_of(make_agent(weights, make("Puzzle8")))
    assert (stored.env, stored.options) == ("griddojo/Puzzle8-v0", {"rows": 3, "cols": 3, "scramble": 3})
    assert (stored.levels, len(stored.boards), stored.is_complete) == ([[5, 15]], 1, True)
    pytest.importorskip("minari")
    assert open_dataset(SAMPLES / "dataset").provenance().seeds == [[0, 1]]
    newer = open_dataset(SAMPLES / "dataset-2")
    (episode,) = newer
    assert (newer.provenance().seeds, episode.terminated) == ([[2**62, 2**62 + 1]], True)


def test_a_stored_dataset_opens_and_a_newer_one_says_so(tmp_path):
    pytest.importorskip("minari")
    folder = shutil.copytree(SAMPLES / "dataset", tmp_path / "dataset")
    (episode,) = open_dataset(folder)
    env = make("Puzzle8", scramble=6)
    assert (env.reset(seed=0)[0] == episode.observations[0]).all()
    assert [env.step(action)[2] for action in episode.actions][-1]
    path = folder / "data" / "metadata.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"griddojo_format": 3}))
    with pytest.raises(InputError, match=r"format version, 3.*Upgrade"):
        open_dataset(folder)
