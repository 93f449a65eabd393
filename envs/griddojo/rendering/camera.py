"""Frames as arrays."""

import pygame

from griddojo.core.arrays import Array
from griddojo.core.state import State
from griddojo.rendering.paint import Size, to_pixels
from griddojo.rendering.view import View


class Camera:
    def __init__(self, view: View, render_size: int | Size) -> None:
        self._view = view
        self._surface = pygame.Surface(view.frame_size(render_size))

    def shoot(self, state: State) -> Array:
        self._view.draw(self._surface, state)
        return to_pixels(self._surface)
