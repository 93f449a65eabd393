"""Gomoku as single and batched environments, in which an opponent answers each move."""

from griddojo.core.two_sided.env import TwoSidedEnv, TwoSidedVectorEnv
from griddojo.gomoku.game import Gomoku


class GomokuEnv(TwoSidedEnv):
    game_type = Gomoku
    game: Gomoku


class GomokuVectorEnv(TwoSidedVectorEnv):
    game_type = Gomoku
    game: Gomoku
