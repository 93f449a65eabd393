"""The single Gymnasium environment."""

import operator
from typing import Any

import gymnasium as gym
import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.base_env import BaseEnv
from griddojo.core.batch import refusal
from griddojo.core.errors import InputError, check_int
from griddojo.core.game import Game
from griddojo.core.state import State
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, StepOutput

_ENV_OF_GAME: dict[type[Game], type["GameEnv"]] = {}


class GameEnv(BaseEnv, gym.Env[Array, Any]):
    """A batch of one board. A game's subclass names its `game_type`."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "game_type" in vars(cls):
            _ENV_OF_GAME.setdefault(cls.game_type, cls)

    def __init__(self, **options: Any) -> None:
        self._open(1, False, options)
        self.observation_space = self.game.observation_space()
        self.action_space = gym.spaces.Discrete(self.game.num_actions)
        self._shape = self.game.observation_shape
        self._action = np.zeros(1, np.int64)
        self._report = self.game.new_output(1)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        seed = None if seed is None else check_int("seed", seed, 0)
        if self.render_mode == "human":
            self._open_window()
        first = seed is None and not self.batch.started
        report = self.batch.reset(self.batch.all, [int(self.np_random.integers(2**63)) if first else seed], [options])
        super().reset(seed=seed)
        return self._deliver(report, report.flags.tolist())

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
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

    def set_state(self, state: State, seed: int | None = None) -> tuple[Array, dict[str, Any]]:
        """Continue from `state`, and return what `reset` would. A `seed` replaces its future randomness."""
        report = self.batch.set_state(state, None if seed is None else [seed])
        return self._deliver(report, report.flags.tolist())

    def render(self) -> Any:
        return self._frames()[0]

    def close(self) -> None:
        self._shut()

    def _deliver(self, report: StepOutput, flags: list[list[bool]]) -> tuple[Array, dict[str, Any]]:
        info = {
            "action_mask": report.mask.flatten(),
            "illegal_action": flags[IS_ILLEGAL][0],
            "is_success": flags[IS_SUCCESS][0],
        }
        for name in self.game.info_fields:
            info[name] = getattr(self.batch.position, name).item()
        if self.render_mode == "human":
            self._show()
        return report.observation.reshape(self._shape).copy(), info


def single_env(game: Game) -> GameEnv:
    """An env of this game, without an opponent, for agents to be made for."""
    env_type = _ENV_OF_GAME[type(game)]
    alone = {"opponent": None} if "opponent" in env_type.batch_type.option_names else {}
    return env_type(**game.options(), **alone)
