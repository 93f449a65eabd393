"""`network.kind = "python:MODULE:NAME"`."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from griddojo import InputError
from griddojo_agents import evaluate, make_agent, record, train
from griddojo_agents.learning.stored.weights import find_weights, read_weights
from griddojo_agents.runtime.trust import trusting
from helpers import make

CURVES = False

# With what real networks have: statistics, counters, dropout, shared and lazy layers, and tensors outside the state.
REAL = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, observation_space, action_space, width=8):
        super().__init__()
        self.shape = observation_space.shape
        shared = nn.Linear(width, width)
        self.body = nn.Sequential(
            nn.Flatten(), nn.LazyLinear(width), nn.BatchNorm1d(width), nn.Dropout(0.3), shared, nn.ReLU(), shared
        )
        self.policy, self.value, self.unused = nn.Linear(width, action_space.n), nn.Linear(width, 1), nn.Linear(1, 1)
        self.register_buffer("order", torch.randperm(width))
        self.register_buffer("large", torch.tensor([2**40 + 1]))
        self.register_buffer("never", torch.tensor(-torch.inf))
        self.register_buffer("ramp", torch.linspace(1, 2, width), persistent=False)
        self.cache = {}

    def forward(self, observations, masks):
        assert (observations.dtype, observations.shape[1:], masks.dtype) == (torch.float32, self.shape, torch.bool)
        half = self.cache.setdefault(len(masks), torch.full((len(masks), 1), 0.5))
        features = self.body(observations)[:, self.order] * self.ramp * half
        return self.policy(features).where(masks, self.never), self.value(features)[:, 0]
"""
OWN = {"network.kind": "python:mine:Net", "network.options.width": np.int64(6), "steps": 192}
IMITATION = {
    "algorithm": "imitation",
    "imitation.teacher": "idastar",
    "imitation.student_share": 0.5,
    "train_args.max_steps": 20,
}
ALPHAZERO = {"algorithm": "alphazero", "env_args.size": 6, "validation.opponents": ["random"], "steps": 100}


@pytest.mark.parametrize(
    ("recipe", "changes", "search"),
    [
        ("puzzle8-ppo", {"env_args.observation": "board", "env_args.max_steps": 20}, "beam=2"),
        ("puzzle8-ppo", IMITATION | {"env_args.observation": "box", "env_args.max_steps": 20}, "sims=4"),
        ("gomoku9-ppo", {"env_args.size": 6, "curriculum.stages": [], "validation.opponents": []}, "temperature=0"),
        ("gomoku9-ppo", ALPHAZERO, "sims=4"),
    ],
)
def test_it_trains_resumes_and_plays_under_each_algorithm(recipe, changes, search, module, resumed, tiny):
    module(REAL)
    run = resumed(recipe, tiny | OWN | changes)
    description, arrays = read_weights(find_weights(run, "latest"))
    assert arrays["policy.weight"].shape[1] == 6
    assert arrays["large"].tolist() == [2**40 + 1]
    assert arrays["body.2.num_batches_tracked"] > 0
    assert np.array_equal(arrays["body.4.weight"], arrays["body.6.weight"])
    arguments = {"size": 6} if "gomoku" in recipe else {"max_steps": 5}
    (result,) = evaluate(description.env, f"{run},{search},trust=true", episodes=2, env_args=arguments)
    assert result.illegal_actions == 0


def test_its_weights_load_only_with_trust_and_play_in_evaluation_mode(module, tiny):
    module(REAL)
    run, env = train("puzzle8-ppo", "run", overrides=tiny | OWN, time_limit=0), make("Puzzle8")
    module(REAL)
    for refused in (
        lambda: make_agent(run, env),
        lambda: train(resume=run),
        lambda: train("puzzle8-ppo", "other", overrides={"start_from": run}),
    ):
        with pytest.raises(InputError, match=r"python:mine:Net.*--trust"):
            refused()
    assert "mine" not in sys.modules
    before = torch.get_rng_state()
    with trusting(True):
        agent = make_agent(run, env)
    observation, info = env.reset(seed=0)
    assert len({agent.analyse(observation, info["action_mask"]).value for _ in range(3)}) == 1
    assert torch.equal(before, torch.get_rng_state())
    assert train("puzzle8-ppo", "next", overrides=tiny | {"start_from": "run,trust=true"}, time_limit=0).exists()
    module(REAL.replace("self.unused", "self.renamed"))
    with pytest.raises(InputError, match=r"does not match python:mine:Net(.|\n)*renamed"):
        make_agent("run,trust=true", env)


@pytest.mark.slow
def test_it_travels_to_workers_and_into_video(module, tiny):
    module(REAL)
    settings = tiny | OWN | ALPHAZERO
    one, two = (train("gomoku9-ppo", f"run{n}", overrides=settings, workers=n) for n in (1, 2))
    assert find_weights(one, "latest").read_bytes() == find_weights(two, "latest").read_bytes()
    taught = {"algorithm": "imitation", "imitation.teacher": "run1"}
    assert train("gomoku9-ppo", "taught", overrides=settings | taught, workers=2, trust=True).exists()
    assert train("gomoku9-ppo", "seeds", overrides=settings, seeds=2, workers=2).exists()
    arguments = {"size": 6, "opponent": "run2,trust=true"}
    alone, shared = (
        evaluate("Gomoku9-v0", "run1,sims=4,trust=true", episodes=4, env_args=arguments, workers=n)[0] for n in (1, 2)
    )
    assert (alone.score, alone.mean_length) == (shared.score, shared.mean_length)
    video = record("Gomoku9-v0", "run1,trust=true", "a.gif", resolution=64, overlay=True, env_args=arguments)
    assert Path(video).stat().st_size


FAULTY = """
import torch

class Net(torch.nn.Module):
    def __init__(self, observation_space, action_space):
        super().__init__()
        self.layer = torch.nn.Linear(81, 5)

    def forward(self, observations, masks):
        outputs = self.layer(observations.flatten(1))
        logits, values = outputs[:, :4], outputs[:, 4:]
        return {}

def nothing(observation_space, action_space):
    return 3
"""


@pytest.mark.parametrize(
    ("returned", "changes", "message"),
    [
        ("logits, values", {}, r"values of shape \(5, 1\) for a batch of 5, and they must be \(5,\)"),
        ("logits, values.squeeze()", {}, r"values of shape \(\) for a batch of 1"),
        ("outputs, values[:, 0]", {}, r"logits of shape \(5, 5\)"),
        ("logits", {}, "a pair of tensors"),
        ("logits, values[:, 0], values", {}, "a pair"),
        ("logits * torch.nan, values[:, 0]", {}, "logits that are NaN"),
        ("logits, values[:, 0] / 0", {}, "values that are NaN or infinite"),
        ("logits, (values[:, 0] * 0).sqrt()", {}, "gradient that is NaN.*layer.weight"),
        ("logits.detach(), values[:, 0].detach()", {}, "nothing to train"),
        ("self.layer(observations)", {}, r"failed on observations of shape \(5, 9, 3, 3\), in mine.py, line 12"),
        ("0", {"network.options.depth": 2}, "cannot be called as Net.*'depth'"),
        ("0", {"network.options.depth": None}, "TOML has no None"),
        ("0", {"network.kind": "python:mine:nothing"}, "must be a torch.nn.Module, not int"),
        ("0", {"network.kind": "python:mine:Nett"}, "Did you mean 'Net'"),
        ("0", {"network.kind": "python:mine"}, "as python:MODULE:NAME"),
        ("0", {"network.kind": "python:missing:Net"}, "Cannot import 'missing'"),
        ("0", {"network.kind": "convv"}, "Did you mean 'conv'"),
        ("0", {"network.kind": "mlp", "network.options.depth": 2}, "Unknown mlp network option 'depth'"),
    ],
)
def test_a_faulty_one_gives_one_error_before_anything_is_written(returned, changes, message, module):
    module(FAULTY.format(returned))
    with pytest.raises(InputError, match=message):
        train("puzzle8-ppo", "run", overrides={"network.kind": "python:mine:Net", **changes})
    assert not Path("run").exists()
