"""A person's Lianliankan, on any board and with no clock."""

import time
from typing import Any

import numpy as np

from griddojo.core.state import State
from griddojo.lianliankan.view import LINK_SHARE
from griddojo.rendering.view import View
from griddojo_app.games.general import EnvSetup
from griddojo_app.games.lianliankan.detours import MAX_TURNS
from griddojo_app.games.lianliankan.flow import LianliankanFlow, SavedLianliankan
from griddojo_app.games.lianliankan.setup import CASUAL, LianliankanSetup, Stage
from griddojo_app.games.saved import Saved
from griddojo_app.web.frames import Drawing
from griddojo_app.web.page import Element, Page
from griddojo_app.web.tables.table import Table, progress_since

_REMOVAL_SECONDS = 0.2 / LINK_SHARE  # the link, and then the fall


class _LianliankanSetup(EnvSetup, LianliankanSetup):
    @property
    def stage(self) -> Stage:
        game = self.game()
        return Stage(game.rows, game.cols, game.kinds, game.gravity, None, CASUAL.hints, game.shuffles)


class LianliankanTable(Table):
    flow: LianliankanFlow

    @property
    def is_busy(self) -> bool:
        return False

    def seat_rows(self, page: Page, state: State) -> list[Element]:
        return []

    def click(self, view: Any, cell: int) -> None:
        """While a link shows, the tiles are drawn where they were, and a click is for the tile that is seen."""
        removal = self.flow.removal
        is_linking = removal and progress_since(removal.at, _REMOVAL_SECONDS) < (1 + LINK_SHARE) / 2
        self.flow.click(view.landing(removal.before, self.flow.state, cell) if removal and is_linking else cell)

    def drawing(self, view: Any) -> Drawing:
        flow, removal = self.flow, self.flow.removal
        lit = () if flow.selected is None else (flow.selected,)
        if removal and (progress := progress_since(removal.at, _REMOVAL_SECONDS)) < 1:
            return [(view.draw_in_play, flow.state, removal.before, progress, lit)]
        drawing: Drawing = [(view.draw_in_play, flow.state, None, 1, lit)]
        if flow.detour and flow.detour.path:
            drawing.append((view.draw_detour, flow.detour.path, MAX_TURNS))
        marked = (*flow.hinted, *(flow.detour.cells if flow.detour else ()))
        return [*drawing, *((view.draw_outline, cell, view.theme.accent) for cell in marked)]

    def _deal(self, seed: int) -> Saved:
        task = self.board.task.changed({"mask": "links"})  # by which the flow tells what links
        setup = _LianliankanSetup(task=task, mode="casual", border=self.game.options()["border"])
        return SavedLianliankan(setup=setup, seed=seed, gains=[])

    def _begin(self, saved: SavedLianliankan) -> LianliankanFlow:
        return LianliankanFlow(saved, time.monotonic)

    def _open_cells(self, view: View) -> list[int]:
        removal = self.flow.removal
        is_moving = removal and progress_since(removal.at, _REMOVAL_SECONDS) < 1
        return np.flatnonzero((removal.before if removal and is_moving else self.flow.state).board).tolist()

    def buttons(self, page: Page, view: View) -> list[Element]:
        flow, say = self.flow, page.say
        hint, shuffle = (
            say("lianliankan.hint", left=flow.hints_left),
            say("lianliankan.shuffle", left=flow.shuffles_left),
        )
        return [
            page.button("undo", flow.undo, keys="U", enabled=flow.can_undo),
            page.button("hint", flow.hint, hint, icon="hint", keys="H", enabled=flow.can_hint),
            page.button("shuffle", flow.reshuffle, shuffle, icon="shuffle", keys="S", enabled=flow.can_reshuffle),
        ]

    def _status(self, page: Page) -> tuple[str, str]:
        flow, say = self.flow, page.say
        if flow.is_over:
            verdict = say("lianliankan.cleared" if flow.is_cleared else "lianliankan.dead_end")
            return verdict, f"{say('lianliankan.score')} {flow.points:,}"
        if detour := flow.detour:
            remark = say(f"lianliankan.detours.{detour.reason}", turns=len(detour.path) - 2, most=MAX_TURNS)
        else:
            remark = say("lianliankan.stuck") if flow.is_stuck else "\n".join(flow.setup.rules(say))
        return say("web.pairs_left", pairs=flow.pairs_left), remark
