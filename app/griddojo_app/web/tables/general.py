"""Another package's game, or one of ours that an agent plays alone."""

import functools
import time
from functools import partial

import numpy as np

from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.rendering.view import View
from griddojo_app.games.general import EnvSetup, GeneralFlow
from griddojo_app.games.saved import Saved
from griddojo_app.web import limits
from griddojo_app.web.boards import Entrant
from griddojo_app.web.frames import Drawing
from griddojo_app.web.page import Element, Page
from griddojo_app.web.tables.table import Table, progress_since


class GeneralTable(Table):
    """Any game. A click plays the action that the view marks on that cell, and any other action has a button."""

    flow: GeneralFlow

    def click(self, view: View, cell: int) -> None:
        self.flow.play(_actions_by_cell(view, self.flow.state)[cell])

    def drawing(self, view: View) -> Drawing:
        flow = self.flow
        seconds = min(view.beats(flow.state), 1.4) / self.game.render_fps
        if flow.moved_at and self.players and (progress := progress_since(flow.moved_at, seconds)) < 1:
            return [(view.draw, flow.state, flow.states[-2], progress)]
        return [(view.draw, flow.state), *self.advice_drawing(view, flow.state)]

    def _deal(self, seed: int) -> Saved:
        return Saved(setup=EnvSetup(task=self.board.task), seed=seed)

    def _begin(self, saved: Saved) -> GeneralFlow:
        task, is_alone = self.board.task, not self.game.two_sided and self.players
        with task.make() as env:
            most = min(env.max_steps, limits.ACTIONS) if is_alone else limits.ACTIONS
        adviser = (self.board.named or [Entrant("random")])[0].player(task, saved.seed)
        flow = GeneralFlow(saved, self.players, adviser, time.monotonic, most)
        self.advice = flow.advice
        return flow

    def _open_cells(self, view: View) -> list[int]:
        return list(_actions_by_cell(view, self.flow.state)) if self.flow.is_persons_turn else []

    def buttons(self, page: Page, view: View) -> list[Element]:
        flow = self.flow
        if len(self.players) == len(self.seats):
            return []
        buttons = self._helps(page)[: 1 + bool(self.board.named)]  # only a named agent's move is worth a hint
        if flow.is_persons_turn:
            clickable = set(_actions_by_cell(view, flow.state).values())
            for action in sorted(set(np.flatnonzero(legal_mask(flow.state)).tolist()) - clickable):
                name = view.action_names.get(action - self.game.cells) or self.game.format_moves([action])
                buttons.append(page.button(f"action{action}", partial(flow.play, action), name))
        return buttons


@functools.lru_cache(limits.VISITORS)
def _actions_by_cell(view: View, state: State) -> dict[int, int]:
    """Where there is an action for each column, the whole column plays it."""
    legal, cols = np.flatnonzero(legal_mask(state)).tolist(), view.cols
    found = {cell: action for action in legal if (cell := view.cell_of(state, action)) is not None}
    if state.game.num_actions == cols and all(cell % cols == action for cell, action in found.items()):
        return {cell: cell % cols for cell in range(state.game.cells) if cell % cols in found.values()}
    return found
