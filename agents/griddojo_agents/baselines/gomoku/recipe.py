"""How Gomoku is trained by default."""

from typing import Any

from griddojo.gomoku.game import Gomoku
from griddojo_agents.agent.baselines import Choices


def default_recipe(game: Gomoku, choices: Choices) -> dict[str, Any]:
    """Self-play alone, with a small search for each move and a network that is quick enough for a deep one in play."""
    algorithm = choices.algorithm or "alphazero"
    recipe: dict[str, Any] = {
        "algorithm": algorithm,
        "train_args": {"opening": min(4, game.max_opening), "max_steps": 90},
        "alphazero": {"learning_rate": 8e-3, "buffer": 30_000, "episodes": 48, "batch": 128},
        "imitation": {"teacher": "threat:3", "student_share": 0.05, "outcome_share": 0.5, "learning_rate": 8e-3},
        "validation": {"opponents": ["threat:1", "threat:2", "threat:3"], "episodes": 32},
    }
    if game.observation != "pixels":
        recipe["network"] = {"kind": "rays"}
    return recipe
