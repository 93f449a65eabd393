"""Reads and writes a run's state, which is all that a resumed run needs besides its recipe."""

import tomllib
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.files.folders import newest_copy
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.overlap import on_unseen_starts
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.learning.stored.lineage import of_folder
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import ON_TRAINING_STARTS, STATE_VERSION, Run
from griddojo_agents.runtime.documents import write_text

_KIND = "a run's state"
_MEASURED_BY = ("env.", "env_args.", "validation.opponents.", "validation.beam.", "validation.sims.")
_SET_BY_THE_CLOCK = ("steps", "minutes", "pace", "imitation.steps", "imitation.pace")


def has_started(run: Run) -> bool:
    """Whether the run got as far as its first checkpoint. If not, it begins anew."""
    return run.state_path.exists() or run.weights_path("latest").exists()


def write_state(run: Run, recipe: Recipe, state: dict[str, Any]) -> None:
    write_archive(run.state_path, _KIND, STATE_VERSION, {**state, "recipe": run.as_stored(recipe)})


def read_state(run: Run) -> dict[str, Any]:
    """What `write_state` was last given, in today's format."""
    try:
        state = read_archive(newest_copy(run.state_path), _KIND, STATE_VERSION)
    except InputError as error:
        raise InputError(f"{error} {remedy(run)}") from None
    state.setdefault("schedule", {"minutes": 0, "seconds": [state.get("seconds")] * 2, "paces": [[], []]})
    if "provenance" not in state:
        state["provenance"] = of_folder(run.folder)
        if _validates_on(run.recipe(), state["provenance"]):
            with suppress(KeyError, TypeError):  # a damaged state is refused when it is used
                for row in [*(row for row in state["rows"] if "validation/mean_return" in row), state["best"]]:
                    row[ON_TRAINING_STARTS] = 1
    return state


def was_validated_on_training_starts(run: Run) -> bool:
    """Whether the run's last validation was on levels or boards that it trained on."""
    if not run.recipe().env_args.keys() & {"boards", "num_levels"}:
        return False
    with suppress(InputError, LookupError, TypeError):  # the state may have been deleted, to save room
        return ON_TRAINING_STARTS in [row for row in read_state(run)["rows"] if "validation/mean_return" in row][-1]
    return False


def remedy(run: Run) -> str:
    """What to do with a run that cannot go on."""
    return f"A new run can start from its weights, with --set start_from={run.folder}"


def check_edits(run: Run) -> None:
    """A state holds the recipe that it was trained with. Of one that lacks it, run.json tells a few keys."""
    state, now = read_state(run), _dotted(tomllib.loads(run.as_stored(run.recipe())))
    try:
        before = _dotted(tomllib.loads(run.as_stored(Recipe.model_validate(tomllib.loads(state["recipe"])))))
    except (KeyError, TypeError, ValueError):
        before = now | {key: value for key, value in run.status().items() if key in ("algorithm", "seed")}
    if "minutes" in now:  # the state is written first, when a phase is over
        before, now = ({key: keys[key] for key in keys if key not in _SET_BY_THE_CLOCK} for keys in (before, now))
    if edits := [key for key in before | now if before.get(key) != now.get(key)]:
        changes = "; ".join(f"{key} was {before.get(key)!r}, and is {now.get(key)!r}" for key in edits)
        note = f"{run.recipe_path} has been edited since the last checkpoint: {changes}."
        if any(f"{key}.".startswith(_MEASURED_BY) for key in edits):
            raise InputError(
                f"{note} The run's curve and its best checkpoint would mix two measures, so change that back. "
                + remedy(run)
            )
        note += " The run goes on with that."
        if kept := keep_recipe(run):
            note += f" The recipe that it had so far is kept as {kept.name}."
        warnings.warn(note, stacklevel=2)


def keep_recipe(run: Run) -> Path | None:
    """Write down the recipe that a run has had so far, before it goes on with another."""
    state = read_state(run)
    if isinstance(state.get("recipe"), str) and type(state.get("steps")) is int:
        return write_text(run.folder / f"recipe-until-{state['steps']}.toml", state["recipe"])
    return None


def _validates_on(recipe: Recipe, seen: Provenance) -> bool:
    """Whether the recipe's task has levels or boards among those `seen`. The file of its boards may be gone."""
    task = Task.of(recipe.env, recipe.env_args)
    if task.arguments.get("boards") is not None and "boards" not in recipe.train_args:
        return True
    with suppress(InputError):
        return on_unseen_starts(task, seen) is not task
    return False


def _dotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in table.items():
        found |= _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return found
