"""What a result depends on beyond the names of its agents and its task, so that a stale one is never reused.

A fingerprint maps each part, in words that fit a message, to a digest. It is empty if the name says everything.
"""

import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
import safetensors

import griddojo
from griddojo.core.planning import game_of
from griddojo.files.paths import user_path
from griddojo_agents.agent.baselines import scripted_agents
from griddojo_agents.agent.digests import (
    WEIGHTS_SUFFIXES,
    Mentions,
    file_digest,
    named_files,
    source_digests,
    state_digest,
)
from griddojo_agents.agent.kinds import BUILT_IN, FILE, GOMOCUP, PYTHON
from griddojo_agents.agent.names import parse_name
from griddojo_agents.agent.registry import agents_in_use

Fingerprint = dict[str, str]

_ENGINE_SUFFIXES = (*WEIGHTS_SUFFIXES, ".cfg", ".ini", ".lz4", ".nnue", ".toml")
_PLAYING = {"act", "act_batch", "act_seeded"}
_RUN_FILES = ("recipe.toml", "run.json", "starts.json", "metrics.csv", "*.safetensors")


class Fingerprinter:
    """Make one before any network is loaded, since a run that is still training may save other weights meanwhile."""

    def __init__(self, agents: Iterable[Any], arguments: Mapping[str, Any]) -> None:
        self._arguments = arguments
        self.files = [*env_files(arguments), *(path for agent in agents for path in files_of(agent))]
        self._ages = _weights_ages(self.files)

    def of_agent(self, agent: Any, env: Any) -> Fingerprint:
        return fingerprint(agent, env) | self._unsettled(files_of(agent))

    def of_env(self, env: Any) -> Fingerprint:
        return env_fingerprint(env, self._arguments) | self._unsettled(env_files(self._arguments))

    def _unsettled(self, files: list[Path]) -> Fingerprint:
        is_new = any(self._ages.get(path) != age for path, age in _weights_ages(files).items())
        return {"weights that were being saved": uuid.uuid4().hex} if is_new else {}


def fingerprint(agent: Any, env: Any) -> Fingerprint:
    """Of a name that `make_agent` accepts for `env`, or of an object. Take it before the agent plays.

    A `python:` agent is made once, since what it loads then counts too.
    """
    if not isinstance(agent, str | os.PathLike):
        return _of_objects(agent, modules=_homes(agent))
    name = parse_name(agent)
    if name.kind is BUILT_IN:
        if not (baseline := scripted_agents(game_of(env).name)[name.head]).is_ours:
            return _of_sources([baseline.factory.partition(":")[0]])
        return {"version of griddojo": griddojo.__version__} if baseline.is_timed else {}
    if name.kind is PYTHON:
        with agents_in_use(agent, env, 0) as [(_, made)]:
            return _of_objects(made, name.options, modules=[name.target.partition(":")[0], *_homes(made)])
    if (path := name.path) is None:
        return {f"file {path.name}": file_digest(path) for path in files_of(agent)}
    if path.is_dir():
        run = resolve_name("griddojo_agents.learning.stored.runs:Run").open(path)
        path = run.find_weights(name.options.get("checkpoint"))
    return {"weights": file_digest(path), **_of_sources(_network_modules(path))}


def env_fingerprint(env: Any, arguments: Mapping[str, Any]) -> Fingerprint:
    """Of an env that was made with these arguments: the files that they name, its opponents, and a user's code."""
    parts = {f"file behind {name}=": file_digest(path) for name, path in _argument_files(arguments).items()}
    for number, opponent in enumerate(opponents_in(arguments), 1):
        whose = "opponent's" if number == 1 else f"opponent {number}'s"
        parts |= {f"{whose} {part}": digest for part, digest in fingerprint(opponent, env).items()}
    return parts | _of_wrappers(env) | _of_sources(_homes(game_of(env)))


def changes(old: Fingerprint, new: Fingerprint) -> list[str]:
    """The parts that differ, such as "weights" or "code in mine", which read well after "the"."""
    return [part for part in old | new if old.get(part) != new.get(part)]


def files_of(agent: Any) -> list[Path]:
    """The files that an agent's name leads to, which no output may replace. This loads none of them."""
    if not isinstance(agent, str | os.PathLike):
        return []
    name = parse_name(agent)
    if name.kind is BUILT_IN or name.kind.contacts_server:
        return []
    if name.kind is GOMOCUP:
        if not (found := shutil.which(user_path(name.target).absolute()) or shutil.which(name.target)):
            return []
        beside = (path for path in Path(found).parent.iterdir() if path.suffix in _ENGINE_SUFFIXES and path.is_file())
        return [Path(found), *sorted(beside)]
    if name.kind is FILE and name.path and (folder := user_path(name.target)).is_dir():
        return [path for pattern in _RUN_FILES for path in folder.rglob(pattern)]
    return list(_argument_files({**name.options, "": name.head}).values())


def env_files(arguments: Mapping[str, Any]) -> list[Path]:
    """The files that an env's arguments name, its opponents' included."""
    return [
        *_argument_files(arguments).values(),
        *(path for each in opponents_in(arguments) for path in files_of(each)),
    ]


def _weights_ages(files: list[Path]) -> dict[Path, int]:
    """When each of the weights among these files was written."""
    ages = {}
    for path in files:
        if path.suffix in WEIGHTS_SUFFIXES:
            with suppress(FileNotFoundError):  # a checkpoint that its run has just dropped
                ages[path.resolve()] = path.stat().st_mtime_ns
    return ages


def _of_objects(*values: Any, modules: Iterable[str] = ()) -> Fingerprint:
    state = state_digest(values, found := Mentions())
    parts = {**_of_sources([*modules, *found.modules, *found.imports], found), "data or code in memory": state}
    for path in sorted(named_files(found)):
        parts[f"file {path.name}"] = parts.get(f"file {path.name}", "") + file_digest(path)
    return parts


def _of_wrappers(env: Any) -> Fingerprint:
    """Those that record their arguments count by the env's spec, since the rest of their state changes in play."""
    spec, wrappers = env.spec, []
    while isinstance(env, gym.Wrapper):
        wrappers += [] if type(env) in (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker) else [env]
        env = env.env
    if not wrappers:
        return {}
    settings = [spec.max_episode_steps, *(each.kwargs for each in spec.additional_wrappers)]
    for wrapper in wrappers:
        public = {name: value for name, value in vars(wrapper).items() if name != "env" and not name.startswith("_")}
        settings += [type(wrapper), None if isinstance(wrapper, gym.utils.RecordConstructorArgs) else public]
    homes = [home for wrapper in wrappers for home in _homes(wrapper)]
    return {f"wrappers' {part}": digest for part, digest in _of_objects(settings, modules=homes).items()}


def _homes(value: object) -> list[str]:
    """The modules of an object's class and of the bases that play for it. They count even if they are installed."""
    classes = (each for each in type(value).__mro__ if each is type(value) or vars(each).keys() & _PLAYING)
    others = {"__main__", "gymnasium", *sys.stdlib_module_names}
    return [each.__module__ for each in classes if each.__module__.partition(".")[0] not in others]


def _of_sources(modules: list[str], found: Mentions | None = None) -> Fingerprint:
    return {f"code in {module}": digest for module, digest in source_digests(modules, found or Mentions()).items()}


def _network_modules(weights: Path) -> list[str]:
    """The module of a user's own network, if these weights are for one."""
    if weights.suffix.lower() in (".onnx", ".zip"):
        return []
    with safetensors.safe_open(weights, "np") as file:
        kind = json.loads(file.metadata()["griddojo"])["network"]["kind"]
    return kind.split(":")[1:2]


def _argument_files(arguments: Mapping[str, Any]) -> dict[str, Path]:
    named = {k: user_path(v) for k, v in arguments.items() if k != "opponent" and isinstance(v, str | os.PathLike)}
    return {name: path for name, path in named.items() if os.path.isfile(path)}  # noqa: PTH113 - Path's may raise


def opponents_in(arguments: Mapping[str, Any]) -> list[Any]:
    """The agents that an env's arguments name. What is malformed is left for the env to refuse."""
    if isinstance(opponent := arguments.get("opponent"), list | tuple):
        return [entry[0] for entry in opponent if isinstance(entry, list | tuple) and entry]
    return [] if opponent is None else [opponent]
