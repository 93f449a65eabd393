"""Draws Lianliankan."""

from collections.abc import Collection, Mapping
from typing import ClassVar

import numpy as np
import pygame

from griddojo.core.arrays import Array
from griddojo.core.game import Game
from griddojo.core.pixels import Sprites
from griddojo.core.state import State
from griddojo.lianliankan.gravity import settled
from griddojo.lianliankan.links import corners
from griddojo.lianliankan.pictures import SLATE, tile_picture
from griddojo.rendering.paint import Size, blit_centred, ease, label, mix, paint, repaint, shrunk, sprite
from griddojo.rendering.shapes import Point, Shape, box, cut, disc, moved, stroke, turned
from griddojo.rendering.themes import Colour
from griddojo.rendering.view import Layout, View

LINK_SHARE = 0.6  # of a removal's time; tiles fall in the rest
_RING = 0.82  # how far outside the last cell's centre a path in the ring runs, in cells
_OUTLINE = box(-0.52, -0.53, 0.52, 0.53, 0.19) + cut(box(-0.42, -0.43, 0.42, 0.42, 0.11))
_EMBLEM = turned(box(-0.6, -0.6, 0.6, 0.6, 0.2) + cut(box(-0.36, -0.36, 0.36, 0.36, 0.08)), 45)
_WHITE = (255, 255, 255)
_SMALLEST_FIGURE = 9  # the shortest side of a cell, in pixels, at which a figure can be made out
# What tells apart the small tiles of one shade: (top, bottom, left, right) of a patch, in thirds of the tile.
_PATCHES = ((0, 0, 0, 0), (1, 2, 1, 2), (0, 3, 1, 2), (1, 2, 0, 3), (0, 2, 0, 2), (1, 3, 1, 3), (0, 2, 1, 3))


class LianliankanView(View):
    """Tiles with pictures on a tray. It shows the selected tile, and the link of a pair that is removed."""

    action_names: ClassVar[Mapping[int, str]] = {0: "reshuffle"}

    def __init__(self, rows: int, cols: int, border: bool, gravity: int, theme: str) -> None:
        self._padding, self._gravity = 0.66 if border else 0.22, gravity
        super().__init__(rows, cols, self._padding + 0.2, theme)

    def beats(self, state: State) -> float:
        return 2 if state.position.removed[0] else 0.6

    def warm_up(self) -> None:
        settled(np.zeros((self.rows, self.cols)), self._gravity)

    def draw_in_play(
        self, surface: pygame.Surface, state: State, before: State | None, progress: float, lit: Collection[int]
    ) -> None:
        """Like `draw`, for a person: the `lit` cells of `state` stand out, and a pair that has gone leaves no trace."""
        layout = self._draw_background(surface)
        if before is None or progress >= 1:
            self._draw_tiles(surface, layout, state.board[0], lit)
        else:
            self._draw_removal(surface, layout, before, state, progress, lit)

    def draw_hidden(self, surface: pygame.Surface) -> None:
        """A full board, face down."""
        self._draw_background(surface)
        self.draw_backs(surface, range(self.rows * self.cols), 1)

    def draw_backs(self, surface: pygame.Surface, cells: Collection[int], opacity: float) -> None:
        """Cover these cells of a drawn board with tiles that lie face down."""
        layout, theme = self.layout(surface.get_size()), self.theme
        face, edge, emblem = (mix(theme.tray, theme.tile, share) for share in (0.2, 0.1, 0.32))
        back = self._cached("back", lambda: _tile_sprite(layout.unit, face, edge, _EMBLEM, emblem))
        for cell in cells:
            blit_centred(surface, back, self._centre(layout, cell), opacity)

    def draw_outline(self, surface: pygame.Surface, cell: int, colour: Colour, opacity: float = 1) -> None:
        """Outline one cell of a drawn board."""
        self._mark(surface, cell, _OUTLINE, colour, opacity)

    def draw_detour(self, surface: pygame.Surface, path: list[tuple[int, int]], allowed: int) -> None:
        """On a drawn board, a path with its turns numbered. Those beyond `allowed` are red."""
        layout = self.layout(surface.get_size())
        points = self._path_points(layout, path)
        repaint(surface, stroke(0.09 * layout.unit, *points), _WHITE, 0.85)
        for turn, point in enumerate(points[1:-1], 1):
            colour = self.theme.accent if turn > allowed else self.theme.muted
            paint(surface, disc(*point, 0.23 * layout.unit), colour)
            blit_centred(surface, label(str(turn), 0.3 * layout.unit, _WHITE, bold=True), point)

    def draw_link(self, surface: pygame.Surface, path: list[tuple[int, int]]) -> None:
        """On a drawn board, the link along these corners."""
        self._draw_link(surface, self.layout(surface.get_size()), path, 1, 1)

    def landing(self, before: State, after: State, cell: int) -> int | None:
        """Where the tile on a cell of `before` is after the removal. None if it is one of the pair, or no tile."""
        places = np.flatnonzero(self._origins(before, after) == cell + 1)
        return int(places[0]) if len(places) else None

    def sprites(self, game: Game, size: Size) -> Sprites:
        """The selected tiles from the last kind to the first, the empty cell, and then the other tiles."""
        (low, high), images = game.board_range, []
        for value in range(low, high + 1):
            if not value:
                images.append(np.full((*size[::-1], 3), self.theme.tray, np.uint8))
            elif min(size) < _SMALLEST_FIGURE:
                images.append(self._swatch(size, abs(value), value < 0))
            else:
                tile = self._tile(Layout(max(48, *size), 0, 0), abs(value), value < 0, 1.25)
                images.append(shrunk(tile, size, self.theme.tray))
        self._sprites.clear()
        return Sprites(np.stack(images)[None], np.tile(np.arange(len(images)), (game.cells, 1)))

    def _swatch(self, size: Size, kind: int, lit: bool) -> Array:
        """A tile that is too small for its figure: the figure's colour. Later kinds are pale, or have a patch."""
        colour, tray = tile_picture(kind)[0], self.theme.tray
        fill = mix(colour, _WHITE, 0.4) if colour == SLATE else colour  # which is too like the tray
        patch, is_pale = divmod(sum(tile_picture(earlier)[0] == colour for earlier in range(1, kind)), 2)
        image = np.full((*size[::-1], 3), mix(tray, (0, 0, 0), 0.6), np.uint8)
        face = image[: max(3, size[1] - 1), : max(3, size[0] - 1)]
        face[:] = mix(fill, _WHITE, 0.5 * is_pale)
        top, bottom, left, right = _PATCHES[patch]
        rows, cols = ((np.arange(length) + 0.5) * 3 / length for length in face.shape[:2])
        face[np.ix_((top <= rows) & (rows < bottom), (left <= cols) & (cols < right))] = (
            (0, 0, 0) if is_pale else _WHITE
        )
        if lit:
            inside = image[1:-1, 1:-1].copy()
            image[:] = 0.1 * image + 0.9 * np.array(_WHITE)
            image[1:-1, 1:-1] = inside
        return image

    def _origins(self, before: State, after: State) -> Array:
        """For each cell after a removal, 1 more than the cell that its tile came from, or 0."""
        path, numbers = corners(after.position.path[0]), np.arange(1, self.rows * self.cols + 1)
        remaining = numbers.reshape(self.rows, self.cols) * (before.board[0] != 0)
        remaining[path[0]] = remaining[path[-1]] = 0
        return settled(remaining, self._gravity)

    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        paint(surface, self._frame(layout, self._padding, 0.32), self.theme.tray)
        unit = layout.unit
        dot = sprite((unit, unit), disc(unit / 2, unit / 2, unit / 22), mix(self.theme.tray, self.theme.tile, 0.16))
        for row, col in np.ndindex(self.rows, self.cols):
            blit_centred(surface, dot, layout.centre(row, col))

    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None:
        board, position = state.board[0], state.position
        self._draw_tiles(surface, layout, board, position.selected.tolist())
        if kind := position.removed[0]:
            # The pair that has just gone is drawn small, as other tiles may have fallen into its place.
            path = corners(position.path[0])
            self._draw_link(surface, layout, path, 0.6, 1)
            token = pygame.transform.smoothscale_by(self._tile(layout, kind, True), 0.6 if layout.unit > 1 else 1)
            for end in (path[0], path[-1]):
                blit_centred(surface, token, layout.centre(*end))

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        if after.position.removed[0]:
            self._draw_removal(surface, layout, before, after, progress, ())
        else:
            self._draw_still(surface, layout, after)

    def _draw_removal(
        self,
        surface: pygame.Surface,
        layout: Layout,
        before: State,
        after: State,
        progress: float,
        lit: Collection[int],
    ) -> None:
        kind, path, origins = after.position.removed[0], corners(after.position.path[0]), self._origins(before, after)
        falling = ease((progress - LINK_SHARE) / (1 - LINK_SHARE))
        opacity = 1 - ease((progress - LINK_SHARE + 0.1) / 0.3)
        for end in (path[0], path[-1]):
            blit_centred(surface, self._tile(layout, kind, True), layout.centre(*end), opacity)
        for row, col in np.argwhere(origins).tolist():
            from_row, from_col = divmod(int(origins[row, col]) - 1, self.cols)
            centre = layout.centre(from_row + (row - from_row) * falling, from_col + (col - from_col) * falling)
            blit_centred(surface, self._tile(layout, after.board[0, row, col], row * self.cols + col in lit), centre)
        if opacity > 0:
            self._draw_link(surface, layout, path, 1, opacity)

    def _draw_tiles(self, surface: pygame.Surface, layout: Layout, board: Array, lit: Collection[int]) -> None:
        for cell in np.flatnonzero(board).tolist():
            tile = self._tile(layout, board.flat[cell], cell in lit)
            blit_centred(surface, tile, self._centre(layout, cell))

    def _draw_link(
        self,
        surface: pygame.Surface,
        layout: Layout,
        path: list[tuple[int, int]],
        scale: float,
        opacity: float,
    ) -> None:
        """The line stops at a ring around each end, which fits a tile of this `scale`."""
        points, unit = self._path_points(layout, path), layout.unit
        for width, colour in ((0.17, _WHITE), (0.1, self.theme.accent)):
            shape = stroke(width * unit, *points)
            for x, y in (points[0], points[-1]):
                shape += moved(box(-1, -1, 1, 1, 0.36), x, y, (0.46 * scale + width / 2) * unit)
            for x, y in (points[0], points[-1]):
                shape += cut(moved(box(-1, -1, 1, 1, 0.26), x, y, (0.48 * scale - width / 2) * unit))
            repaint(surface, shape, colour, opacity)

    def _path_points(self, layout: Layout, path: list[tuple[int, int]]) -> list[Point]:
        return [
            layout.centre(np.clip(row, -_RING, self.rows - 1 + _RING), np.clip(col, -_RING, self.cols - 1 + _RING))
            for row, col in path
        ]

    def _tile(self, layout: Layout, kind: int, lit: bool, zoom: float = 1) -> pygame.Surface:
        def make() -> pygame.Surface:
            theme = self.theme
            face = theme.highlight if lit else theme.tile
            edge = mix(theme.highlight, theme.accent, 0.5) if lit else theme.tile_edge
            colour, figure = tile_picture(int(kind))
            return _tile_sprite(layout.unit, face, edge, moved(figure, 0, 0, zoom), colour)

        return self._cached((int(kind), bool(lit)), make)


def _tile_sprite(unit: int, face: Colour, edge: Colour, figure: Shape, colour: Colour) -> pygame.Surface:
    tile = sprite((unit, unit), moved(box(0.04, 0.1, 0.96, 0.97, 0.14), 0, 0, unit), edge)
    tile.blit(sprite((unit, unit), moved(box(0.04, 0.03, 0.96, 0.89, 0.14), 0, 0, unit), face))
    tile.blit(sprite((unit, unit), moved(figure, unit * 0.5, unit * 0.46, unit * 0.32), colour))
    return tile
