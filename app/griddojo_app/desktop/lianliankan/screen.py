"""Lianliankan in the window."""

import functools
import math

import numpy as np
import pygame

from griddojo.lianliankan.view import LINK_SHARE, LianliankanView
from griddojo.puzzle.pictures import BUILT_IN, load_picture
from griddojo.rendering.paint import Size, ease, from_pixels, mix, sprite
from griddojo.rendering.shapes import box
from griddojo_app.desktop.app import App
from griddojo_app.desktop.game_screen import GameScreen
from griddojo_app.desktop.lianliankan.dialog import LianliankanDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games.lianliankan.detours import MAX_TURNS
from griddojo_app.games.lianliankan.flow import MAX_COMBO, RESHUFFLE_SECONDS, LianliankanFlow, SavedLianliankan
from griddojo_app.games.lianliankan.setup import LEVELS, LianliankanSetup
from griddojo_app.games.saved import Setup
from griddojo_app.looks.palette import GOLD, WHITE
from griddojo_app.texts import clock_text

LINK_SECONDS = 0.2
REMOVAL_SECONDS = LINK_SECONDS / LINK_SHARE  # the link, and then the fall
_LARGEST_TILE = 84
_HURRY_SECONDS, _TICKING_SECONDS = 30, 10


@functools.cache
def _scenery() -> pygame.Surface:
    return from_pixels(load_picture(BUILT_IN, (800, 520)))


@functools.lru_cache(maxsize=1)
def _pause_picture(size: Size) -> pygame.Surface:
    """Cropped to fill this size, with round corners."""
    whole = _scenery().get_rect()
    picture = sprite(size, box(0, 0, *size, 16), WHITE)
    part = _scenery().subsurface(pygame.Rect((0, 0), size).fit(whole).clip(whole))
    picture.blit(pygame.transform.smoothscale(part, size), special_flags=pygame.BLEND_RGB_MIN)
    return picture


class LianliankanScreen(GameScreen[LianliankanFlow]):
    """Draws a game of Lianliankan."""

    setup_dialog = LianliankanDialog
    view: LianliankanView

    def __init__(self, app: App, saved: SavedLianliankan, *, is_stored: bool = False) -> None:
        super().__init__(app, saved, is_stored=is_stored)
        self._turned_at: float | None = None  # when the tiles were last turned face up
        self._hinted_at: float | None = None
        self._ticked = math.inf
        self._record: int | None = None  # the best score so far, once it has been read
        _scenery()  # so that a pause need not wait for it

    def poll(self) -> None:
        super().poll()
        if self.flow.is_live and self.flow.seconds_left <= min(_TICKING_SECONDS, self._ticked - 1):
            self._ticked = math.ceil(self.flow.seconds_left)
            self.app.speaker.play("tick")

    def _make_flow(self, saved: SavedLianliankan, app: App) -> LianliankanFlow:
        return LianliankanFlow(saved, app.now)

    def _click(self, cell: int | None) -> None:
        """While a link shows, the tiles are drawn where they were, and a click is for the tile that is seen."""
        flow, removal = self.flow, self.flow.removal
        if cell is not None and removal and self.app.now() - removal.at < (LINK_SECONDS + REMOVAL_SECONDS) / 2:
            cell = self.view.landing(removal.before, flow.state, cell)
        flow.click(cell)

    def _hint(self) -> None:
        self.flow.hint()
        self._hinted_at = self.app.now()

    def _reshuffle(self) -> None:
        self.flow.reshuffle()
        self._turned_at = self.app.now()

    def _finish(self) -> None:
        if self.flow.setup.mode == "levels" and self.flow.is_cleared:
            self.app.records.pass_level(self.flow.setup.level, self.flow.stars)
        super()._finish()

    def _next_game(self) -> tuple[str, Setup]:
        setup = self.flow.setup
        if setup.mode == "levels" and self.flow.is_cleared and setup.level < len(LEVELS):
            return self.say("next_level"), LianliankanSetup(mode="levels", level=setup.level + 1)
        return super()._next_game()

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        flow, view = self.flow, self.view
        across, down = view.cols + 2 * view.margin, view.rows + 2 * view.margin
        unit = min(stage.width / across, (stage.height - 110) / down, _LARGEST_TILE)
        table = stage.centred(unit * across, unit * down).move(0, 2)
        board = self._board_surface(canvas, table)
        self._draw_time_bar(canvas, Area(table.left + 12, table.top - 38, table.width - 24, 32))
        if flow.is_paused:
            self._turned_at = canvas.now
            if flow.has_begun:
                board.blit(_pause_picture(board.get_size()))
                if not self.app.dialogs:
                    words, area = self.say("continue_space"), Area(table.centerx - 115, table.bottom + 8, 230, 42)
                    widgets.button("resume", area, flow.resume, words, "play", style="primary", key=pygame.K_SPACE)
            else:
                view.draw_hidden(board)
                self._draw_pause_card(canvas, widgets, table, self.subtitle, "\n".join(flow.setup.rules(self.say)))
            return
        self._draw_tiles(canvas, board)
        below = (table.centerx, table.bottom + 22)
        if flow.is_cleared:
            self._draw_stars(canvas, table)
        elif flow.is_over:
            canvas.box(table, canvas.palette.background, 0, 0.55)
            canvas.banner(self._verdict(), table.center, 26)
        elif detour := flow.detour:
            words = self.say(f"lianliankan.detours.{detour.reason}", turns=len(detour.path) - 2, most=MAX_TURNS)
            canvas.banner(words, below, 15)
        elif flow.is_stuck:
            canvas.banner(self.say("lianliankan.stuck"), below, 15)
        elif flow.stage.gravity != "none":
            line = Area(below, (0, 0)).centred(table.width, 20)
            text = self.say(f"lianliankan.gravity.{flow.stage.gravity}")
            canvas.text(text, line, 14, canvas.palette.muted, align="centre")
        self._draw_gain(canvas)

    def _draw_tiles(self, canvas: Canvas, board: pygame.Surface) -> None:
        flow, view, removal = self.flow, self.view, self.flow.removal
        progress = canvas.progress(removal.at if removal else None, REMOVAL_SECONDS)
        lit = () if flow.selected is None else (flow.selected,)
        view.draw_in_play(board, flow.state, removal.before if removal else None, progress, lit)
        if (turned := canvas.progress(self._turned_at, 0.3)) < 1:
            view.draw_backs(board, np.flatnonzero(flow.state.board).tolist(), 1 - ease(turned))
        if progress < 1 and flow.stage.gravity != "none":
            return
        pointed = self.cell_at(canvas.pointer)
        if flow.is_live and pointed is not None and flow.state.board.flat[pointed]:
            view.draw_outline(board, pointed, view.theme.highlight)
        if flow.detour:
            if flow.detour.path:
                view.draw_detour(board, flow.detour.path, MAX_TURNS)
            for cell in flow.detour.cells:
                view.draw_outline(board, cell, view.theme.accent)
        for cell in flow.hinted:
            blink = math.cos(6 * math.pi * canvas.progress(self._hinted_at, 1.5))
            view.draw_outline(board, cell, view.theme.accent, 0.65 + 0.35 * blink)

    def _draw_gain(self, canvas: Canvas) -> None:
        """The points for the last pair float up from it."""
        removal = self.flow.removal
        if removal and (progress := canvas.progress(removal.at, 0.8)) < 1:
            x, y = self.view.layout(self.board_rect.size).centre(*divmod(removal.cell, self.view.cols))
            spot = Area((self.board_rect.x + x) / canvas.scale, (self.board_rect.y + y) / canvas.scale, 0, 0)
            area, opacity = spot.centred(46, 24).move(0, -22 - 22 * progress), min(1, 3 * (1 - progress))
            canvas.box(area, canvas.palette.alert, 12, opacity)
            canvas.text(f"+{removal.points}", area, 15, WHITE, bold=True, align="centre", opacity=opacity)

    def _draw_stars(self, canvas: Canvas, table: Area) -> None:
        theme, shown = self.view.theme, int(4 * canvas.progress(self.ended_at, 1.4))
        if shown:
            middle = table.centred(table.width, 150)
            canvas.box(middle.centred(360, 200), theme.tray)
            canvas.stars(middle.take_top(90, 10).center, 84, min(shown, self.flow.stars), mix(theme.tray, WHITE, 0.16))
            canvas.text(self._verdict(), middle, 32, WHITE, bold=True, align="centre")

    def _draw_time_bar(self, canvas: Canvas, row: Area) -> None:
        """Without a clock it shows how much of the board is left."""
        flow, palette = self.flow, canvas.palette
        colour = (
            palette.alert
            if flow.seconds_left <= _HURRY_SECONDS / 2
            else GOLD
            if flow.seconds_left <= _HURRY_SECONDS
            else palette.primary
        )
        if flow.stage.seconds is None:
            share = 1 - 2 * flow.pairs_left / self.game.cells
            icon, text = "star", f"{share:.0%}"
        else:
            share = flow.seconds_left / flow.stage.seconds
            icon, text = "clock", clock_text(math.ceil(flow.seconds_left))
        canvas.icon(icon, row.take_left(22, 10).center, 20, colour)
        canvas.text(text, row.take_right(52, 6), 19, bold=True, align="right")
        bar = row.centred(row.width, 12)
        canvas.box(bar, mix(palette.background, palette.text, 0.12), 6)
        canvas.box(bar.take_left(bar.width * share), colour, 6)

    def _draw_controls(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        flow, say = self.flow, self.say
        canvas.figures(body.take_top(104, 8), {say("lianliankan.score"): f"{flow.points:,}"}, 44)
        figures = {say("lianliankan.pairs_left"): str(flow.pairs_left), say("lianliankan.best"): f"{self._best():,}"}
        canvas.figures(body.take_top(76, 8), figures)
        if flow.is_over:
            review, again = body.take_top(ROW, 8).columns(2)
            self._draw_review_button(widgets, review)
            self._draw_same_board_button(widgets, again)
            if flow.can_undo:
                self._button(widgets, "undo", body.take_top(ROW, 8), flow.undo, pygame.K_u)
            text = say(
                "lianliankan.bonus" if flow.is_cleared else "lianliankan.remaining",
                bonus=flow.bonus,
                pairs=flow.pairs_left,
            )
            self._draw_result(canvas, widgets, body, self._verdict(), text)
            return
        self._draw_combo(canvas, body.take_top(76, 8))
        self._draw_pause_button(widgets, body.take_bottom(ROW + 6, 8))
        cost = "lianliankan.shuffle" if flow.stage.seconds is None else "lianliankan.shuffle_cost"
        words = say(cost, left=flow.shuffles_left, seconds=RESHUFFLE_SECONDS)
        area, usable = body.take_bottom(ROW + 6, 8), flow.can_reshuffle
        widgets.button(
            "shuffle", area, self._reshuffle, words, "shuffle", key=pygame.K_s, enabled=usable, selected=flow.is_stuck
        )
        words, area = say("lianliankan.hint", left=flow.hints_left), body.take_bottom(ROW + 6, 8)
        if flow.setup.mode == "casual":
            area, undo = area.columns(2)
            self._button(widgets, "undo", undo, flow.undo, pygame.K_u, enabled=flow.can_undo)
        widgets.button("hint", area, self._hint, words, "hint", key=pygame.K_h, enabled=flow.can_hint)

    def _best(self) -> int:
        if self._record is None:
            level = str(self.flow.setup.level) if self.flow.setup.mode == "levels" else ""
            scores = (entry.score for entry in self.app.records.leaderboard(self.flow.board))
            self._record = max((score.points for score in scores if score.detail == level), default=0)
        return max(self._record, self.flow.points)

    def _draw_combo(self, canvas: Canvas, area: Area) -> None:
        flow, palette = self.flow, canvas.palette
        combo = flow.combo
        canvas.box(area, palette.well, 12)
        body = area.inset(16, 14)
        line = body.take_top(26, 10)
        canvas.text(self.say("lianliankan.combo"), line, 14, palette.muted)
        factor = f"\N{MULTIPLICATION SIGN}{min(max(combo, 1), MAX_COMBO)}"
        canvas.text(factor, line, 22, palette.alert if combo > 1 else palette.faint, bold=True, align="right")
        bar = body.take_top(8)
        canvas.box(bar, mix(palette.well, palette.text, 0.1), 4)
        if combo:
            canvas.is_moving |= flow.is_live
            canvas.box(bar.take_left(bar.width * flow.combo_share), palette.alert if combo > 1 else GOLD, 4)

    def _verdict(self) -> str:
        flow = self.flow
        return self.say(
            f"lianliankan.{'cleared' if flow.is_cleared else 'late' if flow.is_out_of_time else 'dead_end'}"
        )
