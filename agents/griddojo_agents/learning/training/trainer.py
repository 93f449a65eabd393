"""A recipe in the middle of being carried out, in memory."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

from griddojo import InputError
from griddojo.core.errors import check_flag
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.base import Agent
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.evaluator import Evaluator
from griddojo_agents.evaluation.overlap import on_unseen_levels
from griddojo_agents.evaluation.results import Evaluation
from griddojo_agents.learning.algorithms.capacity import build_within_limits, check_batches
from griddojo_agents.learning.algorithms.catalogue import CheckedAlgorithm
from griddojo_agents.learning.algorithms.interface import VALIDATION_SEED, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import Optimizer
from griddojo_agents.learning.devices import find_device, has_bfloat16, seeded
from griddojo_agents.learning.networks import Network
from griddojo_agents.learning.networks.compiled import CompiledModule
from griddojo_agents.learning.playing.agents import agent_of
from griddojo_agents.learning.policy import default_discount
from griddojo_agents.learning.stored.description import Description, cosmetics_of
from griddojo_agents.learning.stored.recipes import NetworkSettings, Recipe
from griddojo_agents.learning.stored.runs import Row
from griddojo_agents.learning.stored.weights import find_weights, load_weights
from griddojo_agents.learning.training.curves import SCORE
from griddojo_agents.learning.training.lineage import of_recipe
from griddojo_agents.runtime.trust import trusting
from griddojo_agents.runtime.workers import Pool, open_pool

_ROWS = 200


class Trainer:
    """A run in memory, an iteration at a time. Making one checks everything in the recipe, and writes nothing."""

    def __init__(self, recipe: Recipe, *, fresh: bool, trust: bool) -> None:
        """A `fresh` run takes its network from `start_from`. Any other is about to be given its state."""
        task, self._device, self._trust = Task.of(recipe.env, recipe.env_args), find_device(recipe.device), trust
        training, self.recipe = task.changed(recipe.train_args), recipe
        with self._isolated(0):
            with training.make() as env:
                network, game, self.recipe, inherited = _first_network(recipe, env.game, fresh, trust)
            self._validation_tasks = _validation_tasks(recipe, task, game)
            check_batches(self.recipe, game)
            has_kernels = isinstance(network.module, CompiledModule)  # which are float32
            network.trains_in_bfloat16 = recipe.bfloat16 and has_bfloat16(self._device) and not has_kernels
            optimizer = Optimizer(network.to(self._device), self.recipe, game)
            description, own = _describe(self.recipe, task, game, network), of_recipe(recipe)
            description.model_copy(update={"provenance": own}).check_mask(task.game(), "The network of this recipe")
            self.setup = TrainingSetup(self.recipe, training, game, description, network, optimizer)
            self._validation_agent()  # so that a beam that does not suit the game shows now
            self._algorithms = [CheckedAlgorithm(name, self.setup) for name, _ in recipe.phases]
        self.provenance = own.including(inherited, *(each.provenance for each in self._algorithms))
        self.steps, self.seconds, self.cpu_seconds = 0, 0.0, 0.0
        self.rows: list[Row] = []
        self.best: Row | None = None

    @property
    def is_finished(self) -> bool:
        """Whether all steps of the recipe are done."""
        return self.steps >= self.recipe.total_steps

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

    def get_state(self) -> dict[str, Any]:
        """All that a resumed run needs besides its recipe, as arrays and JSON values."""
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

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        self.steps, self.best = max(0, int(state["steps"])), state["best"]
        self.seconds, self.cpu_seconds = float(state["seconds"]), float(state["cpu_seconds"])
        self.rows = [{name: value + 0 for name, value in row.items()} for row in state["rows"]]
        self.provenance = self.provenance.including(Provenance.model_validate(state["provenance"]))
        self.setup.network.set_arrays(state["network"])
        self.setup.optimizer.set_state(state["optimizer"])
        with self._isolated(0):
            self._algorithms[self._phase()[0]].set_state(state["learner"])

    def close(self) -> None:
        """Close the algorithms' boards and agents."""
        for algorithm in self._algorithms:
            algorithm.close()

    def _phase(self) -> tuple[int, float]:
        """The phase under way, and the share of it that is done."""
        left = self.steps
        for phase, (_, length) in enumerate(self.recipe.phases):
            if left < length:
                return phase, left / length
            left -= length
        return phase, 1

    def _validation_agent(self) -> Agent:
        """The bare network, unless the recipe asks for a beam."""
        setup, beam = self.setup, self.recipe.validation.beam
        return agent_of(
            setup.policy(), setup.game, 0, self.recipe.play, temperature=None, beam=beam, sims=0, search=None
        )

    def _validate(self) -> Metrics:
        """Play the task itself, with none of the training's easier starts or other rewards, and none of its levels."""
        results = {
            opponent: _validation(on_unseen_levels(task, self.provenance), self._validation_agent(), self.recipe)
            for opponent, task in self._validation_tasks.items()
        }
        metrics = {
            f"validation/{name}": float(np.mean([getattr(result, name) for result in results.values()]))
            for name in ("success_rate", "mean_return", "mean_length")
        }
        metrics |= {SCORE + name: (1 + result.mean_return) / 2 for name, result in results.items() if name}
        if self.best is None or metrics["validation/mean_return"] >= self.best["mean_return"]:
            self.best = {"steps": self.steps, **{name.partition("/")[2]: value for name, value in metrics.items()}}
        return metrics

    @contextmanager
    def _isolated(self, count: int) -> Iterator[int]:
        """Seed the global generators, which SB3 and torch draw from, and put them and the threads back afterwards."""
        seed = int(np.random.SeedSequence([self.recipe.seed, count]).generate_state(1, np.uint64)[0])
        with ExitStack() as stack:
            stack.enter_context(seeded(seed, self._device))
            stack.enter_context(trusting(self._trust))
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(self.recipe.threads or torch.get_num_threads())
            yield seed


def _validation(given: Task, agent: Agent, recipe: Recipe) -> Evaluation:
    """An evaluation on starts that neither training nor `evaluate` deals."""
    with (task := given.varied()).make() as env:
        task_spec, starts = TaskSpec.of(task), Starts.dealt(task, recipe.validation.episodes, VALIDATION_SEED)
    entry = Entry("validation", "validation", task_spec.agent_specs(agent, 0), [])
    evaluator = Evaluator(task_spec, env.game, [entry], starts, env.max_steps)
    with open_pool(1, None) as pool:
        evaluator.play(pool, with_examples=False)
    return evaluator.summary()[0]


def _validation_tasks(recipe: Recipe, task: Task, game: Game) -> dict[str, Task]:
    """The tasks to validate on, by their opponents' labels. A game for one has a single task, with no label."""
    size = {"pixel_size": game.pixel_size} if game.observation == "pixels" else {}
    task, tasks = task.changed({"observation": game.observation, "observation_keys": None, **size}), {}
    if issubclass(task.game_type, TwoSidedGame):
        for opponent in recipe.validation.opponents or [
            task.arguments.get("opponent") or task.game_type.default_opponent
        ]:
            label = parse_name(opponent).label if isinstance(opponent, str) else "the lineup"
            tasks[label] = task.changed({"opponent": opponent})
    elif recipe.validation.opponents:
        raise InputError(f"validation.opponents is for games of two sides: {task.id} has no opponent.")
    for each in tasks.values() or [task]:
        each.make().close()
    return tasks or {"": task}


def _first_network(recipe: Recipe, game: Game, fresh: bool, trust: bool) -> tuple[Network, Game, Recipe, Provenance]:
    """The network, and the game as it sees that. `start_from` brings its `[network]` table and its provenance."""
    if not (fresh and recipe.start_from):
        game = _seen_by(recipe.network, game)
        return build_within_limits(recipe.network, game), game, recipe, Provenance()
    head, options, _ = parse_name(recipe.start_from)
    path = find_weights(head, options.get("checkpoint"))
    network, description = load_weights(path, game, check_flag("trust", options.get("trust", trust)))
    game = _seen_by(description.network, game)
    if game.observations.shape != description.as_trained(game).observations.shape:
        raise InputError(
            f"{recipe.start_from} was trained with observation = {description.observation!r}. Give the recipe that too."
        )
    return network, game, recipe.model_copy(update={"network": description.network}), description.provenance


def _seen_by(network: NetworkSettings, game: Game) -> Game:
    """A user's network takes the env's observation. Ours take planes in place of any but pixels."""
    return game if network.is_users or game.observation == "pixels" else game.observing("planes")


def _describe(recipe: Recipe, task: Task, game: Game, network: Network) -> Description:
    sees_pixels, cosmetics = game.observation == "pixels", cosmetics_of(game)
    return Description(
        env=task.id,
        game=game.name,
        planes=(game.num_planes, *game.shape),
        any_size=getattr(network.module, "any_size", False) is True,
        network=recipe.network,
        play=recipe.play,
        reward=getattr(game, "reward", None),
        kinds=getattr(game, "kinds", None),
        reward_scale=recipe.reward_scale,
        discount=recipe.ppo.gamma if recipe.algorithm == "ppo" else default_discount(game),
        observation=game.observation,
        frame_size=game.pictures.frame_size if sees_pixels else None,
        drawing=cosmetics if sees_pixels and game.portable(cosmetics).keys() == cosmetics.keys() else None,
    )
