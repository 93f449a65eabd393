"""How the sliding puzzle is trained by default."""

from typing import Any

from griddojo.puzzle import Puzzle
from griddojo_agents.agent.baselines import Choices

Values = dict[str, Any]

_SEARCH_SECONDS = 0.9  # for a usual board on Zen 5, so that the slowest takes under 2 on Zen 4
_LAYER_SECONDS = 3e-4  # what a beam takes for each move, however narrow it is
_LARGE = 36  # cells, above which a beam often loses its way


def default_recipe(game: Puzzle, choices: Choices) -> Values:
    """Value iteration under the shaped reward, and a beam as wide as the time allows.

    That reward counts the Manhattan distance, so the network needs no teacher, and learns only what a board takes
    beyond that distance.
    """
    reward = game.reward if "reward" in choices.arguments else "shaped"
    sees_pixels, is_sparse = game.observation == "pixels", reward == "sparse"
    # A sparse reward fades with the distance from the goal. In pixels, value iteration must draw every child.
    algorithm = choices.algorithm or ("imitation" if is_sparse else "ppo" if sees_pixels else "value_iteration")
    kind = choices.network or ("patches" if sees_pixels else "slides" if algorithm == "ppo" else "sparse")
    is_wide = kind == "sparse" and choices.minutes >= 10 and game.cells > 16  # which only a long run fills
    recipe: Values = {
        "algorithm": algorithm,
        "bfloat16": True,  # Muon's products are then four times as quick
        "reward_scale": 0.2,
        "network": _patches(game)
        if kind == "patches"
        else {"kind": kind, **({"layers": [384, 32]} if is_wide else {})},
        **_rounds(game, choices, kind),
        **_search(game, choices.minutes, 1.5 if is_wide else {"sparse": 1, "patches": 40}.get(kind, 5)),
    }
    if algorithm == "ppo":
        recipe |= _ppo(game, reward)
    elif algorithm != "imitation" and is_sparse:  # with these, a move is worth about as much as under other rewards
        horizon = max(10, _length(game))
        recipe |= {"discount": round(1 - 1 / horizon, 4), "reward_scale": horizon // 5}
        recipe["value_iteration"]["temperature"] = round(0.2 / horizon, 5)
    elif algorithm != "imitation" and reward == "moves":  # the tables tell what the shaped reward would have
        recipe["imitation"] |= {"teacher": "descent", "steps": 0.25, "reuse": 1}
    recipe["train_args"]["reward"] = reward
    return recipe


def _length(game: Puzzle) -> int:
    """About that of a good solution of a random board."""
    return round(0.45 * game.cells * (game.rows + game.cols))


def _longest_walk(game: Puzzle) -> int:
    """Of the easier starts, which are never harder than the task."""
    asked = game.scramble[1] if isinstance(game.scramble, tuple) else game.scramble
    return min(asked or 2 * _length(game), 2 * _length(game))


def _rounds(game: Puzzle, choices: Choices, kind: str) -> Values:
    size = 1 if choices.minutes < 1.5 else 2 if choices.minutes < 10 else 4  # a short run lacks updates most
    batch = size * (256 if kind == "patches" or game.cells <= 9 else 1024)
    samples = size * 2560 if game.cells > _LARGE else 10 * batch  # in a round. A large board's take much memory
    # Short episodes bring more boards. From given starts, only long ones come near the goal.
    limit = max(40, 2 * _length(game)) if choices.arguments & {"boards", "num_levels"} else 40
    rounds = {
        "easier": [{"scramble": [1, _longest_walk(game)]}],  # since values spread from the goal
        "jobs": 1,
        "episodes": max(8, samples // limit),
        "buffer": 10 * samples,
        "batch": batch,
        "reuse": 1,  # play and learning then take about as long, and each keeps a core busy
        "learning_rate": round((7e-3 if kind == "sparse" else 4e-3) / size**0.5, 4),
        "value_weight": 10,  # the beam goes by the values
        "outcome_share": 0.4,
    }
    teacher = {"teacher": "idastar", "reuse": 4} if game.cells <= 12 else {"teacher": "descent"}
    return {
        "train_args": {"max_steps": limit},
        "value_iteration": rounds | {"temperature": 0.35},
        "alphazero": rounds | {"episodes": max(8, 5120 // limit), "batch": 256, "reuse": 4, "sims": 8},
        "imitation": rounds | teacher | {"outcome_share": 0, "student_share": 0.2},
    }


def _ppo(game: Puzzle, reward: str) -> Values:
    is_small, longest = game.cells <= 9 or game.observation == "pixels", _longest_walk(game)
    walks: list[Any] = [walk for walk in (2, 4, 7, 10, 15, 22, 33, 50, 75) if walk < min(longest, _length(game))]
    if reward == "shaped" and not is_small:  # one mixture then takes far fewer steps than many stages
        walks = [[min(5, longest), longest]]
    return {
        "reward_scale": 1 if reward == "sparse" else 0.1,
        "train_args": {"max_steps": max(60, 3 * _length(game))},  # a lower limit learns more slowly
        "curriculum": {"stages": [{"scramble": walk} for walk in walks]},
        "ppo": {
            **({"envs": 256, "rollout": 8, "batch": 512} if is_small else {"envs": 512, "rollout": 16, "batch": 2048}),
            "learning_rate": 6e-3,
            "gae_lambda": 0.4 if is_small else 0.75,
            "entropy": 0.05 if reward == "sparse" else 0.5 if is_small else 0.25,
            "value_weight": 4,
        },
    }


def _patches(game: Puzzle) -> Values:
    """A patch is a tile, seen as about 7x7 mean colours."""
    width, height = game.pictures.frame_size
    side = max(1, min(width // game.cols, height // game.rows))
    shrink = max(each for each in range(1, max(1, side // 7) + 1) if side % each == 0)
    return {"kind": "patches", "layers": [48, 256, 128], "options": {"patch": side, "shrink": shrink}}


def _search(game: Puzzle, minutes: float, cost: float) -> Values:
    """`cost` is how many times as long as the usual one this network takes."""
    seconds, length = 1e-6 * cost * (0.7 + game.cells**2 / 1000), _length(game)  # for a board in the beam
    enough = min(max(256, 2 ** (0.75 * game.cells + 1)), 8192)  # a wider one would gain next to nothing
    width = max(1, int(min(enough, (_SEARCH_SECONDS / length - _LAYER_SECONDS) / seconds)) // 64) * 64
    if game.cells > _LARGE:  # a search that fails runs to the step limit, so only the last weights are validated
        return {"play": {"beam": width}, "validation": {"times": 1, "episodes": 2, "beam": width}}
    narrow, times = min(width, 64 if game.cells <= 16 else 256), 4 if minutes >= 1 else 1
    episodes = 6 * minutes / times / (1.5 * length * (_LAYER_SECONDS + narrow * seconds))  # a twentieth of two cores
    validation = {"times": times, "episodes": min(128, max(2, int(episodes))), "beam": narrow}
    return {"play": {"beam": width}, "validation": validation}
