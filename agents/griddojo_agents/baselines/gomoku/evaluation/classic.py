"""The evaluator of the frozen levels and the prover: one layer of 16 units, updated with each stone.

Each empty cell adds a row of `features` for each side, chosen by that side's code there. The first half of the mover's
sum and the second half of the other's are rectified. It was fitted to games of 15x15 freestyle.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from griddojo.core.arrays import Array, aligned_record
from griddojo.core.compiler.vectors import load, store
from griddojo.core.intrinsics import as_int, fill_bytes
from griddojo.core.jit import inline, kernel
from griddojo.gomoku.rules import N_IN_ROW, line_length
from griddojo_agents.baselines.gomoku.evaluation.scores import bounded, nearness_at, spread_nearness
from griddojo_agents.baselines.gomoku.position.board import code_at, is_empty
from griddojo_agents.baselines.gomoku.position.patterns import CODE_MASK, CODES, codes_without_twos
from griddojo_agents.baselines.gomoku.position.workspace import CELLS, MAX_PLY, STRIDE, Workspace

_WIDTH, _HIDDEN = 32, 16
_OUTPUT_SHIFT = 10


class Weights(NamedTuple):
    """The parameters, with the types and shapes in `LAYOUT`."""

    features: Array  # a row for each code; row 0, for occupied cells, is zero
    bias: Array
    output: Array
    urges: Array  # the prior of a cell with this code of one's own, and of the other side's
    nearness: Array


LAYOUT: list[Any] = [
    (np.int16, (CODES, _WIDTH)),
    (np.int32, (_HIDDEN,)),
    (np.int32, (_HIDDEN,)),
    (np.int16, (CODES, 2)),
    (np.int16, (2, 9, 9)),
]

EVALUATOR = np.dtype(
    [
        ("features", "i2", (CODES, _WIDTH)),
        ("sums", "i2", (MAX_PLY + 1, 2, _WIDTH)),  # by height and side; valid up to `summed`
        ("bias", "i4", _HIDDEN),
        ("output", "i4", _HIDDEN),
        ("urges", "i2", (CODES, 2)),
        ("nearness", "i2", (2, 2 * CELLS)),
        ("summed", "i8"),
    ],
    align=True,
)
Evaluator: TypeAlias = Any


def new_evaluator(weights: Weights, rule: int) -> Evaluator:
    """An evaluator for this `rule_code`."""
    e = aligned_record(EVALUATOR)
    e["features"], e["bias"], e["output"], e["urges"] = weights[:4]
    if line_length(rule) < N_IN_ROW:  # a lone stone makes a two there, so bare lines would swamp the score
        e["features"] = weights.features[codes_without_twos()]
    spread_nearness(e["nearness"], weights.nearness)
    return e


@inline
def _row(e: Evaluator, info: int) -> Any:
    return load(e.features, (as_int(info) & CODE_MASK) * _WIDTH)


@kernel
def start(e: Evaluator, w: Workspace) -> None:
    """Sum the features of the position that has been loaded."""
    fill_bytes(e.sums[0], 0)
    for cell in range(w.size * STRIDE):
        for side in range(2 * is_empty(w, cell)):
            store(e.sums, side * _WIDTH, load(e.sums, side * _WIDTH) + _row(e, code_at(w, side, cell)) - _row(e, 0))
    e.summed = 0


@inline
def after_move(e: Evaluator, w: Workspace) -> None:
    """The sums are brought up to date only for a `value`, as most nodes never ask."""


@inline
def after_undo(e: Evaluator, w: Workspace) -> None:
    """The sums above this height are of another line from now on."""
    e.summed = min(e.summed, as_int(w.height))


@inline
def value(e: Evaluator, w: Workspace) -> int:
    """The score for the side to move."""
    black, white = load(e.sums[e.summed], 0), load(e.sums[e.summed], _WIDTH)
    for height in range(e.summed, as_int(w.height)):
        for change in range(w.change_counts[height]):
            infos = w.change_infos[height, change]
            black += _row(e, infos[2]) - _row(e, infos[0])
            white += _row(e, infos[3]) - _row(e, infos[1])
        store(e.sums[height + 1], 0, black)
        store(e.sums[height + 1], _WIDTH, white)
    e.summed = w.height
    own, other, total = e.sums[w.height, w.side & 1], e.sums[w.height, ~w.side & 1], 0
    for unit in range(_HIDDEN):
        total += max(0, e.bias[unit] + own[unit] + other[_HIDDEN + unit]) * e.output[unit]
    return bounded(total >> _OUTPUT_SHIFT)


@inline
def policy(e: Evaluator, w: Workspace, cell: int) -> int:
    """The prior of a move."""
    urge = e.urges[code_at(w, w.side, cell), 0] + e.urges[code_at(w, 1 - w.side, cell), 1]
    return urge + nearness_at(e.nearness, w, cell)
