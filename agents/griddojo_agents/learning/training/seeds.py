"""Carries several runs on: at once, one to a worker, or in turns."""

import functools
import math
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from griddojo.files.folders import atomic_path, newest_copy
from griddojo_agents.learning.stored.recipe_paths import Place
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.trainer import OnMetrics, Trainer
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import Pool
from griddojo_agents.runtime.workers.pool import InProcess

Files = dict[str, bytes]

_SHORTEST_SEGMENT = 20  # seconds; starting one takes about one


class _Segment(NamedTuple):
    """Some seconds of one run. Its files travel both ways, so a worker needs no shared disk."""

    files: Files
    seconds: float
    place: Place


def train_side_by_side(
    runs: list[Run], pool: Pool, in_turns: bool, time_limit: float | None, progress: bool, on_metrics: OnMetrics | None
) -> None:
    """`on_metrics` is called in this process, with a run's new rows each time that a worker hands the run back.

    Runs that go `in_turns` stay in this process, and each has the whole pool for its episodes.
    """
    outer, inner = (InProcess(), pool) if in_turns else (pool, InProcess())
    recipes = {run: run.recipe() for run in runs}
    deadline = time.monotonic() + (math.inf if time_limit is None else time_limit)

    def segment(run: Run) -> _Segment:
        seconds = min(max(recipes[run].checkpoint_seconds, _SHORTEST_SEGMENT), deadline - time.monotonic())
        return _Segment(
            {path.name: newest_copy(path).read_bytes() for path in (run.recipe_path, run.state_path)},
            seconds,
            run.place,
        )

    with ExitStack() as stack:
        update = stack.enter_context(progress_bar(f"Training {len(runs)} runs", len(runs), show=progress, keep=True))
        while time.monotonic() < deadline and (left := [run for run in runs if run.status()["status"] != "finished"]):
            for index, files in outer.map(functools.partial(_work, inner), map(segment, left)):
                run, known = left[index], len(left[index].metrics())
                _unpack(files, run)
                if on_metrics:
                    for row in run.metrics()[known:]:
                        on_metrics(steps := int(row["steps"]), {**row, "steps": steps, "run": str(run.folder)})
                update(sum(_share_done(run.status(), recipes[run]) for run in runs))


def _share_done(status: dict[str, Any], recipe: Recipe) -> float:
    share = status["seconds"] / (60 * recipe.minutes) if recipe.minutes else status["steps"] / recipe.total_steps
    return 1 if status["status"] == "finished" else min(0.99, share)


def _work(pool: Pool, segment: _Segment) -> Files:
    with tempfile.TemporaryDirectory() as name:
        run = Run(Path(name), segment.place)
        _unpack(segment.files, run)
        with closing(Trainer.restored(Plan(run.recipe(), fresh=False), run)) as trainer:
            trainer.carry_on(run, pool, segment.seconds, progress=False)
        files = (path for path in run.folder.rglob("*") if path.is_file())
        return {path.relative_to(run.folder).as_posix(): path.read_bytes() for path in files}


def _unpack(files: Files, run: Run) -> None:
    """The state goes after the weights that it speaks of, and the status last."""
    for earlier in run.folder.glob("tensorboard/*.griddojo"):
        with suppress(PermissionError):  # on Windows, while TensorBoard reads it
            earlier.unlink()
    for name in sorted(
        files, key=lambda name: (name == "run.json", name == "recipe.toml", name == run.state_path.name)
    ):
        with atomic_path(run.folder / name) as partial:
            partial.write_bytes(files[name])
