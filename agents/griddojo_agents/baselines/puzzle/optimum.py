"""The shortest solutions of the puzzles that agents have solved."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

import numpy as np

from griddojo.core.arrays import Array
from griddojo.puzzle import Puzzle
from griddojo_agents.baselines.puzzle.solvers import IdaStar
from griddojo_agents.runtime.workers import Pool

_BOARDS_A_JOB = 25
_NODES_BEYOND_4X4 = 20_000_000


def shortest_lengths(boards: Array, wanted: Array, pool: Pool, update: Callable[[int], None]) -> Array:
    """The optimal length of each wanted one of `(episodes, rows, cols)` boards, and NaN for the others.

    If one is beyond the solver, all are NaN: a mean over the easy ones would mislead.
    """
    lengths, numbers, done = np.full(len(boards), np.nan), np.flatnonzero(wanted), 0
    jobs = [numbers[start : start + _BOARDS_A_JOB] for start in range(0, len(numbers), _BOARDS_A_JOB)]
    solve = partial(_solve, Puzzle(rows=boards.shape[1], cols=boards.shape[2]))
    with closing(pool.map(solve, (boards[job] for job in jobs))) as found:
        for index, part in found:
            if part is None:
                return np.full(len(boards), np.nan)
            lengths[jobs[index]], done = part, done + len(part)
            update(done)
    return lengths


def _solve(game: Puzzle, boards: Array) -> list[int] | None:
    solver, lengths = (
        IdaStar(game, 0, nodes=None if game.shape == (4, 4) or game.cells <= 12 else _NODES_BEYOND_4X4),
        [],
    )
    for board in boards:
        if (solution := solver.solve(board)).status != "solved":
            return None
        lengths.append(len(solution.moves))
    return lengths
