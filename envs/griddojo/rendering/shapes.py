"""Flat shapes as lists of polygons. Add shapes with `+`; a later polygon paints over, or cuts, earlier ones."""

import itertools
import math
from typing import NamedTuple

Point = tuple[float, float]


class Polygon(NamedTuple):
    """An outline, which either paints its inside or clears it."""

    points: list[Point]
    paints: bool = True


Shape = list[Polygon]


def polygon(*points: Point) -> Shape:
    """The shape with these corners."""
    return [Polygon(list(points))]


def arc(x: float, y: float, radius: float, start: float, end: float, squash: float = 1) -> list[Point]:
    """Points on a circle, or an ellipse `squash` times as high. Degrees run clockwise from the right."""
    steps = max(2, round(abs(end - start) / 6))
    angles = (math.radians(start + (end - start) * step / steps) for step in range(steps + 1))
    return [(x + radius * math.cos(angle), y + squash * radius * math.sin(angle)) for angle in angles]


def disc(x: float, y: float, radius: float) -> Shape:
    """A filled circle around (x, y)."""
    return polygon(*arc(x, y, radius, 0, 360))


def oval(x: float, y: float, half_width: float, half_height: float, degrees: float = 0) -> Shape:
    """A filled ellipse around (x, y), turned clockwise by `degrees`."""
    return moved(turned(polygon(*arc(0, 0, half_width, 0, 360, half_height / half_width)), degrees), x, y)


def box(left: float, top: float, right: float, bottom: float, radius: float = 0) -> Shape:
    """A rectangle whose corners are rounded with this radius."""
    return polygon(
        *arc(left + radius, top + radius, radius, 180, 270),
        *arc(right - radius, top + radius, radius, 270, 360),
        *arc(right - radius, bottom - radius, radius, 0, 90),
        *arc(left + radius, bottom - radius, radius, 90, 180),
    )


def stroke(width: float, *points: Point) -> Shape:
    """A line through the points, with round ends and joints."""
    shape = [part for x, y in points for part in disc(x, y, width / 2)]
    for (x, y), (next_x, next_y) in itertools.pairwise(points):
        scale = width / 2 / (math.hypot(next_x - x, next_y - y) or 1)
        dx, dy = (y - next_y) * scale, (next_x - x) * scale
        shape += polygon((x + dx, y + dy), (next_x + dx, next_y + dy), (next_x - dx, next_y - dy), (x - dx, y - dy))
    return shape


def cut(shape: Shape) -> Shape:
    """The shape as a hole: added to another, it clears what it covers."""
    return [Polygon(points, not paints) for points, paints in shape]


def moved(shape: Shape, dx: float, dy: float, scale: float = 1) -> Shape:
    """The shape scaled about the origin, and then shifted."""
    return [Polygon([(x * scale + dx, y * scale + dy) for x, y in points], paints) for points, paints in shape]


def turned(shape: Shape, degrees: float) -> Shape:
    """The shape rotated clockwise about the origin."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return [Polygon([(x * cos - y * sin, x * sin + y * cos) for x, y in points], paints) for points, paints in shape]


def mirrored(shape: Shape) -> Shape:
    """The shape together with its reflection in the vertical axis."""
    return shape + [Polygon([(-x, y) for x, y in points], paints) for points, paints in shape]


def around(shape: Shape, copies: int) -> Shape:
    """Copies of the shape, evenly spaced around the origin."""
    return [part for copy in range(copies) for part in turned(shape, 360 * copy / copies)]
