"""The tile pictures. Each kind has an outline of its own, so that nobody has to rely on colour."""

import math

from griddojo.rendering.shapes import (
    Shape,
    arc,
    around,
    box,
    cut,
    disc,
    mirrored,
    moved,
    oval,
    polygon,
    stroke,
    turned,
)
from griddojo.rendering.themes import Colour

RED, ORANGE, GOLD, LIME = (219, 50, 58), (236, 118, 28), (214, 152, 0), (108, 158, 24)
GREEN, TEAL, SKY, BLUE = (24, 132, 72), (0, 146, 146), (30, 144, 218), (40, 84, 196)
VIOLET, PINK, BROWN, SLATE = (128, 68, 196), (224, 66, 148), (138, 86, 48), (62, 72, 92)
_PALETTE = (RED, TEAL, ORANGE, BLUE, LIME, PINK, SLATE, GOLD, VIOLET, GREEN, BROWN, SKY)


def _heart() -> Shape:
    turns = [2 * math.pi * step / 72 for step in range(72)]
    heights = [13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t) for t in turns]
    return polygon(*((0.95 * math.sin(t) ** 3, -0.12 - y / 16.5) for t, y in zip(turns, heights, strict=True)))


# Drawn from -1 to 1 on both axes, with y pointing down.
# fmt: off
_FIGURES: dict[str, tuple[Colour, Shape]] = {
    "heart": (RED, _heart()),
    "star": (GOLD, moved(around(polygon((0, -1.05), (0.27, -0.37), (0, 0.1), (-0.27, -0.37)), 5), 0, 0.08)),
    "drop": (SKY, polygon((0, -1), *arc(0, 0.32, 0.65, -30, 210))),
    "pine": (GREEN, mirrored(polygon(
        (0, -1), (0.48, -0.38), (0.26, -0.38), (0.66, 0.14), (0.4, 0.14), (0.84, 0.66), (0.15, 0.66),
        (0.15, 1), (0, 1)))),
    "moon": (VIOLET, disc(0.08, 0, 0.92) + cut(disc(0.52, -0.24, 0.78))),
    "flower": (PINK, around(disc(0, -0.58, 0.38), 5) + disc(0, 0, 0.5) + cut(disc(0, 0, 0.24))),
    "fish": (TEAL, oval(-0.24, 0, 0.74, 0.52) + polygon((0.3, 0), (1, -0.55), (0.84, 0), (1, 0.55))
        + cut(disc(-0.58, -0.12, 0.11))),
    "sun": (ORANGE, disc(0, 0, 0.47) + around(stroke(0.17, (0, -0.68), (0, -0.92)), 8)),
    "house": (BROWN, polygon((0, -0.92), (1, 0), (-1, 0)) + box(-0.68, -0.1, 0.68, 0.88)
        + cut(box(-0.2, 0.24, 0.2, 0.95))),
    "anchor": (BLUE, stroke(0.2, (0, -0.5), (0, 0.85)) + stroke(0.18, (-0.4, -0.26), (0.4, -0.26))
        + stroke(0.2, *arc(0, 0.12, 0.75, 15, 165)) + mirrored(polygon((0.78, 0), (1, 0.44), (0.48, 0.36)))
        + disc(0, -0.72, 0.28) + cut(disc(0, -0.72, 0.12))),
    "leaf": (LIME, turned(polygon(*arc(-0.62, -0.15, 1.2, -58, 58), *arc(0.62, -0.15, 1.2, 122, 238))
        + cut(stroke(0.1, (0, -0.6), (0, 0.7))) + stroke(0.14, (0, 0.75), (0, 1.15)), 42)),
    "cat": (SLATE, oval(0, 0.2, 0.9, 0.72) + mirrored(polygon((0.86, 0), (0.8, -0.92), (0.12, -0.45)))
        + cut(mirrored(oval(0.37, 0.08, 0.12, 0.18)) + polygon((-0.14, 0.38), (0.14, 0.38), (0, 0.56)))),
    "bolt": (ORANGE, polygon((0.38, -1), (-0.7, 0.16), (-0.08, 0.16), (-0.36, 1), (0.7, -0.22), (0.1, -0.22))),
    "note": (VIOLET, oval(-0.54, 0.66, 0.36, 0.28, -20) + oval(0.5, 0.46, 0.36, 0.28, -20)
        + box(-0.36, -0.6, -0.2, 0.62) + box(0.68, -0.8, 0.84, 0.42)
        + polygon((-0.36, -0.72), (0.84, -0.96), (0.84, -0.58), (-0.36, -0.34))),
    "mushroom": (RED, polygon(*arc(0, 0.1, 0.98, 180, 360)) + box(-0.28, 0.2, 0.28, 0.95, 0.16)
        + cut(disc(-0.48, -0.22, 0.15) + disc(0.04, -0.52, 0.17) + disc(0.52, -0.18, 0.13))),
    "cloud": (BLUE, box(-1, -0.08, 1, 0.6, 0.34) + disc(-0.28, -0.18, 0.48) + disc(0.36, -0.04, 0.38)),
    "key": (GOLD, turned(disc(0, -0.66, 0.5) + cut(disc(0, -0.7, 0.2)) + box(-0.12, -0.25, 0.12, 1.15, 0.08)
        + box(0, 0.42, 0.42, 0.62) + box(0, 0.8, 0.5, 1), -45)),
    "umbrella": (TEAL, polygon(*arc(0, 0.02, 0.98, 180, 360))
        + cut(disc(-0.65, 0.2, 0.36) + disc(0, 0.2, 0.36) + disc(0.65, 0.2, 0.36))
        + stroke(0.15, (0, -0.3), *arc(-0.22, 0.7, 0.22, 0, 180))),
    "butterfly": (PINK, mirrored(oval(0.55, -0.32, 0.54, 0.38, -48) + oval(0.45, 0.48, 0.4, 0.29, 48))
        + cut(box(-0.17, -1, 0.17, 1)) + stroke(0.17, (0, -0.42), (0, 0.56))),
    "cactus": (GREEN, stroke(0.42, (0, -0.78), (0, 0.76)) + stroke(0.28, (-0.6, -0.4), (-0.6, 0.08), (0, 0.26))
        + stroke(0.28, (0.6, -0.56), (0.6, -0.14), (0, 0.04)) + box(-0.62, 0.8, 0.62, 0.98, 0.08)),
    "crown": (ORANGE, mirrored(polygon((0, -0.78), (0.42, -0.02), (0.98, -0.5), (0.74, 0.46), (0, 0.46)))
        + box(-0.74, 0.58, 0.74, 0.82, 0.06)),
    "snowflake": (SKY, around(stroke(0.14, (0, 0), (0, -0.94))
        + stroke(0.12, (-0.24, -0.76), (0, -0.52), (0.24, -0.76)), 6)),
    "cherries": (RED, disc(-0.5, 0.5, 0.42) + disc(0.48, 0.54, 0.42)
        + stroke(0.11, (-0.45, 0.2), (0.12, -0.82), (0.44, 0.2)) + oval(0.5, -0.76, 0.38, 0.16, 12)),
    "hourglass": (BROWN, mirrored(polygon((0, -0.7), (0.56, -0.7), (0.5, -0.4), (0.1, 0), (0.5, 0.4), (0.56, 0.7),
        (0, 0.7))) + box(-0.72, -0.98, 0.72, -0.78, 0.08) + box(-0.72, 0.78, 0.72, 0.98, 0.08)),
    "boat": (BLUE, polygon((-1, 0.44), (1, 0.44), (0.62, 0.9), (-0.62, 0.9))
        + polygon((0.02, -1), (0.82, 0.3), (0.02, 0.3)) + polygon((-0.12, -0.56), (-0.12, 0.3), (-0.72, 0.3))),
    "apple": (LIME, mirrored(oval(0.28, 0.26, 0.56, 0.7, 14)) + oval(0.26, -0.76, 0.3, 0.14, -35)
        + stroke(0.11, (0, -0.3), (-0.1, -0.72))),
    "ghost": (VIOLET, polygon(*arc(0, -0.2, 0.76, 180, 360), (0.76, 0.95), (0.38, 0.62), (0, 0.95), (-0.38, 0.62),
        (-0.76, 0.95)) + cut(mirrored(oval(0.3, -0.2, 0.15, 0.21)))),
    "gem": (TEAL, polygon((-0.55, -0.75), (0.55, -0.75), (1, -0.2), (0, 0.92), (-1, -0.2))
        + cut(stroke(0.08, (-1, -0.2), (1, -0.2)) + mirrored(stroke(0.08, (0.2, -0.78), (0.4, -0.2), (0, 0.92))))),
    "bell": (GOLD, polygon(*arc(0, -0.22, 0.56, 180, 360), (0.62, 0.28), (0.9, 0.6), (-0.9, 0.6), (-0.62, 0.28))
        + disc(0, -0.82, 0.15) + polygon(*arc(0, 0.7, 0.26, 0, 180))),
    "paw": (BROWN, oval(0, 0.46, 0.54, 0.42) + disc(0, 0.2, 0.3)
        + mirrored(oval(0.29, -0.55, 0.22, 0.32, 8) + oval(0.76, -0.08, 0.2, 0.28, 22))),
    "flag": (PINK, stroke(0.17, (-0.66, -0.9), (-0.66, 0.92))
        + polygon((-0.6, -0.84), (0.9, -0.84), (0.48, -0.34), (0.9, 0.16), (-0.6, 0.16))),
    "gear": (SLATE, disc(0, 0, 0.72) + around(box(-0.18, -0.98, 0.18, -0.5, 0.06), 8) + cut(disc(0, 0, 0.32))),
    "cup": (GREEN, disc(0.55, -0.12, 0.42) + cut(disc(0.55, -0.12, 0.22))
        + polygon((-0.88, -0.62), (0.46, -0.62), *arc(-0.21, -0.12, 0.67, 0, 180))
        + box(-0.95, 0.66, 0.6, 0.86, 0.1)),
    "rocket": (RED, turned(oval(0, -0.25, 0.4, 0.95) + cut(box(-1, 0.5, 1, 1) + disc(0, -0.42, 0.17))
        + mirrored(polygon((0.3, -0.05), (0.72, 0.42), (0.72, 0.8), (0.2, 0.46)))
        + polygon((-0.2, 0.62), (0.2, 0.62), (0, 1.2)), 45)),
    "lock": (ORANGE, stroke(0.2, (-0.44, 0), *arc(0, -0.44, 0.44, 180, 360), (0.44, 0))
        + box(-0.76, -0.14, 0.76, 0.95, 0.16) + cut(disc(0, 0.28, 0.17) + box(-0.07, 0.3, 0.07, 0.68))),
    "plane": (SKY, stroke(0.3, (0, -0.84), (0, 0.6))
        + mirrored(polygon((0, -0.45), (1, 0.16), (1, 0.4), (0, 0.1)) + polygon((0, 0.5), (0.44, 0.82), (0.44, 1),
        (0, 0.86)))),
}
# fmt: on


def tile_picture(kind: int) -> tuple[Colour, Shape]:
    """The figures come plain, then cut out of a disc, then in a square frame."""
    series, index = divmod(kind - 1, len(_FIGURES))
    colour, figure = list(_FIGURES.values())[index]
    colour = _PALETTE[(_PALETTE.index(colour) + 5 * series) % len(_PALETTE)]
    if series == 1:
        return colour, disc(0, 0, 1.16) + cut(moved(figure, 0, 0, 0.76))
    if series == 2:
        return colour, moved(figure, 0, 0, 0.74) + around(stroke(0.17, (-1.02, -1.02), (1.02, -1.02)), 4)
    return colour, figure
