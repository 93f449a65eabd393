"""Draws the sliding puzzle."""

import collections
import math
import os

import numpy as np
import pygame
from PIL import Image

from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo.core.pixels import Sprites
from griddojo.core.state import State
from griddojo.puzzle.pictures import load_picture
from griddojo.rendering.paint import Size, blit_centred, ease, from_pixels, label, mix, paint, shrunk, sprite
from griddojo.rendering.shapes import box, cut, disc, moved, stroke, turned
from griddojo.rendering.view import Layout, View

_WHITE = (255, 255, 255)
_OUTLINE = box(-0.49, -0.49, 0.49, 0.49, 0.12) + cut(box(-0.445, -0.445, 0.445, 0.445, 0.08))
_ARROW = stroke(0.08, (-0.07, -0.16), (0.09, 0), (-0.07, 0.16))
_PIECE = box(0.015, 0.015, 0.985, 0.985, 0.07)
_MOST_KEPT_SPRITES = 2048

#: A picture's path or name, or its pixels.
Picture = str | os.PathLike[str] | Array


class PuzzleView(View):
    """Numbered tiles, tinted when they are home, or the pieces of a picture with small numbers.

    `image` is a picture, or a tuple of them from which each state names its own.
    """

    policy_badge = (0.2, 0.36)
    smallest_cell = 5

    def __init__(self, rows: int, cols: int, theme: str, image: Picture | tuple[Picture, ...] | None) -> None:
        self._pictures = image if isinstance(image, tuple) else () if image is None else (image,)
        self._padding, self._shown = 0.02 * max(rows, cols) + 0.02, 0
        super().__init__(rows, cols, 1.9 * self._padding, theme)

    def draw_goal(self, surface: pygame.Surface) -> None:
        """The solved board, with a picture's last piece in its place."""
        layout = self._draw_background(surface)
        for cell in range(self.rows * self.cols - (not self._pictures)):
            blit_centred(surface, self._tile(layout.unit, cell + 1, False), self._centre(layout, cell))

    def draw_outline(self, surface: pygame.Surface, cell: int) -> None:
        """Outline one cell of a drawn board."""
        self._mark(surface, cell, _OUTLINE, self.theme.highlight)

    def draw_hint(self, surface: pygame.Surface, cell: int, blank: int, opacity: float = 1) -> None:
        """Outline a tile, and show on the blank which way it would slide."""
        (row, col), (to_row, to_col) = divmod(cell, self.cols), divmod(blank, self.cols)
        self._mark(surface, cell, _OUTLINE, self.theme.accent, opacity)
        arrow = turned(_ARROW, math.degrees(math.atan2(to_row - row, to_col - col)))
        self._mark(surface, blank, arrow, self.theme.highlight, opacity)

    def sprites(self, game: Game, size: Size) -> Sprites:
        """The tiles fill their cells, and their numbers are larger than in a window."""
        if self._pictures:
            images = np.stack([self._piece_sprites(number, size) for number in range(len(self._pictures))])
            return Sprites(images, np.tile(np.arange(game.cells), (game.cells, 1)))
        unit, tray = max(64, *size), self.theme.tray
        tiles = [self._numbered(unit, tile, home, 0.66) for home in (False, True) for tile in range(game.cells)]
        images = np.stack([shrunk(tile, size, tray) for tile in tiles])
        images[0] = tray
        is_home = np.eye(game.cells, k=1, dtype=int)
        return Sprites(images[None], np.arange(game.cells) + game.cells * is_home)

    def _piece_sprites(self, number: int, size: Size) -> Array:
        """The blank, and then the pieces. They carry no numbers, which would give the tiles away under any picture,
        except where two would otherwise look the same."""
        unit, tray = max(64, *size), self.theme.tray
        outline = self._cached(("outline", unit), lambda: sprite((unit, unit), moved(_PIECE, 0, 0, unit), _WHITE))
        cover = shrunk(outline, size, (0, 0, 0)) / 255
        pieces = np.roll(self._cut(self._pixels(number, (size[0] * self.cols, size[1] * self.rows))), 1, axis=0)
        images = (cover * pieces + (1 - cover) * tray).round().astype(np.uint8)
        images[0] = tray
        counts = collections.Counter(image.tobytes() for image in images)
        for tile in [tile for tile in range(1, len(images)) if counts[images[tile].tobytes()] > 1]:
            ink = (0, 0, 0) if images[tile].mean() > 127 else _WHITE
            marked = pygame.transform.scale(from_pixels(images[tile]), (unit, unit))
            blit_centred(marked, label(str(tile), unit * 0.66, ink, bold=True), (unit / 2, unit * 0.46))
            images[tile] = shrunk(marked, size, tray)
        return images

    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        paint(surface, self._frame(layout, self._padding, 0.09 + self._padding), self.theme.tray)

    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None:
        self._draw_move(surface, layout, state, state, 1)

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        self._shown = int(after.position.picture[0]) % (len(self._pictures) or 1)
        if len(self._sprites) > _MOST_KEPT_SPRITES:
            self._sprites.clear()
        earlier, share = before.position.board[0].tolist(), ease(progress / 0.8)
        for cell, tile in enumerate(after.position.board[0].tolist()):
            row, col = divmod(cell, self.cols)
            if tile:
                from_row, from_col = divmod(earlier.index(tile), self.cols)
                centre = layout.centre(from_row + (row - from_row) * share, from_col + (col - from_col) * share)
                is_home = tile == cell + 1 and (share == 1 or earlier[cell] == tile)
                blit_centred(surface, self._tile(layout.unit, tile, is_home), centre)
            elif self._pictures and after.position.distance[0] == 0 and share == 1:
                blit_centred(surface, self._tile(layout.unit, cell + 1, True), layout.centre(row, col))

    def _tile(self, unit: int, tile: int, is_home: bool) -> pygame.Surface:
        if not self._pictures:
            return self._cached((tile, is_home), lambda: self._numbered(unit, tile, is_home))
        return self._cached(("piece", self._shown, tile, self.tile_numbers), lambda: self._piece(unit, tile))

    def _numbered(self, unit: int, tile: int, is_home: bool, text_size: float = 0.46) -> pygame.Surface:
        theme, size = self.theme, (unit, unit)
        face, edge = (theme.home, mix(theme.home, theme.tray, 0.35)) if is_home else (theme.tile, theme.tile_edge)
        image = sprite(size, moved(box(0.03, 0.08, 0.97, 0.97, 0.11), 0, 0, unit), edge)
        image.blit(sprite(size, moved(box(0.03, 0.03, 0.97, 0.915, 0.11), 0, 0, unit), face))
        blit_centred(image, label(str(tile), unit * text_size, theme.tile_text, bold=True), (unit / 2, unit * 0.46))
        return image

    def _pixels(self, number: int, size: Size) -> Array:
        if isinstance(picture := self._pictures[number], np.ndarray):
            return np.asarray(Image.fromarray(picture).resize(size))
        return load_picture(picture, size)

    def _piece(self, unit: int, tile: int) -> pygame.Surface:
        size = (unit * self.cols, unit * self.rows)
        picture = self._cached(("picture", self._shown), lambda: from_pixels(self._pixels(self._shown, size)))
        row, col = divmod(tile - 1, self.cols)
        image = sprite((unit, unit), moved(_PIECE, 0, 0, unit), _WHITE)
        image.blit(picture, (0, 0), (col * unit, row * unit, unit, unit), pygame.BLEND_RGB_MIN)
        if self.tile_numbers and tile < self.rows * self.cols:
            paint(image, disc(unit * 0.18, unit * 0.18, unit * 0.115), (0, 0, 0), 0.5)
            blit_centred(image, label(str(tile), unit * 0.13, _WHITE, bold=True), (unit * 0.18, unit * 0.175))
        return image
