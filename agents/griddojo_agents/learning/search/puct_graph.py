"""The search graphs of many boards in one set of arrays, and the kernels of PUCT that walk them.

It is Monte Carlo graph search for two sides: lines that reach the same position share one node. Visits are therefore
counted on the edges, and a node's value is worked out afresh from its children's. Values are for the side to act.

The roots take the first *slots*. Each later slot holds a new edge, the position that it leads to, and that position's
node, which stays unused if the position has one already.
"""

import math
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import inline, kernel, subroutine
from griddojo_agents.learning.policy import MASKED

NONE = -1
#: The most simulations that one board has under way at once.
MOST_PENDING = 64
_PENDING_SHARE = 12  # a small graph has one simulation under way for this many that are done
_MAX_DEPTH = 128

_NODE = np.dtype(
    [
        ("estimate", "f4"),  # the network's value
        ("value", "f4"),
        ("tried_prior", "f4"),  # the sum of its edges' priors
        ("next_prior", "f4"),
        ("next_action", "i4"),  # the likeliest action that has no edge yet, or NONE
        ("last_edge", "i4"),
        ("visits", "i4"),
        ("pending", "i4"),
        ("is_proved", "?"),  # whether `value` follows from the rules alone
        ("key", "u8"),
    ],
    align=True,
)
_EDGE = np.dtype(
    [
        ("parent", "i4"),
        ("child", "i4"),  # NONE until the network has valued it
        ("sibling", "i4"),  # the parent's previous edge, or NONE
        ("action", "i4"),
        ("prior", "f4"),
        ("reward", "f4"),
        ("visits", "i4"),
        ("pending", "i4"),  # simulations that have gone down this edge, and are not backed up yet
        ("place", "u8"),  # stands for the root and the depth, so that no line comes back to an earlier node
    ],
    align=True,
)


class Constants(NamedTuple):
    """What shapes a search. The defaults are tuned on games of `pretrained:gomoku15-zero` against `threat:4`."""

    exploration: float = 0.7  # c_puct
    untried_loss: float = 0.12  # how much less than its parent an untried action is taken to be worth, at most
    virtual_loss: float = 0.4
    softening: float = 2.1  # the temperature of the priors
    sharpness: float = 1.8  # a node's value weighs its children's by this power of their visits


class Graph(NamedTuple):
    """The nodes and edges of all boards' searches, and the simulations under way."""

    nodes: Array
    edges: Array
    logits: Array  # float32 (slots, actions): log-probabilities, or MASKED where there is an edge or no legal action
    table: Array  # int32: a hash table of nodes, with linear probing
    keys: Array  # uint64: a random factor for each number of an observation
    paths: Array  # int32 (simulations, 1 + depth): the number of edges, negative for a collision, and then the edges
    discount: float
    constants: Constants


def allocate(roots: int, sims: int, actions: int, numbers: int, discount: float, constants: Constants) -> Graph:
    """Room for `sims` simulations from each root, in a game whose observations have this many `numbers`."""
    slots = roots * (1 + sims)
    edges = np.zeros(slots, _EDGE)
    edges["place"][:roots] = np.arange(roots) << 32
    return Graph(
        np.zeros(slots, _NODE),
        edges,
        np.empty((slots, actions), np.float32),
        np.full(2 << slots.bit_length(), NONE, np.int32),
        np.random.default_rng(0).integers(2**64, size=1 + numbers, dtype=np.uint64),
        np.empty((roots * min(MOST_PENDING, 1 + sims // _PENDING_SHARE), 1 + _MAX_DEPTH), np.int32),
        float(discount),
        constants,
    )


@inline
def _edge_value(graph: Graph, edge: int) -> float:
    return graph.edges[edge].reward - graph.discount * graph.nodes[graph.edges[edge].child].value


@inline
def _is_proved(graph: Graph, edge: int) -> bool:
    return graph.edges[edge].child != NONE and graph.nodes[graph.edges[edge].child].is_proved


@subroutine
def _find_next_action(graph: Graph, slot: int) -> None:
    logits, node = graph.logits[slot], graph.nodes[slot]
    best, highest = NONE, np.float32(MASKED * 0.75)
    for action in range(len(logits)):
        if logits[action] > highest:
            best, highest = action, logits[action]
    node.next_action, node.next_prior = best, math.exp(highest / graph.constants.softening)


@inline
def _choose(graph: Graph, slot: int) -> int:
    """The edge with the highest upper bound, or NONE if that is the next untried action's."""
    node, constants = graph.nodes[slot], graph.constants
    bonus = constants.exploration * math.sqrt(node.visits + node.pending)
    untried = node.value - constants.untried_loss * math.sqrt(min(node.tried_prior, 1.0))
    best, highest = NONE, -np.inf if node.next_action == NONE else untried + bonus * node.next_prior
    index = node.last_edge
    while index != NONE:
        edge = graph.edges[index]
        value, started = untried if edge.child == NONE else _edge_value(graph, index), edge.visits + edge.pending
        if _is_proved(graph, index) and value:
            bound = value + math.copysign(1e6, value)
        else:
            bound = value - constants.virtual_loss * edge.pending / started + bonus * edge.prior / (1 + started)
        if bound > highest:
            best, highest = index, bound
        index = edge.sibling
    return best


@subroutine
def _add_edge(graph: Graph, parent: int, slot: int) -> None:
    node, edge = graph.nodes[parent], graph.edges[slot]
    edge.parent, edge.child, edge.sibling = parent, NONE, node.last_edge
    edge.action, edge.prior, edge.place = node.next_action, node.next_prior, graph.edges[parent].place + np.uint64(1)
    node.last_edge = slot
    node.tried_prior += edge.prior
    graph.logits[parent, edge.action] = MASKED
    _find_next_action(graph, parent)


@subroutine
def _is_decided(graph: Graph, root: int, sims: int) -> bool:
    """Whether the simulations that are left could not change which move has the most visits."""
    first, second, index = 0, 0, graph.nodes[root].last_edge
    while index != NONE:
        if not (_is_proved(graph, index) and _edge_value(graph, index) < 0):
            first, second = max(first, graph.edges[index].visits), max(second, min(first, graph.edges[index].visits))
        index = graph.edges[index].sibling
    return graph.nodes[root].is_proved or first - second > sims + 1 - graph.nodes[root].visits


@kernel
def descend(graph: Graph, roots: int, sims: int, size: int) -> tuple[int, int]:
    """Start some simulations from each root. Returns their number, and that of the slots that are then in use.

    A simulation ends on a new edge, on a proved node, or in a collision: on an edge that is still waiting for its
    node. Until it is backed up, its virtual loss steers the next ones elsewhere.
    """
    count = 0
    for root in range(roots):
        done = graph.nodes[root].visits - 1
        wanted = min(sims - done, MOST_PENDING, 1 + done // _PENDING_SHARE)
        for _ in range(0 if _is_decided(graph, root, sims) else wanted):
            path, slot, depth, sign = graph.paths[count], root, 0, 1
            while slot != NONE and not graph.nodes[slot].is_proved and depth < _MAX_DEPTH:
                edge = _choose(graph, slot)
                if edge == NONE:
                    edge, size = size, size + 1
                    _add_edge(graph, slot, edge)
                elif graph.edges[edge].child == NONE:
                    sign = -1
                graph.nodes[slot].pending += 1
                graph.edges[edge].pending += 1
                depth += 1
                path[depth], slot = edge, graph.edges[edge].child
            path[0], count = sign * depth, count + 1
    return count, size


@kernel
def link(graph: Graph, first: int, observations: Array, rewards: Array, has_ended: Array, is_new: Array) -> None:
    """Lead the edges from slot `first` on to their nodes. `is_new` marks those that need the network."""
    for row in range(len(rewards)):
        slot = first + row
        edge, node, key = graph.edges[slot], graph.nodes[slot], graph.edges[slot].place * graph.keys[-1]
        edge.child, edge.reward, is_new[row] = slot, rewards[row], False
        if has_ended[row]:
            node.is_proved, node.last_edge = True, NONE
            continue
        for index in range(observations.shape[1]):
            key += graph.keys[index] * np.uint64(observations[row, index])
        at = np.int64(key >> np.uint64(32)) & (len(graph.table) - 1)
        while graph.table[at] != NONE and graph.nodes[graph.table[at]].key != key:
            at = (at + 1) & (len(graph.table) - 1)
        if graph.table[at] == NONE:
            graph.table[at], node.key, is_new[row] = slot, key, True
        edge.child = graph.table[at]


@kernel
def expand(graph: Graph, slots: Array, logits: Array, values: Array) -> None:
    """Give these nodes what the network has said about them."""
    for row in range(len(slots)):
        node, kept = graph.nodes[slots[row]], graph.logits[slots[row]]
        node.estimate = node.value = min(max(values[row], -1.0), 1.0)
        node.visits, node.last_edge = 1, NONE
        for action in range(len(kept)):
            kept[action] = logits[row, action]
        _find_next_action(graph, slots[row])


@inline
def _revalue(graph: Graph, slot: int) -> None:
    """A node is proved by one winning move, or when all of its moves are.

    Until then it is worth a weighted mean of its moves that are not proved to lose. The network's estimate counts as
    one visit, unless a move has been refuted, which that estimate may have counted on.
    """
    node = graph.nodes[slot]
    total, weights, best_proved, is_open, is_refuted = 0.0, 0.0, -np.inf, node.next_action != NONE, False
    index = node.last_edge
    while index != NONE:
        visits = graph.edges[index].visits
        if visits:
            value, is_proved = _edge_value(graph, index), _is_proved(graph, index)
            best_proved, is_open = max(best_proved, value) if is_proved else best_proved, is_open or not is_proved
            if is_proved and value < 0:
                is_refuted = True
            else:
                weight = np.float32(visits) ** np.float32(graph.constants.sharpness)
                total, weights = total + float(weight) * value, weights + float(weight)
        else:
            is_open = True
        index = graph.edges[index].sibling
    node.is_proved = best_proved > 0 or not is_open
    if node.is_proved or (is_refuted and not weights):
        node.value = best_proved
    else:
        node.value = total / weights if is_refuted else (total + node.estimate) / (weights + 1)


@kernel
def back_up(graph: Graph, count: int) -> None:
    """Finish the simulations that `descend` started, each from its last edge up to its root."""
    for path in graph.paths[:count]:
        for depth in range(abs(path[0]), 0, -1):
            edge = graph.edges[path[depth]]
            edge.pending -= 1
            graph.nodes[edge.parent].pending -= 1
            if path[0] > 0:
                edge.visits += 1
                graph.nodes[edge.parent].visits += 1
                _revalue(graph, edge.parent)


@kernel
def rate_moves(graph: Graph, slots: Array, weights: Array) -> None:
    """Write each action's visits at these nodes, into zeros, leaving out what is proved to be worse.

    A proved node keeps only its best move: the quickest win, or the slowest loss.
    """
    for row in range(len(slots)):
        node, best, highest = graph.nodes[slots[row]], NONE, -np.inf
        index, is_rated = node.last_edge, False
        while index != NONE:
            edge, value, is_proved = graph.edges[index], _edge_value(graph, index), _is_proved(graph, index)
            if is_proved and value >= highest:
                best, highest = edge.action, value
            if not (node.is_proved or (is_proved and value < 0)):
                weights[row, edge.action], is_rated = edge.visits, True
            index = edge.sibling
        if not is_rated:
            action = best if node.is_proved and best != NONE else node.next_action
            if action != NONE:
                weights[row, action] = 1
