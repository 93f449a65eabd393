"""Lianliankan as single and batched environments."""

from griddojo.core.env import GameEnv
from griddojo.core.vector import GameVectorEnv
from griddojo.lianliankan.game import Lianliankan


class LianliankanEnv(GameEnv):
    game_type = Lianliankan


class LianliankanVectorEnv(GameVectorEnv):
    game_type = Lianliankan
