"""`Codebook.forward` and its gradient as kernels, a board at a time, so that its features stay in the cache."""

import functools
import math
import threading
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array, aligned_zeros
from griddojo.core.compiler.vectors import LANES, is_above, load, maximum, repeated, store, total
from griddojo.core.intrinsics import flatten
from griddojo.core.jit import inline, kernel, pinned, subroutine
from griddojo_agents.learning.networks.kernels.dense import add_product, add_to, dense, dense_backward
from griddojo_agents.learning.networks.kernels.frames import Frame, find_codes, framed

#: How many of a cell's features are spread along its lines, and the share that goes one, two and three cells far.
SPREAD, STAR = LANES // 2, (3 / 12, 2 / 12, 1 / 12)
#: Means over the board are multiplied by this, since few cells matter.
MEAN_GAIN = 225 / 32

_IS_SPREAD = (np.arange(LANES) < SPREAD).astype(np.float32)
_IS_OWN = 1 - _IS_SPREAD
_SUMS, _MAXIMA, _MEANS = 0, LANES, 2 * LANES  # the parts of the pooled features


class Weights(NamedTuple):
    """A `Codebook`'s weights, or their gradients. The layers are in the form that `dense` takes."""

    table: Array  # (windows, LANES)
    mix: Array
    summary: Array
    heads: Array  # the policy's weights, and then the value


class _Features(NamedTuple):
    """One board's features after each step, or their gradients. Rows for cells are padded to a multiple of four."""

    codes: Array
    lines: Array  # (places, LANES): the rectified sums of the table's rows, and 0 on the walls
    spread: Array  # (cells, LANES)
    mixed: Array  # (cells, LANES), rectified
    pooled: Array
    hidden: Array
    heads: Array


def predict(weights: Weights, numbers: Array, planes: Array, masks: Array | None, logits: Array, values: Array) -> None:
    """Write the logits and values of int8 planes. `numbers` has the row in the table for each code, as int32."""
    frame, flat = framed(planes)
    arguments = (
        weights,
        numbers,
        frame,
        flat,
        _kept_features(threading.get_ident(), *_sizes(weights, frame)),
        logits,
        values,
    )
    pinned(_predict, *arguments)(*arguments)


def gradients(weights: Weights, numbers: Array, planes: Array, by_logit: Array, by_value: Array) -> Weights:
    """The gradients of the weights, from those of `predict`'s logits and values."""
    (frame, flat), sums = framed(planes), Weights(*(aligned_zeros(array.shape) for array in weights))
    features, changes = _features(*_sizes(weights, frame)), _features(*_sizes(weights, frame))
    unmix = aligned_zeros((LANES, LANES))
    unmix[:] = weights.mix[:LANES].T
    _differentiate(weights, numbers, frame, flat, features, by_logit, by_value, unmix, changes, sums)
    return sums


def _sizes(weights: Weights, frame: Frame) -> tuple[int, ...]:
    return len(frame.codes), len(frame.places), weights.summary.shape[1]


def _features(places: int, cells: int, hidden: int) -> _Features:
    padded = -(-cells // 4) * 4
    shapes = (places, LANES), (padded, LANES), (padded, LANES), (3 * LANES,), (hidden,), (2 * LANES,)
    return _Features(np.empty((places, 4), np.int32), *map(aligned_zeros, shapes))


@functools.lru_cache(16)
def _kept_features(thread: int, *sizes: int) -> _Features:
    """Making them takes as long as playing a few boards."""
    return _features(*sizes)


@inline
def _spread(frame: Frame, lines: Array, place: int) -> Any:
    """The features that come to a cell along its lines, beside those that it keeps. This is its own transpose."""
    start, star = place * LANES, repeated(0)
    for distance in range(len(STAR)):
        ring = repeated(0)
        for axis in range(4):
            step = (1 + distance) * frame.steps[axis] * LANES
            ring += load(lines, start - step) + load(lines, start + step)
        star += ring * repeated(STAR[distance])
    return star * load(_IS_SPREAD, 0) + load(lines, start) * load(_IS_OWN, 0)


@inline
def _row(numbers: Array, codes: Array, place: int, axis: int) -> int:
    return numbers[np.uint32(codes[np.uint64(place), axis])] * LANES


@inline
def _final(frame: Frame, features: _Features, cell: int) -> Any:
    return load(features.lines, frame.places[cell] * LANES) + load(features.mixed, cell * LANES)


@inline
def _read_lines(table: Array, numbers: Array, frame: Frame, planes: Array, codes: Array, lines: Array) -> None:
    find_codes(frame, planes, codes)
    for place in frame.places:
        vector = repeated(0)
        for axis in range(4):
            vector += load(table, _row(numbers, codes, place, axis))
        store(lines, place * LANES, maximum(vector, repeated(0)))


@subroutine
def _forward(weights: Weights, numbers: Array, frame: Frame, planes: Array, features: _Features) -> None:
    cells, spread, mixed, pooled = len(frame.places), features.spread, features.mixed, features.pooled
    _read_lines(weights.table, numbers, frame, planes, features.codes, features.lines)
    for cell in range(cells):
        store(spread, cell * LANES, _spread(frame, features.lines, frame.places[cell]))
        store(mixed, cell * LANES, load(weights.mix, LANES * LANES))
    add_product(flatten(spread), LANES, 1, weights.mix[:LANES], mixed)
    sums, maxima = repeated(0), repeated(0)
    for cell in range(cells):
        store(mixed, cell * LANES, maximum(load(mixed, cell * LANES), repeated(0)))
        vector = _final(frame, features, cell)
        sums, maxima = sums + vector, maximum(vector, maxima)
    store(pooled, _SUMS, sums * repeated(MEAN_GAIN / cells))
    store(pooled, _MAXIMA, maxima)
    for plane in range(len(planes)):
        count = 0
        for cell in range(cells):
            count += planes[plane, cell]
        pooled[_MEANS + plane] = count / cells
    dense(weights.summary, pooled, features.hidden, 0)
    dense(weights.heads, features.hidden, features.heads, -np.inf)


@kernel
def _predict(
    weights: Weights, numbers: Array, frame: Frame, planes: Array, features: _Features, logits: Array, values: Array
) -> None:
    for board in range(len(planes)):
        _forward(weights, numbers, frame, planes[board], features)
        for cell in range(len(frame.places)):
            logits[board, cell] = total(_final(frame, features, cell) * load(features.heads, 0))
        values[board] = math.tanh(features.heads[LANES])


@kernel
def _differentiate(
    weights: Weights,
    numbers: Array,
    frame: Frame,
    planes: Array,
    features: _Features,
    by_logit: Array,
    by_value: Array,
    unmix: Array,
    by: _Features,
    sums: Weights,
) -> None:
    """Goes through each board again, and then backwards. `by` holds the gradient of each of its features."""
    cells, zero = len(frame.places), repeated(0)
    for board in range(len(planes)):
        _forward(weights, numbers, frame, planes[board], features)
        by_policy = zero
        for cell in range(cells):
            by_policy += _final(frame, features, cell) * repeated(by_logit[board, cell])
        store(by.heads, 0, by_policy)
        by.heads[LANES] = by_value[board] * (1 - math.tanh(features.heads[LANES]) ** 2)
        dense_backward(weights.heads, features.hidden, by.heads, by.hidden, sums.heads)
        dense_backward(weights.summary, features.pooled, by.hidden, by.pooled, sums.summary)
        by_sum, by_maximum = load(by.pooled, _SUMS) * repeated(MEAN_GAIN / cells), load(by.pooled, _MAXIMA)
        for cell in range(cells):  # the first cell that has a channel's maximum takes its gradient
            unclaimed = by_maximum * is_above(load(features.pooled, _MAXIMA), _final(frame, features, cell))
            vector = load(features.heads, 0) * repeated(by_logit[board, cell]) + by_sum + (by_maximum - unclaimed)
            by_maximum, by_mixed = unclaimed, vector * is_above(load(features.mixed, cell * LANES), zero)
            store(by.mixed, cell * LANES, by_mixed)
            add_to(sums.mix, LANES * LANES, by_mixed)
            store(features.mixed, cell * LANES, vector)  # kept here for the way round the mixing layer
            store(by.spread, cell * LANES, zero)
        add_product(flatten(features.spread), 1, LANES, by.mixed, sums.mix[:LANES])
        add_product(flatten(by.mixed), LANES, 1, unmix, by.spread)
        for cell in range(cells):
            store(by.lines, frame.places[cell] * LANES, load(by.spread, cell * LANES))
        for cell in range(cells):
            place = frame.places[cell]
            vector = _spread(frame, by.lines, place) + load(features.mixed, cell * LANES)
            vector = vector * is_above(load(features.lines, place * LANES), zero)
            for axis in range(4):
                add_to(sums.table, _row(numbers, features.codes, place, axis), vector)
