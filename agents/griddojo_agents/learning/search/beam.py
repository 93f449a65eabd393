"""Beam search, for the games of one player."""

import numpy as np

from griddojo.core.arrays import Array
from griddojo.core.game import Game, as_batch
from griddojo.core.hooks import SUCCEEDED
from griddojo.core.planning import from_observation, legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo_agents.agent.base import Analysis
from griddojo_agents.learning.networks import Network
from griddojo_agents.learning.weights import Description

_PRIOR = 0.05  # what a line's log-probability counts for, beside the value in the network's own units
_LOOKED_AT = 4  # children for each place in the beam, since some are repeats


class BeamAgent:
    """It searches once, and follows that line for as long as the game does.

    Only the boards in the beam go through the network: a child is ranked by its parent's return and value, and
    by the probability of its line.
    """

    def __init__(self, game: Game, network: Network, description: Description, width: int) -> None:
        self.game, self._network, self._width = game, network, width
        self._learnt, self._scale = description.as_trained(game), description.reward_scale
        self._keys = np.random.default_rng(0).integers(2**63, size=game.cells)
        self._plan: dict[bytes, tuple[int, ...]] = {}
        self._is_stopping = False

    def reset(self, seed: int | None = None) -> None:
        self._plan = {}

    def act(self, observation: Array, action_mask: Array) -> int:
        line = self._line(self._state(observation))
        return line[0] if line else int(np.argmax(action_mask))

    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        state = self._state(observation)
        logits, values = self._network.predict(observe(state), legal_mask(state))
        return Analysis(np.exp(logits[0]), float(values[0]) / self._scale, self._line(state))

    def interrupt(self) -> None:
        """From another thread: settle for the best line so far."""
        self._is_stopping = True

    def _state(self, observation: Array) -> State:
        seen = from_observation(as_batch(observation), self.game)
        return State.unchecked(self._learnt, seen.position, seen.episodes)

    def _line(self, state: State) -> tuple[int, ...]:
        key = observe(state).tobytes()
        if key not in self._plan and not state.terminated[0]:
            line = self._search(state)
            for made, action in enumerate(line):
                self._plan[observe(state).tobytes()] = line[made:]
                state = next_state(state, [action]).state
        return self._plan.get(key, ())

    def _search(self, state: State) -> tuple[int, ...]:
        """The first line that succeeds, or else the best of those that got furthest."""
        self._is_stopping = False
        returns, priors, seen = np.zeros(1), np.zeros(1), set(self._hashes(state))
        layers: list[tuple[Array, Array]] = []
        while len(layers) < self.game.max_steps:
            masks = legal_mask(state)
            logits, values = self._network.predict(observe(state), masks)
            parents, actions = np.nonzero(masks)
            priors = priors[parents] + logits[parents, actions]
            order = np.argsort(-(returns + values)[parents] - _PRIOR * priors, kind="stable")[
                : _LOOKED_AT * self._width
            ]
            parents, actions = parents[order], actions[order]
            children, rewards, ended = next_state(state[parents], actions)
            successes = np.flatnonzero(children.episodes.status == SUCCEEDED)
            kept = [] if len(successes) else self._unseen(children, np.flatnonzero(~ended), seen)
            if not kept or self._is_stopping:
                layers.append((parents[successes], actions[successes]) if len(successes) else (parents, actions))
                break
            layers.append((parents[kept], actions[kept]))
            state, priors = children[kept], priors[order][kept]
            returns = (returns[parents] + rewards * self._scale)[kept]
        line, index = [], 0
        for parents, actions in reversed(layers):
            line.append(int(actions[index]))
            index = parents[index]
        return tuple(reversed(line))

    def _unseen(self, children: State, rows: Array, seen: set[int]) -> list[int]:
        kept: list[int] = []
        hashes = self._hashes(children)
        for row in rows.tolist():
            if hashes[row] not in seen and len(kept) < self._width:
                seen.add(hashes[row])
                kept.append(row)
        return kept

    def _hashes(self, state: State) -> list[int]:
        return (observe(state, "board").reshape(len(state), -1) @ self._keys).tolist()
