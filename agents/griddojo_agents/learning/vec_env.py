"""The native batch as a stable-baselines3 VecEnv."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.vector import GameVectorEnv
from griddojo_agents.episodes.tasks import Task


def make_sb3_vec_env(env_id: str, n_envs: int = 1, seed: int | None = None, **kwargs: Any) -> "BatchVecEnv":
    """`n_envs` boards in one native batch. Board `i` is seeded `seed + i` at the first reset."""
    env = BatchVecEnv(Task.of(env_id, kwargs).make_batch(n_envs, "SameStep"))
    if seed is not None:
        env.seed(check_int("seed", seed, 0))
    return env


class BatchVecEnv(VecEnv):
    """Like a `DummyVecEnv` of `Monitor`ed envs. A setting made through it applies to all boards.

    When an episode ends, `info` describes that end, except that `action_mask` goes with the observation
    returned. The last mask of the old episode is `terminal_action_mask`.
    """

    def __init__(self, env: GameVectorEnv) -> None:
        self.env, self.game = env, env.game
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = {**env.metadata, **self.metadata}
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, np.int64)
        self._started = time.monotonic()

    def reset(self) -> Array:
        observations, info = self.env.reset(seed=self._seeds, options=self._options)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = _per_board(info)
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        final_observations, final_info = info.pop("final_obs", None), info.pop("final_info", None)
        infos, dones = _per_board({**info, "TimeLimit.truncated": truncated}), terminated | truncated
        self._returns += rewards
        self._lengths += 1
        ended = np.flatnonzero(dones)
        for i, last in zip(ended.tolist(), _per_board(final_info, ended) if len(ended) else (), strict=True):
            self.reset_infos[i] = {key: infos[i][key] for key in last}
            last["terminal_action_mask"] = last.pop("action_mask")
            seconds = round(time.monotonic() - self._started, 6)
            episode = {"r": float(self._returns[i]), "l": int(self._lengths[i]), "t": seconds}
            infos[i].update(last, terminal_observation=final_observations[i], episode=episode)
        self._returns[ended] = self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return self.env.action_masks()

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[Array | None]:
        return self.env.render() if self.render_mode == "rgb_array" else [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        name = f"single_{attr_name}" if attr_name in ("observation_space", "action_space") else attr_name
        return [getattr(self.env, name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._require_all(f"set_attr({attr_name!r})", indices)
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name in ("action_masks", "get_state", "render"):
            results = getattr(self.env, method_name)(*args, **kwargs)
            return [results[i] for i in self._get_indices(indices)]
        self._require_all(method_name, indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _require_all(self, what: str, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError(f"{what} applies to all boards of a batch at once. Leave `indices` out.")


def _per_board(info: dict[str, Array], boards: Array | slice = slice(None)) -> list[dict[str, Any]]:
    columns = {key: values[boards] for key, values in info.items() if not key.startswith("_")}
    rows = zip(*(values.tolist() if values.ndim == 1 else values for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
