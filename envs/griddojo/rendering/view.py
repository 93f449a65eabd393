"""What a game's view offers to `rgb_array`, the window, the recorder and the desktop game alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import NamedTuple

import pygame

from griddojo.core.state import State
from griddojo.rendering.paint import Size, blit_centred, sprite
from griddojo.rendering.shapes import Point, Shape, box, moved
from griddojo.rendering.themes import THEMES, Colour


class Layout(NamedTuple):
    """Where the grid lies on a surface: a cell's side, and the grid's top left corner, in whole pixels."""

    unit: int
    left: int
    top: int

    def centre(self, row: float, col: float) -> Point:
        return self.left + (col + 0.5) * self.unit, self.top + (row + 0.5) * self.unit


class View(ABC):
    """Draws the first board of a state, as large as fits, in the middle of any surface."""

    def __init__(self, rows: int, cols: int, margin: float, theme: str) -> None:
        """`margin` is the room around the grid, in cells."""
        self.rows, self.cols, self.margin = rows, cols, margin
        self.theme = THEMES[theme]
        self._size = (0, 0)
        self._sprites: dict[Hashable, pygame.Surface] = {}

    def frame_size(self, render_size: int | Size) -> Size:
        """`render_size` itself if it is a pair, or else a size of the board's shape with that longer side."""
        if isinstance(render_size, tuple):
            return render_size
        width, height = self.cols + 2 * self.margin, self.rows + 2 * self.margin
        shorter = min(render_size, 2 * round(render_size * min(width, height) / max(width, height) / 2))
        return (render_size, shorter) if width >= height else (shorter, render_size)

    def layout(self, size: Size) -> Layout:
        fits = min(size[0] / (self.cols + 2 * self.margin), size[1] / (self.rows + 2 * self.margin))
        unit = max(1, int(fits))
        return Layout(unit, (size[0] - unit * self.cols) // 2, (size[1] - unit * self.rows) // 2)

    def cell_at(self, size: Size, point: Point) -> int | None:
        """The flat cell under a pixel of a surface of this size, if any."""
        unit, left, top = self.layout(size)
        row, col = int((point[1] - top) // unit), int((point[0] - left) // unit)
        return row * self.cols + col if 0 <= row < self.rows and 0 <= col < self.cols else None

    def draw(self, surface: pygame.Surface, state: State, before: State | None = None, progress: float = 1) -> None:
        """Draw `state`, or the moment `progress` (0 to 1) of the one move that led to it from `before`."""
        layout = self._lay_table(surface)
        if before is None:
            self._draw_still(surface, layout, state)
        else:
            self._draw_move(surface, layout, before, state, progress)

    def beats(self, state: State) -> float:
        """How long the move that led to `state` should be on screen, where a typical move takes 1."""
        return 1

    def warm_up(self) -> None:  # noqa: B027
        """Load the kernels that only some frames need, so that no frame has to wait for them."""

    def _lay_table(self, surface: pygame.Surface) -> Layout:
        """Begin a frame by covering the whole surface with what never changes."""
        size = surface.get_size()
        if size != self._size:
            self._size = size
            self._sprites.clear()
        layout = self.layout(size)

        def backdrop() -> pygame.Surface:
            image = pygame.Surface(size)
            image.fill(self.theme.background)
            self._draw_table(image, layout)
            return image

        surface.blit(self._cached("backdrop", backdrop), (0, 0))
        return layout

    def _centre(self, layout: Layout, cell: int) -> Point:
        return layout.centre(*divmod(cell, self.cols))

    def _mark(self, surface: pygame.Surface, cell: int, shape: Shape, colour: Colour, opacity: float = 1) -> None:
        """Draw a small shape, which is measured in cells from the middle of this one."""
        layout = self.layout(surface.get_size())
        side = layout.unit + 2 * (layout.unit // 8 + 1)
        key = (*(tuple(points) for points, _ in shape), colour)
        image = self._cached(key, lambda: sprite((side, side), moved(shape, side / 2, side / 2, layout.unit), colour))
        blit_centred(surface, image, self._centre(layout, cell), opacity)

    def _cached(self, key: Hashable, make: Callable[[], pygame.Surface]) -> pygame.Surface:
        """A sprite that is made once for each size of surface."""
        if key not in self._sprites:
            self._sprites[key] = make()
        return self._sprites[key]

    @abstractmethod
    def _draw_table(self, surface: pygame.Surface, layout: Layout) -> None:
        """Draw what never changes."""

    @abstractmethod
    def _draw_still(self, surface: pygame.Surface, layout: Layout, state: State) -> None: ...

    def _draw_move(self, surface: pygame.Surface, layout: Layout, before: State, after: State, progress: float) -> None:
        """By default nothing is animated."""
        self._draw_still(surface, layout, after)

    def _frame(self, layout: Layout, padding: float, radius: float) -> Shape:
        """A rounded box around the grid. The distances are in cells."""
        unit, left, top = layout
        right, bottom, room = left + self.cols * unit, top + self.rows * unit, padding * unit
        return box(left - room, top - room, right + room, bottom + room, radius * unit)
