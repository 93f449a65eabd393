"""Send SIGKILL at random moments of training, a tournament, table building and saving scores. Needs `fork`.

Each trial first runs undisturbed. Then it runs in a child that is killed, and goes on in the same folder in the next
child. After each kill all that was finished must still be there, and at the end the folder must hold what the
undisturbed run's does.
"""

import argparse
import io
import multiprocessing
import random
import signal
import tempfile
import time
from collections.abc import Callable, Hashable
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, NamedTuple

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from griddojo.puzzle import Puzzle
from griddojo_agents import make_agent, tournament, train
from griddojo_agents.baselines.puzzle.databases import load_databases, partition
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.replays import load_replay
from griddojo_agents.runtime.workers.pool import environment
from griddojo_app.storage.folder import Trouble
from griddojo_app.storage.records import Records, Score

RECIPE = {
    "steps": 1536,
    "threads": 1,
    "checkpoint_seconds": 0,
    "keep_every": 256,
    "network.layers": [16, 16],
    "ppo": {"envs": 8, "rollout": 8, "batch": 32},
    "validation": {"times": 1, "episodes": 2},
}
TABLE_SHAPES = ((2, 2), (2, 3), (3, 2), (2, 4), (4, 2), (3, 3), (2, 5), (5, 2))
GAMES, SCORES = 40, 100


class Trial(NamedTuple):
    work: Callable[[Path], object]  # starts in this folder, or goes on
    finished: Callable[[Path], set[Hashable]]  # what must never be lost or done again; raises if any is damaged
    outcome: Callable[[Path], Any]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise SystemExit(f"Failed: {fault}")


def stamps(folder: Path, pattern: str) -> set[Hashable]:
    return {(path.name, path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.glob(pattern)}


def contents(folder: Path, pattern: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def run_training(folder: Path) -> Path:
    return train(resume=folder) if Run(folder).recipe_path.exists() else train("puzzle8-ppo", folder, overrides=RECIPE)


def finished_training(folder: Path) -> set[Hashable]:
    """The rows have their times in them, so one that is trained again is another."""
    for path in folder.glob("checkpoints/[!.]*"):
        make_agent(path, Puzzle(rows=3, cols=3))
    run = Run(folder)
    rows = {tuple(row.items()) for row in run.metrics() if row["steps"] <= run.status()["steps"]}
    return rows | set(contents(folder, "checkpoints/[0-9]*").items())


def training_outcome(folder: Path) -> Any:
    rows = [{**row, "seconds": 0} for row in Run(folder).metrics()]
    events = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("train/value_loss")
    return contents(folder, "checkpoints/*"), rows, [(event.step, event.value) for event in events]


def run_tournament(folder: Path) -> object:
    return tournament(["threat:1", "threat:1,noise=0.2"], size=9, games=GAMES, out=folder)


def finished_games(folder: Path) -> set[Hashable]:
    for path in folder.glob("games/[!.]*"):
        load_replay(path)
    return stamps(folder, "games/[!.]*")


def build_tables(folder: Path) -> None:
    with environment({"GRIDDOJO_HOME": str(folder)}), redirect_stderr(io.StringIO()) as said:
        for shape in TABLE_SHAPES:
            load_databases(*shape, partition(*shape))
    require("griddojo: cannot" not in said.getvalue() and "damaged" not in said.getvalue(), said.getvalue())


def open_records(folder: Path) -> Records:
    def complain(trouble: Trouble) -> None:
        require(False, str(trouble))

    return Records(folder, complain)


def save_scores(folder: Path) -> None:
    """Each score gets a receipt once it is saved."""
    records = open_records(folder)
    for points in range(len(records.leaderboard("trial")), SCORES):
        (folder / f"{records.add_score('player', Score('trial', points))}.receipt").touch()


def saved_scores(folder: Path) -> set[Hashable]:
    keys: set[Hashable] = {entry.id for entry in open_records(folder).leaderboard("trial")}
    require({path.stem for path in folder.glob("*.receipt")} <= keys, "a saved score is lost")
    return keys


TRIALS = {
    "training": Trial(run_training, finished_training, training_outcome),
    "tournament": Trial(run_tournament, finished_games, lambda folder: contents(folder, "*.csv")),
    "tables": Trial(
        build_tables,
        lambda folder: stamps(folder, "cache/tables/[!.]*.bin"),
        lambda folder: contents(folder, "cache/tables/*.bin"),
    ),
    "scores": Trial(
        save_scores, saved_scores, lambda folder: [entry.score for entry in open_records(folder).leaderboard("trial")]
    ),
}


def was_killed(trial: Trial, folder: Path, seconds: float | None) -> bool:
    """Work in a child, which is killed after `seconds` unless it is done by then."""
    child = multiprocessing.get_context("fork").Process(target=trial.work, args=(folder,))
    child.start()
    try:
        child.join(seconds)
    finally:
        child.kill()
        child.join()
    require(child.exitcode in (0, -signal.SIGKILL), f"the run in {folder.name} did not go on")
    return child.exitcode != 0


def run_trial(trial: Trial, kills: int, root: Path) -> str:
    trial.work(root / "warm-up")  # children inherit its imports and kernels, so kills fall on the work itself
    started = time.monotonic()
    was_killed(trial, root / "undisturbed", None)
    seconds, expected = time.monotonic() - started, trial.outcome(root / "undisturbed")
    killed = runs = survivors = 0
    while killed < kills:
        folder, kept, runs = root / f"run-{runs}", set[Hashable](), runs + 1
        while was_killed(trial, folder, random.uniform(0, seconds / 2) if killed < kills else None):
            before, kept, killed = kept, trial.finished(folder), killed + 1
            require(before <= kept, f"kill {killed} lost finished work")
            survivors += bool(kept)
        require(kept <= trial.finished(folder), "finished work was done again")
        require(trial.outcome(folder) == expected, "the outcome differs from the undisturbed run's")
        require(not list(folder.rglob("*.partial*")), "half a file is left")
    return f"{killed} kills in {runs} runs, {survivors} with finished work to keep. Nothing is lost."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=list(TRIALS), help="run this trial alone")
    parser.add_argument("--kills", type=int, default=20, help="for each trial")
    arguments = parser.parse_args()
    for name in arguments.only or TRIALS:
        with tempfile.TemporaryDirectory() as root:
            print(f"{name}:", run_trial(TRIALS[name], arguments.kills, Path(root)), flush=True)


if __name__ == "__main__":
    main()
