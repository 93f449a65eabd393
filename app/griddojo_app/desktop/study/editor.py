"""Sets up a position to study."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pygame

from griddojo import InputError
from griddojo.core.state import State
from griddojo.core.stepping import Episodes
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, EMPTY, MAX_SIZE, WHITE
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.gomoku.setup import SIDES, rule_titles
from griddojo_app.games.study.study import Study


class EditorScreen(BoardScreen):
    """Leads on to a new study of the position, or back to the study that it starts from."""

    panel_width = 380
    has_tools = False
    leads_back = True

    def __init__(self, app: App, study: Study) -> None:
        state, game = study.tree.state, study.tree.state.game
        assert isinstance(game, Gomoku)
        super().__init__(app, Gomoku(size=game.size, n_in_row=game.n_in_row))  # whose view marks no forbidden points
        self._left, self.size, self.rule, self._n_in_row = study, game.size, game.rule, game.n_in_row
        self.stone, self.to_play = BLACK, int(state.position.to_play[0])
        self._stones = np.zeros((MAX_SIZE, MAX_SIZE), np.int8)  # so that a smaller board, chosen by mistake, loses none
        self._stones[: self.size, : self.size] = state.board[0]
        self._first_stones, self._is_settled = self._stones.copy(), False

    @property
    def title(self) -> str:
        return self.say("studying.edit")

    @property
    def subtitle(self) -> str:
        return self.say("editor.how")

    @property
    def board(self) -> Any:
        return self._stones[: self.size, : self.size]

    def replay(self) -> Replay:
        is_usual = not self.board.any() and self.to_play == BLACK
        start = {} if is_usual else {"board": self.board.tolist(), "to_play": self.to_play}
        return Replay.of_moves(Gomoku(size=self.size, rule=self.rule, n_in_row=self._n_in_row), (), start=start)

    def handle(self, event: pygame.Event) -> None:
        """The right button places the other colour, and a click on such a stone takes it off."""
        is_click = event.type == pygame.MOUSEBUTTONDOWN and event.button in (pygame.BUTTON_LEFT, pygame.BUTTON_RIGHT)
        if is_click and (cell := self.cell_at(event.pos)) is not None:
            stone, place = self.stone if event.button == pygame.BUTTON_LEFT else -self.stone, divmod(cell, self.size)
            self.board[place] = EMPTY if self.board[place] == stone else stone

    def close(self) -> None:
        """A position that is neither finished nor given up, as when the window closes, goes into the history."""
        if not self._is_settled and (self._stones != self._first_stones).any():
            with suppress(InputError):
                Study(self.replay()).touched().keep(self.app.records)

    def _leave(self) -> None:
        self._is_settled = True
        self.app.go.show_study(lambda: self._left)

    def _finish(self) -> None:
        try:
            replay = self.replay()
        except InputError as error:
            self.app.complain("notice.failed", error)
        else:
            self._is_settled = True
            self.app.go.show_study(Study(replay).touched)

    def _resize(self, by: int) -> None:
        self.size += by
        self.game, self.view = Gomoku(size=self.size, n_in_row=self._n_in_row), None

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        board, position = self._board_surface(canvas, stage), self.game.allocate(1)
        position.board[0], position.last[0] = self.board.ravel(), -1
        self.view.draw(board, State.unchecked(self.game, position, Episodes(*np.zeros((3, 1), np.int8))))
        if self.stone and (cell := self.cell_at(canvas.pointer)) is not None and not position.board[0, cell]:
            self.view.draw_preview(board, cell, self.stone)

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        say, sides = self.say, {colour: self.say(f"gomoku.{SIDES[colour]}") for colour in (BLACK, WHITE)}

        def labelled(label: str) -> Area:
            canvas.text(say(label), body.take_top(26, 2), 15, canvas.palette.muted)
            return body.take_top(ROW, 14)

        choices: dict[str, dict[Any, str]] = {
            "stone": sides | {EMPTY: say("editor.erase")},
            "to_play": sides,
            "rule": rule_titles(say, self._n_in_row),
        }
        for name, options in choices.items():
            widgets.choice(name, labelled(f"editor.{name}"), options, getattr(self, name), partial(setattr, self, name))
        smaller, size, larger = labelled("setup.board").columns(3, 6)
        widgets.button(
            "smaller", smaller, partial(self._resize, -1), icon="previous", enabled=self.size > self._n_in_row
        )
        canvas.text(say("square", size=self.size), size, 17, bold=True, align="centre")
        widgets.button("larger", larger, partial(self._resize, 1), icon="next", enabled=self.size < MAX_SIZE)
        widgets.button(
            "clear", body.take_top(ROW).move(0, 14), partial(self._stones.fill, EMPTY), say("editor.clear"), "delete"
        )
        cancel, done = body.take_bottom(ROW + 4).columns(2)
        widgets.button("cancel", cancel, self._leave, say("cancel"))
        widgets.button("done", done, self._finish, say("editor.done"), "study", style="primary", key=pygame.K_RETURN)
