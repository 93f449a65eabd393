"""Refuses settings that our algorithms could not carry out, without torch and before any memory is taken."""

import math
from typing import Any

from griddojo import InputError
from griddojo.core.errors import check_names
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.agent.user_code import import_callable
from griddojo_agents.datasets import Dataset
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.algorithms.samples import packed_widths
from griddojo_agents.learning.kinds import ALGORITHMS, NETWORKS
from griddojo_agents.learning.playing.agents import chosen_play
from griddojo_agents.learning.stored.recipes import PlaySettings, Recipe
from griddojo_agents.learning.stored.weights import Description

_MOST_BYTES = 16 * 2**30  # for a rollout, a replay buffer or a training step


def check_algorithm(name: str, recipe: Recipe, game: Game) -> None:
    """One of the recipe's phases, in the game as its network sees it. A user's own is only imported."""
    if name not in ALGORITHMS:
        import_callable(name, "algorithm")
    elif name == "ppo":
        ppo = recipe.ppo
        _check_step(name, min(ppo.batch, ppo.envs * ppo.rollout), recipe, game)
        if ppo.envs * ppo.rollout % ppo.batch == 1:
            raise InputError("ppo.batch leaves one sample over. Use a divisor of ppo.envs * ppo.rollout.")
        if ppo.envs * ppo.rollout > (
            most := _MOST_BYTES // (math.prod(game.observations.shape) + 5 * game.num_actions)
        ):
            raise InputError(f"A rollout would take over 16 GB. Here ppo.envs * ppo.rollout can be at most {most:,}.")
    else:
        settings = getattr(recipe, name)
        _check_step(name, settings.batch, recipe, game)
        for difficulty in settings.easier:
            check_names(f"setting in {name}.easier", difficulty, game.dealing_fields)
            game.rules(**difficulty)
        if settings.buffer > (most := _MOST_BYTES // (sum(packed_widths(game)) + 2 * game.num_actions + 4)):
            raise InputError(
                f"A buffer of {settings.buffer:,} samples would take over 16 GB. The most here is {most:,}."
            )
        if name == "alphazero":
            chosen_play(PlaySettings(), game, sims=settings.sims, search=settings.search)
            if settings.opening and not game.two_sided:
                raise InputError(f"alphazero.opening looks for even starts between two sides, and {game.name} has one.")


def check_dataset(dataset: Dataset, game: Game, description: Description) -> None:
    """Refuse a dataset that the network so described cannot learn this game from."""
    if not game.plays_like(dataset.game) or dataset.game.options().get("reward") != description.reward:
        raise InputError(
            f"The dataset {dataset.name} is of {dataset.env_id} with {dataset.env_args}. "
            "Give the recipe that env, with the same board, rules and reward."
        )
    description.check_sees(dataset.game, f"The network that is to learn from the dataset {dataset.name}")


def curriculum_stages(recipe: Recipe, task: Task, game: Game) -> list[dict[str, Any]]:
    """The arguments of `set_difficulty` for each of PPO's stages, and last for the task as it is."""
    if recipe.pool.share and not game.two_sided:
        raise InputError(f"A pool of past versions needs an opponent's seat, and {game.name} has none.")
    defaults = {key: getattr(game, key, None) for stage in recipe.curriculum.stages for key in stage}
    defaults |= {"opponent": game.default_opponent} if isinstance(game, TwoSidedGame) else {}
    stages = [
        {key: task.changed(stage).arguments.get(key, value) for key, value in defaults.items()}
        for stage in [*recipe.curriculum.stages, {}]
    ]
    if any(stage.get("opponent", "") is None for stage in stages):
        raise InputError("PPO needs an opponent. For self-play, name one and set pool.share, as gomoku9-ppo does.")
    return stages


def _check_step(name: str, batch: int, recipe: Recipe, game: Game) -> None:
    """A training step keeps each sample's inputs and features as float32, and about as much again for gradients."""
    network = recipe.network
    places = 0 if network.is_users else 1 if NETWORKS[network.kind].is_dense else game.cells
    if batch > (most := _MOST_BYTES // (8 * (math.prod(game.observations.shape) + places * sum(network.layers)))):
        raise InputError(f"A training step would take over 16 GB. Here {name}.batch can be at most {most:,}.")
