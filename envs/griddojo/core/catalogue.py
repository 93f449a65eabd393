"""Finds the installed games, ours and other people's alike.

A package offers its games by an entry point in the group `griddojo.games`. The entry point's name is a Gymnasium
namespace, and its value is a module that registers that namespace's ids when it is imported.
"""

import functools
import warnings
from collections.abc import Iterator
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from griddojo.core.errors import InputError, unknown

if TYPE_CHECKING:
    from griddojo.core.game import Game

ENTRY_POINT_GROUP = "griddojo.games"
NAMESPACE = "griddojo"


@functools.cache
def _namespaces() -> list[str]:
    """Ours first. One broken package must not take the others' games away."""
    found = {NAMESPACE}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            entry.load()
        except Exception as error:
            warnings.warn(f"The games of {entry.value} cannot be loaded: {error!r}", RuntimeWarning, stacklevel=2)
        else:
            found.add(entry.name)
    return sorted(found, key=lambda name: (name != NAMESPACE, name))


def installed_specs() -> list[EnvSpec]:
    """The ids of all installed games, with their presets."""
    return [spec for namespace in _namespaces() for spec in gym.registry.values() if spec.namespace == namespace]


def find_spec(name: str) -> EnvSpec:
    """The spec of an installed game's id, or of one that this program has registered. The name imports nothing.

    An installed game's id may leave out its namespace, if it is ours or no other package has the same name.
    """
    short_ids = {spec.id: spec.id.partition("/")[2] for spec in installed_specs()}
    found = [full for full, short in short_ids.items() if short == name]
    if len(found) > 1 and not found[0].startswith(f"{NAMESPACE}/"):
        raise InputError(f"Several packages have {name}. Choose from: {', '.join(found)}.")
    if found or name in gym.registry:
        return gym.registry[found[0] if found else name]
    known = (full.removeprefix(f"{NAMESPACE}/") for full in short_ids)
    raise unknown("environment", name.removeprefix(f"{NAMESPACE}/"), known)


def env_type(spec: EnvSpec, *, batched: bool = False) -> Any:
    """The class of an id's single or batched env."""
    creator: Any = spec.vector_entry_point if batched else spec.entry_point
    creator = load_env_creator(creator) if isinstance(creator, str) else creator
    if not hasattr(creator, "game_type"):
        key, base = ("vector_entry_point", "GameVectorEnv") if batched else ("entry_point", "GameEnv")
        raise InputError(f"{spec.id} is not a griddojo game: its {key} must be a subclass of {base}.")
    return creator


def game_types(hint: str = "") -> Iterator[type["Game"]]:
    """Each installed game once. Importing one takes a moment, so those with `hint` in their path come first."""
    specs = {str(spec.entry_point): spec for spec in installed_specs()}
    for entry_point in sorted(specs, key=lambda entry_point: hint not in entry_point):
        try:
            yield env_type(specs[entry_point]).game_type
        except Exception as error:
            warnings.warn(f"{specs[entry_point].id} cannot be loaded: {error!r}", RuntimeWarning, stacklevel=2)


def find_game_type(name: str) -> type["Game"]:
    """The installed game whose `name` this is."""
    others = []
    for game_type in game_types(name):
        if game_type.name == name:
            return game_type
        others.append(game_type.name)
    raise InputError(
        "{cause} If it is another package's game, install that package.", cause=unknown("game", name, others)
    )
