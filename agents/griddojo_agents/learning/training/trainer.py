"""Carries a plan out, an iteration at a time, and keeps its run folder up to date."""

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
from griddojo.files.folders import FULL_DISK
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.learning.algorithms.interface import CheckedAlgorithm, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import Optimizer
from griddojo_agents.learning.devices import CPU, find_device, has_bfloat16, seeded
from griddojo_agents.learning.networks.build import build_within_limits, load_weights, save_weights
from griddojo_agents.learning.networks.compiled import CompiledModule
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.playing.loading import trusting_name
from griddojo_agents.learning.stored.runs import ON_TRAINING_STARTS, Row, Run
from griddojo_agents.learning.training.checkpoints import has_started, read_state, remedy, write_state
from griddojo_agents.learning.training.curves import EventLog, save_curve
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.validation import summary
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import Pool

OnMetrics = Callable[[int, dict[str, Any]], object]

_ROWS = 200  # in metrics.csv, besides the validations


class Trainer:
    """A run in memory. Making one checks what only torch can tell, and writes nothing."""

    def __init__(self, plan: Plan) -> None:
        self.recipe, self._validation, self._device = plan.recipe, plan.validation, CPU
        with self._isolated(0) as seed, ExitStack() as stack:
            network = _first_network(plan)
            self._device = find_device(self.recipe.device, network.predict, plan.game)
            stack.enter_context(seeded(seed // 2, self._device))
            has_kernels = isinstance(network.module, CompiledModule)  # which are float32
            network.trains_in_bfloat16 = self.recipe.bfloat16 and has_bfloat16(self._device) and not has_kernels
            optimizer = Optimizer(network.to(self._device), self.recipe, plan.game)
            description = plan.description.model_copy(update={"any_size": network.fits_any_size})
            self.setup = TrainingSetup(self.recipe, plan.task, plan.game, description, network, optimizer)
            self._algorithms = [CheckedAlgorithm(name, self.setup) for name, _ in self.recipe.phases]
            self.provenance = plan.load_agents()
        self.steps, self.seconds, self.cpu_seconds = 0, 0.0, 0.0
        self.rows: list[Row] = []
        self.best: Row | None = None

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
    def is_finished(self) -> bool:
        """Whether all steps of the recipe are done."""
        return self.steps >= self.recipe.total_steps

    def carry_on(
        self, run: Run, pool: Pool, time_limit: float | None, progress: bool, on_metrics: OnMetrics | None = None
    ) -> None:
        """Train to the end or the limit. Ctrl-C, SIGTERM and errors in `on_metrics` wait for a last checkpoint."""
        recipe, title = self.recipe, f"Training on {self.setup.task.id}"
        with ExitStack() as stack:
            stack.enter_context(_explaining_a_full_disk(run))
            signals = stack.enter_context(_held_signals())
            update = stack.enter_context(progress_bar(title, recipe.total_steps, show=progress, keep=True))
            self.save(run)
            events, note = EventLog(run.folder / "tensorboard", self.rows), ""
            started = saved = time.monotonic()
            origin, deadline = started - self.seconds, started + (math.inf if time_limit is None else time_limit)
            cpu_origin = time.process_time() - self.cpu_seconds
            while not (self.is_finished or signals) and time.monotonic() < deadline:
                before, metrics = self.steps, self.advance(pool)
                self.seconds, self.cpu_seconds = time.monotonic() - origin, time.process_time() - cpu_origin
                if metrics is not None:
                    self.rows.append({"steps": self.steps, "seconds": round(self.seconds, 1), **metrics})
                    events.add(self.rows[-1])
                if self.best and self.best["steps"] == self.steps:
                    self._save_weights(run, "best")
                if recipe.keep_every and self.steps // recipe.keep_every > before // recipe.keep_every:
                    self._save_weights(run, self.steps)
                if metrics and "validation/mean_return" in metrics:
                    note = summary(metrics)
                    run.write_metrics(self.rows)
                    save_curve(run)
                if time.monotonic() - saved >= recipe.checkpoint_seconds:
                    self.save(run)
                    saved = time.monotonic()
                update(self.steps, note)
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
        (phase, progress), before, total = self._phase(), self.steps, self.recipe.total_steps

        def has_passed_one_of(parts: int) -> bool:
            return self.steps * parts // total > before * parts // total

        with self._isolated(1 + self.steps) as seed:
            self.setup.network.train()
            steps, metrics = self._algorithms[phase].iterate(seed, progress, pool)
            if not self.setup.network.eval().is_finite():
                raise InputError(f"Training diverged after {before:,} steps. Start again with a lower learning rate.")
            self.steps += steps
            if has_passed_one_of(self.recipe.validation.times):
                metrics |= self._validate()
            elif not has_passed_one_of(_ROWS):
                return None
        return {name: float(f"{value:.6g}") for name, value in metrics.items() if math.isfinite(value)}

    def save(self, run: Run, status: str = "running") -> None:
        """A resume reads the state alone. The other files follow from it, so a kill between two loses nothing."""
        write_state(run, self.recipe, self._get_state())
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
            "learner": self._algorithms[self._phase()[0]].get_state(),
        }

    def _set_state(self, state: dict[str, Any]) -> None:
        self.steps, self.best = max(0, int(state["steps"])), state["best"]
        self.seconds, self.cpu_seconds = float(state["seconds"]), float(state["cpu_seconds"])
        self.rows = [{name: value + 0 for name, value in row.items()} for row in state["rows"]]
        self.provenance = self.provenance.including(Provenance.model_validate(state["provenance"]))
        if ON_TRAINING_STARTS in (self.best or ()) and not self.is_finished:
            self.best = None  # no later validation could be compared with it
        self.setup.network.set_arrays(state["network"])
        self.setup.optimizer.set_state(state["optimizer"])
        with self._isolated(0):
            self._algorithms[self._phase()[0]].set_state(state["learner"])

    def _save_weights(self, run: Run, checkpoint: str | int) -> None:
        facts = {"steps": self.steps, "seed": self.recipe.seed, "provenance": self.provenance}
        description = self.setup.description.model_copy(update=facts)
        save_weights(run.weights_path(checkpoint), self.setup.network, description)

    def _phase(self) -> tuple[int, float]:
        """The phase under way, and the share of it that is done."""
        left = self.steps
        for phase, (_, length) in enumerate(self.recipe.phases):
            if left < length:
                return phase, left / length
            left -= length
        return phase, 1

    def _validate(self) -> Metrics:
        metrics = self._validation.measure(self.setup.policy(), self.provenance)
        if self.best is None or metrics["validation/mean_return"] >= self.best["mean_return"]:
            self.best = {"steps": self.steps, **{name.partition("/")[2]: value for name, value in metrics.items()}}
        return metrics

    @contextmanager
    def _isolated(self, count: int) -> Iterator[int]:
        """Seed the global generators, which SB3 and torch draw from, and put them and the threads back afterwards."""
        seed = int(np.random.SeedSequence([self.recipe.seed, count]).generate_state(1, np.uint64)[0])
        with ExitStack() as stack:
            stack.enter_context(seeded(seed, self._device))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self.recipe.threads or torch.get_num_threads())
            yield seed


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
