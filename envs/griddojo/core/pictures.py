"""What a game's frames show, and the painter of its pixel observations, which is made from its view."""

import functools
from collections.abc import Hashable
from typing import Any, ClassVar, Protocol

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.pixels import Painter, Scene, Sprites
from griddojo.rendering.themes import DEFAULT_THEME

MAX_SPRITE_BYTES = 2**30

_BAR_SHARE = 42  # the status bar is at least this part of a frame's height


class Drawn(Hashable, Protocol):
    """What a `Game` tells its pictures."""

    cosmetic_options: ClassVar[tuple[str, ...]]

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def board_range(self) -> tuple[int, int]: ...
    @property
    def pixel_size(self) -> int | tuple[int, int]: ...
    @property
    def pictures(self) -> "Pictures": ...
    def allocate(self, count: int) -> Any: ...
    def restore(self, position: Any) -> Array: ...
    def view(self, theme: str) -> Any: ...


class Pictures:
    """`Game.pictures`. By default a frame shows the board alone, always with the same sprites."""

    def __init__(self, game: Drawn) -> None:
        self.game = game

    @property
    def status_bars(self) -> int:
        """How many different status bars a frame can have. With 1 it has none."""
        return 1

    @property
    def count(self) -> int:
        """How many sets of sprites an episode's frames can be drawn with."""
        return 1

    @property
    def version(self) -> Hashable:
        """A value that changes when a file that the game is drawn from does."""
        return None

    def scene(self, position: Any, status: Array) -> Scene:
        """What the pixel observations of a position show. By default that is its `board` and nothing else."""
        return Scene(position.board, np.zeros(len(status), np.int8), np.zeros(len(status), np.int32))

    def from_scene(self, scene: Scene) -> tuple[Any, Array]:
        """The reverse of `scene`: the position and the status behind some frames."""
        position = self.game.allocate(len(scene.cells))
        position.board[:] = scene.cells
        return position, self.game.restore(position)

    def cosmetics(self, position: Any) -> dict[str, Any]:
        """The `cosmetic_options` that draw a replay as the first board was drawn."""
        return {name: getattr(self.game, name) for name in self.game.cosmetic_options}

    @property
    def frame_size(self) -> tuple[int, int]:
        """The width and height of a pixel observation."""
        return size if isinstance(size := self.game.pixel_size, tuple) else (size, size)

    @functools.cached_property
    def painter(self) -> Painter:
        """Draws and reads the pixel observations. Making it imports pygame, and refuses a size that is too small."""
        return _painter(self.game, self.version)


@functools.lru_cache(maxsize=4)
def _painter(game: Drawn, version: Hashable) -> Painter:
    """The painter of a game, which is kept for its next env. `version` changes when a file of its art does."""
    pictures = game.pictures
    width, height = size = pictures.frame_size
    (rows, cols), view = game.shape, game.view(DEFAULT_THEME)
    bar_height = _bar_height(height) if pictures.status_bars > 1 else 0
    cell = width // cols, (height - bar_height) // rows
    if min(cell) < view.smallest_cell:
        least = rows * view.smallest_cell
        while pictures.status_bars > 1 and least - _bar_height(least) < rows * view.smallest_cell:
            least += 1
        raise InputError(
            f"pixel_size={game.pixel_size} is too small for a board of {rows}x{cols}. "
            f"It needs a width of at least {cols * view.smallest_cell} and a height of at least {least}."
        )
    if pictures.count * width * height * 3 > MAX_SPRITE_BYTES:
        raise InputError(
            f"{pictures.count:,} pictures of {width}x{height} pixels need over {MAX_SPRITE_BYTES // 2**30} GB, "
            "which is the limit. Lower image_pool or pixel_size."
        )
    sprites = view.sprites(game, cell)
    bars = view.status_bars(game, (width, bar_height)) if bar_height else np.zeros((1, 0, width, 3), np.uint8)
    _check_distinct(sprites, bars, size)
    return Painter(size, game.shape, game.board_range[0], sprites, bars, view.theme.tray)


def _bar_height(height: int) -> int:
    return max(2, height // _BAR_SHARE)


def _check_distinct(sprites: Sprites, bars: Array, size: tuple[int, int]) -> None:
    """Different positions must give different frames."""
    choices = np.unique(sprites.table, axis=0)
    for images in (bars, *(picture[row] for picture in sprites.images for row in choices)):
        if len({image.tobytes() for image in images}) < len(images):
            raise InputError(
                f"A frame of {size[0]}x{size[1]} pixels is too small for this game: different pieces would look "
                "the same. Raise pixel_size."
            )
