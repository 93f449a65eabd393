"""Measure evaluation, tournaments and video, and check the Elo intervals by simulation.

    python scripts/benchmarks/evaluation.py [evaluate] [tournament] [video] [memory] [elo]

It needs two idle cores for about five minutes. The times of commands include starting Python.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from typing import Annotated, NamedTuple

import av
import numpy as np
import typer

from griddojo.core.errors import check_choice
from griddojo_agents.tournaments.elo import PairResults, rate

TOURNAMENT_SECONDS = 70
TRIALS = 1000


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def griddojo(command: str) -> Cost:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([sys.executable, "-m", "griddojo_app", *command.split()], stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return Cost(time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def length_of(video: str) -> tuple[int, float]:
    with av.open(video) as container:
        return container.streams.video[0].frames, (container.duration or 0) / av.time_base


def evaluate() -> Iterator[tuple[str, str]]:
    griddojo("evaluate Lianliankan-v0 greedy --episodes 1")
    cost = griddojo("evaluate Lianliankan-v0 greedy --episodes 10000")
    yield "`greedy` on 10,000 episodes of `Lianliankan-v0`, one process", f"{cost.seconds:.1f} s"


def tournament() -> Iterator[tuple[str, str]]:
    command = "tournament threat:3 threat:4 threat:5 --games"
    idle = min(griddojo("tournament threat:2 threat:3 --games 2").seconds for _ in range(2))
    games = 2 * round(5 * TOURNAMENT_SECONDS / (griddojo(f"{command} 10").seconds - idle))
    one, two = (griddojo(f"{command} {games} --workers {workers}").seconds for workers in (1, 2))
    yield f"`{command} {games}`", f"{one:.0f} s with one worker, {two:.0f} s with two: {one / two:.2f}x"


def video() -> Iterator[tuple[str, str]]:
    griddojo("record Gomoku15-v0 threat:3 --env-arg opponent=threat:3 --out game.json")
    cost, (_, seconds) = griddojo("record --replay game.json --out game.mp4"), length_of("game.mp4")
    yield f"a Gomoku game as {seconds:.0f} s of MP4, 640 pixels at 25 frames a second", f"{cost.seconds:.1f} s"


def memory() -> Iterator[tuple[str, str]]:
    for steps in (5, 240, 2500):  # the first compiles the kernels
        cost = griddojo(f"record Puzzle15-v0 random --env-arg max_steps={steps} --out long.mp4")
        if steps > 5:
            yield f"a video of {length_of('long.mp4')[0]:,} frames", f"{cost.megabytes:.0f} MB, {cost.seconds:.0f} s"


def elo() -> Iterator[tuple[str, str]]:
    fields = {
        "4 players over 450 Elo, 20 games a pair": ([0, 100, 250, 450], 20, 0, 0),
        "the same with 200 games a pair": ([0, 100, 250, 450], 200, 0, 0),
        "the same with 40 games a pair, many draws and lopsided openings": ([0, 100, 250, 450], 40, 0.6, 0.7),
        "5 players 400 Elo apart, 20 games a pair": ([0, 400, 800, 1200, 1600], 20, 0, 0),
    }
    for name, field in fields.items():
        yield f"true ratings inside their intervals: {name}", f"{coverage(*field):.1%}"


def coverage(elos: list[int], games: int, draws: float, bias: float) -> float:
    """An opening moves one game's expected points up, and its twin's as far down. Draws leave them unchanged."""
    rng, truth, inside = np.random.default_rng(0), np.array(elos), []
    first, second = np.repeat(list(itertools.combinations(range(len(elos)), 2)), games // 2, axis=0).T
    even = 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400))
    for _ in range(TRIALS):
        expected = even + np.outer([1, -1], bias * rng.random(len(even)) * np.minimum(even, 1 - even))
        drawn, luck = draws * np.minimum(expected, 1 - expected), rng.random(expected.shape)
        points = ((luck < expected - drawn) / 2 + (luck < expected + drawn) / 2).sum(axis=0)
        _, low, high = rate(PairResults(first, second, np.full(len(even), 2), points), 0).T
        inside.append(((low <= truth) & (truth <= high))[1:])
    return float(np.mean(inside))


PARTS: dict[str, Callable[[], Iterator[tuple[str, str]]]] = {
    part.__name__: part for part in (evaluate, tournament, video, memory, elo)
}


def main(parts: Annotated[list[str] | None, typer.Argument(help="All by default.")] = None) -> None:
    chosen = [PARTS[check_choice("part", part, PARTS)] for part in parts or PARTS]
    print("| what | measured |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for what, measured in itertools.chain.from_iterable(part() for part in chosen):
            print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
