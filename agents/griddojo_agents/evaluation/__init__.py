"""The one way that agents are measured: always masked, and all on the same starts."""

from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.evaluation.aggregates import Estimate, interquartile_mean, probability_of_improvement
from griddojo_agents.evaluation.evaluate import evaluate
from griddojo_agents.evaluation.intervals import wilson_interval
from griddojo_agents.evaluation.results import Evaluation, Mistake

__all__ = [
    "Estimate",
    "Evaluation",
    "Mistake",
    "Usage",
    "evaluate",
    "interquartile_mean",
    "probability_of_improvement",
    "wilson_interval",
]
