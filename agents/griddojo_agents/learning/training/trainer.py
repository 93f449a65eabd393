"""Carries a plan out, an iteration at a time, and keeps its run folder up to date."""

import copy
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

from griddojo import GriddojoError, InputError
from griddojo.core.compiler.progress import compilation
from griddojo.files.folders import FULL_DISK
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.learning.algorithms.interface import CheckedAlgorithm, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import Optimizer
from griddojo_agents.learning.devices import CPU, find_device, has_bfloat16, seeded
from griddojo_agents.learning.networks.build import build_within_limits, load_weights, save_weights
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.playing.loading import trusting_name
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import ON_TRAINING_STARTS, Row, Run
from griddojo_agents.learning.training.checkpoints import has_started, read_state, remedy, write_state
from griddojo_agents.learning.training.curves import EventLog, save_curve
from griddojo_agents.learning.training.diagnosis import GOOD_ENOUGH, diagnosis
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.schedule import Schedule, round_step
from griddojo_agents.learning.training.validation import as_best, summary
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import Pool

OnMetrics = Callable[[int, dict[str, Any]], object]

_ROWS = 200  # in metrics.csv, besides the validations


class Trainer:
    """A run in memory. Making one checks what only torch can tell, and writes nothing."""

    def __init__(self, plan: Plan) -> None:
        self._schedule, self._validation, self._device = Schedule(plan.recipe), plan.validation, CPU
        with self._isolated(0) as seed, ExitStack() as stack:
            network = _first_network(plan)
            self._device = find_device(self.recipe.device, network.predict, plan.game)
            stack.enter_context(seeded(seed // 2, self._device))
            network.trains_in_bfloat16 = self.recipe.bfloat16 and has_bfloat16(self._device)
            optimizer = Optimizer(network.to(self._device), self.recipe, plan.game)
            description = plan.description.model_copy(update={"any_size": network.fits_any_size})
            self.setup = TrainingSetup(self.recipe, plan.task, plan.game, description, network, optimizer)
            self._algorithms = [CheckedAlgorithm(name, self.setup) for name in self.recipe.algorithms]
            self.provenance = plan.load_agents()
        self.steps, self.seconds, self.cpu_seconds = 0, 0.0, 0.0
        self.rows: list[Row] = []
        self.best: Row | None = None
        self._validated: Network | None = None  # in a game of two sides, the network at the last validation
        self._clock = _training_clock()

    @classmethod
    def restored(cls, plan: Plan, run: Run) -> "Trainer":
        """The trainer as it was at the run's last checkpoint, or a new one if there is none."""
        trainer = cls(plan)
        if has_started(run):
            state = read_state(run)
            try:
                trainer._set_state(state)
            except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError):
                trainer.close()
                raise InputError(
                    f"{run.state_path} is damaged, or does not go with recipe.toml. {remedy(run)}"
                ) from None
        return trainer

    @property
    def recipe(self) -> Recipe:
        """With the steps that its minutes have come to, once they are over."""
        return self._schedule.recipe

    @property
    def is_finished(self) -> bool:
        """Whether all steps of the recipe are done."""
        return self._schedule.is_over(self.steps)

    def carry_on(
        self, run: Run, pool: Pool, time_limit: float | None, progress: bool, on_metrics: OnMetrics | None = None
    ) -> None:
        """Train to the end or the limit. Ctrl-C, SIGTERM and errors in `on_metrics` wait for a last checkpoint."""
        recipe, title = self.recipe, f"Training on {self.setup.task.id}"
        with ExitStack() as stack:
            stack.enter_context(_explaining_a_full_disk(run))
            signals = stack.enter_context(_held_signals())
            update = stack.enter_context(progress_bar(title, _ROWS, show=progress, keep=True))
            self.save(run)
            events, note = EventLog(run.folder / "tensorboard", self.rows), ""
            started = saved = time.monotonic()
            origin, deadline = started - self.seconds, started + (math.inf if time_limit is None else time_limit)
            cpu_origin, self._clock = time.process_time() - self.cpu_seconds, _training_clock()
            while not (self.is_finished or signals) and time.monotonic() < deadline:
                before, planned, metrics = self.steps, self.recipe, self.advance(pool)
                self.seconds, self.cpu_seconds = time.monotonic() - origin, time.process_time() - cpu_origin
                if metrics is not None:
                    self.rows.append({"steps": self.steps, "seconds": round(self.seconds, 1), **metrics})
                    events.add(self.rows[-1])
                if self.best and self.best["steps"] == self.steps:
                    self._save_weights(run, "best")
                if kept := round_step(recipe.keep_every, before, self.steps):
                    self._save_weights(run, kept)
                if metrics and "validation/mean_return" in metrics:
                    note = summary(metrics)
                    run.write_metrics(self.rows)
                    save_curve(run)
                has_changed = self.recipe is not planned
                if not self.is_finished and (has_changed or time.monotonic() - saved >= recipe.checkpoint_seconds):
                    self.save(run)
                    saved = time.monotonic()
                update(self._schedule.passed(self.steps, _ROWS), note)
                if on_metrics and metrics is not None:
                    try:
                        on_metrics(self.steps, dict(self.rows[-1]))
                    except BaseException:
                        self.save(run, "stopped")
                        raise
            self.save(run, "stopped")
            save_curve(run)

    def advance(self, pool: Pool) -> Metrics | None:
        """One iteration. Returns its metrics if a row of them is due, with a validation's if that is due too."""
        schedule, before, times = self._schedule, self.steps, self.recipe.validation.times
        (phase, progress), marks = schedule.phase(before), [schedule.passed(before, each) for each in (times, _ROWS)]
        with self._isolated(1 + self.steps) as seed:
            self.setup.network.train()
            steps, metrics = self._algorithms[phase].iterate(seed, progress, pool)
            if not self.setup.network.eval().is_finite():
                raise InputError(f"Training diverged after {before:,} steps. Start again with a lower learning rate.")
            self.steps += steps
            since, self._clock = self._clock, _training_clock()
            # The first iteration also starts the workers, which compile and build their tables.
            schedule.note(before, self.steps, max(0, self._clock - since) if before else 0)
            if schedule.passed(self.steps, times) > marks[0]:
                metrics |= self._validate(pool)
            elif schedule.passed(self.steps, _ROWS) == marks[1]:
                return None
        return {name: float(f"{value:.6g}") for name, value in metrics.items() if math.isfinite(value)}

    def save(self, run: Run, status: str = "running") -> None:
        """A resume reads the state alone. The other files follow from it, so a kill between two loses nothing."""
        write_state(run, self.recipe, self._get_state())
        if self.recipe is not self.setup.recipe:  # the clock has decided its steps
            run.write_recipe(self.recipe)
        self._save_weights(run, "latest")
        run.write_metrics(self.rows)
        run.write_status(
            env=self.setup.task.id,
            algorithm=self.recipe.algorithm,
            seed=self.recipe.seed,
            status="finished" if self.is_finished else status,
            steps=self.steps,
            seconds=round(self.seconds, 1),
            cpu_seconds=round(self.cpu_seconds, 1),
            best=self.best,
            diagnosis=self._diagnosis() if self.is_finished else None,
        )

    def close(self) -> None:
        """Close the algorithms' boards and agents."""
        for algorithm in self._algorithms:
            algorithm.close()

    def _get_state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "seconds": self.seconds,
            "cpu_seconds": self.cpu_seconds,
            "rows": self.rows,
            "best": self.best,
            "provenance": self.provenance.packed(),
            "network": self.setup.network.get_arrays(),
            "optimizer": self.setup.optimizer.get_state(),
            "learner": self._algorithms[self._schedule.phase(self.steps)[0]].get_state(),
            "schedule": self._schedule.get_state(),
            "validated": self._validated and self._validated.get_arrays(),
        }

    def _set_state(self, state: dict[str, Any]) -> None:
        self.steps, self.best = max(0, int(state["steps"])), state["best"]
        self._schedule.set_state(state["schedule"], self.steps)
        self.seconds, self.cpu_seconds = float(state["seconds"]), float(state["cpu_seconds"])
        self.rows = [{name: value + 0 for name, value in row.items()} for row in state["rows"]]
        self.provenance = self.provenance.including(Provenance.model_validate(state["provenance"]))
        if ON_TRAINING_STARTS in (self.best or ()) and not self.is_finished:
            self.best = None  # no later validation could be compared with it
        self.setup.network.set_arrays(state["network"])
        if state.get("validated"):
            self._validated = copy.deepcopy(self.setup.network)
            self._validated.set_arrays(state["validated"])
        self.setup.optimizer.set_state(state["optimizer"])
        with self._isolated(0):
            self._algorithms[self._schedule.phase(self.steps)[0]].set_state(state["learner"])

    def _save_weights(self, run: Run, checkpoint: str | int) -> None:
        facts = {"steps": self.steps, "seed": self.recipe.seed, "provenance": self.provenance}
        description = self.setup.description.model_copy(update=facts)
        save_weights(run.weights_path(checkpoint), self.setup.network, description)

    def _validate(self, pool: Pool) -> Metrics:
        setup, last = self.setup, next((row for row in reversed(self.rows) if "validation/mean_return" in row), {})
        earlier = None if self._validated is None else setup.policy_for(pool, self._validated)
        metrics = self._validation.measure(setup.policy_for(pool), self.provenance, pool, last, earlier)
        if self.best is None or metrics["validation/mean_return"] >= self.best["mean_return"]:
            self.best = as_best(self.steps, metrics)
        self._validated = copy.deepcopy(setup.network) if setup.game.two_sided else None
        return metrics

    def _diagnosis(self) -> str | None:
        if self.best is None or self.best["success_rate"] >= GOOD_ENOUGH:
            return None
        return diagnosis(self.recipe, self.rows, *self._validation.beside_random(self.best, self.provenance))

    @contextmanager
    def _isolated(self, count: int) -> Iterator[int]:
        """Seed the global generators, which SB3 and torch draw from, and put them and the threads back afterwards."""
        seed = int(np.random.SeedSequence([self.recipe.seed, count]).generate_state(1, np.uint64)[0])
        with ExitStack() as stack:
            stack.enter_context(seeded(seed, self._device))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self.recipe.threads or torch.get_num_threads())
            yield seed


def _training_clock() -> float:
    return time.monotonic() - compilation.seconds


def _first_network(plan: Plan) -> Network:
    if plan.first_weights is None:
        return build_within_limits(plan.recipe.network, plan.game)
    with trusting_name(parse_name(plan.recipe.start_from)):
        return load_weights(plan.first_weights, plan.game)[0]


@contextmanager
def _explaining_a_full_disk(run: Run) -> Iterator[None]:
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
