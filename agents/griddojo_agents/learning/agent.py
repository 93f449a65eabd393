"""A network as an agent."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_number
from griddojo.core.game import Game
from griddojo.core.jit import kernel
from griddojo.core.planning import from_observation, observe
from griddojo.core.rng import random_word
from griddojo_agents.base import BuiltInAgent
from griddojo_agents.learning.runs import Run
from griddojo_agents.learning.weights import load_weights


class NetworkAgent(BuiltInAgent):
    """Samples from the masked policy, since arg-max play can go round in circles. Temperature 0 is arg-max."""

    def __init__(self, game: Game, seed: int | None, network: nn.Module, temperature: float = 1) -> None:
        super().__init__(game, seed)
        self.network, self._temperature = network, check_number("temperature", temperature, 0)

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        if observations.ndim == 3:
            observations = observe(from_observation(observations, self.game), "planes")
        with torch.inference_mode():
            planes = torch.from_numpy(observations).to(next(self.network.parameters()).device, torch.float32)
            logits = np.nan_to_num(self.network(planes)[0].cpu().numpy()).astype(np.float64)
        if self._temperature:
            _add_gumbel_noise(logits, self._temperature, rng)
        return np.where(masks, logits, -np.inf).argmax(axis=1)


def load_agent(
    game: Game, seed: int | None, path: Path, *, checkpoint: str | None = None, temperature: float = 1
) -> NetworkAgent:
    """The agent in a run folder or a weights file."""
    if path.is_dir():
        path = Run(path).find_weights(checkpoint)
    elif checkpoint is not None:
        raise InputError(f"checkpoint= chooses among a run folder's weights, but {path} is one file.")
    return NetworkAgent(game, seed, load_weights(path, game), temperature)


@kernel
def _add_gumbel_noise(logits: Array, temperature: float, rng: Array) -> None:
    """After this, the arg-max of a row is a sample from the softmax of its logits over `temperature`."""
    for i in range(len(logits)):
        for action in range(logits.shape[1]):
            uniform = ((random_word(rng, i) >> np.uint64(12)) + 0.5) / 2.0**52
            logits[i, action] -= temperature * np.log(-np.log(uniform))
