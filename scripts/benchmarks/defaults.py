"""How strong `griddojo train ENV` makes an agent in so many minutes, with no other option.

    python scripts/benchmarks/defaults.py runs/defaults puzzle-4x4 gomoku-15 --minutes 3

Run it on an idle machine. Without names it takes every task. Runs and results are kept in the folder, so the same
command goes on after a stop. Gomoku on 15x15 starts from the balanced openings in GRIDDOJO_REFERENCE_DATA, if that is
set, and otherwise from four random stones.
"""

import os
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from griddojo_agents import evaluate, train
from griddojo_agents.learning.stored.runs import Run


class Sample(NamedTuple):
    env: str
    arguments: dict[str, Any]
    rival: str  # the opponent, or the baseline that plays the same boards
    episodes: int


SAMPLES = {
    "gomoku-15": Sample("Gomoku15-v0", {}, "threat:4", 120),
    "renju-15": Sample("Gomoku15-v0", {"rule": "renju"}, "threat:3", 40),
    "gomoku-19": Sample("Gomoku15-v0", {"size": 19}, "threat:3", 40),
    "gomoku-8": Sample("Gomoku9-v0", {"size": 8}, "threat:2", 20),
    "four-6": Sample("Gomoku9-v0", {"size": 6, "n_in_row": 4}, "threat:2", 20),
    **{
        f"puzzle-{rows}x{cols}": Sample("Puzzle15-v0", {"rows": rows, "cols": cols}, "quick", 20)
        for rows, cols in ((3, 4), (4, 4), (4, 5), (5, 5))
    },
    "tiles-small": Sample("LianliankanSmall-v0", {}, "greedy", 1000),
    "tiles-hard": Sample("LianliankanHard-v0", {}, "greedy", 1000),
    "tiles-left": Sample(
        "LianliankanSmall-v0", {"rows": 6, "cols": 10, "kinds": 15, "gravity": "left"}, "greedy", 1000
    ),
}


def measure(name: str, run: Path, out: Path) -> str:
    (env, arguments, rival, episodes), reference = SAMPLES[name], os.environ.get("GRIDDOJO_REFERENCE_DATA")
    if env.startswith("Gomoku"):
        starts: dict[str, Any] = {"episodes": episodes}
        if name == "gomoku-15" and reference:
            starts = {"openings": Path(reference, "gomoku", "openings", "balanced60_freestyle15.txt")}
        (ours,) = evaluate(env, run, env_args=arguments | {"opponent": rival}, out=out, workers=2, **starts)
        return f"{ours.score:.1%} against {rival}, at {ours.seconds_per_move:.3f} s a move"
    ours, theirs = evaluate(env, [run, rival], env_args=arguments, episodes=episodes, out=out, workers=2)
    if env.startswith("Puzzle"):
        return (
            f"{ours.success_rate:.0%} solved, at {ours.mean_length / theirs.mean_length:.3f} times {rival}, "
            f"in {ours.seconds_per_move * ours.mean_length:.2f} s a board"
        )
    way = (ours.success_rate - theirs.success_rate) / (1 - theirs.success_rate)
    return f"{ours.success_rate:.1%} cleared, {way:.0%} of the way from {rival}'s {theirs.success_rate:.1%} to all"


def main(
    folder: Path,
    names: Annotated[list[str] | None, typer.Argument(help=", ".join(SAMPLES))] = None,
    minutes: float = 3,
    seeds: int = 3,
) -> None:
    for name in names or SAMPLES:
        for seed in range(seeds):
            run = folder / f"{name}-{minutes:g}-minutes-{seed}"
            if run.exists():
                train(resume=run)
            else:
                overrides = {"env_args": SAMPLES[name].arguments, "seed": seed}
                train(SAMPLES[name].env, run, minutes=minutes, overrides=overrides)
            result = measure(name, run, folder / "results" / run.name)
            print(
                f"{name}, seed {seed}, {minutes:g} minutes, {Run(run).status()['steps']:,} steps: {result}", flush=True
            )


if __name__ == "__main__":
    typer.run(main)
