"""Weights files: safetensors, with a JSON description in the header. Reading one runs no code from it."""

import dataclasses
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.paths import user_path
from griddojo_agents.learning.archives import read_archive, write_archive
from griddojo_agents.learning.networks import Network, build_network
from griddojo_agents.learning.recipes import NetworkSettings, PlaySettings
from griddojo_agents.learning.runs import Run
from griddojo_agents.pretrained import PREFIX, pretrained_path

VERSION = 1
MAX_BYTES = 256 * 2**20


class Description(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    env: str
    game: str
    planes: tuple[int, int, int]  # the shape of the observations that it was trained on
    any_size: bool  # whether it also fits the game's other boards
    network: NetworkSettings
    play: PlaySettings
    reward: str | None  # the env's `reward`, whose return the values stand for
    reward_scale: float = Field(gt=0)
    discount: float = Field(ge=0, le=1)
    steps: int = 0

    def as_trained(self, game: Game) -> Game:
        """`game` with the observation and the reward that the network knows."""
        changes: dict[str, Any] = {"reward": self.reward} if "reward" in game.option_names() else {}
        return dataclasses.replace(game, observation="planes", **changes)


def find_weights(name: str | os.PathLike[str], checkpoint: str | int | None = None) -> Path:
    """The file behind `pretrained:NAME`, a run folder or a file's own path."""
    is_pretrained = isinstance(name, str) and name.startswith(PREFIX)
    path = pretrained_path(str(name).removeprefix(PREFIX)) if is_pretrained else user_path(name)
    if path.is_dir():
        return Run.open(path).find_weights(checkpoint)
    if checkpoint is not None:
        raise InputError(f"checkpoint= chooses among a run folder's weights, but {name} is one file.")
    return path


def save_weights(path: Path, network: Network, description: Description, dtype: type = np.float32) -> None:
    arrays: dict[str, Any] = {name: array.astype(dtype) for name, array in network.get_arrays().items()}
    write_archive(path, "weights", VERSION, {**description.model_dump(), "tensors": arrays})


def load_weights(path: Path, game: Game) -> tuple[Network, Description]:
    content = read_archive(path, "weights", VERSION, MAX_BYTES)
    try:
        description = Description.model_validate(content)
    except ValidationError:
        raise InputError(f"{path} is damaged: its description of the network is not valid.") from None
    planes = (game.num_planes, *game.shape)
    if description.game != game.name or (description.planes != planes and not description.any_size):
        raise InputError(
            f"{path} was trained on {description.env}, with planes of shape {description.planes}. It does not fit "
            f"{game.name} with planes of shape {planes}. Use the env that it was trained on."
        )
    with torch.device("meta"):  # no memory is taken, and no random number drawn, until the shapes agree
        network = build_network(description.network, game)
    try:
        tensors = {name: torch.tensor(array, dtype=torch.float32) for name, array in content["tensors"].items()}
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path} is damaged: its tensors do not match the network that it describes.") from None
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path} is damaged: some of its weights are not numbers.")
    return network, description
