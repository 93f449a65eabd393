"""Checks every Gomoku loss that is called exact against a search of all moves, on small and nearly full boards.

    python scripts/checks/grades.py --positions 300 --empty 14

Give more empty cells than the grader searches in full, so that its proofs come from the prover. The full search
knows only the rules, and the tests compare it with one in plain Python.
"""

import functools
from collections import Counter

import numpy as np
import typer

from griddojo.core.arrays import Array
from griddojo.core.planning import from_observation
from griddojo.core.state import State
from griddojo.gomoku import Gomoku
from griddojo.gomoku.rules import BLACK, RULES, WHITE, winning_line
from griddojo_agents import Judge
from griddojo_agents.baselines.gomoku.prover.endgame import five_points, solve_endgame


def crowded_board(seed: int, empty: int) -> Array:
    """A 6x6 or 7x7 board with no five, whose empty cells lie near each other so that there is play among them."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(6, 8))
    distances = np.hypot(*(np.indices((size, size)) - rng.uniform(2, size - 3, (2, 1, 1)))).ravel()
    cells = np.argsort(distances + rng.uniform(0, 4, size * size))[empty:]
    board, black_share = np.zeros((size, size), np.int8), rng.uniform(0.25, 0.75)
    for cell in rng.permutation(cells):
        colour = BLACK if rng.random() < black_share else WHITE
        board.flat[cell] = colour
        if five_points(board, colour, 0) and rng.random() < 0.9:
            board.flat[cell] = -colour
    return board


def state_of(game: Gomoku, board: Array, colour: int) -> State:
    planes = np.broadcast_arrays(board == colour, board == -colour, colour == BLACK, colour == WHITE)
    return from_observation(np.array([planes]), game)


@functools.cache
def judge_for(size: int, rule: str, nodes: int) -> Judge:
    return Judge(Gomoku(size=size, rule=rule), nodes=nodes)


def check(seed: int, empty: int, nodes: int) -> Counter[str]:
    """Grade every move of one position, and count them by their loss if it is exact."""
    board, rule, colour = crowded_board(seed, empty), RULES[seed % 3], BLACK if seed % 2 else WHITE
    judge = judge_for(len(board), rule, nodes)
    assert isinstance(judge.game, Gomoku)
    if any(winning_line(board, side, RULES.index(rule))[0] >= 0 for side in (BLACK, WHITE)):
        return Counter()
    if (state := state_of(judge.game, board, colour)).terminated[0]:
        return Counter()
    results = solve_endgame(board, colour, RULES.index(rule))
    grades, after = judge.grade(state[[0] * len(results)], list(results)), np.array(list(results.values()))
    is_wrong = grades.exact & (grades.loss != after.max() - after)
    # A value of 0 or 1 after a move is a claim of a forced win, whether or not the loss is exact.
    is_wrong |= np.isin(grades.after, (0, 1)) & (grades.after != after)
    is_wrong |= (grades.before == 1) & (after.max() != 1)
    assert not is_wrong.any(), f"seed {seed}, {rule}, {colour} to move, actions {np.array(list(results))[is_wrong]}"
    return Counter(
        f"exact {loss:g}" if exact else "estimated" for loss, exact in zip(grades.loss, grades.exact, strict=True)
    )


def main(positions: int = 300, empty: int = 14, nodes: int = 1000, seed: int = 0) -> None:
    counts = sum((check(each, empty, nodes) for each in range(seed, seed + positions)), Counter[str]())
    print(f"{counts.total():,} moves, none wrong: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    typer.run(main)
