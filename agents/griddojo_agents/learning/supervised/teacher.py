"""Imitation: the network learns the choices of another agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from griddojo.core.agent_calls import get_actions, is_seeded, start_episode
from griddojo.core.arrays import Array
from griddojo.core.planning import from_observation, observe
from griddojo.core.rng import seed_words
from griddojo_agents.agent.base import Advice
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.learning.agent import NetworkAgent
from griddojo_agents.learning.learner import Setup
from griddojo_agents.learning.supervised.learner import SupervisedLearner
from griddojo_agents.learning.supervised.rollouts import Rollouts, roll_out, self_play_task
from griddojo_agents.runtime.workers import Pool


class TeacherLearner(SupervisedLearner):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, setup.recipe.imitation)
        with _Labeller(setup, NetworkAgent(setup.game, 0, setup.network)).teacher(0):
            pass  # a wrong name shows now

    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Rollouts]]:
        student = NetworkAgent(self._setup.game, 0, self._network_for(pool))
        return list(pool.map(_Labeller(self._setup, student), jobs))


class _Labeller:
    """The teacher labels every position. The student makes some of the moves, and so meets its own mistakes.

    Each job has a teacher of its own, so that what one remembers does not depend on the number of workers.
    """

    def __init__(self, setup: Setup, student: NetworkAgent) -> None:
        self._task, self._observation = self_play_task(setup.task), setup.task.arguments.get("observation", "planes")
        self._settings, self._description = setup.recipe.imitation, setup.description
        self._game, self._student = setup.game, student

    def __call__(self, seeds: range) -> Rollouts:
        with self.teacher(seeds.start) as teacher:
            size = len(seeds) if is_seeded(teacher) or hasattr(teacher, "act_batch") else 1
            return Rollouts.joined([self._play(teacher, seeds[n : n + size]) for n in range(0, len(seeds), size)])

    @contextmanager
    def teacher(self, seed: int) -> Iterator[Any]:
        task = self._task.changed({"observation": self._observation})
        with task.make() as env, agents_in_use(self._settings.teacher, env, seed % 2**31) as ((_, agent),):
            yield agent

    def _play(self, teacher: Any, seeds: range) -> Rollouts:
        def advise(planes: Array, masks: Array, words: Array) -> Advice:
            advice = self._ask(teacher, planes, masks, words)
            is_students = np.random.default_rng(int(words[0])).random(len(words)) < self._settings.student_share
            if is_students.any():
                advice.actions[is_students] = self._student.act_seeded(
                    planes[is_students], masks[is_students], words[is_students]
                )
            return advice

        start_episode(teacher, seed_words(seeds[:1], "agent")[0])
        return roll_out(self._task, seeds, advise, self._description, self._settings.outcome_share)

    def _ask(self, teacher: Any, planes: Array, masks: Array, words: Array) -> Advice:
        seen = planes if self._observation == "planes" else observe(from_observation(planes, self._game), "board")
        if hasattr(teacher, "advise"):
            return teacher.advise(seen, masks, words)
        actions = get_actions(teacher, seen.copy(), masks.copy(), words).copy()
        return Advice(actions, actions[:, None] == np.arange(masks.shape[1]), np.full(len(masks), np.nan))
