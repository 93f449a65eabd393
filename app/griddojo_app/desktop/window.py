"""The window and its loop: events in, frames out, and sleep while nothing moves."""

import math
import os
import sys
import time
from collections.abc import Hashable
from pathlib import Path

import pygame

from griddojo import InputError
from griddojo.rendering.paint import Size, paint
from griddojo.rendering.shapes import Point, box, disc
from griddojo.rendering.window import start_display
from griddojo_app.desktop.app import App, Scene
from griddojo_app.desktop.ui.canvas import DESIGN_SIZE, Canvas
from griddojo_app.desktop.ui.widgets import Widgets
from griddojo_app.looks.palette import BLACK, PALETTES, WHITE

SMALLEST_SIZE = (784, 476)

_FRAME_SECONDS, _IDLE_SECONDS, _NAP_SECONDS = 1 / 60, 0.25, 0.008
_SETTLING_FRAMES = 2  # widgets take a moment to show their new state
_GIL_SECONDS = 0.001  # how long a thinking agent may keep this thread waiting, each time
_TOAST_SECONDS = 4.5
_ORDERS = (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.DROPFILE)
_HINTS = ("SDL_IME_SHOW_UI", "SDL_MOUSE_FOCUS_CLICKTHROUGH", "SDL_VIDEO_ALLOW_SCREENSAVER")
_WITHOUT_A_DISPLAY = "Play here with `griddojo play GAME --terminal`, or in a browser with `griddojo serve`."


def require_display() -> None:
    """Without a display SDL quietly picks a driver that shows nothing."""
    for hint in _HINTS:
        os.environ.setdefault(hint, "1")
    try:
        start_display()
    except pygame.error as error:
        raise InputError(f"There is no display to open a window on ({error}). {_WITHOUT_A_DISPLAY}") from None
    if pygame.display.get_driver() in ("offscreen", "dummy"):
        raise InputError(f"There is no display to open a window on. {_WITHOUT_A_DISPLAY}")
    if pygame.display.get_driver() == "x11":
        # Frames would otherwise go through OpenGL, which is several times slower where that is emulated.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")


def first_size(desktop: Size) -> Size:
    """The design's size, but larger on a large desktop and smaller where it would not fit."""
    fits = min(desktop[0] / DESIGN_SIZE[0], (desktop[1] - 80) / DESIGN_SIZE[1])
    scale = math.floor(20 * min(fits, max(1, 0.8 * fits))) / 20
    return round(DESIGN_SIZE[0] * scale), round(DESIGN_SIZE[1] * scale)


class Window:
    """The native window, and the loop that hands its events to the app and draws the frames."""

    def __init__(self, app: App, size: Size | None = None) -> None:
        start_display()
        pygame.font.init()
        self.native = pygame.Window(
            "griddojo", size or first_size(pygame.display.get_desktop_sizes()[0]), resizable=True, hidden=True
        )
        self.native.minimum_size = SMALLEST_SIZE
        self.native.set_icon(_logo())
        self.app = app
        self.widgets = Widgets(lambda: app.speaker.play("press"), lambda: app.toast(app.say("notice.clipboard")))
        self._pointer: Point | None = None
        self._backdrop: tuple[Hashable, pygame.Surface] | None = None
        self._frames_due = 0
        self._is_full_screen = False

    def run(self) -> None:
        sys.setswitchinterval(_GIL_SECONDS)
        self.turn([])
        self.native.show()  # only now, as SDL may replace a window when it is first drawn on
        self.turn(pygame.event.get())
        self.app.speaker.open()  # which can be slow, and so comes after the first frame
        while self.app.is_running:
            started = time.monotonic()
            self.turn(pygame.event.get())
            time.sleep(max(0, started + _FRAME_SECONDS - time.monotonic()))
            # pygame's own wait looks for events every millisecond, which costs more than the idle frames do.
            while not self._frames_due and time.monotonic() < started + _IDLE_SECONDS and not pygame.event.peek():
                time.sleep(_NAP_SECONDS)

    def turn(self, events: list[pygame.Event]) -> None:
        """Handle these events, and show one frame."""
        is_stale = False
        for event in events:
            if is_stale and event.type in (*_ORDERS, pygame.TEXTINPUT):
                self._compose()  # an order is meant for whatever the one before it has brought up
            self._handle(event)
            is_stale = event.type in _ORDERS or (is_stale and event.type != pygame.TEXTINPUT)
        if self._is_full_screen != self.app.settings.current.full_screen:
            self._is_full_screen = not self._is_full_screen
            self.native.set_fullscreen(desktop=True) if self._is_full_screen else self.native.set_windowed()
        is_moving = self._compose()
        self.native.flip()
        self._frames_due = _SETTLING_FRAMES if events or is_moving else max(0, self._frames_due - 1)
        title = " \N{EN DASH} ".join(dict.fromkeys((self.app.foremost.title, "griddojo")))
        if title != self.native.title:
            self.native.title = title

    def close(self) -> None:
        self.native.destroy()

    def _handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.app.quit()
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.WINDOWLEAVE):
            self._pointer = getattr(event, "pos", None)
        elif event.type == pygame.DROPFILE:
            self.app.foremost.take_file(Path(event.file))
        if not self.widgets.handle(event):
            self.app.foremost.handle(event)

    def _compose(self) -> bool:
        """Draw a frame without showing it. Returns whether anything in it moves."""
        app, surface = self.app, self.native.get_surface()
        app.poll()
        canvas = Canvas(surface, app.settings.current.theme, app.now(), self._pointer)
        if app.dialogs:
            surface.blit(self._screen_behind(canvas))
        else:
            self._backdrop = None
            surface.fill(canvas.palette.background)
        self._draw(app.foremost, canvas)
        text, since = app.last_toast
        if opacity := canvas.fading(since, _TOAST_SECONDS):
            canvas.banner(text, (canvas.whole().centerx, canvas.whole().bottom - 36), 14, opacity)
        return canvas.is_moving

    def _screen_behind(self, canvas: Canvas) -> pygame.Surface:
        app, veils = self.app, any(dialog.veils for dialog in self.app.dialogs)
        look = (app.screen, canvas.surface.get_size(), canvas.theme, app.language, veils)
        if self._backdrop is None or self._backdrop[0] != look:
            still = Canvas(canvas.surface.copy(), canvas.theme, canvas.now, None)
            still.surface.fill(canvas.palette.background)
            self._draw(app.screen, still)
            self._backdrop = look, _veiled(still.surface) if veils else still.surface
        return self._backdrop[1]

    def _draw(self, scene: Scene, canvas: Canvas) -> None:
        self.widgets.begin(canvas, scene)
        self.widgets.shortcut(pygame.K_F11, lambda: self.app.settings.change(full_screen=not self._is_full_screen))
        scene.draw(canvas, self.widgets)
        self.widgets.finish()


def _veiled(surface: pygame.Surface) -> pygame.Surface:
    """Blurred and darkened, which is done at a quarter of the size."""
    small = pygame.transform.smoothscale(surface, [side // 4 + 1 for side in surface.get_size()])
    small = pygame.transform.box_blur(small, 2)
    small.fill((150, 153, 160), special_flags=pygame.BLEND_RGB_MULT)
    return pygame.transform.smoothscale(small, surface.get_size())


def _logo() -> pygame.Surface:
    image = pygame.Surface((64, 64), pygame.SRCALPHA)
    paint(image, box(2, 2, 62, 62, 13), PALETTES["light"].primary)
    paint(image, disc(20, 20, 11) + disc(44, 44, 11), WHITE)
    paint(image, disc(44, 20, 11) + disc(20, 44, 11), BLACK)
    return image
