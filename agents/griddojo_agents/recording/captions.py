"""The words above and below the boards."""

import bisect
import functools
from collections.abc import Callable, Sequence

import pygame

from griddojo.core.two_sided.hooks import FIRST, SECOND
from griddojo.rendering.paint import blit, blit_centred, label
from griddojo.rendering.themes import Colour, Theme
from griddojo.rendering.view import View

_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_MAX_CHARACTERS = 200
# Each move has a new status, which would fill the shared cache of labels.
_passing_label = functools.lru_cache(maxsize=16)(label.__wrapped__)


def draw_heading(bar: pygame.Surface, view: View, players: Sequence[str], status: str, value: str | None) -> None:
    """The players on the left, two of them with their pieces, and the status on the right.

    The `value` goes below the status. It is None on a board that never shows one.
    """
    (width, height), theme = bar.get_size(), view.theme
    gap, middle, pixels = 0.4 * height, 0.6 * height, 0.46 * height
    note = _passing_label(status, (0.42 if value is None else 0.33) * height, theme.muted)
    lines = [(note, middle if value is None else 0.33 * height)]
    lines += [(_passing_label(value, 0.33 * height, theme.text), 0.75 * height)] if value else []
    for line, level in lines:
        blit(bar, line, (width - gap - line.get_width(), level - line.get_height() / 2))
    icons = [view.side_icon(round(0.48 * height), side) for side in (FIRST, SECOND)]
    icon = 0.62 * height if len(players) == 2 and any(icons) else 0
    # A fixed allowance keeps the names from changing as the status does.
    allowance = max((2.6 if value is None else 4.6) * height, *(line.get_width() for line, _ in lines))
    room = width - 2 * gap - allowance - len(players) * (icon + gap)
    natural = [_fitted(name, pixels, theme.text, round(room)).get_width() for name in players]
    left = gap
    for name, own, piece in zip(players, natural, icons, strict=False):
        if icon and piece:
            blit_centred(bar, piece, (left + 0.24 * height, middle))
        text = _fitted(name, pixels, theme.text, round(max(room / len(players), room - (sum(natural) - own))))
        blit(bar, text, (left + icon, middle - text.get_height() / 2))
        left += icon + text.get_width() + gap


def draw_caption(bar: pygame.Surface, theme: Theme, caption: str) -> None:
    """One line in the middle of the bar. A caption that is too long is set smaller."""
    width, height = bar.get_size()
    text = label(_one_line(caption), 0.44 * height, theme.text)
    shrink = min(1, 0.94 * width / max(1, text.get_width()))
    blit_centred(bar, label(_one_line(caption), int(0.44 * height * shrink), theme.text), (width / 2, 0.4 * height))


@functools.lru_cache(maxsize=256)
def _fitted(name: str, pixels: float, colour: Colour, width: int) -> pygame.Surface:
    """A long name is set smaller, and then on two lines. Only then does it lose its start, which says the least."""
    line = _one_line(name)
    for share in (1, 0.85, 0.72):
        if (whole := _passing_label(line, share * pixels, colour, bold=True)).get_width() <= width:
            return whole
    for share in (0.64, 0.5):
        write = functools.partial(_passing_label, pixels=share * pixels, colour=colour, bold=True)
        lower = _longest_end(line[len(line) // 2 :], "", write, width)
        upper = _longest_end(line[: -len(lower)], "", write, width)
        if upper + lower == line:
            break
    else:
        lower = _longest_end(line, "", write, width)
        upper = _ELLIPSIS + _longest_end(line[: -len(lower)], _ELLIPSIS, write, width) if lower != line else " "
    rows, pitch = (write(upper or " "), write(lower)), round(1.15 * share * pixels)
    image = pygame.Surface((max(row.get_width() for row in rows), pitch + rows[1].get_height()), pygame.SRCALPHA)
    image.blits([(rows[0], (0, 0)), (rows[1], (0, pitch))])
    return image


def _longest_end(text: str, mark: str, write: Callable[[str], pygame.Surface], width: int) -> str:
    """As much of the end of a text as fits behind `mark`, and at least one character."""
    return text[bisect.bisect(range(len(text) - 1), False, key=lambda n: write(mark + text[n:]).get_width() <= width) :]


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text[:_MAX_CHARACTERS]) or " "
