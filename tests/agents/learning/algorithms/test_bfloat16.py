import numpy as np
import pytest
import torch

from griddojo.puzzle import Puzzle
from griddojo_agents import train
from griddojo_agents.learning.devices import CPU, has_bfloat16
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.policy import sample_inputs
from griddojo_agents.learning.stored.recipes import NetworkSettings, shipped_recipes
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.stored.weights import find_weights
from recipes import brief_warm_start


def pretend(monkeypatch, has_it):
    monkeypatch.setattr("griddojo_agents.learning.training.trainer.has_bfloat16", lambda device: has_it)


def test_training_outputs_are_near_float32s_with_finer_values_and_play_is_unchanged():
    torch.manual_seed(0)
    network = build_network(NetworkSettings(kind="slides", layers=[192, 192, 96]), Puzzle())
    inputs = sample_inputs(Puzzle(), 64)
    exact, played = network(*inputs), network.predict(*inputs)
    network.trains_in_bfloat16 = True
    logits, values = network(*inputs)
    assert torch.allclose(logits, exact[0], atol=0.01)
    assert 0 < (values - exact[1]).abs().max() < 0.01
    assert not torch.equal(values, values.bfloat16().float())
    assert all(map(np.array_equal, network.predict(*inputs), played))


def test_without_the_instructions_a_run_is_the_float32_one(tiny, tmp_path, monkeypatch):
    def weights(name, bfloat16, has_it):
        pretend(monkeypatch, has_it)
        run = train("puzzle8-ppo", tmp_path / name, overrides=tiny | {"bfloat16": bfloat16})
        return find_weights(run, "latest").read_bytes()

    assert weights("a", False, True) == weights("b", True, False) != weights("c", True, True)


def test_the_processor_is_asked(monkeypatch):
    for capabilities, has_it in (({"avx512_f": True, "avx512_bf16": False}, False), ({"amx_bf16": True}, True)):
        monkeypatch.setattr(torch.cpu, "get_capabilities", capabilities.copy)
        assert has_bfloat16(CPU) == has_it


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_recipes())
def test_every_recipe_trains_and_resumes_in_bfloat16(name, tiny, tmp_path, monkeypatch):
    pretend(monkeypatch, True)
    run = train(name, tmp_path / "run", overrides=tiny | brief_warm_start(name) | {"steps": 128, "bfloat16": True})
    train(resume=run, overrides={"steps": 600})
    assert (Run(run).status()["status"], Run(run).status()["steps"] >= 600) == ("finished", True)
