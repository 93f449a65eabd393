"""A run folder, a weights file or `pretrained:NAME` as an agent."""

import os

from griddojo.core.errors import check_flag
from griddojo.core.game import Game
from griddojo_agents.agent.base import Agent
from griddojo_agents.episodes.provenance import with_provenance
from griddojo_agents.learning.playing.agents import agent_of
from griddojo_agents.learning.playing.threads import OnOneThread, one_thread
from griddojo_agents.learning.stored.weights import find_weights, load_weights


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
    trust: bool = False,
) -> Agent:
    """The agent with these weights, which also hold its default options. A user's own network needs `trust`."""
    with one_thread():
        network, description = load_weights(find_weights(name, checkpoint), game, check_flag("trust", trust))
        description.check_mask(game, name, mask)
        policy = description.policy(network.compiled() or OnOneThread(network.predict), game)
    agent = agent_of(policy, game, seed, description.play, temperature=temperature, beam=beam, sims=sims, search=search)
    return with_provenance(agent, description.provenance)
