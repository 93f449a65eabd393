"""Networks for small boards."""

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.learning.networks.base import Network
from griddojo_agents.learning.networks.conv import Conv
from griddojo_agents.learning.networks.lines import LINES_PLANES, Lines
from griddojo_agents.learning.networks.mlp import Mlp
from griddojo_agents.learning.networks.pairs import PAIRS_PLANES, Pairs
from griddojo_agents.learning.recipes import NetworkSettings


def build_network(settings: NetworkSettings, game: Game) -> Network:
    if settings.kind == "mlp":
        return Mlp(game.num_planes * game.cells, settings.layers, game.num_actions)
    if settings.kind == "conv" and game.acts_on_cells:
        return Conv(game.num_planes, settings.layers, game.num_actions - game.cells)
    if settings.kind == "lines" and game.plane_names == LINES_PLANES and game.num_actions == game.cells:
        return Lines(settings.layers)
    if settings.kind == "pairs" and game.plane_names == PAIRS_PLANES:
        return Pairs(game.options()["kinds"], settings.layers)
    raise InputError(f"network.kind = {settings.kind!r} does not suit {game.name}. 'mlp' suits every game.")
