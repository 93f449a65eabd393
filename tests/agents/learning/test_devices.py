"""Threads, generators, and the ways in which torch differs between systems."""

import random
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch.nn.modules.module import register_module_forward_hook

from griddojo_agents import make_agent, train
from griddojo_agents.learning.devices import find_device, one_thread, seeded
from helpers import make

CURVES = False


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize("name", ["pretrained:puzzle15,beam=0", "pretrained:puzzle15,sims=4", "a.zip,trust=true"])
def test_a_network_plays_on_one_thread_and_leaves_the_users_setting(name, three_threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env, counts = make("Puzzle15"), set()
    MaskablePPO("MlpPolicy", env, n_steps=64).save("a.zip")
    observation, info = env.reset(seed=0)
    with register_module_forward_hook(lambda *_: counts.add(torch.get_num_threads())):
        make_agent(name, env).act(observation, info["action_mask"])
    assert (counts, torch.get_num_threads()) == ({1}, 3)


def test_agents_that_think_at_once_leave_it_too(three_threads):
    entered, left, counts = threading.Event(), threading.Event(), []

    def think():
        with one_thread():
            entered.set()
            left.wait()
            counts.append(torch.get_num_threads())

    with one_thread():
        (thinker := threading.Thread(target=think)).start()
        entered.wait()
    left.set()
    thinker.join()
    (later := threading.Thread(target=lambda: counts.append(torch.get_num_threads()))).start()
    later.join()
    assert (counts, torch.get_num_threads()) == ([1, 3], 3)


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [
        ("lianliankan-small-ppo", {"optimizer": "muon", "env_args.max_steps": 4}),
        ("lianliankan-hard-ppo", {"env_args.max_steps": 8, "imitation.steps": 8}),
        ("gomoku9-alphazero", {"env_args.size": 6, "validation.opponents": ["random"]}),
        ("gomoku9-ppo", {"network.kind": "conv", "env_args.size": 6, "validation.opponents": ["random"]}),
    ],
)
def test_convolutions_work_with_the_strides_of_apple_silicon(recipe, changes, tiny, tmp_path, monkeypatch):
    """There torch has no MKLDNN, and a convolution may return its channels first whatever it was given."""
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    with register_module_forward_hook(
        lambda layer, _, out: out.contiguous() if isinstance(layer, torch.nn.Conv2d) else None
    ):
        run = train(recipe, tmp_path / "run", overrides=tiny | changes | {"steps": 20, "alphazero.batch": 32})
    assert (run / "checkpoints" / "best.safetensors").exists()


def test_gpus_that_are_counted_but_not_available_are_left_alone(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda *_: pytest.fail("CUDA was touched"))
    assert find_device("auto").type == "cpu"
    train("puzzle8-ppo", tmp_path / "run", overrides=tiny | {"steps": 64})


@pytest.mark.parametrize(("kind", "count", "method"), [("cuda", 2, "manual_seed_all"), ("mps", 1, "manual_seed")])
def test_the_runs_device_is_seeded_and_put_back(kind, count, method, monkeypatch):
    """With a stand-in for torch's module of that device, which has only what the real one has."""
    states = dict.fromkeys(range(count), "the user's")
    functions = {
        "device_count": lambda: count,
        "get_rng_state": states.get,
        "set_rng_state": lambda state, index: states.update({index: state}),
        "manual_seed": lambda seed: states.update({0: seed}),
        method: lambda seed: states.update(dict.fromkeys(states, seed)),
    }
    assert all(hasattr(getattr(torch, kind), name) for name in functions)
    monkeypatch.setattr(torch, kind, SimpleNamespace(**functions))
    before, draws = random.getstate(), []
    for seed in (2**63, 2**63, 5):
        with seeded(seed, torch.device(kind)):
            assert set(states.values()) == {seed}
            draws.append((random.random(), np.random.random(), torch.rand(()).item()))  # noqa: NPY002
    assert draws[0] == draws[1]
    assert not set(draws[0]) & set(draws[2])
    assert (set(states.values()), random.getstate()) == ({"the user's"}, before)
