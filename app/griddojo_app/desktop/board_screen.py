"""The layout that games and replays share: a board, and a panel beside it."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pygame

from griddojo.core.game import Game
from griddojo.rendering.shapes import Point
from griddojo.rendering.themes import DEFAULT_THEME
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App, Scene
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.dialogs.help import HelpDialog
from griddojo_app.desktop.dialogs.leaderboard import LeaderboardDialog
from griddojo_app.desktop.dialogs.saving import SaveDialog
from griddojo_app.desktop.dialogs.settings import SettingsDialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Action, Widgets
from griddojo_app.games.saved import Setup
from griddojo_app.games.study.study import Study

_PANEL_HEIGHT, _MARGIN = 648, 16
_WHOLE_GAME = 10**9  # moves


class BoardScreen(Scene):
    """It may be made on any thread, since that loads kernels and agents."""

    panel_width = 304
    has_tools = True
    help_page = ""  # if it is not its game's
    study: Study | None = None  # that it shows or reviews

    def __init__(self, app: App, game: Game) -> None:
        super().__init__(app)
        self.game = game
        game.view(DEFAULT_THEME).warm_up()
        self.board_rect = pygame.Rect()  # in pixels, as last drawn
        self.view: Any = None
        self._look: tuple[str, str] | None = None  # the theme and the first row of the view

    @property
    def title(self) -> str:
        return self.say(f"{self.game.name}.name")

    @property
    @abstractmethod
    def subtitle(self) -> str: ...

    @property
    def setup(self) -> Setup | None:
        """The choices of the game that it shows, if that was played in this window."""
        return None

    @property
    def shown_game(self) -> Any:
        """The game, with its rows numbered as the settings say."""
        rows_from: Any = {"rows_from": self.app.settings.current.rows_from}
        return dataclasses.replace(self.game, **rows_from) if "rows_from" in self.game.cosmetic_options else self.game

    @abstractmethod
    def replay(self) -> Replay: ...

    def cell_at(self, pixel: Point | None) -> int | None:
        if pixel is None or not self.board_rect.collidepoint(pixel):
            return None
        return self.view.cell_at(self.board_rect.size, (pixel[0] - self.board_rect.x, pixel[1] - self.board_rect.y))

    def panel_on(self, canvas: Canvas) -> Area:
        column = canvas.whole().inset(_MARGIN / 2).take_right(self.panel_width + _MARGIN)
        return column.centred(self.panel_width, _PANEL_HEIGHT)

    def take_file(self, path: Path) -> None:
        self.app.go.take_dropped(path)

    def draw(self, canvas: Canvas, widgets: Widgets) -> None:
        settings = self.app.settings.current
        if self.view is None or (canvas.theme, settings.rows_from) != self._look:
            self.view, self._look = self._make_view(canvas.theme), (canvas.theme, settings.rows_from)
        self.view.tile_numbers = settings.tile_numbers
        stage = canvas.whole().inset(_MARGIN / 2)
        stage.take_right(self.panel_width + _MARGIN)
        panel = self.panel_on(canvas)
        self._draw_stage(canvas, widgets, stage)
        canvas.card(panel)
        body = panel.inset(18)
        header = body.take_top(46, 14)
        home = header.take_left(44, 12).centred(44, 44)
        icon = "previous" if self.app.has_way_back else "home"
        widgets.button("menu", home, self._leave, icon=icon, key=pygame.K_ESCAPE)
        canvas.text(self.title, header.take_top(27), 21, bold=True)
        canvas.fitted(self.subtitle, header, 13, canvas.palette.muted)
        if self.has_tools:
            self._draw_tools(widgets, body.take_bottom(36, 8))
        self._draw_panel(canvas, widgets, body)

    @abstractmethod
    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None: ...

    @abstractmethod
    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None: ...

    def _make_view(self, theme: str) -> Any:
        return self.shown_game.view(theme)

    def _leave(self) -> None:
        self.app.back()

    def _save_dialog(self) -> SaveDialog:
        return SaveDialog(self.app, self.replay(), self.setup, study=self.study)

    def _leaderboard(self) -> LeaderboardDialog:
        return LeaderboardDialog(self.app, self.game.name)

    def _board_surface(self, canvas: Canvas, area: Area) -> pygame.Surface:
        """The part of the window for the view to draw on, which from now on takes the clicks."""
        surface = canvas.part(area)
        self.board_rect = surface.get_rect(topleft=surface.get_offset())
        return surface

    def _draw_tools(self, widgets: Widgets, row: Area) -> None:
        app = self.app
        tools = (
            ("leaderboard", self._leaderboard, pygame.K_l),
            ("save", self._save_dialog, pygame.K_v),
            ("help", lambda: HelpDialog(app, self.help_page or self.game.name), pygame.K_F1),
            ("settings", lambda: SettingsDialog(app), pygame.K_F10),
        )
        for (name, make, key), area in zip(tools, row.columns(len(tools)), strict=True):
            show = partial(self._open, make)
            widgets.button(name, area, show, icon=name, style="quiet", key=key, tip=self.say(f"{name}.title"))

    def _open(self, make: Callable[[], Dialog]) -> None:
        self.app.open(make())

    def _button(self, widgets: Widgets, name: str, area: Area, action: Action, key: int | None, **more: Any) -> None:
        """One whose words and icon go by its name."""
        widgets.button(name, area, action, **{"text": self.say(name), "icon": name, "key": key, **more})

    def _draw_numbers_button(self, widgets: Widgets, area: Area, setting: str) -> None:
        is_on = getattr(self.app.settings.current, setting)
        switch = partial(self.app.settings.change, **{setting: not is_on})
        self._button(widgets, "numbers", area, switch, pygame.K_m, selected=is_on)

    def _draw_stepper(self, widgets: Widgets, body: Area, step: Callable[[int], None], ply: int, plies: int) -> Area:
        """Take a row of buttons that go through a record. Returns the room in their middle."""
        areas = body.take_bottom(ROW, 8).columns(5, 6)
        steps = (
            ("first", -_WHOLE_GAME, pygame.K_HOME),
            ("previous", -1, pygame.K_LEFT),
            ("next", 1, pygame.K_RIGHT),
            ("last", _WHOLE_GAME, pygame.K_END),
        )
        for (name, by, key), area in zip(steps, areas[:2] + areas[3:], strict=True):
            enabled, tip = ply > 0 if by < 0 else ply < plies, self.say(f"step.{name}")
            widgets.button(name, area, partial(step, by), icon=name, key=key, enabled=enabled, tip=tip)
        return areas[2]
