"""The one way that agents are measured: always masked, and all on the same starts."""

from griddojo_agents.evaluation.intervals import wilson_interval
from griddojo_agents.evaluation.running import evaluate
from griddojo_agents.evaluation.summary import Evaluation

__all__ = ["Evaluation", "evaluate", "wilson_interval"]
