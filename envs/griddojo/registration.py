"""Registers our ids with their presets. This is the module that our own `griddojo.games` entry point names."""

from typing import Any

import gymnasium as gym

from griddojo.core.catalogue import NAMESPACE

_CLASSIC = {"border": False, "gravity": "none", "shuffles": 3, "solvable": False}
_HARD = {"border": True, "gravity": "down", "shuffles": 0, "solvable": True}
_GOMOKU = {"rule": "freestyle", "opponent": "threat:1", "color": "random"}

#: Each game's package, and the presets of its ids.
GAMES: dict[str, dict[str, dict[str, Any]]] = {
    "lianliankan": {
        "Lianliankan-v0": {"rows": 16, "cols": 10, "kinds": 20, **_CLASSIC},
        "LianliankanHard-v0": {"rows": 8, "cols": 18, "kinds": 36, **_HARD},
        "LianliankanSmall-v0": {"rows": 8, "cols": 8, "kinds": 16, **_HARD},
    },
    "puzzle": {
        "Puzzle8-v0": {"rows": 3, "cols": 3, "scramble": None, "image": None},
        "Puzzle15-v0": {"rows": 4, "cols": 4, "scramble": None, "image": None},
        "Puzzle24-v0": {"rows": 5, "cols": 5, "scramble": None, "image": None},
    },
    "gomoku": {
        "Gomoku-v0": {"size": 19, **_GOMOKU},
        "Gomoku15-v0": {"size": 15, **_GOMOKU},
        "Gomoku9-v0": {"size": 9, **_GOMOKU},
    },
}

ENV_IDS = tuple(f"{NAMESPACE}/{name}" for presets in GAMES.values() for name in presets)

for _game, _presets in GAMES.items():
    for _name, _preset in _presets.items():
        _prefix = f"{NAMESPACE}.{_game}.env:{_game.title().replace('_', '')}"
        gym.register(
            f"{NAMESPACE}/{_name}",
            entry_point=f"{_prefix}Env",
            vector_entry_point=f"{_prefix}VectorEnv",
            kwargs=_preset,
        )
