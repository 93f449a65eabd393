"""A run folder, a weights file or `pretrained:NAME` as an agent. torch is loaded only once all checks are passed."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from griddojo.core.errors import check_names
from griddojo.core.game import Game
from griddojo_agents.agent.base import Agent
from griddojo_agents.agent.names import AgentName
from griddojo_agents.episodes.provenance import with_provenance
from griddojo_agents.learning.playing.agents import agent_of, chosen_play
from griddojo_agents.learning.stored.recipes import PlaySettings
from griddojo_agents.learning.stored.weights import find_weights, read_weights
from griddojo_agents.runtime.trust import is_trusting, trusting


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
    mask: str | None = None,
) -> Agent:
    """The agent with these weights, which also hold its default options. A user's own network needs trust."""
    path, play = _checked(game, name, checkpoint, mask, temperature=temperature, beam=beam, sims=sims, search=search)

    from griddojo_agents.learning.devices import OnOneThread, one_thread
    from griddojo_agents.learning.networks.build import load_weights

    with one_thread():
        network, description = load_weights(path, game)
        policy = description.policy(network.compiled() or OnOneThread(network.predict), game)
    return with_provenance(agent_of(policy, game, seed, play), description.provenance)


def check_agent(name: AgentName, game: Game) -> None:
    """Refuse all that `load_agent` would, as far as that shows without torch."""
    options = {key: value for key, value in name.options.items() if key != "trust"}
    check_names(f"{name.head} option", options, ["checkpoint", *PlaySettings.model_fields, "mask", "trust", "label"])
    with trusting_name(name):
        _checked(game, name.head, **options)


def trusting_name(name: AgentName) -> AbstractContextManager[None]:
    """Within the block, the name's option `trust=` holds, if it has one."""
    return trusting(name.options.get("trust", is_trusting()))


def _checked(
    game: Game, name: str | os.PathLike[str], checkpoint: str | int | None = None, mask: str | None = None, **play: Any
) -> tuple[Path, PlaySettings]:
    description = read_weights(path := find_weights(name, checkpoint))[0]
    description.check_fits(game, path)
    description.check_sees(game, name)
    description.check_mask(game, name, mask)
    chosen = chosen_play(description.play, description.as_trained(game), **play)
    description.check_loadable(game, path)
    return path, chosen
