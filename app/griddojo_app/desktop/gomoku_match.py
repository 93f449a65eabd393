"""A person's game of Gomoku against an agent, with no drawing in it."""

import queue
import threading
from concurrent.futures import Future
from typing import Any

import numpy as np

from griddojo.core.planning import from_observation, legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo.gomoku import Gomoku


class GomokuMatch:
    """The agent thinks on a thread of its own. Call `poll` often to let its moves land."""

    def __init__(self, game: Gomoku, agent: Any, colour: int, seed: int | None = None) -> None:
        self.colour = colour
        self.fault = ""  # why the agent could not move
        self._agent, self._rng = agent, np.random.default_rng(seed)
        self._states = [from_observation(np.zeros((1, *game.shape)), game)]
        self._reply: Future[int] | None = None
        self._questions: queue.SimpleQueue[tuple[Future[int], State] | None] = queue.SimpleQueue()
        # A daemon, so that closing the window never waits for a slow agent.
        threading.Thread(target=self._answer, daemon=True).start()
        self._go_back_to(1)

    @property
    def state(self) -> State:
        return self._states[-1]

    @property
    def is_over(self) -> bool:
        return bool(self.state.terminated[0] or self.fault)

    @property
    def is_thinking(self) -> bool:
        return self._reply is not None

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier_turns())

    def can_play(self, cell: int | None) -> bool:
        return cell is not None and not self.is_over and not self.is_thinking and bool(legal_mask(self.state)[0, cell])

    def play(self, cell: int | None) -> None:
        """The person's click. It does nothing unless it is a legal move on their turn."""
        if self.can_play(cell):
            self._states.append(next_state(self.state, [cell]).state)
            self._ask()

    def poll(self) -> bool:
        """Play the agent's move if it is ready. Returns whether anything changed."""
        if self._reply is None or not self._reply.done():
            return False
        reply, self._reply = self._reply, None
        try:
            self._states.append(next_state(self.state, [reply.result()]).state)
        except Exception as error:  # whatever an agent gets wrong, the window stays and says so
            self.fault = str(error) or type(error).__name__
        return True

    def undo(self) -> None:
        """Go back to just before the person's last move."""
        if turns := self._earlier_turns():
            self._go_back_to(turns[-1] + 1)

    def restart(self, colour: int | None = None) -> None:
        self.colour = colour or self.colour
        self._go_back_to(1)

    def close(self) -> None:
        self._drop_reply()
        self._questions.put(None)

    def _earlier_turns(self) -> list[int]:
        return [ply for ply, state in enumerate(self._states[:-1]) if state.position.to_play[0] == self.colour]

    def _go_back_to(self, length: int) -> None:
        self._drop_reply()
        del self._states[length:]
        self.fault = ""
        self._ask()

    def _drop_reply(self) -> None:
        if self._reply is not None:
            self._reply.cancel()
        self._reply = None

    def _ask(self) -> None:
        if not self.is_over and self.state.position.to_play[0] != self.colour:
            self._reply = Future()
            self._questions.put((self._reply, self.state))

    def _answer(self) -> None:
        while question := self._questions.get():
            reply, state = question
            if reply.set_running_or_notify_cancel():
                try:
                    if np.count_nonzero(state.board) <= 1 and hasattr(self._agent, "reset"):
                        self._agent.reset(seed=int(self._rng.integers(2**31)))
                    reply.set_result(self._agent.act(observe(state)[0], legal_mask(state)[0]))
                except Exception as error:
                    reply.set_exception(error)
