"""A game of Gomoku between any two of people and agents: turns, undo and redo, review, hints and analysis."""

from concurrent.futures import Future
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from griddojo import ForfeitError, InputError
from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import EMPTY, WHITE
from griddojo_agents import Analysis
from griddojo_agents.replays.playing import play_move, set_up
from griddojo_app.desktop.flow import BrokenGameError, Flow, Now, Saved
from griddojo_app.desktop.gomoku.players import Player, new_adviser
from griddojo_app.desktop.gomoku.setup import LEVELS, GomokuSetup, short_name
from griddojo_app.desktop.jobs import describe
from griddojo_app.storage.records import Score

_REPLY_SECONDS, _WATCHING_SECONDS = 0.25, 0.6  # an agent's move takes at least this long, so that it can be followed


class SavedGomoku(Saved):
    """Its `actions` are moves as a record has them: those of a loaded game may be passes, and end in a foul."""

    setup: GomokuSetup
    start: dict[str, Any] = Field(default_factory=dict)  # of a loaded game that begins with stones set up
    ply: int | None = Field(default=None, ge=0)  # how many of the actions are on the board, if not all
    is_reviewing: bool = False
    conceded: Literal[-1, 0, 1] = 0  # the colour that has resigned or forfeited
    is_drawn: bool = False  # by agreement or by two passes, in a loaded game
    names: tuple[str, ...] = ()  # of a loaded game's players, only to be shown


class Request(NamedTuple):
    """A move, a hint or an analysis that a player has been asked for, and when."""

    player: Player
    job: Future[Any]
    at: float


class GomokuFlow(Flow):
    """`actions` is the whole record, and the board shows its first `ply` moves.

    After `undo` the game goes on from there, and the next stone drops the rest. After `step` it is only being
    reviewed: nobody moves until `play_on`. The flow takes `players` over, and closes them.
    """

    setup: GomokuSetup
    game: Gomoku

    def __init__(self, saved: SavedGomoku, players: dict[int, Player], now: Now) -> None:
        super().__init__(saved, now)
        self.players, self.names, self.start, self.is_drawn = players, saved.names, saved.start, saved.is_drawn
        self.ply = len(self.actions) if saved.ply is None else min(saved.ply, len(self.actions))
        self.is_reviewing = saved.is_reviewing
        self.conceded: int = saved.conceded
        self.fault = ""  # why an agent could not move
        self.advice_fault = ""  # why there is no hint or analysis
        self.placed_at: float | None = None  # when the last stone landed, if that is what brought this position
        self.hinted: int | None = None
        self.analyst: Player | None = None
        self.analysis: Analysis | None = None
        self.adviser = new_adviser(self.game)
        self._requests: dict[str, Request] = {}
        for colour, player in players.items():
            player.start_game(self.seed + (colour == WHITE))

    @property
    def state(self) -> State:
        return self.states[self.ply]

    @property
    def board(self) -> str:
        opponent = next(iter(self.setup.agents.values()), LEVELS[0])
        return f"gomoku/{opponent if opponent in LEVELS else 'other'}"

    @property
    def to_play(self) -> int:
        return int(self.state.position.to_play[0])

    @property
    def is_over(self) -> bool:
        """Whether the record has an end that has not been taken back. It stays over while it is reviewed."""
        is_at_end = self.is_reviewing or self.ply == len(self.actions)
        return is_at_end and (self.conceded != EMPTY or self.is_drawn or super().is_over)

    @property
    def winner(self) -> int:
        return -self.conceded or int(self.states[-1].position.winner[0])

    @property
    def person(self) -> int | None:
        """The person's colour, in a game between a person and an agent."""
        return -next(iter(self.players)) if len(self.players) == 1 else None

    @property
    def is_watching(self) -> bool:
        return len(self.players) == 2

    @property
    def is_persons_turn(self) -> bool:
        return self.is_live and not self.is_reviewing and self.to_play not in self.players

    @property
    def is_thinking(self) -> bool:
        return self.is_live and not self.is_reviewing and self.to_play in self.players and not self.fault

    @property
    def is_advising(self) -> bool:
        return "hint" in self._requests or "analysis" in self._requests

    @property
    def can_undo(self) -> bool:
        return bool(self._persons_turns(range(self.ply)))

    @property
    def can_redo(self) -> bool:
        return not self.is_watching and self.ply < len(self.actions)

    @property
    def can_hint(self) -> bool:
        return self.is_persons_turn and self.hinted is None and "hint" not in self._requests

    @property
    def can_resign(self) -> bool:
        return self.is_live and not self.is_reviewing and not self.is_watching and self.ply > 0

    @property
    def can_play_on(self) -> bool:
        is_at_end = self.is_over and self.ply == len(self.actions)
        return (self.is_reviewing or bool(self.fault)) and not is_at_end

    def can_play(self, cell: int | None) -> bool:
        return cell is not None and self.is_persons_turn and bool(legal_mask(self.state)[0, cell])

    def click(self, cell: int | None) -> None:
        """Does nothing unless it is a person's legal move."""
        if cell is not None and self.can_play(cell):
            self._place(cell)

    def undo(self) -> None:
        """Go back to just before a person's last move."""
        if turns := self._persons_turns(range(self.ply)):
            self.helps += 1
            self._go_to(turns[-1], is_reviewing=False)
            self.cues.append("undo")

    def redo(self) -> None:
        if self.can_redo:
            turns = self._persons_turns(range(self.ply + 1, len(self.actions)))
            self._go_to(turns[0] if turns else len(self.actions), is_reviewing=False)
            self.cues.append("stone")

    def step(self, plies: int) -> None:
        """Review the record. A person who steps forward to its end is back in the game."""
        ply = min(max(self.ply + plies, 0), len(self.actions))
        if ply != self.ply:
            self._go_to(ply, is_reviewing=ply < len(self.actions) or self.is_watching)
            self.cues.append("select")

    def hold(self) -> None:
        """Stop the agents at the position on the board."""
        self._go_to(self.ply, is_reviewing=True)

    def play_on(self) -> None:
        """Continue from the position on the board. After an agent's fault, ask it again."""
        if self.can_play_on:
            self.helps += self.ply < len(self.actions)
            self._go_to(self.ply, is_reviewing=False)

    def resign(self) -> None:
        if self.can_resign:
            self._concede(self.person or self.to_play)

    def hint(self) -> None:
        if self.can_hint:
            self.helps += 1
            self._ask("hint", self.adviser, self.adviser.move(self.state))

    def switch_analysis(self) -> None:
        """From off to the adviser's, then to that of each agent that has its own, and then off again."""
        analysts = [None, self.adviser, *(player for player in self.players.values() if player.has_own_analysis)]
        self.analyst, self.analysis = analysts[(analysts.index(self.analyst) + 1) % len(analysts)], None
        self._cancel("analysis")

    def poll(self) -> None:
        if (hint := self._answer("hint")) is not None:
            self.hinted = hint
            self.cues.append("hint")
        if (analysis := self._answer("analysis")) is not None:
            self.analysis = analysis
            self.helps += not self.is_over
        is_worth_analysing = not self.state.terminated[0] and (self.is_watching or not self.is_thinking)
        if self.analyst and self.analysis is None and "analysis" not in self._requests and is_worth_analysing:
            self._ask("analysis", self.analyst, self.analyst.analyse(self.state))
        if self.is_thinking:
            self._poll_move()

    def score(self) -> Score | None:
        """A person's win against an agent."""
        if not (self.is_over and self.is_ranked and self.winner == self.person) or self.conceded:
            return None
        detail = f"{self.setup.size} {self.setup.rule} {short_name(self.players[-self.winner].name)}"
        return Score(self.board, 0, (len(self.actions) + 1) // 2, self.clock.seconds, self.helps, detail)

    def close(self) -> None:
        super().close()
        for player in (*self.players.values(), self.adviser):
            player.close()

    def _first_state(self, saved: SavedGomoku) -> State:
        try:
            return set_up(self.game, saved.start) if saved.start else super()._first_state(saved)
        except InputError as error:
            raise BrokenGameError(str(error)) from None

    def _act(self, action: int) -> None:
        self.states.append(play_move(self.states[-1], action, len(self.states)))
        self.actions.append(action)

    def _persons_turns(self, plies: range) -> list[int]:
        return [ply for ply in plies if int(self.states[ply].position.to_play[0]) not in self.players]

    def _go_to(self, ply: int, *, is_reviewing: bool) -> None:
        """Every change of position comes through here, so no answer outlives its request."""
        self._cancel(*self._requests)
        self.ply, self.is_reviewing, self.fault, self.advice_fault = ply, is_reviewing, "", ""
        self.placed_at = self.hinted = self.analysis = None
        (self.clock.stop if self.is_over else self.clock.start)()

    def _place(self, cell: int) -> None:
        self._forget_after(self.ply)
        self.conceded, self.is_drawn = EMPTY, False
        self._act(cell)
        self._go_to(self.ply + 1, is_reviewing=False)
        self.placed_at = self.now()
        self.cues.append("stone")
        if self.is_over:
            self._announce_end()

    def _concede(self, colour: int) -> None:
        self._forget_after(self.ply)
        self.conceded, self.is_drawn = colour, False
        self._go_to(self.ply, is_reviewing=False)
        self._announce_end()

    def _announce_end(self) -> None:
        self.cues.append("win" if self.winner and -self.winner != self.person else "lose")

    def _poll_move(self) -> None:
        if "move" not in self._requests:
            self._ask("move", self.players[self.to_play], self.players[self.to_play].move(self.state))
        _, job, asked_at = self._requests["move"]
        if self.is_watching and "analysis" in self._requests:  # leave time to read it
            self._requests["move"] = self._requests["move"]._replace(at=self.now())
        elif job.done() and self.now() - asked_at >= (_WATCHING_SECONDS if self.is_watching else _REPLY_SECONDS):
            del self._requests["move"]
            try:
                self._place(self._checked(job.result()))
            except ForfeitError as error:
                self._concede(self.to_play)
                self.fault = describe(error)
            except (Exception, SystemExit) as error:  # whatever an agent gets wrong, the window stays and says so
                self.fault = describe(error)

    def _checked(self, action: Any) -> int:
        is_cell = isinstance(action, int | np.integer) and 0 <= action < self.game.cells
        if not (is_cell and legal_mask(self.state)[0, action]):
            raise InputError(f"Its move, {action!r}, is illegal.")
        return int(action)

    def _ask(self, topic: str, player: Player, job: Future[Any]) -> None:
        self._requests[topic] = Request(player, job, self.now())

    def _answer(self, topic: str) -> Any:
        """The adviser's or the analyst's answer, once, when it has come."""
        if topic not in self._requests or not self._requests[topic].job.done():
            return None
        job = self._requests.pop(topic).job
        if error := job.exception():
            self.analyst, self.advice_fault = None, describe(error)
            return None
        return job.result()

    def _cancel(self, *topics: str) -> None:
        for topic in topics:
            if request := self._requests.pop(topic, None):
                request.player.cancel(request.job)
