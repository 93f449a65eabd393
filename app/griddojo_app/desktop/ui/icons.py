"""The icons, drawn from -1 to 1 on both axes with y pointing down."""

from griddojo.rendering.shapes import Shape, arc, around, box, cut, disc, mirrored, moved, polygon, stroke, turned

_PEN = 0.22


def _flipped(shape: Shape) -> Shape:
    return mirrored(shape)[len(shape) :]


def _ring(x: float, y: float, radius: float) -> Shape:
    return disc(x, y, radius + _PEN / 2) + cut(disc(x, y, radius - _PEN / 2))


_NEXT = stroke(0.26, (-0.28, -0.62), (0.34, 0), (-0.28, 0.62))
_LAST = moved(_NEXT, -0.25, 0) + stroke(0.26, (0.58, -0.62), (0.58, 0.62))
_UNDO = stroke(_PEN, (-0.7, -0.32), *arc(0.25, 0.2, 0.52, -90, 90), (-0.3, 0.72))
_UNDO += stroke(_PEN, (-0.34, -0.74), (-0.78, -0.32), (-0.34, 0.1))
_CROSSING = stroke(_PEN, (-0.86, 0.5), (-0.44, 0.5), (0.2, -0.5), (0.5, -0.5))
_CROSSING += polygon((0.48, -0.9), (1, -0.5), (0.48, -0.1))
_PLUS = around(stroke(0.26, (0, 0), (0, 0.72)), 4)

# fmt: off
ICONS: dict[str, Shape] = {
    "next": _NEXT,
    "previous": _flipped(_NEXT),
    "last": _LAST,
    "first": _flipped(_LAST),
    "undo": _UNDO,
    "redo": _flipped(_UNDO),
    "plus": _PLUS,
    "close": turned(_PLUS, 45),
    "up": stroke(0.24, (0, 0.75), (0, -0.7)) + stroke(0.24, (-0.6, -0.12), (0, -0.74), (0.6, -0.12)),
    "play": polygon((-0.5, -0.7), (0.7, 0), (-0.5, 0.7))
        + stroke(0.2, (-0.5, -0.7), (0.7, 0), (-0.5, 0.7), (-0.5, -0.7)),
    "pause": mirrored(box(0.16, -0.76, 0.62, 0.76, 0.12)),
    "stop": box(-0.66, -0.66, 0.66, 0.66, 0.16),
    "restart": stroke(_PEN, *arc(0, 0.04, 0.72, 20, 320)) + polygon((0.92, -0.86), (0.92, -0.1), (0.16, -0.1)),
    "shuffle": _CROSSING + turned(_flipped(_CROSSING), 180),
    "home": polygon((0, -0.92), (0.98, 0.02), (-0.98, 0.02)) + box(-0.68, -0.1, 0.68, 0.84, 0.1)
        + cut(box(-0.2, 0.26, 0.2, 0.95, 0.06)),
    "settings": disc(0, 0, 0.7) + around(box(-0.19, -0.95, 0.19, -0.5, 0.08), 8) + cut(disc(0, 0, 0.32)),
    "help": disc(0, 0, 0.95) + cut(stroke(0.2, *arc(0, -0.24, 0.3, 190, 410), (0, 0.1), (0, 0.17))
        + disc(0, 0.54, 0.13)),
    "leaderboard": mirrored(_ring(0.56, -0.36, 0.3)) + polygon((-0.58, -0.88), (0.58, -0.88),
        *arc(0, -0.26, 0.58, 0, 180)) + box(-0.12, 0.2, 0.12, 0.7) + box(-0.48, 0.62, 0.48, 0.88, 0.08),
    "save": stroke(_PEN, (0, -0.82), (0, 0.26)) + stroke(_PEN, (-0.42, -0.12), (0, 0.3), (0.42, -0.12))
        + stroke(_PEN, (-0.78, 0.3), (-0.78, 0.78), (0.78, 0.78), (0.78, 0.3)),
    "hint": disc(0, -0.3, 0.64) + polygon((-0.5, 0.08), (0.5, 0.08), (0.28, 0.5), (-0.28, 0.5))
        + box(-0.28, 0.62, 0.28, 0.92, 0.12),
    "analysis": box(-0.84, 0.1, -0.4, 0.82, 0.08) + box(-0.22, -0.82, 0.22, 0.82, 0.08)
        + box(0.4, -0.3, 0.84, 0.82, 0.08),
    "numbers": around(stroke(0.2, (-0.76, -0.32), (0.76, -0.32)), 4),
    "resign": stroke(0.2, (-0.62, -0.82), (-0.62, 0.86))
        + polygon((-0.6, -0.8), (0.86, -0.8), (0.48, -0.32), (0.86, 0.16), (-0.6, 0.16)),
    "solve": polygon((0.34, -0.98), (-0.66, 0.16), (-0.06, 0.16), (-0.32, 0.98), (0.68, -0.2), (0.08, -0.2)),
    "folder": box(-0.92, -0.72, -0.05, 0, 0.16) + box(-0.92, -0.46, 0.92, 0.72, 0.16),
    "file": polygon((-0.66, -0.88), (0.16, -0.88), (0.66, -0.38), (0.66, 0.88), (-0.66, 0.88))
        + cut(box(-0.36, -0.06, 0.36, 0.08) + box(-0.36, 0.32, 0.36, 0.46)),
    "language": _ring(0, 0, 0.8) + stroke(0.15, (-0.8, 0), (0.8, 0)) + stroke(0.15, *arc(0, 0, 0.36, 0, 360, 2.2)),
    "quit": stroke(_PEN, *arc(0, 0.1, 0.72, -50, 230)) + stroke(_PEN, (0, -0.86), (0, -0.05)),
    "lock": stroke(0.2, (-0.42, 0), *arc(0, -0.4, 0.42, 180, 360), (0.42, 0)) + box(-0.72, -0.14, 0.72, 0.88, 0.16),
    "star": moved(around(polygon((0, -1.05), (0.3, -0.41), (0, 0.1), (-0.3, -0.41)), 5), 0, 0.08),
    "clock": _ring(0, 0, 0.8) + stroke(0.2, (0, -0.42), (0, 0.04), (0.32, 0.24)),
    "dot": disc(0, 0, 1),
}
# fmt: on
