"""The evaluator of our strongest engine: a network that sees each cell's lines, and its neighbours along them.

The *candidates* are the empty cells where a stone of either side would make an open two or more. Each gets WIDTH
units from both sides' threat codes there, and from the *window* of eight cells around it on each of its four lines.
The first RAY units are rectified and passed along those lines, with a weight of 4 at one cell's distance and of 1 at
four. A line's sum is rectified together with its window's *gate*, so a cell can learn that a three here leads to a four
there. What the four lines bring is *mixed* into the other units, which are rectified only then.
The sums and the maxima of all these features go through one hidden layer, which gives the value, and the weights that
turn a candidate's features into its prior.

It is all whole numbers, so `threat:6` plays the same game on every machine. A stone changes the rays of most
candidates, so only finished scores and priors are kept from one position to the next.
`scripts/fitting/gomoku.py` makes the weights.
"""

import functools
from typing import Any, NamedTuple, TypeAlias

import numba
import numpy as np

from griddojo.core.arrays import Array, aligned_record
from griddojo.core.compiler.vectors import (
    LANES,
    dot,
    high_product,
    load,
    loader,
    maximum,
    minimum,
    repeater,
    saturated_sum,
    store,
    transformer,
)
from griddojo.core.intrinsics import as_int, copy_into, lowest_bit
from griddojo.core.jit import inline, subroutine
from griddojo.gomoku.rules import MAX_SIZE, RENJU
from griddojo_agents.baselines.gomoku.evaluation.scores import SCORE_SCALE, bounded, nearness_at, spread_nearness
from griddojo_agents.baselines.gomoku.position.board import STEPS, code_at, position_key, scan, scan_starts, window_at
from griddojo_agents.baselines.gomoku.position.patterns import CODES, TWO
from griddojo_agents.baselines.gomoku.position.workspace import CELLS, STRIDE, Tuning, Workspace

RAY, WIDTH, FEATURES, HIDDEN = 16, 32, 48, LANES
REACH = 4
#: A *stretch* is what one side can use of a window: on each side, the cells up to the first that is blocked.
STRETCHES = 32 * 32
#: A *view* has weights of its own: five or more in a row, Renju with Black to move, and Renju with White to move.
VIEWS = 3
#: What 1 is in a feature, in a weight of a dense layer, in the policy's weights and in `Weights.output`.
UNIT, WEIGHT_UNIT, POLICY_UNIT, OUTPUT_UNIT = 128, 4096, 512, 1600

TUNING = Tuning(
    counter_move_bonus=76,
    history_weight=4,
    late_reduction=71,
    priority_gap_reduction=25,
    cut_node_reduction=30,
    pv_extension=18,
    counter_four_reduction=20,
    four_reduction=2,
    three_extension=4,
    block_extension=4,
    defence_extension=17,
    futility_margin=125,
    improving_margin=8,
    futility_base=14,
    razor_base=360,
    razor_margin=38,
    no_table_move_reduction=13,
    moves_base=26,
    moves_quadratic=4,
    moves_linear=32,
    moves_improving=2,
    priority_gap_base=364,
    priority_gap_margin=155,
    defence_cost=3,
)

_MAX_WINDOWS, _KNOWN_VALUES, _KNOWN_POLICIES = 2048, 2**16, 2**14
_MOST_KNOWN_PRIORS = 128  # of one position
_MAX_UNIT = 8 * UNIT - 1  # so that no ray overflows
_MARGIN = REACH * (STRIDE + 1)
_FAR_PRIOR = -12 * SCORE_SCALE
_NOTHING, _VALUE, _POLICY = range(3)  # what has been worked out for this position

_load, _repeated = loader(RAY), repeater(numba.int16, RAY)
_transformed = transformer(RAY, WEIGHT_UNIT.bit_length() - 1)


class Weights(NamedTuple):
    """The parameters, as in `LAYOUT`. A first index of 2 is for the side to move, and then for the other."""

    codes: Array
    stretches: Array  # the units, and then the gate
    factors: Array  # on a ray, in 65,536ths
    mix: Array  # as `transformer` wants it
    hidden: Array  # from the sums, and then the maxima
    hidden_bias: Array
    output: Array  # with a bias after the hidden units' weights
    policy: Array
    policy_bias: Array
    nearness: Array


LAYOUT = [
    (np.int16, (VIEWS, 2, CODES, WIDTH)),
    (np.int16, (2, STRETCHES, FEATURES)),
    (np.int16, (RAY,)),
    (np.int16, (RAY // 2, RAY, 2)),
    (np.int16, (VIEWS, HIDDEN, 2 * FEATURES)),
    (np.int16, (VIEWS, HIDDEN)),
    (np.int16, (VIEWS, HIDDEN + 1)),
    (np.int16, (FEATURES, HIDDEN)),
    (np.int16, (FEATURES,)),
    (np.int16, (2, 2 * REACH + 1, 2 * REACH + 1)),
]

EVALUATOR = np.dtype(
    [
        # The first seven are on 32-byte boundaries.
        ("codes", "i2", (2, 2, CODES, WIDTH)),  # by view, of the rule's one or two
        ("windows", "i2", (_MAX_WINDOWS, FEATURES)),
        ("hidden", "i2", (2, HIDDEN, 2 * FEATURES)),
        ("policy", "i2", (FEATURES, HIDDEN)),
        ("sources", "i2", (CELLS + 2 * _MARGIN, RAY)),  # zero but for the candidates, while rays are summed
        ("features", "i2", (MAX_SIZE**2, FEATURES)),
        ("mix", "i2", (RAY // 2, RAY, 2)),
        ("factors", "i2", RAY),
        ("summary", "i2", 2 * FEATURES),
        ("units", "i2", HIDDEN),
        ("weights", "i2", FEATURES),  # of the policy in this position
        ("hidden_bias", "i2", (2, HIDDEN)),
        ("output", "i2", (2, HIDDEN + 1)),
        ("policy_bias", "i2", FEATURES),
        ("nearness", "i2", (2, 2 * CELLS)),
        ("window_rows", "u2", (2, 4 ** (2 * REACH))),  # by the side to move
        ("cells", "u2", MAX_SIZE**2),
        ("rows", "u2", (MAX_SIZE**2, 4)),
        ("slots", "u2", CELLS),  # a candidate's place in `cells`
        ("priors", "i2", MAX_SIZE**2),  # without their nearness
        ("known_priors", "i2", (_KNOWN_POLICIES, _MOST_KNOWN_PRIORS)),
        ("known_keys", "i8", _KNOWN_POLICIES),
        ("known", "i8", _KNOWN_VALUES),  # a key, with a score in its low 16 bits
        ("count", "i8"),
        ("view_mask", "i8"),
        ("stage", "i8"),
    ],
    align=True,
)
Evaluator: TypeAlias = Any


@functools.cache
def window_table() -> tuple[Array, Array]:
    """For each side to move, the number of each `window_at`; and for each number, the mover's and the other's stretch.

    A half of a stretch is a 1, and then a bit for each of its cells, from the nearest on, that is set for a stone.
    """
    cells = np.arange(4 ** (2 * REACH))[:, None] >> 2 * np.arange(2 * REACH) & 3
    stretches = []
    for side in range(2):
        halves = []
        for arm in (cells[:, REACH - 1 :: -1], cells[:, REACH:]):
            half, is_open = np.ones(len(cells), np.int64), True
            for cell in arm.T:
                is_open &= cell >> side & 1 == 1
                half = np.where(is_open, 2 * half + (cell != 3), half)
            halves.append(half)
        stretches.append(32 * np.minimum(*halves) + np.maximum(*halves))
    pairs, rows = np.unique([stretches[s] * STRETCHES + stretches[1 - s] for s in range(2)], return_inverse=True)
    return rows.reshape(2, -1).astype(np.uint16), np.column_stack(np.divmod(pairs, STRETCHES))


def new_evaluator(weights: Weights, rule: int) -> Evaluator:
    """An evaluator for this `rule_code` of five in a row."""
    e, (rows, stretches) = aligned_record(EVALUATOR), window_table()
    e["view_mask"], views = (1, [1, 2]) if rule == RENJU else (0, [0, 0])
    for name in ("codes", "hidden", "hidden_bias", "output"):
        e[name] = getattr(weights, name)[views]
    for name in ("factors", "mix", "policy", "policy_bias"):
        e[name] = getattr(weights, name)
    e["window_rows"] = rows
    e["windows"][: len(stretches)] = weights.stretches[0, stretches[:, 0]] + weights.stretches[1, stretches[:, 1]]
    spread_nearness(e["nearness"], weights.nearness)
    return e


@inline
def after_move(e: Evaluator, w: Workspace) -> None:
    """Forget the last position."""
    e.stage = _NOTHING


start = after_undo = after_move


@inline
def candidates(w: Workspace, first: int) -> int:
    """Bit `k` says that cell `first + k` is one."""
    return scan(w, 0, first, TWO) | scan(w, 1, first, TWO)


@inline
def _rectified(units: Any) -> Any:
    return minimum(maximum(units, _repeated(0)), _repeated(_MAX_UNIT))


@inline
def _read_cells(e: Evaluator, w: Workspace) -> None:
    """List the candidates, with their own units."""
    side, count = w.side & 1, 0
    codes, window_rows = e.codes[side & e.view_mask], e.window_rows[side]
    for first in scan_starts(w):
        cells = candidates(w, first)
        while cells:
            cell, slot = first + lowest_bit(cells), np.uint64(count)
            cells &= cells - 1
            own, other = as_int(code_at(w, side, cell)) * WIDTH, (CODES + as_int(code_at(w, 1 - side, cell))) * WIDTH
            low, high = _load(codes, own) + _load(codes, other), _load(codes, own + RAY) + _load(codes, other + RAY)
            for direction in range(4):
                row = e.rows[slot, direction] = window_rows[np.uint64(window_at(w, cell, direction))]
                low += _load(e.windows, as_int(row) * FEATURES)
                high += _load(e.windows, as_int(row) * FEATURES + RAY)
            store(e.sources, (_MARGIN + cell) * RAY, _rectified(low))
            store(e.features, count * FEATURES, _rectified(low))
            store(e.features, count * FEATURES + RAY, high)
            e.cells[slot], e.slots[np.uint64(cell)] = cell, count
            count += 1
    e.count = count


@inline
def ray(load: Any, sources: Array, centre: int, step: int) -> Any:
    """The weighted sum of the vectors at up to four steps from the flat index `centre`."""
    total = reached = load(sources, centre - step) + load(sources, centre + step)
    for distance in range(2, REACH + 1):
        reached += load(sources, centre - distance * step) + load(sources, centre + distance * step)
        total += reached
    return total


@inline
def _follow_rays(e: Evaluator) -> None:
    """Give each candidate what its lines bring."""
    zero, factors = _repeated(0), _load(e.factors, 0)
    for index in range(e.count):
        slot, c = np.uint64(index), zero
        centre = (_MARGIN + as_int(e.cells[slot])) * RAY
        for direction in range(4):
            gate = _load(e.windows, as_int(e.rows[slot, direction]) * FEATURES + WIDTH)
            c += maximum(high_product(ray(_load, e.sources, centre, STEPS[direction] * RAY), factors) + gate, zero)
        store(e.features, index * FEATURES + WIDTH, c)


@inline
def _mix_and_pool(e: Evaluator) -> None:
    sum_a = sum_b = sum_c = top_a = top_b = top_c = zero = _repeated(0)
    for index in range(e.count):
        first = index * FEATURES
        a, c = _load(e.features, first), _load(e.features, first + WIDTH)
        b = _rectified(_load(e.features, first + RAY) + _transformed(e.features, first + WIDTH, e.mix))
        store(e.features, first + RAY, b)
        store(e.sources, (_MARGIN + as_int(e.cells[np.uint64(index)])) * RAY, zero)
        sum_a, sum_b, sum_c = saturated_sum(sum_a, a), saturated_sum(sum_b, b), saturated_sum(sum_c, c)
        top_a, top_b, top_c = maximum(top_a, a), maximum(top_b, b), maximum(top_c, c)
    for index, part in enumerate((sum_a, sum_b, sum_c, top_a, top_b, top_c)):
        store(e.summary, index * RAY, part)


@inline
def _dot(inputs: Array, matrix: Array, start: int) -> int:
    """With the row of the matrix from this flat index on. LLVM has good code only for lanes of a power of two."""
    total = 0
    for part in range(0, len(inputs) - RAY, LANES):
        total += dot(load(inputs, part), load(matrix, start + part))
    last = len(inputs) - RAY
    return total + dot(_load(inputs, last), _load(matrix, start + last)) if len(inputs) % LANES else total


@subroutine
def _work_out_units(e: Evaluator, w: Workspace) -> None:
    _read_cells(e, w)
    _follow_rays(e)
    _mix_and_pool(e)
    view = w.side & e.view_mask & 1
    for unit in range(HIDDEN):
        total = _dot(e.summary, e.hidden[view], unit * 2 * FEATURES) // WEIGHT_UNIT
        e.units[unit] = min(max(0, total + e.hidden_bias[view, unit]), 2**13)
    e.stage = _VALUE


@inline
def _work_out_priors(e: Evaluator, w: Workspace) -> None:
    if e.stage == _NOTHING:
        _work_out_units(e, w)
    for feature in range(FEATURES):
        total = _dot(e.units, e.policy, feature * HIDDEN) // (WEIGHT_UNIT * UNIT // POLICY_UNIT)
        e.weights[feature] = total + e.policy_bias[feature]
    for slot in range(e.count):
        e.priors[slot] = _dot(e.weights, e.features, slot * FEATURES) * SCORE_SCALE // (UNIT * POLICY_UNIT)


@subroutine
def _find_priors(e: Evaluator, w: Workspace) -> None:
    """A search comes back to a position at each depth."""
    key = position_key(w)
    place = np.uint64(key & _KNOWN_POLICIES - 1)
    if e.known_keys[place] == key:
        count = 0
        for first in scan_starts(w):
            cells = candidates(w, first)
            while cells:
                cell = first + lowest_bit(cells)
                cells &= cells - 1
                e.cells[np.uint64(count)], e.slots[np.uint64(cell)] = cell, count
                count += 1
        e.count = count
        copy_into(e.priors[:count], e.known_priors[place, :count])
    else:
        _work_out_priors(e, w)
        if e.count <= _MOST_KNOWN_PRIORS:
            e.known_keys[place] = key
            copy_into(e.known_priors[place, : e.count], e.priors[: e.count])
    e.stage = _POLICY


@inline
def value(e: Evaluator, w: Workspace) -> int:
    """The score for the side to move."""
    key = position_key(w)
    place = np.uint64(key & _KNOWN_VALUES - 1)
    if (e.known[place] ^ key) >> 16 or not e.known[place]:
        _work_out_units(e, w)
        output = e.output[w.side & e.view_mask & 1]
        total = _dot(e.units, output, 0) + UNIT * output[HIDDEN]
        e.known[place] = key >> 16 << 16 | bounded(total // (UNIT * OUTPUT_UNIT // SCORE_SCALE)) & 0xFFFF
    return as_int(np.int16(e.known[place]))


@inline
def policy(e: Evaluator, w: Workspace, cell: int) -> int:
    """The prior of a move."""
    if e.stage != _POLICY:
        _find_priors(e, w)
    slot = as_int(e.slots[np.uint64(cell)])
    is_candidate = slot < e.count and e.cells[slot] == cell
    return (e.priors[slot] if is_candidate else _FAR_PRIOR) + nearness_at(e.nearness, w, cell)
