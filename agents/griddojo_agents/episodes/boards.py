"""The boards that the playing loop steps: a native batch, or one env inside a user's wrappers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.batch import Batch
from griddojo.core.env import GameEnv
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, IS_TERMINATED, IS_TRUNCATED, RESIGN, StepOutput
from griddojo_agents.episodes.starts import Job
from griddojo_agents.episodes.tasks import Task, wrappers_of


class Step(NamedTuple):
    """A row for each board that has just been reset or stepped."""

    observations: Array
    masks: Array  # bool (boards, actions)
    rewards: Array
    flags: Array  # bool (4, boards), as in `StepOutput`


class Boards:
    """A native batch."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    def reset(self, job: Job) -> Step:
        return self._step(self.batch.all, self.batch.reset(self.batch.all, job.seeds, job.starts))

    def step(self, boards: Array, actions: Array) -> Step:
        self.batch.step(boards, actions, out := self.batch.game.observations.new_output(len(boards)))
        return self._step(boards, out)

    def _step(self, boards: Array, out: StepOutput) -> Step:
        return Step(self.batch.observations(boards, out.observation), out.mask.view(np.bool_), out.reward, out.flags)


class WrappedBoard(Boards):
    """One env, stepped through its wrappers. With `bare`, the agent sees the game's own observations, not theirs."""

    def __init__(self, env: gym.Env[Any, Any], *, bare: bool) -> None:
        assert isinstance(env.unwrapped, GameEnv)
        super().__init__(env.unwrapped.batch)
        self._env, self._bare = env, bare

    def reset(self, job: Job) -> Step:
        observation, info = self._env.reset(seed=job.seeds[0], options=dict(job.starts[0]) if job.starts else None)
        return self._seen(observation, 0.0, False, False, info)

    def step(self, boards: Array, actions: Array) -> Step:
        env = self._env.unwrapped if actions[0] == RESIGN else self._env  # which is no action that a wrapper knows
        return self._seen(*env.step(int(actions[0])))

    def _seen(self, observation: Any, reward: Any, terminated: bool, truncated: bool, info: dict[str, Any]) -> Step:
        own = self._step(self.batch.all, self.batch.look())
        flags = own.flags
        flags[IS_TERMINATED], flags[IS_TRUNCATED] = terminated, truncated
        flags[IS_ILLEGAL], flags[IS_SUCCESS] = info.get("illegal_action"), info.get("is_success", flags[IS_SUCCESS])
        observations = observation[None] if isinstance(observation, np.ndarray) else np.fromiter([observation], object)
        masks = np.array(info.get("action_mask", own.masks[0]), np.bool_)[None]
        return Step(own.observations if self._bare else observations, masks, np.array([float(reward)]), flags)


def refuse_wrappers(env: Any, reason: str) -> None:
    """For work that cannot be done through an env's wrappers, and would be other work without them."""
    if names := wrappers_of(env):
        raise InputError(f"The env's wrappers ({', '.join(names)}) cannot be used: {reason}. Pass it without them.")


@contextmanager
def rewrapped(wrapped: gym.Env[Any, Any], task: Task) -> Iterator[gym.Env[Any, Any]]:
    """Within the block, the env inside the wrappers plays `task`. Afterwards it is as it was.

    Wrappers cannot be made again around another env, and they may hold on to the one that they have.
    """
    inner = wrapped.unwrapped
    drawn = {} if inner.render_mode == "human" else {"render_mode": inner.render_mode}
    before = dict(vars(inner))
    with closing(task.changed(drawn).make()) as fresh:
        vars(inner).update(vars(fresh))
        try:
            yield wrapped
        finally:
            vars(inner).clear()
            vars(inner).update(before)
