"""The native batch, cut down to what MaskablePPO reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from griddojo.core.arrays import Array
from griddojo.core.hooks import RUNNING, SUCCEEDED, TRUNCATED
from griddojo.core.planning import from_observation
from griddojo.core.state import State
from griddojo.core.stepping import Episodes, StepOutput
from griddojo_agents.learning.learner import Setup

#: The columns of `TrainingEnv.ended`.
RETURN, LENGTH, SUCCESS = range(3)


class TrainingEnv(VecEnv):
    """It makes forced moves by itself, scales rewards, and adds the value of what a step limit cuts off."""

    def __init__(self, setup: Setup) -> None:
        self._setup, game, size = setup, setup.game, setup.recipe.ppo.envs
        self.batch = setup.task.changed({"observation": "planes"}).make_batch(size, "Disabled").batch
        width = game.num_planes * game.cells + game.num_actions
        super().__init__(size, spaces.MultiBinary(width), spaces.Discrete(game.num_actions))
        self.ended: list[Array] = []  # a row for each episode, until somebody takes them
        self._returns = np.zeros(size)

    def start(self, seed: int) -> None:
        self.batch.reset(self.batch.all, range(seed, seed + self.num_envs))

    def reset(self) -> Array:
        """The boards as they stand."""
        self._report = self.batch.look()
        return self._observations()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        batch, report, recipe = self.batch, self._report, self._setup.recipe
        batch.step(batch.all, self._actions, report)
        while len(forced := np.flatnonzero((report.mask.sum(axis=1) == 1) & (batch.episodes.status == RUNNING))):
            after = batch.game.new_output(len(forced))
            batch.step(forced, report.mask[forced].argmax(axis=1), after)
            self._take(forced, after)
        self._returns += report.reward
        rewards, status = (report.reward * recipe.reward_scale).astype(np.float32), batch.episodes.status.copy()
        if len(cut := np.flatnonzero(status == TRUNCATED)):
            planes = report.observation[cut].reshape(-1, *batch.game.observation_shape)
            rewards[cut] += recipe.ppo.gamma * self._setup.network.predict(planes, report.mask[cut] != 0)[1]
        if len(over := np.flatnonzero(status != RUNNING)):
            self.ended.append(np.stack([self._returns, batch.episodes.steps, status == SUCCEEDED], 1)[over])
            self._returns[over] = 0
            self._take(over, batch.reset(over))
        return self._observations(), rewards, status != RUNNING, [{}] * self.num_envs

    def get_state(self) -> dict[str, Any]:
        state = self.batch.get_state()
        return {
            "planes": self.batch.look().observation,
            "rng": state.episodes.rng,
            "steps": state.episodes.steps,
            "lots": getattr(state.position, "opponent_seed", None),
            "returns": self._returns,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        game = self.batch.game
        seen = from_observation(state["planes"].reshape(self.num_envs, *game.observation_shape), game)
        position = seen.position if state["lots"] is None else seen.position._replace(opponent_seed=state["lots"])
        self.batch.set_state(State(game, position, Episodes(state["rng"], state["steps"], seen.episodes.status)))
        self._returns[:] = state["returns"]

    def close(self) -> None:
        self.batch.close()

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "action_masks"

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """SB3 asks for the render mode alone."""
        return [None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """SB3 asks for the masks alone."""
        return self._report.mask

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def _take(self, boards: Sequence[int] | Array, later: StepOutput) -> None:
        self._report.observation[boards], self._report.mask[boards] = later.observation, later.mask
        self._report.reward[boards] += later.reward

    def _observations(self) -> Array:
        return np.concatenate([self._report.observation, self._report.mask], axis=1)
