"""Plays a replay, or steps through it."""

from typing import TYPE_CHECKING

import pygame

from griddojo import InputError
from griddojo_agents.replays import Replay
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets

if TYPE_CHECKING:
    from griddojo_app.desktop.app import App

MAX_ACTIONS = 100_000
_SPEEDS = (0.5, 1, 2, 4)


class ReplayScreen(BoardScreen):
    """Shows a replay of the puzzle or of Lianliankan. Gomoku's open on its own screen, to be played on."""

    def __init__(self, app: "App", replay: Replay, name: str) -> None:
        if len(replay.actions) > MAX_ACTIONS:
            raise InputError(f"{name} has more than {MAX_ACTIONS:,} moves. Make a video of it with `griddojo record`.")
        super().__init__(app, replay.game)
        self._replay, self._name, self._states = replay, name, list(replay.states())
        self.ply, self.is_playing, self._speed = 0, False, 1.0
        self._moved_at: float | None = None

    @property
    def subtitle(self) -> str:
        return self._name

    def replay(self) -> Replay:
        return self._replay

    def step(self, plies: int) -> None:
        self.is_playing = False
        self._advance(plies)

    def toggle_playing(self) -> None:
        if self.ply == len(self._states) - 1:
            self.step(-self.ply)
        self.is_playing = not self.is_playing

    def poll(self) -> None:
        if self.is_playing and (self._moved_at is None or self.app.now() - self._moved_at >= self._move_seconds()):
            self._advance(1)

    def _advance(self, plies: int) -> None:
        self.ply = min(max(self.ply + plies, 0), len(self._states) - 1)
        self.is_playing &= self.ply < len(self._states) - 1
        self._moved_at = self.app.now() if plies == 1 and self.ply else None

    def _move_seconds(self) -> float:
        return self.view.beats(self._states[self.ply]) / self.game.render_fps / self._speed

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        before = self._states[self.ply - 1] if self.ply else None
        progress = canvas.progress(self._moved_at, self._move_seconds())
        self.view.draw(self._board_surface(canvas, stage), self._states[self.ply], before, progress)

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        plies = len(self._states) - 1
        canvas.figures(body.take_top(96, 8), {self.say("replay.move"): f"{self.ply} / {plies}"}, 34)
        if players := " \N{EN DASH} ".join(self._replay.players):
            canvas.figures(body.take_top(72, 8), {self.say("replay.player"): players}, 17)
        middle, icon = (
            self._draw_stepper(widgets, body, self.step, self.ply, plies),
            "pause" if self.is_playing else "play",
        )
        widgets.button("play", middle, self.toggle_playing, icon=icon, style="primary", key=pygame.K_SPACE)
        speeds = {speed: f"{speed}\N{MULTIPLICATION SIGN}" for speed in _SPEEDS}
        widgets.slider(
            "ply", body.take_bottom(22, 14).move(0, -4), self.ply, plies, lambda ply: self.step(ply - self.ply)
        )
        widgets.choice("speed", body.take_bottom(36), speeds, self._speed, lambda speed: setattr(self, "_speed", speed))
