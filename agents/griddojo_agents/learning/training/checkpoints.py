"""Keeps a trainer going, and its run folder up to date."""

import math
import signal
import threading
import time
import tomllib
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from griddojo import GriddojoError, InputError
from griddojo.files.folders import FULL_DISK, newest_copy
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.learning.stored.recipes import Recipe, load_recipe
from griddojo_agents.learning.stored.runs import STATE_VERSION, Row, Run
from griddojo_agents.learning.stored.weights import save_weights
from griddojo_agents.learning.training.curves import SCORE, save_curve
from griddojo_agents.learning.training.events import EventLog
from griddojo_agents.learning.training.lineage import of_folder
from griddojo_agents.learning.training.trainer import Trainer
from griddojo_agents.runtime.documents import write_text
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import Pool

OnMetrics = Callable[[int, dict[str, Any]], object]

_KIND = "a run's state"
_MEASURED_BY = ("env.", "env_args.", "validation.opponents.", "validation.beam.")


def restore(run: Run, recipe: Recipe, trust: bool) -> Trainer:
    """The trainer as it was at the last checkpoint."""
    if not run.state_path.exists() and not run.weights_path("latest").exists():
        return Trainer(recipe, fresh=True, trust=trust)
    remedy = f"A new run can start from its weights, with --set start_from={run.folder}"
    try:
        state = read_archive(newest_copy(run.state_path), _KIND, STATE_VERSION)
    except InputError as error:
        raise InputError(f"{error} {remedy}") from None
    _check_edits(run, state, remedy)
    if "provenance" not in state:
        state["provenance"] = of_folder(run.folder)
    trainer = Trainer(recipe, fresh=False, trust=trust)
    try:
        trainer.set_state(state)
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError):
        trainer.close()
        raise InputError(f"{run.state_path} is damaged, or does not go with recipe.toml. {remedy}") from None
    return trainer


def _check_edits(run: Run, state: dict[str, Any], remedy: str) -> None:
    """A state holds the recipe that it was trained with. Of one that lacks it, run.json tells a few keys."""
    now = _dotted(tomllib.loads(load_recipe(run.recipe_path, trust=True).as_toml()))
    try:
        before = _dotted(tomllib.loads(Recipe.model_validate(tomllib.loads(state["recipe"])).as_toml()))
    except (KeyError, TypeError, ValueError):
        before = now | {key: value for key, value in run.status().items() if key in ("algorithm", "seed")}
    if edits := [key for key in before | now if before.get(key) != now.get(key)]:
        changes = "; ".join(f"{key} was {before.get(key)!r}, and is {now.get(key)!r}" for key in edits)
        note = f"{run.recipe_path} has been edited since the last checkpoint: {changes}."
        if any(f"{key}.".startswith(_MEASURED_BY) for key in edits):
            raise InputError(
                f"{note} The run's curve and its best checkpoint would mix two measures, so change that back. {remedy}"
            )
        note += " The run goes on with that."
        if isinstance(state.get("recipe"), str) and type(state.get("steps")) is int:
            kept = write_text(run.folder / f"recipe-until-{state['steps']}.toml", state["recipe"])
            note += f" The recipe that it had so far is kept as {kept.name}."
        warnings.warn(note, stacklevel=2)


def _dotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in table.items():
        found |= _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return found


def save(trainer: Trainer, run: Run, status: str = "running") -> None:
    """The state file alone is what a resume reads. The others follow from it, so a kill between two loses nothing."""
    write_archive(run.state_path, _KIND, STATE_VERSION, {**trainer.get_state(), "recipe": trainer.recipe.as_toml()})
    _save_weights(trainer, run, "latest")
    run.write_metrics(trainer.rows)
    run.write_status(
        env=trainer.setup.task.id,
        algorithm=trainer.recipe.algorithm,
        seed=trainer.recipe.seed,
        status="finished" if trainer.is_finished else status,
        steps=trainer.steps,
        seconds=round(trainer.seconds, 1),
        cpu_seconds=round(trainer.cpu_seconds, 1),
        best=trainer.best,
    )


def carry_on(
    trainer: Trainer,
    run: Run,
    pool: Pool,
    time_limit: float | None,
    progress: bool,
    on_metrics: OnMetrics | None = None,
) -> None:
    """Train to the end or the limit. Ctrl-C, SIGTERM and errors in `on_metrics` wait for a last checkpoint."""
    recipe, title = trainer.recipe, f"Training on {trainer.setup.task.id}"
    with ExitStack() as stack:
        stack.enter_context(explaining_a_full_disk(run))
        signals = stack.enter_context(_held_signals())
        update = stack.enter_context(progress_bar(title, recipe.total_steps, show=progress, keep=True))
        save(trainer, run)
        events, note = EventLog(run.folder / "tensorboard", trainer.rows), ""
        started = saved = time.monotonic()
        origin, deadline = started - trainer.seconds, started + (math.inf if time_limit is None else time_limit)
        cpu_origin = time.process_time() - trainer.cpu_seconds
        while not (trainer.is_finished or signals) and time.monotonic() < deadline:
            before, metrics = trainer.steps, trainer.advance(pool)
            trainer.seconds, trainer.cpu_seconds = time.monotonic() - origin, time.process_time() - cpu_origin
            if metrics is not None:
                trainer.rows.append({"steps": trainer.steps, "seconds": round(trainer.seconds, 1), **metrics})
                events.add(trainer.rows[-1])
            if trainer.best and trainer.best["steps"] == trainer.steps:
                _save_weights(trainer, run, "best")
            if recipe.keep_every and trainer.steps // recipe.keep_every > before // recipe.keep_every:
                _save_weights(trainer, run, trainer.steps)
            if metrics and "validation/mean_return" in metrics:
                note = _summary(metrics)
                run.write_metrics(trainer.rows)
                save_curve(run)
            if time.monotonic() - saved >= recipe.checkpoint_seconds:
                save(trainer, run)
                saved = time.monotonic()
            update(trainer.steps, note)
            if on_metrics and metrics is not None:
                try:
                    on_metrics(trainer.steps, dict(trainer.rows[-1]))
                except BaseException:
                    save(trainer, run, "stopped")
                    raise
        save(trainer, run, "stopped")
        save_curve(run)


def _save_weights(trainer: Trainer, run: Run, checkpoint: str | int) -> None:
    description = trainer.setup.description.model_copy(
        update={"steps": trainer.steps, "provenance": trainer.provenance}
    )
    save_weights(run.weights_path(checkpoint), trainer.setup.network, description)


def _summary(row: Row) -> str:
    scores = [f"{value:.0%} against {name.removeprefix(SCORE)}" for name, value in row.items() if SCORE in name]
    return (
        ", ".join(scores) or f"success {row['validation/success_rate']:.0%}, length {row['validation/mean_length']:.1f}"
    )


@contextmanager
def explaining_a_full_disk(run: Run) -> Iterator[None]:
    """In the block, a full disk gives a message that says how to go on with this run."""
    try:
        yield
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
        raise GriddojoError(
            f"Cannot write to {run.folder}: {error.strerror}. The last checkpoint is whole. "
            f'Make room, and go on with: griddojo train --resume "{run.folder}"'
        ) from error


@contextmanager
def _held_signals() -> Iterator[list[int]]:
    """Collects the first Ctrl-C or SIGTERM, and delivers it after the block. A second one is delivered at once."""
    held: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {n: signal.getsignal(n) for n in numbers if signal.getsignal(n) not in (None, signal.SIG_IGN)}

    def release() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def hold(number: int, _: object) -> None:
        held.append(number)
        release()

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield held
    finally:
        release()
    if held:
        signal.raise_signal(held[0])
