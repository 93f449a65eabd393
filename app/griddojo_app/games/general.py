"""Any env's game in play, also another package's: each side is a person or an agent."""

from concurrent.futures import Future
from contextlib import closing
from typing import Any, Self

import numpy as np
from pydantic import SkipValidation

from griddojo import InputError
from griddojo.core.errors import describe
from griddojo.core.game import Game
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo_agents.episodes.tasks import Task
from griddojo_app.games.advised import AdvisedFlow
from griddojo_app.games.flow import Now
from griddojo_app.games.gomoku.advice import Advice
from griddojo_app.games.gomoku.players import Player
from griddojo_app.games.saved import Saved, Say, Setup

_READING_SECONDS = 0.6  # for which an analysis stands before an agent's move


class EnvSetup(Setup, arbitrary_types_allowed=True):
    """The board and the deals of an env. It is not stored."""

    task: SkipValidation[Task]

    @classmethod
    def of_options(cls, **options: Any) -> Self:
        return cls(**options)

    def game(self) -> Any:
        return self.task.game()

    def deal(self, seed: int) -> State:
        with closing(self.task.alone().make()) as env:
            env.reset(seed=seed)
            return env.get_state()

    def title(self, say: Say) -> str:
        return self.task.title()


class GeneralFlow(AdvisedFlow):
    """`players` has the agents by side, which is 0 in a game for one. The flow takes them over, and closes them.

    `adviser` gives the hints. The game stops after `max_actions`, since an agent may go round in circles.
    """

    game: Game

    def __init__(self, saved: Saved, players: dict[int, Player], adviser: Player, now: Now, max_actions: int) -> None:
        super().__init__(saved, now)
        self.players, self.advice, self._max_actions = players, Advice(adviser, players.values()), max_actions
        self.fault = ""  # why an agent could not move
        self.moved_at: float | None = None  # when the last action was played, if that is what brought this position
        self._request: tuple[Player, Future[int]] | None = None
        self._due = 0.0  # an agent's move waits until then, so that it can be followed
        for side, player in players.items():
            player.start_game(self.seed + (side < 0))

    @property
    def board(self) -> str:
        return self.game.name

    @property
    def is_over(self) -> bool:
        return super().is_over or len(self.actions) >= self._max_actions

    @property
    def result(self) -> str:
        return "ended" * self.is_over

    @property
    def mover(self) -> int:
        return side_to_move(self.state)

    @property
    def is_persons_turn(self) -> bool:
        return self.is_live and self.mover not in self.players

    @property
    def is_thinking(self) -> bool:
        return self.is_live and self.mover in self.players and not self.fault

    @property
    def can_undo(self) -> bool:
        return bool(self._persons_turns())

    @property
    def can_hint(self) -> bool:
        return self.is_persons_turn and self.advice.can_hint

    def play(self, action: int) -> None:
        """Does nothing unless it is a person's legal action."""
        if self.is_persons_turn and self._is_legal(action):
            self._play(action)

    def undo(self) -> None:
        """Go back to just before a person's last action."""
        if turns := self._persons_turns():
            self._forget_after(turns[-1])
            self.play_on()

    def play_on(self) -> None:
        """Drop all that was asked about an earlier position. After an agent's fault, ask it again."""
        if self._request:
            self._request[0].cancel(self._request[1])
        self.advice.forget()
        self.fault, self.moved_at, self._request = "", None, None
        self._due = self.now() + 1.5 / self.game.render_fps
        (self.clock.stop if self.is_over else self.clock.start)()

    def poll(self) -> None:
        if "analysis" in self.advice.poll(self.state, may_analyse=True):
            self._due = max(self._due, self.now() + _READING_SECONDS)
        if not self.is_thinking:
            return
        self._request = self._request or (player := self.players[self.mover], player.move(self.state))
        if (job := self._request[1]).done() and self.now() >= self._due and not self.advice.is_analysing:
            if error := job.exception():
                self.fault = describe(error)
            elif self._is_legal(action := job.result()):
                self._play(int(action))
            else:
                self.fault = describe(InputError("Its move, {action!r}, is illegal.", action=action))

    def score(self) -> None:
        return None

    def _is_legal(self, action: Any) -> bool:
        mask = legal_mask(self.state)[0]
        return bool(isinstance(action, int | np.integer) and 0 <= action < len(mask) and mask[action])

    def _persons_turns(self) -> list[int]:
        return [count for count, state in enumerate(self.states[:-1]) if side_to_move(state) not in self.players]

    def _play(self, action: int) -> None:
        self._act(action)
        self.play_on()
        self.moved_at = self.now()


def side_to_move(state: State) -> int:
    """1 or -1, or 0 in a game for one."""
    return int(state.position.to_play[0]) if state.game.two_sided else 0
