"""An env id with its arguments, as commands, recipes and evaluation name it."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from griddojo import InputError
from griddojo.core.env import GameEnv
from griddojo.core.game import Game
from griddojo.core.vector import GameVectorEnv
from griddojo.registration import resolve_id


class Task(NamedTuple):
    id: str
    arguments: dict[str, Any]  # the id's presets included

    @classmethod
    def of(cls, env: Any, arguments: Mapping[str, Any] | None = None) -> "Task":
        """`env` is an id, with or without `griddojo/`, or an env from `gym.make`."""
        spec = gym.spec(resolve_id(env)) if isinstance(env, str) else getattr(env, "spec", None)
        if spec is None:
            raise InputError(f"Expected an id such as 'Puzzle8-v0', or an env from gym.make, not {env!r}.")
        presets = {k: v for k, v in spec.kwargs.items() if k not in _NOT_OF_THE_TASK}
        return cls(resolve_id(spec.id), presets).changed(arguments or {})

    @property
    def game_type(self) -> type[Game]:
        return self._creator("entry_point").game_type

    def changed(self, arguments: Mapping[str, Any]) -> "Task":
        """TOML has no None, so the text "none" stands for it wherever a game does not take just text."""
        texts = {field.name for field in dataclasses.fields(self.game_type) if field.type is str}
        given = {k: None if isinstance(v, str) and v == "none" and k not in texts else v for k, v in arguments.items()}
        return Task(self.id, {**self.arguments, **given})

    def varied(self) -> "Task":
        """With varied starts, unless the arguments say otherwise."""
        return Task(self.id, {**self.game_type.varied_starts, **self.arguments})

    def make(self) -> GameEnv:
        return self._creator("entry_point")(**self.arguments)

    def make_batch(self, size: int, autoreset_mode: str) -> GameVectorEnv:
        if clash := self.arguments.keys() & {"num_envs", "autoreset_mode"}:
            raise InputError(f"{min(clash)} cannot be set here: the batch is laid out for you.")
        return self._creator("vector_entry_point")(size, autoreset_mode, **self.arguments)

    def _creator(self, kind: str) -> Any:
        creator = getattr(gym.spec(self.id), kind)
        return load_env_creator(creator) if isinstance(creator, str) else creator


_NOT_OF_THE_TASK = ("render_mode", "num_envs", "autoreset_mode", "vectorization_mode")
