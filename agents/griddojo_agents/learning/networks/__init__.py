"""Networks. Ours and a user's are made in one way: `NAME(observation_space, action_space, **options)`."""

from collections.abc import Callable
from typing import Any

from gymnasium import spaces
from torch import nn

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.agent.user_code import call_checked, import_callable
from griddojo_agents.learning.networks.boards.conv import Conv
from griddojo_agents.learning.networks.boards.mlp import Mlp
from griddojo_agents.learning.networks.boards.patches import Patches
from griddojo_agents.learning.networks.boards.slides import Slides
from griddojo_agents.learning.networks.boards.sparse import Sparse
from griddojo_agents.learning.networks.checks import check_network, explaining
from griddojo_agents.learning.networks.kernels.windows import LINES_PLANES
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.networks.stones.codebook import Codebook
from griddojo_agents.learning.networks.stones.lines import Lines
from griddojo_agents.learning.networks.tiles.links import Links
from griddojo_agents.learning.networks.tiles.pairs import PAIRS_PLANES, Pairs
from griddojo_agents.learning.stored.recipes import NetworkSettings


def build_network(settings: NetworkSettings, game: Game) -> Network:
    """A new network for the observations of `game`. A user's own is imported, and tried on a few positions."""
    name = f"The network {settings.kind}"
    arguments = {"observation_space": game.observations.space(), "action_space": spaces.Discrete(game.num_actions)}
    if not settings.is_users:
        factory, options = _our_kind(settings.kind, game)
        options = {**settings.options, **options, "layers": settings.layers}
        return Network(call_checked(settings.kind, factory, arguments, **options), game)
    factory = import_callable(settings.kind, "network")
    with explaining(f"{name} could not be made"):
        module = call_checked(settings.kind, factory, arguments, **settings.model_dump()["options"])
    if not isinstance(module, nn.Module):
        raise InputError(f"{name} must be a torch.nn.Module, not {type(module).__name__}.")
    check_network(name, module, game)
    return Network(module, game)


def _our_kind(kind: str, game: Game) -> tuple[Callable[..., nn.Module], dict[str, Any]]:
    """The class of this kind, and the options that the game decides."""
    sees_pixels = game.observation == "pixels"
    if kind == "mlp":
        return Mlp, {}
    if kind == "patches" and sees_pixels:
        return Patches, {}
    if kind == "patches" or sees_pixels:
        raise InputError(
            f"network.kind = {kind!r} does not suit observation = {game.observation!r}. "
            "'patches' is for pixels alone, and 'mlp' suits every observation."
        )
    if kind == "sparse":
        return Sparse, {}
    if kind == "conv" and game.acts_on_cells:
        return Conv, {"any_size": game.has_fixed_planes}
    if kind in ("lines", "codebook") and game.plane_names == LINES_PLANES and game.num_actions == game.cells:
        return Lines if kind == "lines" else Codebook, {}
    if kind == "links" and game.options().get("mask") == "tiles":
        raise InputError("The network 'links' rates the links that the mask shows it, so it needs mask='links'.")
    if kind in ("pairs", "links") and game.plane_names == PAIRS_PLANES:
        return Pairs if kind == "pairs" else Links, {"kinds": game.options()["kinds"]}
    if kind == "slides" and game.name == "puzzle":
        return Slides, {}
    raise InputError(f"network.kind = {kind!r} does not suit {game.name}. 'mlp' suits every game.")
