"""The wall time that PPO needs to solve every 15-puzzle in at most 75 moves on average, beside another checkout's.

    python scripts/benchmarks/time_to_goal.py --peer-source ../released

Run it on an idle machine. The runs take turns, so each has all cores. A time is from the start of `griddojo train`
to the first validation that meets the goal, where the run is stopped. Those weights then play 1,000 boards that
validation did not use. Each side first makes a tiny run, so that no time includes compiling the kernels.

Without --peer-source, the peer is this checkout's puzzle15-ppo. --peer-python is the peer's interpreter. --out is a new
folder that keeps the runs.
"""

import csv
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import NamedTuple

import typer

from checkouts import ROOT, environment_of
from griddojo_agents import evaluate

MOST_MOVES, NEW_BOARDS = 75, 1000


class Side(NamedTuple):
    python: Path
    source: Path
    recipe: str

    def start(self, folder: Path, *settings: str) -> subprocess.Popen[bytes]:
        """Start a run that keeps the weights of each validation."""
        path = self.source / "configs" / f"{self.recipe}.toml"
        recipe = tomllib.loads(path.read_text("utf-8"))
        settings = (f"keep_every={recipe['steps'] // recipe['validation']['times']}", *settings)
        command = [self.python, "-m", "griddojo_app", "train", path, "--out", folder, "--json"]
        return subprocess.Popen(
            [*map(str, command), *(f"--set={setting}" for setting in settings)],
            env=environment_of(self.source),
            stdout=subprocess.DEVNULL,
        )


def steps_at_goal(folder: Path) -> int | None:
    """The steps of the run's first validation that meets the goal."""
    path = folder / "metrics.csv"
    for row in csv.DictReader(path.read_text("utf-8").splitlines() if path.exists() else []):
        solved, moves = (float(row.get(f"validation/{name}") or 0) for name in ("success_rate", "mean_length"))
        if solved == 1 and moves <= MOST_MOVES:
            return int(row["steps"])
    return None


def time_to_goal(side: Side, seed: int, folder: Path) -> float:
    started = time.perf_counter()
    with side.start(folder, f"seed={seed}") as run:
        try:
            while run.poll() is None and steps_at_goal(folder) is None:
                time.sleep(0.5)
            seconds = time.perf_counter() - started
        finally:
            run.kill()
    if (steps := steps_at_goal(folder)) is None:
        print(f"{side.recipe}, seed {seed}: ended after {seconds:.0f} s, short of the goal", flush=True)
        return float("inf")
    (result,) = evaluate("Puzzle15-v0", f"{folder},checkpoint={steps}", episodes=NEW_BOARDS)
    verdict = "confirmed" if result.success_rate == 1 and result.mean_length <= MOST_MOVES else "not confirmed"
    print(
        f"{side.recipe}, seed {seed}: {seconds:.0f} s, {steps:,} steps; on {NEW_BOARDS:,} new boards "
        f"{result.success_rate:.1%} solved in {result.mean_length:.1f} moves: {verdict}",
        flush=True,
    )
    return seconds


def main(
    recipe: str = "puzzle15-ppo-fast",
    peer_recipe: str = "puzzle15-ppo",
    peer_source: Path = ROOT,
    peer_python: Path = Path(sys.executable),
    seeds: int = 3,
    out: Path | None = None,
) -> None:
    sides = {"ours": Side(Path(sys.executable), ROOT, recipe), "peer": Side(peer_python, peer_source, peer_recipe)}
    times: dict[str, list[float]] = {name: [] for name in sides}
    with tempfile.TemporaryDirectory() as temporary:
        for name, side in sides.items():
            if side.start(Path(temporary, "warm-up", name), "steps=1", "validation.episodes=1").wait():
                raise SystemExit(f"{side.recipe} of {side.source} does not run.")
        for seed in range(seeds):
            for name, side in sides.items():
                times[name].append(time_to_goal(side, seed, Path(out or temporary, name, f"seed-{seed}")))
    ours, peer = map(statistics.mean, times.values())
    print(f"mean: {ours:.0f} s against {peer:.0f} s, which is {ours / peer:.2f} of the peer's time")


if __name__ == "__main__":
    typer.run(main)
