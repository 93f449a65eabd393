"""One frame's drawing, in points: a window is always at least `DESIGN_SIZE` points large, whatever its pixels."""

import functools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import pygame

from griddojo.rendering.paint import Size, blit, blit_centred, ease, mix, sprite
from griddojo.rendering.shapes import Point, disc, moved
from griddojo.rendering.themes import Colour
from griddojo_app.desktop.ui import lettering
from griddojo_app.desktop.ui.area import Area
from griddojo_app.looks.icons import ICONS
from griddojo_app.looks.palette import BLACK, GOLD, PALETTES, WHITE

Align = Literal["left", "centre", "right"]

DESIGN_SIZE = (1120, 680)
LINE_SPACING = 1.5
_SCALE_STEPS = 20  # a window that is being dragged larger does not make new fonts for every pixel
_SHADOW = 16


def scale_for(size: Size) -> float:
    """Pixels to a point."""
    fits = min(_SCALE_STEPS * pixels // points for pixels, points in zip(size, DESIGN_SIZE, strict=True))
    return max(fits, _SCALE_STEPS // 2) / _SCALE_STEPS


class Canvas:
    """Draws one frame. Its areas are in points, which scale with the window."""

    def __init__(self, surface: pygame.Surface, theme: str, now: float, pointer: Point | None) -> None:
        self.surface, self.theme, self.palette, self.now = surface, theme, PALETTES[theme], now
        self.pointer = pointer  # in pixels
        self.scale = scale_for(surface.get_size())
        self.is_moving = False  # set by whatever wants the next frame soon

    def whole(self) -> Area:
        width, height = (side / self.scale for side in self.surface.get_size())
        return Area(0, 0, max(width, DESIGN_SIZE[0]), max(height, DESIGN_SIZE[1]))

    def pixels(self, area: Area) -> pygame.Rect:
        return pygame.Rect([round(value * self.scale) for value in (*area.topleft, *area.size)])

    def part(self, area: Area) -> pygame.Surface:
        """A piece of the frame, for a view to draw on."""
        rect = self.pixels(area).clip(self.surface.get_rect())
        return self.surface.subsurface(rect) if min(rect.size) >= _SHADOW else pygame.Surface((_SHADOW, _SHADOW))

    def progress(self, start: float | None, seconds: float) -> float:
        """How far an animation has come, from 0 to 1. Frames keep coming until it has ended."""
        if start is None or self.now >= start + seconds:
            return 1
        self.is_moving = True
        return max(0, (self.now - start) / seconds)

    def fading(self, start: float | None, seconds: float) -> float:
        """The opacity of something that comes, stays for this long and goes."""
        progress = self.progress(start, seconds)
        return ease(min(progress, 1 - progress) * seconds / 0.2)

    @contextmanager
    def clipped(self, area: Area) -> Iterator[None]:
        self.surface.set_clip(self.pixels(area))
        try:
            yield
        finally:
            self.surface.set_clip(None)

    def box(self, area: Area, colour: Colour, radius: float = 10, opacity: float = 1) -> None:
        rect = self.pixels(area)
        if rect.width > 0 and rect.height > 0:
            blit(self.surface, _rounded(rect.size, colour, round(radius * self.scale)), rect.topleft, opacity)

    def card(self, area: Area, radius: float = 18) -> None:
        rect, room = self.pixels(area), round(_SHADOW * self.scale)
        self.surface.blit(_shadow(rect.size, room), (rect.left - room, rect.top - room + room // 4))
        self.box(area, self.palette.card, radius)

    def icon(self, name: str, centre: Point, size: float, colour: Colour, opacity: float = 1) -> None:
        image = _icon(name, max(1, round(size * self.scale)), colour)
        blit_centred(self.surface, image, (centre[0] * self.scale, centre[1] * self.scale), opacity)

    def stars(self, centre: Point, size: float, won: int, empty: Colour) -> None:
        for index in range(3):
            self.icon("star", (centre[0] + (index - 1) * 1.15 * size, centre[1]), size, GOLD if index < won else empty)

    def spinner(self, centre: Point, size: float = 6) -> None:
        """Three dots that say that something is being worked on."""
        self.is_moving = True
        for index in range(3):
            wave = round(4 + 4 * math.sin(6 * self.now - 0.9 * index)) / 8
            colour = mix(self.palette.faint, self.palette.primary, wave)
            self.icon("dot", (centre[0] + (index - 1) * 1.7 * size, centre[1] - 0.4 * size * wave), size, colour)

    def width_of(self, text: str, size: float, *, bold: bool = False) -> float:
        return lettering.width_of(text, round(size * self.scale), bold) / self.scale

    def text(
        self,
        text: str,
        area: Area,
        size: float = 15,
        colour: Colour | None = None,
        *,
        bold: bool = False,
        align: Align = "left",
        keep_end: bool = False,
        opacity: float = 1,
    ) -> None:
        """One line in the vertical middle of `area`. If it is too long it loses its end, or else its start."""
        rect, colour = self.pixels(area), colour or self.palette.text
        image, middle = lettering.line(text, round(size * self.scale), colour, bold, rect.width + 1, keep_end)
        slack = (rect.width - image.get_width()) * {"left": 0, "centre": 0.5, "right": 1}[align]
        blit(self.surface, image, (rect.left + slack, rect.centery - middle), opacity)

    def fitted(
        self,
        text: str,
        area: Area,
        size: float,
        colour: Colour | None = None,
        *,
        bold: bool = False,
        align: Align = "left",
    ) -> None:
        """Like `text`, for a name. One that is too long is set smaller, and then on two lines if there is room."""
        text, small = text[: lettering.LONGEST_LINE], max(11, 0.72 * size)
        fits = (
            each
            for each in (size, 0.86 * size, small)
            if each >= small and self.width_of(text, each, bold=bold) <= area.width
        )
        if (chosen := next(fits, 0)) or area.height < 2.5 * small:
            self.text(text, area, chosen or small, colour, bold=bold, align=align)
            return
        first, rows = self.wrapped(text, area.width, small)[0], area.centred(area.width, 2.5 * small)
        for line in (first, text[len(first) :].strip()):
            self.text(line, rows.take_top(1.25 * small), small, colour, align=align)

    def wrapped(self, text: str, width: float, size: float = 15) -> tuple[str, ...]:
        return lettering.wrapped(text, round(size * self.scale), round(width * self.scale))

    def height_of(self, text: str, width: float, size: float = 15) -> float:
        return len(self.wrapped(text, width, size)) * size * LINE_SPACING

    def paragraph(
        self, text: str, area: Area, size: float = 15, colour: Colour | None = None, *, align: Align = "left"
    ) -> None:
        """Wrapped text from the top of `area`. The last line that fits stands for all the rest."""
        lines, rest = self.wrapped(text, area.width, size), area.copy()
        last = max(0, int((area.height + 1) / (size * LINE_SPACING)) - 1)
        for part in (*lines[:last], " ".join(lines[last:])):
            self.text(part, rest.take_top(size * LINE_SPACING), size, colour, align=align)

    def figures(self, row: Area, figures: dict[str, str], size: float = 26) -> None:
        """Values side by side, each under its label."""
        for (label, value), area in zip(figures.items(), row.columns(len(figures)), strict=True):
            self.box(area, self.palette.well, 12)
            inside = area.inset(6, 8)
            self.text(label, inside.take_top(20), 13, self.palette.muted, align="centre")
            self.fitted(value, inside, size, bold=True, align="centre")

    def banner(self, text: str, centre: Point, size: float = 16, opacity: float = 1) -> None:
        """A few words on a pill that stands out from anything."""
        width = min(self.width_of(text, size, bold=True), self.whole().width - 120)
        area = Area(centre, (0, 0)).centred(width + 2.2 * size, 2.4 * size)
        area.clamp_ip(self.whole().inset(6))
        self.box(area, self.palette.text, area.height / 2, opacity)
        words = area.centred(width + 2, size)
        self.text(text, words, size, self.palette.card, bold=True, align="centre", keep_end=True, opacity=opacity)


@functools.lru_cache(maxsize=96)
def _rounded(size: Size, colour: Colour, radius: int) -> pygame.Surface:
    image = pygame.Surface(size, pygame.SRCALPHA)
    image.fill(colour)
    if radius := min(radius, min(size) // 2):
        mask = _corners(radius)
        for right in (0, 1):
            for low in (0, 1):
                corner = (right * (size[0] - radius), low * (size[1] - radius))
                image.blit(mask, corner, (right * radius, low * radius, radius, radius), pygame.BLEND_RGBA_MIN)
    return image


@functools.cache
def _corners(radius: int) -> pygame.Surface:
    return sprite((2 * radius, 2 * radius), disc(radius, radius, radius), WHITE)


@functools.lru_cache(maxsize=8)
def _shadow(size: Size, room: int) -> pygame.Surface:
    """Blurred at a quarter of its size, which is quick and looks the same."""
    width, height = size[0] + 2 * room, size[1] + 2 * room
    small = pygame.Surface((width // 4, height // 4), pygame.SRCALPHA)
    pygame.draw.rect(small, (*BLACK, 30), small.get_rect().inflate(-room // 2, -room // 2), border_radius=room // 4)
    return pygame.transform.smoothscale(pygame.transform.gaussian_blur(small, max(1, room // 5)), (width, height))


@functools.lru_cache(maxsize=256)
def _icon(name: str, pixels: int, colour: Colour) -> pygame.Surface:
    side = pixels + 4
    return sprite((side, side), moved(ICONS[name], side / 2, side / 2, pixels / 2), colour)
