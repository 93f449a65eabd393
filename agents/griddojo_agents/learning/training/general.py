"""The default recipe for any game, with each algorithm. A game's own default changes what it knows better."""

from typing import Any

from griddojo.core.game import Game
from griddojo_agents.agent.baselines import Choices
from griddojo_agents.learning.kinds import NETWORKS

_NODES = 300_000  # that a beam can rate in about a second with a compiled network, should it run to the step limit


def general_recipe(game: Game, choices: Choices) -> dict[str, Any]:
    """Self-play for two sides. For one player, the game or `from_random_play` has chosen the algorithm."""
    sees_pixels = game.observation == "pixels"
    algorithm = choices.algorithm or "alphazero"
    kind = choices.network or ("patches" if sees_pixels else "mlp" if algorithm == "ppo" else "sparse")
    is_quick = kind in NETWORKS and NETWORKS[kind].is_compiled
    rounds = {"jobs": 2, "lag": 1, "episodes": 128, "buffer": 60_000, "batch": 256, "reuse": 3, "learning_rate": 5e-3}
    if game.two_sided:
        play = {"temperature": 0, "search": "puct", "sims": 2000} if is_quick else {"temperature": 0, "sims": 64}
    else:
        width = min(8192, max(64, _NODES // game.max_steps)) // (1 if is_quick else 8)
        play = {"temperature": 1, "beam": 0 if sees_pixels else width}
    return {
        "algorithm": algorithm,
        "threads": 1,
        "optimizer": "muon",
        "weight_decay": 0.01,
        "keep_every": "auto",
        "network": {"kind": kind},
        "play": play,
        "ppo": {"envs": 256, "rollout": 16, "batch": 512, "epochs": 1, "learning_rate": 4e-3, "entropy": 0.05},
        "imitation": dict(rounds),
        "alphazero": rounds | {"sims": 16, "value_weight": 2},
        "value_iteration": rounds | {"value_weight": 4},
        "validation": {"times": 5, "episodes": 64, "beam": 16, "sims": 100 if is_quick else 16},
    }
