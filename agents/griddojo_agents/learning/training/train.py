"""`train`: from a recipe to a run folder, or on from where a run stopped."""

import logging
import multiprocessing
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.compiler.threads import usable_cores
from griddojo.core.errors import check_int, check_number
from griddojo.files.paths import user_path
from griddojo.files.terminal import printable
from griddojo_agents.agent.names import parse_name
from griddojo_agents.learning.kinds import ALGORITHMS
from griddojo_agents.learning.stored.recipes import Recipe, load_recipe
from griddojo_agents.learning.stored.runs import Run, being_made, check_made, check_unused
from griddojo_agents.learning.training.checkpoints import check_edits, has_started, keep_recipe, read_state, remedy
from griddojo_agents.learning.training.defaults import fitted_recipe
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.sweeps import Sweep, run_folders, write_results
from griddojo_agents.runtime.folders import LOCK, claim_folder, numbered
from griddojo_agents.runtime.notebook import IN_NOTEBOOK, ShownPath
from griddojo_agents.runtime.trust import trusting
from griddojo_agents.runtime.workers import open_pool

MAX_RUNS = 1000

_BRIEF_MINUTES, _BRIEF_STEPS = 0.05, 2000  # such a run is over before a worker would have started
_NICENESS = 3  # of workers, two of which then weigh as much as the learner. It is the one that they would wait for
_log = logging.getLogger("griddojo")
_CHANGEABLE = (
    "steps",
    "minutes",
    "device",
    "threads",
    "bfloat16",
    "checkpoint_seconds",
    "keep_every",
    "validation.times",
)


def train(
    recipe: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    overrides: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    sweep: Mapping[str, Any] | None = None,
    on_metrics: Callable[[int, dict[str, Any]], object] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float | None = None,
    trust: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Path:
    """Train on an env's id or from a recipe, or `resume` a run. Returns the run folder, which is the agent's name.

    What is not given is fitted to the task. `minutes` replaces a recipe's steps, is 5 if there are none, and adds to
    a resumed run. A run that has not learned says so, through `logging` and in its `run.json`.

    `out` must be new or empty, and defaults to a new folder in `runs/`. `overrides` has dotted recipe keys.
    With `seeds`, the folder holds that many runs. `sweep` maps dotted keys to lists of values: the folder then holds
    a run, or `seeds` runs, for each combination, with their table in `sweep.csv` and their plot in `sweep.png`.

    `workers` or a `ray` cluster share out those runs, or in a single run the episodes of ours other than PPO.
    By default, a recipe with a `lag` has as many workers as it can keep busy on this machine's cores.
    After `time_limit` seconds, training stops at a checkpoint. `trust` lets the recipe's file name programs.

    `on_metrics(step, metrics)` is called with each row of `metrics.csv`. If there are several runs, `metrics["run"]`
    is the folder of the row's own. An exception from it stops training, at a checkpoint that can be resumed.
    """
    if (recipe is None) == (resume is None):
        raise InputError("Give an env, such as Gomoku9-v0, or a recipe, or else a run folder to resume.")
    if resume is not None and any(given is not None for given in (out, seeds, sweep)):
        raise InputError("A resumed run stays in its folder, with its seeds. Leave --out, --seeds and --sweep out.")
    if on_metrics is not None and not callable(on_metrics):
        raise InputError(f"on_metrics is called as on_metrics(step, metrics), which {on_metrics!r} cannot be.")
    time_limit = None if time_limit is None else check_number("time_limit", time_limit, 0)
    overrides = {**(overrides or {}), **({} if minutes is None else {"minutes": minutes})}
    with ExitStack() as stack:
        stack.enter_context(trusting(trust))
        if recipe is not None:
            swept = None if sweep is None else Sweep.of(sweep)
            variants = _variants(recipe, overrides, swept, seeds)
            if out is not None:
                _check_free(user_path(out), recipe)
            planned = {name: Plan(each) for name, each in variants.items()}
        else:
            check_made(folder := user_path(str(resume)))
            swept, plans = Sweep.read(folder), _resumed(folder, overrides, stack)
        in_turns = workers is None and ray is None
        if workers is None:
            workers = min(map(_busy_workers, (plans if recipe is None else planned).values())) if in_turns else 1
        pool = stack.enter_context(open_pool(workers, ray, niceness=_NICENESS))

        from griddojo_agents.learning.training.seeds import train_side_by_side
        from griddojo_agents.learning.training.trainer import Trainer

        latest = stack.enter_context(ExitStack())  # holds one trainer at a time
        if recipe is not None:
            for plan in planned.values():  # so that what only torch can tell shows before anything is written
                latest.close()
                trainer = latest.enter_context(closing(Trainer(plan)))
            folder = claim_folder(numbered(Path("runs", Path(recipe).stem))) if out is None else user_path(out)
            plans = _create(folder, planned, swept, seeds, stack)
        is_single = next(iter(plans)).folder == folder
        for run, plan in plans.items():
            if recipe is None or not is_single:
                latest.close()
                trainer = latest.enter_context(closing(Trainer.restored(plan, run)))
                if recipe is None and has_started(run) and overrides.keys() - {"checkpoint_seconds", "keep_every"}:
                    keep_recipe(run)
                run.write_recipe(plan.recipe)
            if is_single:
                trainer.carry_on(run, pool, time_limit, progress, on_metrics)
            else:
                trainer.save(run)
        if not is_single:
            latest.close()
            train_side_by_side(list(plans), pool, in_turns, time_limit, progress, on_metrics)
        if swept is not None:
            write_results(folder, swept)
    for run in plans:
        if found := run.status().get("diagnosis"):
            _log.warning("%s", printable(found if is_single else f"{run.folder}: {found}"))
    return ShownPath(folder)


def _busy_workers(plan: Plan) -> int:
    """A user's own code stays in this process, as it may not be made for workers."""
    recipe = plan.recipe
    tables = [getattr(recipe, name) for name in recipe.algorithms if name in ALGORITHMS and name != "ppo"]
    is_ours = not recipe.network.is_users and not parse_name(recipe.imitation.teacher or "random").kind.runs_program
    is_brief = recipe.minutes <= _BRIEF_MINUTES and recipe.steps + recipe.imitation.steps <= _BRIEF_STEPS
    if is_brief or not is_ours or multiprocessing.current_process().daemon:  # which may not start processes
        return 1
    return min(usable_cores(), max(((1 + table.lag) * table.jobs for table in tables if table.lag), default=1))


def _variants(
    source: str | os.PathLike[str], overrides: dict[str, Any], sweep: Sweep | None, seeds: int | None
) -> dict[str, Recipe]:
    """The recipe for each of a sweep's folders. Without a sweep there is one, for the folder itself."""
    variants = {"": {}} if sweep is None else sweep.variants
    if seeds is not None:
        check_int("seeds", seeds, 1, MAX_RUNS // len(variants))
    if both := [key for values in variants.values() for key in values if key in overrides]:
        raise InputError(f"{both[0]} is both set and swept. Leave one of the two out.")
    return {name: fitted_recipe(source, overrides | values) for name, values in variants.items()}


def _check_free(folder: Path, recipe: str | os.PathLike[str]) -> None:
    """This creates nothing. `_create` asks again, and then keeps the lock."""
    check_unused(folder, recipe)
    if (folder / LOCK).exists():
        with Run(folder).locked():
            pass


def _create(
    folder: Path, variants: dict[str, Plan], sweep: Sweep | None, seeds: int | None, stack: ExitStack
) -> dict[Run, Plan]:
    """Write each run's recipe. The folder stays locked while `stack` is open, so that no other command adds to it."""
    plans = {
        Run.new(folder / name / ("" if seeds is None else f"seed-{seed}"), folder): plan.with_seed(seed)
        for name, plan in variants.items()
        for seed in ((plan.recipe.seed + more) % 2**32 for more in range(seeds or 1))
    }
    stack.enter_context(Run(folder).locked())
    with being_made(folder):
        for run, plan in plans.items():
            if run.folder != folder:
                stack.enter_context(run.locked())
            run.write_recipe(plan.recipe)
        if sweep is not None:
            sweep.write(folder)
    return plans


def _resumed(folder: Path, overrides: Mapping[str, Any], stack: ExitStack) -> dict[Run, Plan]:
    """The runs in a folder, which stay locked while `stack` is open."""
    recipes = {run: load_recipe(run.recipe_path, overrides) for run in map(Run.open, run_folders(folder))}
    for run in recipes:
        if fixed := [key for key in overrides if key not in _CHANGEABLE]:
            raise InputError(f"A resumed run can change {', '.join(_CHANGEABLE)}, but not {fixed[0]}. {remedy(run)}")
        if "steps" in overrides and run.recipe().minutes:
            raise InputError(f"{run.folder} trains by the clock until its minutes are over. Give it --minutes.")
        stack.enter_context(run.locked())
    for run in filter(has_started, recipes):
        check_edits(run)
        if "minutes" in overrides:
            spent = read_state(run)["schedule"]["seconds"][0] / 60
            recipes[run] = recipes[run].model_copy(update={"minutes": spent + overrides["minutes"]})
    return {run: Plan(recipe, fresh=not has_started(run)) for run, recipe in recipes.items()}
