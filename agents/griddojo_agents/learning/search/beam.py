"""Beam search, for the games of one player."""

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array, as_numbers
from griddojo.core.game import Game
from griddojo.core.hooks import SUCCEEDED
from griddojo.core.jit import kernel
from griddojo.core.observations import as_batch
from griddojo.core.planning import legal_mask, next_state, observe
from griddojo.core.state import State
from griddojo_agents.agent.base import Analysis
from griddojo_agents.learning.policy import Policy, state_in, withheld_actions

_PRIOR = 0.05  # what a line's log-probability counts for, beside the value in the network's own units
_LOOKED_AT = 4  # children for each place in the beam, since some are repeats


class BeamAgent:
    """It searches once, and follows that line for as long as the game does.

    Only the boards in the beam go through the network: a child is ranked by its parent's return and value, and
    by the probability of its line.
    """

    def __init__(self, game: Game, policy: Policy, width: int) -> None:
        self.game, self._policy, self._width = game, policy, width
        self.takes_planes = policy.game.observation != "pixels"
        self._in_planes = game.observing("planes")
        self._keys = np.random.default_rng(0).integers(2**63, size=game.cells)
        self._plan: dict[bytes, tuple[int, ...]] = {}
        self._is_stopping = False

    def reset(self, seed: int | None = None) -> None:
        """Forget the plan."""
        self._plan = {}

    def act(self, observation: Array, action_mask: Array) -> int:
        """The next action of the plan, which is made anew if the game has left it or the mask does not offer that."""
        line = self._line(*self._checked(observation, action_mask))
        return line[0] if line else int(np.argmax(action_mask))

    def analyse(self, observation: Array, action_mask: Array) -> Analysis:
        """The bare policy and value, with the planned line."""
        state, mask = self._checked(observation, action_mask)
        logits, values = self._policy.predict(observe(state), mask)
        return Analysis(np.exp(logits[0]), float(values[0]) / self._policy.reward_scale, self._line(state, mask))

    def interrupt(self) -> None:
        """From another thread: settle for the best line so far."""
        self._is_stopping = True

    def _checked(self, observation: Array, action_mask: Array) -> tuple[State, Array]:
        mask = as_numbers("the mask", action_mask)[None] != 0
        if mask.shape != (1, self.game.num_actions) or not mask.any():
            raise InputError(f"Expected a mask that offers some of {self.game.num_actions} actions, as the env's does.")
        return state_in(self._policy.game, as_batch(observation), self.game), mask

    def _line(self, state: State, mask: Array) -> tuple[int, ...]:
        line = self._plan.get(self._key(state), ())
        if line and mask[0, line[0]]:
            return line
        line = () if state.terminated[0] else self._search(state, mask)
        for made, action in enumerate(line):
            self._plan[self._key(state)] = line[made:]
            state = next_state(state, [action]).state
        return line

    def _key(self, state: State) -> bytes:
        return observe(State.unchecked(self._in_planes, state.position, state.episodes)).tobytes()

    def _search(self, state: State, mask: Array) -> tuple[int, ...]:
        """The first line that succeeds, or else the best of those that got furthest."""
        withheld = withheld_actions(self.game, legal_mask(state), mask)
        self._is_stopping = False
        returns, priors, seen = np.zeros(1), np.zeros(1), _SeenBoards()
        seen.add_new(self._hashes(state), np.arange(1), 1)
        layers: list[tuple[Array, Array]] = []
        while len(layers) < self.game.max_steps:
            masks = legal_mask(state) & (~withheld if layers else mask)
            if not masks.any():
                break
            logits, values = self._policy.predict(observe(state), masks | ~masks.any(axis=1, keepdims=True))
            parents, actions = np.nonzero(masks)
            priors = priors[parents] + logits[parents, actions]
            order = np.argsort(-(returns + values)[parents] - _PRIOR * priors, kind="stable")[
                : _LOOKED_AT * self._width
            ]
            parents, actions = parents[order], actions[order]
            children, rewards, ended = next_state(state[parents], actions)
            successes = np.flatnonzero(children.episodes.status == SUCCEEDED)
            kept = seen.add_new(self._hashes(children), np.flatnonzero(~ended), self._width)
            if len(successes) or not len(kept) or self._is_stopping:
                layers.append((parents[successes], actions[successes]) if len(successes) else (parents, actions))
                break
            layers.append((parents[kept], actions[kept]))
            state, priors = children[kept], priors[order][kept]
            returns = (returns[parents] + rewards * self._policy.reward_scale)[kept]
        line, index = [], 0
        for parents, actions in reversed(layers):
            line.append(int(actions[index]))
            index = parents[index]
        return tuple(reversed(line))

    def _hashes(self, state: State) -> Array:
        return observe(state, "board").reshape(len(state), -1) @ self._keys


class _SeenBoards:
    """A set of boards' hashes: a table with linear probing, in which 0 marks a free place."""

    def __init__(self) -> None:
        self._table, self._count = np.zeros(2**10, np.int64), 0

    def add_new(self, hashes: Array, rows: Array, most: int) -> Array:
        """Add the hashes of the first `most` of these rows that are not in the set yet, and return those rows."""
        if 2 * (self._count + most) > len(self._table):
            old, self._table = self._table, np.zeros(4 << (self._count + most).bit_length(), np.int64)
            _insert(self._table, old, np.flatnonzero(old), self._count)
        added = _insert(self._table, hashes, rows, most)
        self._count += added
        return rows[:added]


@kernel
def _insert(table: Array, hashes: Array, rows: Array, most: int) -> int:
    """Moves the rows that it adds to the front of `rows`, and returns their number."""
    added = 0
    for row in rows:
        if added == most:
            break
        key = hashes[row] or 1
        at = key >> 20 & (len(table) - 1)
        while table[at] and table[at] != key:
            at = (at + 1) & (len(table) - 1)
        if not table[at]:
            table[at], rows[added] = key, row
            added += 1
    return added
