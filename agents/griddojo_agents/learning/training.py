"""`train`: from a recipe to a run folder, or on from where a run stopped."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_int, check_number
from griddojo.core.paths import user_path
from griddojo_agents.agent.trust import trusting
from griddojo_agents.learning.loop import carry_on, restore, save
from griddojo_agents.learning.recipes import Recipe, load_recipe
from griddojo_agents.learning.runs import Run, check_unused, claim_numbered_folder, seed_folders
from griddojo_agents.learning.seeds import train_side_by_side
from griddojo_agents.learning.trainer import Trainer
from griddojo_agents.runtime.workers import open_pool

MAX_SEEDS = 1000

_CHANGEABLE = ("steps", "device", "threads", "checkpoint_seconds", "keep_every", "validation.times")


def train(
    recipe: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    resume: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    workers: int = 1,
    ray: str | None = None,
    time_limit: float | None = None,
    trust: bool = False,
    progress: bool = False,
) -> Path:
    """Train from a recipe's name or path, or `resume` a run. Returns the run folder, which is also the agent's name.

    `out` must be new or empty, and defaults to a new folder in `runs/`. `overrides` has dotted recipe keys.
    With `seeds`, the folder holds that many runs, which `workers` or a `ray` cluster share out. Without, they
    share the episodes of imitation and AlphaZero. After `time_limit` seconds, training stops at a checkpoint.
    `trust` lets the recipe's file name agents that are programs.
    """
    if (recipe is None) == (resume is None):
        raise InputError("Give either a recipe, such as puzzle8-ppo, or a run folder to resume.")
    time_limit = None if time_limit is None else check_number("time_limit", time_limit, 0)
    if recipe is not None:
        settings = load_recipe(recipe, overrides, trust=trust)
        folder = None if out is None else user_path(out)
        recipes = [settings] if seeds is None else _reseeded(settings, seeds)
        if folder is not None:
            check_unused(folder)
    elif out is not None or seeds is not None:
        raise InputError("A resumed run stays in its folder, with its seeds. Leave --out and --seeds out.")
    with ExitStack() as stack:
        stack.enter_context(trusting(trust))
        pool = stack.enter_context(open_pool(workers, ray))
        if recipe is not None:
            trainer = stack.enter_context(closing(Trainer(recipes[0], fresh=True, trust=trust)))
            folder = folder or claim_numbered_folder(Path("runs", Path(recipe).stem))
            runs = [Run(folder if seeds is None else folder / f"seed-{each.seed}") for each in recipes]
            for run, each in zip(runs, recipes, strict=True):
                stack.enter_context(run.locked())
                check_unused(run.folder)
                run.write_recipe(trainer.recipe.model_copy(update={"seed": each.seed}).as_toml())
        else:
            folder = user_path(str(resume))
            runs = [Run.open(each) for each in seed_folders(folder) or [folder]]
            recipes = [_changed(run, overrides or {}, trust) for run in runs]
            for run in runs:
                stack.enter_context(run.locked())
        if runs[0].folder != folder:
            for run, each in zip(runs, recipes, strict=True):
                with closing(_restored(run, each, trust)) as restored:
                    save(restored, run)
            train_side_by_side(runs, pool, time_limit, trust, progress)
        else:
            if recipe is None:
                trainer = stack.enter_context(closing(_restored(runs[0], recipes[0], trust)))
            carry_on(trainer, runs[0], pool, time_limit, progress)
    return folder


def _reseeded(recipe: Recipe, seeds: int) -> list[Recipe]:
    count = check_int("seeds", seeds, 1, MAX_SEEDS)
    return [recipe.model_copy(update={"seed": (recipe.seed + more) % 2**32}) for more in range(count)]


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
