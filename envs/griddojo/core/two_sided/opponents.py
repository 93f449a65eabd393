"""Who the agent plays against. Opponents are found through an entry point, so no agent is imported here."""

import functools
import os
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from griddojo.core.agent_calls import CanAct, close_agent, offers
from griddojo.core.arrays import Array
from griddojo.core.errors import GriddojoError, InputError, check_int, check_number

ENTRY_POINT_GROUP = "griddojo.agents"
MAX_OPPONENTS = 256


@functools.cache
def _agent_factory() -> Callable[..., Any]:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name="make_agent"):
        return entry.load()
    raise GriddojoError("Opponents are found by name through griddojo's entry points. Install it with pip.")


class OpponentMix:
    """One or more opponents, and the chance of meeting each."""

    def __init__(self, opponent: Any, make_env: Callable[[], Any]) -> None:
        """`opponent` is a name, an agent, or a list of (either, weight). Names are made for `make_env()`."""
        entries = opponent if isinstance(opponent, list | tuple) else [(opponent, 1)]
        if not entries or not all(isinstance(entry, list | tuple) and len(entry) == 2 for entry in entries):
            raise InputError(f"A list of opponents holds (opponent, weight) pairs, unlike {opponent!r}.")
        check_int("The number of opponents", len(entries), 1, MAX_OPPONENTS)
        weights = np.array([check_number("An opponent's weight", weight, 0) for _, weight in entries])
        if not weights.any():
            raise InputError("At least one opponent needs a weight above 0.")
        self._bounds = np.cumsum(weights)[:-1] / weights.sum()
        self.agents: list[Any] = []
        self._own: list[Any] = []
        for agent, _ in entries:
            if isinstance(agent, str | os.PathLike):
                self._own.append(_agent_factory()(agent, make_env(), seed=0))
            elif not offers(agent, CanAct):
                raise InputError(f"An opponent is a name or has act(observation, action_mask), unlike {agent!r}.")
            self.agents.append(self._own[-1] if isinstance(agent, str | os.PathLike) else agent)

    def pick(self, words: Array) -> Array:
        """The index in `agents` that each random word draws."""
        return np.searchsorted(self._bounds, (words >> np.uint64(11)) / 2.0**53, side="right")

    def close(self) -> None:
        """Close the agents that were made here. Those that were passed in belong to the caller."""
        while self._own:
            close_agent(self._own.pop())
