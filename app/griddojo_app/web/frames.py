"""Draws a board with its game's own view, and gives a page only the parts that have changed."""

import base64
import io
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame
from PIL import Image

from griddojo.core.arrays import Array
from griddojo.rendering.view import View
from griddojo_app.web import limits

#: A picture as the calls that make it. Each is a method of a view, and its arguments after the surface.
Drawing = list[tuple[Any, ...]]

_BLOCK = 32  # pixels. JPEG codes squares of 8 on their own, so a part on this grid joins the rest without a seam


def aspect_of(view: View) -> float:
    return (view.cols + 2 * view.margin) / (view.rows + 2 * view.margin)


class Frames:
    """What one page has on its canvas."""

    def __init__(self) -> None:
        self._drawing: Drawing = []
        self._shown, self._spare = pygame.Surface((0, 0)), pygame.Surface((0, 0))

    def update(self, view: View, drawing: Drawing, width: int) -> dict[str, Any] | None:
        """The canvas's size, where the grid lies on it, and `(x, y, JPEG)` for each new part, if there is any."""
        size = view.frame_size(max(32, min(round(width / min(1, aspect_of(view))), limits.BOARD_PIXELS)))
        if size == self._shown.size and _are_same(drawing, self._drawing):
            return None
        surface = self._spare if self._spare.size == size else pygame.Surface(size, depth=32)
        for draw, *arguments in drawing:
            draw(surface, *arguments)
        areas = [*_changes(self._shown, surface)] if size == self._shown.size else [surface.get_rect()]
        self._drawing, self._shown, self._spare = drawing, surface, self._shown
        parts = [(*area.topleft, _jpeg(surface.subsurface(area))) for area in areas]
        return {"size": size, "layout": view.layout(size), "parts": parts}


def _are_same(first: Drawing, second: Drawing) -> bool:
    pairs = itertools.zip_longest(itertools.chain(*first), itertools.chain(*second), fillvalue=object())
    return all(a is b or (type(a) is type(b) and not isinstance(a, np.ndarray) and a == b) for a, b in pairs)


def _changes(before: pygame.Surface, after: pygame.Surface) -> Iterator[pygame.Rect]:
    """A rectangle of whole blocks around each run of rows that differ."""
    differs = np.asarray(before.get_view("2")).T != np.asarray(after.get_view("2")).T  # bool (height, width)
    edges = np.flatnonzero(np.diff(_in_blocks(differs.any(axis=1)), prepend=False, append=False)) * _BLOCK
    for top, bottom in edges.reshape(-1, 2).tolist():
        columns = np.flatnonzero(_in_blocks(differs[top:bottom].any(axis=0))) * _BLOCK
        left, right = int(columns[0]), int(columns[-1]) + _BLOCK
        yield pygame.Rect(left, top, right - left, bottom - top).clip(after.get_rect())


def _in_blocks(flags: Array) -> Array:
    return np.logical_or.reduceat(flags, np.arange(0, len(flags), _BLOCK))


def _jpeg(surface: pygame.Surface) -> str:
    image = Image.frombytes("RGB", surface.size, pygame.image.tobytes(surface, "RGB"))
    image.save(data := io.BytesIO(), "JPEG", quality=94, subsampling=0)
    return base64.b64encode(data.getvalue()).decode()
