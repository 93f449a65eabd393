"""Draws the sliding puzzle."""

import math
import os

import numpy as np
import pygame
from PIL import Image

from griddojo.core.arrays import Array
from griddojo.core.state import State
from griddojo.puzzle.pictures import load_picture
from griddojo.rendering.paint import Size, blit_centred, ease, from_pixels, label, mix, paint, sprite
from griddojo.rendering.shapes import box, cut, disc, moved, stroke, turned
from griddojo.rendering.view import Layout, View

_WHITE = (255, 255, 255)
_OUTLINE = box(-0.49, -0.49, 0.49, 0.49, 0.12) + cut(box(-0.445, -0.445, 0.445, 0.445, 0.08))
_ARROW = stroke(0.08, (-0.07, -0.16), (0.09, 0), (-0.07, 0.16))


class PuzzleView(View):
    """Numbered tiles, tinted when they are home, or the pieces of a picture with small numbers.

    `image` is a picture's path or name, or its pixels.
    """

    policy_disc = (0.42, 0.27)

    def __init__(self, rows: int, cols: int, theme: str, image: str | os.PathLike[str] | Array | None) -> None:
        self._padding, self._image = 0.02 * max(rows, cols) + 0.02, image
        super().__init__(rows, cols, 1.9 * self._padding, theme)

    def draw_goal(self, surface: pygame.Surface) -> None:
        """The solved board, with a picture's last piece in its place."""
        layout = self._lay_table(surface)
        for cell in range(self.rows * self.cols - (self._image is None)):
            blit_centred(surface, self._tile(layout.unit, cell + 1, False), self._centre(layout, cell))

    def draw_outline(self, surface: pygame.Surface, cell: int) -> None:
        self._mark(surface, cell, _OUTLINE, self.theme.highlight)

    def draw_hint(self, surface: pygame.Surface, cell: int, blank: int, opacity: float = 1) -> None:
        """Outline a tile, and show on the blank which way it would slide."""
        (row, col), (to_row, to_col) = divmod(cell, self.cols), divmod(blank, self.cols)
        self._mark(surface, cell, _OUTLINE, self.theme.accent, opacity)
        arrow = turned(_ARROW, math.degrees(math.atan2(to_row - row, to_col - col)))
        self._mark(surface, blank, arrow, self.theme.highlight, opacity)

    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        paint(surface, self._frame(layout, self._padding, 0.09 + self._padding), self.theme.tray)

    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None:
        self._draw_move(surface, layout, state, state, 1)

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        earlier, share = before.position.board[0].tolist(), ease(progress / 0.8)
        for cell, tile in enumerate(after.position.board[0].tolist()):
            row, col = divmod(cell, self.cols)
            if tile:
                from_row, from_col = divmod(earlier.index(tile), self.cols)
                centre = layout.centre(from_row + (row - from_row) * share, from_col + (col - from_col) * share)
                is_home = tile == cell + 1 and (share == 1 or earlier[cell] == tile)
                blit_centred(surface, self._tile(layout.unit, tile, is_home), centre)
            elif self._image is not None and after.position.distance[0] == 0 and share == 1:
                blit_centred(surface, self._tile(layout.unit, cell + 1, True), layout.centre(row, col))

    def _tile(self, unit: int, tile: int, is_home: bool) -> pygame.Surface:
        if self._image is None:
            return self._cached((tile, is_home), lambda: self._numbered(unit, tile, is_home))
        return self._cached(tile, lambda: self._piece(unit, tile))

    def _numbered(self, unit: int, tile: int, is_home: bool) -> pygame.Surface:
        theme, size = self.theme, (unit, unit)
        face, edge = (theme.home, mix(theme.home, theme.tray, 0.35)) if is_home else (theme.tile, theme.tile_edge)
        image = sprite(size, moved(box(0.03, 0.08, 0.97, 0.97, 0.11), 0, 0, unit), edge)
        image.blit(sprite(size, moved(box(0.03, 0.03, 0.97, 0.915, 0.11), 0, 0, unit), face))
        blit_centred(image, label(str(tile), unit * 0.46, theme.tile_text, bold=True), (unit / 2, unit * 0.46))
        return image

    def _picture(self, size: Size) -> pygame.Surface:
        if isinstance(self._image, np.ndarray):
            return from_pixels(np.asarray(Image.fromarray(self._image).resize(size)))
        return from_pixels(load_picture(str(self._image), size))

    def _piece(self, unit: int, tile: int) -> pygame.Surface:
        picture = self._cached("picture", lambda: self._picture((unit * self.cols, unit * self.rows)))
        row, col = divmod(tile - 1, self.cols)
        image = sprite((unit, unit), moved(box(0.015, 0.015, 0.985, 0.985, 0.07), 0, 0, unit), _WHITE)
        image.blit(picture, (0, 0), (col * unit, row * unit, unit, unit), pygame.BLEND_RGB_MIN)
        if tile < self.rows * self.cols:
            paint(image, disc(unit * 0.18, unit * 0.18, unit * 0.115), (0, 0, 0), 0.5)
            blit_centred(image, label(str(tile), unit * 0.13, _WHITE, bold=True), (unit * 0.18, unit * 0.175))
        return image
