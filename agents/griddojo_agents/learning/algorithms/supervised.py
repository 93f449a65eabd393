"""The loop of imitation, AlphaZero and value iteration: play episodes into a buffer, and fit the network to that."""

import copy
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import nn

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.planning import observe
from griddojo_agents.learning.algorithms.interface import TRAINING_SEED, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import scheduled
from griddojo_agents.learning.algorithms.samples import Buffer, Rollouts
from griddojo_agents.learning.networks.symmetry import symmetries_of
from griddojo_agents.learning.policy import Policy, state_in, with_pictures
from griddojo_agents.learning.stored.recipes import SupervisedSettings
from griddojo_agents.runtime.workers import Pool


class SupervisedAlgorithm(ABC):
    """Plays episodes into a buffer, and fits the network to that. A step is a sample: a position with a choice."""

    def __init__(self, setup: TrainingSetup, settings: SupervisedSettings) -> None:
        self._setup, self._settings = setup, settings
        self._buffer = Buffer(setup.game, settings.buffer)
        self._symmetries = [] if setup.optimizer.ties_weights else symmetries_of(setup.game)

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Metrics]:
        """Play one round of episodes, and train on `reuse` times as many samples as it brought."""
        settings, first = self._settings, TRAINING_SEED + seed
        jobs = [range(first + n * settings.episodes, first + (n + 1) * settings.episodes) for n in range(settings.jobs)]
        self._setup.network.eval()
        played = dict(self._play(jobs, pool))
        self._setup.network.train()
        samples, lengths, successes = Rollouts.joined([played[index] for index in range(len(jobs))])
        if not (steps := len(samples.values)):
            raise InputError("These episodes hold nothing to learn: no legal move in them was chosen among others.")
        self._buffer.add(samples)
        rng, rate = np.random.default_rng(seed), scheduled(settings.learning_rate, progress)
        self._setup.optimizer.set_rate(rate)
        losses = np.mean([self._fit(rng) for _ in range(math.ceil(steps * settings.reuse / settings.batch))], axis=0)
        return steps, {
            "train/learning_rate": rate,
            "train/policy_loss": losses[0],
            "train/value_loss": losses[1],
            "play/success_rate": successes.mean(),
            "play/mean_length": lengths.mean(),
        }

    def get_state(self) -> dict[str, Any]:
        """The buffer."""
        return {"buffer": self._buffer.get_state()}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        self._buffer.set_state(state["buffer"])

    @abstractmethod
    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Rollouts]]:
        """The episodes for each job's seeds, beside the job's index."""

    def _policy_for(self, pool: Pool) -> Policy:
        """Workers play on their CPUs."""
        return self._setup.policy(None if pool.size == 1 else copy.deepcopy(self._setup.network).cpu())

    def _fit(self, rng: np.random.Generator) -> tuple[float, float]:
        network, optimizer = self._setup.network, self._setup.optimizer
        drawn = self._buffer.draw(self._settings.batch, rng)
        for first, symmetry in enumerate(self._symmetries):
            rows = slice(first, None, len(self._symmetries))
            for array, sources in zip(drawn, (symmetry.planes, symmetry.actions, symmetry.actions), strict=False):
                array[rows] = array[rows][:, sources]
        policies, values = (torch.from_numpy(array).to(network.device) for array in drawn[2:])
        logits, predicted = network(self._observations(drawn.planes, rng), drawn.masks)
        policy_loss = -(policies.float() * logits.log_softmax(1)).sum(1).mean()
        value_loss = nn.functional.mse_loss(predicted, values)
        optimizer.zero_grad()
        (policy_loss + self._settings.value_weight * value_loss).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        return policy_loss.item(), value_loss.item()

    def _observations(self, flat_planes: Array, rng: np.random.Generator) -> Array:
        """The buffer keeps planes whatever the network sees. Pixels are drawn now, each with any of the pictures."""
        game = self._setup.game
        planes = flat_planes.reshape(-1, game.num_planes, *game.shape)
        if game.observation in ("planes", "box"):
            return planes
        return observe(with_pictures(state_in(game, planes, game), rng.integers(game.pictures.count, size=len(planes))))
