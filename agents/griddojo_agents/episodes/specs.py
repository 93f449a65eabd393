"""Agents in a form that any worker can set up, on any machine, as often as it likes.

Each job plays with agents that are made afresh for it. So nothing that an agent remembers, such as a solver's
plans or an unseeded generator's place, can make a result depend on which worker had which job before.
"""

import copy
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from griddojo.core.agent_calls import is_seeded
from griddojo.core.errors import check_int
from griddojo_agents.agent.base import BuiltInAgent
from griddojo_agents.agent.names import LLM, parse_name
from griddojo_agents.agent.registry import BUILT_INS, agents_in_use, make_agent
from griddojo_agents.agent.remote import RemoteAgent

MAX_AGENTS = 64

_AGENT_SEEDS = 2**32  # the most that `np.random.seed` takes, which a user's agent may call


class AgentSpec(NamedTuple):
    """How to make an agent."""

    label: str
    name: str | None  # None for an agent that was given as an object, which is neither made again nor closed
    make: Callable[..., Any]  # called as make(env, seed=seed)
    takes_batches: bool
    is_built_in: bool  # and so takes the observation and its mask apart, also where an env hands them out in a dict
    concurrency: int = 0  # for an agent behind a server, how many of its episodes may be under way at once

    @property
    def head(self) -> str:
        return "" if self.name is None else parse_name(self.name).head

    @property
    def is_ours(self) -> bool:
        """Whether it is a baseline, a network or a client of ours, and no code of somebody else's."""
        return self.name is not None and not self.head.startswith(("python:", "gomocup:"))

    @contextmanager
    def made(self, env: Any, seed: int) -> Iterator[Any]:
        agent = self.make(env, seed=seed % _AGENT_SEEDS)
        try:
            yield agent
        finally:
            if self.name is not None and hasattr(agent, "close"):
                agent.close()


def agent_specs(agents: Any, env: Any, seed: int, most: int = MAX_AGENTS) -> list[AgentSpec]:
    """One or several names or agent objects. Each is made once here, so that mistakes show before any play."""
    listed = list(agents) if isinstance(agents, list | tuple) else [agents]
    check_int("The number of agents", len(listed) or 1, 1, most)
    with agents_in_use(listed, env, seed % _AGENT_SEEDS) as made:
        return [
            AgentSpec(
                label,
                os.fspath(given) if isinstance(given, str | os.PathLike) else None,
                _maker(given, agent),
                is_seeded(agent) or hasattr(agent, "act_batch"),
                isinstance(agent, BuiltInAgent),
                agent.concurrency if isinstance(agent, RemoteAgent) else 0,
            )
            for given, (label, agent) in zip(listed, made, strict=True)
        ]


def _maker(given: Any, agent: Any) -> Callable[..., Any]:
    """A user's code and a network's weights travel with it, as a worker may not have their files."""
    if not isinstance(given, str | os.PathLike):
        return lambda env, seed: agent
    head, options, _ = parse_name(given)
    if head in BUILT_INS or head.startswith(("gomocup:", LLM)):
        return partial(make_agent, given)
    if head.startswith("python:"):
        _, module, name = head.split(":")
        return partial(getattr(sys.modules[module], name), **options)
    return lambda env, seed: copy.deepcopy(agent)
