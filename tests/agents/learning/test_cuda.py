"""Training and playing on a CUDA GPU. Without one, these are skipped."""

import copy

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

from griddojo.core.planning import legal_mask, observe
from griddojo_agents import dataset, evaluate, load_network, make_agent, train
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.optimizer import Optimizer
from griddojo_agents.learning.networks.build import build_network
from griddojo_agents.learning.stored.recipes import load_recipe, shipped_recipes
from griddojo_agents.learning.stored.runs import Run
from helpers import make, pick
from recipes import brief_warm_start

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")]

CURVES = False

OWN = """
import torch

class Net(torch.nn.Linear):
    def __init__(self, seen, actions):
        super().__init__(81, 5)

    def forward(self, seen, masks):
        return (out := super().forward(seen.flatten(1)))[:, 1:], out[:, 0]

class Algorithm:
    def __init__(self, setup):
        self.network, self.envs = setup.network, setup.make_envs(4)
        self.optimizer = torch.optim.Adam(self.network.parameters())

    def iterate(self, seed, progress, pool):
        observations, info = self.envs.reset(seed=seed)
        loss = (self.network(observations, info["action_mask"])[1] - 1).square().mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return len(observations), {"loss": loss, "on_gpu": loss.is_cuda}

    def get_state(self):
        return {"optimizer": self.optimizer.state_dict()}

    def set_state(self, state):
        self.optimizer.load_state_dict(state["optimizer"])
"""


def gpu_allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


@pytest.mark.parametrize("name", shipped_recipes())
def test_each_recipe_trains_on_the_gpu_and_resumes_on_either_device(name, tiny, tmp_path):
    before = gpu_allocations()
    run = train(name, tmp_path / "run", overrides=tiny | brief_warm_start(name) | {"steps": 128, "device": "cuda"})
    assert gpu_allocations() > before
    for steps, device in ((1000, "cuda"), (2000, "cpu"), (3000, "cuda")):
        train(resume=run, overrides={"steps": steps, "device": device})
        assert (Run(run).status()["status"], Run(run).status()["steps"] >= steps) == ("finished", True)
    assert evaluate(load_recipe(name).env, f"{run},sims=0,beam=0", episodes=2)[0].illegal_actions == 0


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, None) for name in shipped_recipes()),
        ("gomoku9-ppo", "conv"),
        ("gomoku9-ppo", "lines"),
        ("gomoku9-ppo", "mlp"),
    ],
)
def test_a_network_has_the_outputs_and_gradients_that_it_has_on_the_cpu(name, kind, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    recipe, rng = load_recipe(name, {"network.kind": kind} if kind else {}), np.random.default_rng(0)
    envs = Task.of(recipe.env, recipe.env_args).make_batch(16, "NextStep")
    seen, _ = envs.reset(seed=0)
    for _ in range(6):
        seen, *_ = envs.step(pick(rng, envs.action_masks()))
    state = envs.get_state()
    seen, masks = seen if state.game.observation == "pixels" else observe(state), legal_mask(state)
    torch.manual_seed(0)
    network, targets = build_network(recipe.network, state.game), torch.randn(masks.shape)

    def loss(model):
        logits, values = model(seen, masks)
        return (logits.softmax(1).cpu() * targets).sum() + (values.cpu() * targets[:, 0]).sum()

    optimizer = Optimizer(network, recipe, state.game)
    optimizer.set_rate(0.002)
    for _ in range(2):  # some layers start at zero
        loss(network).backward()
        optimizer.step()
        optimizer.zero_grad()
    twin = copy.deepcopy(network).cuda()
    for ours, theirs in zip(network.predict(seen, masks), twin.predict(seen, masks), strict=True):
        assert np.allclose(ours, theirs, atol=2e-3, rtol=1e-3)
    gradients = []
    for model in (network, twin):
        loss(model.train()).backward()
        gradients.append(torch.cat([each.grad.flatten().cpu() for each in model.parameters() if each.grad is not None]))
    assert 0 <= (gradients[0] - gradients[1]).norm() < 0.01 * gradients[0].norm()


def test_a_users_network_and_algorithm_run_and_resume_there(module, tiny):
    module(OWN)
    own = {"algorithm": "python:mine:Algorithm", "network": {"kind": "python:mine:Net"}, "steps": 8, "device": "cuda"}
    run = train("puzzle8-ppo", "run", overrides=tiny | own)
    train(resume=run, overrides={"steps": 16}, trust=True)
    assert [row["train/on_gpu"] for row in Run(run).metrics()] == [1] * 4


@pytest.mark.parametrize(("layers", "uses_gpu"), [([16, 16], False), ([1024, 1024], True)])
def test_auto_takes_it_for_a_large_network_alone(layers, uses_gpu, tiny, tmp_path):
    before = gpu_allocations()
    run = train("puzzle8-ppo", tmp_path / "run", overrides=tiny | {"steps": 64, "network.layers": layers})
    assert (gpu_allocations() > before) == uses_gpu
    assert next(load_network(f"{run},device=auto").parameters()).is_cuda == uses_gpu


@pytest.mark.parametrize("name", ["pretrained:gomoku9,sims=0", "pretrained:gomoku15-v2,sims=0", "a.zip,trust=true"])
def test_an_agent_judges_there_as_it_does_on_the_cpu(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    MaskablePPO("MlpPolicy", env := make("Gomoku9"), n_steps=64, device="cpu").save("a.zip")
    observation, info = env.reset(seed=0)
    agents, before = [make_agent(f"{name},device={device}", env) for device in ("cpu", "cuda")], gpu_allocations()
    ours, theirs = (agent.analyse(observation, info["action_mask"]) for agent in agents)
    assert gpu_allocations() > before
    assert np.allclose(ours.probabilities, theirs.probabilities, atol=0.01)
    assert evaluate("Gomoku9-v0", f"{name},device=cuda", episodes=4, workers=2)[0].illegal_actions == 0


def test_workers_play_on_their_cpus_for_a_learner_on_the_gpu(tiny, tmp_path):
    run = train(
        "gomoku9-alphazero", tmp_path / "run", overrides=tiny | {"alphazero.jobs": 2, "device": "cuda"}, workers=2
    )
    assert Run(run).status()["status"] == "finished"


def test_imitation_learns_from_a_dataset_there(tmp_path):
    pytest.importorskip("minari")
    small = {"env_args": {"rows": 2}}
    dataset("Puzzle8-v0", "idastar", episodes=200, name="tests/best-v0", **small)
    imitation = {"dataset": "tests/best-v0", "batch": 128, "learning_rate": 1e-2}
    settings = {"algorithm": "imitation", "steps": 10_000, "train_args": {}, "imitation": imitation, **small}
    run = train("puzzle8-ppo", tmp_path / "run", overrides=settings | {"network.layers": [64, 64], "device": "cuda"})
    assert evaluate("Puzzle8-v0", run, seed=1000, episodes=100, **small)[0].success_rate > 0.9
