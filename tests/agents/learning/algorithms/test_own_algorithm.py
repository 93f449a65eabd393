"""`algorithm = "python:MODULE:NAME"`. The manual's example runs with its page."""

from pathlib import Path

import pytest

from griddojo import InputError
from griddojo_agents import evaluate, report, train
from griddojo_agents.learning.stored.runs import Run

CURVES = False

# It keeps an optimiser of its own, and draws from every global generator.
STATEFUL = """
import random
import numpy as np
import torch

class Algorithm:
    def __init__(self, setup, boards):
        self.network, self.envs, self.count = setup.network, setup.make_envs(boards), np.int64(0)
        self.optimizer = torch.optim.Adam(self.network.parameters())

    def iterate(self, seed, progress, pool):
        observations, info = self.envs.reset(seed=seed)
        self.count += 1
        target = int(self.count) + random.random() + np.random.random() + torch.rand(())
        loss = (self.network(observations, info["action_mask"])[1] - target).square().mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return len(observations), {"loss": loss, "mine/count": self.count, "missing": np.nan}

    def get_state(self):
        return {"count": self.count, "optimizer": self.optimizer.state_dict()}

    def set_state(self, state):
        self.count = state["count"]
        self.optimizer.load_state_dict(state["optimizer"])

    def close(self):
        open("closed", "w").close()
"""
OWN = {"algorithm": "python:mine:Algorithm", "steps": 16, "env_args.max_steps": 5}


def test_it_gets_checkpoints_resume_validation_and_a_report(module, resumed, tiny):
    module(STATEFUL)
    run = resumed("puzzle8-ppo", tiny | OWN | {"algorithm_options.boards": 4})
    rows, status = Run(run).metrics(), Run(run).status()
    assert [(row["steps"], row["mine/count"]) for row in rows] == [(4, 1), (8, 2), (12, 3), (16, 4)]
    assert {"train/loss", "validation/mean_return"} <= rows[-1].keys()
    assert "train/missing" not in rows[-1]
    assert (status["status"], status["algorithm"]) == ("finished", "python:mine:Algorithm")
    assert Path("closed").exists()
    assert evaluate("Puzzle8-v0", run, episodes=2, env_args={"max_steps": 5})[0].illegal_actions == 0
    assert "python:mine:Algorithm" in report([run], "a.html", episodes=0).read_text("utf-8")
    with pytest.raises(InputError, match="--trust"):
        train(resume=run)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "no method iterate"),
        ("def iterate(self): pass", "no method iterate"),
        ("def iterate(self, *given): return 0, {}", "never end"),
        ("def iterate(self, *given): return 1.5, {}", r"must return \(steps, metrics\)"),
        ("def iterate(self, *given): return 1, {'a': [1, 2]}", r"must return \(steps, metrics\)"),
        ("def iterate(self, *given): return 1, {'validation/mean_return': 1}", "belongs to the run"),
        ("iterate = get_state = lambda *given: {}", "both get_state"),
        ("iterate = get_state = set_state = lambda *given: {'a': {1}}", "has a set in its state"),
    ],
)
def test_a_faulty_one_says_what_is_wrong(body, message, module, tiny):
    module(f"class Algorithm:\n    def __init__(self, setup): pass\n    {body}")
    with pytest.raises(InputError, match=message):
        train("puzzle8-ppo", "run", overrides=tiny | OWN)


def test_its_options_go_to_no_other():
    with pytest.raises(InputError, match="is for your own algorithm"):
        train("puzzle8-ppo", overrides={"algorithm_options.boards": 4})
