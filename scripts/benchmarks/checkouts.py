"""For benchmarks that compare this checkout with another, each in processes of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import typer

ROOT = Path(__file__).parents[2]


def environment_of(checkout: Path) -> dict[str, str]:
    """The variables with which Python imports this checkout's packages."""
    if not (checkout / "agents").is_dir():
        raise typer.BadParameter(f"{checkout} is no checkout of this project.")
    path = os.pathsep.join(str(checkout.resolve() / folder) for folder in ("envs", "agents", "app"))
    return {**os.environ, "PYTHONPATH": path}


def start_worker(checkout: Path, program: str) -> "subprocess.Popen[str]":
    command, pipe = [sys.executable, "-c", program], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment_of(checkout))


def ask(worker: "subprocess.Popen[str]", *request: object) -> tuple[float, list[int]]:
    assert worker.stdin is not None
    assert worker.stdout is not None
    print(json.dumps(request), file=worker.stdin, flush=True)
    seconds, actions = json.loads(worker.stdout.readline())
    return seconds, actions
