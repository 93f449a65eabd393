"""Measure the steps between the sparring levels, and how a novice fares against the first.

    python scripts/benchmarks/sparring_ladder.py
    python scripts/benchmarks/sparring_ladder.py --openings balanced60_freestyle15.txt

Each match is on 15x15 under the freestyle rule, and each opening is played with both colours. Without --openings, an
opening is --stones random stones near the centre.
"""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
import typer

from griddojo.core.arrays import Array
from griddojo.gomoku import GomokuEnv, read_positions
from griddojo.gomoku.rules import DIRECTIONS
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.baselines.gomoku.sparring import SKILLS
from match import play_match


class Novice:
    """Overlooks a fifth of open threes and a tenth of fours, and otherwise lengthens its own longest line.

    It shares no code with the sparring levels.
    """

    label = "novice"

    def reset(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observation: Array, action_mask: Array) -> int:
        board = np.pad(observation[0] - observation[1], 1, constant_values=2).tolist()
        size, rng = len(board) - 2, self._rng
        stones = np.argwhere(observation[0] | observation[1])
        cells = [
            cell
            for cell in rng.permutation(np.flatnonzero(action_mask)).tolist()
            if not len(stones) or np.abs(stones - divmod(cell, size)).max(axis=1).min() == 1
        ]
        own, other = ({cell: best_run(board, cell, side) for cell in cells} for side in (1, -1))
        sees_four, sees_three = rng.random(2) >= (0.1, 0.2)

        def priority(cell: int) -> tuple[Any, ...]:
            fives = own[cell][0] >= 5, sees_four and other[cell][0] >= 5
            return *fives, own[cell] == (4, 2), sees_three and other[cell] == (4, 2), own[cell]

        return max(cells, key=priority)


def best_run(board: list[list[int]], cell: int, side: int) -> tuple[int, int]:
    """The length and the open ends of the best unbroken line that a stone here would make, on a walled board."""
    runs = [(0, 0)]
    for down, right in DIRECTIONS:
        length, ends = 1, 0
        for sign in (1, -1):
            row, col = (place + 1 for place in divmod(cell, len(board) - 2))
            while board[row := row + sign * down][col := col + sign * right] == side:
                length += 1
            ends += board[row][col] == 0
        runs += [(length, ends)] * (ends > 0 or length >= 5)
    return max(runs)


def main(games: int = 200, openings: Path | None = None, stones: int = 4, seed: int = 0) -> None:
    env = GomokuEnv(size=15, opponent=None, opening=stones, illegal_action="raise")
    given = [{"moves": moves} for moves in read_positions(openings, env.game)] if openings else [None]
    starts: list[Any] = list(itertools.islice(itertools.cycle(given), games // 2))
    levels = [f"sparring:{level}" for level in SKILLS]
    pairs: list[tuple[Any, str]] = [(Novice(), "threat:1"), (Novice(), levels[0])]
    pairs += [*((upper, lower) for lower, upper in itertools.pairwise(levels)), (levels[-1], "threat:4")]
    for pair in pairs:
        with agents_in_use(pair, env, seed) as players:
            points = list(play_match(env, [agent for _, agent in players], starts, seed, [0.0, 0.0]))
        elo = 400 * math.log10((sum(points) + 0.5) / (len(points) - sum(points) + 0.5))
        print(f"{players[0][0]} against {players[1][0]}: {np.mean(points):.1%}, {elo:+.0f} Elo", flush=True)


if __name__ == "__main__":
    typer.run(main)
