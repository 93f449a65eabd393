"""Gomoku between any two of people and agents."""

import time
from typing import Any

import numpy as np

from griddojo.core.planning import legal_mask
from griddojo.rendering.view import View
from griddojo_agents.replays import Replay
from griddojo_agents.replays.playing import setup_of
from griddojo_app.games.general import EnvSetup
from griddojo_app.games.gomoku.flow import GomokuFlow
from griddojo_app.games.gomoku.setup import GomokuSetup, SavedGomoku
from griddojo_app.games.saved import Saved
from griddojo_app.web.frames import Drawing
from griddojo_app.web.page import Element, Page
from griddojo_app.web.tables.table import Table


class _GomokuSetup(EnvSetup, GomokuSetup):
    pass


class GomokuTable(Table):
    flow: GomokuFlow

    @property
    def count(self) -> int:
        return self.flow.ply

    @property
    def winner(self) -> int | None:
        return self.flow.winner if self.flow.is_over else None

    def replay(self, page: Page, opening: int = 0) -> Replay:
        return super().replay(page, self.flow.opening)

    def drawing(self, view: Any) -> Drawing:
        flow = self.flow
        if flow.advice.hinted is not None:
            return [(view.draw, flow.state), (view.draw_hint, flow.advice.hinted, flow.to_play)]
        return [(view.draw, flow.state), *self.advice_drawing(view, flow.state)]

    def analysis_buttons(self, page: Page) -> list[Element]:
        engine = self._analyst_button(page, "analysis", self.flow.advice.adviser, page.say("analysis"), "A")
        return [engine, *super().analysis_buttons(page)]

    def _deal(self, seed: int) -> Saved:
        options = {name: getattr(self.game, name) for name in ("size", "rule", "n_in_row")}
        setup = _GomokuSetup(task=self.board.task, **options)
        return SavedGomoku(setup=setup, seed=seed, start=dict(setup_of(setup.deal(seed))))

    def _begin(self, saved: SavedGomoku) -> GomokuFlow:
        flow = GomokuFlow(saved, self.players, time.monotonic)
        self.advice = flow.advice
        return flow

    def _open_cells(self, view: View) -> list[int]:
        return np.flatnonzero(legal_mask(self.flow.state)).tolist() if self.flow.is_persons_turn else []

    def buttons(self, page: Page, view: View) -> list[Element]:
        resign = page.button("resign", self.flow.resign, enabled=self.flow.can_resign)
        return [] if self.flow.is_watching else [*self._helps(page), resign]

    def _status(self, page: Page) -> tuple[str, str]:
        heading, remark = super()._status(page)
        if self.flow.is_over and self.flow.conceded:
            remark = page.say(f"gomoku.endings.{'forfeit' if self.flow.fault else 'resignation'}", plies=self.count)
        return heading, remark
