"""The native batch, cut down to what MaskablePPO reads."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv

from griddojo.core.arrays import Array
from griddojo.core.hooks import RUNNING, SUCCEEDED, TRUNCATED
from griddojo.core.planning import from_observation, observe
from griddojo.core.state import State
from griddojo.core.stepping import Episodes, StepOutput
from griddojo_agents.learning.algorithms.interface import TrainingSetup
from griddojo_agents.learning.policy import with_pictures

#: The columns of `TrainingEnv.ended`.
RETURN, LENGTH, SUCCESS = range(3)

_OPPONENT_SEEDS = "lots"  # the key in stored runs


class TrainingEnv(VecEnv):
    """An SB3 env that makes forced moves, scales rewards, and adds the value of what a step limit cuts off."""

    def __init__(self, setup: TrainingSetup) -> None:
        self._setup, game, size = setup, setup.game, setup.recipe.ppo.envs
        self.batch = setup.task.changed({"observation": game.observation}).make_batch(size, "Disabled").batch
        self._sees_pixels = game.observation == "pixels"
        flat = (math.prod(game.observations.shape),)  # or SB3 would transpose frames
        inputs = spaces.Box(0, 255, flat, np.uint8) if self._sees_pixels else spaces.Box(-128, 127, flat, np.int8)
        super().__init__(size, inputs, spaces.Discrete(game.num_actions))
        self.ended: list[Array] = []  # a row for each episode, until somebody takes them
        self._returns = np.zeros(size)

    def start(self, seed: int) -> None:
        """Deal the first games."""
        self.batch.reset(self.batch.all, range(seed, seed + self.num_envs))

    def reset(self) -> Array:
        """The boards as they stand, since `learn` calls this before each rollout."""
        self._report = self.batch.look()
        return self._observations()

    def action_masks(self) -> Array:
        """bool `(boards, actions)`. Like the observations, it holds until the next step."""
        return self._report.mask.view(np.bool_)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        batch, report, recipe = self.batch, self._report, self._setup.recipe
        batch.step(batch.all, self._actions, report)
        while len(forced := np.flatnonzero((_offered(report.mask) == 1) & (batch.episodes.status == RUNNING))):
            after = batch.game.observations.new_output(len(forced))
            batch.step(forced, report.mask[forced].argmax(axis=1), after)
            self._take(forced, after)
        self._returns += report.reward
        rewards, status = (report.reward * recipe.reward_scale).astype(np.float32), batch.episodes.status.copy()
        if len(cut := np.flatnonzero(status == TRUNCATED)):
            last = batch.observations(cut, report.observation[cut])
            rewards[cut] += recipe.ppo.gamma * self._setup.network.predict(last, report.mask[cut] != 0)[1]
        if len(over := np.flatnonzero(status != RUNNING)):
            self.ended.append(np.stack([self._returns, batch.episodes.steps, status == SUCCEEDED], 1)[over])
            self._returns[over] = 0
            self._take(over, batch.reset(over))
        return self._observations(), rewards, status != RUNNING, [{}] * self.num_envs

    def get_state(self) -> dict[str, Any]:
        """The games under way. They are stored as planes, which are checked on their way back in."""
        state = self.batch.get_state()
        pictures = (
            state.game.pictures.scene(state.position, state.episodes.status).picture if self._sees_pixels else None
        )
        return {
            "planes": observe(state, "planes"),
            "rng": state.episodes.rng,
            "steps": state.episodes.steps,
            _OPPONENT_SEEDS: getattr(state.position, "opponent_seed", None),
            "returns": self._returns,
            **({} if pictures is None else {"pictures": pictures}),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Go on with the games that `get_state` gave."""
        game, opponent_seeds = self.batch.game, state[_OPPONENT_SEEDS]
        seen = from_observation(state["planes"].reshape(self.num_envs, game.num_planes, *game.shape), game)
        position = (with_pictures(seen, state["pictures"]) if self._sees_pixels else seen).position
        if opponent_seeds is not None:
            position = position._replace(opponent_seed=opponent_seeds)
        self.batch.set_state(State(game, position, Episodes(state["rng"], state["steps"], seen.episodes.status)))
        self._returns[:] = state["returns"]

    def close(self) -> None:
        self.batch.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """SB3 asks for the render mode alone."""
        return [None] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def _take(self, boards: Sequence[int] | Array, later: StepOutput) -> None:
        self._report.observation[boards], self._report.mask[boards] = later.observation, later.mask
        self._report.reward[boards] += later.reward

    def _observations(self) -> Array:
        seen = self._report.observation
        return self.batch.observations(self.batch.all, seen).reshape(self.num_envs, -1) if self._sees_pixels else seen


def _offered(masks: Array) -> Array:
    """How many actions each row offers. `sum` is several times slower over short rows."""
    return np.einsum("ij->i", masks, dtype=np.int32)
