"""Solves given boards: with any agent for `solve`, and optimally for `evaluate`."""

import functools
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from griddojo.core.agent_calls import offers, reset_agent
from griddojo.core.arrays import Array
from griddojo.core.errors import check_number
from griddojo.puzzle import Puzzle, PuzzleEnv, is_solvable, parse_board
from griddojo.puzzle.notation import check_board, why_unsolvable
from griddojo_agents.agent.base import CanInterrupt
from griddojo_agents.agent.registry import agents_in_use
from griddojo_agents.baselines.puzzle.solvers import IdaStar, Solution, Solver

_NODES_BEYOND_4X4 = 20_000_000


def solve_puzzle(board: Any, agent: Any = "idastar", *, time_limit: float | None = None, seed: int = 0) -> Solution:
    """Solve one sliding puzzle, given as rows, as text such as `1 2 3 / 4 5 6 / 0 7 8`, or as a scramble.

    `agent` is any puzzle agent or its name, and `time_limit` is in seconds. The solution's `status` is "solved",
    "unsolvable" or "unknown", and its `moves` are the env's actions.
    """
    tiles = parse_board(board) if isinstance(board, str) else check_board(board)
    (solution,) = solve_boards([tiles], agent, time_limit=time_limit, seed=seed)
    return solution


def solve_boards(boards: Iterable[Array], agent: Any, *, time_limit: float | None, seed: int) -> Iterator[Solution]:
    """Yield each solution as it is found. The boards may differ in size, and `time_limit` is for each."""
    if time_limit is not None:
        check_number("The time limit", time_limit, 0)
    with ExitStack() as stack:

        @functools.cache
        def player_for(rows: int, cols: int) -> tuple[PuzzleEnv, Any]:
            env = PuzzleEnv(rows=rows, cols=cols)
            return env, stack.enter_context(agents_in_use([agent], env, seed))[0][1]

        for board in boards:
            env, player = player_for(*board.shape)
            if not is_solvable(board):
                yield Solution("unsolvable", reason=why_unsolvable(board))
            elif np.array_equal(board.ravel()[:-1], np.arange(1, board.size)):
                yield Solution("solved", optimal=True)
            elif isinstance(player, Solver):
                yield player.solve(board, time_limit)
            else:
                with _interrupted_after(player, time_limit):
                    solution = _play_out(env, player, board, time_limit, seed)
                yield solution


def shortest_lengths(game: Puzzle, boards: Array) -> list[int] | None:
    """The optimal length of each of `(count, rows, cols)` boards, or None if one is beyond the solver."""
    nodes = None if game.shape == (4, 4) or game.cells <= 12 else _NODES_BEYOND_4X4
    solver, lengths = IdaStar(Puzzle(rows=game.rows, cols=game.cols), 0, nodes=nodes), []
    for board in boards:
        if (solution := solver.solve(board)).status != "solved":
            return None
        lengths.append(len(solution.moves))
    return lengths


@contextmanager
def _interrupted_after(agent: Any, seconds: float | None) -> Iterator[None]:
    """A network's beam search does all its work within one move."""
    if seconds is None or not offers(agent, CanInterrupt):
        yield
        return
    (timer := threading.Timer(min(seconds, threading.TIMEOUT_MAX), agent.interrupt)).start()
    try:
        yield
    finally:
        timer.cancel()


def _play_out(env: PuzzleEnv, agent: Any, board: Array, time_limit: float | None, seed: int) -> Solution:
    started, moves, steps, over = time.perf_counter(), [], 0, False
    observation, info = env.reset(options={"board": board})
    reset_agent(agent, seed)
    while not over and (time_limit is None or time.perf_counter() - started < time_limit):
        action = agent.act(observation, env.action_masks())
        observation, _, terminated, truncated, info = env.step(action)
        steps, over = steps + 1, terminated or truncated
        if not info["illegal_action"]:
            moves.append(int(action))
    seconds = time.perf_counter() - started
    if info["is_success"]:
        return Solution("solved", tuple(moves), False, steps, seconds)
    return Solution(
        "unknown", (), False, steps, seconds, f"The agent had not solved it after {steps} moves. Try idastar."
    )
