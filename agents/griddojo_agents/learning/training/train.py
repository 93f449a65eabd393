"""`train`: from a recipe to a run folder, or on from where a run stopped."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_int, check_number
from griddojo.files.paths import user_path
from griddojo_agents.learning.stored.recipes import Recipe, load_recipe
from griddojo_agents.learning.stored.runs import Run, being_made, check_made, check_unused
from griddojo_agents.learning.training.checkpoints import OnMetrics, carry_on, restore, save
from griddojo_agents.learning.training.seeds import train_side_by_side
from griddojo_agents.learning.training.sweeps import Sweep, run_folders, write_results
from griddojo_agents.learning.training.trainer import Trainer
from griddojo_agents.runtime.folders import claim_folder, numbered
from griddojo_agents.runtime.trust import trusting
from griddojo_agents.runtime.workers import open_pool

MAX_RUNS = 1000

_CHANGEABLE = ("steps", "device", "threads", "bfloat16", "checkpoint_seconds", "keep_every", "validation.times")


def train(
    recipe: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    sweep: Mapping[str, Any] | None = None,
    on_metrics: OnMetrics | None = None,
    workers: int = 1,
    ray: str | None = None,
    time_limit: float | None = None,
    trust: bool = False,
    progress: bool = False,
) -> Path:
    """Train from a recipe's name or path, or `resume` a run. Returns the run folder, which is also the agent's name.

    `out` must be new or empty, and defaults to a new folder in `runs/`. `overrides` has dotted recipe keys.
    With `seeds`, the folder holds that many runs. `sweep` maps dotted keys to lists of values: the folder then holds
    a run, or `seeds` runs, for each combination, with their table in `sweep.csv` and their plot in `sweep.png`.

    `workers` or a `ray` cluster share out those runs, or in a single run the episodes of ours other than PPO.
    After `time_limit` seconds, training stops at a checkpoint. `trust` lets the recipe's file name programs.

    `on_metrics(step, metrics)` is called with each row of `metrics.csv`. If there are several runs, `metrics["run"]`
    is the folder of the row's own. An exception from it stops training, at a checkpoint that can be resumed.
    """
    if (recipe is None) == (resume is None):
        raise InputError("Give either a recipe, such as puzzle8-ppo, or a run folder to resume.")
    if resume is not None and any(given is not None for given in (out, seeds, sweep)):
        raise InputError("A resumed run stays in its folder, with its seeds. Leave --out, --seeds and --sweep out.")
    if on_metrics is not None and not callable(on_metrics):
        raise InputError(f"on_metrics is called as on_metrics(step, metrics), which {on_metrics!r} cannot be.")
    time_limit = None if time_limit is None else check_number("time_limit", time_limit, 0)
    with ExitStack() as stack:
        stack.enter_context(trusting(trust))
        if recipe is not None:
            plan = None if sweep is None else Sweep.of(sweep)
            variants = _variants(recipe, dict(overrides or {}), plan, seeds, trust)
            if out is not None:
                check_unused(user_path(out), recipe)
        pool = stack.enter_context(open_pool(workers, ray))
        if recipe is not None:
            trainer = _checked(variants, trust, stack)
            folder = claim_folder(numbered(Path("runs", Path(recipe).stem))) if out is None else user_path(out)
            recipes = _create(folder, variants, plan, seeds, trust, stack)
        else:
            check_made(folder := user_path(str(resume)))
            plan = Sweep.read(folder)
            recipes = {run: _changed(run, overrides or {}, trust) for run in map(Run.open, run_folders(folder))}
            for run in recipes:
                stack.enter_context(run.locked())
        if (run := next(iter(recipes))).folder == folder:
            if recipe is None:
                trainer = stack.enter_context(closing(_restored(run, recipes[run], trust)))
            carry_on(trainer, run, pool, time_limit, progress, on_metrics)
        else:
            for run, each in recipes.items():
                with closing(_restored(run, each, trust)) as restored:
                    save(restored, run)
            train_side_by_side(list(recipes), pool, time_limit, trust, progress, on_metrics)
        if plan is not None:
            write_results(folder, plan)
    return folder


def _variants(
    source: str | os.PathLike[str], overrides: dict[str, Any], plan: Sweep | None, seeds: int | None, trust: bool
) -> dict[str, Recipe]:
    """The recipe for each of a sweep's folders. Without a sweep there is one, for the folder itself."""
    variants = {"": {}} if plan is None else plan.variants
    if seeds is not None:
        check_int("seeds", seeds, 1, MAX_RUNS // len(variants))
    if both := [key for values in variants.values() for key in values if key in overrides]:
        raise InputError(f"{both[0]} is both set and swept. Leave one of the two out.")
    return {name: load_recipe(source, overrides | values, trust=trust) for name, values in variants.items()}


def _checked(variants: dict[str, Recipe], trust: bool, stack: ExitStack) -> Trainer:
    """Check and complete each recipe by making its trainer, before anything is written. Returns the last trainer."""
    latest = stack.enter_context(ExitStack())
    for name, recipe in variants.items():
        latest.close()
        trainer = latest.enter_context(closing(Trainer(recipe, fresh=True, trust=trust)))
        variants[name] = trainer.recipe
    return trainer


def _create(
    folder: Path, variants: dict[str, Recipe], plan: Sweep | None, seeds: int | None, trust: bool, stack: ExitStack
) -> dict[Run, Recipe]:
    """Write each run's recipe. The folder stays locked while `stack` is open, so that no other command adds to it."""
    recipes = {
        Run(folder / name / ("" if seeds is None else f"seed-{seed}")): recipe.model_copy(update={"seed": seed})
        for name, recipe in variants.items()
        for seed in ((recipe.seed + more) % 2**32 for more in range(seeds or 1))
    }
    stack.enter_context(Run(folder).locked())
    with being_made(folder):
        for run, recipe in recipes.items():
            if run.folder != folder:
                stack.enter_context(run.locked())
            run.write_recipe(recipe.as_toml())
        if plan is not None:
            plan.write(folder)
    return recipes


def _changed(run: Run, overrides: Mapping[str, Any], trust: bool) -> Recipe:
    recipe = load_recipe(run.recipe_path, overrides, trust=trust)
    for key in overrides:
        if key not in _CHANGEABLE:
            raise InputError(
                f"A resumed run can change {', '.join(_CHANGEABLE)}, but not {key}. "
                f"A new run can start from its weights, with --set start_from={run.folder}"
            )
    return recipe


def _restored(run: Run, recipe: Recipe, trust: bool) -> Trainer:
    trainer = restore(run, recipe, trust)
    run.write_recipe(trainer.recipe.as_toml())
    return trainer
