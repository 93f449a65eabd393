"""`sparring:1` to `sparring:12`: opponents for people, which go wrong in the ways that people do.

On each move a level may overlook the other side's four or open three, and then goes on with its own plan. Otherwise
it calculates with the engine, or plays by feel. By feel it counts the stones in each possible winning line, and
misjudges every cell by a random factor. It takes a win in one move, and plays only near other stones.
"""

import functools
from typing import NamedTuple

import numpy as np

from griddojo.core.arrays import Array
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import DIRECTIONS, EMPTY, N_IN_ROW
from griddojo_agents.agent.base import BuiltInAgent
from griddojo_agents.baselines.gomoku.evaluation.weights import shipped_weights
from griddojo_agents.baselines.gomoku.interface import Limits, start_engine
from griddojo_agents.baselines.gomoku.prover.endgame import five_points
from griddojo_agents.baselines.gomoku.search.engine import SearchEngine


class Skill(NamedTuple):
    """How well a level plays. `scripts/benchmarks/sparring_ladder.py` measures the steps between the levels."""

    misses_four: float  # the chance of overlooking an unbroken four in a row or a column
    misses_three: float  # and such an open three
    misjudgement: float  # the standard deviation of the logarithm of that factor
    calculates: float = 0  # the share of its moves that it searches
    nodes: int = 0
    noise: int = 0  # the largest random bonus for a searched move, in points of score


SKILLS = {
    1: Skill(0.34, 0.56, 2),
    2: Skill(0.22, 0.42, 1.35),
    3: Skill(0.135, 0.3, 0.95),
    4: Skill(0.08, 0.21, 0.7),
    5: Skill(0.04, 0.13, 0.49),
    6: Skill(0.02, 0.08, 0.35, 0.09, 100, 300),
    7: Skill(0.01, 0.052, 0.3, 0.29, 200, 300),
    8: Skill(0.005, 0.033, 0.3, 0.51, 350, 250),
    9: Skill(0.002, 0.019, 0.3, 0.68, 550, 170),
    10: Skill(0, 0.01, 0.3, 0.81, 900, 90),
    11: Skill(0, 0.003, 0.3, 0.92, 1850, 35),
    12: Skill(0, 0, 0, 1, 3000, 20),
}

#: What a line of five cells is worth to each of its empty cells, by its stones, if they are all of one side.
#: A four that can really be completed never gets this far. A shorter line counts as one that lacks as many stones.
_ATTACK, _DEFENCE = np.array([1, 6, 55, 420, 0, 0]), np.array([0, 4, 40, 260, 0, 0])
_UNSEEN_DEFENCE = np.array([0, 4, 4, 0, 0, 0])
_HARDER = 0.4  # a threat is this much more often missed if it is diagonal, and again if it has a gap
_REACH = 2  # cells from the nearest stone


class SparringAgent(BuiltInAgent):
    """One of the levels in `SKILLS`. It counts nodes and not time, so it plays the same on any machine."""

    game: Gomoku

    def __init__(self, game: Gomoku, seed: int | None, level: int) -> None:
        super().__init__(game, seed)
        self.skill, self._rule = SKILLS[level], game.rule_code
        self._engine = SearchEngine(weights=shipped_weights("classic"), noise=self.skill.noise)
        if self.skill.calculates:
            start_engine(self._engine, game)  # so that no move waits for its kernels

    def _choose(self, observations: Array, masks: Array, rng: Array) -> Array:
        boards = zip(*self.game.relative_boards(observations), masks, rng.tolist(), strict=True)
        return np.array([self._move(*each) for each in boards], np.int64)

    def _move(self, stones: Array, colour: int, mask: Array, seed: int) -> int:
        """`stones` is flat, and 1 for the mover's own."""
        skill, rng, colour = self.skill, np.random.default_rng(seed), int(colour)
        if not (offered := mask & (stones == EMPTY)).any():  # the game is over, and any action will do
            return int(mask.argmax())
        board = (stones * colour).astype(np.int8).reshape(self.game.shape)
        if wins := [cell for cell in five_points(board, colour, self._rule) if offered[cell]]:
            return wins[0]
        blocks = [cell for cell in five_points(board, -colour, self._rule) if offered[cell]]
        if blocks:
            chance = skill.misses_four * _four_difficulty(stones, self.game.size, self.game.n_in_row)
        else:
            chance = skill.misses_three * _three_difficulty(stones, self.game.size, self.game.n_in_row)
        if rng.random() < chance:
            return self._by_feel(stones, offered, _UNSEEN_DEFENCE, rng)
        if blocks:
            return blocks[0]
        if rng.random() >= skill.calculates:
            return self._by_feel(stones, offered, _DEFENCE, rng)
        start_engine(self._engine, self.game)
        return self._engine.think(board, colour, offered, Limits(nodes=skill.nodes), seed).line[0]

    def _by_feel(self, stones: Array, offered: Array, defence: Array, rng: np.random.Generator) -> int:
        size, n = self.game.size, self.game.n_in_row
        lines = _lines(size, n)[0]
        counts = np.array([(stones[lines] == side).sum(axis=1) for side in (1, -1)])
        own, other = np.where(counts, counts + N_IN_ROW - n, 0)
        worth = _ATTACK[own] * (other == 0) + defence[other] * (own == 0)
        felt = (1 + np.bincount(lines.ravel(), worth.repeat(n))) * rng.lognormal(0, self.skill.misjudgement, size**2)
        anchors = np.flatnonzero(stones) if stones.any() else [size // 2 * (size + 1)]
        near = offered & _within_reach(size)[anchors].any(axis=0)
        return int((felt * (near if near.any() else offered)).argmax())


def _four_difficulty(stones: Array, size: int, n: int) -> float:
    lines, is_diagonal = _lines(size, n)
    held = stones[lines] < 0
    is_four = stones[lines].sum(axis=1) == 1 - n
    return _easiest(is_diagonal[is_four], held[is_four, 0] & held[is_four, -1])


def _three_difficulty(stones: Array, size: int, n: int) -> float:
    """An open three is three stones and an empty cell between two empty ends."""
    lines, is_diagonal = _lines(size, n + 1)
    cells = stones[lines]
    is_three = (cells[:, 1:-1].sum(axis=1) == 2 - n) & (cells[:, 0] == EMPTY) & (cells[:, -1] == EMPTY)
    return _easiest(is_diagonal[is_three], (cells[is_three, 1] < 0) & (cells[is_three, -2] < 0))


def _easiest(is_diagonal: Array, has_gap: Array) -> float:
    """How hard the plainest of these threats is to see: 1 or more, or 0 if there is none."""
    return float((1 + _HARDER * is_diagonal + _HARDER * has_gap).min()) if len(has_gap) else 0


@functools.cache
def _lines(size: int, length: int) -> tuple[Array, Array]:
    """The flat cells of each line of this length, `(lines, length)`, and whether it is diagonal."""
    found = [
        ([(row + n * down) * size + col + n * right for n in range(length)], bool(down and right))
        for down, right in DIRECTIONS
        for row, col in np.ndindex(size, size)
        if row + (length - 1) * down < size and 0 <= col + (length - 1) * right < size
    ]
    cells = np.array([line for line, _ in found], np.intp).reshape(-1, length)
    return cells, np.array([is_diagonal for _, is_diagonal in found], bool)


@functools.cache
def _within_reach(size: int) -> Array:
    """bool `(cells, cells)`."""
    places = np.array(list(np.ndindex(size, size)))
    return np.abs(places[:, None] - places).max(axis=2) <= _REACH
