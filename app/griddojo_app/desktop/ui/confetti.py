"""The shower that greets a win."""

import math
import random

import pygame

from griddojo_app.desktop.ui.area import Area
from griddojo_app.desktop.ui.canvas import Canvas

_SECONDS, _PIECES = 2.8, 110
_COLOURS = ((244, 84, 58), (255, 196, 40), (52, 180, 120), (60, 150, 240), (230, 90, 170), (150, 110, 230))


def draw_confetti(canvas: Canvas, area: Area, start: float | None) -> None:
    """Shot from the two lower corners. Where each piece is follows from the time alone."""
    if (progress := canvas.progress(start, _SECONDS)) == 1:
        return
    rng, time = random.Random(start), progress * _SECONDS
    thrown = 1 - math.exp(-3 * time)
    for piece in range(_PIECES):
        inward, upward, spin = rng.uniform(0.03, 0.62), rng.uniform(0.5, 1.15), rng.uniform(3, 9) * time + piece
        x = area.left + area.width * abs(piece % 2 - inward * thrown) + 9 * math.sin(spin / 2)
        y = area.bottom - area.height * (upward * thrown - 0.1 * time**2)
        size = 6.5 * min(1, 4 * (1 - progress))
        corners = (
            pygame.Vector2(dx * size, dy * size * 0.6 * math.cos(spin)).rotate_rad(spin / 2)
            for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1))
        )
        points = [(corner + pygame.Vector2(x, y)) * canvas.scale for corner in corners]
        pygame.draw.polygon(canvas.surface, rng.choice(_COLOURS), points)
