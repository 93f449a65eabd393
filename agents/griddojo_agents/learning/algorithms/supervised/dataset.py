"""Imitation: the network learns the choices in a Minari dataset."""

import itertools

import numpy as np

from griddojo import InputError
from griddojo.core.planning import checked_observations
from griddojo_agents.datasets import Dataset, Episode, open_dataset
from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.algorithms.supervised.algorithm import SupervisedAlgorithm
from griddojo_agents.learning.algorithms.supervised.buffer import Samples
from griddojo_agents.learning.algorithms.supervised.rollouts import Rollouts
from griddojo_agents.learning.observations import converted
from griddojo_agents.runtime.trust import is_trusting
from griddojo_agents.runtime.workers import Pool


class DatasetImitation(SupervisedAlgorithm):
    """Draws stored episodes in place of playing them. The whole dataset is in memory, packed."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.imitation)
        dataset, reward = open_dataset(setup.recipe.imitation.dataset, is_trusting()), setup.description.reward
        if not setup.game.plays_like(dataset.game) or getattr(dataset.game, "reward", None) != reward:
            raise InputError(
                f"The dataset {dataset.name} is of {dataset.env_id} with {dataset.env_args}. "
                "Give the recipe that env, with the same board, rules and reward."
            )
        self.provenance = dataset.provenance()
        self._episodes = [self._as_rollouts(episode, dataset) for episode in dataset if len(episode.actions)]
        if not self._episodes:
            raise InputError(f"The dataset {dataset.name} is empty.")

    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Rollouts]]:
        draws = (np.random.default_rng(job.start).integers(len(self._episodes), size=len(job)) for job in jobs)
        return [(index, Rollouts.joined([self._episodes[n] for n in drawn])) for index, drawn in enumerate(draws)]

    def _as_rollouts(self, episode: Episode, dataset: Dataset) -> Rollouts:
        description, game = self._setup.description, dataset.game
        planes = converted(checked_observations(episode.observations, game), game, game.observing("planes"))
        discount = -description.discount if dataset.env_args.get("opponent", "") is None else description.discount
        returns = list(itertools.accumulate(episode.rewards[::-1], lambda later, reward: reward + discount * later))
        chosen = episode.actions[:, None] == np.arange(episode.masks.shape[1])
        samples = Samples.of(planes, episode.masks, chosen, np.array(returns[::-1]) * description.reward_scale)
        return Rollouts(samples, np.array([len(planes)]), np.array([np.nan]))
