"""Agents as players: each is asked and closed on a thread of its own."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from griddojo.core.agent_calls import close_agent, offers, reset_agent
from griddojo.core.arrays import Array
from griddojo.core.compiler.threads import usable_cores
from griddojo.core.planning import from_observation, legal_mask, observe
from griddojo.core.state import State
from griddojo.gomoku import Gomoku, GomokuEnv
from griddojo_agents import Analysis, make_agent
from griddojo_agents.agent.base import BuiltInAgent, CanAnalyse, CanInterrupt
from griddojo_agents.agent.remote import RemoteAgent
from griddojo_agents.agent.swap2 import Reply, own_reply, stand_in_reply
from griddojo_agents.baselines.gomoku.agent import EngineAgent, LevelAgent, TimedAgent
from griddojo_agents.baselines.gomoku.gomocup.manager import GomocupAgent
from griddojo_agents.baselines.gomoku.interface import start_engine
from griddojo_app.games.gomoku.candidates import Candidate, best_moves
from griddojo_app.games.gomoku.setup import GomokuSetup
from griddojo_app.games.jobs import T, Worker

ADVICE_MILLISECONDS = 700
_MOST_THREADS = 4


class Player:
    """An agent on a thread of its own. `make` gives the agent, and unless `load` is called it is made on first use.

    A move or an analysis fails if it takes more than `seconds`. An agent that is borrowed is not closed, and
    all its players have the same `loan`, which lets one of them use it at a time.
    """

    def __init__(
        self, name: str, make: Callable[[], Any], seconds: float | None = None, *, loan: "threading.Lock | None" = None
    ) -> None:
        self.name, self._make, self._seconds, self._is_borrowed = name, make, seconds, loan is not None
        self._loan, self._has_agent = loan or threading.Lock(), False
        self._agent: Any = None
        self._worker = Worker(self._interrupt)

    @property
    def has_own_analysis(self) -> bool:
        """Whether it can show something that the adviser cannot."""
        return offers(self._agent, CanAnalyse) and not isinstance(self._agent, LevelAgent | TimedAgent)

    @property
    def has_stopped(self) -> bool:
        """Whether it is closed, and has ended its last thought."""
        return not self._worker.thread.is_alive()

    def load(self) -> Any:
        """Make the agent, which may take seconds, on the calling thread."""
        if self._agent is None:
            self._agent = self._make()
        return self._agent

    def start_game(self, seed: int) -> None:
        """Reset the agent for a new game."""
        self._submit(lambda: reset_agent(self.load(), seed))

    def move(self, state: State) -> Future[int]:
        """Ask for the agent's move."""
        return self._submit(lambda: self.load().act(*_observation_and_mask(state)), self._seconds)

    def swap2(self, game: Gomoku, moves: Sequence[int], seed: int) -> Future[tuple[Reply, bool]]:
        """Ask for its reply to the stones of a Swap2 opening, and whether our engine had to stand in for it."""
        moves = tuple(moves)

        def reply() -> tuple[Reply, bool]:
            own = own_reply(self.load(), game, moves)
            return own or stand_in_reply(game, moves, seed), not own

        return self._submit(reply)

    def analyse(self, state: State) -> Future[tuple[Analysis, tuple[Candidate, ...]]]:
        """Ask for the agent's analysis, cut down to what can be drawn, and its best moves. Our engine gives several."""

        def analyse() -> tuple[Analysis, tuple[Candidate, ...]]:
            if isinstance(agent := self.load(), TimedAgent):
                found = best_moves(agent, state)
                return Analysis(None, found[0].value, found[0].line), found
            own = _checked(agent.analyse(*_observation_and_mask(state)), state)
            return own, (Candidate(own.line, own.value),) * bool(own.line)

        return self._submit(analyse, self._seconds)

    def cancel(self, job: Future[Any]) -> None:
        """Drop a job, and interrupt the agent if it is at it."""
        self._worker.cancel(job)

    def close(self) -> None:
        """Close the agent once its jobs have ended."""
        self._worker.close(lambda: close_agent(None if self._is_borrowed else self._agent))

    def _submit(self, work: Callable[[], T], seconds: float | None = None) -> Future[T]:
        def in_turn() -> T:
            with self._loan:
                self._has_agent = True
                try:
                    return work()
                finally:
                    self._has_agent = False

        return self._worker.submit(in_turn, seconds)

    def _interrupt(self) -> None:
        """Any other kind of agent thinks on to its move, which is then dropped."""
        if not self._has_agent:
            return
        if isinstance(self._agent, GomocupAgent):
            self._agent.close()  # the protocol cannot stop a search, and the next move starts the engine again
        elif isinstance(self._agent, BuiltInAgent | RemoteAgent) and offers(self._agent, CanInterrupt):
            self._agent.interrupt()


def new_adviser(game: Gomoku) -> Player:
    """The engine that gives hints and analyses. It leaves a core for drawing."""
    threads = min(max(1, usable_cores() - 1), _MOST_THREADS)
    return Player("threat", lambda: TimedAgent(game, 0, ms=ADVICE_MILLISECONDS, threads=threads))


def seat_players(setup: GomokuSetup, seed: int) -> dict[int, Player]:
    """Make the agents, with their kernels loaded. This can take seconds, and raises if a name is wrong."""

    def make(name: str) -> Any:
        env = GomokuEnv(size=setup.size, rule=setup.rule, n_in_row=setup.n_in_row, opponent=None)
        agent = make_agent(name, env, seed)
        if isinstance(agent, EngineAgent):
            start_engine(agent.engine, agent.game)
        elif isinstance(agent, BuiltInAgent):  # which remembers nothing of a move
            agent.act(*_observation_and_mask(from_observation(np.zeros((1, *env.game.shape)), env)))
        return agent

    players = {colour: Player(name, partial(make, name)) for colour, name in setup.agents.items()}
    with ExitStack() as on_failure:
        for player in players.values():
            on_failure.callback(player.close)
        for player in players.values():
            player.load()
        on_failure.pop_all()
    return players


def _observation_and_mask(state: State) -> tuple[Array, Array]:
    return observe(state)[0], legal_mask(state)[0]


def _checked(analysis: Any, state: State) -> Analysis:
    """Only what can be drawn of anybody's analysis: finite numbers, and a line of distinct actions that are free."""
    probabilities, value, moves = analysis
    is_free = state.position.board[0] == 0 if isinstance(state.game, Gomoku) else legal_mask(state)[0]
    if probabilities is not None:
        probabilities = np.nan_to_num(np.asarray(probabilities, float).reshape(is_free.shape)).clip(0, 1) * is_free
    line: list[int] = []
    for cell in map(int, moves):
        if not 0 <= cell < len(is_free) or not is_free[cell] or cell in line:
            break
        line.append(cell)
    value = None if value is None or math.isnan(value) else float(value)
    if value is not None and state.game.two_sided:
        value = min(1.0, max(-1.0, value))
    return Analysis(probabilities, value, tuple(line))
