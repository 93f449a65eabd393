"""Frames as arrays."""

import pygame

from griddojo.core.arrays import Array
from griddojo.core.state import State
from griddojo.rendering.paint import Size, to_pixels
from griddojo.rendering.view import View


class Camera:
    """Draws the frames of `render_mode="rgb_array"`, on a surface of its own that needs no display."""

    def __init__(self, view: View, render_size: int | Size) -> None:
        self._view = view
        self._surface = pygame.Surface(view.frame_size(render_size))

    def capture(self, state: State) -> Array:
        """The state's first board, as uint8 `(height, width, 3)`."""
        self._view.draw(self._surface, state)
        return to_pixels(self._surface)
