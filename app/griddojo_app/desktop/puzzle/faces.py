"""What is on a puzzle's tiles."""

import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import reason
from griddojo.puzzle.pictures import BUILT_IN, load_picture
from griddojo.puzzle.view import PuzzleView
from griddojo.rendering.themes import Colour

_SIDE = 1200  # pixels, which views scale from


def face_of(image: str | None) -> Array | None:
    """The picture's pixels, or None for numbers. A large picture takes seconds, but only the first time."""
    if image is None or image == BUILT_IN:
        return None if image is None else _pixels(BUILT_IN, None)
    try:
        return _pixels(image, Path(image).stat().st_mtime_ns)
    except OSError as error:
        raise InputError("Cannot use {image} as a picture: {cause}.", image=image, cause=reason(error)) from None


def own_views(size: int, image: str | None) -> Callable[[str], PuzzleView]:
    """What makes a past game's view for a theme. This may take seconds. One whose picture is gone has numbers."""
    face = None
    with suppress(InputError):
        face = face_of(image)
    return lambda theme: PuzzleView(size, size, theme, face)


def view_on(background: Colour, size: int, theme: str, face: Array | None) -> PuzzleView:
    """A view of the puzzle with this background, and with `face` as its picture."""
    view = PuzzleView(size, size, theme, face)
    view.theme = view.theme._replace(background=background)
    return view


@functools.lru_cache(maxsize=2)
def _pixels(source: str, changed_at: int | None) -> Array:
    return load_picture(source, (_SIDE, _SIDE))
