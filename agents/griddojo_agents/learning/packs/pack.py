"""`pack`: from a trained agent to a folder that anyone can use and reproduce."""

import dataclasses
import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from griddojo import InputError
from griddojo.core.errors import check_int, check_names
from griddojo.files.folders import atomic_path
from griddojo.files.paths import user_path
from griddojo_agents.agent.kinds import PRETRAINED
from griddojo_agents.agent.names import AgentName, check_trusted, full_name, parse_name, public_name
from griddojo_agents.agent.packs import WEIGHTS, is_pack
from griddojo_agents.agent.titles import last_part, without_paths
from griddojo_agents.episodes.seeds import MAX_EPISODES
from griddojo_agents.episodes.tasks import Task, as_json
from griddojo_agents.evaluation import Evaluation, evaluate
from griddojo_agents.evaluation.evaluate import DEFAULT_EPISODES
from griddojo_agents.learning.packs.card import VIDEO, Training, model_card
from griddojo_agents.learning.packs.inputs import Inputs, write_public_weights
from griddojo_agents.learning.playing.agents import chosen_play
from griddojo_agents.learning.playing.loading import trusting_name
from griddojo_agents.learning.stored.recipe_paths import from_the_pack, with_absolute_paths
from griddojo_agents.learning.stored.recipes import PlaySettings, Recipe, load_recipe, overridden
from griddojo_agents.learning.stored.runs import LEVEL, SCORE, Row, Run
from griddojo_agents.learning.stored.weights import Description, find_weights, read_weights, write_weights
from griddojo_agents.learning.trained_task import trained_task
from griddojo_agents.pretrained import cards
from griddojo_agents.recording import record
from griddojo_agents.runtime.documents import Document, write_text
from griddojo_agents.runtime.folders import check_folder
from griddojo_agents.runtime.notebook import CURVE, IN_NOTEBOOK, ShownPath
from griddojo_agents.runtime.trust import is_trusting, trusting

_LABEL = "trained agent"
_VIDEO_MOVES = 150  # a longer game is shown faster


class Results(Document):
    """`results.json`: what `evaluate --json` prints for the agent, and then for `random`."""

    kind: ClassVar[str] = "results"
    version: ClassVar[int] = 1

    agents: list[dict[str, Any]]


def pack(
    agent: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    episodes: int = DEFAULT_EPISODES,
    seed: int | None = None,
    env_args: Mapping[str, Any] | None = None,
    workers: int = 1,
    trust: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Path:
    """Write a folder to publish, with no path of this machine in it. Returns the folder, which is an agent's name too.

    It has the weights, the recipe with the files that it reads, a model card with measured results, and a video.

    Args:
        agent: A run folder, a weights file or `pretrained:NAME`. Its options `temperature=`, `beam=`, `sims=` and
            `search=` become the pack's defaults, and `label=` is the card's title.
        out: A new or empty folder. Hidden files, such as those of a git clone, may be in it.
        episodes, seed, env_args, workers: As for `evaluate`, which measures the agent on the task that it was
            trained for.
        trust: Allows a network that is the user's own code.
    """
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"Give the agent by its name: a run folder, a weights file or pretrained:NAME, not {agent!r}.")
    folder, name = user_path(out), parse_name(agent)
    check_folder(folder)
    if any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is in use already, and a pack overwrites nothing. Choose a new folder.")
    check_int("episodes", episodes, 1, MAX_EPISODES)
    check_names(f"{name.head} option", name.options, ["checkpoint", "trust", "label", *PlaySettings.model_fields])
    description, arrays = read_weights(weights := find_weights(name.head, name.options.get("checkpoint")))
    label = "" if name.label == public_name(os.fspath(agent)) else without_paths(name.label)
    with tempfile.TemporaryDirectory() as scratch, trusting(trust or is_trusting()), trusting_name(name):
        built = Path(scratch)
        inputs = Inputs(built, [user_path("~"), Path.cwd(), weights.absolute().parent, folder.absolute(), built])
        recipe, run = _origin(name, weights)
        given = _arguments(description, recipe, env_args or {})
        task = trained_task([weights], given)
        description.check_loadable(task.game(), weights)
        options = {key: value for key, value in name.options.items() if key in PlaySettings.model_fields}
        play = chosen_play(description.play, description.as_trained(task.game()), **options)
        write_weights(built / WEIGHTS, description := description.model_copy(update={"play": play}), arrays)

        public = inputs.public({"env_args": given}, task)
        measured = task if inputs.missing else task.changed(from_the_pack(public, built)["env_args"])
        player = full_name(str(built / WEIGHTS), {}, label or _LABEL)
        results = _measure(player, measured, built / VIDEO, episodes, seed, workers, progress)
        title = task.changed(public["env_args"]).varied().title()
        results = [dataclasses.replace(row, task=title) for row in results]
        write_text(built / "results.json", Results(agents=[*map(_figures, results)]).text())

        training = _write_training(built, inputs, recipe, run, weights)
        write_public_weights(built / WEIGHTS, description, arrays)
        heading = label or f"An agent for {description.env.rpartition('/')[2]}"
        write_text(built / "README.md", model_card(heading, description, results, public["env_args"], training))
        _deliver(built, folder, inputs)
    if training.missing:
        warnings.warn(
            f"To train it again takes what the pack does not hold: {', '.join(training.missing)}.", stacklevel=2
        )
    if training.caution:
        warnings.warn(training.caution, stacklevel=2)
    return ShownPath(folder)


def _origin(name: AgentName, weights: Path) -> tuple[Recipe | None, Run | None]:
    """The recipe and the run of these weights, as far as they are at hand. The recipe is only looked at."""
    if weights.parent.name == "checkpoints" and (run := Run(weights.parent.parent)).recipe_path.is_file():
        return run.recipe(), run
    if name.kind is PRETRAINED:
        return load_recipe(cards()[name.target]["recipe"]), None
    if weights.name == WEIGHTS and is_pack(weights.parent) and (path := weights.with_name("recipe.toml")).is_file():
        with trusting(True):
            return load_recipe(path), None
    return None, None


def _arguments(description: Description, recipe: Recipe | None, env_args: Mapping[str, Any]) -> dict[str, Any]:
    """Those to measure with, with absolute paths. A network that has learned from picture files needs pictures."""
    pictures = {}
    if recipe and description.observation == "pixels" and description.drawing is None:
        drawing = Task.of(recipe.env).game_type.cosmetic_options
        pictures = {key: value for key, value in (recipe.train_args | recipe.env_args).items() if key in drawing}
    asked = Recipe(env=description.env, env_args=overridden(pictures, env_args))
    asked.as_toml()  # which refuses what a card could not say
    return with_absolute_paths(asked.model_dump())["env_args"]


def _measure(
    player: str, task: Task, video: Path, episodes: int, seed: int | None, workers: int, progress: bool
) -> list[Evaluation]:
    shared: dict[str, Any] = {"env_args": task.arguments, "progress": progress}
    results = evaluate(task.id, [player, "random"], episodes=episodes, seed=seed, workers=workers, **shared)
    speed = min(max(1, results[0].mean_length / _VIDEO_MOVES), 100)
    record(task.id, player, video, seed=results[0].seed or 0, speed=speed, resolution=480, **shared)
    return results


def _figures(result: Evaluation) -> dict[str, Any]:
    """Without the time, which tells of the machine."""
    figures = dataclasses.asdict(result, dict_factory=lambda items: {k: v for k, v in items if v is not None})
    return as_json({key: value for key, value in figures.items() if key != "seconds_per_move"})


def _write_training(pack: Path, inputs: Inputs, recipe: Recipe | None, run: Run | None, weights: Path) -> Training:
    """The recipe, what it reads, and the curve."""
    if recipe is None:
        return Training(caution="These weights were packed without their run, so there is no recipe for them.")
    values = inputs.public(recipe.model_dump(), Task.of(recipe.env, recipe.env_args))
    write_text(pack / "recipe.toml", Recipe.model_validate(values).as_toml())
    training = Training(recipe.algorithm, missing=inputs.missing, needs_trust=_needs_trust(values))
    if run is None:
        return training
    if has_curve := bool(run.validations()):
        from griddojo_agents.learning.training.curves import curve_figure
        from griddojo_agents.reports.plots import figure_file

        (pack / CURVE).write_bytes(figure_file(".png", curve_figure, {"": _Relabelled(run.folder, inputs.labels)}))
    if run.status()["status"] != "finished":
        caution = "The run had not finished, so its recipe trains for longer than this agent did."
    elif any(run.folder.glob("recipe-until-*.toml")):
        caution = "The recipe was changed during the run, so it gives a similar agent, and not the same weights."
    else:
        return training._replace(checkpoint=weights.stem, has_curve=has_curve)
    return training._replace(caution=caution, has_curve=has_curve)


def _needs_trust(values: dict[str, Any]) -> bool:
    try:
        with trusting(False):
            check_trusted(values, "")
    except InputError:
        return True
    return False


class _Relabelled(Run):
    """A run whose metrics call each opponent what the pack does."""

    def __init__(self, folder: Path, labels: Mapping[str, str]) -> None:
        super().__init__(folder)
        self._labels = labels

    def metrics(self) -> list[Row]:
        return [{self._column(name): value for name, value in row.items()} for row in super().metrics()]

    def _column(self, name: str) -> str:
        for prefix in (SCORE, LEVEL):
            if (label := name.removeprefix(prefix)) != name:
                return prefix + self._labels.get(label, last_part(label))
        return name


def _deliver(built: Path, folder: Path, inputs: Inputs) -> None:
    """The weights come last, since they make the folder a pack."""
    files = sorted((path for path in built.rglob("*") if path.is_file()), key=lambda path: path == built / WEIGHTS)
    for file in filter(inputs.names_this_machine, files):
        raise InputError(
            f"The pack's {file.relative_to(built)} would name a folder of this machine, so nothing was written. "
            "Take that path out of the label or the option that has it."
        )
    for file in files:
        with atomic_path(folder / file.relative_to(built)) as partial:
            shutil.copyfile(file, partial)
