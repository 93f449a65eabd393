"""Networks for small boards."""

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.gomoku import Gomoku
from griddojo.lianliankan import Lianliankan
from griddojo_agents.learning.networks.base import Network
from griddojo_agents.learning.networks.conv import Conv
from griddojo_agents.learning.networks.lines import Lines
from griddojo_agents.learning.networks.mlp import Mlp
from griddojo_agents.learning.networks.pairs import Pairs
from griddojo_agents.learning.recipes import NetworkSettings


def build_network(settings: NetworkSettings, game: Game) -> Network:
    if settings.kind == "mlp":
        return Mlp(game.num_planes * game.cells, settings.layers, game.num_actions)
    if settings.kind == "conv" and game.acts_on_cells:
        return Conv(game.num_planes, settings.layers, game.num_actions - game.cells)
    if settings.kind == "lines" and isinstance(game, Gomoku):
        return Lines(settings.layers)
    if settings.kind == "pairs" and isinstance(game, Lianliankan):
        return Pairs(game.kinds, settings.layers)
    raise InputError(f"network.kind = {settings.kind!r} does not suit {game.name}. 'mlp' suits every game.")
