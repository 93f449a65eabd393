"""Anti-aliased sprites and text. None of it needs a display."""

import functools
import importlib.util
import io
import math
import threading
from pathlib import Path

import numpy as np
import pygame
from PIL import Image

from griddojo.core.arrays import Array
from griddojo.rendering.shapes import Point, Polygon, Shape, moved
from griddojo.rendering.themes import Colour

Size = tuple[int, int]

_FREETYPE = threading.Lock()  # only one thread at a time may open or close a font


def sprite(size: Size, shape: Shape, colour: Colour) -> pygame.Surface:
    """A shape, in pixel coordinates, on a clear surface. It is drawn enlarged and then averaged down."""
    zoom = 4 if size[0] * size[1] < 400**2 else 2
    large = pygame.Surface((size[0] * zoom, size[1] * zoom), pygame.SRCALPHA)
    large.fill((*colour, 0))
    for points, paints in moved(shape, 0, 0, zoom):
        pygame.draw.polygon(large, (*colour, 255 if paints else 0), points)
    return pygame.transform.smoothscale(large, size)


def paint(surface: pygame.Surface, shape: Shape, colour: Colour, opacity: float = 1) -> None:
    """Draw a shape that is given in the surface's pixel coordinates."""
    blit(surface, *_stamp(shape, colour), opacity)


def repaint(surface: pygame.Surface, shape: Shape, colour: Colour, opacity: float = 1) -> None:
    """Like `paint`, for a large shape that stays in place for some frames."""
    blit(surface, *_kept_stamp(tuple((tuple(points), paints) for points, paints in shape), colour), opacity)


@functools.lru_cache(maxsize=8)
def _kept_stamp(outlines: tuple[tuple[tuple[Point, ...], bool], ...], colour: Colour) -> tuple[pygame.Surface, Point]:
    return _stamp([Polygon(list(points), paints) for points, paints in outlines], colour)


def _stamp(shape: Shape, colour: Colour) -> tuple[pygame.Surface, Point]:
    """A sprite just large enough for the shape, and where its corner goes."""
    xs, ys = zip(*(point for points, _ in shape for point in points), strict=True)
    left, top = math.floor(min(xs)) - 1, math.floor(min(ys)) - 1
    size = (math.ceil(max(xs)) - left + 2, math.ceil(max(ys)) - top + 2)
    return sprite(size, moved(shape, -left, -top), colour), (left, top)


def blit(surface: pygame.Surface, image: pygame.Surface, corner: Point, opacity: float = 1) -> None:
    """Draw an image with its top left corner at the nearest whole pixel."""
    if opacity < 1:
        image = image.copy()
        image.set_alpha(round(255 * max(0, opacity)))
    surface.blit(image, (round(corner[0]), round(corner[1])))


def blit_centred(surface: pygame.Surface, image: pygame.Surface, centre: Point, opacity: float = 1) -> None:
    """Draw an image around a point."""
    blit(surface, image, (centre[0] - image.get_width() / 2, centre[1] - image.get_height() / 2), opacity)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """`first`, with this share of `second` mixed in."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


def ease(progress: float) -> float:
    """Progress from 0 to 1, made to start and stop gently."""
    progress = min(1.0, max(0.0, progress))
    return progress * progress * (3 - 2 * progress)


def from_pixels(pixels: Array) -> pygame.Surface:
    """A surface from `(height, width, 3 or 4)` values of 0 to 255."""
    data = np.clip(pixels, 0, 255).astype(np.uint8)
    size = (data.shape[1], data.shape[0])
    return pygame.image.frombytes(data.tobytes(), size, "RGBA" if data.shape[2] == 4 else "RGB")


def to_pixels(surface: pygame.Surface) -> Array:
    """uint8 `(height, width, 3)`."""
    data = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
    return data.reshape(surface.get_height(), surface.get_width(), 3).copy()


def encoded(pixels: Array, kind: str) -> bytes:
    """The content of a "PNG" or a "WEBP" file."""
    Image.fromarray(pixels).save(data := io.BytesIO(), kind, quality=85)
    return data.getvalue()


def shrunk(image: pygame.Surface, size: Size, background: Colour) -> Array:
    """uint8 `(height, width, 3)`: a sprite on a plain background, averaged down to this size."""
    surface = pygame.Surface(image.get_size())
    surface.fill(background)
    surface.blit(image)
    return np.asarray(Image.fromarray(to_pixels(surface)).resize(size, Image.Resampling.BOX))


def font_path(*, bold: bool = False, chinese: bool = False) -> Path:
    """One of the Noto fonts that pygame-gui installs, found without importing it."""
    package = importlib.util.find_spec("pygame_gui")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("Rendering takes its fonts from pygame-gui. Install that with pip.")
    weight = "Bold" if bold else "Regular"
    name = f"NotoSansSC-{weight}.otf" if chinese else f"NotoSans-{weight}.ttf"
    return Path(package.origin).parent / "data" / name


def is_chinese(text: str) -> bool:
    """Whether it needs the Chinese font, which has English letters too."""
    return any(character >= "\N{CJK RADICAL REPEAT}" for character in text)


@functools.lru_cache(maxsize=1024)
def label(text: str, pixels: float, colour: Colour, *, bold: bool = False) -> pygame.Surface:
    """One line of text, `pixels` to the em. The surface is shared: do not draw on it."""
    path = font_path(bold=bold, chinese=is_chinese(text))
    with _FREETYPE:
        pygame.font.init()
        return pygame.font.Font(path, max(4, round(pixels))).render(text, True, colour)
