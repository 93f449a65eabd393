"""An agent at the board. Whatever goes wrong with it becomes a forfeit."""

import operator
import time
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from griddojo import ForfeitError
from griddojo.core.agent_calls import is_seeded, move_seeds, start_episode
from griddojo.core.arrays import Array
from griddojo_agents.episodes.specs import AgentSpec
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.runtime.workers.pool import WorkerLostError
from griddojo_agents.runtime.workers.processes import Subprocess

_SETTLING_SECONDS = 120  # on top of the time limit, for all but moves
_GRACE_SECONDS = 1  # for a move's way between processes
_MAX_REASON = 300


class Player:
    """Answers `("begin", seed)`, `("move", observation, mask, ply)` and `("end",)`. Each game has a new agent."""

    def __init__(self, entrant: AgentSpec, task: Task) -> None:
        self._entrant, self._task, self._stack = entrant, task, ExitStack()
        self._is_cold = entrant.is_ours

    def __call__(self, request: tuple[Any, ...]) -> Any:
        try:
            return getattr(self, f"_{request[0]}")(*request[1:])
        except ForfeitError as error:
            raise ForfeitError(str(error)[:_MAX_REASON]) from None
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            reason = f"it raised {type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}: {error}"
            raise ForfeitError(reason[:_MAX_REASON]) from None

    def close(self) -> None:
        with suppress(ForfeitError):
            self(("end",))

    def _begin(self, seed: Array) -> None:
        env, self._seed = self._stack.enter_context(self._task.make()), seed
        if self._is_cold:  # loading kernels is not on the clock
            with self._entrant.playing(env, 0) as self._agent:
                self._move(env.reset(seed=0)[0], env.action_masks(), 0)
            self._is_cold = False
        self._agent = self._stack.enter_context(self._entrant.playing(env, int(seed[0]) % 2**31))
        start_episode(self._agent, seed[0])

    def _move(self, observation: Array, mask: Array, ply: int) -> tuple[int, float]:
        started = time.perf_counter()
        if is_seeded(self._agent):
            action = self._agent.act_seeded(observation[None], mask[None], move_seeds(self._seed, np.array([ply])))[0]
        else:
            action = self._agent.act(observation, mask)
        seconds = time.perf_counter() - started
        try:
            return operator.index(action), seconds
        except TypeError:
            raise ForfeitError(f"it answered {action!r} instead of an action") from None

    def _end(self) -> None:
        self._stack.close()


class IsolatedPlayer:
    """A `Player` in a process of its own, which may crash or hang."""

    def __init__(self, player: Player, time_limit: float | None) -> None:
        self._process, self._time_limit = Subprocess(player), time_limit

    def __call__(self, request: tuple[Any, ...]) -> Any:
        if request[0] == "end" and not self._process.is_running:
            return None
        allowance = _GRACE_SECONDS if request[0] == "move" else _SETTLING_SECONDS
        try:
            return self._process.call(request, None if self._time_limit is None else self._time_limit + allowance)
        except TimeoutError:
            raise overtime(self._time_limit) from None
        except WorkerLostError:
            raise ForfeitError("its process crashed") from None

    def close(self) -> None:
        self._process.close()


def overtime(time_limit: float | None) -> ForfeitError:
    return ForfeitError(f"it went over the time limit of {time_limit:g} s")
