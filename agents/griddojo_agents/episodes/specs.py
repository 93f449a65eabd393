"""Agents in a form that any worker can set up, on any machine, as often as it likes, and where they are played.

Each job plays with agents that are made afresh for it. So nothing that an agent remembers, such as a solver's
plans or an unseeded generator's place, can make a result depend on which worker had which job before.
"""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

from griddojo.core.agent_calls import agent_seed, close_agent, takes_batches
from griddojo.core.errors import check_int
from griddojo_agents.agent.base import BuiltInAgent
from griddojo_agents.agent.kinds import PYTHON, Kind
from griddojo_agents.agent.names import AgentName, parse_name
from griddojo_agents.agent.registry import agents_in_use, as_list, make_agent
from griddojo_agents.agent.remote import RemoteAgent
from griddojo_agents.agent.user_code import import_callable
from griddojo_agents.runtime.workers.pool import InProcess, Pool
from griddojo_agents.runtime.workers.threads import ThreadedPool

MAX_AGENTS = 64

T = TypeVar("T")


class AgentSpec(NamedTuple):
    """How to make an agent."""

    label: str
    name: str | None  # None for an agent that was given as an object, which is neither made again nor closed
    parsed: AgentName | None
    make: Callable[..., Any]  # called as make(env, seed=seed)
    takes_batches: bool
    is_built_in: bool  # and so takes the observation and its mask apart, also where an env hands them out in a dict
    concurrency: int = 0  # for an agent behind a server, how many of its episodes may be under way at once
    provenance: Any = None  # the agent's, for `provenance_of`

    @property
    def kind(self) -> Kind | None:
        return None if self.parsed is None else self.parsed.kind

    @property
    def is_ours(self) -> bool:
        """Whether it is a baseline, a network or a client of ours, and no code of somebody else's."""
        return self.kind is not None and not self.kind.runs_program

    @contextmanager
    def made(self, env: Any, seed: int) -> Iterator[Any]:
        agent = self.make(env, seed=agent_seed(seed))
        try:
            yield agent
        finally:
            if self.name is not None:
                close_agent(agent)


def agent_specs(agents: Any, env: Any, seed: int, most: int = MAX_AGENTS) -> list[AgentSpec]:
    """One or several names or agent objects. Each is made once here, so that mistakes show before any play."""
    listed = as_list(agents)
    check_int("The number of agents", len(listed) or 1, 1, most)
    with agents_in_use(listed, env, agent_seed(seed)) as made:
        return [_spec(given, label, agent) for given, (label, agent) in zip(listed, made, strict=True)]


def _spec(given: Any, label: str, agent: Any) -> AgentSpec:
    concurrency = agent.concurrency if isinstance(agent, RemoteAgent) else 0
    traits = takes_batches(agent), isinstance(agent, BuiltInAgent), concurrency, getattr(agent, "provenance", None)
    if not isinstance(given, str | os.PathLike):
        return AgentSpec(label, None, None, lambda env, seed: agent, *traits)
    name = parse_name(given)
    # A user's code and a network's weights travel with the spec, as a worker may not have their files.
    if name.kind is PYTHON:
        make = partial(import_callable(name.head, "agent"), **name.options)
    else:
        make = partial(_copy, agent) if name.kind.locate else partial(make_agent, given)
    return AgentSpec(label, os.fspath(given), name, make, *traits)


def _copy(agent: Any, env: Any, seed: int) -> Any:
    return copy.deepcopy(agent)


def concurrency_of(specs: Iterable[AgentSpec], *, is_wrapped: bool = False) -> int:
    """How many episodes with these agents may be under way at once, or 0 if none of them sets a limit.

    A user's own agent or wrapper may not be safe on threads, so with one of those it is 1.
    """
    specs = list(specs)
    if not (limits := [spec.concurrency for spec in specs if spec.concurrency]):
        return 0
    is_safe = all(spec.kind not in (None, PYTHON) for spec in specs)
    return min(limits) if is_safe and not is_wrapped else 1


def pool_for(concurrency: int, pool: Pool) -> Pool:
    """A model is always asked from this process, so that its limit holds and its key goes nowhere else."""
    return pool if not concurrency else InProcess() if concurrency == 1 else ThreadedPool(concurrency)


def by_concurrency(items: Iterable[T], concurrency: Callable[[T], int]) -> list[tuple[int, list[T]]]:
    """The items in groups, those that need no server first."""
    groups: dict[int, list[T]] = {}
    for item in items:
        groups.setdefault(concurrency(item), []).append(item)
    return sorted(groups.items())
