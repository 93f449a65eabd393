"""PUCT, AlphaZero's search, for games of two sides. Unlike the Gumbel search, it suits thousands of simulations."""

import math
import time

import numpy as np

from griddojo.core.arrays import Array, as_numbers
from griddojo.core.game import Game
from griddojo.core.jit import pinned
from griddojo.core.observations import as_batch
from griddojo.core.planning import legal_mask, observe
from griddojo.core.stepping import IS_TERMINATED
from griddojo_agents.agent.base import Advice, Adviser, Analysis
from griddojo_agents.learning.policy import Policy, perturbed, sample_inputs, state_in
from griddojo_agents.learning.search import puct_graph
from griddojo_agents.learning.search.positions import Positions

_MOST_LOGITS = 2**24  # in memory at once
_MARGIN_SECONDS = 0.002  # for all of a timed move but its search
_MOST_SIMS_A_SECOND = 150_000


class PuctAgent(Adviser):
    """Plays the move with the most visits, or with a `temperature` draws one by that power of its visits.

    It knows a game only through its rules: a position is won or lost once the search has played it to its end. It
    stops before `sims` are spent if the result is proved, or if the leading move cannot be overtaken. With `seconds`,
    it also stops in time to move within that, and without `sims` it then has room for as many as it could make.
    """

    constants = puct_graph.Constants()

    def __init__(
        self, game: Game, seed: int | None, policy: Policy, *, sims: int, temperature: float, seconds: float = math.inf
    ) -> None:
        super().__init__(game, seed)
        sims = sims or int(min(2 + seconds * _MOST_SIMS_A_SECOND, 4 * _MOST_LOGITS // game.num_actions))
        self.takes_planes = policy.game.observation != "pixels"
        self.policy, self.sims, self.temperature = policy, sims, temperature
        self.is_stopping, self.seconds = False, math.inf
        _Search(self, *sample_inputs(policy.game, 1), policy.game, 2).run()  # so that no move waits for the kernels
        self.seconds = seconds

    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        """The shares of the visits, the value, and the most visited line."""
        observations, masks, _ = self._checked(as_batch(observation), as_numbers("the mask", action_mask)[None], [0])
        self.is_stopping = False
        search = _Search(self, observations, masks, self.game, self.sims)
        probabilities, values = search.run()
        return Analysis(probabilities[0], float(values[0]), search.line())

    def interrupt(self) -> None:
        """From another thread: settle for the best move so far."""
        self.is_stopping = True

    def _advise(self, observations: Array, masks: Array, rng: Array) -> Advice:
        self.is_stopping = False
        probabilities, values = np.empty(masks.shape), np.empty(len(masks))
        size = 1 if self.seconds < math.inf else max(1, _MOST_LOGITS // (self.sims * self.game.num_actions))
        for part in (slice(first, first + size) for first in range(0, len(masks), size)):
            probabilities[part], values[part] = _Search(
                self, observations[part], masks[part], self.game, self.sims
            ).run()
        scores = perturbed(np.log(probabilities.clip(1e-30)), probabilities > 0, self.temperature, rng)
        return Advice(scores.argmax(axis=1), probabilities, values)


class _Search:
    """One search from each of a batch of observations of the game `seen`."""

    def __init__(self, agent: PuctAgent, observations: Array, masks: Array, seen: Game, sims: int) -> None:
        self._deadline = time.monotonic() + agent.seconds - _MARGIN_SECONDS
        self._agent, self._sims, self._roots = agent, sims, np.arange(len(masks))
        self._game = game = agent.policy.game
        self._graph = puct_graph.allocate(
            len(masks),
            sims,
            game.num_actions,
            math.prod(game.observations.kernel_shape),
            agent.policy.discount,
            agent.constants,
        )
        roots = state_in(game, observations, seen)
        self._positions = Positions(game, roots, len(self._graph.nodes))
        # If the rules allow none of the offered actions, the observation hides something, and the policy decides alone.
        legal = masks & legal_mask(roots)
        is_searched = legal.any(axis=1) & ~roots.terminated
        self._expand(self._roots, observe(roots), np.where(is_searched[:, None], legal, masks))
        self._graph.nodes["is_proved"][self._roots] = ~is_searched

    def run(self) -> tuple[Array, Array]:
        """Each root's shares of the visits, and its value."""
        size = roots = len(self._roots)
        descend = pinned(puct_graph.descend, self._graph, roots, self._sims, size)
        back_up = pinned(puct_graph.back_up, self._graph, size)
        now, last_round = time.monotonic(), 0.0
        while not self._agent.is_stopping and now + 2 * last_round < self._deadline:
            first, (count, size) = size, descend(self._graph, roots, self._sims, size)
            if not count:
                break
            if size > first:
                self._play(first, size)
            back_up(self._graph, count)
            last_round = time.monotonic() - now
            now += last_round
        weights = self._weights(self._roots)
        return weights / weights.sum(axis=1, keepdims=True), self._graph.nodes["value"][self._roots]

    def line(self) -> tuple[int, ...]:
        """The best moves of both sides on the first board, as far as they have been searched."""
        line: list[int] = []
        slot, edges = 0, self._graph.edges
        while not line or self._graph.nodes["last_edge"][slot] != puct_graph.NONE:
            line.append(int(self._weights(np.array([slot])).argmax()))
            edge = self._graph.nodes["last_edge"][slot]
            while edge != puct_graph.NONE and edges["action"][edge] != line[-1]:
                edge = edges["sibling"][edge]
            if edge == puct_graph.NONE:
                break
            slot = int(edges["child"][edge])
        return tuple(line)

    def _weights(self, slots: Array) -> Array:
        puct_graph.rate_moves(self._graph, slots, weights := np.zeros((len(slots), self._game.num_actions)))
        return weights

    def _play(self, first: int, end: int) -> None:
        """Play the new edges in these slots, and have the network value the positions that are new."""
        edges, is_new = self._graph.edges[first:end], np.empty(end - first, np.bool_)
        out = self._positions.play(edges["parent"].astype(np.int64), edges["action"].astype(np.int64), first)
        arguments = self._graph, first, out.observation, out.reward, out.flags[IS_TERMINATED], is_new
        pinned(puct_graph.link, *arguments)(*arguments)
        if len(rows := is_new.nonzero()[0]):
            self._expand(first + rows, *self._positions.inputs(out, rows, first))

    def _expand(self, slots: Array, observations: Array, masks: Array) -> None:
        policy = self._agent.policy
        logits, values = policy.predict(observations, masks)
        arguments = (
            self._graph,
            slots,
            *(np.array(a, np.float32, order="C") for a in (logits, values / policy.reward_scale)),
        )
        pinned(puct_graph.expand, *arguments)(*arguments)
