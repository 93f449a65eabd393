"""The pictures that a puzzle can be cut from: the built-in one, or the user's."""

import functools
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from griddojo.core.arrays import Array
from griddojo.core.errors import InputError, Message, reason
from griddojo.files.paths import user_path

BUILT_IN = "sunset"
MAX_PIXELS, MAX_BYTES = 64_000_000, 256 * 2**20
MAX_PICTURES = 10_000
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP")  # for some others, Pillow would run another program
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp")


def find_pictures(image: Any, pool: int | None) -> tuple[str | os.PathLike[str], ...]:
    """The first `pool` pictures, or all, of a picture, a folder, or a tuple of either. Each is checked.

    A folder gives its pictures in the order of their names, without hidden files and those in its subfolders.
    """
    found: list[Any] = []
    for entry in image if isinstance(image, tuple) else [image]:
        is_path = isinstance(entry, str | os.PathLike) and entry not in (BUILT_IN, "")
        is_folder = is_path and os.path.isdir(user_path(entry))  # noqa: PTH112 - this never raises
        found += _pictures_in(entry) if is_folder else [entry]
    if not found:
        raise InputError("image is an empty list. Give at least one picture, or None for numbered tiles.")
    if pool is not None and pool > len(found):
        raise InputError(
            "image_pool={pool} is more than the {count:,} that image gives. Lower it, or add pictures.",
            pool=pool,
            count=len(found),
        )
    if len(chosen := tuple(found[:pool])) > MAX_PICTURES:
        raise InputError(
            "image gives {count:,} pictures, and the limit is {limit:,}. Set image_pool.",
            count=len(chosen),
            limit=MAX_PICTURES,
        )
    for picture in chosen:
        check_picture(picture)
    return chosen


def _pictures_in(folder: str | os.PathLike[str]) -> list[str]:
    try:
        files = [path for path in user_path(folder).iterdir() if not path.name.startswith(".") and path.is_file()]
    except OSError as error:
        raise InputError("Cannot read the folder {folder}: {cause}.", folder=folder, cause=reason(error)) from None
    if not (pictures := sorted(str(path) for path in files if path.suffix.lower() in _SUFFIXES)):
        raise InputError(
            "Cannot use {folder} as a picture: the folder holds no {suffixes} file.",
            folder=folder,
            suffixes=", ".join(_SUFFIXES),
        )
    return pictures


def version_of(image: str | os.PathLike[str]) -> Hashable:
    """A value that changes when the picture does."""
    if image == BUILT_IN:
        return BUILT_IN
    with _explained(image):
        status = (file := user_path(image)).stat()
    return file.absolute(), status.st_size, status.st_mtime_ns


def check_picture(image: Any) -> None:
    """Raise an `InputError` that names the cause, unless this is the built-in picture or a readable file."""
    if not isinstance(image, str | os.PathLike):
        raise InputError(
            "image must be {built_in!r} or the path of a picture, not {kind}.",
            built_in=BUILT_IN,
            kind=type(image).__name__,
        )
    if image != BUILT_IN:
        _check_file(os.fspath(image), version_of(image))


@functools.lru_cache(maxsize=MAX_PICTURES)
def _check_file(path: str, version: Hashable) -> None:
    with _opened(path) as picture:
        picture.draft(None, (1, 1))
        picture.load()


def load_picture(image: str | os.PathLike[str], size: tuple[int, int]) -> Array:
    """uint8 `(height, width, 3)`: the picture upright, cropped about its centre to fill `size`."""
    if image == BUILT_IN:
        return np.asarray(ImageOps.fit(Image.fromarray(_sunset(max(size))), size))
    with _opened(image) as picture:
        picture.draft(None, (max(size), max(size)))  # a large JPEG is decoded at a fraction of its size
        upright = ImageOps.exif_transpose(picture)
        if upright.mode == "I;16":  # which `convert` would clip to white
            upright = upright.point(lambda grey: grey / 257)
        fitted = ImageOps.fit(upright.convert("RGBA"), size, Image.Resampling.LANCZOS)
    return np.asarray(Image.alpha_composite(Image.new("RGBA", size, "white"), fitted).convert("RGB"))


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    with _explained(path):
        if (file := user_path(path)).stat().st_size > MAX_BYTES:
            raise InputError("it is larger than {limit} MB", limit=MAX_BYTES // 2**20)
        with Image.open(file, formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise InputError("it has more than {limit:,} pixels", limit=MAX_PIXELS)
            yield picture


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = Message("cannot identify image file") if isinstance(error, UnidentifiedImageError) else reason(error)
        raise InputError(
            "Cannot use {path} as a picture: {cause}. Give a PNG, JPEG or BMP, or {built_in!r}.",
            path=path,
            cause=cause,
            built_in=BUILT_IN,
        ) from None


def _sunset(side: int) -> Array:
    """Rays and ridges at many angles, so that no two tiles look alike."""
    y, x = np.mgrid[0:side, 0:side] / side

    def cover(depth: Array, colour: Any) -> None:
        """Paint where `depth`, in picture widths, is positive, with a soft edge a pixel wide."""
        share = np.clip(depth * side + 0.5, 0, 1)[..., None]
        pixels[:] += share * (np.asarray(colour) - pixels)

    from_sun, angle = np.hypot(x - 0.64, y - 0.4), np.arctan2(y - 0.4, x - 0.64)
    stops = [(255, 226, 140), (255, 160, 102), (214, 92, 128), (72, 56, 132)]
    pixels = np.stack([np.interp(from_sun, (0.1, 0.26, 0.48, 0.8), part) for part in zip(*stops, strict=True)], -1)
    cover(np.sin(14 * angle) * from_sun / 14, pixels + 11)
    cover(0.12 - from_sun, (255, 247, 214))
    for bird_x, bird_y, span in (
        (0.17, 0.17, 0.05),
        (0.3, 0.1, 0.035),
        (0.33, 0.29, 0.04),
        (0.88, 0.13, 0.04),
    ):
        out = np.abs(x - bird_x) / span
        wing = bird_y - 0.45 * span * np.sin(np.minimum(out, 1) * 2.3)
        cover(np.minimum(0.006 * (1.15 - out) - np.abs(y - wing), (1 - out) * span), (52, 36, 84))
    ridges = (
        ((164, 84, 138), 0.53, 0.1, 7, 4.4),
        ((106, 66, 134), 0.64, 0.07, 9, 0.6),
        ((46, 78, 122), 0.76, 0.06, 6, 3),
    )
    for colour, level, height, waves, phase in ridges:
        crest = level + height * np.sin(waves * x + phase) + 0.018 * np.sin(3.1 * waves * x + 2 * phase)
        cover(y - crest, np.asarray(colour) + 110 * (y - crest)[..., None])
    ground = 0.84 + 0.13 * x + 0.02 * np.sin(9 * x)
    cover(y - ground, (16, 58, 72))
    for tree_x, top in ((0.08, 0.56), (0.19, 0.66), (0.4, 0.76), (0.68, 0.83), (0.9, 0.72)):
        drop = y - top
        cover(np.minimum(0.13 * drop + 0.3 * (drop.clip(0) % 0.045) - np.abs(x - tree_x), drop), (16, 58, 72))
    return np.clip(pixels, 0, 255).astype(np.uint8)
