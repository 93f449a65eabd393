"""Measure the prover of forced wins in Gomoku. Times are CPU time, and include spelling the win out.

    python scripts/benchmarks/prover.py short FILE... [--against CHECKOUT]
    python scripts/benchmarks/prover.py problems renju_wins.jsonl [--against CHECKOUT]

`scripts/checks/short_wins.py` writes the files for `short`. With `--against`, another checkout of this project has a
process of its own, and the two take turns at each position.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import typer

from checkouts import ROOT, ask, start_worker
from griddojo.files.text import read_text

WORKER = """
import functools, json, sys, time
from griddojo_agents.baselines.gomoku import Prover

@functools.cache
def prover_for(rule):
    prover = Prover(15, rule)
    prover.solve("h8a1i8a15j9o1j10o15", "vct", 60)
    return prover

for rule, position, seconds in map(json.loads, sys.stdin):
    prover = prover_for(rule)
    started = time.process_time()
    moves = prover.solve(position, "vct", seconds).moves
    print(json.dumps([time.process_time() - started, [int(move) for move in moves]]), flush=True)
"""

app = typer.Typer(add_completion=False, help=__doc__)


def read_cases(path: Path) -> list[Any]:
    return [json.loads(line) for line in read_text(path).splitlines()]


def proof_times(positions: list[tuple[str, Any]], against: Path | None, seconds: float) -> Iterator[list[float]]:
    """For each rule and position, each checkout's seconds, which are infinite if it found no win."""
    with ExitStack() as stack:
        trees = filter(None, (ROOT, against))
        workers = [stack.enter_context(start_worker(tree, WORKER)) for tree in trees]
        for rule, position in positions:
            answers = (ask(worker, rule, position, seconds) for worker in workers)
            yield [spent if moves else np.inf for spent, moves in answers]


@app.command()
def short(files: list[Path], against: Path | None = None, seconds: float = 10) -> None:
    """How many of the short wins are proved in 1 s. `seconds` is the limit on the clock."""
    for path in files:
        positions = [(case["rule"], case["moves"]) for case in read_cases(path)]
        columns = np.array(list(proof_times(positions, against, seconds))).T
        for name, times in zip(("this checkout", against), columns, strict=False):
            median, high, most = 1000 * np.quantile(times, [0.5, 0.99, 1], method="higher")
            print(
                f"{path.name}, {name}: {np.sum(times <= 1)} of {len(times)} in 1 s, {np.sum(times <= 0.3)} in 0.3 s; "
                f"median {median:.0f} ms, 99% in {high:.0f} ms, slowest {most:.0f} ms (line {times.argmax() + 1})",
                flush=True,
            )


@app.command()
def problems(file: Path, against: Path | None = None, rounds: int = 3) -> None:
    """Each problem's median time, and the slowest."""
    cases, positions = read_cases(file), []
    for case in cases:
        board = [["O.X".index(symbol) - 1 for symbol in row] for row in case["rows"]]
        positions.append((case["rule"], {"board": board, "to_play": case["attacker"]}))
    times = np.median(np.reshape(list(proof_times(positions * rounds, against, 600)), (rounds, len(cases), -1)), axis=0)
    for name, row in zip([*(case["name"] for case in cases), "the slowest"], [*times, times.max(axis=0)], strict=True):
        other = f", against {row[-1]:.3f} s: {row[-1] / row[0]:.1f} times as fast" if against else ""
        print(f"{name}: {row[0]:.3f} s{other}")


if __name__ == "__main__":
    app()
