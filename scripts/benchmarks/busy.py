"""How much slower network agents are while another program keeps one of two cores busy.

    python scripts/benchmarks/busy.py

Run it on an idle machine. It keeps itself and the busy program to two cores where the system allows that, and gives
torch a thread for each, as torch's default does. Idle and busy rounds alternate, and the medians are compared.
`random` is the control: it has no threads, so it shows what the busy core costs any program.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
import torch
import typer
from sb3_contrib import MaskablePPO

from griddojo_agents import export, make_agent

SPIN = "print(flush=True)\nwhile True: pass"


@contextmanager
def one_core_busy() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", SPIN], stdout=subprocess.PIPE) as spinner:
        try:
            assert spinner.stdout is not None
            spinner.stdout.readline()
            yield
        finally:
            spinner.kill()


def seconds_a_move(agent: Any, env: gym.Env[Any, Any], moves: int) -> float:
    """The same moves each time, from seed 0."""
    agent.reset(seed=0)
    (observation, info), started = env.reset(seed=0), time.perf_counter()
    for _ in range(moves):
        observation, _, terminated, truncated, info = env.step(agent.act(observation, info["action_mask"]))
        if terminated or truncated:
            observation, info = env.reset()
    return (time.perf_counter() - started) / moves


def main(rounds: int = 3) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    torch.set_num_threads(2)
    puzzle, tiles = gym.make("griddojo/Puzzle15-v0"), gym.make("griddojo/LianliankanSmall-v0")
    gomoku = gym.make("griddojo/Gomoku15-v0", opponent="random")
    with tempfile.TemporaryDirectory() as folder:
        MaskablePPO("MlpPolicy", gomoku, n_steps=64, seed=0).save(zipped := Path(folder, "model.zip"))
        exported = export("pretrained:gomoku15", Path(folder, "gomoku15.onnx"))
        for name, env, moves in (
            ("random", puzzle, 10_000),
            ("pretrained:puzzle15,temperature=1", puzzle, 1000),
            ("pretrained:puzzle15,beam=256", puzzle, 100),
            ("pretrained:lianliankan-small", tiles, 300),
            ("pretrained:gomoku15,sims=0", gomoku, 300),
            ("pretrained:gomoku15,sims=400", gomoku, 3),
            (f"{exported},sims=400", gomoku, 3),
            (f"{zipped},trust=true", gomoku, 600),
        ):
            agent, idle, busy = make_agent(name, env), [], []
            seconds_a_move(agent, env, 2)
            for _ in range(rounds):
                idle.append(seconds_a_move(agent, env, moves))
                with one_core_busy():
                    busy.append(seconds_a_move(agent, env, moves))
            before, after = 1000 * statistics.median(idle), 1000 * statistics.median(busy)
            print(f"{Path(name).name:36} idle {before:7.2f} ms a move, busy {after:7.2f}: {after / before:.2f}x")
    assert torch.get_num_threads() == 2


if __name__ == "__main__":
    typer.run(main)
