"""Imitation: the network learns the choices of another agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from griddojo.core.agent_calls import get_actions, is_seeded, start_episode, takes_planes
from griddojo.core.arrays import Array
from griddojo.core.env import GameEnv
from griddojo.core.planning import observe
from griddojo.core.rng import seed_words
from griddojo.core.state import State
from griddojo_agents.agent.base import Advice
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.episodes.provenance import provenance_of
from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.algorithms.supervised.algorithm import SupervisedAlgorithm
from griddojo_agents.learning.algorithms.supervised.rollouts import Rollouts, roll_out, self_play_task
from griddojo_agents.learning.playing.agents import PolicyAgent
from griddojo_agents.learning.policy import Policy
from griddojo_agents.runtime.trust import is_trusting, trusting
from griddojo_agents.runtime.workers import Pool


class TeacherImitation(SupervisedAlgorithm):
    """The targets are a teacher's choices, and its values if it has an `advise` method."""

    def __init__(self, setup: TrainingSetup) -> None:
        super().__init__(setup, setup.recipe.imitation)
        with _Labeller(setup, setup.policy()).teacher(0) as (teacher, _):  # a wrong name shows now
            self.provenance = provenance_of(teacher)

    def _play(self, jobs: list[range], pool: Pool) -> list[tuple[int, Rollouts]]:
        return list(pool.map(_Labeller(self._setup, self._policy_for(pool)), jobs))


class _Labeller:
    """The teacher labels every position. The student makes some of the moves, and so meets its own mistakes.

    Each job has a teacher of its own, so that what one remembers does not depend on the number of workers.
    """

    def __init__(self, setup: TrainingSetup, student: Policy) -> None:
        self._task, self._observation = self_play_task(setup.task), setup.task.arguments.get("observation", "planes")
        self._settings, self._description = setup.recipe.imitation, setup.description
        self._student, self._trust = PolicyAgent(setup.game, 0, student), is_trusting()

    def __call__(self, seeds: range) -> Rollouts:
        with self.teacher(seeds.start) as (teacher, env):
            size = len(seeds) if is_seeded(teacher) or hasattr(teacher, "act_batch") else 1
            return Rollouts.joined([self._play(teacher, env, seeds[n : n + size]) for n in range(0, len(seeds), size)])

    @contextmanager
    def teacher(self, seed: int) -> Iterator[tuple[Any, GameEnv]]:
        """A new teacher, and the env that it was made for."""
        with (
            trusting(self._trust),
            self._task.changed({"observation": self._observation}).make() as env,
            agents_in_use(self._settings.teacher, env, seed % 2**31) as ((_, agent),),
        ):
            yield agent, env

    def _play(self, teacher: Any, env: GameEnv, seeds: range) -> Rollouts:
        def advise(state: State, masks: Array, words: Array) -> Advice:
            advice = _ask(teacher, env, state, masks, words)
            is_students = np.random.default_rng(int(words[0])).random(len(words)) < self._settings.student_share
            if is_students.any():
                seen = observe(state[is_students], "planes" if self._student.takes_planes else "pixels")
                advice.actions[is_students] = self._student.act_seeded(seen, masks[is_students], words[is_students])
            return advice

        start_episode(teacher, seed_words(seeds[:1], "agent")[0])
        return roll_out(self._task, seeds, advise, self._description, self._settings.outcome_share)


def _ask(teacher: Any, env: GameEnv, state: State, masks: Array, words: Array) -> Advice:
    skips_drawing = env.game.observation == "pixels" and takes_planes(teacher)
    seen = env.batch.keyed(observe(state, "planes" if skips_drawing else env.game.observation), masks)
    if hasattr(teacher, "advise"):
        return teacher.advise(seen, masks, words)
    actions = get_actions(teacher, seen, masks.copy(), words).copy()
    return Advice(actions, actions[:, None] == np.arange(masks.shape[1]), np.full(len(masks), np.nan))
