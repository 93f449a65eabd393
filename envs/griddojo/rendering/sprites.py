"""Makes a game's `Painter`, for pixel observations, from its view."""

import functools
from collections.abc import Hashable

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.game import Game
from griddojo.core.pixels import Painter, Sprites
from griddojo.rendering.paint import Size
from griddojo.rendering.themes import DEFAULT_THEME

MAX_SPRITE_BYTES = 2**30

_BAR_SHARE = 42  # the status bar is at least this part of a frame's height


@functools.lru_cache(maxsize=4)
def painter_of(game: Game, version: Hashable) -> Painter:
    """The painter of a game, which is kept for its next env. `version` changes when a file of its art does."""
    width, height = size = game.frame_size
    (rows, cols), view = game.shape, game.view(DEFAULT_THEME)
    bar_height = _bar_height(height) if game.num_status_bars > 1 else 0
    cell = width // cols, (height - bar_height) // rows
    if min(cell) < view.smallest_cell:
        least = rows * view.smallest_cell
        while game.num_status_bars > 1 and least - _bar_height(least) < rows * view.smallest_cell:
            least += 1
        raise InputError(
            f"pixel_size={game.pixel_size} is too small for a board of {rows}x{cols}. "
            f"It needs a width of at least {cols * view.smallest_cell} and a height of at least {least}."
        )
    if game.num_pictures * width * height * 3 > MAX_SPRITE_BYTES:
        raise InputError(
            f"{game.num_pictures:,} pictures of {width}x{height} pixels need over {MAX_SPRITE_BYTES // 2**30} GB, "
            "which is the limit. Lower image_pool or pixel_size."
        )
    sprites = view.sprites(game, cell)
    bars = view.status_bars(game, (width, bar_height)) if bar_height else np.zeros((1, 0, width, 3), np.uint8)
    _check_distinct(sprites, bars, size)
    return Painter(size, game.shape, game.board_range[0], sprites, bars, view.theme.tray)


def _bar_height(height: int) -> int:
    return max(2, height // _BAR_SHARE)


def _check_distinct(sprites: Sprites, bars: Array, size: Size) -> None:
    """Different positions must give different frames."""
    choices = np.unique(sprites.table, axis=0)
    for images in (bars, *(picture[row] for picture in sprites.images for row in choices)):
        if len({image.tobytes() for image in images}) < len(images):
            raise InputError(
                f"A frame of {size[0]}x{size[1]} pixels is too small for this game: different pieces would look "
                "the same. Raise pixel_size."
            )
