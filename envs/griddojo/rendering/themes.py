"""Colours and frame sizes."""

from typing import Any, NamedTuple

from griddojo.core.errors import check_int_or_pair

Colour = tuple[int, int, int]

MIN_RENDER_SIZE, MAX_RENDER_SIZE, DEFAULT_RENDER_SIZE = 32, 4096, 640


class Theme(NamedTuple):
    """The colours that the views draw with, as RGB."""

    background: Colour
    tray: Colour  # what tiles lie on
    text: Colour
    muted: Colour
    tile: Colour
    tile_edge: Colour
    tile_text: Colour
    home: Colour  # a puzzle tile that is where it belongs
    highlight: Colour  # the selected tile
    accent: Colour  # links, the last move, the winning line
    wood: Colour


THEMES = {
    "light": Theme(
        background=(246, 244, 239),
        tray=(62, 84, 104),
        text=(38, 44, 54),
        muted=(122, 128, 138),
        tile=(253, 250, 242),
        tile_edge=(203, 192, 168),
        tile_text=(48, 62, 78),
        home=(190, 228, 204),
        highlight=(255, 221, 112),
        accent=(244, 84, 58),
        wood=(226, 182, 116),
    ),
    "dark": Theme(
        background=(20, 23, 30),
        tray=(39, 45, 58),
        text=(230, 233, 240),
        muted=(140, 148, 163),
        tile=(226, 229, 236),
        tile_edge=(138, 147, 166),
        tile_text=(32, 38, 52),
        home=(150, 200, 240),
        highlight=(255, 214, 102),
        accent=(255, 104, 88),
        wood=(186, 138, 84),
    ),
    "jade": Theme(
        background=(231, 240, 230),
        tray=(22, 88, 70),
        text=(22, 54, 44),
        muted=(96, 126, 112),
        tile=(255, 252, 236),
        tile_edge=(120, 184, 140),
        tile_text=(24, 76, 60),
        home=(246, 222, 150),
        highlight=(255, 216, 96),
        accent=(240, 78, 62),
        wood=(236, 204, 146),
    ),
}
DEFAULT_THEME = "light"


def check_render_size(size: Any) -> int | tuple[int, int]:
    """A frame's longer side, or its (width, height), in pixels."""
    if size is None:
        return DEFAULT_RENDER_SIZE
    return check_int_or_pair("render_size", size, MIN_RENDER_SIZE, MAX_RENDER_SIZE, "(width, height)")
