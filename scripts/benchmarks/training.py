"""How much a default run gains from a second core, and the most that it could gain from a cluster.

    python scripts/benchmarks/training.py Gomoku15-v0 --minutes 2

Run it on an idle Linux machine. It trains for so long on one core, and then on two. The limit comes from some more
rounds with workers: the main process learns alone, so no number of workers gets a run through faster than that does.
"""

import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

import typer

from griddojo_agents import train
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.training.defaults import fitted_recipe
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.trainer import Trainer
from griddojo_agents.runtime.workers import open_pool


def seconds_a_step(env: str, minutes: float, weights: Path, workers: int, rounds: int = 8) -> float:
    """The CPU time of this process."""
    recipe = fitted_recipe(env, {"minutes": minutes, "start_from": str(weights), "validation.times": 1})
    with closing(Trainer(Plan(recipe))) as trainer, open_pool(workers) as pool:
        trainer.advance(pool)  # which starts the workers, and loads the kernels
        before, started = trainer.steps, time.process_time()
        for _ in range(rounds):
            trainer.advance(pool)
        return (time.process_time() - started) / (trainer.steps - before)


def main(env: str = typer.Argument("Gomoku15-v0"), minutes: float = 2) -> None:
    cores, steps = sorted(os.sched_getaffinity(0)), []
    with tempfile.TemporaryDirectory() as temporary:
        for count in (1, 2):
            os.sched_setaffinity(0, cores[:count])
            steps.append(Run(run := train(env, Path(temporary, str(count)), minutes=minutes)).status()["steps"])
        alone, learning = (seconds_a_step(env, minutes, run, workers) for workers in (1, 2))
    print(f"{steps[0]:,} steps on one core, and {steps[1]:,} on two: {steps[1] / steps[0]:.2f} times as many")
    print(f"a step takes {1e6 * alone:.0f} µs, of which learning takes {1e6 * learning:.0f}")
    print(f"no number of workers is more than {alone / learning:.1f} times as fast as one core")


if __name__ == "__main__":
    typer.run(main)
