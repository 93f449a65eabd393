"""Makes agents from their names. Each agent's module is imported only when it is asked for."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from griddojo import InputError
from griddojo.core.agent_calls import CanAct, agent_seed, close_agent, offers
from griddojo.core.errors import Message, check_flag, check_names, unknown
from griddojo.core.planning import game_of
from griddojo_agents.agent.base import Agent
from griddojo_agents.agent.baselines import Baseline, games_played_by, scripted_agents
from griddojo_agents.agent.keys import without_keys
from griddojo_agents.agent.kinds import BUILT_IN, PRETRAINED, PYTHON
from griddojo_agents.agent.names import AgentName, check_no_key, label_of, parse_name, public_name
from griddojo_agents.agent.user_code import check_call, import_callable
from griddojo_agents.pretrained import pretrained_names
from griddojo_agents.runtime.trust import is_trusting, trusting

# What loads a network is called as `load(game, seed, name, **options)`: ours, or another by its file's suffix.
_WEIGHTS = "griddojo_agents.learning.playing.loading:load_agent"
_LOADERS = {
    ".onnx": "griddojo_agents.learning.onnx.agent:load_onnx_agent",
    ".zip": "griddojo_agents.learning.playing.sb3:load_sb3_agent",
}
#: For each loader that needs torch, what refuses all that can be refused without: `check(name, game)`.
_CHECKS = {
    _WEIGHTS: "griddojo_agents.learning.playing.loading:check_agent",
    _LOADERS[".zip"]: "griddojo_agents.learning.playing.sb3:check_sb3_agent",
}


def make_agent(name: str | os.PathLike[str], env: Any, seed: int | None = None) -> Agent:
    """The agent of this name, for a single, batched, SB3 or PettingZoo env.

    A name is built in, `pretrained:NAME`, `hf:USER/REPO`, `python:MODULE:NAME`, `llm:MODEL,url=URL`, or the path of
    a run folder, a pack, a weights file, an ONNX file or an SB3 `.zip`.
    Options follow as `key=value`, the first after a colon or a comma and the rest after commas.
    """
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"An agent's name is text such as 'random', not {without_keys(repr(name))}.")
    return _checked(_maker(name, env, seed)(), public_name(os.fspath(name)))


def check_name(name: str, env: Any) -> None:
    """Refuse an unknown agent or option, whatever the size of the board."""
    _maker(name, env, 0)


def check_agents(agents: Iterable[Any], env: Any) -> None:
    """Refuse a mistake in any of these names before the first network is loaded, which takes seconds."""
    names = {agent: parse_name(agent) for agent in agents if isinstance(agent, str | os.PathLike)}
    in_order = sorted(names, key=lambda agent: names[agent].kind is PYTHON)  # a user's module may import torch too
    makers = [(names[agent], _maker(agent, env, 0)) for agent in in_order]
    if not any(name.kind.locate for name, _ in makers):
        return
    for name, make in makers:
        if name.path and (check := _CHECKS.get(_loader(name.path))):
            resolve_name(check)(name, game_of(env))
        elif name.kind is not PYTHON:
            close_agent(make())


def names_for(game: str) -> list[str]:
    """The names of the scripted and the pretrained agents that play this game."""
    return [*scripted_agents(game), *(PRETRAINED.prefix + name for name in pretrained_names(game))]


def as_list(agents: Any) -> list[Any]:
    """One agent or several, as a list."""
    return list(agents) if isinstance(agents, list | tuple) else [agents]


@contextmanager
def agents_in_use(agents: Any, env: Any, seed: int | None) -> Iterator[list[tuple[str, Any]]]:
    """One or several names or agent objects, as (label, agent). Those made from names are closed afterwards.

    All are made before any plays, so that a mistake in the last name does not cost a long wait.
    """
    if not (listed := as_list(agents)):
        raise InputError("Name at least one agent, such as 'random'.")
    with ExitStack() as stack:
        players = []
        for agent in listed:
            if isinstance(agent, str | os.PathLike):
                made = make_agent(agent, env, seed)
                stack.callback(close_agent, made)
                players.append((parse_name(agent).label, made))
            else:
                players.append((label_of(agent), _checked(agent, repr(agent))))
        yield players


def _maker(given: str | os.PathLike[str], env: Any, seed: int | None) -> Callable[[], Any]:
    """What makes the agent, once its name and the names of its options have been checked."""
    game, name, own_seed = game_of(env), parse_name(given), agent_seed(seed)
    kind, (head, options, _) = name.kind, name
    if kind is BUILT_IN:
        baseline = _baseline(head, game.name)
        arguments = game, seed if baseline.is_ours else own_seed, *baseline.arguments
        return _bound(head, baseline.factory, arguments, options)
    if kind is PYTHON:
        factory, options = import_callable(head, "agent"), {"seed": own_seed, **options}
        check_call(head, factory, {"env": env}, **options)
        return partial(factory, env, **options)
    if kind.contacts_server:
        check_no_key(os.fspath(given))
    if kind.client:
        return _bound(kind.prefix.rstrip(":"), kind.client, (game, name.target), options)
    path, trust = _network_path(name, game.name), check_flag("trust", options.pop("trust", is_trusting()))
    arguments = game, seed, head if kind.prefix else path
    return trusting(trust)(_bound(head, _loader(path), arguments, options, "trust"))


def _loader(path: Path | None) -> str:
    return _WEIGHTS if path is None or path.is_dir() else _LOADERS.get(path.suffix.lower(), _WEIGHTS)


def _baseline(name: str, game: str) -> Baseline:
    if (baseline := scripted_agents(game).get(name)) is None:
        games, choices = ", ".join(games_played_by(name)), ", ".join(names_for(game))
        raise InputError(
            "{name!r} plays {games}. For {game}, choose from: {choices}.",
            name=name,
            games=games,
            game=game,
            choices=choices,
        )
    return baseline


def _network_path(name: AgentName, game: str) -> Path:
    if (path := name.path) is None:
        error = unknown("agent", public_name(name.head), names_for(game))
        raise InputError("{cause} A run folder, a weights file or python:MODULE:NAME also works.", cause=error)
    return path


def _bound(
    head: str, maker: str, arguments: tuple[Any, ...], options: dict[str, Any], *others: str
) -> Callable[[], Any]:
    parameters = inspect.signature(factory := resolve_name(maker)).parameters.values()
    known = [*(p.name for p in parameters if p.kind is p.KEYWORD_ONLY), *others, "label"]
    check_names(Message("{agent} option", agent=head), options, known)
    return partial(factory, *arguments, **options)


def _checked(agent: Any, name: str) -> Any:
    if not offers(agent, CanAct):
        raise InputError("{name} is no agent: it has no method act(observation, action_mask).", name=name)
    return agent
