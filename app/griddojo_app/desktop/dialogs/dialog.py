"""What all dialogs share."""

from abc import abstractmethod

import pygame

from griddojo_app.desktop.app import Scene
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets

_TRIM = 104  # a dialog's title and margins


class Dialog(Scene):
    """A card with a title. Escape closes it."""

    width = 640
    label_width = 104  # of a form
    tallest = 0  # a dialog whose height changes keeps its top where it is at this height

    @abstractmethod
    def _height(self, canvas: Canvas) -> float:
        """Of what lies below the title."""

    @abstractmethod
    def _draw_body(self, canvas: Canvas, widgets: Widgets, body: Area) -> None: ...

    def draw(self, canvas: Canvas, widgets: Widgets) -> None:
        canvas.card(card := self._card(canvas))
        body = card.inset(28, 24)
        header = body.take_top(ROW, 16)
        close = header.take_right(ROW, 8).move(8, 0)
        widgets.button("close", close, self.dismiss, icon="close", style="quiet", key=pygame.K_ESCAPE)
        canvas.text(self.title, header, 23, bold=True)
        self._draw_body(canvas, widgets, body)

    def dismiss(self) -> None:
        self.app.close_dialog()

    def _card(self, canvas: Canvas) -> Area:
        height = self._height(canvas) + _TRIM
        return canvas.whole().centred(self.width, max(height, self.tallest + _TRIM)).take_top(height)

    def _row(self, canvas: Canvas, body: Area, label: str, gap: float = 10) -> Area:
        """Take a labelled row of a form, and return the room for its widgets."""
        row = body.take_top(ROW, gap)
        canvas.text(self.say(label), row.take_left(self.label_width, 8), 15, canvas.palette.muted)
        return row

    def _note(self, canvas: Canvas, body: Area, text: str) -> None:
        """Take a line of explanation under a form's row."""
        line = body.take_top(20, 12)
        line.take_left(self.label_width + 10)
        canvas.text(text, line, 13, canvas.palette.muted)
