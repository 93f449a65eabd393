"""Measure commands on a computer that has compiled no kernel yet, alone or beside another checkout of this project.

    python scripts/benchmarks/first_run.py [threat:3] [threat:2] [review] [play] --against ../released

Each run has an empty GRIDDOJO_HOME. The checkouts take turns, and the medians are compared. On a busy machine only the
CPU times mean anything. `play` is timed until the rules and the search are compiled. It needs a display.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from checkouts import ROOT, environment_of
from griddojo.core.errors import check_choice

EVALUATE = ["evaluate", "Gomoku15-v0", "--episodes=2"]
COMMANDS = {
    "threat:3": [*EVALUATE, "threat:3"],
    "threat:2": [*EVALUATE, "threat:2"],
    "review": ["review", "game.sgf"],
    "play": ["play", "gomoku", "--opponent=threat:3", "--color=white"],
}
GAME = "(;GM[4]SZ[15];B[hh];W[hi];B[ih];W[ii];B[jh];W[ji];B[kh];W[gh];B[lh])"


def run(checkout: Path, name: str) -> tuple[float, float]:
    """The seconds on the clock, and those of CPU time."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "game.sgf").write_text(GAME, "utf-8")
        command, log = [sys.executable, "-m", "griddojo_app", *COMMANDS[name]], Path(home, "log")
        settings = environment_of(checkout) | {"GRIDDOJO_HOME": home, "NUMBA_CACHE_DIR": "", "SDL_AUDIODRIVER": "dummy"}
        started, before = time.perf_counter(), children_cpu_seconds()
        with log.open("w") as out, subprocess.Popen(command, cwd=home, env=settings, stdout=out, stderr=out) as program:
            is_ready = False
            while name == "play" and not is_ready and program.poll() is None:
                time.sleep(0.1)
                is_ready = all(any(Path(home).rglob(f"{kernel}-*.nbc")) for kernel in ("deepen", "step"))
            if is_ready:
                program.kill()
        if program.returncode and not is_ready:
            raise SystemExit(f"{name} failed in {checkout}:\n{log.read_text('utf-8')}")
        return time.perf_counter() - started, children_cpu_seconds() - before


def children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main(
    commands: Annotated[list[str] | None, typer.Argument()] = None, against: Path | None = None, rounds: int = 3
) -> None:
    checkouts = [tree for tree in (ROOT, against) if tree]
    for name in [check_choice("command", name, COMMANDS) for name in commands or COMMANDS]:
        times = [[run(checkout, name) for checkout in checkouts] for _ in range(rounds)]
        for index, kind in enumerate(("on the clock", "of CPU time")):
            medians = [statistics.median(each[index] for each in column) for column in zip(*times, strict=True)]
            other = f", against {medians[-1]:.1f} s: {medians[0] / medians[-1]:.2f} of it" if against else ""
            print(f"{name}: {medians[0]:.1f} s {kind}{other}", flush=True)


if __name__ == "__main__":
    typer.run(main)
