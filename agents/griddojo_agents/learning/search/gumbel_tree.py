"""The Gumbel search's trees of many boards in one set of arrays, and the kernels that walk them.

The rules for choosing and for valuing moves are those of Danihelka et al., "Policy improvement by planning with
Gumbel" (2022). Values are in the network's units, for the side to act at a node.
"""

from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.jit import inline, kernel, subroutine
from griddojo_agents.learning.policy import MASKED

#: The roots come first, so this is no node's child.
NO_CHILD = 0

_BASE_VISITS, _VALUE_SCALE = 50, 0.4
_NEGLIGIBLE = -20  # a log-probability


class Tree(NamedTuple):
    """The nodes of all trees, one a row."""

    logits: Array  # float32 (nodes, actions): log-probabilities, or MASKED
    children: Array  # int32 (nodes, actions)
    parent: Array  # int32 (nodes,): -1 for a root
    reward: Array  # float64 (nodes,): for the move that leads here
    value: Array  # float64 (nodes,): the network's, or 0 where the game has ended
    has_ended: Array  # bool (nodes,)
    visits: Array  # int32 (nodes,)
    total: Array  # float64 (nodes,): the sum of the visits' values
    discount: float  # negative if the sides take turns


def allocate(nodes: int, actions: int, discount: float) -> Tree:
    """Room for this many nodes, none of them visited."""
    return Tree(
        logits=np.empty((nodes, actions), np.float32),
        children=np.zeros((nodes, actions), np.int32),
        parent=np.full(nodes, -1, np.int32),
        reward=np.zeros(nodes),
        value=np.zeros(nodes),
        has_ended=np.zeros(nodes, np.bool_),
        visits=np.zeros(nodes, np.int32),
        total=np.zeros(nodes),
        discount=float(discount),
    )


@inline
def _move_value(tree: Tree, child: int) -> float:
    return tree.reward[child] + tree.discount * tree.total[child] / tree.visits[child]


@subroutine
def _completed_q(tree: Tree, node: int, values: Array) -> float:
    """Write each action's completed Q-value. Returns how many logits a unit of value is worth.

    Untried actions get a mix of the network's value and the tried actions' values.
    """
    most, visits, mass, weighted = 0, 0, 1e-30, 0.0
    for action in range(len(values)):
        child = tree.children[node, action]
        if child != NO_CHILD:
            prior, values[action] = np.exp(max(tree.logits[node, action], _NEGLIGIBLE)), _move_value(tree, child)
            most, visits = max(most, tree.visits[child]), visits + tree.visits[child]
            mass, weighted = mass + prior, weighted + prior * values[action]
    mixed = (tree.value[node] + visits * weighted / mass) / (1 + visits)
    for action in range(len(values)):
        if tree.children[node, action] == NO_CHILD:
            values[action] = mixed
    return (_BASE_VISITS + most) * _VALUE_SCALE


@subroutine
def _select(tree: Tree, node: int, scores: Array) -> int:
    """The action whose share of the visits lags furthest behind its improved probability."""
    scale, highest, mass = _completed_q(tree, node, scores), -np.inf, 0.0
    for action in range(len(scores)):
        scores[action] = tree.logits[node, action] + scale * scores[action]
        highest = max(highest, scores[action])
    for action in range(len(scores)):
        scores[action] = np.exp(scores[action] - highest) if scores[action] - highest > _NEGLIGIBLE else 0.0
        mass += scores[action]
    best, widest = 0, -np.inf
    for action in range(len(scores)):
        child = tree.children[node, action]
        lag = scores[action] / mass - (0 if child == NO_CHILD else tree.visits[child]) / tree.visits[node]
        if lag > widest and tree.logits[node, action] > MASKED * 0.75:
            best, widest = action, lag
    return best


@kernel
def descend(tree: Tree, nodes: Array, actions: Array, scratch: Array) -> None:
    """Follow each move down to one that is untried or ends the game, and put that in its place."""
    for i in range(len(nodes)):
        child = tree.children[nodes[i], actions[i]]
        while child != NO_CHILD and not tree.has_ended[child]:
            nodes[i], actions[i] = child, _select(tree, child, scratch)
            child = tree.children[child, actions[i]]


@kernel
def back_up(tree: Tree, leaves: Array) -> None:
    """Add each leaf's value, and the rewards on the way, to every node between it and its root."""
    for node in leaves:
        value = tree.value[node]
        while node >= 0:
            tree.visits[node] += 1
            tree.total[node] += value
            node, value = tree.parent[node], tree.reward[node] + tree.discount * value


@kernel
def complete_roots(tree: Tree, values: Array, scales: Array) -> None:
    """Write the completed Q-values of each root, and how many logits a unit of value is worth there."""
    for root in range(len(values)):
        scales[root] = _completed_q(tree, root, values[root])


@kernel
def find_best(scores: Array, best: Array) -> None:
    """Write the columns of each row's highest scores, in order. Of equal scores the earlier comes first."""
    for row in range(len(scores)):
        kept, size = best[row], 0
        for column, score in enumerate(scores[row]):
            if size == len(kept) and not score > scores[row, kept[size - 1]]:
                continue
            place = size = min(size + 1, len(kept))
            while place > 1 and score > scores[row, kept[place - 2]]:
                kept[place - 1], place = kept[place - 2], place - 1
            kept[place - 1] = column
