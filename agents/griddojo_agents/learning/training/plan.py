"""Checks a recipe against its game, its files and its agents, and works out what follows from it, without torch."""

import copy
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.names import parse_name
from griddojo_agents.agent.registry import check_agents
from griddojo_agents.datasets import open_dataset
from griddojo_agents.episodes.provenance import Provenance, provenance_of
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.checks import check_algorithm, check_dataset, curriculum_stages
from griddojo_agents.learning.algorithms.samples import teacher_for
from griddojo_agents.learning.playing.agents import chosen_play
from griddojo_agents.learning.playing.loading import trusting_name
from griddojo_agents.learning.policy import default_discount
from griddojo_agents.learning.stored.lineage import of_recipe
from griddojo_agents.learning.stored.recipes import NetworkSettings, Recipe
from griddojo_agents.learning.stored.runs import library_versions
from griddojo_agents.learning.stored.weights import (
    Description,
    cosmetics_of,
    find_weights,
    portable_arguments,
    read_weights,
)
from griddojo_agents.learning.training.validation import Validation


class Plan:
    """A recipe that has passed every check which needs no torch. Making one writes nothing.

    Attributes:
        recipe: With the `[network]` table of `start_from`, if that is used.
        task: The task that is trained on, with the recipe's `train_args`.
        game: Its rules, with the kind of observation that the network takes.
        first_weights: The file of `start_from`, or None for a new network.
        description: What the weights files will say, apart from what only the network and the training tell.
    """

    def __init__(self, recipe: Recipe, *, fresh: bool = True) -> None:
        """Only a `fresh` run reads `start_from`. Any other is about to be given its state."""
        asked = Task.of(recipe.env, recipe.env_args)
        self.recipe, self.task = recipe, asked.changed(recipe.train_args)
        self.first_weights: Path | None = None
        self._against_networks: list[Task] = []
        game = _game_of(self.task)
        inherited = self._start_from(game) if fresh and recipe.start_from else Provenance()
        self.game = _seen_by(self.recipe.network, game)
        self.validation = Validation(self.recipe, asked, self.game)
        self.description = _describe(self.recipe, asked, self.game)
        own = of_recipe(recipe)
        self.description.model_copy(update={"provenance": own}).check_mask(
            _game_of(asked), "The network of this recipe"
        )
        if fresh:
            chosen_play(recipe.play, self.game)
        stages = curriculum_stages(self.recipe, self.task, game) if recipe.algorithm == "ppo" else []
        self._check_stages(stages)
        self._check_agents(stages)
        self.recipe.network.check(self.game)
        for name in recipe.algorithms:
            check_algorithm(name, self.recipe, self.game)
        self._provenance = own.including(inherited, self._dataset_provenance())

    def with_seed(self, seed: int) -> Self:
        """The same plan for another run."""
        plan = copy.copy(self)
        plan.recipe = self.recipe.model_copy(update={"seed": seed})
        return plan

    def load_agents(self) -> Provenance:
        """Make the agents that may need torch once, so that a fault shows now. Returns all that the run learns from."""
        for task in self._against_networks:
            task.make().close()
        if not (name := self._source("teacher")):
            return self._provenance
        with teacher_for(self.task, name, 0) as (teacher, _):
            return self._provenance.including(provenance_of(teacher))

    def _start_from(self, game: Game) -> Provenance:
        name = parse_name(self.recipe.start_from)
        path = self.first_weights = find_weights(name.head, name.options.get("checkpoint"))
        description = read_weights(path)[0]
        with trusting_name(name):
            description.check_loadable(game, path)
        if _seen_by(description.network, game).observations.shape != description.as_trained(game).observations.shape:
            raise InputError(
                f"{self.recipe.start_from} was trained with observation = {description.observation!r}. "
                "Give the recipe that too."
            )
        self.recipe = self.recipe.model_copy(update={"network": description.network})
        return description.provenance

    def _source(self, key: str) -> str:
        """The teacher or the dataset, if the run imitates one."""
        return getattr(self.recipe.imitation, key) if self.recipe.algorithms[0] == "imitation" else ""

    def _dataset_provenance(self) -> Provenance:
        if not (name := self._source("dataset")):
            return Provenance()
        check_dataset(dataset := open_dataset(name), self.game, self.description)
        return dataset.provenance()

    def _check_stages(self, stages: list[dict[str, Any]]) -> None:
        """So that a mistake in a late stage shows now."""
        with closing(_alone(self.task).make_batch(1, "Disabled")) as env:
            for stage in stages:
                env.batch.set_difficulty(**stage | ({"opponent": None} if self.game.two_sided else {}))

    def _check_agents(self, stages: list[dict[str, Any]]) -> None:
        """Make each opponent and the teacher once, with `random` standing in for the networks among them."""
        for task in [self.task, *map(self.task.changed, stages), *self.validation.tasks.values()]:
            if (opponent := task.arguments.get("opponent")) is not None:
                task.changed({"opponent": (others := _without_networks(opponent, task.game()))}).make().close()
                self._against_networks += [task] if others != opponent else []
        if teacher := self._source("teacher"):
            with teacher_for(self.task, _without_networks(teacher, self.task.game()), 0):
                pass


def _without_networks(agents: Any, game: Game) -> Any:
    """A name, or a list of names with weights. Each network in it is checked, which loads no torch."""
    if isinstance(agents, list):
        return [_without_networks(item, game) for item in agents]
    if not isinstance(agents, str) or parse_name(agents).path is None:
        return agents
    check_agents([agents], game)
    return "random"


def _alone(task: Task) -> Task:
    return task.changed({"opponent": None}) if issubclass(task.game_type, TwoSidedGame) else task


def _game_of(task: Task) -> Game:
    """Unlike `Task.game`, this checks all of the env's arguments, apart from its opponent."""
    with closing(_alone(task).make()) as env:
        return env.game


def _seen_by(network: NetworkSettings, game: Game) -> Game:
    """A user's network takes the env's observation. Ours take planes in place of any but pixels."""
    return game if network.is_users or game.observation == "pixels" else game.observing("planes")


def _describe(recipe: Recipe, task: Task, game: Game) -> Description:
    sees_pixels, cosmetics = game.observation == "pixels", cosmetics_of(game)
    return Description(
        env=task.id,
        env_args=portable_arguments(task),
        versions=library_versions(),
        game=game.name,
        planes=(game.num_planes, *game.shape),
        any_size=False,
        network=recipe.network,
        play=recipe.play,
        reward=game.options().get("reward"),
        kinds=game.options().get("kinds"),
        reward_scale=recipe.reward_scale,
        discount=recipe.ppo.gamma if recipe.algorithm == "ppo" else recipe.discount or default_discount(game),
        observation=game.observation,
        frame_size=game.pictures.frame_size if sees_pixels else None,
        drawing=cosmetics if sees_pixels and game.portable(cosmetics).keys() == cosmetics.keys() else None,
    )
