"""`Rays.forward` and its gradient as kernels, a board at a time, so that its features stay in the cache.

Only a board's *candidates* have features: the empty cells near a stone. They take the rows from 1 on, and row 0 is
zeros, which stand for every other place.
"""

import functools
import math
import threading
from typing import Any, NamedTuple

import numpy as np

from griddojo.core.arrays import Array, aligned_zeros
from griddojo.core.compiler.vectors import LANES, is_above, load, maximum, repeated, store, total
from griddojo.core.intrinsics import flatten
from griddojo.core.jit import inline, kernel, pinned, subroutine
from griddojo_agents.learning.networks.kernels.dense import (
    add_product,
    add_to,
    aligned_copy,
    dense,
    dense_backward,
)
from griddojo_agents.learning.networks.kernels.frames import (
    BLACK_PLANE,
    OTHER_PLANE,
    OWN_PLANE,
    REACH,
    Frame,
    find_codes,
    framed,
)

#: A candidate is at most this many rows and columns from a stone. On the empty board every cell is one.
NEAR = 2
#: A layer has a factor for each channel at each distance along a line, from 1 to `REACH`, and then these three.
CENTRE, GATE, BIAS = range(REACH, REACH + 3)
#: Sums over the board are multiplied by this.
SUM_GAIN = 1 / 32
#: How many numbers describe a board as a whole: the mean of each of its planes.
PLANES = 4


class Weights(NamedTuple):
    """A `Rays` network's weights, or their gradients. Matrices are in the form that `dense` takes."""

    table: Array  # (windows, 2 * width): what a window adds to its cell, and then its gate
    colours: Array  # (2, width): the bias with White to move, and with Black
    factors: Array  # (layers, REACH + 3, width)
    mix: Array  # (layers, width + 1, width)
    summary: Array
    heads: Array  # the policy's weights, the value, and the logit of all cells that are no candidates


class Boards(NamedTuple):
    """The candidates of a batch, one board's after another's."""

    starts: Array  # int32 (boards + 1,)
    cells: Array  # int32 (candidates,)
    windows: Array  # int32 (candidates, axes): rows of the table
    means: Array  # float32 (boards, PLANES)


class _Features(NamedTuple):
    """One board's features after each step, or their gradients. A layer's are `(rows, width)`."""

    offsets: Array  # int32 (places,): where each place's row starts
    cells: Array  # before each layer, and after the last
    rays: Array  # (layers, axes, rows, width), rectified. Only training keeps them
    gathered: Array  # their sums over the axes
    mixed: Array  # not rectified
    pooled: Array  # the sums, the maxima, and the planes' means
    hidden: Array
    heads: Array


def find_candidates(numbers: Array, planes: Array) -> Boards:
    """From int8 planes. `numbers` has the row in the table for each code, as int16."""
    (frame, flat), count = framed(planes), len(planes)
    most = count * len(frame.places)
    boards = Boards(
        np.zeros(count + 1, np.int32),
        np.empty(most, np.int32),
        np.empty((most, 4), np.int32),
        np.empty((count, PLANES), np.float32),
    )
    arguments = numbers, frame, flat, np.empty_like(frame.codes), np.empty(len(frame.codes), np.bool_), boards
    pinned(_find_candidates, *arguments)(*arguments)
    return boards._replace(windows=boards.windows[: boards.starts[-1]])


def predict(weights: Weights, numbers: Array, planes: Array, masks: Array, logits: Array, values: Array) -> None:
    """Write the logits and values of int8 planes."""
    forward(weights, find_candidates(numbers, planes), framed(planes)[0], logits, values)


def forward(weights: Weights, boards: Boards, frame: Frame, logits: Array, values: Array) -> None:
    features = _kept_features(threading.get_ident(), *_sizes(weights, frame))
    arguments = weights, boards, frame, features, logits, values
    pinned(_predict, *arguments)(*arguments)


def gradients(weights: Weights, boards: Boards, frame: Frame, by_logit: Array, by_value: Array) -> Weights:
    """The gradients of the weights, from those of `forward`'s logits and values."""
    sums, sizes = Weights(*(aligned_zeros(array.shape) for array in weights)), _sizes(weights, frame)
    unmix = aligned_copy(weights.mix[:, :-1].transpose(0, 2, 1))
    features, changes = (_kept_features((threading.get_ident(), use), *sizes) for use in range(2))
    _differentiate(weights, boards, frame, features, by_logit, by_value, unmix, changes, sums)
    return sums


def _sizes(weights: Weights, frame: Frame) -> tuple[int, ...]:
    return len(frame.codes), len(frame.places), len(weights.mix), weights.mix.shape[2], weights.summary.shape[1]


@functools.lru_cache(16)
def _kept_features(owner: object, places: int, cells: int, layers: int, width: int, hidden: int) -> _Features:
    """Making them takes as long as playing a few boards."""
    rows = (1 + cells + 3, width)  # products go four rows at a time
    by_layer = (layers + 1, *rows), (layers, 4, *rows), (layers, *rows), (layers, *rows)
    shapes = *by_layer, (2 * width + PLANES,), (hidden,), (width + LANES,)
    return _Features(np.empty(places, np.int32), *map(aligned_zeros, shapes))


@kernel
def _find_candidates(numbers: Array, frame: Frame, planes: Array, codes: Array, is_near: Array, out: Boards) -> None:
    count, cells = 0, len(frame.places)
    for board in range(len(planes)):
        own, other = planes[board, OWN_PLANE], planes[board, OTHER_PLANE]
        find_codes(frame, planes[board], codes)
        for plane in range(PLANES):
            ones = 0
            for cell in range(cells):
                ones += planes[board, plane, cell]
            out.means[board, plane] = ones / cells
        is_empty = out.means[board, OWN_PLANE] + out.means[board, OTHER_PLANE] == 0
        for place in range(len(is_near)):
            is_near[place] = is_empty
        for cell in range(cells):
            if own[cell] | other[cell]:
                for down in range(-NEAR, NEAR + 1):
                    for right in range(-NEAR, NEAR + 1):
                        is_near[np.uint64(frame.places[cell] + down * frame.steps[2] + right)] = True
        for cell in range(cells):
            at = np.uint64(frame.places[cell])
            if is_near[at] and not own[cell] | other[cell]:
                out.cells[count] = cell
                for axis in range(4):
                    out.windows[count, axis] = numbers[np.uint32(codes[at, axis])]
                count += 1
        out.starts[board + 1] = count


@inline
def _both_ways(array: Array, lane: int, offsets: Array, place: int, step: int) -> Any:
    """The sum of the features at one step before and behind a place."""
    return load(array, offsets[np.uint64(place - step)] + lane) + load(array, offsets[np.uint64(place + step)] + lane)


@inline
def _gather(
    weights: Weights, layer: int, frame: Frame, cells: Array, windows: Array, features: _Features, is_training: bool
) -> None:
    """Each candidate weighs what lies along each of its lines, beside that line's gate, and adds the four results."""
    factors, before, width = weights.factors[layer], features.cells[layer], weights.mix.shape[2]
    for lane in range(0, width, LANES):
        for row in range(len(cells)):
            at, place, sums = (1 + row) * width + lane, frame.places[np.uint32(cells[row])], repeated(0)
            shared = load(factors, BIAS * width + lane) + load(factors, CENTRE * width + lane) * load(before, at)
            for axis in range(4):
                gate = load(weights.table, (2 * windows[row, axis] + 1) * width + lane)
                ray, step = shared + load(factors, GATE * width + lane) * gate, frame.steps[axis]
                for far in range(REACH):
                    pair = _both_ways(before, lane, features.offsets, place, (1 + far) * step)
                    ray += load(factors, far * width + lane) * pair
                ray = maximum(ray, repeated(0))
                sums += ray
                if is_training:
                    store(features.rays[layer, axis], at, ray)
            store(features.gathered[layer], at, sums)


@subroutine
def _forward(weights: Weights, boards: Boards, board: int, frame: Frame, features: _Features, keeps: bool) -> None:
    first, end = boards.starts[board], boards.starts[board + 1]
    cells, windows, count = boards.cells[first:end], boards.windows[first:end], end - first
    width, zero, padded = weights.mix.shape[2], repeated(0), -(-count // 4) * 4
    for place in range(len(features.offsets)):
        features.offsets[place] = 0
    for row in range(count):
        features.offsets[np.uint64(frame.places[np.uint32(cells[row])])] = (1 + row) * width
    for lane in range(0, width, LANES):
        bias = load(weights.colours, (boards.means[board, BLACK_PLANE] > 0) * width + lane)
        for row in range(count):
            vector = bias
            for axis in range(4):
                vector += load(weights.table, 2 * windows[row, axis] * width + lane)
            store(features.cells[0], (1 + row) * width + lane, maximum(vector, zero))
    for layer in range(len(weights.mix)):
        _gather(weights, layer, frame, cells, windows, features, keeps)
        mix, mixed = weights.mix[layer], features.mixed[layer]
        for lane in range(0, width, LANES):
            for row in range(1, 1 + padded):
                store(mixed, row * width + lane, load(mix, width * width + lane))
        add_product(flatten(features.gathered[layer, 1:]), width, 1, mix[:width], mixed[1 : 1 + padded])
        for at in range(width, (1 + count) * width, LANES):
            store(features.cells[layer + 1], at, load(features.cells[layer], at) + maximum(load(mixed, at), zero))
    for lane in range(0, width, LANES):
        sums, maxima = zero, zero
        for row in range(1, 1 + count):
            vector = load(features.cells[-1], row * width + lane)
            sums, maxima = sums + vector, maximum(vector, maxima)
        store(features.pooled, lane, sums * repeated(SUM_GAIN))
        store(features.pooled, width + lane, maxima)
    for plane in range(PLANES):
        features.pooled[2 * width + plane] = boards.means[board, plane]
    dense(weights.summary, features.pooled, features.hidden, 0)
    dense(weights.heads, features.hidden, features.heads, -np.inf)


@kernel
def _predict(weights: Weights, boards: Boards, frame: Frame, features: _Features, logits: Array, values: Array) -> None:
    width = weights.mix.shape[2]
    for board in range(len(values)):
        _forward(weights, boards, board, frame, features, len(values) < 0)  # a constant would compile another copy
        values[board], far = math.tanh(features.heads[width]), features.heads[width + 1]
        for cell in range(len(frame.places)):
            logits[board, cell] = far
        for row, cell in enumerate(boards.cells[boards.starts[board] : boards.starts[board + 1]]):
            vector = repeated(0)
            for lane in range(0, width, LANES):
                vector += load(features.cells[-1], (1 + row) * width + lane) * load(features.heads, lane)
            logits[board, np.uint32(cell)] = total(vector)


@inline
def _heads_backward(
    weights: Weights, cells: Array, features: _Features, by_logit: Array, by_value: float, by: _Features, sums: Weights
) -> None:
    """As far as the candidates' last features, whose gradient goes to `by.cells[0]`."""
    width, last, by_far = weights.mix.shape[2], features.cells[-1], np.float32(0)
    for each in by_logit:
        by_far += each
    for cell in cells:
        by_far -= by_logit[cell]
    for lane in range(0, width, LANES):
        vector = repeated(0)
        for row, cell in enumerate(cells):
            vector += load(last, (1 + row) * width + lane) * repeated(by_logit[cell])
        store(by.heads, lane, vector)
    by.heads[width], by.heads[width + 1] = by_value * (1 - math.tanh(features.heads[width]) ** 2), by_far
    dense_backward(weights.heads, features.hidden, by.heads, by.hidden, sums.heads)
    dense_backward(weights.summary, features.pooled, by.hidden, by.pooled, sums.summary)
    for lane in range(0, width, LANES):
        by_sum, by_maximum = load(by.pooled, lane) * repeated(SUM_GAIN), load(by.pooled, width + lane)
        for row, cell in enumerate(cells):  # the first cell that has a channel's maximum takes its gradient
            at = (1 + row) * width + lane
            unclaimed = by_maximum * is_above(load(features.pooled, width + lane), load(last, at))
            vector = load(features.heads, lane) * repeated(by_logit[cell]) + by_sum + (by_maximum - unclaimed)
            store(by.cells[0], at, vector)
            by_maximum = unclaimed


@inline
def _mix_backward(layer: int, count: int, unmix: Array, features: _Features, by: _Features, sums: Array) -> None:
    """From `by.cells[0]` to `by.gathered[0]`."""
    width, zero, padded = unmix.shape[1], repeated(0), -(-count // 4) * 4
    for lane in range(0, width, LANES):
        by_bias = zero
        for row in range(1, 1 + count):
            at = row * width + lane
            vector = load(by.cells[0], at) * is_above(load(features.mixed[layer], at), zero)
            store(by.mixed[0], at, vector)
            by_bias += vector
        add_to(sums, width * width + lane, by_bias)
    for at in range(width, (1 + padded) * width, LANES):
        store(by.gathered[0], at, zero)
    add_product(flatten(features.gathered[layer, 1:]), 1, width, by.mixed[0, 1 : 1 + count], sums[:width])
    add_product(flatten(by.mixed[0, 1:]), width, 1, unmix, by.gathered[0, 1 : 1 + padded])


@inline
def _gather_backward(
    weights: Weights,
    layer: int,
    frame: Frame,
    cells: Array,
    windows: Array,
    features: _Features,
    by: _Features,
    sums: Weights,
) -> None:
    """Adds to `by.cells[0]`. Neighbours see each other with the same factor, so this gathers as `_gather` does."""
    factors, by_factor, before = weights.factors[layer], sums.factors[layer], features.cells[layer]
    width, zero = weights.mix.shape[2], repeated(0)
    for lane in range(0, width, LANES):
        by_centre, by_gate, by_bias = zero, zero, zero
        for row in range(len(cells)):
            at, by_shared = (1 + row) * width + lane, zero
            for axis in range(4):
                vector = load(by.gathered[0], at) * is_above(load(features.rays[layer, axis], at), zero)
                store(by.rays[0, axis], at, vector)
                gate = (2 * windows[row, axis] + 1) * width + lane
                add_to(sums.table, gate, vector * load(factors, GATE * width + lane))
                by_gate, by_shared = by_gate + vector * load(weights.table, gate), by_shared + vector
            add_to(by.cells[0], at, by_shared * load(factors, CENTRE * width + lane))
            by_centre, by_bias = by_centre + by_shared * load(before, at), by_bias + by_shared
        add_to(by_factor, CENTRE * width + lane, by_centre)
        add_to(by_factor, GATE * width + lane, by_gate)
        add_to(by_factor, BIAS * width + lane, by_bias)
        for row in range(len(cells)):
            at, place, back = (1 + row) * width + lane, frame.places[np.uint32(cells[row])], zero
            for far in range(REACH):
                ring = zero
                for axis in range(4):
                    ring += _both_ways(by.rays[0, axis], lane, features.offsets, place, (1 + far) * frame.steps[axis])
                back += ring * load(factors, far * width + lane)
                add_to(by_factor, far * width + lane, ring * load(before, at))
            add_to(by.cells[0], at, back)


@kernel
def _differentiate(
    weights: Weights,
    boards: Boards,
    frame: Frame,
    features: _Features,
    by_logit: Array,
    by_value: Array,
    unmix: Array,
    by: _Features,
    sums: Weights,
) -> None:
    """Goes through each board again, and then backwards. `by` holds the gradients of the layer at hand."""
    width = weights.mix.shape[2]
    for board in range(len(by_value)):
        first, end = boards.starts[board], boards.starts[board + 1]
        cells, windows = boards.cells[first:end], boards.windows[first:end]
        _forward(weights, boards, board, frame, features, len(by_value) > 0)
        _heads_backward(weights, cells, features, by_logit[board], by_value[board], by, sums)
        for layer in range(len(weights.mix) - 1, -1, -1):
            _mix_backward(layer, len(cells), unmix[layer], features, by, sums.mix[layer])
            _gather_backward(weights, layer, frame, cells, windows, features, by, sums)
        colour = (boards.means[board, BLACK_PLANE] > 0) * width
        for lane in range(0, width, LANES):
            for row in range(len(cells)):
                at = (1 + row) * width + lane
                vector = load(by.cells[0], at) * is_above(load(features.cells[0], at), repeated(0))
                add_to(sums.colours, colour + lane, vector)
                for axis in range(4):
                    add_to(sums.table, 2 * windows[row, axis] * width + lane, vector)
