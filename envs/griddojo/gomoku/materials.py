"""Wood and stones, shaded pixel by pixel."""

import numpy as np
import pygame

from griddojo.gomoku.rules import BLACK
from griddojo.rendering.paint import Size, from_pixels
from griddojo.rendering.themes import Colour


def wood(size: Size, colour: Colour) -> pygame.Surface:
    """Straight grain that wanders a little. It is the same piece of wood at every size."""
    y, x = np.ogrid[0 : 1 : size[1] * 1j, 0 : 1 : size[0] * 1j]
    across = x + 0.006 * np.sin(5 * y + 9 * x) + 0.003 * np.sin(11 * y - 23 * x)
    rng = np.random.default_rng(15)
    grain = sum(
        depth * np.interp(across, np.linspace(-0.02, 1.02, streaks), rng.standard_normal(streaks))
        for streaks, depth in ((9, 0.012), (60, 0.012), (260, 0.016))
    )
    return from_pixels(np.array(colour) * (1 + np.expand_dims(grain, -1) * np.array([0.8, 1.1, 1.6])))


def stone(unit: int, colour: int) -> pygame.Surface:
    """A stone lit from the top left, with its shadow, in the middle of a surface that is wider than a cell."""
    side, radius = unit + 2 * (unit // 5 + 1), 0.465 * unit
    y, x = (np.mgrid[0:side, 0:side] + 0.5 - side / 2) / radius
    distance = np.hypot(x, y)
    gleam = np.exp(-(np.hypot(x + 0.34, y + 0.4) ** 2) / (0.2 if colour == BLACK else 0.9))
    grey = 22 + 92 * gleam + 12 * (1 - distance) if colour == BLACK else 212 + 46 * gleam - 22 * distance**6
    body = np.clip((1 - distance) * radius + 0.5, 0, 1)
    shadow = 0.4 * np.clip((1.14 - np.hypot(x - 0.09, y - 0.13)) / 0.3, 0, 1)
    alpha = body + shadow * (1 - body)
    tint = np.array([1, 1.02, 1.1] if colour == BLACK else [1, 0.995, 0.975])
    shade = (grey * body / np.maximum(alpha, 1e-6))[..., None] * tint
    return from_pixels(np.dstack([shade, 255 * alpha]))
