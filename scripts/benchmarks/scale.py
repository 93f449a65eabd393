"""Measure what ten times the boards, episodes and frames cost, and what more threads gain.

    python scripts/benchmarks/scale.py

It needs two idle cores for about three minutes. The two sides of each ratio take turns, and medians count.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import typer

from griddojo_agents import evaluate, make_agent, record

USUAL_BOARDS, MANY_BOARDS, STEPS = 1024, 131_072, 20
BATCHES: dict[str, tuple[str, dict[str, Any]]] = {
    "Puzzle15": ("Puzzle15-v0", {}),
    "Gomoku15, no opponent": ("Gomoku15-v0", {"opponent": None}),
    "Gomoku15, threat:1": ("Gomoku15-v0", {}),
    "Lianliankan": ("Lianliankan-v0", {}),
}

Timer = Callable[[], float]


def stepping(title: str, boards: int, threads: int = 1) -> Timer:
    """Only the time inside `step` counts."""
    name, options = BATCHES[title]
    env: Any = gym.make_vec(f"griddojo/{name}", boards, observation="board", num_threads=threads, **options)
    agent: Any = make_agent("random", env, seed=0)
    observations, info = env.reset(seed=0)

    def run() -> float:
        nonlocal observations, info
        seconds = 0.0
        for _ in range(STEPS):
            actions = agent.act_batch(observations, info["action_mask"])
            started = time.perf_counter()
            observations, *_, info = env.step(actions)
            seconds += time.perf_counter() - started
        return seconds

    return run


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ratio(timers: Iterable[Timer], rounds: int) -> str:
    """The second's time over the first's."""
    first, second = timers
    first(), second()  # loads the kernels, and keeps two batches at the same stage of their games
    return f"{statistics.median(second() / first() for _ in range(rounds)):.2f}x"


def rows(folder: Path) -> Iterator[tuple[str, str]]:
    for title in BATCHES:
        yield f"{title}: ten times the boards", ratio((stepping(title, n * USUAL_BOARDS) for n in (1, 10)), 21)
    plays = (partial(evaluate, "LianliankanHard-v0", "greedy", episodes=n) for n in (1000, 10_000))
    yield "evaluation: ten times the episodes", ratio((partial(timed, play) for play in plays), 1)
    films = (partial(record, "Puzzle15-v0", "random", folder / "a.mp4", env_args={"max_steps": n}) for n in (50, 500))
    yield "video: ten times the moves", ratio((partial(timed, film) for film in films), 1)
    for title in BATCHES:
        yield f"{title}: the speed of two threads", ratio((stepping(title, MANY_BOARDS, n) for n in (2, 1)), 7)


def main() -> None:
    print("| what | ratio |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for what, measured in rows(Path(folder)):
            print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
