"""`report`: the page about training runs."""

import os
from collections import defaultdict
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_int
from griddojo.files.folders import atomic_path
from griddojo.files.paths import user_path
from griddojo_agents.agent.fingerprints import env_files, files_of
from griddojo_agents.agent.names import check_trusted, parse_name
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.seeds import MAX_EPISODES, MAX_SEED, first_seed
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.jobs import Example
from griddojo_agents.evaluation.overlap import on_unseen_starts, overlaps, unseen_seed
from griddojo_agents.evaluation.report import example_clips
from griddojo_agents.evaluation.scoreboard import Scoreboard, check_episodes
from griddojo_agents.evaluation.tables import evaluation_tables
from griddojo_agents.learning.playing.loading import check_agent
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.stored.weights import read_weights
from griddojo_agents.learning.trained_task import as_tested
from griddojo_agents.learning.training.checkpoints import was_validated_on_training_starts
from griddojo_agents.learning.training.curves import curve_figure, variants_figure
from griddojo_agents.learning.training.sweeps import Sweep
from griddojo_agents.learning.training.validation import narrower_search
from griddojo_agents.reports import plots
from griddojo_agents.reports.page import Page, Plot
from griddojo_agents.reports.tables import Cell, Table
from griddojo_agents.runtime.documents import output_path, refuse_overwriting
from griddojo_agents.runtime.folders import seed_folders
from griddojo_agents.runtime.notebook import IN_NOTEBOOK, ShownPath
from griddojo_agents.runtime.trust import trusting
from griddojo_agents.runtime.workers import open_pool

MAX_RUNS = 64

_MAX_METRICS = 12


def report(
    runs: Any,
    out: str | os.PathLike[str],
    *,
    episodes: int = 50,
    seed: int | None = None,
    trust: bool = False,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Path:
    """Write one HTML page about a run folder or a list of them. A folder from `train(seeds=)` stands for its runs,
    which are summed up in one row, and a sweep stands for its variants.

    Each run's agent also plays `episodes` episodes, for a table and for replays. Runs of one task share their
    starts, which without a `seed` are the first that none was trained on. A recipe whose opponent is a program needs
    `trust` for that, or `episodes=0`.

    If `out` is an `.svg`, a `.pdf` or a `.png`, it gets the learning curves alone, and nothing is played.
    """
    path, rows = output_path(out, ".html", *plots.FIGURE_SUFFIXES), _open(runs)
    assert path is not None
    opened = {str(run.folder): run for members in rows.values() for run in members}
    refuse_overwriting([path], [file for run in opened.values() for file in files_of(run.folder)])
    if path.suffix.lower() != ".html":
        return _write_curves(path, rows)
    episodes = check_int("episodes", episodes, 0, MAX_EPISODES)
    check_episodes(len(opened), episodes)
    seed = None if seed is None else check_int("seed", seed, 0, MAX_SEED)
    recipes = {label: run.recipe() for label, run in opened.items()}
    for label, run in opened.items():
        if episodes:
            with trusting(trust):
                _check_playable(run, recipes[label])
        refuse_overwriting([path], env_files(recipes[label].env_args))
    groups: dict[tuple[str, str], dict[str, list[Run]]] = defaultdict(dict)
    for label, members in rows.items():
        recipe = recipes[str(members[0].folder)]
        groups[_task_name(recipe), repr(sorted(recipe.env_args.items()))][label] = members
    tables, figures, examples = [_overview(opened, recipes)], [], dict[str, list[Example]]()
    settings = {}
    with open_pool(workers, ray) as pool, trusting(trust):
        for (name, _), group in groups.items():
            figures += _curves(name, group)
            trained = {label: [r for r in runs if r.weights_path("latest").exists()] for label, runs in group.items()}
            if (ready := {label: members for label, members in trained.items() if members}) and episodes:
                recipe = recipes[str(next(iter(ready.values()))[0].folder)]
                scoreboard, title, chosen = _evaluator(recipe, ready, episodes, seed)
                settings[f"seed of the episodes on {title}"] = chosen
                scoreboard.play(pool, with_examples=True, progress=progress)
                examples |= zip(ready, scoreboard.examples, strict=True)
                found = evaluation_tables(scoreboard.summary())
                tables += [table._replace(title=f"{table.title} on {title}, {episodes:,} episodes") for table in found]
    return Page(
        title=next(iter(opened)) if len(opened) == 1 else f"{len(opened)} training runs",
        summary=f"Trained on {' and '.join(dict.fromkeys(name for name, _ in groups))}.",
        tables=tables,
        plots=figures,
        clips=example_clips(list(examples), list(examples.values())),
        clips_note="Each run's best checkpoint: its first failures, and then its first successes." if examples else "",
        settings=settings,
        listings={f"The recipe of {label}": run.recipe_text() for label, run in opened.items()},
    ).write(path)


def _open(runs: Any) -> dict[str, list[Run]]:
    """The runs of each row, by its label."""
    rows: dict[str, list[Path]] = {}
    for given in runs if isinstance(runs, list | tuple) else [runs]:
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"Expected the path of a run folder, not {given!r}.")
        if sweep := Sweep.read(folder := user_path(given)):
            rows |= {f"{folder}: {label}": folders for label, folders in sweep.runs(folder).items()}
        else:
            rows[str(folder)] = seed_folders(folder) or [folder]
    check_int("The number of runs", sum(map(len, rows.values())), 1, MAX_RUNS)
    return {label: list(map(Run.open, folders)) for label, folders in rows.items()}


def _check_playable(run: Run, recipe: Recipe) -> None:
    """Each run is checked before the first one loads torch."""
    check_trusted(recipe.env_args, run.recipe_path)
    if run.weights_path("latest").exists():
        check_agent(parse_name(run.find_weights(None)), _played_task(recipe).game())


def _played_task(recipe: Recipe) -> Task:
    return as_tested(Task.of(recipe.env, recipe.env_args), {})


def _task_name(recipe: Recipe) -> str:
    return Task.of(recipe.env, recipe.env_args).title()


def _evaluator(
    recipe: Recipe, rows: Mapping[str, list[Run]], episodes: int, seed: int | None
) -> tuple[Scoreboard, str, int]:
    """For starts that no run was trained on, unless `seed` asks for those. With it come its title and its seed."""
    given = _played_task(recipe)
    weights = {label: [run.find_weights(None) for run in runs] for label, runs in rows.items()}
    seen = Provenance().including(*(read_weights(path)[0].provenance for paths in weights.values() for path in paths))
    with (task := (given := on_unseen_starts(given, seen)).varied()).make() as env:
        task_spec, entries = TaskSpec.of(task), []
    for label, runs in rows.items():
        specs = task_spec.agent_specs(weights[label], 0, MAX_RUNS)
        labelled = [spec._replace(label=str(run.folder)) for spec, run in zip(specs, runs, strict=True)]
        entries.append(Entry(label, label, labelled, [run.folder.name for run in runs] if len(runs) > 1 else []))
    seed = unseen_seed(entries, task, env.game, episodes) if seed is None else seed
    starts = Starts.dealt(task, episodes, first_seed(seed))
    scoreboard = Scoreboard(task_spec, env.game, entries, starts, env.max_steps)
    for row, caution in overlaps(entries, task, env.game, starts):
        scoreboard.cautions[row].append(caution)
    return scoreboard, given.title(), seed


def _overview(runs: Mapping[str, Run], recipes: Mapping[str, Recipe]) -> Table:
    rows = []
    for label, run in runs.items():
        recipe, status = recipes[label], run.status()
        try:
            best = status.get("best")
            where = ", on its training starts" * was_validated_on_training_starts(run)
            where += (narrower := narrower_search(recipe)) and f", {narrower}"
            rows.append(
                [
                    Cell(label),
                    Cell(recipe.algorithm, f"seed {recipe.seed}"),
                    Cell(str(status["status"])),
                    Cell(f"{status['steps']:,}", f"of {recipe.total_steps:,}" if recipe.steps else ""),
                    Cell(str(timedelta(seconds=round(status.get("seconds", 0))))),
                    Cell(f"{best['success_rate']:.1%}", f"at step {best['steps']:,}{where}") if best else Cell(""),
                ]
            )
        except (KeyError, TypeError, ValueError, OverflowError):
            raise InputError(
                f"{run.folder / 'run.json'} is damaged. Delete it: `train --resume` writes it anew."
            ) from None
    note = "The best checkpoint was picked by its validation, so that figure flatters it a little."
    note += "".join(f" {label}: {found}" for label, run in runs.items() if (found := run.status().get("diagnosis")))
    return Table("Runs", ("run", "algorithm", "status", "steps", "time", "best validation"), rows, note)


def _write_curves(path: Path, rows: Mapping[str, list[Run]]) -> Path:
    """The variants of one sweep go by their settings alone."""
    curves = {label: [curve for run in runs if (curve := run.validations())] for label, runs in rows.items()}
    if not any(curves.values()):
        raise InputError("No run has been validated yet, so there is no curve. Let it train for longer.")
    shared = "" if len(sweeps := {label.partition(": ")[0] for label in rows}) > 1 else f"{sweeps.pop()}: "
    if any(len(runs) > 1 for runs in rows.values()):
        drawing: Any = variants_figure, {label.removeprefix(shared): each for label, each in curves.items()}
    else:
        drawing = curve_figure, {label.removeprefix(shared): run for label, (run,) in rows.items()}
    with atomic_path(path) as partial:
        partial.write_bytes(plots.figure_file(path.suffix.lower(), *drawing))
    return ShownPath(path)


def _curves(task: str, group: Mapping[str, list[Run]]) -> list[Plot]:
    runs = {str(run.folder): run for members in group.values() for run in members}
    rows = {label: run.metrics() for label, run in runs.items()}
    names = list(dict.fromkeys(name for found in rows.values() for row in found for name in row))
    others = [name for name in names if "/" in name and not name.startswith("validation/")][:_MAX_METRICS]
    figures = [plots.plot(f"Learning curves on {task}", curve_figure, runs)] if names else []
    variants = {label: [curve for run in members if (curve := run.validations())] for label, members in group.items()}
    if len(runs) > len(group) > 1 and any(variants.values()):
        figures[0] = plots.plot(f"Learning curves on {task}: each run, and their means", variants_figure, variants)
    return figures + ([plots.plot(f"Training metrics on {task}", plots.metrics, rows, others)] if others else [])
