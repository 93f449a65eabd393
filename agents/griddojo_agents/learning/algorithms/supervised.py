"""The loop of imitation, AlphaZero and value iteration: play episodes into a buffer, and fit the network to that."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
import torch
from torch import nn

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.planning import observe
from griddojo_agents.learning.algorithms.interface import TRAINING_SEED, Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.optimizer import scheduled
from griddojo_agents.learning.algorithms.samples import Buffer, Rollouts, Samples
from griddojo_agents.learning.networks.symmetry import symmetries_of
from griddojo_agents.learning.policy import state_in, with_pictures
from griddojo_agents.learning.stored.recipes import SupervisedSettings
from griddojo_agents.runtime.workers import Pool
from griddojo_agents.runtime.workers.pool import finished

_ENTROPY_SAMPLES = 16  # of each minibatch


class SupervisedAlgorithm(ABC):
    """Plays episodes into a buffer, and fits the network to that. A step is a sample: a position with a choice.

    Play runs `lag` rounds ahead of learning, so that workers and the learner are busy at the same time. Which weights
    play a round follows from its number alone, so the results do not depend on how many workers there are.
    """

    def __init__(self, setup: TrainingSetup, settings: SupervisedSettings) -> None:
        self._setup, self._settings = setup, settings
        self._buffer = Buffer(setup.game, settings.buffer)
        self._symmetries = [] if setup.optimizer.ties_weights else symmetries_of(setup.game)
        self._ahead: deque[Future[Rollouts]] = deque()  # the jobs of the rounds that have been started

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Metrics]:
        """Play one round of episodes, and train on `reuse` times as many samples as it brought."""
        settings, first = self._settings, TRAINING_SEED + seed
        self._setup.network.eval()
        play = self._player(pool)
        for number in range((1 + settings.lag) * settings.jobs - len(self._ahead)):
            start = first + number * settings.episodes
            self._ahead.append(pool.submit(play, range(start, start + settings.episodes)))
        self._setup.network.train()
        played = Rollouts.joined([self._ahead.popleft().result() for _ in range(settings.jobs)])
        samples = played.samples
        if not (steps := len(samples.values)):
            raise InputError("These episodes hold nothing to learn: no legal move in them was chosen among others.")
        self._buffer.add(samples)
        rng, rate = np.random.default_rng(seed), scheduled(settings.learning_rate, progress)
        self._setup.optimizer.set_rate(rate)
        losses = np.mean(
            [self._fit(rng, steps) for _ in range(math.ceil(steps * settings.reuse / settings.batch))], axis=0
        )
        return steps, {
            "train/learning_rate": rate,
            "train/policy_loss": losses[0],
            "train/value_loss": losses[1],
            "train/entropy": losses[2],
            "play/success_rate": played.successes.mean(),
            "play/mean_length": played.lengths.mean(),
        }

    def get_state(self) -> dict[str, Any]:
        """The buffer, and the rounds that have been started, which this waits for."""
        ahead = [future.result() for future in self._ahead]
        return {"buffer": self._buffer.get_state(), "ahead": ahead}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on from what `get_state` gave."""
        self._buffer.set_state(state["buffer"])
        self._ahead = deque(finished(Rollouts(Samples(*job[0]), *job[1:])) for job in state.get("ahead", ()))

    @abstractmethod
    def _player(self, pool: Pool) -> Callable[[range], Rollouts]:
        """What plays an episode for each of a job's seeds, with the network as it is now."""

    def _fit(self, rng: np.random.Generator, newest: int) -> tuple[float, float, float]:
        network, optimizer = self._setup.network, self._setup.optimizer
        drawn = self._buffer.draw(self._settings.batch, rng, self._settings.recent, newest)
        for first, symmetry in enumerate(self._symmetries):
            rows = slice(first, None, len(self._symmetries))
            for array, sources in zip(drawn, (symmetry.planes, symmetry.actions, symmetry.actions), strict=False):
                array[rows] = array[rows].take(sources, axis=1)
        policies, values = (torch.from_numpy(array).to(network.device) for array in drawn[2:])
        logits, predicted = network(self._observations(drawn.planes, rng), drawn.masks)
        logits = logits.log_softmax(1)
        policy_loss = -(policies.float() * logits).sum() / len(values)
        value_loss = nn.functional.mse_loss(predicted, values)
        optimizer.zero_grad()
        (policy_loss + self._settings.value_weight * value_loss).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        some = logits[:_ENTROPY_SAMPLES].detach()
        return policy_loss.item(), value_loss.item(), -(some.exp() * some).sum(1).mean().item()

    def _observations(self, flat_planes: Array, rng: np.random.Generator) -> Array:
        """The buffer keeps planes whatever the network sees. Pixels are drawn now, each with any of the pictures."""
        game = self._setup.game
        planes = flat_planes.reshape(-1, game.num_planes, *game.shape)
        if game.observation in ("planes", "box"):
            return planes
        return observe(with_pictures(state_in(game, planes, game), rng.integers(game.pictures.count, size=len(planes))))
