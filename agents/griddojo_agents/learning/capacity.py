"""Refuses a network that is too large, before any memory is taken for it."""

import torch

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.learning.learner import MOST_BYTES
from griddojo_agents.learning.networks import build_network
from griddojo_agents.learning.recipes import NetworkSettings, Recipe

MAX_PARAMETERS = 50_000_000


def check_network(settings: NetworkSettings, game: Game) -> None:
    with torch.device("meta"):
        count = sum(parameter.numel() for parameter in build_network(settings, game).parameters())
    if count > MAX_PARAMETERS:
        raise InputError(
            f"The network would have {count:,} parameters, and the limit is {MAX_PARAMETERS:,}. "
            "Make network.layers fewer or narrower."
        )


def check_batches(recipe: Recipe, game: Game) -> None:
    """A training step keeps each sample's inputs and features as float32, and about as much again for gradients."""
    places = 1 if recipe.network.kind == "mlp" else game.cells
    most = MOST_BYTES // (8 * (game.num_planes * game.cells + places * sum(recipe.network.layers)))
    for algorithm, _ in recipe.phases:
        batch = getattr(recipe, algorithm).batch
        if (min(batch, recipe.ppo.envs * recipe.ppo.rollout) if algorithm == "ppo" else batch) > most:
            raise InputError(f"A training step would take over 16 GB. Here {algorithm}.batch can be at most {most:,}.")
