"""The engine's own small network: what a position is worth, and which moves to try first.

Each empty cell adds a row of `features` for each side, chosen by that side's code there. The first half
of the mover's sum and the second half of the other's go through one rectified layer. Everything is whole
numbers, so a level plays the same game on every machine. `scripts/fitting/gomoku.py` makes the weights.
"""

import functools
import zipfile
import zlib
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.intrinsics import copy_into
from griddojo.core.jit import inline
from griddojo.gomoku.rules import N_IN_ROW, line_length
from griddojo_agents.baselines.gomoku.position.board import code_at, exchange_rows
from griddojo_agents.baselines.gomoku.position.patterns import CODE_MASK, CODES, codes_without_twos
from griddojo_agents.baselines.gomoku.position.workspace import CELLS, FEATURE_WIDTH, HIDDEN, NO_CELL, STRIDE, Workspace

WEIGHTS_VERSION = 1
#: A score of SCORE_SCALE is odds of e to 1 on winning. Move priors are in the same unit: log-odds of being best.
SCORE_SCALE = 200
MAX_EVALUATION = 4000
OUTPUT_SHIFT = 10
NEAR = 4

_FILE_KEYS = ("features", "bias", "output", "urges", "nearness")  # what a file calls the fields of Weights
_LAYOUT: list[Any] = [
    (np.int16, (CODES, FEATURE_WIDTH)),
    (np.int32, (HIDDEN,)),
    (np.int32, (HIDDEN,)),
    (np.int16, (CODES, 2)),
    (np.int16, (2, 2 * NEAR + 1, 2 * NEAR + 1)),
]


class Weights(NamedTuple):
    """The network's parameters, with the types and shapes in `_LAYOUT`."""

    features: Array  # a row for each code; row 0, for occupied cells, is zero
    bias: Array
    output: Array
    priors: Array  # to play on a cell with this code of one's own, and of the other side's
    nearness: Array  # priors around one's own last move, and the other's


@functools.cache
def shipped_weights() -> Weights:
    """The weights that the levels and `threat:ms=` play with."""
    with resources.as_file(resources.files(__package__) / "weights.npz") as path:
        return read_weights(path)


def read_weights(path: Path) -> Weights:
    """Read a file that `write_weights` has written."""
    try:
        with np.load(path) as arrays:
            version = int(arrays["version"])
            weights = Weights(*(arrays[key] for key in _FILE_KEYS)) if version == WEIGHTS_VERSION else None
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "it is not a file that scripts/fitting/gomoku.py has written"
        raise InputError(f"Cannot read the engine's weights from {path}: {reason}.") from None
    if weights is None:
        raise InputError(f"{path} has format version {version}, not {WEIGHTS_VERSION}.")
    if [(array.dtype, array.shape) for array in weights] != _LAYOUT:
        raise InputError(f"The weights in {path} are for another network than this engine's.")
    return weights


def write_weights(path: Path, weights: Weights) -> None:
    """Write weights as a NumPy `.npz` file, with its format version."""
    arrays: dict[str, Any] = dict(zip(_FILE_KEYS, weights, strict=True))
    np.savez_compressed(path, version=WEIGHTS_VERSION, **arrays)


def install(w: Workspace, weights: Weights) -> None:
    """Copy weights, which are fitted to five in a row, into a workspace."""
    if line_length(w["rule"]) < N_IN_ROW:  # a lone stone makes a two there, so bare lines would swamp the score
        weights = weights._replace(features=weights.features[codes_without_twos()])
    for name in ("features", "bias", "output", "priors"):
        w[name][...] = getattr(weights, name)
    offsets = np.arange(-NEAR, NEAR + 1)
    w["nearness"][:, CELLS + STRIDE * offsets[:, None] + offsets] = weights.nearness


@inline
def network_score(w: Workspace) -> int:
    """The score for the side to move. The accumulators are brought up to date only here, as most nodes never ask."""
    for height in range(w.accumulated, w.height):
        accumulators = w.accumulators[height + 1]
        copy_into(accumulators, w.accumulators[height])
        for change in range(w.change_counts[height]):
            infos = w.change_infos[height, change]
            exchange_rows(accumulators[0], w.features, infos[2] & CODE_MASK, infos[0] & CODE_MASK)
            exchange_rows(accumulators[1], w.features, infos[3] & CODE_MASK, infos[1] & CODE_MASK)
    w.accumulated = w.height
    own, other, total = w.accumulators[w.height, w.side & 1], w.accumulators[w.height, ~w.side & 1], 0
    for unit in range(HIDDEN):
        total += max(0, w.bias[unit] + own[unit] + other[HIDDEN + unit]) * w.output[unit]
    return min(MAX_EVALUATION, max(-MAX_EVALUATION, total >> OUTPUT_SHIFT))


@inline
def move_prior(w: Workspace, cell: int) -> int:
    """How likely a move is to be the best, before any search."""
    total = w.priors[code_at(w, w.side, cell), 0] + w.priors[code_at(w, 1 - w.side, cell), 1]
    for age in range(2):
        earlier = w.played[w.height + age]
        total += w.nearness[age, np.uint64(CELLS + cell - earlier)] if earlier != NO_CELL else 0
    return total
