"""`Links.forward` and its gradient as kernels, a board at a time, so that its features stay in the cache."""

import functools
import operator
import threading
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array, aligned_zeros
from griddojo.core.compiler.threads import ThreadPool, usable_cores
from griddojo.core.compiler.vectors import LANES, is_above, load, maximum, repeated, store
from griddojo.core.intrinsics import as_int, copy_into, fill_bytes, flatten
from griddojo.core.jit import inline, kernel, subroutine
from griddojo_agents.learning.networks.kernels import twins
from griddojo_agents.learning.networks.kernels.dense import add_product, add_to, aligned_copy
from griddojo_agents.learning.networks.kernels.twins import MATCHES, NEAR, SLOTS, Counts, Wiring, new_wiring, wire

#: The logit of a click that belongs to no pair. That of the reshuffle is twice this.
UNRATED = -30.0

_BLOCK = 4  # the rows that `add_product` takes at once
_PART, _THREADS = 256, ThreadPool(min(2, usable_cores()))


class Weights(NamedTuple):
    """A `Links`' weights, or their gradients. The layers are in the form that `dense` takes."""

    tables: Array  # (rows, 2 * width)
    kind: Array
    tile: Array
    board: Array  # from the sum of the tiles' features, their number, and how many are offered
    context: Array  # what each link gets from the board, and then the value
    link: Array
    layers: Array  # (layers, rating + 1, rating)
    policy: Array


class _Features(NamedTuple):
    """One board's features after each step, or their gradients. They have a row for each thing, in whole blocks."""

    pairs: Array
    sides: Array
    own: Array  # the sum of the halves that a tile has of its pairs
    kind_sums: Array
    kinds: Array
    tiles: Array
    board_sums: Array
    board: Array
    context: Array
    inputs: Array  # of the links
    hidden: Array  # (layers + 1, links, rating)
    added: Array  # what each layer adds to that
    ratings: Array


def predict(weights: Weights, kinds: int, cells: Array, planes: Array, masks: Array, *outputs: Array) -> None:
    """Write the logits and values of int8 planes. `cells` has the action of each cell of the turned board."""
    flat, features = planes.reshape(*planes.shape[:2], cells.size), _features(weights, cells, 0)
    _predict(weights, new_wiring(cells), kinds, flat, masks, features, *outputs)


def forward(weights: Weights, kinds: int, cells: Array, *by_board: Array) -> None:
    """`predict` for training, where a large batch is shared between two cores."""
    _THREADS.map(lambda rows: predict(weights, kinds, cells, *(array[rows] for array in by_board)), len(by_board[0]))


def gradients(weights: Weights, kinds: int, cells: Array, planes: Array, *by_board: Array) -> Weights:
    """The gradients of the weights, from the masks and the gradients of `predict`'s logits and values.

    They are added up in fixed parts, so that they do not depend on the number of cores.
    """
    back = Weights(weights.tables, *(aligned_copy(matrix[..., :-1, :].swapaxes(-1, -2)) for matrix in weights[1:]))
    arrays, parts = (planes.reshape(*planes.shape[:2], cells.size), *by_board), {}

    def differentiate(rows: slice) -> None:
        room = new_wiring(cells), _features(weights, cells, 0), _features(weights, cells, 1)
        for start in (start for start in range(0, min(rows.stop, len(planes)) or 1, _PART) if start >= rows.start):
            sums = parts[start] = Weights(*(aligned_zeros(array.shape) for array in weights))
            part = (array[start : start + _PART] for array in arrays)
            _differentiate(weights, back, kinds, *room, np.empty(cells.size + 1, np.float32), sums, *part)

    _THREADS.map(differentiate, len(planes))
    return Weights(
        *(functools.reduce(operator.iadd, each) for each in zip(*(parts[n] for n in sorted(parts)), strict=True))
    )


def _features(weights: Weights, cells: Array, use: int) -> _Features:
    sizes = cells.size, weights.tile.shape[1], weights.link.shape[1], len(weights.layers)
    return _kept_features((threading.get_ident(), use), *sizes)


@functools.lru_cache(8)
def _kept_features(owner: object, cells: int, width: int, rating: int, depth: int) -> _Features:
    """Making them takes as long as playing dozens of boards."""
    tiles, pairs = cells + _BLOCK, twins.TWINS * cells + _BLOCK
    shapes = (
        *((pairs, 2 * width), (tiles, 2 * width), (tiles, width), (tiles, 2 * width), (tiles, width), (tiles, width)),
        *((_BLOCK, 2 * width), (_BLOCK, rating), (_BLOCK, rating + LANES)),
        *((pairs, SLOTS * width), (depth + 1, pairs, rating), (depth, pairs, rating), (pairs, LANES)),
    )
    return _Features(*map(aligned_zeros, shapes))


@inline
def _blocks(rows: int) -> int:
    return (rows + _BLOCK - 1) // _BLOCK * _BLOCK


@subroutine
def _clear(features: _Features, counts: Counts) -> None:
    tiles, kinds, links = _blocks(counts.tiles), _blocks(counts.kinds), _blocks(counts.links)
    for array in (features.sides, features.own, features.tiles):
        fill_bytes(array[:tiles], 0)
    for array in (
        features.kind_sums[:kinds],
        features.kinds[:kinds],
        features.inputs[:links],
        features.ratings[:links],
    ):
        fill_bytes(array, 0)
    for array in (features.pairs[: counts.pairs], features.board_sums, features.board, features.context):
        fill_bytes(array, 0)
    for layer in range(len(features.hidden)):
        fill_bytes(features.hidden[layer][:links], 0)
    for layer in range(len(features.added)):
        fill_bytes(features.added[layer][:links], 0)


@subroutine
def _send(wiring: Wiring, which: int, width: int, end: int, sources: Array, targets: Array) -> None:
    """Add along a list of wires, towards this `end` of each. Those that carry a pair are two slots wide."""
    wires = wiring.wires[which]
    lanes = 2 * width if which in (twins.LOOK_UP, twins.TO_KINDS, twins.FROM_PAIRS) else width
    for lane in range(0, lanes, LANES):
        for k in range(wiring.lengths[which]):
            target, source = wires[np.uint64(k), np.uint64(end)], wires[np.uint64(k), np.uint64(1 - end)]
            add_to(targets, target * width + lane, load(sources, source * width + lane))


@subroutine
def _add_to_rows(row: Array, rows: Array) -> None:
    for number in range(len(rows)):
        for lane in range(0, rows.shape[1], LANES):
            add_to(rows, number * rows.shape[1] + lane, load(row, lane))


@subroutine
def _add_rows_to(rows: Array, row: Array) -> None:
    for number in range(len(rows)):
        for lane in range(0, rows.shape[1], LANES):
            add_to(row, lane, load(rows, number * rows.shape[1] + lane))


@subroutine
def _linear(matrix: Array, rows: int, inputs: Array, outputs: Array) -> None:
    """Add a layer's outputs for so many rows."""
    _add_to_rows(matrix[len(matrix) - 1], outputs[:rows])
    add_product(flatten(inputs), inputs.shape[1], as_int(1), matrix[: len(matrix) - 1], outputs[: _blocks(rows)])


@subroutine
def _linear_backward(back: Array, rows: int, inputs: Array, by_output: Array, by_input: Array, sums: Array) -> None:
    """Add the gradients of `_linear`. `back` is its matrix transposed, without the biases."""
    _add_rows_to(by_output[:rows], sums[len(sums) - 1])
    add_product(flatten(inputs), as_int(1), inputs.shape[1], by_output[:rows], sums[: len(sums) - 1])
    add_product(flatten(by_output), by_output.shape[1], as_int(1), back, by_input[: _blocks(rows)])


@subroutine
def _rectify(array: Array) -> None:
    for start in range(0, array.size, LANES):
        store(array, start, maximum(load(array, start), repeated(0)))


@subroutine
def _rectify_backward(outputs: Array, changes: Array) -> None:
    for start in range(0, outputs.size, LANES):
        store(changes, start, load(changes, start) * is_above(load(outputs, start), repeated(0)))


@subroutine
def _forward(weights: Weights, wiring: Wiring, counts: Counts, of: _Features, logits: Array) -> None:
    width, links, onward, one = of.own.shape[1], counts.links, as_int(0), as_int(1)
    _clear(of, counts)
    _send(wiring, as_int(twins.LOOK_UP), width, onward, weights.tables, of.pairs)
    _rectify(of.pairs[: counts.pairs])
    for which, targets in ((twins.TO_SIDES, of.sides), (twins.TO_OWN, of.own), (twins.TO_KINDS, of.kind_sums)):
        _send(wiring, which, width, onward, of.pairs, targets)
    _linear(weights.kind, counts.kinds, of.kind_sums, of.kinds)
    _send(wiring, as_int(twins.FROM_KINDS), width, onward, of.kinds, of.tiles)
    _linear(weights.tile, counts.tiles, of.own, of.tiles)
    _rectify(of.tiles[: counts.tiles])

    _send(wiring, as_int(twins.TO_BOARD), width, onward, of.tiles, of.board_sums)
    of.board_sums[0, width], of.board_sums[0, width + 1] = counts.tiles, 4 * counts.offered
    _linear(weights.board, one, of.board_sums, of.board)
    _rectify(of.board)
    _linear(weights.context, one, of.board, of.context)

    for which, sources in ((twins.FROM_PAIRS, of.pairs), (twins.FROM_TILES, of.tiles), (twins.FROM_SIDES, of.sides)):
        _send(wiring, which, width, onward, sources, of.inputs)
    for link in range(links):
        for bit in range(len(NEAR) ** 2):
            of.inputs[link, MATCHES * width + bit] = wiring.links[link, 2] >> bit & 1
    _add_to_rows(of.context[0], of.hidden[0][:links])
    _linear(weights.link, links, of.inputs, of.hidden[0])
    _rectify(of.hidden[0][:links])
    for layer in range(len(weights.layers)):
        before, added = of.hidden[layer], of.added[layer]
        _linear(weights.layers[layer], links, before, added)
        _rectify(added[:links])
        for start in range(0, links * before.shape[1], LANES):
            store(of.hidden[layer + 1], start, load(before, start) + load(added, start))
    _linear(weights.policy, links, of.hidden[len(weights.layers)], of.ratings)

    for click in range(len(logits)):
        logits[click] = UNRATED if click < len(logits) - 1 else 2 * UNRATED
    for link in range(links):
        for end in range(2):
            logits[wiring.links[link, end]] = max(logits[wiring.links[link, end]], of.ratings[link, 0])


@subroutine
def _backward(back: Weights, wiring: Wiring, counts: Counts, of: _Features, by: _Features, sums: Weights) -> None:
    """The steps of `_forward` in reverse, from the gradients of the ratings and of the value."""
    width, links, depth, one = of.own.shape[1], counts.links, len(back.layers), as_int(1)
    _linear_backward(back.policy, links, of.hidden[depth], by.ratings, by.hidden[depth], sums.policy)
    for layer in range(depth - 1, -1, -1):
        by_added, by_before = by.added[layer], by.hidden[layer]
        copy_into(by_added, by.hidden[layer + 1][:links])
        copy_into(by_before, by.hidden[layer + 1][:links])
        _rectify_backward(of.added[layer][:links], by_added)
        _linear_backward(back.layers[layer], links, of.hidden[layer], by_added, by_before, sums.layers[layer])
    _rectify_backward(of.hidden[0][:links], by.hidden[0])
    _linear_backward(back.link, links, of.inputs, by.hidden[0], by.inputs, sums.link)
    _add_rows_to(by.hidden[0][:links], by.context[0])
    for which, targets in ((twins.FROM_PAIRS, by.pairs), (twins.FROM_TILES, by.tiles), (twins.FROM_SIDES, by.sides)):
        _send(wiring, which, width, one, by.inputs, targets)

    _linear_backward(back.context, one, of.board, by.context, by.board, sums.context)
    _rectify_backward(of.board, by.board)
    _linear_backward(back.board, one, of.board_sums, by.board, by.board_sums, sums.board)
    _send(wiring, as_int(twins.TO_BOARD), width, one, by.board_sums, by.tiles)

    _rectify_backward(of.tiles[: counts.tiles], by.tiles)
    _linear_backward(back.tile, counts.tiles, of.own, by.tiles, by.own, sums.tile)
    _send(wiring, as_int(twins.FROM_KINDS), width, one, by.tiles, by.kinds)
    _linear_backward(back.kind, counts.kinds, of.kind_sums, by.kinds, by.kind_sums, sums.kind)
    for which, sources in ((twins.TO_SIDES, by.sides), (twins.TO_OWN, by.own), (twins.TO_KINDS, by.kind_sums)):
        _send(wiring, which, width, one, sources, by.pairs)
    _rectify_backward(of.pairs[: counts.pairs], by.pairs)
    _send(wiring, as_int(twins.LOOK_UP), width, one, by.pairs, sums.tables)


@kernel
def _predict(
    weights: Weights,
    wiring: Wiring,
    kinds: int,
    planes: Array,
    masks: Array,
    of: _Features,
    logits: Array,
    values: Array,
) -> None:
    for board in range(len(planes)):
        _forward(weights, wiring, wire(wiring, planes[board], masks[board], kinds), of, logits[board])
        values[board] = of.context[0, of.board.shape[1]]


@kernel
def _differentiate(
    weights: Weights,
    back: Weights,
    kinds: int,
    wiring: Wiring,
    of: _Features,
    by: _Features,
    logits: Array,
    sums: Weights,
    planes: Array,
    masks: Array,
    by_logit: Array,
    by_value: Array,
) -> None:
    for board in range(len(planes)):
        counts = wire(wiring, planes[board], masks[board], kinds)
        _forward(weights, wiring, counts, of, logits)
        _clear(by, counts)
        by.context[0, of.board.shape[1]] = by_value[board]
        for link in range(counts.links):
            for click in wiring.links[link][:2]:
                if logits[click] == of.ratings[link, 0]:  # the first of a click's best links gets its gradient
                    by.ratings[link, 0] += by_logit[board, click]
                    logits[click] = np.inf
        _backward(back, wiring, counts, of, by, sums)
