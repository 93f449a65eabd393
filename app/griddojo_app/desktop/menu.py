"""The main menu."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from griddojo.rendering.paint import Size, blit, ease
from griddojo_app.desktop.app import App, Scene
from griddojo_app.desktop.dialogs.files import REPLAY_SUFFIXES, FileDialog
from griddojo_app.desktop.dialogs.help import HelpDialog
from griddojo_app.desktop.dialogs.leaderboard import LeaderboardDialog
from griddojo_app.desktop.dialogs.settings import SettingsDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets
from griddojo_app.games import GAMES
from griddojo_app.texts import LANGUAGES


class Menu(Scene):
    """The first screen, with a card for each game."""

    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._in_progress: set[str] = set()
        self._covers: dict[str, tuple[tuple[str, Size], pygame.Surface]] = {}
        self._covers_due: float | None = None  # when they could first be drawn, if the menu had to wait for that

    def wake(self) -> None:
        self._in_progress = set(self.app.records.saved_games())

    def take_file(self, path: Path) -> None:
        self.app.go.take_dropped(path)

    def draw(self, canvas: Canvas, widgets: Widgets) -> None:
        page = canvas.whole().centred(1024, 624)
        self._draw_corners(widgets, page.copy().take_top(ROW).move(0, 10))
        canvas.text("griddojo", page.take_top(60), 46, bold=True, align="centre")
        canvas.text(self.say("menu.motto"), page.take_top(28, 22), 17, canvas.palette.muted, align="centre")
        self._draw_footer(widgets, page.take_bottom(ROW, 26))
        for index, (game, card) in enumerate(zip(GAMES, page.columns(len(GAMES), 24), strict=True)):
            self._draw_card(canvas, widgets, card, game, pygame.K_1 + index)

    def _draw_card(self, canvas: Canvas, widgets: Widgets, card: Area, game: str, key: int) -> None:
        canvas.card(card)
        body = card.inset(20)
        self._draw_cover(canvas, body.take_top(250, 12), game)
        canvas.text(self.say(f"{game}.name"), body.take_top(34, 2), 23, bold=True, align="centre")
        buttons, choose = body.take_bottom(44), partial(self.app.go.choose, game)
        canvas.paragraph(self.say(f"{game}.summary"), body, 14, canvas.palette.muted, align="centre")
        if game in self._in_progress:
            (left, right), enter = buttons.columns(2), partial(self.app.go.enter, game)
            widgets.button(f"continue.{game}", left, enter, self.say("continue"), "play", style="primary", key=key)
            widgets.button(f"new.{game}", right, choose, self.say("new_game"))
        else:
            widgets.button(f"new.{game}", buttons, choose, self.say("menu.play"), "play", style="primary", key=key)

    def _draw_cover(self, canvas: Canvas, area: Area, game: str) -> None:
        """A small board, by the game's own view. The menu does not wait for the games to be imported."""
        rect = canvas.pixels(area)
        if not self.app.go.is_ready:
            self._covers_due = canvas.now
            canvas.box(area.centred(240, 240), canvas.palette.well, 14)
            canvas.spinner(area.center, 8)
            return
        if game not in self._covers or self._covers[game][0] != (canvas.theme, rect.size):
            from griddojo_app.desktop.figures import draw_cover

            self._covers[game] = (
                (canvas.theme, rect.size),
                draw_cover(game, canvas.theme, canvas.palette.card, rect.size),
            )
        blit(canvas.surface, self._covers[game][1], rect.topleft, ease(canvas.progress(self._covers_due, 0.45)))

    def _draw_corners(self, widgets: Widgets, row: Area) -> None:
        app, other = self.app, next(language for language in LANGUAGES if language != self.app.language)
        switch = partial(app.settings.change, language=other)
        widgets.button("language", row.take_left(130), switch, LANGUAGES[other], "language", style="quiet")
        widgets.button(
            "quit", row.take_right(110), app.quit, self.say("menu.quit"), "quit", style="quiet", key=pygame.K_q
        )

    def _draw_footer(self, widgets: Widgets, row: Area) -> None:
        app, say = self.app, self.say
        replays = partial(
            FileDialog,
            app,
            "files.replay",
            app.folder / "replays",
            REPLAY_SUFFIXES,
            app.go.open_file,
        )
        buttons: tuple[tuple[str, str, Callable[[], object], int], ...] = (
            ("history", say("history.title"), app.go.history, pygame.K_h),
            ("study", say("study_board.name"), app.go.study, pygame.K_s),
            ("leaderboard", say("leaderboard.title"), lambda: app.open(LeaderboardDialog(app)), pygame.K_l),
            ("folder", say("menu.replay"), lambda: app.open(replays()), pygame.K_o),
            ("help", say("help.title"), lambda: app.open(HelpDialog(app)), pygame.K_F1),
            ("settings", say("settings.title"), lambda: app.open(SettingsDialog(app)), pygame.K_F10),
        )
        for (icon, text, action, key), area in zip(buttons, row.columns(len(buttons)), strict=True):
            widgets.button(icon, area, action, text, icon, style="quiet", key=key)
