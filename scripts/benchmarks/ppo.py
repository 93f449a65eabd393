"""What PPO itself costs: ours beside the plain loop of examples/masked_ppo.py, with a network of almost no cost.

    python scripts/benchmarks/ppo.py

Both get the same task, network and settings, and take turns on one thread. No faster device can lift this ceiling.
"""

import io
import runpy
import statistics
import time
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any

import torch
import typer

from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.trainer import Trainer
from griddojo_agents.runtime.workers.pool import InProcess

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "masked_ppo.py"))
HIDDEN = 8
SHAPES = {
    "the settings of puzzle8-ppo": {"envs": 1024, "rollout": 8, "batch": 2048, "epochs": 1},
    "the example's settings": {"envs": 256, "rollout": 32, "batch": 1024, "epochs": 3},
}


def ours(shape: dict[str, Any], steps: int) -> float:
    """Steps a CPU second."""
    network = {"kind": "mlp", "layers": [HIDDEN, HIDDEN]}
    changes = {"network": network, "optimizer": "adam", "curriculum.stages": [], "train_args": {"reward": "shaped"}}
    recipe = load_recipe("puzzle8-ppo", {**changes, "ppo": shape, "steps": 10**12, "device": "cpu"})
    with closing(Trainer(Plan(recipe))) as trainer:
        started = time.process_time()
        while trainer.steps < steps:
            trainer.advance(InProcess())
        return trainer.steps / (time.process_time() - started)


def plain(shape: dict[str, Any], steps: int) -> float:
    """Steps a CPU second, by the example's own clock, which starts after its set-up too."""
    names = {"envs": "num_envs", "rollout": "rollout_steps", "batch": "minibatch_size", "epochs": "epochs"}
    settings = {names[key]: value for key, value in shape.items()}
    with redirect_stdout(io.StringIO()):
        last = EXAMPLE["train"](EXAMPLE["Settings"](total_steps=steps, hidden_size=HIDDEN, **settings))[-1]
    return float(last["steps"] / last["cpu_seconds"])


def main(steps: int = 2**18, rounds: int = 7) -> None:
    torch.set_num_threads(1)
    for name, shape in SHAPES.items():
        pairs = [(ours(shape, steps), plain(shape, steps)) for _ in range(1 + rounds)][1:]  # the first loads kernels
        own, other = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(a / b for a, b in pairs)
        print(f"{name}: {own:,.0f} steps a second, and the plain loop {other:,.0f}. The ratio is {ratio:.2f}")


if __name__ == "__main__":
    typer.run(main)
