"""A recipe in the middle of being carried out, in memory."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation import evaluate
from griddojo_agents.learning.agent import NetworkAgent
from griddojo_agents.learning.capacity import check_batches, check_network
from griddojo_agents.learning.curves import SCORE
from griddojo_agents.learning.learner import VALIDATION_SEED, Learner, Metrics, Setup
from griddojo_agents.learning.networks import Network, build_network
from griddojo_agents.learning.optimizer import Optimizer
from griddojo_agents.learning.ppo.learner import PpoLearner
from griddojo_agents.learning.recipes import Recipe
from griddojo_agents.learning.runs import Row
from griddojo_agents.learning.supervised.alphazero import AlphaZeroLearner
from griddojo_agents.learning.supervised.dataset import DatasetLearner
from griddojo_agents.learning.supervised.teacher import TeacherLearner
from griddojo_agents.learning.weights import Description, find_weights, load_weights
from griddojo_agents.runtime.workers import Pool

_TWO_SIDED_DISCOUNT = 0.98  # a quick win is worth more than a slow one
_ROWS = 200


class Trainer:
    """Making one checks everything in the recipe, and writes nothing."""

    def __init__(self, recipe: Recipe, *, fresh: bool, trust: bool) -> None:
        """A `fresh` run takes its network from `start_from`. Any other is about to be given its state."""
        task = Task.of(recipe.env, recipe.env_args)
        self._validation_tasks = _validation_tasks(recipe, task)
        training = task.changed(recipe.train_args)
        with training.make() as env:
            game = env.game.observing("planes")
        with self._isolated(recipe, 0):
            network, self.recipe = _first_network(recipe, game, fresh)
            check_batches(self.recipe, game)
            optimizer = Optimizer(network.to(_device(recipe.device)), self.recipe, game)
            self.setup = Setup(self.recipe, training, game, _describe(self.recipe, task, game), network, optimizer)
            learners: dict[str, Callable[[Setup], Learner]] = {
                "ppo": PpoLearner,
                "alphazero": AlphaZeroLearner,
                "imitation": TeacherLearner if recipe.imitation.teacher else partial(DatasetLearner, trust=trust),
            }
            self._learners = [learners[algorithm](self.setup) for algorithm, _ in recipe.phases]
        self.steps, self.seconds, self.cpu_seconds = 0, 0.0, 0.0
        self.rows: list[Row] = []
        self.best: Row | None = None

    @property
    def is_finished(self) -> bool:
        return self.steps >= self.recipe.total_steps

    def advance(self, pool: Pool) -> Metrics | None:
        """One iteration. Returns its metrics if a row of them is due, with a validation's if that is due too."""
        (phase, progress), before, total = self._phase(), self.steps, self.recipe.total_steps

        def has_passed_one_of(parts: int) -> bool:
            return self.steps * parts // total > before * parts // total

        with self._isolated(self.recipe, 1 + self.steps) as seed:
            steps, metrics = self._learners[phase].iterate(seed, progress, pool)
            if not all(parameter.isfinite().all() for parameter in self.setup.network.parameters()):
                raise InputError(f"Training diverged after {before:,} steps. Start again with a lower learning rate.")
            self.steps += steps
            if has_passed_one_of(self.recipe.validation.times):
                metrics |= self._validate()
            elif not has_passed_one_of(_ROWS):
                return None
        return {name: float(f"{value:.6g}") for name, value in metrics.items() if math.isfinite(value)}

    def get_state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "seconds": self.seconds,
            "cpu_seconds": self.cpu_seconds,
            "rows": self.rows,
            "best": self.best,
            "network": self.setup.network.get_arrays(),
            "optimizer": self.setup.optimizer.get_state(),
            "learner": self._learners[self._phase()[0]].get_state(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.steps, self.best = max(0, int(state["steps"])), state["best"]
        self.seconds, self.cpu_seconds = float(state["seconds"]), float(state["cpu_seconds"])
        self.rows = [{name: value + 0 for name, value in row.items()} for row in state["rows"]]
        self.setup.network.set_arrays(state["network"])
        self.setup.optimizer.set_state(state["optimizer"])
        self._learners[self._phase()[0]].set_state(state["learner"])

    def close(self) -> None:
        for learner in self._learners:
            learner.close()

    def _phase(self) -> tuple[int, float]:
        """The phase under way, and the share of it that is done."""
        left = self.steps
        for phase, (_, length) in enumerate(self.recipe.phases):
            if left < length:
                return phase, left / length
            left -= length
        return phase, 1

    def _validate(self) -> Metrics:
        """Play the task itself, with the bare network, and none of the training's easier starts or other rewards."""
        agent = NetworkAgent(self.setup.game, 0, self.setup.network, self.recipe.play.temperature)
        episodes = self.recipe.validation.episodes
        results = {
            opponent: evaluate(task.id, agent, episodes=episodes, seed=VALIDATION_SEED, env_args=task.arguments)[0]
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

    @staticmethod
    @contextmanager
    def _isolated(recipe: Recipe, count: int) -> Iterator[int]:
        """Seed the global generators, which SB3 and torch draw from, and put them and the threads back afterwards."""
        seed = int(np.random.SeedSequence([recipe.seed, count]).generate_state(1, np.uint64)[0])
        with ExitStack() as stack:
            stack.enter_context(torch.random.fork_rng(range(torch.cuda.device_count())))
            stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(recipe.threads or torch.get_num_threads())
            torch.default_generator.manual_seed(seed)
            if torch.cuda.is_available():
                torch.cuda.manual_seed_all(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
            yield seed


def _validation_tasks(recipe: Recipe, task: Task) -> dict[str, Task]:
    """The tasks to validate on, by their opponents' labels. A game for one has a single task, with no label."""
    task, tasks = task.changed({"observation": "planes"}), {}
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


def _first_network(recipe: Recipe, game: Game, fresh: bool) -> tuple[Network, Recipe]:
    if not (fresh and recipe.start_from):
        check_network(recipe.network, game)
        return build_network(recipe.network, game), recipe
    head, options, _ = parse_name(recipe.start_from)
    network, description = load_weights(find_weights(head, options.get("checkpoint")), game)
    return network, recipe.model_copy(update={"network": description.network})


def _describe(recipe: Recipe, task: Task, game: Game) -> Description:
    fitted_discount = _TWO_SIDED_DISCOUNT if game.two_sided else 1
    return Description(
        env=task.id,
        game=game.name,
        planes=(game.num_planes, *game.shape),
        any_size=recipe.network.kind in ("lines", "pairs") or (recipe.network.kind == "conv" and game.has_fixed_planes),
        network=recipe.network,
        play=recipe.play,
        reward=getattr(game, "reward", None),
        reward_scale=recipe.reward_scale,
        discount=recipe.ppo.gamma if recipe.algorithm == "ppo" else fitted_discount,
    )


def _device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError):  # a build without CUDA asserts
        raise InputError(f"device = {name!r} is not available here. Use 'auto' or 'cpu'.") from None
