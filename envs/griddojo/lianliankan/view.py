"""Draws Lianliankan."""

import numpy as np
import pygame

from griddojo.core.arrays import Array
from griddojo.core.state import State
from griddojo.lianliankan.gravity import settled
from griddojo.lianliankan.links import corners
from griddojo.lianliankan.pictures import tile_picture
from griddojo.rendering.paint import blit_centred, ease, mix, paint, sprite
from griddojo.rendering.shapes import Point, box, cut, disc, moved, stroke
from griddojo.rendering.view import Layout, View

_LINK_SHARE = 0.6  # of a removal's time; tiles fall in the rest
_RING = 0.82  # how far outside the last cell's centre a path in the ring runs, in cells


class LianliankanView(View):
    def __init__(self, rows: int, cols: int, border: bool, gravity: int, theme: str) -> None:
        self._padding, self._gravity = 0.66 if border else 0.22, gravity
        super().__init__(rows, cols, self._padding + 0.2, theme)

    def beats(self, state: State) -> float:
        return 2 if state.position.removed[0] else 0.6

    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        paint(surface, self._frame(layout, self._padding, 0.32), self.theme.tray)
        unit = layout.unit
        dot = sprite((unit, unit), disc(unit / 2, unit / 2, unit / 22), mix(self.theme.tray, self.theme.tile, 0.16))
        for row, col in np.ndindex(self.rows, self.cols):
            blit_centred(surface, dot, layout.centre(row, col))

    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None:
        board, position = state.board[0], state.position
        self._draw_tiles(surface, layout, board, position.selected[0])
        if kind := position.removed[0]:
            # The pair that has just gone is drawn small, as other tiles may have fallen into its place.
            path = corners(position.path[0])
            self._draw_link(surface, layout, path, 0.6, 1)
            token = pygame.transform.smoothscale_by(self._tile(layout, kind, True), 0.6 if layout.unit > 1 else 1)
            for end in (path[0], path[-1]):
                blit_centred(surface, token, layout.centre(*end))

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        kind = after.position.removed[0]
        if not kind:
            self._draw_still(surface, layout, after)
            return
        path = corners(after.position.path[0])
        ends = (path[0], path[-1])
        remaining = before.board[0].copy()
        remaining[ends[0]] = remaining[ends[1]] = 0
        falling = ease((progress - _LINK_SHARE) / (1 - _LINK_SHARE))
        origins = settled(np.arange(1, remaining.size + 1).reshape(remaining.shape) * (remaining != 0), self._gravity)
        opacity = 1 - ease((progress - _LINK_SHARE + 0.1) / 0.3)
        for end in ends:
            blit_centred(surface, self._tile(layout, kind, True), layout.centre(*end), opacity)
        for row, col in np.argwhere(origins).tolist():
            from_row, from_col = divmod(int(origins[row, col]) - 1, self.cols)
            centre = layout.centre(from_row + (row - from_row) * falling, from_col + (col - from_col) * falling)
            blit_centred(surface, self._tile(layout, remaining[from_row, from_col], False), centre)
        if opacity > 0:
            self._draw_link(surface, layout, path, 1, opacity)

    def _draw_tiles(self, surface: pygame.Surface, layout: Layout, board: Array, selected: int) -> None:
        for cell in np.flatnonzero(board).tolist():
            tile = self._tile(layout, board.flat[cell], cell == selected)
            blit_centred(surface, tile, layout.centre(*divmod(cell, self.cols)))

    def _draw_link(
        self,
        surface: pygame.Surface,
        layout: Layout,
        path: list[tuple[int, int]],
        scale: float,
        opacity: float,
    ) -> None:
        """The line stops at a ring around each end, which fits a tile of this `scale`."""
        points: list[Point] = [
            layout.centre(np.clip(row, -_RING, self.rows - 1 + _RING), np.clip(col, -_RING, self.cols - 1 + _RING))
            for row, col in path
        ]
        unit = layout.unit
        for width, colour in ((0.17, (255, 255, 255)), (0.1, self.theme.accent)):
            shape = stroke(width * unit, *points)
            for x, y in (points[0], points[-1]):
                shape += moved(box(-1, -1, 1, 1, 0.36), x, y, (0.46 * scale + width / 2) * unit)
            for x, y in (points[0], points[-1]):
                shape += cut(moved(box(-1, -1, 1, 1, 0.26), x, y, (0.48 * scale - width / 2) * unit))
            paint(surface, shape, colour, opacity)

    def _tile(self, layout: Layout, kind: int, lit: bool) -> pygame.Surface:
        def make() -> pygame.Surface:
            unit, theme = layout.unit, self.theme
            face = theme.highlight if lit else theme.tile
            edge = mix(theme.highlight, theme.accent, 0.5) if lit else theme.tile_edge
            colour, figure = tile_picture(int(kind))
            tile = sprite((unit, unit), moved(box(0.04, 0.1, 0.96, 0.97, 0.14), 0, 0, unit), edge)
            tile.blit(sprite((unit, unit), moved(box(0.04, 0.03, 0.96, 0.89, 0.14), 0, 0, unit), face))
            tile.blit(sprite((unit, unit), moved(figure, unit * 0.5, unit * 0.46, unit * 0.32), colour))
            return tile

        return self._cached((int(kind), bool(lit)), make)
