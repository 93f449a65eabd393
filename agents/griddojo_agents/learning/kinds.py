"""The networks and the algorithms that a recipe can name, with all that is known of them without torch."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from griddojo import InputError
from griddojo.core.errors import check_int, check_names
from griddojo.core.game import Game

#: The `plane_names` of a game of stones in lines, and of a game of tiles in pairs.
STONE_PLANES, TILE_PLANES = ("own", "other", "black", "white"), ("tile", "selected", "first kind")

_VECTOR = 32  # the floats that a network's kernel works on at once


class NetworkKind(NamedTuple):
    """One of our networks. Like a user's, it is made as `NAME(observation_space, action_space, **options)`."""

    factory: str  # "module:NAME" in `networks/`
    layers: tuple[int, ...]  # for a recipe that names the kind alone
    suits: Callable[[Game], bool] = lambda game: True
    observations: tuple[str, ...] = ("planes",)
    is_dense: bool = False  # whether a layer's width is that of a whole board's features, and not of each cell's
    is_compiled: bool = False  # whether it plays through a kernel, and so is quick enough for a deep search
    reads_stock: bool = True  # whether it reads the planes that count reshuffles
    defaults: Mapping[str, Any] = {}  # of the options that `network.options` may set
    fixed: Callable[[Game], dict[str, Any]] = lambda game: {}  # the options that the game decides
    check: Callable[[str, Game, Mapping[str, Any]], None] = lambda name, game, options: None


class AlgorithmKind(NamedTuple):
    """One of our algorithms. Like a user's, it is made as `NAME(setup)`."""

    factory: str  # "module:NAME" in `algorithms/`
    tables: tuple[str, ...]  # those that it reads in a recipe


def _has_stones(game: Game) -> bool:
    return game.plane_names == STONE_PLANES and game.num_actions == game.cells


def _has_tiles(game: Game) -> bool:
    return game.plane_names == TILE_PLANES


def _kinds_of_tile(game: Game) -> dict[str, Any]:
    return {"kinds": game.options()["kinds"]}


def _check_widths(name: str, game: Game, options: Mapping[str, Any]) -> None:
    if any(width % _VECTOR for width in options["layers"]):
        raise InputError(
            f"The layers of a {name} network must be multiples of {_VECTOR} wide, not {options['layers']}."
        )


def _check_codebook(name: str, game: Game, options: Mapping[str, Any]) -> None:
    _check_widths(name, game, options)
    if len(options["layers"]) != 2:
        raise InputError(f"A codebook network has two layers, as in [128, 64], not {options['layers']}.")


def _check_rays(name: str, game: Game, options: Mapping[str, Any]) -> None:
    _check_widths(name, game, options)
    if len(set(options["layers"][1:-1])) != 1:
        raise InputError(
            "A rays network has one or more equal layers between its first and its last, as in [64, 32, 32, 64], "
            f"not {options['layers']}."
        )


def _check_links(name: str, game: Game, options: Mapping[str, Any]) -> None:
    check_int("network.options.turns", options["turns"], 0, 3)
    if len(options["layers"]) < 2:
        raise InputError(f"The network 'links' needs two or more layers, as in [32, 96, 96], not {options['layers']}.")


def _check_patches(name: str, game: Game, options: Mapping[str, Any]) -> None:
    patch = check_int("network.options.patch", options["patch"], 1, max(game.pictures.frame_size))
    if patch % (shrink := check_int("network.options.shrink", options["shrink"], 1, patch)):
        raise InputError(f"network.options.shrink must divide the patch's side of {patch}, and {shrink} does not.")
    if len(options["layers"]) < 2:
        raise InputError("'patches' needs two or more network.layers: a patch's features, and a dense layer.")


NETWORKS = {
    "mlp": NetworkKind("boards.mlp:Mlp", (256, 128), observations=("planes", "pixels"), is_dense=True),
    "sparse": NetworkKind("boards.sparse:Sparse", (256, 32), is_dense=True, is_compiled=True, check=_check_widths),
    "slides": NetworkKind("boards.slides:Slides", (192, 192, 96), lambda game: game.name == "puzzle", is_dense=True),
    "conv": NetworkKind(
        "boards.conv:Conv",
        (32, 32, 32),
        lambda game: game.acts_on_cells,
        fixed=lambda game: {"any_size": game.has_fixed_planes},
    ),
    "lines": NetworkKind("stones.lines:Lines", (32, 16, 16), _has_stones),
    "codebook": NetworkKind("stones.codebook:Codebook", (64, 32), _has_stones, is_compiled=True, check=_check_codebook),
    "rays": NetworkKind("stones.rays:Rays", (64, 32, 32, 64), _has_stones, is_compiled=True, check=_check_rays),
    "pairs": NetworkKind("tiles.pairs:Pairs", (24, 24, 24), _has_tiles, fixed=_kinds_of_tile),
    "links": NetworkKind(
        "tiles.links:Links",
        (32, 96, 96),
        _has_tiles,
        is_compiled=True,
        reads_stock=False,
        defaults={"turns": 0},
        fixed=_kinds_of_tile,
        check=_check_links,
    ),
    "patches": NetworkKind(
        "boards.patches:Patches",
        (48, 256, 128),
        observations=("pixels",),
        is_dense=True,
        defaults={"patch": 12, "shrink": 1},
        check=_check_patches,
    ),
}

ALGORITHMS = {
    "ppo": AlgorithmKind("ppo.algorithm:Ppo", ("ppo", "curriculum", "pool")),
    "imitation": AlgorithmKind("imitation:imitation", ("imitation",)),
    "alphazero": AlgorithmKind("alphazero:AlphaZero", ("alphazero",)),
    "value_iteration": AlgorithmKind("value_iteration:ValueIteration", ("value_iteration",)),
}


def network_options(name: str, game: Game, layers: list[int], given: Mapping[str, Any]) -> dict[str, Any]:
    """All options for one of our networks in this game. Refuses a network that cannot be made so."""
    kind = NETWORKS[name]
    if ("pixels" if game.observation == "pixels" else "planes") not in kind.observations:
        raise InputError(
            f"network.kind = {name!r} does not suit observation = {game.observation!r}. "
            "'patches' is for pixels alone, and 'mlp' suits every observation."
        )
    if not kind.suits(game):
        raise InputError(f"network.kind = {name!r} does not suit {game.name}. 'mlp' suits every game.")
    fixed = {**kind.fixed(game), "layers": layers}
    check_names(f"{name} network option", given.keys() - fixed.keys(), [*kind.defaults, *fixed])
    kind.check(name, game, options := {**kind.defaults, **given, **fixed})
    return options
