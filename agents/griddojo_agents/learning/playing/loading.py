"""A run folder, a weights file or `pretrained:NAME` as an agent. torch is loaded only once all checks are passed."""

import dataclasses
import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from griddojo import InputError
from griddojo.core.errors import check_names
from griddojo.core.game import Game
from griddojo_agents.agent.base import Agent
from griddojo_agents.agent.names import AgentName, parse_name
from griddojo_agents.episodes.provenance import with_provenance
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.playing.agents import agent_of, chosen_play
from griddojo_agents.learning.stored.recipes import PlaySettings
from griddojo_agents.learning.stored.weights import find_weights, read_weights
from griddojo_agents.runtime.trust import is_trusting, trusting

if TYPE_CHECKING:
    from torch import nn

_OPTIONS = ("checkpoint", *PlaySettings.model_fields, "ms", "mask", "device", "trust", "label")


def load_agent(
    game: Game,
    seed: int | None,
    name: str | os.PathLike[str],
    *,
    checkpoint: str | int | None = None,
    temperature: float | None = None,
    beam: int | None = None,
    sims: int | None = None,
    search: str | None = None,
    ms: float | None = None,
    mask: str | None = None,
    device: str = "cpu",
) -> Agent:
    """The agent with these weights, which also hold its default options. A user's own network needs trust."""
    options = {"temperature": temperature, "beam": beam, "sims": sims, "search": search, "ms": ms}
    path, play = _checked(game, name, checkpoint, mask, device, **options)

    from griddojo_agents.learning.devices import OnOneThread, find_device, one_thread
    from griddojo_agents.learning.networks.build import load_weights

    with one_thread():
        network, description = load_weights(path, game)
        network.to(find_device(device, network.predict, description.as_trained(game)))
        policy = description.policy(network.compiled() or OnOneThread(network.predict), game)
    return with_provenance(agent_of(policy, game, seed, play), description.provenance)


def load_network(agent: str | os.PathLike[str], env: Any = None, *, trust: bool = False) -> "nn.Module":
    """The `torch.nn.Module` of a run, a weights file or `pretrained:NAME`, in evaluation mode.

    It is called as `logits, values = network(observations, masks)`, with float32 and bool tensors. Its logits are not
    masked yet, and its values are returns times the recipe's `reward_scale`.

    Args:
        agent: The agent's name. Of its options, `checkpoint=` and `device=` count.
        env: An id or an env, to build the network for another board than the one that it was trained on.
        trust: Allows a network that is the user's own code.
    """
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"Give the agent by its name: a run folder, a weights file or pretrained:NAME, not {agent!r}.")
    check_names(f"{(name := parse_name(agent)).head} option", name.options, _OPTIONS)
    description = read_weights(path := find_weights(name.head, name.options.get("checkpoint")))[0]
    game = (description.task() if env is None else Task.of(env)).game()
    size = description.frame_size or game.pixel_size
    game = dataclasses.replace(game, observation=description.observation, pixel_size=size)
    device = check_device(name.options.get("device", "cpu"))
    with trusting(trust or is_trusting()), trusting_name(name):
        description.check_loadable(game, path)

        from griddojo_agents.learning.devices import find_device
        from griddojo_agents.learning.networks.build import load_weights

        network = load_weights(path, game)[0]
    return network.to(find_device(device, network.predict, game)).module


def check_device(name: Any) -> str:
    """Refuse what cannot be the name of a device. Only torch can tell whether one is there."""
    if not (isinstance(name, str) and re.fullmatch(r"[a-z]+(:[0-9]+)?", name)):
        raise InputError("device={name} is not available here. Use auto or cpu.", name=name)
    return name


def check_agent(name: AgentName, game: Game) -> None:
    """Refuse all that `load_agent` would, as far as that shows without torch."""
    options = {key: value for key, value in name.options.items() if key != "trust"}
    check_names(f"{name.head} option", options, _OPTIONS)
    with trusting_name(name):
        _checked(game, name.head, **options)


def trusting_name(name: AgentName) -> AbstractContextManager[None]:
    """Within the block, the name's option `trust=` holds, if it has one."""
    return trusting(name.options.get("trust", is_trusting()))


def _checked(
    game: Game,
    name: str | os.PathLike[str],
    checkpoint: str | int | None = None,
    mask: str | None = None,
    device: str = "cpu",
    **play: Any,
) -> tuple[Path, PlaySettings]:
    check_device(device)
    description = read_weights(path := find_weights(name, checkpoint))[0]
    description.check_fits(game, path)
    description.check_sees(game, name)
    description.check_mask(game, name, mask)
    chosen = chosen_play(description.play, description.as_trained(game), **play)
    description.check_loadable(game, path)
    return path, chosen
