"""Decides where episodes are played: on the user's pool, or on threads if they wait for a language model."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from griddojo_agents.agent.kinds import PYTHON
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.runtime.workers.pool import InProcess, Pool
from griddojo_agents.runtime.workers.threads import ThreadedPool

T = TypeVar("T")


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
