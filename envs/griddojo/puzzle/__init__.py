"""The sliding puzzle: its environments, planning functions and notation."""

from griddojo.core.planning import from_observation, legal_mask, next_state, observe, symmetries
from griddojo.core.state import State
from griddojo.puzzle.env import PuzzleEnv, PuzzleVectorEnv
from griddojo.puzzle.game import Puzzle
from griddojo.puzzle.notation import is_solvable, parse_board, read_boards

__all__ = [
    "Puzzle",
    "PuzzleEnv",
    "PuzzleVectorEnv",
    "State",
    "from_observation",
    "is_solvable",
    "legal_mask",
    "next_state",
    "observe",
    "parse_board",
    "read_boards",
    "symmetries",
]
