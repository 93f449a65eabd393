"""Finds the provenance of weights: from a recipe, and for files that store none from what lies beside them."""

import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from griddojo import InputError
from griddojo.files.paths import user_path
from griddojo.files.text import parse_file, read_text
from griddojo_agents.agent.kinds import FILE
from griddojo_agents.agent.names import parse_name
from griddojo_agents.datasets import open_dataset
from griddojo_agents.episodes.provenance import Provenance, Spans
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.stored.archives import read_archive
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import WEIGHTS_VERSION, Run
from griddojo_agents.pretrained import FOLDER, cards
from griddojo_agents.runtime.documents import Document

UNKNOWN = Provenance(is_complete=False)


class _UsedStarts(Document):
    """The `starts.json` of a run whose weights are in version 1 or 2."""

    kind: ClassVar[str] = "starts"
    version: ClassVar[int] = 1

    seeds: Spans = Field(default=[])
    levels: Spans = Field(default=[])
    boards: list[str] = Field(default=[])


def of_recipe(recipe: Recipe) -> Provenance:
    """Its task, and the levels and boards that it trains on. The mask is the one that the network learns under."""
    task = Task.of(recipe.env, recipe.env_args)
    training = task.changed(recipe.train_args)
    game, stages = training.game(), list[dict[str, Any]]([{}, *recipe.curriculum.stages])
    own = Provenance.of_task(task.changed({"mask": game.options()["mask"]} if "mask" in game.option_names() else {}))
    return own.including(*(Provenance.of_starts(training.changed(stage).arguments, game) for stage in stages))


def beside(weights: Path) -> Provenance:
    """For weights that store none: that of their card or of their run, as far as either is there."""
    path = weights.resolve()
    if path.parent == FOLDER.resolve():
        return Provenance.of_task(Task.of(cards()[path.stem]["trained_on"]))
    return of_folder(path.parent.parent) if path.parent.name == "checkpoints" else UNKNOWN


def of_folder(folder: Path, visited: tuple[Path, ...] = ()) -> Provenance:
    """As much as a run's recipe and `starts.json` still tell. The files that the recipe names may be gone."""
    try:
        recipe = Recipe.model_validate(tomllib.loads(read_text(Run(folder).recipe_path)))
        own = Provenance.of_task(Task.of(recipe.env, recipe.env_args))
    except ValueError:
        recipe, own = None, Provenance()
    sources, path = [], folder / "starts.json"
    if path.exists():
        sources.append(Provenance(**dict(parse_file(path, _UsedStarts.parse))))
    if recipe is None:
        return own.including(*sources or [UNKNOWN])
    try:
        own = of_recipe(recipe)
        if recipe.imitation.dataset and not sources:
            sources.append(open_dataset(recipe.imitation.dataset).provenance())
    except InputError:
        sources = sources or [UNKNOWN]
    names = filter(None, (recipe.start_from, recipe.imitation.teacher))
    return own.including(*sources, *(_of_name(name, (*visited, folder.resolve())) for name in names))


def _of_name(name: str, visited: tuple[Path, ...]) -> Provenance:
    """Of a teacher or of first weights. This makes no agent, so it runs nobody's code."""
    if (parsed := parse_name(name)).kind is not FILE:
        return Provenance()
    with suppress(ValueError, OSError):
        path = user_path(parsed.target).resolve()
        weights = Run(path).find_weights(None) if path.is_dir() else path
        if stored := read_archive(weights, "weights", WEIGHTS_VERSION).get("provenance"):
            return Provenance.model_validate(stored)
        if weights.parent.name == "checkpoints" and weights.parent.parent not in visited:
            return of_folder(weights.parent.parent, visited)
    return UNKNOWN
