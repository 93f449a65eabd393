"""Any agent as an `Engine`, so that it can be a Gomocup brain."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from griddojo.core.agent_calls import CanReset, close_agent, offers
from griddojo.core.arrays import Array
from griddojo.gomoku import GomokuEnv
from griddojo_agents.agent.base import CanInterrupt
from griddojo_agents.agent.swap2 import Reply, own_reply
from griddojo_agents.baselines.gomoku.interface import Engine, Limits, SearchResult

_MARGIN_SECONDS = 0.01  # for an agent to notice that it has been interrupted


class AgentEngine(Engine):
    """The agent plays as it always does, but is interrupted when the time is up, if it can be.

    `make_agent(env)` is called for each new board or rule.
    """

    def __init__(self, make_agent: Callable[[GomokuEnv], Any]) -> None:
        self._make_agent = make_agent
        self._env: Any = None
        self._agent: Any = None

    def new_game(self, size: int, rule: str) -> None:
        """Make the agent if the board or the rule is new, and reset it."""
        if self._env is None or (self._env.game.size, self._env.game.rule) != (size, rule):
            agent = self._make_agent(env := GomokuEnv(size=size, rule=rule, opponent=None))
            self.close()
            self._env, self._agent = env, agent
            env.reset(options={"board": np.zeros((size, size), np.int8), "to_play": 1})  # which loads the kernels
        if offers(self._agent, CanReset):
            self._agent.reset(seed=int(np.random.default_rng().integers(2**31)))

    def think(self, board: Array, to_play: int, mask: Array, limits: Limits, seed: int | None = None) -> SearchResult:
        """The agent's move."""
        with self._within(limits):
            observation = self._env.reset(options={"board": board, "to_play": to_play})[0]
            return SearchResult((self._agent.act(observation, mask),))

    def swap2(self, moves: Sequence[int], limits: Limits) -> Reply | None:
        """The agent's part in a Swap2 opening, if it has one."""
        with self._within(limits):
            return own_reply(self._agent, self._env.game, moves)

    def stop(self) -> None:
        """Interrupt the agent, if it can be."""
        if offers(self._agent, CanInterrupt):
            self._agent.interrupt()

    def close(self) -> None:
        """Close the agent."""
        close_agent(self._agent)

    @contextmanager
    def _within(self, limits: Limits) -> Iterator[None]:
        """An interruption that comes before a search has begun is lost, so it is repeated."""
        is_done = threading.Event()

        def watch(seconds: float | None) -> None:
            while not is_done.wait(seconds):
                self.stop()
                seconds = _MARGIN_SECONDS / 4

        seconds = None if limits.seconds is None else max(0, limits.seconds - _MARGIN_SECONDS)
        (watcher := threading.Thread(target=watch, args=[seconds], daemon=True)).start()
        try:
            yield
        finally:
            is_done.set()
            watcher.join()
