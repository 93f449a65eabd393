"""Writes frames to MP4, GIF or PNG, one at a time and without a system ffmpeg."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from PIL import Image

from griddojo.core.arrays import Array
from griddojo.files.folders import atomic_path

PICTURE_SUFFIXES = (".mp4", ".gif", ".png")
MAX_GIF_FPS = 50  # browsers slow anything faster down to 10

_PALETTE_SAMPLES = 12
# By their numbers in H.273: BT.709's matrix and primaries, sRGB's curve, and the limited range. Without these a player
# guesses the matrix from the frame's size.
_COLOUR_TAGS = {"colorspace": 1, "color_primaries": 1, "color_trc": 13, "color_range": 1}


class Frames(Protocol):
    """uint8 `(height, width, 3)` pictures of one size, drawn on demand."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Array: ...


def write_still(path: Path, pixels: Array) -> None:
    with atomic_path(path) as partial:
        Image.fromarray(pixels).save(partial, "PNG")


def write_video(path: Path, frames: Frames, fps: int, update: Callable[[int], None] = lambda done: None) -> None:
    """The file appears only when it is whole."""
    is_gif = path.suffix.lower() == ".gif"
    options = {} if is_gif else {"movflags": "faststart"}
    with atomic_path(path) as partial:
        partial.touch()  # if the folder cannot be written, the system says so more clearly than the encoder
        with av.open(str(partial.absolute()), "w", "gif" if is_gif else "mp4", options=options) as container:
            if is_gif:
                stream = container.add_stream("gif", fps)
            else:
                stream = container.add_stream("libx264", fps, {"crf": "20", "preset": "veryfast", "tune": "animation"})
            assert isinstance(stream, av.VideoStream)
            stream.pix_fmt = "pal8" if is_gif else "yuv420p"
            for name, value in {} if is_gif else _COLOUR_TAGS.items():
                setattr(stream.codec_context, name, value)
            for index, frame in enumerate(_paletted(frames) if is_gif else _padded(frames)):
                if index == 0:
                    stream.width, stream.height = frame.width, frame.height
                container.mux(stream.encode(frame))
                update(index + 1)
            container.mux(stream.encode())


def _padded(frames: Frames) -> Iterator[av.VideoFrame]:
    """H.264 takes only even sizes. The colours are converted as `_COLOUR_TAGS` says."""
    for index in range(len(frames)):
        pixels = frames[index]
        if pixels.shape[0] % 2 or pixels.shape[1] % 2:
            pixels = np.pad(pixels, ((0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)), "edge")
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        yield frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")


def _paletted(frames: Frames) -> Iterator[av.VideoFrame]:
    """With one undithered palette, what stands still costs nothing. Its last entry is clear, for those pixels."""
    samples = [frames[round(index)][::2, ::2] for index in np.linspace(0, len(frames) - 1, _PALETTE_SAMPLES)]
    chosen = Image.fromarray(np.concatenate(samples)).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    colours = np.reshape(chosen.getpalette() or [], (-1, 3))[:255]
    chosen.putpalette(colours.ravel().tolist())
    palette = np.zeros((256, 4), np.uint8)
    palette[:255, 0], palette[: len(colours), 1:] = 255, colours
    for index in range(len(frames)):
        indices = Image.fromarray(frames[index]).quantize(palette=chosen, dither=Image.Dither.NONE)
        yield av.VideoFrame.from_ndarray((np.asarray(indices), palette), "pal8")  # type: ignore[arg-type]
