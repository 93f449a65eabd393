"""The single Gymnasium environment."""

import inspect
import operator
from typing import Any

import gymnasium as gym
import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.base_env import SHARED_ARGUMENTS, BaseEnv
from griddojo.core.batch import MAX_STEPS, refusal
from griddojo.core.errors import InputError, check_int
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, StepOutput

_ENV_OF_GAME: dict[type[Game], type["GameEnv"]] = {}


class GameEnv(BaseEnv, gym.Env[Any, Any]):
    """A batch of one board. A game's subclass names its `game_type`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "game_type" in vars(cls):
            _ENV_OF_GAME.setdefault(cls.game_type, cls)
            summary = cls.__doc__ or f"{cls.game_type.title()} on one board."
            cls.__doc__ = f"{inspect.cleandoc(summary)}\n\n{SHARED_ARGUMENTS}"

    def __init__(self, **options: Any) -> None:
        self._open(1, False, options)
        if options.get("max_steps") is None and (limit := _limit_given_to_make(self)) > self.max_steps:
            self.batch.config = self.batch.config._replace(max_steps=min(limit, MAX_STEPS))
        self.observation_space = self.batch.observation_space()
        self.action_space = gym.spaces.Discrete(self.game.num_actions)
        self._shape = self.game.observations.shape
        self._is_plain = self.game.observation in ("planes", "board") and self.batch.observation_keys is None
        self._action = np.zeros(1, np.int64)
        self._report = self.game.observations.new_output(1)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode, and return `(observation, info)`.

        `seed` fixes this episode and all that follow. `options` gives a start of your own, such as `{"board": rows}`.
        """
        seed = None if seed is None else check_int("seed", seed, 0)
        if self.render_mode == "human":
            self._open_window()
        first = seed is None and not self.batch.started
        report = self.batch.reset(self.batch.all, [int(self.np_random.integers(2**63)) if first else seed], [options])
        super().reset(seed=seed)
        return self._deliver(report, report.flags.tolist())

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one action, and return `(observation, reward, terminated, truncated, info)`.

        An action outside the space raises `InputError`, and a step after the end raises `ResetNeeded`.
        """
        try:
            self._action[0] = operator.index(action)
        except TypeError:
            raise InputError(f"An action must be one integer, not {action!r}.") from None
        except OverflowError:
            raise refusal(self.game, action) from None
        report, batch = self._report, self.batch
        batch.step(batch.all, self._action, report)
        flags = report.flags.tolist()
        observation, info = self._deliver(report, flags)
        return observation, report.reward.item(), flags[0][0], flags[1][0], info

    def action_masks(self) -> Array:
        """bool `(actions,)`, as MaskablePPO asks for it."""
        return self.batch.masks()[0]

    def set_state(self, state: State, seed: int | None = None) -> tuple[Any, dict[str, Any]]:
        """Continue from `state`, and return what `reset` would. A `seed` replaces its future randomness."""
        report = self.batch.set_state(state, None if seed is None else [seed])
        return self._deliver(report, report.flags.tolist())

    def render(self) -> Any:
        """By `render_mode`: a uint8 `(height, width, 3)` frame, the board as text, or None for the window."""
        return self._frames()[0]

    def close(self) -> None:
        """Close the window, and any opponent that the env has made. It is safe to call this twice."""
        self._shut()

    def _deliver(self, report: StepOutput, flags: list[list[bool]]) -> tuple[Any, dict[str, Any]]:
        info = {
            "action_mask": report.mask.flatten(),
            "illegal_action": flags[IS_ILLEGAL][0],
            "is_success": flags[IS_SUCCESS][0],
        }
        for name in self.game.info_fields:
            info[name] = getattr(self.batch.position, name).item()
        if self.render_mode == "human":
            self._show()
        if self._is_plain:
            return report.observation.reshape(self._shape).copy(), info
        observation = self.batch.observations(self.batch.all, report.observation.copy())[0]
        return self.batch.keyed(observation, report.mask[0]), info


def _limit_given_to_make(env: GameEnv) -> int:
    """The `max_episode_steps` of the `gym.make` call that is making this env, or 0.

    `gym.make` keeps that argument for its `TimeLimit` wrapper and tells the env nothing. A wrapper can only shorten
    episodes, so a limit above the game's own would be ignored without a word.
    """
    frame = inspect.currentframe()
    frame = frame and frame.f_back
    while frame is not None and frame.f_code.co_name == "__init__" and frame.f_locals.get("self") is env:
        frame = frame.f_back
    if frame is None or frame.f_code is not gym.make.__code__:
        return 0
    given = frame.f_locals
    limit = given.get("max_episode_steps") or getattr(given.get("env_spec"), "max_episode_steps", None)
    return int(limit) if isinstance(limit, int | np.integer) else 0


def describe_game(game_type: type[Game]) -> str:
    """The docstring of a game's single env, from its second paragraph on."""
    env_type = _ENV_OF_GAME.get(game_type)
    return str(env_type.__doc__).partition("\n\n")[2] if env_type else SHARED_ARGUMENTS


def single_env(game: Game, **options: Any) -> GameEnv:
    """An env of this game, without an opponent, for agents to be made for."""
    env_type = _ENV_OF_GAME[type(game)]
    alone = {"opponent": None} if "opponent" in env_type.batch_type.option_names else {}
    return env_type(**game.options(), **alone, **options)
