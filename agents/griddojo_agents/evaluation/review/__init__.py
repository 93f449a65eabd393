"""Judges single moves and whole games: what each move lost, and whether that is proved."""

from griddojo_agents.agent.grader import VERDICTS, Grades, ReviewedMove, StoppedError, accuracy
from griddojo_agents.evaluation.review.judge import Judge, grade, review
from griddojo_agents.evaluation.review.rewards import LossReward, VectorLossReward

__all__ = [
    "VERDICTS",
    "Grades",
    "Judge",
    "LossReward",
    "ReviewedMove",
    "StoppedError",
    "VectorLossReward",
    "accuracy",
    "grade",
    "review",
]
