"""What a replay's screen and its review share: playing a game, or stepping through it."""

from typing import Any

import pygame

from griddojo import InputError
from griddojo_agents.replays import Replay
from griddojo_app.desktop.app import App
from griddojo_app.desktop.board_screen import BoardScreen
from griddojo_app.desktop.puzzle.faces import own_views
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.desktop.ui.widgets import Widgets
from griddojo_app.games.puzzle.setup import PuzzleSetup
from griddojo_app.games.review import stops_of
from griddojo_app.games.saved import Saved, Setup

MAX_ACTIONS = 100_000


class Playback(BoardScreen):
    """`origin` is the game of this window that the replay is of, if it is of one. `ply` is the place in `stops`."""

    def __init__(self, app: App, replay: Replay, name: str, origin: Saved | None = None) -> None:
        if len(replay.actions) > MAX_ACTIONS:
            raise InputError(
                "{name} has more than {limit:,} moves. Make a video of it with `griddojo record`.",
                name=name,
                limit=MAX_ACTIONS,
            )
        super().__init__(app, replay.game)
        self._replay, self._name, self._origin, self.stops = replay, name, origin, stops_of(replay)
        setup = self.setup
        self._own_views = own_views(setup.size, setup.image) if isinstance(setup, PuzzleSetup) else None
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
