"""What the terminal asks of a game in play, for each kind of flow."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from griddojo.core.hooks import SUCCEEDED
from griddojo.core.planning import legal_mask, next_state
from griddojo.text.rules import Move, TextRules
from griddojo_agents import Judge
from griddojo_agents.agent.baselines import games_with
from griddojo_agents.agent.grader import Wanted
from griddojo_app.games.general import GeneralFlow
from griddojo_app.games.gomoku.flow import GomokuFlow
from griddojo_app.games.gomoku.setup import SIDES
from griddojo_app.games.lianliankan.flow import LianliankanFlow
from griddojo_app.games.puzzle.flow import PuzzleFlow
from griddojo_app.games.saved import Say
from griddojo_app.texts import clock_text

_POLL_SECONDS = 0.01


class Table(ABC):
    """A flow, and the words for its board and its moves. Each method returns when the flow has finished thinking."""

    flow: Any

    def __init__(self, flow: Any, rules: TextRules, say: Say) -> None:
        self.flow, self.rules, self.say = flow, rules, say

    @abstractmethod
    def play(self, move: Move) -> None:
        """A person's legal move."""

    @abstractmethod
    def hint(self) -> Move:
        """A good move, or none."""

    @property
    def ending(self) -> str:
        """The key of the rules' sentence on a game that is over."""
        return "won" if self.flow.state.episodes.status[0] == SUCCEEDED else "lost"

    @property
    def fault(self) -> str:
        """Why an agent could not move."""
        return ""

    def status(self) -> list[str]:
        return self.rules.status(self.flow.state)

    def choose(self, words: str) -> bool:
        """Take an answer that is no move, if the game is waiting for one."""
        return False

    def undo(self) -> None:
        self.flow.undo()

    def replies(self) -> list[int]:
        """Let the agents move, and return their actions."""
        self.flow.poll()
        return []

    def _wait(self, is_busy: Callable[[], object]) -> None:
        while is_busy():
            time.sleep(_POLL_SECONDS)
            self.flow.poll()


class PuzzleTable(Table):
    flow: PuzzleFlow

    def play(self, move: Move) -> None:
        self.flow.move(move[0])

    def hint(self) -> Move:
        self.flow.hint()
        self._wait(lambda: self.flow.is_thinking)
        state, tile = self.flow.state, self.flow.hinted
        moves = self.rules.legal_moves(state)
        return next((move for move in moves if next_state(state, move).state.position.blank[0] == tile), ())

    def status(self) -> list[str]:
        return [self.say("history.move", count=len(self.flow.actions))]


class LianliankanTable(Table):
    flow: LianliankanFlow

    def play(self, move: Move) -> None:
        if move == (self.flow.game.cells,):
            self.flow.reshuffle()
        else:
            for cell in move:
                self.flow.click(cell)

    def hint(self) -> Move:
        self.flow.hint()
        return (self.flow.game.cells,) if self.flow.is_stuck else self.flow.hinted

    def status(self) -> list[str]:
        flow = self.flow
        clock = [] if flow.stage.seconds is None else [self.say("terminal.time", time=clock_text(flow.seconds_left))]
        return [*super().status(), self.say("terminal.hints", count=flow.hints_left), *clock]


class _AgainstAgents(Table):
    flow: GomokuFlow | GeneralFlow

    @property
    def fault(self) -> str:
        return self.flow.fault

    def hint(self) -> Move:
        self.flow.hint()
        self._wait(lambda: self.flow.advice.is_busy)
        return () if self.flow.advice.hinted is None else (self.flow.advice.hinted,)

    def replies(self) -> list[int]:
        self.flow.poll()
        if not self.flow.is_thinking:
            return []
        count = len(self.flow.actions)
        self._wait(lambda: self.flow.is_thinking)
        return self.flow.actions[count:]


class GomokuTable(_AgainstAgents):
    flow: GomokuFlow

    @property
    def ending(self) -> str:
        return self.flow.result

    def play(self, move: Move) -> None:
        self.flow.click(move[0])

    def status(self) -> list[str]:
        flow = self.flow
        if flow.choices:
            return [self.say("terminal.choose", choices=", ".join(flow.choices))]
        if flow.is_negotiating:
            return [self.say("terminal.place", side=self.say(f"gomoku.{SIDES[flow.to_play]}"))]
        clocks = zip(("gomoku.black", "gomoku.white"), flow.clocks or (), strict=False)
        left = ", ".join(f"{self.say(side)} {clock_text(seconds)}" for side, seconds in clocks)
        return super().status() + [self.say("terminal.time", time=left)] * bool(left)

    def choose(self, words: str) -> bool:
        if is_asked := bool(self.flow.choices):
            self.flow.choose(words)
        return is_asked


class GeneralTable(_AgainstAgents):
    """Hints come from the game's grader, or failing that from the opponent."""

    flow: GeneralFlow

    @property
    def ending(self) -> str:
        if not self.flow.game.two_sided:
            return super().ending
        winner, agents = int(self.flow.state.position.winner[0]), self.flow.players
        return "drawn" if not winner else "decided" if not agents else "lost" if winner in agents else "won"

    def play(self, move: Move) -> None:
        for action in self.rules.actions(move, self.flow.state):
            self.flow.play(action)

    def hint(self) -> Move:
        state = self.flow.state
        if state.game.name not in games_with("grader"):
            return () if self.flow.advice.adviser.name == "random" else super().hint()
        with Judge(state.game) as judge:
            found = judge.grader.judge(state, 0, int(legal_mask(state)[0].argmax()), Wanted.BEST_MOVES)
        return next(iter(found.best_moves), ())

    def undo(self) -> None:
        self.flow.undo()
        while not self.rules.begins_move(self.flow.state)[0] and self.flow.can_undo:
            self.flow.undo()
