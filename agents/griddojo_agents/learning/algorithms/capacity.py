"""Refuses a network or a batch that is too large, if possible before any memory is taken for it."""

import math

import torch

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.agent.user_code import PYTHON
from griddojo_agents.learning.algorithms.interface import MOST_BYTES
from griddojo_agents.learning.networks import Network, build_network
from griddojo_agents.learning.stored.recipes import NetworkSettings, Recipe
from griddojo_agents.learning.stored.weights import MAX_BYTES

MAX_PARAMETERS = 50_000_000


def build_within_limits(settings: NetworkSettings, game: Game) -> Network:
    """`build_network`. Our own kinds are measured first. A user's must be made for that."""
    with torch.device("cpu" if settings.is_users else "meta"):
        network = build_network(settings, game)
    if (count := sum(parameter.numel() for parameter in network.parameters())) > MAX_PARAMETERS:
        raise InputError(
            f"The network would have {count:,} parameters, and the limit is {MAX_PARAMETERS:,}. "
            "Make its layers fewer or narrower."
        )
    if 4 * sum(tensor.numel() for tensor in network.state_dict().values()) > MAX_BYTES:
        raise InputError(f"The network's state_dict would take over {MAX_BYTES // 2**20} MB, which is the limit.")
    return network if settings.is_users else build_network(settings, game)


def check_batches(recipe: Recipe, game: Game) -> None:
    """A training step keeps each sample's inputs and features as float32, and about as much again for gradients."""
    is_dense = recipe.network.kind in ("mlp", "sparse", "slides", "patches")
    places = 0 if recipe.network.is_users else 1 if is_dense else game.cells
    most = MOST_BYTES // (8 * (math.prod(game.observations.shape) + places * sum(recipe.network.layers)))
    for algorithm in (name for name, _ in recipe.phases if not name.startswith(PYTHON)):
        batch = getattr(recipe, algorithm).batch
        if (min(batch, recipe.ppo.envs * recipe.ppo.rollout) if algorithm == "ppo" else batch) > most:
            raise InputError(f"A training step would take over 16 GB. Here {algorithm}.batch can be at most {most:,}.")
