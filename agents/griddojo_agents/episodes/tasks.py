"""An env id with its arguments, as commands, recipes and evaluation name it."""

import dataclasses
import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from griddojo import InputError
from griddojo.core.catalogue import NAMESPACE, env_type, find_spec
from griddojo.core.env import GameEnv
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.core.vector import GameVectorEnv
from griddojo_agents.agent.names import format_value, label_of, name_to_compare, parse_name, public_name

_ADDED_BY_MAKE = (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)
_NOT_OF_THE_TASK = ("render_mode", "num_envs", "autoreset_mode", "vectorization_mode")


class Task(NamedTuple):
    """It carries its spec, so that a worker can make the env without having registered its id."""

    spec: EnvSpec
    arguments: dict[str, Any]  # the id's presets included

    @classmethod
    def of(cls, env: Any, arguments: Mapping[str, Any] | None = None) -> "Task":
        """`env` is an id, which may leave out its namespace, or an env from `gym.make`."""
        given = find_spec(public_name(env)) if isinstance(env, str) else getattr(env, "spec", None)
        if given is None:
            raise InputError(f"Expected an id such as 'Puzzle8-v0', or an env from gym.make, not {env!r}.")
        spec = find_spec(given.id)
        presets = {name: value for name, value in given.kwargs.items() if name not in _NOT_OF_THE_TASK}
        if given.max_episode_steps is not None and not _has_limit_outside(env):
            presets["max_episode_steps"] = given.max_episode_steps
        elif (limit := given.max_episode_steps) and presets.get("max_steps") is None:
            presets |= {"max_steps": limit} if limit > cls(spec, presets).game().max_steps else {}
        if issubclass(game_type := env_type(spec).game_type, TwoSidedGame):
            presets.setdefault("opponent", game_type.default_opponent)
        return cls(spec, presets).changed(arguments or {})

    @property
    def id(self) -> str:
        return self.spec.id

    @property
    def game_type(self) -> type[Game]:
        return env_type(self.spec).game_type

    def changed(self, arguments: Mapping[str, Any]) -> "Task":
        """TOML has no None, so the text "none" stands for it wherever a game does not take just text."""
        texts = {field.name for field in dataclasses.fields(self.game_type) if field.type in (str, "str")}
        given = {k: None if isinstance(v, str) and v == "none" and k not in texts else v for k, v in arguments.items()}
        return Task(self.spec, {**self.arguments, **given})

    def varied(self) -> "Task":
        """With varied starts, unless the arguments say otherwise."""
        has_levels = self.arguments.get("num_levels") is not None
        varied = self.game_type.level_options(self.arguments) if has_levels else self.game_type.varied_starts
        return Task(self.spec, {**varied, **self.arguments})

    def alone(self) -> "Task":
        """Without any opponent, so that making it loads no agent."""
        return self.changed({"opponent": None}) if self.game_type.two_sided else self

    def title(self) -> str:
        """What tables call it, as in "Gomoku9-v0 (size=8) against threat:1".

        That names each argument that differs from the id's, and the opponent if the arguments have one.
        """
        usual = self.game_type.default_options() | self.spec.kwargs
        given = {name: value for name, value in self.arguments.items() if name != "opponent"}
        changes = ", ".join(
            f"{name}={len(value):,} given" if name == "boards" and isinstance(value, list) else f"{name}={text}"
            for name, value in as_json(given).items()
            if (text := format_value(value)) != format_value(as_json(usual.get(name)))
        )
        title = self.id.removeprefix(f"{NAMESPACE}/") + (f" ({changes})" if changes else "")
        opponent = self.arguments.get("opponent")
        return title if opponent is None else f"{title} against {_opponent_label(opponent)}"

    def game(self) -> Game:
        """Without the cost of an env, and without any opponent being made."""
        return self.game_type(**{k: v for k, v in self.arguments.items() if k in self.game_type.option_names()})

    def make(self) -> GameEnv:
        return env_type(self.spec)(**self.arguments)

    def make_batch(self, size: int, autoreset_mode: str) -> GameVectorEnv:
        if clash := self.arguments.keys() & {"num_envs", "autoreset_mode"}:
            raise InputError(f"{min(clash)} cannot be set here: the batch is laid out for you.")
        return env_type(self.spec, batched=True)(size, autoreset_mode, **self.arguments)


def as_json(value: Any) -> Any:
    """An env's arguments, or some starts, as a file can hold them. An agent that is an object goes by its label."""

    def plain(item: Any) -> Any:
        return os.fspath(item) if isinstance(item, os.PathLike) else getattr(item, "tolist", lambda: label_of(item))()

    return json.loads(json.dumps(value, default=plain))


def public_arguments(arguments: Mapping[str, Any], shown: Callable[[str], str] = name_to_compare) -> dict[str, Any]:
    """As `as_json`, for a file that others may see: no opponent's name has a secret in it."""

    def public(item: Any) -> Any:
        return shown(item) if isinstance(item, str) else [*map(public, item)] if type(item) is list else item

    return {name: public(value) if name == "opponent" else value for name, value in as_json(arguments).items()}


def _opponent_label(opponent: Any) -> str:
    if isinstance(opponent, list | tuple):
        return " or ".join(f"{_opponent_label(each)} (weight {weight})" for each, weight in opponent)
    return parse_name(opponent).label if isinstance(opponent, str | os.PathLike) else label_of(opponent)


def _has_limit_outside(env: Any) -> bool:
    """Whether a `TimeLimit` counts the steps of a user's wrapper, which need not be the game's own steps."""
    names = wrappers_of(env) if isinstance(env, gym.Env) else []
    return "TimeLimit" in names[:-1]


def wrappers_of(env: Any) -> list[str]:
    """The names of the wrappers that a user has put around an env, the outermost first."""
    names = []
    while isinstance(env, gym.Wrapper | gym.vector.VectorWrapper):
        names += [] if type(env) in _ADDED_BY_MAKE else [type(env).__name__]
        env = env.env
    return names
