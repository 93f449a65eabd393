"""Pixel observations: frames that are put together from sprites by compiled code, and read back the same way.

A frame is a grid of equal cells in the middle of a plain background, with a status bar along the bottom if the game
has one. The sprites come from the game's view, once. After that no step needs pygame.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError
from griddojo.core.intrinsics import copy_into
from griddojo.core.jit import inline, kernel, pinned

_PIECE = 32  # bytes that are copied at a time


class Scene(NamedTuple):
    """What some frames show, with a row for each."""

    cells: Array  # int8 (frames, cells): values within the game's `board_range`
    bar: Array  # int8 (frames,): the number of the status bar
    picture: Array  # int32 (frames,): the number of the set of sprites


class Sprites(NamedTuple):
    """A game's art at one size of cell."""

    images: Array  # uint8 (pictures, sprites, height, width, 3); most games have one picture
    table: Array  # int (cells, values): the sprite for each value of `board_range` on each cell


class _Atlas(NamedTuple):
    """The art as flat bytes. Widths are in bytes too. `images` and `background` end in a spare piece."""

    images: Array
    offsets: Array  # int64 (cells, values): where each sprite begins within its picture
    background: Array  # a whole frame
    bars: Array  # (status bars, bytes)
    pictures: int
    picture_bytes: int
    lowest: int  # the value that column 0 of `offsets` stands for
    rows: int
    cols: int
    cell_height: int
    cell_width: int
    width: int
    corner: int  # where the grid's first byte is in a frame


@intrinsic
def _copy_piece(typing: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """Copy `_PIECE` bytes, which is a single load and store."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into, out_of = (context.make_array(signature.args[n])(context, builder, args[n]).data for n in (0, 2))
        count = context.get_constant(types.intp, _PIECE)
        cgutils.raw_memcpy(builder, builder.gep(into, [args[1]]), builder.gep(out_of, [args[3]]), count, 1)
        return context.get_dummy_value()

    return types.void(target, types.intp, source, types.intp), generate


@inline
def _append(frame: Array, at: int, source: Array, start: int, count: int) -> int:
    """Copy `count` bytes to `frame[at:]`, and return where they end. The next piece of `frame` may be overwritten."""
    if at + count + _PIECE > len(frame):
        copy_into(frame[at:], source[start : start + count])
    else:
        done = 0
        while done < count:
            _copy_piece(frame, at + done, source, start + done)
            done += _PIECE
    return at + count


@inline
def _append_line(frame: Array, at: int, atlas: _Atlas, starts: Array, line: int) -> int:
    """`_append` one line of pixels from each of the sprites that begin at `starts`."""
    width, skip = atlas.cell_width, line * atlas.cell_width
    if width > 4 * _PIECE or at + atlas.width + 4 * _PIECE > len(frame):
        for start in starts:
            at = _append(frame, at, atlas.images, start + skip, width)
        return at
    for start in starts:  # the usual case, without a loop for each sprite, takes half the time
        _copy_piece(frame, at, atlas.images, start + skip)
        for done in range(_PIECE, 4 * _PIECE, _PIECE):
            if width > done:
                _copy_piece(frame, at + done, atlas.images, start + skip + done)
        at += width
    return at


@kernel
def _draw(atlas: _Atlas, scene: Scene, starts: Array, frames: Array) -> None:
    """Write each frame from its first byte to its last, once. `starts` has room for a row of cells."""
    highest, gap = atlas.offsets.shape[1] - 1, atlas.width - atlas.cols * atlas.cell_width
    for i in range(len(frames)):
        frame, picture = frames[i], scene.picture[i] % atlas.pictures * atlas.picture_bytes
        at, margin = 0, atlas.corner
        for row in range(atlas.rows):
            for col in range(atlas.cols):
                cell = row * atlas.cols + col
                starts[col] = picture + atlas.offsets[cell, max(0, min(highest, scene.cells[i, cell] - atlas.lowest))]
            for line in range(atlas.cell_height):
                if margin:
                    at = _append(frame, at, atlas.background, 0, margin)
                at, margin = _append_line(frame, at, atlas, starts, line), gap
        at = _append(frame, at, atlas.background, 0, len(frame) - atlas.bars.shape[1] - at)
        copy_into(frame[at:], atlas.bars[scene.bar[i] % len(atlas.bars)])


@inline
def _is_at(frame: Array, at: int, source: Array, start: int, count: int) -> bool:
    same = 0
    while same < count and frame[at + same] == source[start + same]:
        same += 1
    return same == count


@inline
def _value_on(atlas: _Atlas, frame: Array, picture: int, cell: int) -> int:
    """The column of `offsets` whose sprite a cell shows, or -1."""
    at = atlas.corner + cell // atlas.cols * atlas.cell_height * atlas.width + cell % atlas.cols * atlas.cell_width
    for value in range(atlas.offsets.shape[1]):
        start, line = picture * atlas.picture_bytes + atlas.offsets[cell, value], 0
        while line < atlas.cell_height and _is_at(
            frame, at + line * atlas.width, atlas.images, start + line * atlas.cell_width, atlas.cell_width
        ):
            line += 1
        if line == atlas.cell_height:
            return value
    return -1


@kernel
def _read(atlas: _Atlas, frames: Array, scene: Scene) -> int:
    """The reverse of `_draw`. Returns -1, or the first frame that it cannot have drawn."""
    cells, bar_bytes = len(atlas.offsets), atlas.bars.shape[1]
    for i in range(len(frames)):
        picture = cell = bar = 0
        while cell < cells and picture < atlas.pictures:
            value = _value_on(atlas, frames[i], picture, cell)
            scene.cells[i, cell] = value + atlas.lowest
            picture, cell = (picture, cell + 1) if value >= 0 else (picture + 1, 0)
        while bar < len(atlas.bars) and not _is_at(
            frames[i], len(frames[i]) - bar_bytes, atlas.bars[bar], 0, bar_bytes
        ):
            bar += 1
        if cell < cells or bar == len(atlas.bars):
            return i
        scene.picture[i], scene.bar[i] = picture, bar
    return -1


class Painter:
    """Draws and reads the frames of one game at one size."""

    def __init__(
        self, size: tuple[int, int], shape: tuple[int, int], lowest: int, sprites: Sprites, bars: Array, fill: Any
    ) -> None:
        """`size` is (width, height), `bars` is uint8 `(status bars, height, width, 3)`, and `fill` the background."""
        (width, height), (rows, cols) = size, shape
        pictures, _, cell_height, cell_width, _ = sprites.images.shape
        top, left = (height - bars.shape[1] - rows * cell_height) // 2, (width - cols * cell_width) // 2
        self._shape = (height, width, 3)
        self._atlas = _Atlas(
            images=np.concatenate([sprites.images.ravel(), np.zeros(_PIECE, np.uint8)]),
            offsets=np.ascontiguousarray(sprites.table, np.int64) * sprites.images[0, 0].size,
            background=np.tile(np.array(fill, np.uint8), width * height + _PIECE),
            bars=np.array(bars, np.uint8, order="C").reshape(len(bars), bars[0].size),
            pictures=pictures,
            picture_bytes=sprites.images[0].size,
            lowest=lowest,
            rows=rows,
            cols=cols,
            cell_height=cell_height,
            cell_width=3 * cell_width,
            width=3 * width,
            corner=3 * (top * width + left),
        )

    def draw(self, scene: Scene, share: Callable[[Callable[[slice], None], int], None] | None = None) -> Array:
        """New frames, as uint8 `(frames, height, width, 3)`. `share` is a `ThreadPool.map` to draw them with."""
        count = len(scene.cells)
        frames = np.empty((count, self._shape[0] * self._atlas.width), np.uint8)
        scene = Scene(scene.cells.astype(np.int8, "C"), scene.bar.astype(np.int8), scene.picture.astype(np.int32))
        if share is None:
            self._paint(scene, frames)
        else:
            share(lambda rows: self._paint(Scene._make(column[rows] for column in scene), frames[rows]), count)
        return frames.reshape(count, *self._shape)

    def _paint(self, scene: Scene, frames: Array) -> None:
        arguments = (self._atlas, scene, np.empty(self._atlas.cols, np.int64), frames)
        pinned(_draw, *arguments)(*arguments)

    def read(self, frames: Array) -> Scene:
        """What checked frames show. Each must be exactly as `draw` made it."""
        count = len(frames)
        cells = np.empty((count, len(self._atlas.offsets)), np.int8)
        scene = Scene(cells, np.empty(count, np.int8), np.empty(count, np.int32))
        if (wrong := _read(self._atlas, frames.reshape(count, self._shape[0] * self._atlas.width), scene)) >= 0:
            raise InputError(
                f"Frame {wrong} shows no board of this env. A board can be read only from an unchanged frame "
                "of an env with the same options and pictures."
            )
        return scene
