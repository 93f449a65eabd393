"""The Gomoku engine's network in floating point, and the gradients of its losses, in one kernel.

It follows `baselines/gomoku/evaluation/network.py`, and takes a tenth of the time that torch would.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from griddojo.core.arrays import Array, aligned_record
from griddojo.core.compiler.vectors import is_above, loader, maximum, repeater, store, total
from griddojo.core.intrinsics import as_int, fill_bytes, lowest_bit
from griddojo.core.jit import inline, kernel, subroutine
from griddojo.gomoku.rules import BLACK, MAX_SIZE, RENJU
from griddojo_agents.baselines.gomoku.evaluation.network import (
    FEATURES,
    HIDDEN,
    RAY,
    REACH,
    WIDTH,
    candidates,
    ray,
    window_table,
)
from griddojo_agents.baselines.gomoku.position.board import (
    STEPS,
    code_at,
    has,
    is_forbidden_to,
    load,
    scan_starts,
    threat_at,
    window_at,
)
from griddojo_agents.baselines.gomoku.position.patterns import CODES, FOUR, OPEN_FOUR
from griddojo_agents.baselines.gomoku.position.tactics import defences, quick_vcf
from griddojo_agents.baselines.gomoku.position.workspace import (
    CELLS,
    DECISIVE,
    NO_CELL,
    STRIDE,
    Workspace,
)

VALUE_WEIGHT = 4
#: Offsets that are the same up to symmetry share a number, and the last is for all that are far away.
OFFSETS = (REACH + 1) ** 2 + 1

_MARGIN, _MOST = REACH * (STRIDE + 1), MAX_SIZE**2
_load, _repeated = loader(RAY), repeater(numba.float32, RAY)


class Tables(NamedTuple):
    """The parameters as the kernel reads them, or their gradients. Dense layers have their bias in the last row."""

    codes: Any  # (VIEWS, 2, CODES, WIDTH)
    windows: Any  # (windows, FEATURES)
    factors: Any  # (RAY,)
    mix: Any  # (RAY + 1, RAY)
    hidden: Any  # (VIEWS, 2 * FEATURES + 1, HIDDEN)
    output: Any  # (VIEWS, HIDDEN + 1)
    policy: Any  # (HIDDEN + 1, FEATURES)
    nearness: Any  # (2, OFFSETS)


_ROOM = np.dtype(
    [
        *((name, "f4", (_MOST, FEATURES)) for name in ("features", "by_feature")),
        ("rays", "f4", (_MOST, 4, RAY)),
        ("mixed", "f4", RAY),
        ("sources", "f4", (CELLS + 2 * _MARGIN, RAY)),
        ("by_ray", "f4", (4, CELLS + 2 * _MARGIN, RAY)),
        *((name, "f4", 2 * FEATURES) for name in ("summary", "by_summary")),
        *((name, "f4", HIDDEN) for name in ("units", "by_unit")),
        *((name, "f4", FEATURES) for name in ("weights", "by_weight")),
        ("logits", "f4", _MOST),
        ("cells", "i8", _MOST),
        ("rows", "i8", (_MOST, 8)),  # flat indices: four windows, two codes and two offsets
        ("window_rows", "u2", (2, 4 ** (2 * REACH))),
        ("board", "i1", _MOST),
    ],
    align=True,
)


def new_room() -> Any:
    """Where `add_gradients` keeps what it has worked out about a position."""
    room = aligned_record(_ROOM)
    room["window_rows"] = window_table()[0]
    return room


def offset_number(rows: Any, cols: Any) -> Any:
    """Plain arithmetic, for arrays and for kernels."""
    near, far = np.minimum(abs(rows), abs(cols)), np.maximum(abs(rows), abs(cols))
    return (near * (REACH + 1) + far) * (far <= REACH) + (OFFSETS - 1) * (far > REACH)


_offset_number = inline(offset_number)


@inline
def _add(array: Array, start: int, vector: Any) -> None:
    store(array, start, _load(array, start) + vector)


@subroutine
def _dense(matrix: Array, inputs: Array, outputs: Array) -> None:
    width = len(outputs)
    for part in range(0, width, RAY):
        sums = _load(matrix, len(inputs) * width + part)
        for row in range(len(inputs)):
            sums += _repeated(inputs[row]) * _load(matrix, row * width + part)
        store(outputs, part, sums)


@subroutine
def _dense_back(matrix: Array, by_matrix: Array, inputs: Array, by_output: Array, by_input: Array) -> None:
    width = len(by_output)
    for row in range(len(inputs) + 1):
        sums, given = _repeated(0), _repeated(inputs[row] if row < len(inputs) else 1)
        for part in range(0, width, RAY):
            _add(by_matrix, row * width + part, given * _load(by_output, part))
            sums += _load(matrix, row * width + part) * _load(by_output, part)
        if row < len(inputs):
            by_input[row] += total(sums)


@subroutine
def _list_candidates(w: Workspace, r: Any, view: int, last_moves: tuple[int, int]) -> int:
    count = 0
    for first in scan_starts(w):
        cells = candidates(w, first)
        while cells:
            cell = r.cells[count] = first + lowest_bit(cells)
            cells &= cells - 1
            for direction in range(4):
                r.rows[count, direction] = as_int(r.window_rows[w.side, window_at(w, cell, direction)]) * FEATURES
            for role in range(2):
                r.rows[count, 4 + role] = ((2 * view + role) * CODES + as_int(code_at(w, w.side ^ role, cell))) * WIDTH
                row, col = divmod(last_moves[role], w.size)
                r.rows[count, 6 + role] = _offset_number(row - cell // STRIDE, col - cell % STRIDE)
            count += 1
    return count


@subroutine
def _features(p: Tables, r: Any, count: int) -> None:
    zero = _repeated(0)
    for slot in range(count):
        for part in (0, RAY):
            units = _load(p.codes, r.rows[slot, 4] + part) + _load(p.codes, r.rows[slot, 5] + part)
            for direction in range(4):
                units += _load(p.windows, r.rows[slot, direction] + part)
            store(r.features, slot * FEATURES + part, units if part else maximum(units, zero))
        store(r.sources, (_MARGIN + r.cells[slot]) * RAY, _load(r.features, slot * FEATURES))
    fill_bytes(r.summary, 0)
    for slot in range(count):
        units = zero
        for direction in range(4):
            sums = ray(_load, r.sources, (_MARGIN + r.cells[slot]) * RAY, STEPS[direction] * RAY)
            store(r.rays, (4 * slot + direction) * RAY, sums)
            units += maximum(sums * _load(p.factors, 0) + _load(p.windows, r.rows[slot, direction] + WIDTH), zero)
        store(r.features, slot * FEATURES + WIDTH, units)
        _dense(p.mix, r.features[slot, WIDTH:], r.mixed)
        start = slot * FEATURES + RAY
        store(r.features, start, maximum(_load(r.features, start) + _load(r.mixed, 0), zero))
        for part in range(0, FEATURES, RAY):
            units = _load(r.features, slot * FEATURES + part)
            _add(r.summary, part, units)
            store(r.summary, FEATURES + part, maximum(units, _load(r.summary, FEATURES + part)))
    for slot in range(count):
        store(r.sources, (_MARGIN + r.cells[slot]) * RAY, zero)


@subroutine
def _features_back(p: Tables, g: Tables, r: Any, count: int) -> None:
    """`by_feature` has the policy's part so far."""
    zero, by_factor = _repeated(0), _repeated(0)
    for slot in range(count):
        for part in range(0, FEATURES, RAY):
            is_top = _repeated(1) - is_above(
                _load(r.summary, FEATURES + part), _load(r.features, slot * FEATURES + part)
            )
            pooled = _load(r.by_summary, part) + is_top * _load(r.by_summary, FEATURES + part)
            _add(r.by_feature, slot * FEATURES + part, pooled)
        start = slot * FEATURES + RAY
        store(r.mixed, 0, is_above(_load(r.features, start), zero) * _load(r.by_feature, start))
        _dense_back(p.mix, g.mix, r.features[slot, WIDTH:], r.mixed, r.by_feature[slot, WIDTH:])
        for direction in range(4):
            sums, gate = _load(r.rays, (4 * slot + direction) * RAY), r.rows[slot, direction] + WIDTH
            is_open = is_above(sums * _load(p.factors, 0) + _load(p.windows, gate), zero)
            by_gate = is_open * _load(r.by_feature, slot * FEATURES + WIDTH)
            _add(g.windows, gate, by_gate)
            by_factor += by_gate * sums
            store(r.by_ray[direction], (_MARGIN + r.cells[slot]) * RAY, by_gate * _load(p.factors, 0))
    _add(g.factors, 0, by_factor)
    for slot in range(count):
        for direction in range(4):
            centre, step = (_MARGIN + r.cells[slot]) * RAY, STEPS[direction] * RAY
            _add(r.by_feature, slot * FEATURES, ray(_load, r.by_ray[direction], centre, step))
        for part in (0, RAY):
            start = slot * FEATURES + part
            by_unit = is_above(_load(r.features, start), zero) * _load(r.by_feature, start)
            for direction in range(4):
                _add(g.windows, r.rows[slot, direction] + part, by_unit)
            for role in range(2):
                _add(g.codes, r.rows[slot, 4 + role] + part, by_unit)
    for slot in range(count):
        for direction in range(4):
            store(r.by_ray[direction], (_MARGIN + r.cells[slot]) * RAY, zero)


@subroutine
def _policy(w: Workspace, p: Tables, g: Tables, r: Any, count: int, best: int) -> float:
    """The loss among the candidates that a search would list, or 0 if `best` is none of them."""
    _dense(p.policy, r.units, r.weights)
    is_defending, stoppers, target, top = has(w, 1 - w.side, OPEN_FOUR), defences(w), -1, np.float32(-1e4)
    for slot in range(count):
        cell, sums = r.cells[slot], _repeated(0)
        for part in range(0, FEATURES, RAY):
            sums += _load(r.features, slot * FEATURES + part) * _load(r.weights, part)
        r.logits[slot] = total(sums) + p.nearness[0, r.rows[slot, 6]] + p.nearness[1, r.rows[slot, 7]]
        if is_forbidden_to(w, w.side, cell) or (
            is_defending and threat_at(w, w.side, cell) < FOUR and cell not in stoppers
        ):
            r.logits[slot] = -1e4
        elif cell == best:
            target = slot
        top = max(top, r.logits[slot])
    if target < 0:
        return 0.0
    weights = 0.0
    for slot in range(count):
        r.logits[slot] = math.exp(max(r.logits[slot] - top, np.float32(-20)))
        weights += r.logits[slot]
    fill_bytes(r.by_weight, 0)
    for slot in range(count):
        by_logit = r.logits[slot] / weights - (slot == target)
        for role in range(2):
            g.nearness[role, r.rows[slot, 6 + role]] += by_logit
        for part in range(0, FEATURES, RAY):
            store(r.by_feature, slot * FEATURES + part, _repeated(by_logit) * _load(r.weights, part))
            _add(r.by_weight, part, _repeated(by_logit) * _load(r.features, slot * FEATURES + part))
    _dense_back(p.policy, g.policy, r.units, r.by_weight, r.by_unit)
    return math.log(weights / r.logits[target])


@kernel
def add_gradients(
    w: Workspace, r: Any, p: Tables, g: Tables, plies: Array, targets: Array, rows: Array, results: Array
) -> None:
    """Add to `g` for these rows of PLY. Each one's `results` are its log-odds of winning, and the loss of its policy.

    They stay as they are for a win by fours, which the search never asks the network about.
    """
    for index in range(len(rows)):
        row = rows[index]
        stones, w.size = as_int(plies[row].stones), plies[row].size
        board = r.board[: w.size**2]
        fill_bytes(board, 0)
        for ply in range(stones):
            board[plies[row - stones + ply].played] = -BLACK if ply % 2 else BLACK
        load(w, board, -BLACK if stones % 2 else BLACK)
        if plies[row].score >= DECISIVE and quick_vcf(w, NO_CELL, 8):
            continue
        view = 1 + w.side if w.rule == RENJU else 0
        count = _list_candidates(w, r, view, (as_int(plies[row - 2].played), as_int(plies[row - 1].played)))
        _features(p, r, count)
        _dense(p.hidden[view], r.summary, r.units)
        odds = p.output[view, HIDDEN]
        for unit in range(HIDDEN):
            r.units[unit] = max(r.units[unit], 0)
            odds += r.units[unit] * p.output[view, unit]
        by_odds = VALUE_WEIGHT * (1 / (1 + math.exp(-odds)) - targets[row])
        g.output[view, HIDDEN] += by_odds
        for unit in range(HIDDEN):
            g.output[view, unit] += by_odds * r.units[unit]
            r.by_unit[unit] = by_odds * p.output[view, unit]
        fill_bytes(r.by_feature[:count], 0)
        best = plies[row].best // w.size * STRIDE + plies[row].best % w.size
        results[index, 0] = odds
        results[index, 1] = _policy(w, p, g, r, count, best) if plies[row].score > -DECISIVE else 0.0
        for unit in range(HIDDEN):
            r.by_unit[unit] *= r.units[unit] > 0
        fill_bytes(r.by_summary, 0)
        _dense_back(p.hidden[view], g.hidden[view], r.summary, r.by_unit, r.by_summary)
        _features_back(p, g, r, count)
