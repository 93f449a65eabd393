"""Lianliankan as single and batched environments."""

from griddojo.core.env import GameEnv
from griddojo.core.vector import GameVectorEnv
from griddojo.lianliankan.game import Lianliankan


class LianliankanEnv(GameEnv):
    """Lianliankan on one board: `gym.make("griddojo/Lianliankan-v0")`, `LianliankanHard-v0` or `LianliankanSmall-v0`.

    Two equal tiles are removed when a path of at most three straight segments joins them through empty cells.

    Arguments:
        rows, cols: The board's size, each up to 32.
        kinds: How many different tiles there are, up to 100. The cells must hold each equally often, in pairs.
        border: Whether a path may use a ring of empty cells around the board.
        gravity: Where tiles fall after a removal: "none", "down", "up", "left", "right", "split-vertical",
            "split-horizontal", "gather-vertical" or "gather-horizontal".
        shuffles: How many reshuffles a game has, up to 100.
        solvable: Whether to deal only boards that can be cleared without a reshuffle.
        mask: "links" (the default) offers only tiles that have a link. "tiles" offers every tile.
        reward: "pairs" (the default), "sparse" or "shaped".
        empty: The symbol of an empty cell in `boards` that are given as text, if the text leaves a doubt.

    Action space:
        `Discrete(rows * cols + 1)`. Action `row * cols + col` clicks a cell, and two clicks remove a pair.
        The last action reshuffles.

    Observation space:
        `MultiBinary((C, rows, cols))`. The planes mark all tiles, the selected tile, and each kind. The remaining
        planes count the reshuffles left, in binary. The "board" observation holds the kinds, with 0 for an empty
        cell and the selected tile negated.

    Rewards:
        "pairs" pays `2 / cells` for a pair, and 1 more for the cleared board. "sparse" pays only that 1. "shaped"
        adds to "pairs" the change in how many tiles have a link, at a quarter of a pair each. An illegal action
        costs as much as a pair pays, and under "shaped" also what the links are worth.

    Episode end:
        It terminates as a win when the board is empty, and as a loss when no link and no reshuffle is left.
        It is truncated at the step limit, which is four times the cells.
    """

    game_type = Lianliankan


class LianliankanVectorEnv(GameVectorEnv):
    """Lianliankan on many boards at once: `gym.make_vec("griddojo/LianliankanSmall-v0", num_envs=1024)`."""

    game_type = Lianliankan
