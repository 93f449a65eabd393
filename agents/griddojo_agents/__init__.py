"""Baselines, training, evaluation and video for the griddojo environments."""

import importlib
from typing import TYPE_CHECKING, Any

from griddojo_agents.agent.base import Agent, Analysis
from griddojo_agents.agent.registry import make_agent
from griddojo_agents.agent.remote import ServerError

if TYPE_CHECKING:
    from griddojo_agents.baselines.gomoku.prover.prover import solve_gomoku
    from griddojo_agents.baselines.lianliankan.solver import solve_lianliankan
    from griddojo_agents.baselines.puzzle.solving import solve_puzzle
    from griddojo_agents.datasets import dataset
    from griddojo_agents.evaluation import evaluate
    from griddojo_agents.evaluation.review import Judge, LossReward, VectorLossReward, grade, review
    from griddojo_agents.language.multi_turn import text_environment
    from griddojo_agents.language.rewards import text_reward
    from griddojo_agents.language.tasks import text_tasks
    from griddojo_agents.learning.algorithms.interface import Algorithm, TrainingSetup
    from griddojo_agents.learning.onnx.export import export
    from griddojo_agents.learning.playing.agents import policy_agent
    from griddojo_agents.learning.training.report import report
    from griddojo_agents.learning.training.train import train
    from griddojo_agents.learning.vec_env import make_sb3_vec_env
    from griddojo_agents.recording import record
    from griddojo_agents.replays import Replay, load_replay
    from griddojo_agents.tournaments import tournament

__all__ = [
    "Agent",
    "Algorithm",
    "Analysis",
    "Judge",
    "LossReward",
    "Replay",
    "ServerError",
    "TrainingSetup",
    "VectorLossReward",
    "dataset",
    "evaluate",
    "export",
    "grade",
    "load_replay",
    "make_agent",
    "make_sb3_vec_env",
    "policy_agent",
    "record",
    "report",
    "review",
    "solve_gomoku",
    "solve_lianliankan",
    "solve_puzzle",
    "text_environment",
    "text_reward",
    "text_tasks",
    "tournament",
    "train",
]

# These bring torch, pygame or compiled searches with them, which an env's opponent must not wait for.
_LAZY = {
    "Algorithm": "learning.algorithms.interface",
    "Judge": "evaluation.review",
    "LossReward": "evaluation.review",
    "Replay": "replays",
    "TrainingSetup": "learning.algorithms.interface",
    "VectorLossReward": "evaluation.review",
    "dataset": "datasets",
    "evaluate": "evaluation",
    "export": "learning.onnx.export",
    "grade": "evaluation.review",
    "load_replay": "replays",
    "make_sb3_vec_env": "learning.vec_env",
    "policy_agent": "learning.playing.agents",
    "record": "recording",
    "report": "learning.training.report",
    "review": "evaluation.review",
    "solve_gomoku": "baselines.gomoku.prover.prover",
    "solve_lianliankan": "baselines.lianliankan.solver",
    "solve_puzzle": "baselines.puzzle.solving",
    "text_environment": "language.multi_turn",
    "text_reward": "language.rewards",
    "text_tasks": "language.tasks",
    "tournament": "tournaments",
    "train": "learning.training.train",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
