"""The one way that agents are measured: always masked, and all on the same starts."""

from griddojo_agents.evaluation.aggregates import Estimate, interquartile_mean, probability_of_improvement
from griddojo_agents.evaluation.intervals import wilson_interval
from griddojo_agents.evaluation.running import evaluate
from griddojo_agents.evaluation.summary import Evaluation

__all__ = ["Estimate", "Evaluation", "evaluate", "interquartile_mean", "probability_of_improvement", "wilson_interval"]
