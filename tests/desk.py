"""Drives the desktop application in this process, in a window that nobody sees, on a clock that tests wind."""

import threading

import numpy as np
import pygame

from griddojo.core.compiler.progress import Progress
from griddojo.rendering.paint import to_pixels
from griddojo_app.desktop.app import App
from griddojo_app.desktop.dialogs.messages import Waiting
from griddojo_app.desktop.routes import Routes
from griddojo_app.desktop.ui.canvas import DESIGN_SIZE
from griddojo_app.desktop.window import Window
from griddojo_app.games.kinds import KINDS
from helpers import eventually

COMPILING_SECONDS = 300  # the longest wait, on a cold cache and a busy machine


class Clock:
    def __init__(self):
        self.seconds = 1000.0

    def __call__(self):
        return self.seconds


class Gated:
    """A Gomoku agent that takes the last free cell, but only when it is let through."""

    def __init__(self):
        self.asked, self.gate, self.is_closed = threading.Semaphore(0), threading.Semaphore(0), False

    def act(self, observation, action_mask):
        self.asked.release()
        self.gate.acquire()
        return np.flatnonzero(action_mask)[-1]

    def close(self):
        self.is_closed = True


class Desk:
    def __init__(self, folder, size=DESIGN_SIZE, **options):
        self.clock = Clock()
        self.app = App(folder, Routes, **{"seed": 0, "now": self.clock, "compiling": Progress(), **options})
        self.window = Window(self.app, size)
        self.is_open = True
        self.app.screen.wake()
        self.send()

    @property
    def screen(self):
        return self.app.screen

    @property
    def flow(self):
        return self.app.screen.flow

    @property
    def front(self):
        return type(self.app.foremost).__name__

    def send(self, *events):
        pygame.event.clear()
        self.window.turn(list(events))

    def wait(self, seconds):
        self.clock.seconds += seconds
        self.send()

    def until(self, condition, tick=0.1):
        eventually(lambda: self.wait(tick) or condition(), COMPILING_SECONDS)

    def settle(self):
        if isinstance(self.app.foremost, Waiting):
            self.until(lambda: not isinstance(self.app.foremost, Waiting), 0)
        self.send()

    def start(self, game, **setup):
        self.app.go.start(game, KINDS[game].setup(**setup))
        self.settle()

    def click_events(self, point):
        return [pygame.Event(kind, pos=point, button=1) for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)]

    def widget(self, name):
        return self.window.widgets.elements[name]

    def press(self, *names):
        for name in names:
            self.send(*self.click_events(self.widget(name).rect.center))
            self.settle()

    def key(self, *names):
        for name in names:
            key = pygame.key.key_code(name)
            self.send(*(pygame.Event(kind, key=key, mod=0, unicode="") for kind in (pygame.KEYDOWN, pygame.KEYUP)))
            self.settle()

    def type(self, name, text):
        """Replace what is in a text field."""
        self.press(name)
        self.widget(name).select_range = [0, len(self.widget(name).get_text())]
        self.send(pygame.Event(pygame.TEXTINPUT, text=text))

    def drop(self, path):
        self.send(pygame.Event(pygame.DROPFILE, file=str(path)))
        self.settle()

    def point(self, cell):
        rect, view = self.screen.board_rect, self.screen.view
        x, y = view.layout(rect.size).centre(*divmod(int(cell), view.cols))
        return rect.x + int(x), rect.y + int(y)

    def click(self, *cells):
        self.send(*(event for cell in cells for event in self.click_events(self.point(cell))))

    def pixels(self, rect=None):
        surface = self.window.native.get_surface()
        return to_pixels(surface.subsurface(rect or surface.get_rect()))

    def close(self):
        if self.is_open:
            self.app.close()
            self.window.close()
        self.is_open = False
