"""The native batch as a stable-baselines3 VecEnv."""

import array
import copy
import dataclasses
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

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

_PER_BOARD_METHODS = ("action_masks", "get_state", "render")
_WRAPPER_METHODS = ("get_wrapper_attr", "has_wrapper_attr", "set_wrapper_attr")
#: `Monitor`'s lists of the episodes so far, with their keys in `info["episode"]`.
_MONITOR_METHODS = {"get_episode_rewards": "r", "get_episode_lengths": "l", "get_episode_times": "t"}
_EPISODE_TYPES = {"r": "d", "l": "q", "t": "d"}  # as `array` names them


def make_sb3_vec_env(env_id: str, n_envs: int = 1, seed: int | None = None, **kwargs: Any) -> "BatchVecEnv":
    """A stable-baselines3 `VecEnv` of `n_envs` boards, which step in one native batch.

    `kwargs` are the env's arguments, as for `gym.make`. Board `i` is seeded `seed + i` at the first reset, as in SB3.
    Small seeds deal the starts that `evaluate` tests on, so to train give none, or one from `training_seed`.
    """
    task = Task.of(env_id, kwargs)
    batch = task.make_batch(n_envs, "SameStep")
    batch.spec = dataclasses.replace(task.spec, kwargs=task.arguments)
    env = BatchVecEnv(batch)
    if seed is not None:
        env.seed(check_int("seed", seed, 0))
    return env


class BatchVecEnv(VecEnv):
    """Like a `DummyVecEnv` of `Monitor`ed envs. A setting made through it applies to all boards.

    When an episode ends, `info` describes that end, except that `action_mask` goes with the observation
    returned. The last mask of the old episode is `terminal_action_mask`.

    `env` is a batch with `autoreset_mode="SameStep"`, which may be inside Gymnasium's vector wrappers. `get_attr`
    and `env_method` look through those, from the outermost inwards.
    """

    def __init__(self, env: gym.vector.VectorEnv[Any, Any, Any]) -> None:
        batch = getattr(env, "unwrapped", None)
        if not isinstance(batch, GameVectorEnv) or batch.autoreset_mode is not gym.vector.AutoresetMode.SAME_STEP:
            raise InputError(f"Expected a batch from gym.make_vec with autoreset_mode='SameStep', not {env!r}.")
        self.env, self.game = env, batch.game
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = {**env.metadata, **self.metadata}
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, np.int64)
        self._next_reset: dict[str, Any] = {}
        self._started = time.monotonic()
        self._episodes: dict[str, list[array.array[Any]]]
        self._episodes = {key: [array.array(code) for _ in range(env.num_envs)] for key, code in _EPISODE_TYPES.items()}

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed board `i` with `seed + i` at the next reset."""
        seeds = self._next_reset["seed"] = super().seed(seed)
        return seeds

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Give the next reset these options, for all boards or for each."""
        each = options if isinstance(options, list) else [options] * self.num_envs
        self._next_reset["options"] = copy.deepcopy(each) if any(each) else None

    def reset(self) -> Any:
        """Start a new episode on every board, and return the observations."""
        observations, info = self.env.reset(**self._next_reset)
        self._next_reset = {}
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = _per_board(info)
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        final_observations, final_info = info.pop("final_obs", None), info.pop("final_info", None)
        infos, dones = _per_board({**info, "TimeLimit.truncated": truncated & ~terminated}), terminated | truncated
        self._returns += rewards
        self._lengths += 1
        ended = np.flatnonzero(dones)
        for i, last in zip(ended.tolist(), _per_board(final_info, ended) if len(ended) else (), strict=True):
            self.reset_infos[i] = {key: infos[i][key] for key in last}
            last["terminal_action_mask"] = last.pop("action_mask")
            seconds = round(time.monotonic() - self._started, 6)
            episode = {"r": float(self._returns[i]), "l": int(self._lengths[i]), "t": seconds}
            infos[i].update(last, terminal_observation=final_observations[i], episode=episode)
            for key, value in episode.items():
                self._episodes[key][i].append(value)
        self._returns[ended] = self._lengths[ended] = 0
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        """bool `(n_envs, actions)`."""
        return self._find("action_masks")()

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[Array | None]:
        return cast(Any, self.env.render()) if self.render_mode == "rgb_array" else [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The attribute for each board. A method that answers board by board is given for that board alone."""
        boards = self._boards(indices)
        if attr_name in (*_PER_BOARD_METHODS, *_MONITOR_METHODS):
            return [partial(self._call_for, attr_name, i) for i in boards]
        if attr_name in ("observation_space", "action_space"):
            attr_name = f"single_{attr_name}"
        return [self._find(attr_name)] * len(boards)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute of the batch, or of its outermost wrapper."""
        self._require_all(f"set_attr({attr_name!r})", indices)
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        """Call a method, and return its result for each board. One that changes a setting is called once for all."""
        boards = self._boards(indices)
        if method_name in _PER_BOARD_METHODS:
            results = self._find(method_name)(*args, **kwargs)
            return [results[i] for i in boards]
        if method_name in _MONITOR_METHODS:
            return [self._episodes[_MONITOR_METHODS[method_name]][i].tolist() for i in boards]
        if method_name in _WRAPPER_METHODS:
            return getattr(self, f"_{method_name}")(boards, *args, **kwargs)
        method = self._find(method_name)
        self._require_all(method_name, boards)
        return [method(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        """Whether the batch is inside such a wrapper. It counts as `Monitor`ed."""
        is_wrapped = wrapper_class is Monitor or any(isinstance(env, wrapper_class) for env in self._layers()[:-1])
        return [is_wrapped for _ in self._boards(indices)]

    def _boards(self, indices: VecEnvIndices) -> list[int]:
        return [indices] if isinstance(indices, int) else list(range(self.num_envs) if indices is None else indices)

    def _layers(self) -> list[Any]:
        """The wrappers from the outermost inwards, and then the batch."""
        layers = [self.env]
        while isinstance(layers[-1], gym.vector.VectorWrapper):
            layers.append(layers[-1].env)
        return layers

    def _owner(self, name: str) -> Any:
        """The outermost layer that has this attribute, or else the batch."""
        return next((env for env in self._layers() if hasattr(env, name)), self.env.unwrapped)

    def _find(self, name: str) -> Any:
        return getattr(self._owner(name), name)

    def _call_for(self, method_name: str, board: int) -> Any:
        return self.env_method(method_name, indices=board)[0]

    def _get_wrapper_attr(self, boards: list[int], name: str) -> list[Any]:
        return self.get_attr(name, boards)

    def _has_wrapper_attr(self, boards: list[int], name: str) -> list[bool]:
        return [self.has_attr(name)] * len(boards)

    def _set_wrapper_attr(self, boards: list[int], name: str, value: Any, *, force: bool = True) -> list[bool]:
        self._require_all(f"set_wrapper_attr({name!r})", boards)
        if is_set := force or self.has_attr(name):
            setattr(self._owner(name) if self.has_attr(name) else self.env, name, value)
        return [is_set] * len(boards)

    def _require_all(self, what: str, indices: VecEnvIndices) -> None:
        if set(self._boards(indices)) != set(range(self.num_envs)):
            raise InputError(f"{what} applies to all boards of a batch at once. Leave `indices` out.")


def _per_board(info: dict[str, Array], boards: Array | slice = slice(None)) -> list[dict[str, Any]]:
    columns = {key: values[boards] for key, values in info.items() if isinstance(values, np.ndarray) and key[0] != "_"}
    rows = zip(*(values.tolist() if values.ndim == 1 else values for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
