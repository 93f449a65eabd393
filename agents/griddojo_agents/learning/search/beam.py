"""Beam search, for the games of one player."""

from typing import Any, NamedTuple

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
_WIDEST_RETRY = 4096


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
        self._plan: dict[bytes, tuple[tuple[int, ...], int]] = {}  # a line, and the place in it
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
        line, made = self._plan.get(self._key(state), ((), 0))
        if line and mask[0, line[made]]:
            return line[made:]
        self._is_stopping = False
        line = () if state.terminated[0] else self._search(state, mask, self._width)
        for made, action in enumerate(line):
            self._plan[self._key(state)] = line, made
            state = next_state(state, [action]).state
        return line

    def _key(self, state: State) -> bytes:
        return observe(State.unchecked(self._in_planes, state.position, state.episodes)).tobytes()

    def _search(self, start: State, mask: Array, width: int) -> tuple[int, ...]:
        """The first line that succeeds. Failing that, the one with the best return, or the longest of such.

        A beam that is walled in by boards which it has seen starts again, twice as wide.
        """
        state, withheld, was_full = start, withheld_actions(self.game, legal_mask(start), mask), False
        returns, priors, seen = np.zeros(1), np.zeros(1), _SeenBoards(self._keys)
        seen.add_new(state, np.arange(1), 1)
        layers: list[tuple[Array, Array]] = []
        best = _Ending(-np.inf, 0, 0, 0)
        while len(layers) < self.game.max_steps:
            masks = legal_mask(state) & (~withheld if layers else mask)
            offered = np.flatnonzero(masks)
            if not len(offered):
                break
            usable = masks | ~masks.any(axis=1, keepdims=True) if withheld.any() else masks
            logits, values = self._policy.predict(observe(state), usable)
            parents = offered // masks.shape[1]
            priors = priors[parents] + logits.take(offered)
            order = _highest((returns + values)[parents] + _PRIOR * priors, _LOOKED_AT * width)
            parents, actions = np.divmod(offered[order], masks.shape[1])
            children, rewards, ended = next_state(_rows(state, parents), actions)
            earned = returns[parents] + rewards * self._policy.reward_scale
            if ended.any():
                successes = np.flatnonzero(children.episodes.status == SUCCEEDED)
                row = successes[0] if len(successes) else np.where(ended, earned, -np.inf).argmax()
                ending = _Ending(earned[row], len(layers), parents[row], actions[row])
                if len(successes):
                    return ending.line(layers)
                best = max(best, ending)
            kept = seen.add_new(children, np.flatnonzero(~ended), width)
            was_full |= len(kept) == width or len(order) < len(offered)
            if not len(kept):
                if was_full and not ended.any() and width < _WIDEST_RETRY:
                    return self._search(start, mask, 2 * width)
                row = ended.argmin()  # a board that has been seen is still a way to go on
                return max(best, _Ending(earned[row], len(layers), parents[row], actions[row])).line(layers)
            layers.append((parents[kept], actions[kept]))
            state, priors, returns = _rows(children, kept), priors[order[kept]], earned[kept]
            if self._is_stopping:
                break
        if not layers:
            return ()
        last = _Ending(returns[0], len(layers) - 1, *(column[0] for column in layers[-1]))
        return (last if self._is_stopping else max(best, last)).line(layers)


class _Ending(NamedTuple):
    """A line, by its last action and the board that this is played on."""

    earned: float
    depth: int
    row: int  # in the beam at that depth
    action: int

    def line(self, layers: list[tuple[Array, Array]]) -> tuple[int, ...]:
        line, row = [int(self.action)], self.row
        for parents, actions in reversed(layers[: self.depth]):
            line.append(int(actions[row]))
            row = parents[row]
        return tuple(reversed(line))


def _rows(state: State, rows: Array) -> State:
    """`state[rows]`, in a third of the time."""
    parts: tuple[Any, Any] = state.position, state.episodes
    position, episodes = (part._make(array.take(rows, axis=0) for array in part) for part in parts)
    return State.unchecked(state.game, position, episodes)


def _highest(scores: Array, count: int) -> Array:
    """The places of the highest float32 scores, in order. Sorting them as numbers beats a stable arg-sort tenfold."""
    bits = (-scores).astype(np.float32).view(np.int32).astype(np.int64)
    keys = (bits ^ (bits >> 31 & 0x7FFF_FFFF)) << 32 | np.arange(len(scores))
    return np.sort(keys)[:count] & 0xFFFF_FFFF


class _SeenBoards:
    """A set of boards' hashes: a table with linear probing, in which 0 marks a free place."""

    def __init__(self, keys: Array) -> None:
        self._keys, self._table, self._count = keys, np.zeros(2**10, np.int64), 0

    def add_new(self, state: State, rows: Array, most: int) -> Array:
        """Add the first `most` of these rows' boards that are not in the set yet, and return those rows."""
        if 2 * (self._count + most) > len(self._table):
            old, self._table = self._table, np.zeros(4 << (self._count + most).bit_length(), np.int64)
            _insert(self._table, old, np.flatnonzero(old), self._count)
        hashes = np.empty(len(state), np.int64)
        _hash(observe(state, "board").reshape(len(state), -1), self._keys, hashes)
        added = _insert(self._table, hashes, rows, most)
        self._count += added
        return rows[:added]


@kernel
def _hash(boards: Array, keys: Array, hashes: Array) -> None:
    for row in range(len(boards)):
        total = 0
        for cell in range(len(keys)):
            total += boards[row, cell] * keys[cell]
        hashes[row] = total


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
