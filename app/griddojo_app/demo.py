"""`griddojo demo`."""

from pathlib import Path

import griddojo_agents as agents
from griddojo.core.errors import check_int
from griddojo_agents.runtime.folders import claim_folder, numbered
from griddojo_app.output import print_evaluations, print_text

STEPS = 1_000_000  # in place of minutes, so that a seed gives the same run on a slow computer


def run_demo(folder: Path, seed: int) -> None:
    check_int("seed", seed, 0, 2**32 - 1)
    out = claim_folder(numbered(folder / "puzzle8"))
    run = agents.train("Puzzle8-v0", out, overrides={"steps": STEPS, "seed": seed}, progress=True)
    trained = f"{run.absolute()},label=trained"
    shows = (
        ("puzzle", "Puzzle8-v0", 1000, ["random", trained, "astar", "idastar"], [trained, "astar"]),
        ("lianliankan", "LianliankanSmall-v0", 1000, ["random", "greedy", "solver"], ["greedy", "solver"]),
        ("gomoku", "Gomoku15-v0", 100, ["random", "threat:1", "threat:2", "threat:3"], ["threat:3"]),
    )
    videos = []
    for game, env, episodes, compared, filmed in shows:
        results = agents.evaluate(env, compared, episodes=episodes, seed=seed, progress=True)
        print_evaluations(results)
        videos.append(agents.record(env, filmed, folder / f"{game}.mp4", seed=seed, resolution=560, progress=True))
    print_text("\n  ".join([f"The trained agent is {run}. The videos are:", *map(str, videos)]))
    print_text("To play against the engine yourself: griddojo play gomoku")
