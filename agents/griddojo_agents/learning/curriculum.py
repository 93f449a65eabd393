"""Makes the game harder as the learner gets better."""

from collections import deque
from typing import Any

from griddojo.core.vector import GameVectorEnv
from griddojo_agents.learning.recipes import CurriculumSettings
from griddojo_agents.tasks import Task

_WINDOW = 512


class Curriculum:
    """Each stage holds arguments for `set_difficulty`. After the last, the task is played as it is."""

    def __init__(self, settings: CurriculumSettings, task: Task, env: GameVectorEnv) -> None:
        self._env, self._promote_at = env, settings.promote_at
        keys = dict.fromkeys(key for stage in settings.stages for key in stage)
        tasks = [*(task.changed(stage) for stage in settings.stages), task]
        self._stages: list[dict[str, Any]] = [
            {key: each.arguments.get(key, getattr(env.game, key, None)) for key in keys} for each in tasks
        ]
        for stage in reversed(self._stages):  # so that a mistake in a late stage shows now
            env.set_difficulty(**stage)
        self.stage = 0
        self._recent: deque[bool] = deque(maxlen=_WINDOW)

    def count(self, success: bool) -> None:
        self._recent.append(success)

    def review(self) -> None:
        """Move on if enough of the latest episodes succeeded."""
        is_ready = len(self._recent) == _WINDOW and sum(self._recent) >= self._promote_at * _WINDOW
        if is_ready and self.stage + 1 < len(self._stages):
            self.stage += 1
            self._recent.clear()
            self._env.set_difficulty(**self._stages[self.stage])
