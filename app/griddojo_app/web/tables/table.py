"""A table shows a flow: it has the drawing of its board, what a click does, and its part of the panel."""

import functools
import secrets
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from functools import partial
from typing import Any

from griddojo.core.hooks import SUCCEEDED
from griddojo.core.state import State
from griddojo.rendering.view import ADVISED, View
from griddojo_agents.replays import Replay
from griddojo_app.games.general import side_to_move
from griddojo_app.games.gomoku.advice import Advice
from griddojo_app.games.gomoku.players import Player
from griddojo_app.games.saved import Saved
from griddojo_app.games.wording import move_text
from griddojo_app.web import limits
from griddojo_app.web.boards import Board, Seats
from griddojo_app.web.frames import Drawing
from griddojo_app.web.page import Element, Page, element

_LONGEST_LINE = 9  # moves; further on, a search's line is mostly guesswork


def progress_since(moment: float | None, seconds: float) -> float:
    return 1 if moment is None else min(1, (time.monotonic() - moment) / seconds)


def side_title(page: Page, game: Any, side: int) -> str:
    if not side:
        return page.say("replay.player")
    return page.say_or(f"gomoku.{game.side_name(side)}", game.side_name(side).title())


class Table(ABC):
    """`saved` is a game to go on from. Making a table loads its agents, which can take seconds."""

    #: What the arrow keys do on the board: move the "cursor", or "slide" a tile.
    arrows = "cursor"
    flow: Any
    advice: Advice | None = None

    def __init__(self, board: Board, seats: Seats, saved: Saved | None) -> None:
        self.board, self.seats, self.game = board, seats, board.game
        self.is_held = False  # whether the visitor has stopped the agents
        self._steps = {side: entrant.followed_steps() for side, entrant in seats.items() if entrant}
        self._moves = functools.lru_cache(1)(self._count_moves)
        saved = saved or self._deal(secrets.randbits(31))
        self.players = {side: entrant.player(board.task, saved.seed) for side, entrant in seats.items() if entrant}
        with ExitStack() as on_failure:
            for player in self.players.values():
                on_failure.callback(player.close)
            for player in self.players.values():
                player.load()
            self.flow = self._begin(saved)
            on_failure.pop_all()

    @property
    def count(self) -> int:
        """How many actions have led to the position in play."""
        return len(self.flow.actions)

    @property
    def mover(self) -> int:
        return side_to_move(self.flow.state)

    @property
    def winner(self) -> int | None:
        is_decided = self.game.two_sided and self.flow.state.terminated[0]
        return int(self.flow.state.position.winner[0]) if is_decided else None

    @property
    def is_busy(self) -> bool:
        """Whether something is about to happen by itself."""
        return self.flow.is_thinking or bool(self.advice and self.advice.is_busy)

    def name_of(self, page: Page, side: int) -> str:
        if entrant := self.seats[side]:
            return entrant.title(page.say)
        return page.say("you") if self.players or not side else side_title(page, self.game, side)

    def replay(self, page: Page, opening: int = 0) -> Replay:
        players, actions = [self.name_of(page, side) for side in self.seats], self.flow.actions[: self.count]
        return Replay.of(self.flow.states[0], actions, players=players, winner=self.winner, opening=opening)

    def open_cells(self, view: View) -> list[int]:
        """Those on which a click does something."""
        return self._open_cells(view) if self.flow.is_live and self.count < limits.ACTIONS else []

    def click(self, view: Any, cell: int) -> None:
        self.flow.click(cell)

    def panel(self, page: Page) -> list[Element]:
        heading, remark = self._status(page)
        if self.count >= limits.ACTIONS and not self.flow.state.terminated[0]:
            heading, remark = page.say("web.stopped"), page.say("web.too_long", limit=limits.ACTIONS)
        status = element("div.well.status" + ".ended" * self.flow.is_over, element("h2", heading), element("p", remark))
        analysis = None if self.flow.is_over else self.analysis(page, self.flow.state)
        return [*self.seat_rows(page, self.flow.state), element("div", analysis or status, role="status")]

    def seat_rows(self, page: Page, state: State) -> list[Element]:
        rows = []
        for side in self.seats if self.game.two_sided or self.players else ():
            is_lit = side == (self.winner if self.flow.is_over and state is self.flow.state else side_to_move(state))
            steps = self._steps.get(side)
            note = steps is not None and element("small", page.say("web.checkpoint", steps=steps))
            piece = side and element(f"span.piece.side{side}", role="img", aria_label=side_title(page, self.game, side))
            name = element("span.name", self.name_of(page, side), note)
            spinner = is_lit and self.flow.is_thinking and element("span.spinner")
            rows.append(element("div.seat" + ".lit" * is_lit, piece, name, spinner))
        return [element("div.seats", *rows)] if rows else []

    def advice_drawing(self, view: View, state: State) -> Drawing:
        if not self.advice or (self.advice.hinted is None and self.advice.analysis is None):
            return []
        if self.advice.hinted is not None or not self.advice.analysis:
            return [(view.draw_choice, state, (self.advice.hinted,), ADVISED)]
        probabilities, _, line = self.advice.analysis
        if probabilities is not None:
            return [(view.draw_policy, state, probabilities)]
        return [
            (view.draw_line, line[:_LONGEST_LINE], side_to_move(state)),
            (view.draw_choice, state, line[:1], ADVISED),
        ]

    def analysis(self, page: Page, state: State) -> Element | None:
        """Whose it is, and in a game of two sides the chances of each. It keeps its place while the next is made."""
        if not (self.advice and self.advice.analyst) or state.terminated[0] or self.flow.fault:
            return None
        names = {player: self.name_of(page, side) for side, player in self.players.items()}
        name, found = names.get(self.advice.analyst), self.advice.analysis
        source = element("small", page.say("web.view_of", name=name) if name else page.say("web.engine"))
        parts = [] if found else [element("span.spinner")]
        if found and found.value is not None and self.game.two_sided:
            first = (1 + found.value * side_to_move(state)) / 2
            shares = (
                f"{side_title(page, self.game, side)} {share:.0%}" for side, share in ((1, first), (-1, 1 - first))
            )
            parts = [element("div.ends", *(element("b", each) for each in shares))]
            parts.append(element("div.chances", style=f"--share: {first:.1%}"))
        elif found and found.value is not None:
            parts = [element("b", page.say("web.expects", value=found.value))]
        if found and found.line and self.game.two_sided:
            parts.append(element("p", page.say("web.best", moves=move_text(page.say, state, found.line[:6]))))
        return element("div.well.analysis", source, *parts)

    def analysis_buttons(self, page: Page) -> list[Element]:
        """One for each agent that has probabilities of its own."""
        analysts = {side: player for side, player in self.players.items() if player.has_own_analysis}
        names = {side: self.name_of(page, side) if len(analysts) > 1 else page.say("web.policy") for side in analysts}
        return [
            self._analyst_button(page, f"policy{side}", analysts[side], names[side], key)
            for side, key in zip(analysts, "PO", strict=False)
        ]

    def _analyst_button(self, page: Page, name: str, analyst: Player, words: str, key: str) -> Element:
        assert self.advice
        switch = partial(self.advice.choose_analyst, None if (is_on := self.advice.analyst is analyst) else analyst)
        return page.button(name, switch, element("span.name", words), icon="analysis", keys=key, pressed=is_on)

    def _status(self, page: Page) -> tuple[str, str]:
        """A heading, and the words below it."""
        flow, say, side = self.flow, page.say, self.mover
        remark = say(f"web.counts.{'pair' if self.game.move_name == 'pair' else 'move'}", n=self._moves(flow.state))
        if self.count and self.game.two_sided:
            remark += f" \N{MIDDLE DOT} {move_text(say, flow.states[self.count - 1], [flow.actions[self.count - 1]])}"
        if not (self.count or side in self.players):
            remark = say(f"web.how.{self.arrows}")
        if flow.is_over:
            return self._verdict(page), remark
        if flow.fault:
            return say("gomoku.fault"), page.translated(flow.fault)
        if side in self.players:
            return say("paused" if self.is_held else "gomoku.status.thinking" if side else "web.playing"), remark
        is_alone = self.players or not side
        return say("gomoku.status.yours") if is_alone else say("web.turn", side=self.name_of(page, side)), remark

    def _verdict(self, page: Page) -> str:
        if not (self.game.two_sided and self.winner is not None):
            state = self.flow.state
            ending = "web.lost" if state.terminated[0] else "web.stopped"
            return page.say("puzzle.solved" if state.episodes.status[0] == SUCCEEDED else ending)
        if self.winner and len(self.players) == 1:
            return page.say("gomoku.you_lose" if self.winner in self.players else "gomoku.you_win")
        return (
            page.say("web.wins", side=side_title(page, self.game, self.winner))
            if self.winner
            else page.say("gomoku.draw")
        )

    def _count_moves(self, _: State) -> int:
        return sum(self.game.completed_move(state.position) for state in self.flow.states[1 : self.count + 1])

    def _helps(self, page: Page) -> list[Element]:
        flow = self.flow
        undo = page.button("undo", flow.undo, keys="U", enabled=flow.can_undo)
        return [undo, page.button("hint", flow.hint, keys="H", enabled=flow.can_hint)]

    @abstractmethod
    def drawing(self, view: Any) -> Drawing: ...

    @abstractmethod
    def _deal(self, seed: int) -> Saved: ...

    @abstractmethod
    def _begin(self, saved: Any) -> Any: ...

    @abstractmethod
    def _open_cells(self, view: View) -> list[int]: ...

    @abstractmethod
    def buttons(self, page: Page, view: View) -> list[Element]: ...
