"""Grades Gomoku's moves, and says why in a player's words."""

from griddojo_agents.baselines.gomoku.grading.grader import GomokuGrader
from griddojo_agents.baselines.gomoku.grading.tuning import HOPELESS, expected_score

__all__ = ["HOPELESS", "GomokuGrader", "expected_score"]
