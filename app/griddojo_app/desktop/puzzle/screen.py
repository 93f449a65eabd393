"""The sliding puzzle in the window."""

from functools import partial
from pathlib import Path

import pygame

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.puzzle.rules import DOWN, LEFT, RIGHT, UP
from griddojo.puzzle.view import PuzzleView
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.files import PICTURE_SUFFIXES
from griddojo_app.desktop.game_screen import RESULT_HEIGHT, GameScreen
from griddojo_app.desktop.puzzle.dialog import PuzzleDialog
from griddojo_app.desktop.puzzle.faces import face_of, view_on
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.puzzle.flow import PuzzleFlow
from griddojo_app.games.puzzle.setup import SavedPuzzle
from griddojo_app.games.saved import Setup
from griddojo_app.looks.palette import PALETTES
from griddojo_app.texts import clock_text

#: An arrow slides a tile its way, and so the blank the other way.
ARROWS = {pygame.K_UP: DOWN, pygame.K_DOWN: UP, pygame.K_LEFT: RIGHT, pygame.K_RIGHT: LEFT}
_SLIDE_SECONDS = 0.14


class PuzzleScreen(GameScreen[PuzzleFlow]):
    """Draws a sliding puzzle."""

    setup_dialog = PuzzleDialog
    view: PuzzleView

    def __init__(self, app: App, saved: SavedPuzzle, *, is_stored: bool = False) -> None:
        super().__init__(app, saved, is_stored=is_stored)
        self._preview: PuzzleView
        self._was_ranked = saved.is_ranked
        try:
            self._face = face_of(saved.setup.image)
        except InputError as error:
            self._face, self.flow.fault = None, error.message
            self.flow.setup = saved.setup.model_copy(update={"face": "numbers"})

    def poll(self) -> None:
        super().poll()
        if fault := self.flow.fault:
            self.flow.fault = ""
            self.app.tell("notice.failed", fault)

    def take_file(self, path: Path) -> None:
        """A picture goes onto the tiles, and the game goes on."""
        setup = self.flow.setup.model_copy(update={"face": "own", "picture": str(path.absolute())})

        def take(face: Array | None) -> None:
            self._face, self.flow.setup, self.view = face, setup, None  # type: ignore[assignment]

        if path.suffix.lower() in PICTURE_SUFFIXES:
            self.app.wait_for("waiting.picture", lambda: face_of(setup.image), take)
        else:
            super().take_file(path)

    def _make_flow(self, saved: SavedPuzzle, app: App) -> PuzzleFlow:
        return PuzzleFlow(saved, app.now)

    def _make_view(self, theme: str) -> PuzzleView:
        size = self.flow.setup.size
        self._preview = view_on(PALETTES[theme].card, size, theme, self._face)
        return PuzzleView(size, size, theme, self._face)

    def _click(self, cell: int | None) -> None:
        self.flow.click(cell)

    def _next_game(self) -> tuple[str, Setup]:
        return self.say("again" if self.flow.is_over else "puzzle.scramble_again"), self.flow.setup

    def _finish(self) -> None:
        self._was_ranked = self.flow.is_ranked
        super()._finish()

    def _verdict(self) -> tuple[str, str]:
        flow, say = self.flow, self.say
        key = "puzzle.result" if flow.optimal is None else "puzzle.result_optimal"
        lines = [say(key, moves=len(flow.actions), optimal=flow.optimal)]
        if flow.was_solved_for_them or flow.setup.scramble or not self._was_ranked:
            why = "solved" if flow.was_solved_for_them else "scramble" if self._was_ranked else "practice"
            lines.append(say(f"puzzle.unranked.{why}"))
        is_perfect = len(flow.actions) == flow.optimal and self._was_ranked and not flow.helps
        return say("puzzle.perfect" if is_perfect else "puzzle.solved"), "\n".join(lines)

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        flow, view, slide = self.flow, self.view, self.flow.slide
        board = self._board_surface(canvas, stage.inset(8))
        if flow.is_paused:
            view.draw_goal(board)
            canvas.box(stage, canvas.palette.background, 0, 0.5)
            self._draw_pause_card(canvas, widgets, stage, self.say("puzzle.ready"), self.say("puzzle.how"))
            return
        progress = canvas.progress(slide.at if slide else None, _SLIDE_SECONDS)
        view.draw(board, flow.state, slide.before if slide else None, progress)
        canvas.is_moving |= flow.is_solving
        for cell in flow.sliding(self.cell_at(canvas.pointer)) if progress == 1 else ():
            view.draw_outline(board, cell)
        if progress == 1 and (hinted := flow.hinted) is not None:
            view.draw_hint(board, hinted, int(flow.state.position.blank[0]))
        for key, move in ARROWS.items():
            widgets.shortcut(key, partial(flow.move, move))

    def _draw_controls(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        flow, say = self.flow, self.say
        figures = {say("puzzle.moves"): str(len(flow.actions)), say("time"): clock_text(flow.clock.seconds)}
        canvas.figures(body.take_top(80, 10), figures, 28)
        controls = body.take_bottom(RESULT_HEIGHT, 10)
        same_board, other = body.take_bottom(ROW, 8).columns(2)[:: -1 if flow.is_over else 1]
        self._draw_same_board_button(widgets, same_board)
        self._preview.tile_numbers = self.view.tile_numbers
        self._preview.draw_goal(canvas.part(body))
        if flow.is_over:
            self._draw_review_button(widgets, other)
            self._draw_result(canvas, widgets, controls, *self._verdict())
            return
        if self._face is None:
            self._button(widgets, "numbers", other, lambda: None, None, enabled=False)
        else:
            self._draw_numbers_button(widgets, other, "tile_numbers")
        (undo, rewind), (hint, solve) = (controls.take_top(ROW, 8).columns(2) for _ in range(2))
        self._button(widgets, "undo", undo, flow.undo, pygame.K_u, enabled=flow.can_undo)
        widgets.button(
            "rewind", rewind, flow.rewind, say("puzzle.rewind"), "first", key=pygame.K_HOME, enabled=flow.can_undo
        )
        self._button(widgets, "hint", hint, flow.hint, pygame.K_h, enabled=flow.can_hint)
        words, icon = (say("puzzle.stop"), "stop") if flow.is_solving else (say("puzzle.solve"), "solve")
        widgets.button(
            "solve",
            solve,
            flow.toggle_solving,
            words,
            icon,
            key=pygame.K_a,
            enabled=flow.is_live,
            selected=flow.is_solving,
        )
        self._draw_pause_button(widgets, controls)
        if flow.is_thinking and flow.is_live:
            pill = body.centred(84, 40)
            canvas.box(pill, canvas.palette.card, 20)
            canvas.spinner(pill.center, 9)
