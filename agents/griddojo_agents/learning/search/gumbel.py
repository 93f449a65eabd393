"""Gumbel tree search, for many boards at once."""

import math

import numpy as np

from griddojo.core.arrays import Array, as_numbers
from griddojo.core.game import Game
from griddojo.core.jit import pinned
from griddojo.core.observations import as_batch
from griddojo.core.planning import legal_mask, observe
from griddojo.core.state import State
from griddojo.core.stepping import IS_TERMINATED
from griddojo_agents.agent.base import Advice, Adviser, Analysis, softmax
from griddojo_agents.learning.policy import MASKED, Policy, perturbed, state_in, withheld_actions
from griddojo_agents.learning.search.gumbel_tree import NO_CHILD, allocate, back_up, complete_roots, descend, find_best
from griddojo_agents.learning.search.positions import Positions

_MOST_EDGES = 2**23  # in memory at once


class TreeAgent(Adviser):
    """Draws `considered` moves from the policy, and halves them round by round until `sims` are spent.

    The subtrees of those moves do not depend on each other. So they grow together, and even a single board
    gives the network a batch.
    """

    def __init__(
        self,
        game: Game,
        seed: int | None,
        policy: Policy,
        *,
        sims: int,
        temperature: float,
        considered: int | None = None,
    ) -> None:
        super().__init__(game, seed)
        self.takes_planes = policy.game.observation != "pixels"
        self.policy, self.sims, self.temperature = policy, sims, temperature
        self.considered = min(considered or min(16, max(2, sims // 8)), sims, game.num_actions)
        self.is_stopping = False

    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        """The improved policy, its value, and the most visited line."""
        batch = as_batch(observation), as_numbers("the mask", action_mask)[None]
        self.is_stopping = False
        search = _Search(self, *self._checked(*batch, [0]))
        actions, probabilities, values = search.run()
        return Analysis(probabilities[0], float(values[0]), search.line(int(actions[0])))

    def interrupt(self) -> None:
        """From another thread: settle for the best move so far."""
        self.is_stopping = True

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        self.is_stopping = False
        size = max(1, _MOST_EDGES // (self.sims * self.game.num_actions))
        parts = (slice(first, first + size) for first in range(0, max(1, len(masks)), size))
        advice = [_Search(self, observations[part], masks[part], rng[part]).run() for part in parts]
        return Advice(*map(np.concatenate, zip(*advice, strict=True)))


class _Search:
    """One search from each of a batch of positions."""

    def __init__(self, agent: TreeAgent, observations: Array, masks: Array, rng: Array) -> None:
        self._agent, self._game = agent, agent.policy.game
        self._count, nodes = len(masks), len(masks) * (1 + agent.sims)
        sign = -1 if self._game.two_sided else 1
        self._tree = allocate(nodes, self._game.num_actions, sign * agent.policy.discount)
        seen = state_in(self._game, observations, agent.game)
        roots = State.unchecked(self._game, seen.position, seen.episodes._replace(rng=rng.copy()))
        self._positions, legal = Positions(self._game, roots, nodes), legal_mask(roots)
        self._masks, self._withheld = masks & legal, withheld_actions(self._game, legal, masks)
        # If the rules allow none of the offered actions, the observation hides something, and the policy decides alone.
        self._is_searched = self._masks.sum(axis=1) > 0
        self._masks[~self._is_searched] = masks[~self._is_searched]
        self._size, self._scratch = self._count, np.empty(self._game.num_actions)
        self._tree.has_ended[: self._count] = roots.terminated
        self._evaluate(first := np.arange(self._count), observe(roots), self._masks)
        back_up(self._tree, first)
        self._scores = perturbed(self._tree.logits[: self._count], self._masks, agent.temperature, rng)

    def run(self) -> Advice:
        """Sequential halving: share each round's simulations evenly, and keep the better half of the moves."""
        agent, roots = self._agent, np.arange(self._count)[:, None]
        candidates, left, is_first = self._first_visits(), agent.sims, True
        for rounds_left in range(max(1, math.ceil(math.log2(agent.considered))), 0, -1):
            width = candidates.shape[1]
            visits = min(left // width, max(1, left // (width * rounds_left)))
            for _ in range(visits - is_first):
                self._visit(candidates)
            left, is_first = left - visits * width, False
            values, gains = self._completed_q()
            candidates = candidates[roots, _best((self._scores + gains)[roots, candidates], (width + 1) // 2)]
        probabilities = softmax(self._tree.logits[: self._count] + gains)
        expected = (probabilities * values).sum(axis=1) / agent.policy.reward_scale
        return Advice(candidates[:, 0].copy(), probabilities, expected)

    def line(self, action: int) -> tuple[int, ...]:
        """On the first board: `action`, and then the most visited moves."""
        line, tree, node = [action], self._tree, self._tree.children[0, action]
        while node != NO_CHILD and (children := tree.children[node]).any():
            line.append(int(np.where(children == NO_CHILD, 0, tree.visits[children]).argmax()))
            node = children[line[-1]]
        return tuple(line)

    def _first_visits(self) -> Array:
        """Choose the moves to consider, and visit each once.

        With an opponent, the later half also draws on its replies to the earlier half: where it wants to play is
        often where we should. A policy that has learnt to attack thus finds the defence at once.
        """
        considered, tree, roots = self._agent.considered, self._tree, np.arange(self._count)[:, None]
        earlier = _best(self._scores, (considered + 1) // 2 if tree.discount < 0 else considered)
        self._visit(earlier)
        if earlier.shape[1] == considered:
            return earlier
        children = tree.children[roots, earlier]
        has_reply = (children != NO_CHILD) & ~tree.has_ended[children]
        replies = np.where(has_reply[..., None], tree.logits[children], MASKED).max(axis=1)
        scores = self._scores + np.maximum(replies - tree.logits[: self._count], 0)
        scores[roots, earlier] = np.inf
        later = _best(scores, considered)[:, earlier.shape[1] :]
        self._visit(later)
        return np.concatenate([earlier, later], axis=1)

    def _visit(self, moves: Array) -> None:
        """One simulation for each of these `(boards, n)` root moves that is offered."""
        if not self._agent.is_stopping:
            offered = np.nonzero(np.take_along_axis(self._masks, moves, axis=1) & self._is_searched[:, None])
            self._simulate(offered[0].copy(), moves[offered])

    def _completed_q(self) -> tuple[Array, Array]:
        """Each root move's value, and what that adds to its logit."""
        values, scales = np.empty(self._masks.shape), np.empty(self._count)
        complete_roots(self._tree, values, scales)
        return values, values * scales[:, None]

    def _simulate(self, nodes: Array, actions: Array) -> None:
        tree, roots = self._tree, nodes.copy()
        pinned(descend, tree, nodes, actions, self._scratch)(tree, nodes, actions, self._scratch)
        leaves = tree.children[nodes, actions].astype(np.int64)
        if len(new := (leaves == NO_CHILD).nonzero()[0]):
            parents, moves, first = nodes[new], actions[new], self._size
            out, self._size = self._positions.play(parents, moves, first), first + len(new)
            slots = slice(first, self._size)
            tree.children[parents, moves] = leaves[new] = np.arange(first, self._size)
            tree.parent[slots], tree.reward[slots] = parents, out.reward * self._agent.policy.reward_scale
            tree.has_ended[slots] = out.flags[IS_TERMINATED]
            if self._withheld.any():
                out.mask[self._withheld[roots[new]]] = 0
                tree.has_ended[slots] |= ~out.mask.any(axis=1)
            if len(rows := (~tree.has_ended[slots]).nonzero()[0]):
                self._evaluate(first + rows, *self._positions.inputs(out, rows, first))
        pinned(back_up, tree, leaves)(tree, leaves)

    def _evaluate(self, nodes: Array, observations: Array, masks: Array) -> None:
        if len(nodes):
            self._tree.logits[nodes], values = self._agent.policy.predict(observations, masks)
            self._tree.value[nodes] = values.clip(-1, 1) if self._tree.discount < 0 else values


def _best(scores: Array, count: int) -> Array:
    find_best(np.ascontiguousarray(scores), best := np.empty((len(scores), count), np.int64))
    return best
