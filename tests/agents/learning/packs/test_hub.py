"""`hf:` names, with the real huggingface_hub and a mock of the Hub."""

import importlib
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents import evaluate, load_network, make_agent, pack, record, report, train
from griddojo_agents.agent.packs import WEIGHTS
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.pretrained import pretrained_path
from griddojo_agents.replays import Replay
from griddojo_app.games.gomoku.setup import GomokuSetup
from helpers import make

constants = pytest.importorskip("huggingface_hub.constants")

CURVES = False
NINE, FIFTEEN = ({WEIGHTS: pretrained_path(name).read_bytes()} for name in ("gomoku9", "gomoku15"))


@pytest.fixture
def hub(tmp_path):
    from hub_server import HubServer

    with closing(HubServer()) as mock, pytest.MonkeyPatch.context() as patch:
        settings = {"HF_ENDPOINT": mock.url, "HF_HOME": tmp_path / "hf", "HF_HUB_CACHE": tmp_path / "hf" / "hub"}
        settings |= {"HF_TOKEN": "mock", "HF_HUB_OFFLINE": 0, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        settings |= {f"HF_HUB_DISABLE_{what}": 1 for what in ("TELEMETRY", "UPDATE_CHECK", "XET", "PROGRESS_BARS")}
        for name, value in settings.items():
            patch.setenv(name, str(value))
        patch.chdir(tmp_path)
        assert mock.url == importlib.reload(constants).ENDPOINT
        yield mock
    importlib.reload(constants)


def first_weight(name):
    return next(load_network(name).parameters()).detach().numpy()


def test_the_hubs_own_command_uploads_a_pack_which_then_plays(hub):
    folder = pack("pretrained:gomoku9,sims=0", "packed", episodes=2)
    command = [sys.executable, "-m", "huggingface_hub.cli.hf", "upload", "someone/nine", folder]
    subprocess.run(command, check=True, timeout=300)
    assert hub.repos["someone/nine"]["main"][1] == {path.name: path.read_bytes() for path in folder.iterdir()}
    assert hub.headers_of_cards[0]["pipeline_tag"] == "reinforcement-learning"

    hub.requests.clear()
    there, here = (evaluate(f"{name},label=it", episodes=2) for name in ("hf:someone/nine", folder))
    assert there == here
    assert [path for method, path in hub.requests if method == "GET"] == [f"/someone/nine/resolve/main/{WEIGHTS}"]


def test_a_revision_is_text_and_a_branch_is_followed(hub):
    commit = hub.commit("someone/net", NINE)
    hub.commit("someone/net", FIFTEEN, "1.10"), hub.commit("someone/net", NINE, "1.1")
    nine, fifteen = first_weight("pretrained:gomoku9"), first_weight("pretrained:gomoku15")
    assert np.array_equal(first_weight("hf:someone/net"), nine)
    assert np.array_equal(first_weight("hf:someone/net,revision=1.10"), fifteen)
    hub.commit("someone/net", FIFTEEN)
    assert np.array_equal(first_weight("hf:someone/net"), fifteen)
    hub.requests.clear()
    assert np.array_equal(first_weight(f"hf:someone/net,revision={commit}"), nine)
    assert not hub.requests


def test_what_has_been_downloaded_plays_offline(hub, monkeypatch):
    hub.commit("someone/net", NINE)
    weights = first_weight("hf:someone/net")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.requests.clear()
    assert np.array_equal(first_weight("hf:someone/net"), weights)
    with pytest.raises(Exception, match="Cannot download someone/other from the Hub"):
        first_weight("hf:someone/other")
    assert not hub.requests


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hf:net", "hf:USER/REPO"),
        ("hf:some one/net", "hf:USER/REPO"),
        ("hf:someone/none", "has no someone/none that you may read"),
        ("hf:someone/net,revision=v9", "no branch, tag or commit 'v9'"),
        ("hf:someone/text", "no folder from `griddojo pack`"),
        ("hf:someone/damaged", "is damaged"),
        ("hf:someone/net,simms=3", "Did you mean 'sims'"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(hub, name, message):
    hub.commit("someone/net", NINE), hub.commit("someone/text", {"README.md": b"Hello"})
    hub.commit("someone/damaged", {WEIGHTS: NINE[WEIGHTS][:999]})
    with pytest.raises(InputError, match=message):
        make_agent(name, make("Gomoku9"))


def test_weights_beyond_the_limit_are_not_downloaded(hub):
    hub.commit("someone/net", NINE)
    hub.claimed_size = 2**28 + 1
    with pytest.raises(InputError, match="larger than 256 MB"):
        make_agent("hf:someone/net", make("Gomoku9"))
    assert [method for method, _ in hub.requests] == ["HEAD"]


def test_a_missing_library_is_named_with_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match=r"pip install '\.\[hub\]'"):
        make_agent("hf:someone/net", make("Gomoku9"))


def test_a_network_of_somebodys_own_needs_trust(hub):
    content = NINE[WEIGHTS].replace(b'"kind\\": \\"lines\\"', b'"kind\\":\\"python:a:b\\"')
    size = int.from_bytes(content[:8], "little") + len(content) - len(NINE[WEIGHTS])
    hub.commit("someone/net", {WEIGHTS: size.to_bytes(8, "little") + content[8:]})
    with pytest.raises(InputError, match=r"python:a:b.*--trust"):
        make_agent("hf:someone/net", make("Gomoku9"))


def test_a_file_that_names_the_hub_contacts_nothing_without_trust(hub, tiny):
    commit = hub.commit("someone/net", NINE)
    Path("r.toml").write_text('env = "Gomoku9-v0"\n[env_args]\nopponent = "hf:someone/net,sims=0"\n')
    with pytest.raises(InputError, match=r"contacts a server.*--trust"):
        train("r.toml", "run")
    assert not hub.requests

    settings = {key: value for key, value in tiny.items() if key.startswith(("ppo.", "validation.", "network."))}
    run = train("r.toml", "run", overrides=settings | {"steps": 64, "network.kind": "mlp"}, trust=True)
    assert f"revision={commit}" in Run(run).recipe().env_args["opponent"]
    Run(run).recipe_path.write_text(Run(run).recipe_text().replace(commit, "main"))
    hub.requests.clear()
    for use in (lambda: evaluate(run), lambda: report(run, "a.html"), lambda: train(resume=run)):
        with pytest.raises(InputError, match="--trust"):
            use()
    folder = pack(run, "packed", episodes=2)
    assert "griddojo train recipe.toml --out again --trust" in (folder / "README.md").read_text("utf-8")
    assert GomokuSetup(white="hf:someone/net").programs == ["hf:someone/net"]
    record(replay=Replay.of_moves(make("Gomoku9").game, [40], players=["hf:someone/net", "b"]), out="a.png")
    assert not hub.requests
