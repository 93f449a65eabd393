"""The fitted part of the engine: what a position is worth, and which moves to try first.

Each empty cell adds a row of `features` for each side, chosen by that side's code there. The first half
of the mover's sum and the second half of the other's go through one rectified layer. Everything is whole
numbers, so a level plays the same game on every machine. `scripts/fit_gomoku.py` makes the weights.
"""

import functools
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array
from griddojo.core.intrinsics import copy_into
from griddojo.core.jit import inline, subroutine
from griddojo_agents.baselines.gomoku.board import CELLS, HIDDEN, NO_CELL, STRIDE, Memory, code_at
from griddojo_agents.baselines.gomoku.lanes import exchange_rows
from griddojo_agents.baselines.gomoku.patterns import CODE_MASK

WEIGHTS_VERSION = 1
#: A score of SCORE_SCALE is odds of e to 1 on winning. Urges are in the same unit: log-odds of being best.
SCORE_SCALE = 200
MAX_EVALUATION = 4000
OUTPUT_SHIFT = 10
NEAR = 4


class Weights(NamedTuple):
    features: Array  # int16 (CODES, LANES); row 0, for occupied cells, is zero
    bias: Array  # int32 (HIDDEN,)
    output: Array  # int32 (HIDDEN,)
    urges: Array  # int16 (CODES, 2): to play on a cell with this code of one's own, and of the other side's
    nearness: Array  # int16 (2, 2 * NEAR + 1, 2 * NEAR + 1): urges around one's own last move, and the other's


@functools.cache
def shipped_weights() -> Weights:
    with resources.as_file(resources.files(__package__) / "weights.npz") as path:
        return read_weights(path)


def read_weights(path: Path) -> Weights:
    with np.load(path) as arrays:
        if arrays["version"] != WEIGHTS_VERSION:
            raise InputError(f"{path} has format version {arrays['version']}, not {WEIGHTS_VERSION}.")
        return Weights(*(arrays[name] for name in Weights._fields))


def write_weights(path: Path, weights: Weights) -> None:
    np.savez_compressed(path, version=WEIGHTS_VERSION, **weights._asdict())


def install(m: Memory, weights: Weights) -> None:
    for name in ("features", "bias", "output", "urges"):
        m[name][...] = getattr(weights, name)
    offsets = np.arange(-NEAR, NEAR + 1)
    m["nearness"][:, CELLS + STRIDE * offsets[:, None] + offsets] = weights.nearness


@subroutine
def evaluate(m: Memory) -> int:
    """The score for the side to move. Sums are brought up to date only here, as most nodes never ask."""
    for height in range(m.summed, m.height):
        sums = m.sums[height + 1]
        copy_into(sums, m.sums[height])
        for change in range(m.change_counts[height]):
            infos = m.change_infos[height, change]
            exchange_rows(sums[0], m.features, infos[2] & CODE_MASK, infos[0] & CODE_MASK)
            exchange_rows(sums[1], m.features, infos[3] & CODE_MASK, infos[1] & CODE_MASK)
    m.summed = m.height
    own, other, total = m.sums[m.height, m.side & 1], m.sums[m.height, ~m.side & 1], 0
    for unit in range(HIDDEN):
        total += max(0, m.bias[unit] + own[unit] + other[HIDDEN + unit]) * m.output[unit]
    return min(MAX_EVALUATION, max(-MAX_EVALUATION, total >> OUTPUT_SHIFT))


@inline
def urge(m: Memory, cell: int) -> int:
    """How likely a move is to be the best."""
    total = m.urges[code_at(m, m.side, cell), 0] + m.urges[code_at(m, 1 - m.side, cell), 1]
    for age in range(2):
        earlier = m.played[m.height + age]
        total += m.nearness[age, np.uint64(CELLS + cell - earlier)] if earlier != NO_CELL else 0
    return total
