"""Weights files: safetensors, with a JSON description in the header. Reading one runs no code from it."""

from pathlib import Path

import safetensors.torch
import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from torch import nn

from griddojo import InputError
from griddojo.core.folders import atomic_path
from griddojo.core.game import Game
from griddojo_agents.learning.networks import build_network
from griddojo_agents.learning.recipes import NetworkSettings

VERSION = 1
_KEY = "griddojo"


class _Versioned(BaseModel):
    version: int


class Description(_Versioned):
    env: str
    game: str
    planes: tuple[int, int, int]  # the shape of the observations that the weights fit
    network: NetworkSettings
    steps: int


def describe(env_id: str, game: Game, network: NetworkSettings, steps: int) -> Description:
    planes = (game.num_planes, *game.shape)
    return Description(version=VERSION, env=env_id, game=game.name, planes=planes, network=network, steps=steps)


def save_weights(path: Path, network: nn.Module, description: Description) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic_path(path) as partial:
        partial.write_bytes(safetensors.torch.save(tensors, {_KEY: description.model_dump_json()}))


def load_weights(path: Path, game: Game) -> nn.Module:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = (file.metadata() or {}).get(_KEY, "")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - it is no dict
        if (version := _Versioned.model_validate_json(header).version) != VERSION:
            raise InputError(
                f"{path} has format version {version}, and this release reads {VERSION}. Upgrade griddojo."
            )
        description = Description.model_validate_json(header)
    except (SafetensorError, ValidationError, OSError):
        raise InputError(f"{path} is damaged, or is not a .safetensors file from `griddojo train`.") from None
    if (description.game, description.planes) != (game.name, (game.num_planes, *game.shape)):
        raise InputError(
            f"{path} was trained on {description.env}, with planes of shape {description.planes}. It does not fit "
            f"{game.name} with planes of shape {(game.num_planes, *game.shape)}. Use the env that it was trained on."
        )
    with torch.device("meta"):  # no memory is taken, and no random number drawn, until the shapes agree
        network = build_network(description.network, game)
    try:
        network.load_state_dict({name: tensor.float() for name, tensor in tensors.items()}, assign=True)
    except RuntimeError:
        raise InputError(f"The tensors in {path} do not match the network that it describes for this env.") from None
    return network.eval()
