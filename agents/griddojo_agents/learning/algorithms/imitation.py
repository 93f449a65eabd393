"""Imitation: the network learns the choices of a teacher, or those in a Minari dataset."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.core.agent_calls import get_actions, offers, start_episode, takes_batches, takes_planes
from griddojo.core.arrays import Array
from griddojo.core.env import GameEnv
from griddojo.core.planning import checked_observations, observe
from griddojo.core.rng import seed_words
from griddojo.core.state import State
from griddojo_agents.agent.base import Advice, CanAdvise
from griddojo_agents.datasets import Dataset, Episode, open_dataset
from griddojo_agents.learning.algorithms.interface import Metrics, TrainingSetup
from griddojo_agents.learning.algorithms.samples import Rollouts, Samples, roll_out, self_play_task, teacher_for
from griddojo_agents.learning.algorithms.supervised import SupervisedAlgorithm
from griddojo_agents.learning.playing.agents import PolicyAgent
from griddojo_agents.learning.policy import Policy, converted
from griddojo_agents.runtime.workers import Pool
from griddojo_agents.runtime.workers.pool import InProcess


def imitation(setup: TrainingSetup) -> SupervisedAlgorithm:
    """The algorithm for the source that the recipe names."""
    return (TeacherImitation if setup.recipe.imitation.teacher else DatasetImitation)(setup)


class TeacherImitation(SupervisedAlgorithm):
    """The targets are a teacher's choices, and its values if it has an `advise` method."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.imitation)

    def _player(self, pool: Pool) -> Callable[[range], Rollouts]:
        return _Labeller(self._setup, self._setup.policy_for(pool))


class _Labeller:
    """The teacher labels every position. The student makes some of the moves, and so meets its own mistakes.

    Each job has a teacher of its own, so that what one remembers does not depend on the number of workers.
    """

    def __init__(self, setup: TrainingSetup, student: Policy) -> None:
        self._task, self._student = setup.task, PolicyAgent(setup.game, 0, student)
        self._settings, self._description = setup.recipe.imitation, setup.description

    def __call__(self, seeds: range) -> Rollouts:
        with teacher_for(self._task, self._settings.teacher, seeds.start) as (teacher, env):
            size = len(seeds) if takes_batches(teacher) else 1
            return Rollouts.joined([self._play(teacher, env, seeds[n : n + size]) for n in range(0, len(seeds), size)])

    def _play(self, teacher: Any, env: GameEnv, seeds: range) -> Rollouts:
        def advise(state: State, masks: Array, words: Array) -> Advice:
            advice = _ask(teacher, env, state, masks, words)
            is_students = np.random.default_rng(int(words[0])).random(len(words)) < self._settings.student_share
            if is_students.any():
                seen = observe(state[is_students], "planes" if self._student.takes_planes else "pixels")
                advice.actions[is_students] = self._student.act_seeded(seen, masks[is_students], words[is_students])
            return advice

        start_episode(teacher, seed_words(seeds[:1], "agent")[0])
        return roll_out(self_play_task(self._task), seeds, advise, self._description, self._settings)


def _ask(teacher: Any, env: GameEnv, state: State, masks: Array, words: Array) -> Advice:
    skips_drawing = env.game.observation == "pixels" and takes_planes(teacher)
    seen = env.batch.keyed(observe(state, "planes" if skips_drawing else env.game.observation), masks)
    if offers(teacher, CanAdvise):
        return teacher.advise(seen, masks, words)
    actions = get_actions(teacher, seen, masks.copy(), words).copy()
    return Advice(actions, actions[:, None] == np.arange(masks.shape[1]), np.full(len(masks), np.nan))


class DatasetImitation(SupervisedAlgorithm):
    """Draws stored episodes in place of playing them. The whole dataset is in memory, packed."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.imitation)
        dataset = open_dataset(setup.recipe.imitation.dataset)
        self._episodes = [self._as_rollouts(episode, dataset) for episode in dataset if len(episode.actions)]
        if not self._episodes:
            raise InputError(f"The dataset {dataset.name} is empty.")

    def iterate(self, seed: int, progress: float, pool: Pool) -> tuple[int, Metrics]:
        """Workers would gain nothing."""
        return super().iterate(seed, progress, InProcess())

    def _player(self, pool: Pool) -> Callable[[range], Rollouts]:
        return self._draw

    def _draw(self, seeds: range) -> Rollouts:
        drawn = np.random.default_rng(seeds.start).integers(len(self._episodes), size=len(seeds))
        return Rollouts.joined([self._episodes[number] for number in drawn])

    def _as_rollouts(self, episode: Episode, dataset: Dataset) -> Rollouts:
        description, game = self._setup.description, dataset.game
        planes = converted(checked_observations(episode.observations, game), game, game.observing("planes"))
        discount = -description.discount if dataset.env_args.get("opponent", "") is None else description.discount
        returns = list(itertools.accumulate(episode.rewards[::-1], lambda later, reward: reward + discount * later))
        chosen = episode.actions[:, None] == np.arange(episode.masks.shape[1])
        samples = Samples.of(planes, episode.masks, chosen, np.array(returns[::-1]) * description.reward_scale)
        return Rollouts(samples, np.array([len(planes)]), np.array([np.nan]))
