"""Measure the solvers. GRIDDOJO_REFERENCE_DATA must name the folder of reference cases.

    python scripts/manual/solver_results.py          # all three games
    python scripts/manual/solver_results.py gomoku

Times are the searches' own, on one core, after tables and kernels are loaded. Every answer that has a known
value is checked against it.
"""

import json
import os
import re
import sys
from collections import Counter
from pathlib import Path
from statistics import mean, median
from typing import Any

import gymnasium as gym

from griddojo.files.text import read_text
from griddojo.puzzle import Puzzle, read_boards
from griddojo_agents import evaluate, make_agent, solve_lianliankan
from griddojo_agents.baselines.gomoku import Prover

PUZZLE_RUNS = (
    ("idastar", "korf100"),
    ("astar", "korf100"),
    ("astar:weight=2", "korf100"),
    ("idastar:tables=7-8", "korf100"),
    ("idastar:tables=7-8", "deepcubea500"),
    ("idastar:tables=7-8", "hardest17"),
    ("quick", "korf_felner50"),
)


def timing(results: list[Any]) -> str:
    times = [1000 * result.seconds for result in results]
    return (
        f"total {sum(times) / 1000:.2f} s, mean {mean(times):.2f}, median {median(times):.2f}, max {max(times):.0f} ms"
    )


def puzzles(folder: Path) -> None:
    for name, file in PUZZLE_RUNS:
        boards, text = read_boards(path := folder / f"{file}.txt"), read_text(path)
        solver: Any = make_agent(name, Puzzle(rows=len(boards[0]), cols=len(boards[0])))
        results = [solver.solve(board) for board in boards]
        ratios = [len(r.moves) / int(n) for r, n in zip(results, re.findall(r", optimal (\d+)", text), strict=True)]
        quality = f"{ratios.count(1)} of {len(boards)} optimal, {mean(ratios):.3f} times optimal"
        print(
            f"{name} on {file}: {quality}, {mean(r.nodes for r in results):,.0f} nodes; {timing(results)}", flush=True
        )


def gomoku(folder: Path) -> None:
    prover, lines = Prover(15, "freestyle"), read_text(folder / "vcf_freestyle.jsonl").splitlines()
    positions = [json.loads(line) for line in lines]
    results = [prover.solve(case["position"], "vcf", 10) for case in positions]
    right = sum(r.status == ("solved" if c["vcf"] else "unsolvable") for r, c in zip(results, positions, strict=True))
    print(f"VCF: {right} of {len(results)} right; {timing(results)}", flush=True)


def lianliankan() -> None:
    for solvable in (True, False):
        boards = gym.make_vec("griddojo/LianliankanHard-v0", 1000, solvable=solvable, observation="board").reset(
            seed=0
        )[0]
        results = [solve_lianliankan(board, border=True, gravity="down") for board in boards]
        print(f"Hard, {solvable=}: {dict(Counter(r.status for r in results))}; {timing(results)}", flush=True)
    for env in ("Lianliankan-v0", "LianliankanSmall-v0", "LianliankanHard-v0"):
        scores = evaluate(env, ["random", "greedy", "solver", *(["rollout"] if "Small" in env else [])], episodes=1000)
        print(f"{env}:", ", ".join(f"{score.agent} {score.success_rate:.1%}" for score in scores), flush=True)


if __name__ == "__main__":
    reference = os.environ.get("GRIDDOJO_REFERENCE_DATA", "")
    parts = {
        "puzzle": lambda: puzzles(Path(reference, "puzzle")),
        "gomoku": lambda: gomoku(Path(reference, "gomoku")),
        "lianliankan": lianliankan,
    }
    if not reference or not parts.keys() >= set(sys.argv[1:]):
        raise SystemExit(__doc__)
    for game in sys.argv[1:] or parts:
        parts[game]()
