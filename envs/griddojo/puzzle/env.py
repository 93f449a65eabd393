"""The sliding puzzle as single and batched environments."""

from griddojo.core.env import GameEnv
from griddojo.core.vector import GameVectorEnv
from griddojo.puzzle.game import Puzzle


class PuzzleEnv(GameEnv):
    game_type = Puzzle


class PuzzleVectorEnv(GameVectorEnv):
    game_type = Puzzle
