"""Weights files: safetensors, with a JSON description in the header. Reading one runs no code without trust.

Version 2 adds more kinds of network, their options, observations other than planes, and PUCT. Version 3 adds the
provenance.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import ValidationError

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.files.paths import user_path
from griddojo_agents.learning.devices import kept_generators
from griddojo_agents.learning.networks import Network, build_network
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.learning.stored.description import Description
from griddojo_agents.learning.stored.runs import WEIGHTS_VERSION, Run
from griddojo_agents.learning.training.lineage import beside
from griddojo_agents.pretrained import PREFIX, pretrained_path

MAX_BYTES = 256 * 2**20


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
    """Write the network's `state_dict`, with its float32 tensors as `dtype`. Counters and flags keep their type."""
    arrays = {name: a.astype(dtype) if a.dtype == np.float32 else a for name, a in network.get_arrays().items()}
    content = {**description.model_dump(), "provenance": description.provenance.packed(), "tensors": arrays}
    write_archive(path, "weights", WEIGHTS_VERSION, content)


def read_weights(path: Path) -> tuple[Description, Any]:
    """A file's description, and its arrays by name, which are not checked yet."""
    content = read_archive(path, "weights", WEIGHTS_VERSION, MAX_BYTES)
    if "provenance" not in content:
        content["provenance"] = beside(path)
    try:
        return Description.model_validate(content), content.get("tensors")
    except ValidationError:
        raise InputError(f"{path} is damaged: its description of the network is not valid.") from None


def load_weights(path: Path, game: Game, trust: bool = False) -> tuple[Network, Description]:
    """The network in a file, built for `game`. One that is a user's own is imported, and so needs `trust`."""
    description, arrays = read_weights(path)
    settings = description.network
    description.check_fits(game, path)
    if settings.is_users and not trust:
        raise InputError(
            f"{path} holds the network {settings.kind}, and loading it runs that code. "
            "If you trust it, add --trust, or the option trust=true."
        )
    # Our own kinds take no memory until the shapes agree. A user's may compute tensors that the file does not hold.
    with kept_generators(), torch.device("cpu" if settings.is_users else "meta"):
        network = build_network(settings, description.as_trained(game))
    try:
        network.set_arrays(arrays)
    except (RuntimeError, KeyError, TypeError, ValueError, AttributeError) as error:
        if settings.is_users:
            raise InputError(f"{path} does not match {settings.kind} as that is now: {error}") from None
        raise InputError(f"{path} is damaged: its tensors do not match the network that it describes.") from None
    if not network.is_finite():
        raise InputError(f"{path} is damaged: some of its weights are not numbers.")
    return network, description
