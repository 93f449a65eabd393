"""Draws Gomoku."""

import itertools

import numpy as np
import pygame

from griddojo.core.planning import legal_mask
from griddojo.core.state import State
from griddojo.gomoku.materials import stone, wood
from griddojo.gomoku.notation import COLUMNS
from griddojo.gomoku.rules import BLACK, EMPTY, RENJU, winning_line
from griddojo.rendering.paint import blit_centred, ease, label, mix, paint, sprite
from griddojo.rendering.shapes import Point, cut, disc, moved, stroke
from griddojo.rendering.view import Layout, View

_PADDING = 0.62  # of wood around the outermost cells, where the coordinates go
_INK = (58, 36, 16)


class GomokuView(View):
    def __init__(self, size: int, rule: int, theme: str) -> None:
        super().__init__(size, size, _PADDING + 0.012 * size + 0.1, theme)
        self._rule = rule

    def draw_preview(self, surface: pygame.Surface, cell: int, colour: int) -> None:
        """Show, on top of a drawn board, where a stone would go."""
        layout = self.layout(surface.get_size())
        blit_centred(surface, self._stone(layout, colour), self._centre(layout, cell), 0.5)

    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        size, unit, ink = self.rows, layout.unit, mix(self.theme.wood, _INK, 0.82)
        outline = self._frame(layout, _PADDING, 0.22)
        paint(surface, moved(outline, 0, 0.1 * unit), mix(self.theme.wood, _INK, 0.55))
        slab = sprite(surface.get_size(), outline, (255, 255, 255))
        slab.blit(wood(surface.get_size(), self.theme.wood), (0, 0), special_flags=pygame.BLEND_RGB_MIN)
        surface.blit(slab)

        # Whole pixels keep the lines crisp.
        thin = max(1, round(unit / 36))
        (left, top), (right, bottom) = layout.centre(0, 0), layout.centre(size - 1, size - 1)
        for index in range(size):
            x, y = layout.centre(index, index)
            width = thin + (index in (0, size - 1) and unit > 20)
            surface.fill(ink, (x - width / 2, top - thin / 2, width, bottom - top + thin))
            surface.fill(ink, (left - thin / 2, y - width / 2, right - left + thin, width))
            pixels = min(0.36 * unit, 6 + 0.22 * unit)
            for edge in (-0.76, size - 0.24):
                blit_centred(surface, label(COLUMNS[index], pixels, ink), layout.centre(edge - 0.03, index))
                blit_centred(surface, label(str(index + 1), pixels, ink), layout.centre(index, edge))
        for row, col in _star_points(size):
            paint(surface, disc(*layout.centre(row, col), 0.1 * unit), ink)

    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None:
        self._draw_move(surface, layout, state, state, 1)

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        position, unit, accent = after.position, layout.unit, self.theme.accent
        board, last, landed = position.board[0], int(position.last[0]), ease(progress / 0.35)
        for cell in np.flatnonzero(board).tolist():
            opacity = landed if before.position.board[0, cell] == EMPTY else 1
            blit_centred(surface, self._stone(layout, board[cell]), self._centre(layout, cell), opacity)
        if self._rule == RENJU and position.to_play[0] == BLACK:
            cross = stroke(0.09, (-0.17, -0.17), (0.17, 0.17)) + stroke(0.09, (-0.17, 0.17), (0.17, -0.17))
            for cell in np.flatnonzero((board == EMPTY) & ~legal_mask(after)[0]).tolist():
                paint(surface, moved(cross, *self._centre(layout, cell), unit), accent)
        if position.winner[0]:
            first, end = winning_line(after.board[0].copy(), int(position.winner[0]), self._rule)
            if first >= 0:  # a game lost by stalling or by an illegal move has no line
                line = stroke(0.13 * unit, self._centre(layout, first), self._centre(layout, end))
                paint(surface, line, accent, landed)
        if last >= 0:
            ring = disc(0, 0, 0.23) + cut(disc(0, 0, 0.14))
            paint(surface, moved(ring, *self._centre(layout, last), unit), accent, landed)

    def _centre(self, layout: Layout, cell: int) -> Point:
        return layout.centre(*divmod(cell, self.cols))

    def _stone(self, layout: Layout, colour: int) -> pygame.Surface:
        return self._cached(int(colour), lambda: stone(layout.unit, colour))


def _star_points(size: int) -> set[tuple[int, int]]:
    inset, middle = 3 if size >= 13 else 2, size // 2
    lines = [inset, size - 1 - inset] if size >= 8 else []
    if size % 2 and size >= 17:
        lines.append(middle)
    return set(itertools.product(lines, lines)) | ({(middle, middle)} if size % 2 else set())
