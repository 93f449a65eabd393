"""A person's sliding puzzle, of any shape."""

import time
from contextlib import suppress
from typing import Any

from griddojo.puzzle.rules import DOWN, LEFT, RIGHT, UP
from griddojo.rendering.view import View
from griddojo_app.games.general import EnvSetup
from griddojo_app.games.puzzle.flow import PuzzleFlow
from griddojo_app.games.puzzle.setup import PuzzleSetup, SavedPuzzle
from griddojo_app.games.saved import Saved
from griddojo_app.texts import clock_text
from griddojo_app.web.frames import Drawing
from griddojo_app.web.page import Element, Page
from griddojo_app.web.tables.table import Table, progress_since

_SLIDE_SECONDS = 0.14


class _PuzzleSetup(EnvSetup, PuzzleSetup):
    pass


class PuzzleTable(Table):
    arrows = "slide"
    flow: PuzzleFlow

    @property
    def is_busy(self) -> bool:
        return self.flow.is_thinking or self.flow.is_solving

    def slide(self, arrow: int) -> None:
        """An arrow up, down, left or right slides a tile its way, and so the blank the other way."""
        with suppress(IndexError):
            self.flow.move((DOWN, UP, RIGHT, LEFT)[arrow])

    def drawing(self, view: Any) -> Drawing:
        flow = self.flow
        if flow.slide and (progress := progress_since(flow.slide.at, _SLIDE_SECONDS)) < 1:
            return [(view.draw, flow.state, flow.slide.before, progress)]
        hint = [] if flow.hinted is None else [(view.draw_hint, flow.hinted, int(flow.state.position.blank[0]))]
        return [(view.draw, flow.state), *hint]

    def _deal(self, seed: int) -> Saved:
        return SavedPuzzle(setup=_PuzzleSetup(task=self.board.task), seed=seed)

    def _begin(self, saved: SavedPuzzle) -> PuzzleFlow:
        return PuzzleFlow(saved, time.monotonic)

    def _open_cells(self, view: View) -> list[int]:
        return [cell for cell in range(self.game.cells) if self.flow.sliding(cell)]

    def buttons(self, page: Page, view: View) -> list[Element]:
        flow, words = self.flow, page.say("puzzle.solve")
        states: dict[str, Any] = {"enabled": flow.is_live, "pressed": flow.is_solving}
        return [*self._helps(page), page.button("solve", flow.toggle_solving, words, icon="solve", keys="A", **states)]

    def _status(self, page: Page) -> tuple[str, str]:
        flow, (heading, remark) = self.flow, super()._status(page)
        if flow.is_over and flow.optimal is not None:
            remark = page.say("puzzle.result_optimal", moves=self.count, optimal=flow.optimal)
        elif self.count and not flow.fault:
            remark += f" \N{MIDDLE DOT} {clock_text(flow.clock.seconds)}"
        return page.say("gomoku.status.thinking") if flow.is_thinking and flow.is_live else heading, remark
