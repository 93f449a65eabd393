import sys
from pathlib import Path

import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents import make_agent
from griddojo_agents.agent.baselines import scripted_agents
from griddojo_agents.agent.names import parse_name
from helpers import make, make_vec

GAME_IDS = {"lianliankan": "LianliankanSmall", "puzzle": "Puzzle8", "gomoku": "Gomoku9"}


@pytest.mark.parametrize(
    ("text", "head", "options", "label"),
    [
        ("threat:2", "threat:2", {}, "threat:2"),
        ("astar:weight=2,memory=64,label=A*: 2", "astar", {"weight": 2, "memory": 64}, "A*: 2"),
        ("threat:2,label=007", "threat:2", {}, "007"),
        (r"C:\runs\a, b:checkpoint=best", r"C:\runs\a, b", {"checkpoint": "best"}, None),
        ("python:mine:Agent,eager=true", "python:mine:Agent", {"eager": True}, None),
    ],
)
def test_names_split_into_options(text, head, options, label):
    assert parse_name(text) == (head, options, label or text)


def test_an_existing_path_keeps_what_looks_like_an_option(tmp_path):
    (tmp_path / "a,lr=3").mkdir()
    assert parse_name(f"{tmp_path}/a,lr=3,temperature=0")[:2] == (f"{tmp_path}/a,lr=3", {"temperature": 0})


def test_built_in_names_win_over_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("random").mkdir()
    assert type(make_agent("random", make("Puzzle8"))).__name__ == "RandomAgent"
    for name in ("./random", Path("random")):
        with pytest.raises(InputError, match=r"no run\.json"):
            make_agent(name, make("Puzzle8"))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("astra", "Did you mean 'astar'"),
        ("greedy", "plays lianliankan. For puzzle, choose from: random, astar"),
        ("astar:wieght=2", "Did you mean 'weight'"),
        ("astar:weight=0.5", "from 1 to 20"),
        ("astar:weight=2,weight=3", "twice"),
        ("idastar:tables=7-8", "for 4x4"),
        ("python:json", "python:MODULE:NAME"),
        ("python:no_such_module:Agent", "Cannot import"),
        ("python:json:lods", "Did you mean 'loads'"),
        ("gomocup:engine", "plays Gomoku"),
        ("", "Unknown agent"),
    ],
)
def test_bad_names(name, message):
    with pytest.raises(InputError, match=message):
        make_agent(name, make("Puzzle8"))


def test_a_users_agent_is_found_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    source = "class Mine:\n  def __init__(self, env, seed, move): self.made = seed, move\n  def act(self, o, m): ..."
    Path("my_test_agent.py").write_text(source)
    assert make_agent("python:my_test_agent:Mine,move=2,label=x", make("Puzzle8"), seed=5).made == (5, 2)
    with pytest.raises(InputError, match="missing a required argument: 'move'"):
        make_agent("python:my_test_agent:Mine", make("Puzzle8"))


@pytest.mark.parametrize(
    ("game", "name"), [(g, n) for g in GAME_IDS for n, agent in scripted_agents(g).items() if not agent.is_timed]
)
@pytest.mark.parametrize("observation", ["planes", "board"])
def test_every_built_in_agent_keeps_the_contract(game, name, observation):
    env = make_vec(GAME_IDS[game], 3, observation=observation)
    observations, _ = env.reset(seed=0)
    agent, twin = make_agent(name, env, seed=1), make_agent(name, env, seed=2)
    twin.reset(seed=1)
    for _ in range(3):
        masks, before = env.action_masks(), observations.copy()
        actions = agent.act_batch(observations, masks)
        assert masks[np.arange(3), actions].all()
        assert [twin.act(o, m.astype(np.int8)) for o, m in zip(observations, masks, strict=True)] == actions.tolist()
        assert np.array_equal(observations, before)
        observations = env.step(actions)[0]
    for bad in ((observations[0][:-1], masks[0]), (observations[0], masks[0][:-1]), (observations[0], 0 * masks[0])):
        with pytest.raises(InputError):
            agent.act(*bad)
    assert scripted_agents(game)[name].summary


def test_random_is_uniform_over_the_mask():
    env = make("Puzzle8")
    observations, masks = np.repeat(env.reset(seed=0)[0][None], 3000, 0), np.tile([1, 0, 1, 1], (3000, 1))
    counts = np.bincount(make_agent("random", env, seed=0).act_batch(observations, masks))
    assert counts == pytest.approx([1000, 0, 1000, 1000], rel=0.1)
