"""The player for a replay of any game."""

from functools import partial

import pygame

from griddojo_app.desktop.review.playback import Playback
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import ROW, Widgets

_SPEEDS = (0.5, 1, 2, 4)


class ReplayScreen(Playback):
    """Shows a replay's progress, with a slider and a choice of speeds."""

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        count = f"{self.stops[self.ply].moves} / {self.stops[-1].moves}"
        canvas.figures(body.take_top(96, 8), {self.say(f"replay.{self.game.move_name}"): count}, 34)
        if players := " \N{EN DASH} ".join(self._replay.players):
            canvas.figures(body.take_top(72, 8), {self.say("replay.player"): players}, 17)
        review = partial(self.app.go.review, self.replay, self._origin, self._name)
        self._button(widgets, "review", body.take_top(ROW + 6), review, pygame.K_r, enabled=len(self.stops) > 1)
        self._draw_player(widgets, body)
        speeds = {speed: f"{speed}\N{MULTIPLICATION SIGN}" for speed in _SPEEDS}
        track = body.take_bottom(22, 14).move(0, -4)
        widgets.slider("ply", track, self.ply, len(self.stops) - 1, lambda ply: self.step(ply - self.ply))
        widgets.choice("speed", body.take_bottom(36), speeds, self.speed, lambda speed: setattr(self, "speed", speed))
