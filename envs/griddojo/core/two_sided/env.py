"""The single and the batched environment of a game of two sides, in which an opponent answers each move."""

from typing import Any

from griddojo.core.env import BaseEnv, GameEnv
from griddojo.core.two_sided.batch import TwoSidedBatch
from griddojo.core.vector import GameVectorEnv


class _WithOpponent(BaseEnv):
    batch_type = TwoSidedBatch
    batch: TwoSidedBatch

    def set_opponent(self, opponent: Any) -> None:
        """Play against this name, agent, list of (either, weight) or None, from the next reset on."""
        self.batch.set_opponent(opponent)


class TwoSidedEnv(_WithOpponent, GameEnv):
    """One board, with the argument `opponent`. A game's subclass names its `game_type`, a `TwoSidedGame`."""


class TwoSidedVectorEnv(_WithOpponent, GameVectorEnv):
    """Many boards, with the argument `opponent`. A game's subclass names its `game_type`, a `TwoSidedGame`."""
