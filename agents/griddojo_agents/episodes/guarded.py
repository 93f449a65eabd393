"""A player on one board that cannot end the program: whatever goes wrong with its agent becomes a forfeit.

A language model's server is no part of the agent, and so its faults do end the program.
"""

import operator
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from griddojo import ForfeitError
from griddojo.core.agent_calls import CanActSeeded, move_seeds, offers, start_episode, tell_opening
from griddojo.core.arrays import Array
from griddojo.core.errors import check_number
from griddojo.core.stepping import RESIGN
from griddojo_agents.agent.grader import StoppedError
from griddojo_agents.agent.kinds import PYTHON
from griddojo_agents.agent.remote import RemoteAgent, ServerError, transcript_of
from griddojo_agents.agent.swap2 import Reply, own_reply
from griddojo_agents.agent.transcripts import Exchange
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.runtime.workers.pool import WorkerLostError
from griddojo_agents.runtime.workers.processes import Subprocess

_SETTLING_SECONDS = 120  # on top of the time limit, for all but moves
_GRACE_SECONDS = 1  # for a move's way between processes
_MAX_REASON = 300


class GuardedPlayer:
    """A user's `python:` agent gets a process of its own, where it may also crash or hang.

    `seconds` is how long it has thought in this game, and `fault` is why it resigns, or "".
    """

    def __init__(self, spec: AgentSpec, task: Task, time_limit: float | None, *, is_strict: bool = True) -> None:
        """If it `is_strict`, an illegal action forfeits too. Otherwise the env deals with that."""
        self._is_strict = is_strict
        self._server = server = _AgentServer(spec, task)
        self._agent = _IsolatedServer(server, time_limit) if spec.kind is PYTHON else server
        self._time_limit, self._game = time_limit, task.make().game
        self.seconds, self.fault, self._first_ply = 0.0, "", 0

    @contextmanager
    def game(self, seed: Array, start: Any, first_ply: int = 0) -> Iterator[None]:
        """Play one game within the block, from these reset options. `first_ply` only shifts the seeds of its moves."""
        self.seconds, self.fault, self._first_ply = 0.0, "", first_ply
        try:
            with self._noting_faults():
                self._agent(("begin", seed, start))
            yield
        finally:
            with suppress(ForfeitError):
                self._agent(("end",))

    @property
    def transcript(self) -> tuple[Exchange, ...]:
        """That of the latest game, if the agent is a language model."""
        return transcript_of(self._server.agent)

    def act(self, observations: Array, masks: Array, boards: Array, steps: Array) -> Array:
        if not self.fault:
            with self._noting_faults():
                return np.array([self._move(observations[0], masks[0], self._first_ply + int(steps[0]))])
        return np.array([RESIGN])

    def swap2(self, moves: Sequence[int]) -> Reply | None:
        """The agent's reply in a Swap2 opening, if it gives one. It has the time of a move for that."""
        if not self.fault:
            with self._noting_faults():
                return self._timed(("swap2", list(moves)))
        return None

    def go_on_from(self, moves: list[int]) -> None:
        """Learn of an opening that was settled after the game began."""
        self._first_ply = len(moves)
        if not self.fault:
            with self._noting_faults():
                self._agent(("opening", {"moves": moves}))

    def close(self) -> None:
        self._agent.close()

    def _timed(self, request: tuple[Any, ...]) -> Any:
        answer, seconds = self._agent(request)
        self.seconds += seconds
        if self._time_limit is not None and seconds > self._time_limit:
            raise _overtime(self._time_limit)
        return answer

    def _move(self, observation: Array, mask: Array, ply: int) -> int:
        action: int = self._timed(("move", observation, mask.copy(), ply))
        if not 0 <= action < len(mask):
            raise ForfeitError(f"it played action {action}, which is off the board")
        if self._is_strict and not mask[action]:
            raise ForfeitError(f"it played {self._game.format_moves([action])}, which is illegal")
        return action

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        try:
            yield
        except ForfeitError as error:
            self.fault = str(error).rstrip(".") or "it gave no reason"


class _AgentServer:
    """Answers a request such as `("move", observation, mask, ply)` by the method of that name.

    Each game has a new agent.
    """

    def __init__(self, spec: AgentSpec, task: Task) -> None:
        self._spec, self._task, self._stack = spec, task, ExitStack()
        self._is_cold = spec.is_ours and not spec.concurrency
        self.agent: Any = None

    def __call__(self, request: tuple[Any, ...]) -> Any:
        try:
            return getattr(self, f"_{request[0]}")(*request[1:])
        except (ServerError, StoppedError):
            raise
        except ForfeitError as error:
            raise ForfeitError(str(error)[:_MAX_REASON]) from None
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            reason = f"it raised {type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}: {error}"
            raise ForfeitError(reason[:_MAX_REASON]) from None

    def close(self) -> None:
        with suppress(ForfeitError):
            self(("end",))

    def _begin(self, seed: Array, start: Any) -> None:
        env, self._seed = self._stack.enter_context(self._task.make()), seed
        if self._is_cold:  # loading kernels is not on the clock
            with self._spec.made(env, 0) as self.agent:
                self._move(env.reset(seed=0)[0], env.action_masks(), 0)
            self._is_cold = False
        self.agent = self._stack.enter_context(self._spec.made(env, int(seed[0]) % 2**31))
        start_episode(self.agent, seed[0])
        self._game: Any = env.game
        self._opening(start)

    def _opening(self, start: Any) -> None:
        tell_opening(self.agent, self._game, start)

    def _swap2(self, moves: list[int]) -> tuple[Reply | None, float]:
        started = time.perf_counter()
        return own_reply(self.agent, self._game, moves), time.perf_counter() - started

    def _move(self, observation: Array, mask: Array, ply: int) -> tuple[int, float]:
        started = time.perf_counter()
        if offers(self.agent, CanActSeeded):
            action = self.agent.act_seeded(observation[None], mask[None], move_seeds(self._seed, np.array([ply])))[0]
        else:
            action = self.agent.act(observation, mask)
        seconds = time.perf_counter() - started
        if isinstance(self.agent, RemoteAgent):
            seconds -= self.agent.lost_seconds
        try:
            return operator.index(action), seconds
        except TypeError:
            raise ForfeitError(f"it answered {action!r} instead of an action") from None

    def _end(self) -> None:
        self._stack.close()


class _IsolatedServer:
    """An `_AgentServer` in a process of its own, which may crash or hang."""

    def __init__(self, server: _AgentServer, time_limit: float | None) -> None:
        self._process, self._time_limit = Subprocess(server), time_limit

    def __call__(self, request: tuple[Any, ...]) -> Any:
        if request[0] == "end" and not self._process.is_running:
            return None
        allowance = _GRACE_SECONDS if request[0] in ("move", "swap2") else _SETTLING_SECONDS
        try:
            return self._process.call(request, None if self._time_limit is None else self._time_limit + allowance)
        except TimeoutError:
            raise _overtime(self._time_limit) from None
        except WorkerLostError:
            raise ForfeitError("its process crashed") from None

    def close(self) -> None:
        self._process.close()


def check_time_limit(seconds: float | None) -> float | None:
    return None if seconds is None else check_number("The time limit", seconds, 0, 86_400)


def _overtime(time_limit: float | None) -> ForfeitError:
    return ForfeitError(f"it went over the time limit of {time_limit:g} s")
