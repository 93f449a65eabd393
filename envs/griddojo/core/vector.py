"""The natively batched Gymnasium environment."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from griddojo.core.arrays import Array, as_actions
from griddojo.core.env import BaseEnv, describe_game
from griddojo.core.errors import InputError, check_int, unknown
from griddojo.core.state import State
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, IS_TERMINATED, IS_TRUNCATED, StepOutput

_BATCH_ARGUMENTS = """\
Arguments of a batch:
    num_envs: How many boards there are. Observations, actions, rewards and each entry of `info` have a row for each.
    autoreset_mode: When a board that has ended starts again: "NextStep" (the default), "SameStep" or "Disabled".
    num_threads: How many threads share a step. 0 is one for each core, and the default is 1."""


class GameVectorEnv(BaseEnv, gym.vector.VectorEnv[Any, Any, Array]):
    """Many boards that step in one compiled call, and match `SyncVectorEnv` over the single env step for step.

    A game's subclass names its `game_type`.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "game_type" in vars(cls):
            summary = inspect.cleandoc(cls.__doc__ or f"{cls.game_type.title()} on many boards at once.")
            cls.__doc__ = "\n\n".join([summary, describe_game(cls.game_type), _BATCH_ARGUMENTS])

    def __init__(
        self, num_envs: int = 1, autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP, **options: Any
    ) -> None:
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            raise unknown("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode]) from None
        self._open(num_envs, self.autoreset_mode == AutoresetMode.NEXT_STEP, options)
        self.metadata["autoreset_mode"] = self.autoreset_mode
        self._restarts_at_once = self.autoreset_mode == AutoresetMode.SAME_STEP
        self.num_envs = self.batch.size
        self.single_observation_space = self.batch.observation_space()
        self.single_action_space = gym.spaces.Discrete(self.game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._shape = (self.num_envs, *self.game.observations.shape)
        self._is_plain = self.game.observation in ("planes", "board") and self.batch.observation_keys is None
        keys = ("action_mask", "illegal_action", "is_success", *self.game.info_fields)
        self._presence_keys = [f"_{key}" for key in keys]
        self._all_present = np.ones((len(keys), self.num_envs), np.bool_)

    def __len__(self) -> int:
        return self.num_envs

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Any, dict[str, Any]]:
        """Board `i` is seeded `seed + i`, or `seed[i]`.

        `options` is a list with each board's options, or one dict in which each value is for all boards or is
        a list with one for each. In a dict, `reset_mask` picks the boards to reset.
        """
        seeds, chosen, starts = self._seeds(seed), np.ones(self.num_envs, np.bool_), None
        if isinstance(options, Mapping):
            chosen = np.asarray(options.get("reset_mask", chosen))
            if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
                raise InputError(f"reset_mask must be {self.num_envs} booleans, one for each board.")
            starts = self._starts({key: value for key, value in options.items() if key != "reset_mask"})
        elif isinstance(options, list | tuple) and len(options) == self.num_envs:
            starts = list(options)
        elif options is not None:
            raise InputError(f"Reset options must be a dict, or a list of {self.num_envs} dicts.")
        boards: Array = np.flatnonzero(chosen)
        if self.render_mode == "human":
            self._open_window()
        report = self.batch.reset(boards, seeds and [seeds[i] for i in boards], starts and [starts[i] for i in boards])
        if seeds and seeds[0] is not None:
            super().reset(seed=int(seeds[0]))
        return self._deliver(report if len(boards) == self.num_envs else self.batch.look(), chosen)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Play one action on each board, and return `(observations, rewards, terminated, truncated, info)`."""
        is_ready = type(actions) is np.ndarray and actions.dtype == np.int64 and actions.flags.carray
        if not is_ready or actions.shape != self.batch.all.shape:
            actions = as_actions(actions, self.num_envs)
        report = self.game.observations.new_output(self.num_envs)
        self.batch.step(self.batch.all, actions, report)
        terminated, truncated = report.flags[IS_TERMINATED], report.flags[IS_TRUNCATED]
        if self._restarts_at_once and (ended := terminated | truncated).any():
            final = self._restart(ended, report)
            observations, info = self._deliver(report)
            info.update(final)
        else:
            observations, info = self._deliver(report)
        return observations, report.reward, terminated, truncated, info

    def action_masks(self) -> Array:
        """bool `(num_envs, actions)`."""
        return self.batch.masks()

    def set_state(self, state: State, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        """Continue from `state`, which has one board for each env or one for all. Returns as `reset` does."""
        return self._deliver(self.batch.set_state(state, self._seeds(seed)))

    def render(self) -> tuple[Any, ...]:
        """What the single env's `render` returns, for each board."""
        return tuple(self._frames())

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, the threads, and any opponent that the env has made."""
        if hasattr(self, "_window"):  # Gymnasium's finaliser also closes an env whose options were refused
            self._shut()

    def _restart(self, ended: Array, report: StepOutput) -> dict[str, Any]:
        """Put new episodes in the rows that ended. Returns the `final_*` entries of `info`."""
        boards = np.flatnonzero(ended)
        final_obs = np.full(self.num_envs, None, object)
        for i, observation in zip(boards, self.batch.observations(boards, report.observation[boards]), strict=True):
            final_obs[i] = self.batch.keyed(observation, report.mask[i])
        final_info = {}
        for key, values in self._info(report, ended).items():
            final_info[key] = np.zeros_like(values)
            final_info[key][boards] = values[boards]
        fresh = self.batch.reset(boards)
        report.observation[boards] = fresh.observation
        report.mask[boards] = fresh.mask
        report.flags[IS_ILLEGAL, boards] = report.flags[IS_SUCCESS, boards] = False
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }

    def _deliver(self, report: StepOutput, present: Array | None = None) -> tuple[Any, dict[str, Any]]:
        if self.render_mode == "human":
            self._show()
        if self._is_plain:
            return report.observation.reshape(self._shape), self._info(report, present)
        observations = self.batch.observations(self.batch.all, report.observation)
        return self.batch.keyed(observations, report.mask), self._info(report, present)

    def _info(self, report: StepOutput, present: Array | None) -> dict[str, Any]:
        info = {
            "action_mask": report.mask,
            "illegal_action": report.flags[IS_ILLEGAL],
            "is_success": report.flags[IS_SUCCESS],
        }
        for name in self.game.info_fields:
            info[name] = getattr(self.batch.position, name).astype(np.int64)
        presence = self._all_present.copy() if present is None else self._all_present & present
        for row, key in enumerate(self._presence_keys):
            info[key] = presence[row]
        return info

    def _seeds(self, seed: Any) -> Sequence[Any] | None:
        if seed is None:
            return None
        if np.ndim(seed) == 0:
            first = check_int("seed", seed, 0)
            return range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"Expected one seed or {self.num_envs}, not {len(seed)}.")
        return list(seed)

    def _starts(self, options: dict[str, Any]) -> list[dict[str, Any]] | None:
        if not options:
            return None
        apiece = {key for key, value in options.items() if _axes(value) > self.game.start_keys.get(key, 99)}
        for key in apiece:
            if len(options[key]) != self.num_envs:
                raise InputError(f"Expected one {key!r} or {self.num_envs}, not {len(options[key])}.")
        return [
            {key: value[i] if key in apiece else value for key, value in options.items()} for i in range(self.num_envs)
        ]


def _axes(value: Any) -> int:
    """How deeply lists are nested in `value`. Unlike `np.ndim`, this takes rows of unequal length."""
    if isinstance(value, np.ndarray):
        return value.ndim
    if isinstance(value, list | tuple):
        return 1 + (_axes(value[0]) if value else 0)
    return 0
