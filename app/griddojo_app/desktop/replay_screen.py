"""Plays a replay of any game, or steps through it."""

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pygame

from griddojo import InputError
from griddojo.core.state import State
from griddojo_agents.replays import Replay
from griddojo_app.desktop import games
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.saved import Saved, Setup
from griddojo_app.desktop.scene import ROW
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets

if TYPE_CHECKING:
    from griddojo_app.desktop.app import App

MAX_ACTIONS = 100_000
_SPEEDS = (0.5, 1, 2, 4)


class Stop(NamedTuple):
    """A position at which stepping stops: the start, and that after each whole move or reshuffle."""

    state: State
    before: State | None  # its last action
    actions: int  # how many lead to it, passes included
    moves: int  # and how many whole moves


def stops_of(replay: Replay) -> list[Stop]:
    positions = replay.positions()
    stops = [Stop(before := next(positions), None, 0, 0)]
    for count, state in enumerate(positions, 1):
        is_move = replay.game.completed_move(state.position)
        if is_move or state.position.board.tobytes() != before.position.board.tobytes():
            stops.append(Stop(state, before, count, stops[-1].moves + is_move))
        before = state
    return stops


class ReplayScreen(BoardScreen):
    """`origin` is the game of this window that the replay is of, if it is of one. `ply` is the place in `stops`."""

    def __init__(self, app: "App", replay: Replay, name: str, origin: Saved | None = None) -> None:
        if len(replay.actions) > MAX_ACTIONS:
            raise InputError(f"{name} has more than {MAX_ACTIONS:,} moves. Make a video of it with `griddojo record`.")
        super().__init__(app, replay.game)
        self._replay, self._name, self._origin, self.stops = replay, name, origin, stops_of(replay)
        self._own_views = origin and origin.setup.own_views()
        self.ply, self.is_playing, self.speed = 0, False, 1.0
        self._moved_at: float | None = None

    @property
    def subtitle(self) -> str:
        return self._origin.title(self.say) if self._origin else self._name

    @property
    def setup(self) -> Setup | None:
        return self._origin.setup if self._origin else None

    def replay(self) -> Replay:
        return self._replay

    def step(self, plies: int) -> None:
        self.is_playing = False
        self._advance(plies)

    def toggle_playing(self) -> None:
        if self.ply == len(self.stops) - 1:
            self.step(-self.ply)
        self.is_playing = not self.is_playing

    def poll(self) -> None:
        if self.is_playing and (self._moved_at is None or self.app.now() - self._moved_at >= self._move_seconds()):
            self._advance(1)

    def _advance(self, plies: int) -> None:
        self.ply = min(max(self.ply + plies, 0), len(self.stops) - 1)
        self.is_playing &= self.ply < len(self.stops) - 1
        self._moved_at = self.app.now() if plies == 1 and self.ply else None

    def _move_seconds(self) -> float:
        return self.view.beats(self.stops[self.ply].state) / self.game.render_fps / self.speed

    def _make_view(self, theme: str) -> Any:
        return self._own_views(theme) if self._own_views else super()._make_view(theme)

    def _draw_stage(self, canvas: Canvas, widgets: Widgets, stage: Area) -> None:
        stop, board = self.stops[self.ply], self._board_surface(canvas, stage)
        progress = canvas.progress(self._moved_at, self._move_seconds())
        self.view.draw(board, stop.state, stop.before, progress)
        if self.app.settings.current.move_numbers:
            self.view.draw_numbers(board, stop.state, self._replay.moves[: stop.actions])
        if progress == 1:
            self._draw_marks(board)

    def _draw_marks(self, board: pygame.Surface) -> None:
        """Draw on a board that is at rest."""

    def _draw_player(self, widgets: Widgets, body: Area) -> None:
        middle = self._draw_stepper(widgets, body, self.step, self.ply, len(self.stops) - 1)
        widgets.button(
            "play", middle, self.toggle_playing, icon="pause" if self.is_playing else "play", key=pygame.K_SPACE
        )

    def _draw_panel(self, canvas: Canvas, widgets: Widgets, body: Area) -> None:
        count = f"{self.stops[self.ply].moves} / {self.stops[-1].moves}"
        canvas.figures(body.take_top(96, 8), {self.say(f"replay.{self.game.move_name}"): count}, 34)
        if players := " \N{EN DASH} ".join(self._replay.players):
            canvas.figures(body.take_top(72, 8), {self.say("replay.player"): players}, 17)
        review = partial(games.review, self.app, self.replay, self._origin, self._name)
        self._button(widgets, "review", body.take_top(ROW + 6), review, pygame.K_r, enabled=len(self.stops) > 1)
        self._draw_player(widgets, body)
        speeds = {speed: f"{speed}\N{MULTIPLICATION SIGN}" for speed in _SPEEDS}
        track = body.take_bottom(22, 14).move(0, -4)
        widgets.slider("ply", track, self.ply, len(self.stops) - 1, lambda ply: self.step(ply - self.ply))
        widgets.choice("speed", body.take_bottom(36), speeds, self.speed, lambda speed: setattr(self, "speed", speed))
