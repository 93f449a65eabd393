"""What the dialogs for a new game share."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, TypeVar

import pygame

from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets
from griddojo_app.games.saved import Setup

S = TypeVar("S", bound=Setup)

FOOTER_HEIGHT = 60


class SetupDialog(Dialog, Generic[S]):
    """What each game's dialog for a new game builds on."""

    game: ClassVar[str]

    def __init__(self, app: App, setup: S) -> None:
        super().__init__(app)
        self.setup = setup
        self._replaces_game: bool | None = None

    @property
    def title(self) -> str:
        return self.say("setup.title", game=self.say(f"{self.game}.name"))

    @property
    def is_complete(self) -> bool:
        return True

    def change(self, **changes: Any) -> None:
        self.setup = self.setup.model_copy(update=changes)

    def start(self) -> None:
        self.app.go.start(self.game, self.setup)

    @abstractmethod
    def _draw_form(self, canvas: Canvas, widgets: Widgets, body: Area) -> None: ...

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        if self._replaces_game is None:
            self._replaces_game = self.game in self.app.records.saved_games()
        footer, words = body.take_bottom(44, FOOTER_HEIGHT - 44), self.say("start")
        area = footer.take_right(170, 12)
        widgets.button(
            "start", area, self.start, words, "play", style="primary", key=pygame.K_RETURN, enabled=self.is_complete
        )
        if self._replaces_game:
            canvas.text(self.say("setup.replaces"), footer, 13, canvas.palette.muted)
        self._draw_form(canvas, widgets, body)

    def _choice(self, widgets: Widgets, area: Area, field: str, options: Mapping[Any, str]) -> None:
        widgets.choice(field, area, options, getattr(self.setup, field), lambda value: self.change(**{field: value}))
