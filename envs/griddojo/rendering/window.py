"""The window of `render_mode="human"`."""

import os
import time
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, TypeVar

import pygame

from griddojo.rendering.paint import Size

if TYPE_CHECKING:  # the desktop's menu must not wait for Numba
    from griddojo.core.state import State
    from griddojo.rendering.view import View

T = TypeVar("T")

_POLL_SECONDS = 0.02
_open_windows: "weakref.WeakSet[Window]" = weakref.WeakSet()


def start_display() -> None:
    """Initialise pygame's display, without its signal handlers."""
    # Otherwise SDL turns SIGTERM into a quit event, and a job that shows a window could not be stopped.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    pygame.display.init()


class Window:
    """Shows states at the env's `render_fps`. Once its user closes it, the env runs on unseen at full speed."""

    def __init__(self, view: "View", render_size: int | Size, title: str, metadata: Mapping[str, Any]) -> None:
        start_display()
        self._view, self._metadata = view, metadata
        self._window: pygame.Window | None
        self._window = pygame.Window(f"griddojo: {title}", view.frame_size(render_size), resizable=True)
        self._state: State | None = None
        self._next_frame = 0.0
        _open_windows.add(self)

    def draw(self, state: "State") -> None:
        """Draw `state` at once."""
        self._state = state
        _read_events()
        self._repaint()

    def show(self, state: "State") -> None:
        """Draw `state` as soon as the previous one has had its time."""
        while self._window is not None and (remaining := self._next_frame - time.monotonic()) > 0:
            time.sleep(min(remaining, _POLL_SECONDS))
            _read_events()
        self._next_frame = time.monotonic() + 1 / self._metadata["render_fps"]
        self.draw(state)

    def wait_for(self, work: Callable[[], T]) -> T:
        """Run `work` on another thread, since desktops kill a window that stops reading its events."""
        with ThreadPoolExecutor(1) as pool:
            thinking = pool.submit(work)
            while not wait([thinking], _POLL_SECONDS).done:
                _read_events()
            return thinking.result()

    def close(self) -> None:
        """Close the window. Later calls draw nothing."""
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window = None
        _open_windows.discard(self)

    def _repaint(self) -> None:
        if self._window is not None and self._state is not None:
            self._view.draw(self._window.get_surface(), self._state)
            self._window.flip()

    def _handle(self, event: pygame.Event) -> None:
        if event.type == pygame.QUIT or getattr(event, "window", None) is self._window:
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.close()
            elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
                self._repaint()


def _read_events() -> None:
    """All windows share one queue, so whichever reads it serves them all."""
    if not pygame.display.get_init():
        for window in list(_open_windows):
            window.close()
    for event in pygame.event.get() if _open_windows else ():
        for window in list(_open_windows):
            window._handle(event)
