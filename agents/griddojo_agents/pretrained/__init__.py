"""The weights that ship with the package: NAME.safetensors, and its card NAME.json. This does not import torch."""

import json
from pathlib import Path
from typing import Any

from griddojo.core.errors import check_choice

PREFIX = "pretrained:"
FOLDER = Path(__file__).parent


def cards() -> dict[str, dict[str, Any]]:
    """What each agent's card says, by the agent's name: its recipe, its training time and its results."""
    return {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.json"))}


def pretrained_names(game: str) -> list[str]:
    """The names of the agents for this game, without the prefix."""
    return [name for name, card in cards().items() if card["game"] == game]


def pretrained_path(name: str) -> Path:
    """The weights file of the agent with this name."""
    return FOLDER / f"{check_choice('pretrained agent', name, cards())}.safetensors"
