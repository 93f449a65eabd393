"""Dialogs that say one thing: a notice, a question, or that work is under way."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import pygame

from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.dialog import Dialog
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets

_TALLEST_TEXT = 440
_PATIENCE_SECONDS = 2


class Notice(Dialog):
    """`title` is a key of the texts."""

    width = 580
    is_notice = True

    def __init__(self, app: App, title: str, text: str) -> None:
        super().__init__(app)
        self._title, self.text = title, text

    @property
    def title(self) -> str:
        return self.say(self._title)

    def _height(self, canvas: Canvas) -> float:
        return min(_TALLEST_TEXT, canvas.height_of(self.text, self.width - 56)) + ROW + 20

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        self._draw_buttons(widgets, body.take_bottom(ROW, 20))
        canvas.paragraph(self.text, body)

    def _draw_buttons(self, widgets: Widgets, row: Area) -> None:
        widgets.button("ok", row.take_right(130), self.dismiss, self.say("ok"), style="primary", key=pygame.K_RETURN)


class Question(Notice):
    """No key agrees to it, so that nobody does so by accident. Any other end of it calls `otherwise`."""

    def __init__(
        self,
        app: App,
        title: str,
        text: str,
        yes: str,
        then: Callable[[], object],
        otherwise: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(app, title, text)
        self._yes, self._then, self._otherwise, self._is_agreed = yes, then, otherwise, False

    def close(self) -> None:
        if not self._is_agreed:
            self._otherwise()

    def _agree(self) -> None:
        self._is_agreed = True
        self.dismiss()
        self._then()

    def _draw_buttons(self, widgets: Widgets, row: Area) -> None:
        widgets.button("yes", row.take_right(130, 8), self._agree, self.say(self._yes), style="primary")
        widgets.button("no", row.take_right(130), self.dismiss, self.say("cancel"))


class Waiting(Dialog):
    """Calls `finish` when the job is done, or `abandon` if it is closed before."""

    width = 460

    def __init__(
        self, app: App, title: str, job: Future[Any], finish: Callable[[], None], abandon: Callable[[], None]
    ) -> None:
        super().__init__(app)
        self._title, self._job, self._finish, self._abandon = title, job, finish, abandon
        self._since, self._is_finished = app.now(), False

    @property
    def title(self) -> str:
        return self.say(f"{self._title}.title")

    def poll(self) -> None:
        if self._job.done():
            self._is_finished = True
            self.dismiss()
            self._finish()

    def close(self) -> None:
        if not self._is_finished:
            self._abandon()

    def _height(self, canvas: Canvas) -> float:
        return 100

    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        if canvas.now - self._since > _PATIENCE_SECONDS:
            note = self.say(f"{self._title}.note")
            canvas.paragraph(note, body.take_bottom(42), 14, canvas.palette.muted, align="centre")
        canvas.spinner((body.centerx, body.top + 28), 13)
