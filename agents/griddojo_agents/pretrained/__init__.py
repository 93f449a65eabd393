"""The weights that ship with the package: NAME.safetensors, and its card NAME.json. This does not import torch."""

import json
from pathlib import Path
from typing import Any

from griddojo.core.errors import check_choice

PREFIX = "pretrained:"
FOLDER = Path(__file__).parent


def cards() -> dict[str, dict[str, Any]]:
    return {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.json"))}


def pretrained_names(game: str) -> list[str]:
    return [name for name, card in cards().items() if card["game"] == game]


def pretrained_path(name: str) -> Path:
    return FOLDER / f"{check_choice('pretrained agent', name, cards())}.safetensors"
