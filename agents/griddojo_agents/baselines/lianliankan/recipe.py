"""How Lianliankan is trained by default."""

from typing import Any

from griddojo.lianliankan import Lianliankan
from griddojo_agents.agent.baselines import Choices
from griddojo_agents.baselines.lianliankan.upright import upright

_WARM_START = 0.6  # minutes. By then `links` has most of what the teacher can give it, and PPO gains more
_SLOWER = 6  # about how many times as long any other network takes


def default_recipe(game: Lianliankan, choices: Choices) -> dict[str, Any]:
    """The `links` network imitates `lookahead`, goes on by PPO if there is time, and plays with no search."""
    kind = choices.network or ("patches" if game.observation == "pixels" else "links")
    network: dict[str, Any] = {"kind": kind}
    if kind == "links":
        network |= {"layers": [32, 64, 64], "options": {"turns": upright(game)[0]}}
    slowness, shows_links = 1 if kind == "links" else _SLOWER, game.mask == "links"
    warm_start = _WARM_START * slowness * (1 if shows_links else 3)  # the link rule is best learned from the teacher
    episodes = min(max(8, 8000 // (game.cells * slowness)), 512)  # a round of about half a second
    rounds = {"jobs": 1, "lag": 1, "episodes": episodes, "buffer": 40_000, "recent": 1, "batch": 128}
    # A move seldom changes the chance of clearing the board by more than a few points, so values must be fine.
    improving = rounds | {"episodes": episodes // 2, "reuse": 2, "learning_rate": 1e-3, "value_weight": 8}
    return {
        "algorithm": choices.algorithm or ("ppo" if choices.minutes > 1.5 * warm_start else "imitation"),
        "threads": 1,
        "optimizer": "muon",
        "weight_decay": 0.01,
        "network": network,
        # Deals that need not be solvable are quicker and harder. The teacher's values are for the sparse reward.
        "train_args": {"solvable": False, "reward": "sparse"},
        # With every tile on offer, the best click alone could try a pair that does not link for ever.
        "play": {"temperature": 0 if shows_links else 0.5, "beam": 0, "sims": 0},
        "imitation": rounds
        | {
            "teacher": "lookahead:temperature=0.05",
            "steps": round(min(warm_start / choices.minutes, 0.7), 6),
            "reuse": 1,  # a new sample takes the teacher about as long as it takes the learner
            "learning_rate": 4e-3,
            "value_weight": 1,
            "student_share": 0,
            "outcome_share": 0,
        },
        "ppo": {
            "envs": 512,  # from this many on, here and in a batch, the kernels of `links` use two cores
            "rollout": 16,
            "batch": 512,
            "epochs": 1,
            "learning_rate": 1e-3,
            "gamma": 1 if shows_links else 0.999,  # so that a wasted click costs something
            "gae_lambda": 0.7,  # the end of a game says little about one move
            "clip": 0.2,
            "entropy": 0.005,
            "value_weight": 8,
        },
        "alphazero": improving | {"sims": 16, "search": "gumbel", "considered": 4, "outcome_share": 0.7},
        "value_iteration": improving | {"temperature": 0.02, "outcome_share": 0.5},
        "validation": _validation(game, choices.minutes, slowness * (1 if shows_links else 4)),
    }


def _validation(game: Lianliankan, minutes: float, slowness: float) -> dict[str, Any]:
    """Few and large, since a share of cleared boards is noisy. Together they take under a tenth of the run."""
    seconds = slowness * game.cells * (game.cells + 60) * 4e-7  # of an episode
    times = 2 if minutes < 3 else 4 if minutes < 20 else 8
    return {"times": times, "episodes": min(max(8, round(6 * minutes / times / seconds)), 4000), "beam": 2, "sims": 2}
