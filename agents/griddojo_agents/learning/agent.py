"""Networks as agents: bare, or with a search."""

import os

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_int, check_number
from griddojo.core.game import Game
from griddojo.core.planning import from_observation, observe
from griddojo_agents.agent.base import Advice, Adviser, Agent
from griddojo_agents.learning.networks import Network
from griddojo_agents.learning.recipes import MAX_BEAM, MAX_SIMS
from griddojo_agents.learning.search.beam import BeamAgent
from griddojo_agents.learning.search.gumbel import TreeAgent
from griddojo_agents.learning.search.noise import perturbed
from griddojo_agents.learning.weights import find_weights, load_weights

_BEAM_BYTES = 256 * 2**20  # for the planes of all boards in a beam


class NetworkAgent(Adviser):
    """Samples from the masked policy, since arg-max play can go round in circles. Temperature 0 is arg-max."""

    def __init__(
        self, game: Game, seed: int | None, network: Network, temperature: float = 1, reward_scale: float = 1
    ) -> None:
        super().__init__(game, seed)
        self._network, self._temperature, self._reward_scale = network, temperature, reward_scale

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        actions, is_open = masks.argmax(axis=1), masks.sum(axis=1) > 1
        if is_open.any():
            actions[is_open] = self._advise(observations[is_open], masks[is_open], rng[is_open]).actions
        return actions

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        if observations.ndim == 3:
            observations = observe(from_observation(observations, self.game), "planes")
        logits, values = self._network.predict(observations, masks)
        values = (values / self._reward_scale).clip(*(-1, 1) if self.game.two_sided else (None, np.inf))
        return Advice(perturbed(logits, masks, self._temperature, rng).argmax(axis=1), np.exp(logits), values)


def load_agent(
    game: Game,
    seed: int | None,
    name: str | os.PathLike[str],
    *,
    checkpoint: str | int | None = None,
    temperature: float | None = None,
    beam: int | None = None,
    sims: int | None = None,
) -> Agent:
    """The agent behind `pretrained:NAME`, a run folder or a weights file. The weights hold its default options."""
    network, description = load_weights(find_weights(name, checkpoint), game)
    if beam is None:  # a beam has no use for the other two options
        beam = description.play.beam if sims is None and temperature is None else 0
    if check_int("beam", beam, 0, min(MAX_BEAM, _BEAM_BYTES // (game.num_planes * game.cells))):
        if sims:
            raise InputError("beam= and sims= are two kinds of search. Give one of them.")
        if game.two_sided:
            raise InputError("A beam search takes no account of an opponent. With one, use sims=, as in sims=400.")
        return BeamAgent(game, network, description, beam)
    sims = check_int("sims", description.play.sims if sims is None else sims, 0, MAX_SIMS)
    temperature = check_number("temperature", description.play.temperature if temperature is None else temperature, 0)
    if sims:
        return TreeAgent(game, seed, network, description, sims=sims, temperature=temperature)
    return NetworkAgent(game, seed, network, temperature, description.reward_scale)
