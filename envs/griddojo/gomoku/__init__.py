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
    """Gomoku as a PettingZoo env: `player_0` is Black and `player_1` is White."""
    # Importing PettingZoo picks an audio driver that most Linux machines lack, for the whole process.
    driver = os.environ.get("SDL_AUDIODRIVER")
    from griddojo.gomoku.aec import GomokuAECEnv

    os.environ.pop("SDL_AUDIODRIVER", None)
    if driver is not None:
        os.environ["SDL_AUDIODRIVER"] = driver
    return GomokuAECEnv(size=size, rule=rule, **options)
