"""Threads, generators, and the ways in which torch differs between systems."""

import random
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from torch.nn.modules.module import register_module_forward_hook

from griddojo import InputError
from griddojo_agents import make_agent, train
from griddojo_agents.learning.devices import find_device, one_thread, seeded
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.stored.recipes import NetworkSettings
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
    train("puzzle8-ppo", tmp_path / "run", overrides=tiny | {"steps": 64, "network.layers": [1024, 1024]})


@pytest.fixture
def gpu(monkeypatch):
    """torch's answers on a machine with a GPU. With `works = False`, its build has no code for that card."""

    class Ones:
        device = torch.device("cuda:0")

        def __matmul__(self, other):
            if not card.works:
                raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
            return real(2, 2)

    card, real = SimpleNamespace(works=True), torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *a, **k: Ones() if k.get("device") == "cuda" else real(*a, **k))
    return card


def device_for(kind, layers, env="Gomoku9", name="auto"):
    game = make(env).unwrapped.game
    return find_device(name, build_network(NetworkSettings(kind=kind, layers=layers), game).predict, game).type


@pytest.mark.parametrize(
    ("kind", "layers", "device"),
    [
        ("mlp", [256, 128], "cpu"),
        ("mlp", [1024, 1024], "cuda"),
        ("conv", [32, 32, 32], "cuda"),  # which has few weights, and uses each on every cell
        ("sparse", [1024, 1024], "cpu"),
        ("codebook", [128, 64], "cpu"),
    ],
)
def test_auto_takes_the_gpu_only_for_a_network_that_gains(kind, layers, device, gpu):
    assert device_for(kind, layers) == device
    assert device_for(kind, layers, name="cuda") == "cuda"


def test_a_gpu_that_cannot_compute_is_passed_over_or_refused(gpu, tiny, tmp_path):
    gpu.works, large = False, tiny | {"steps": 64, "network.layers": [1024, 1024]}
    with pytest.raises(InputError, match="device=cuda is not available"):
        train("puzzle8-ppo", tmp_path / "run", overrides=large | {"device": "cuda"})
    assert not (tmp_path / "run").exists()
    with pytest.warns(UserWarning, match="cannot compute on it"):
        assert device_for("mlp", [1024, 1024]) == "cpu"


@pytest.mark.parametrize("name", ["pretrained:puzzle15,beam=0", "a.zip,trust=true"])
def test_a_network_plays_on_the_device_that_it_is_given(name, gpu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: False)
        MaskablePPO("MlpPolicy", env := make("Puzzle15"), n_steps=64).save("a.zip")
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, device: places.append(str(device)) or module)
    for option, place in (("", "cpu"), (",device=cuda", "cuda:0")):
        places = []
        make_agent(name + option, env)
        assert places[-1] == place
    for wrong in ("cuda:99", "gpu", "meta", "0", "true"):
        with pytest.raises(InputError, match="is not available here"):
            make_agent(f"{name},device={wrong}", env)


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
