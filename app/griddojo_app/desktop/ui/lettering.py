"""Fonts, and the fitting of English and Chinese text to a width in pixels."""

import functools
import re

import pygame

from griddojo.rendering.paint import font_path, is_chinese
from griddojo.rendering.themes import Colour

_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
LONGEST_LINE = 400  # characters
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff]")  # file names may hold either
# A line may break after spaces and around a Chinese character, but never before closing punctuation.
_CLOSING = "\u3001\u3002\uff0c\uff1a\uff1b\uff01\uff1f\uff09\u201d"
_UNBREAKABLE = re.compile(rf"[\uff08\u201c]?(?:[\u2e80-\uffff]|[^\s\u2e80-\uffff\u201c]{{1,24}}|\s)[{_CLOSING}]*\s*")


@functools.cache
def _font(pixels: int, bold: bool, chinese: bool) -> pygame.Font:
    return pygame.Font(font_path(bold=bold, chinese=chinese), pixels)


def font_for(text: str, pixels: int, bold: bool) -> pygame.Font:
    """A font that has the characters of this text."""
    return _font(max(4, pixels), bold, is_chinese(text))


def printable(text: str) -> str:
    """The text with `?` for each character that cannot be drawn."""
    return _UNPRINTABLE.sub("?", text)


@functools.lru_cache(maxsize=2048)
def width_of(text: str, pixels: int, bold: bool) -> int:
    """The width of one line, in pixels."""
    return font_for(text, pixels, bold).size(printable(text))[0]


@functools.lru_cache(maxsize=1024)
def line(text: str, pixels: int, colour: Colour, bold: bool, width: int, keep_end: bool) -> tuple[pygame.Surface, int]:
    """One line, shortened to fit, and how far below its top the middle of its letters lies."""
    text = text[-LONGEST_LINE:] if keep_end else text[:LONGEST_LINE]
    while len(text) > 1 and width_of(text, pixels, bold) > width:
        text = _ELLIPSIS + text[2:] if keep_end else text[:-2] + _ELLIPSIS
    font = font_for(text, pixels, bold)
    return font.render(printable(text), True, colour), round(font.get_ascent() - 0.37 * pixels)


@functools.lru_cache(maxsize=512)
def wrapped(text: str, pixels: int, width: int) -> tuple[str, ...]:
    """The lines into which a text breaks at this width."""
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for piece in _UNBREAKABLE.findall(paragraph):
            if lines[-1] and width_of(lines[-1] + piece.rstrip(), pixels, False) > width:
                lines.append("")
            lines[-1] += piece
    return tuple(text.rstrip() for text in lines)
