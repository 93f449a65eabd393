"""The evaluators' weights as NumPy `.npz` files. Format version 1 is for `classic`, and 2 for `network`."""

import functools
import zipfile
import zlib
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from griddojo import InputError
from griddojo.files.folders import atomic_path
from griddojo_agents.baselines.gomoku.evaluation import classic, network

Weights = classic.Weights | network.Weights

_KINDS: dict[int, Any] = {1: classic, 2: network}


@functools.cache
def shipped_weights(name: str) -> Any:
    """Those of "classic" or of "network"."""
    with resources.as_file(resources.files(__package__) / f"{name}.npz") as path:
        return read_weights(path)


def read_weights(path: Path) -> Weights:
    """Read a file that `write_weights` has written."""
    try:
        with np.load(path) as arrays:
            kind = _KINDS.get(version := int(arrays["version"]))
            weights = kind and kind.Weights(*(arrays[key] for key in kind.Weights._fields))
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "it is not a file that scripts/fitting/gomoku.py has written"
        raise InputError(f"Cannot read the engine's weights from {path}: {reason}.") from None
    if kind is None or weights is None:
        raise InputError(f"{path} has format version {version}, and the newest that is known is {max(_KINDS)}.")
    if [(array.dtype, array.shape) for array in weights] != kind.LAYOUT:
        raise InputError(f"The weights in {path} are for another network than this engine's.")
    return weights


def write_weights(path: Path, weights: Weights) -> None:
    """Write weights, with their format version."""
    (version,) = (number for number, kind in _KINDS.items() if isinstance(weights, kind.Weights))
    arrays: dict[str, Any] = weights._asdict()
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, version=version, **arrays)
