"""The graph of a game: the value of the position after each move, and a dot on each mistake."""

from collections.abc import Hashable

import pygame

from griddojo.rendering.paint import Size, mix
from griddojo.rendering.shapes import Point
from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas
from griddojo_app.games.review import Review, values_of
from griddojo_app.looks.signs import SIGNS

_ZOOM = 2  # it is drawn this much larger and then averaged down, which smooths the line
_MOST_DOTS = 120


class Graph:
    """For a game of `length` moves. It shows the chances of `side`, which is 0 in a game for one."""

    def __init__(self, length: int, side: int) -> None:
        self._length, self._side, self._plot = max(1, length), side, Area(0, 0, 0, 0)
        self._drawn: tuple[Hashable, pygame.Surface] | None = None

    def move_at(self, point: Point) -> int | None:
        """The number of the move at a point of the canvas."""
        if not self._plot.inflate(12, 12).collidepoint(point):
            return None
        return min(max(round((point[0] - self._plot.left) / self._plot.width * self._length), 1), self._length)

    def draw(self, canvas: Canvas, area: Area, label: str, review: Review, current: int) -> None:
        palette, moves = canvas.palette, review.grading.moves
        canvas.box(area, palette.well, 12)
        self._plot = area.inset(12, 8)
        canvas.text(label, self._plot.take_top(16, 4), 12, palette.muted)
        room = canvas.pixels(self._plot.inflate(10, 10))
        if self._drawn is None or self._drawn[0] != (len(moves), room.size, palette):
            self._drawn = (len(moves), room.size, palette), self._picture(canvas, room.size, review)
        canvas.surface.blit(self._drawn[1], room)
        x = self._plot.left + self._plot.width * min(current, self._length) / self._length
        canvas.box(Area(x - 1, self._plot.top, 2, self._plot.height), palette.text, 0, 0.55)

    def _picture(self, canvas: Canvas, size: Size, review: Review) -> pygame.Surface:
        palette, values, unit = canvas.palette, values_of(review.grading.moves, self._side), _ZOOM * canvas.scale
        image, top = pygame.Surface((size[0] * _ZOOM, size[1] * _ZOOM)), max([1, *values.values()])
        image.fill(palette.well)

        def place(number: float, value: float) -> Point:
            x, y = self._plot.width * number / self._length, self._plot.height * (1 - value / top)
            return unit * (5 + x), unit * (5 + y)

        if len(points := [place(*each) for each in values.items()]) > 1:
            floor = [place(max(values), 0), place(min(values), 0)]
            pygame.draw.polygon(image, mix(palette.well, palette.primary, 0.22), points + floor)
            pygame.draw.lines(image, palette.primary, False, points, round(2 * unit))
        if self._side:
            pygame.draw.line(image, palette.faint, place(0, 0.5), place(self._length, 0.5), round(unit))
        mistakes = [move for move in review.mistakes.values() if move.move in values]
        radius = unit * (4 if len(mistakes) < _MOST_DOTS else 1.5)
        for move in mistakes:
            pygame.draw.circle(image, SIGNS[move.verdict][1], place(move.move, values[move.move]), radius)
        return pygame.transform.smoothscale(image, size)
