"""Gomoku: its environments, planning functions and notation."""

import os
from typing import TYPE_CHECKING, Any

from griddojo.core.planning import from_observation, legal_mask, next_state, observe, symmetries
from griddojo.core.state import State
from griddojo.gomoku.env import GomokuEnv, GomokuVectorEnv
from griddojo.gomoku.game import Gomoku
from griddojo.gomoku.notation import format_moves, parse_moves, read_positions

if TYPE_CHECKING:
    from griddojo.gomoku.aec import GomokuAECEnv

__all__ = [
    "Gomoku",
    "GomokuEnv",
    "GomokuVectorEnv",
    "State",
    "aec_env",
    "format_moves",
    "from_observation",
    "legal_mask",
    "next_state",
    "observe",
    "parse_moves",
    "read_positions",
    "symmetries",
]


def aec_env(size: int = 19, rule: str = "freestyle", **options: Any) -> "GomokuAECEnv":
    """Gomoku as a PettingZoo AEC env, in which `player_0` is Black and `player_1` is White.

    Arguments:
        size: The board's side, from `n_in_row` to 25.
        rule: "freestyle" (five or more win), "standard" (exactly five) or "renju".
        options: Any other argument of `GomokuEnv` except `opponent` and `color`, such as `n_in_row`, `opening`,
            `observation` or `render_mode`. `observation_keys` renames the two keys of an observation.

    Action space:
        `Discrete(size * size)`. Action `row * size + col` places a stone.

    Observation space:
        A `Dict`. "observation" is the board as that player sees it, by default `MultiBinary((4, size, size))`.
        "action_mask" is int8, and all zeros for the player who is not to move.

    Rewards:
        At the end the winner gets 1 and the loser -1. A draw pays 0. An illegal action costs its player 1.

    Episode end:
        It terminates when a side wins, or as a draw when no legal move is left. It is truncated at `max_steps`,
        which is twice the cells. A player whose illegal action reaches that limit loses.
    """
    # Importing PettingZoo picks an audio driver that most Linux machines lack, for the whole process.
    driver = os.environ.get("SDL_AUDIODRIVER")
    from griddojo.gomoku.aec import GomokuAECEnv

    os.environ.pop("SDL_AUDIODRIVER", None)
    if driver is not None:
        os.environ["SDL_AUDIODRIVER"] = driver
    return GomokuAECEnv(size=size, rule=rule, **options)
