"""Kinds of name, abilities, trust, and the public names."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import griddojo
import griddojo_agents
from griddojo import InputError
from griddojo.core.agent_calls import CanActBatch, CanClose, offers
from griddojo_agents import evaluate, make_agent, record, solve_puzzle, tournament
from griddojo_agents.agent import kinds
from griddojo_agents.agent.base import CanAnalyse
from griddojo_agents.agent.fingerprints import fingerprint
from griddojo_agents.agent.names import needs_trust, parse_name
from griddojo_agents.baselines import gomoku
from griddojo_agents.runtime.trust import is_trusting, trusting
from griddojo_agents.runtime.workers import open_pool
from griddojo_agents.runtime.workers.threads import ThreadedPool
from griddojo_app.texts.errors import translate
from helpers import make


@pytest.mark.parametrize(
    ("text", "kind", "target", "is_trust_needed"),
    [
        ("threat:2,label=x", kinds.BUILT_IN, "threat:2", False),
        ("pretrained:gomoku9,sims=0", kinds.PRETRAINED, "gomoku9", False),
        ("runs/python:a", kinds.FILE, "runs/python:a", False),
        ("model.zip, trust=true", kinds.FILE, "model.zip", True),
        (" gomocup:engines/a,ms=5", kinds.GOMOCUP, "engines/a", True),
        ("python:mine:Agent", kinds.PYTHON, "mine:Agent", True),
        ("llm:org/model:8b,url=http://127.0.0.1/v1", kinds.LLM, "org/model:8b", True),
        ("llm,timeout=5,url=http://127.0.0.1/v1", kinds.LLM, "", True),
    ],
)
def test_a_name_has_one_kind(text, kind, target, is_trust_needed):
    assert (parse_name(text).kind, parse_name(text).target, needs_trust(text)) == (kind, target, is_trust_needed)
    assert parse_name(Path(text)).kind is kinds.FILE


class Forwarding:
    def __init__(self, agent):
        self._agent = agent

    def __getattr__(self, name):
        return getattr(self._agent, name)


def test_an_agent_that_forwards_keeps_its_abilities():
    agent = Forwarding(make_agent("random", make("Puzzle8")))
    assert [offers(agent, ability) for ability in (CanActBatch, CanAnalyse, CanClose)] == [True, False, False]


def test_a_pools_jobs_have_the_trust_of_whoever_gave_them():
    with open_pool(2) as processes:
        for pool in (processes, ThreadedPool(2)):
            for trust in (False, True, False):
                with trusting(trust):
                    assert [seen for _, seen in pool.map(lambda _: is_trusting(), [0])] == [trust]


def test_a_name_can_withhold_the_trust_of_a_command(tmp_path):
    (tmp_path / "model.zip").touch()
    with trusting(True), pytest.raises(InputError, match="add --trust"):
        make_agent(f"{tmp_path}/model.zip,trust=false", make("Puzzle8"))


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Writes `seams_mine`, in a folder that has the name of those that pip installs to."""
    (folder := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(folder)
    yield (folder / "seams_mine.py").write_text
    sys.modules.pop("seams_mine", None)


SEEDING = """
import numpy as np

class Agent:
    def __init__(self, env=None, seed=None):
        np.random.seed(seed)
    def reset(self, seed=None):
        np.random.seed(seed)
    def act(self, observation, action_mask):
        return action_mask.argmax()
"""


def test_a_users_agent_gets_only_seeds_that_numpy_takes(write_module, tmp_path):
    write_module(SEEDING)
    name, seed, state = "python:seams_mine:Agent", 2**35, np.random.get_state()  # noqa: NPY002
    make_agent(name, make("Puzzle8"), seed=seed)
    assert solve_puzzle("1 2 3 / 4 5 6 / 7 0 8", name, seed=seed).nodes
    assert evaluate("Puzzle8-v0", name, episodes=1, seed=seed)[0].forfeits == 0
    assert record("Puzzle8-v0", name, tmp_path / "a.png", seed=seed, overlay=name).exists()
    assert tournament([sys.modules["seams_mine"].Agent(), "random"], size=5, games=2, seed=seed)[0].forfeits == 0
    np.random.set_state(state)  # noqa: NPY002


def test_the_code_of_an_installed_agent_counts_in_its_fingerprint(write_module):
    write_module(SEEDING)
    import seams_mine

    class Mine(seams_mine.Agent):
        pass

    agents, env = (seams_mine.Agent(seed=0), Mine(seed=0)), make("Puzzle8")
    before = [fingerprint(agent, env)["code in seams_mine"] for agent in agents]
    write_module(SEEDING.replace("argmax", "argmin"))
    assert not {fingerprint(agent, env)["code in seams_mine"] for agent in agents} & set(before)


@pytest.mark.parametrize("package", [griddojo, griddojo_agents, gomoku])
def test_every_public_name_is_found_and_completed(package):
    assert dir(package) == package.__all__
    assert all(getattr(package, name) is not None for name in package.__all__)


@pytest.mark.parametrize("name", ["threat:2,nois=1", "astar", "gomocup:nowhere", "python:no_such:A", "llm:m", "thret"])
def test_a_bad_name_is_explained_in_chinese(name):
    with pytest.raises(InputError) as caught:
        make_agent(name, make("Gomoku9"))
    assert not re.search("Unknown|[Cc]hoose|Give|Run from|needs|option", translate(caught.value.message, "zh"))
