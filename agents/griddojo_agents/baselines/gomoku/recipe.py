"""How Gomoku is trained by default."""

from typing import Any

from griddojo.gomoku.game import Gomoku
from griddojo_agents.agent.baselines import Choices

_LONGEST_GAME = 80  # in training. Later moves are of full boards, which take long to rate and teach little


def default_recipe(game: Gomoku, choices: Choices) -> dict[str, Any]:
    """Self-play alone, with a small search for each move and a network that is quick enough for a deep one in play."""
    sees_pixels = game.observation == "pixels"
    algorithm = choices.algorithm or "alphazero"
    size = 1 if choices.minutes < 8 else 2 if choices.minutes < 30 else 4  # a short run lacks updates most
    rounds = {"episodes": 24 + 24 * size, "batch": 128 * size, "buffer": 40_000 * size**2, "learning_rate": 8e-3}
    levels = [f"threat:{level}" for level in range(1, 4 if size == 1 else 5)][-3:]
    recipe: dict[str, Any] = {
        "algorithm": algorithm,
        # Self-play finds even starts of its own, anywhere on the board.
        "train_args": {"opening": 0 if algorithm == "alphazero" else min(4, game.max_opening)},
        "alphazero": rounds | {"opening": min(8, game.max_opening), "recent": 0.2},
        "value_iteration": rounds | {"temperature": 0.05, "recent": 0.2, "outcome_share": 0.7},
        "imitation": rounds | {"teacher": "threat:3", "student_share": 0.05, "outcome_share": 0.5},
        "validation": {"opponents": levels, "episodes": 8 if choices.minutes < 1 else 24 * size, "times": 4},
    }
    recipe["train_args"]["max_steps"] = _LONGEST_GAME
    if algorithm == "ppo":
        recipe |= _ppo(game)
    if not sees_pixels:
        recipe["network"] = {"kind": "rays"}
        if choices.network in (None, "rays", "codebook"):
            recipe["play"] = {"sims": 6000}
    return recipe


def _ppo(game: Gomoku) -> dict[str, Any]:
    """Up a ladder of scripted opponents, and then against them and its own past versions."""
    return {
        "train_args": {"opening": min(3, game.max_opening), "opponent": [["threat:1", 1], ["threat:2", 1]]},
        "ppo": {"batch": 256, "learning_rate": 6e-3, "gamma": 0.97, "gae_lambda": 0.5, "entropy": 0.15},
        "curriculum": {"stages": [{"opponent": f"threat:1,noise={noise}"} for noise in (0.7, 0.3)], "promote_at": 0.6},
        "pool": {"share": 0.5, "size": 2, "every": 50_000},
    }
