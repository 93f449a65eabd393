"""Measure the environments' speed against other libraries, in one run, on one core.

    make benchmark
    python scripts/benchmarks/envs.py --only pixels

All loops take random legal actions, and only the time inside `step` counts. For our envs that includes
masks and resets. Each figure is the median of several rounds, in which ours and the peer take turns.
"""

import os

# Before any library starts its threads.
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numba
import numpy as np
import typer
from PIL import Image

from griddojo.core.arrays import Array
from griddojo.puzzle.pictures import load_picture
from griddojo_agents import make_agent
from griddojo_app.output import print_table

BOARDS = 1024

Round = Callable[[], float]  # runs for a moment, and returns its rate


def batched(name: str, steps: int, *, boards: int = BOARDS, count_pairs: bool = False, **options: Any) -> Round:
    env: Any = gym.make_vec(f"griddojo/{name}", boards, **options)
    agent: Any = make_agent("random", env, seed=0)
    masks = env.reset(seed=0)[1]["action_mask"]
    no_observations = np.zeros((boards, *env.game.shape), np.int8)

    def run() -> float:
        nonlocal masks
        seconds, pairs = 0.0, 0
        for _ in range(steps):
            actions = agent.act_batch(no_observations, masks)
            started = time.perf_counter()
            _, rewards, _, _, info = env.step(actions)
            seconds += time.perf_counter() - started
            masks, pairs = info["action_mask"], pairs + int(np.count_nonzero(rewards > 0))
        return (pairs if count_pairs else steps * boards) / seconds

    return run


def single(env: gym.Env[Any, Any], steps: int = 20_000) -> Round:
    """A sliding puzzle. A peer that has no mask gets any of the four moves."""
    rng, info = np.random.default_rng(0), env.reset(seed=0)[1]

    def run() -> float:
        nonlocal info
        seconds = 0.0
        for order in rng.permuted(np.tile(np.arange(4), (steps, 1)), axis=1).tolist():
            action = next(move for move in order if "action_mask" not in info or info["action_mask"][move])
            started = time.perf_counter()
            _, _, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                _, info = env.reset()
            seconds += time.perf_counter() - started
        return steps / seconds

    return run


def jumanji_puzzle(steps: int = 1000) -> Round:
    import jax
    from jumanji.environments import SlidingTilePuzzle
    from jumanji.environments.logic.sliding_tile_puzzle.generator import RandomWalkGenerator

    env, rng = (
        SlidingTilePuzzle(RandomWalkGenerator(grid_size=4, num_random_moves=100)),
        np.random.default_rng(0),
    )
    step = jax.jit(jax.vmap(env.step))
    state, timestep = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.PRNGKey(0), BOARDS))

    def run() -> float:
        nonlocal state, timestep
        seconds = 0.0
        for _ in range(steps):
            offered = np.asarray(timestep.observation.action_mask)
            actions = jax.block_until_ready(jax.device_put((rng.random(offered.shape) * offered).argmax(1)))
            started = time.perf_counter()
            state, timestep = step(state, actions)
            timestep.reward.block_until_ready()
            seconds += time.perf_counter() - started
        return steps * BOARDS / seconds

    return run


def openspiel_gomoku(steps: int = 20_000) -> Round:
    import pyspiel

    game, rng = pyspiel.load_game("gomoku", {"size": 15}), np.random.default_rng(0)

    def run() -> float:
        state, seconds = game.new_initial_state(), 0.0
        legal = state.legal_actions()
        for draw in rng.random(steps).tolist():
            action = legal[int(draw * len(legal))]
            started = time.perf_counter()
            state.apply_action(action)
            if state.is_terminal():
                state = game.new_initial_state()
            state.observation_tensor()
            legal = state.legal_actions()
            seconds += time.perf_counter() - started
        return steps / seconds

    return run


def sliding_puzzles_env() -> Round:
    import sliding_puzzles  # noqa: F401 - registers the id

    return single(gym.make("SlidingPuzzles-v0", w=4, h=4, variation="onehot"))


def sliding_puzzles_images(folder: str, side: int) -> Round:
    import sliding_puzzles  # noqa: F401 - registers the id

    images: dict[str, Any] = {"variation": "image", "image_folder": folder, "image_pool_size": 1, "image_size": 84}
    return single(gym.make("SlidingPuzzles-v0", w=side, h=side, **images), 1000)


@numba.njit(inline="always")
def _links_across(board: Array, row: int, col: int, other_row: int, other_col: int) -> bool:
    """Whether a path runs along one tile's row, down a column, and along the other tile's row."""
    left, right = 0, board.shape[1] - 1
    for own_row, own_col in ((row, col), (other_row, other_col)):
        first = last = own_col
        while first > left and board[own_row, first - 1] == 0:
            first -= 1
        while last < right and board[own_row, last + 1] == 0:
            last += 1
        left, right = max(left, first), min(right, last)
    for crossing in range(left, right + 1):
        between = min(row, other_row) + 1
        while between < max(row, other_row) and board[between, crossing] == 0:
            between += 1
        if between >= max(row, other_row):
            return True
    return False


@numba.njit
def _remove_by_pair_tests(boards: Array, kinds: int) -> int:
    """Play each board out. After each removal, test every pair of equal tiles, leaving each test early."""
    removed, cols = 0, boards.shape[2]
    places, links = (
        np.empty((kinds + 1, boards[0].size, 2), np.int64),
        np.empty((boards[0].size ** 2, 4), np.int64),
    )
    for board in boards:
        while True:
            found, counts = 0, np.zeros(kinds + 1, np.int64)
            for row in range(len(board)):
                for col in range(cols):
                    kind = board[row, col]
                    if kind:
                        for earlier in range(counts[kind]):
                            r, c = places[kind, earlier, 0], places[kind, earlier, 1]
                            if _links_across(board, r, c, row, col) or _links_across(board.T, c, r, col, row):
                                links[found] = r, c, row, col
                                found += 1
                        places[kind, counts[kind]] = row, col
                        counts[kind] += 1
            if not found:
                break
            r, c, row, col = links[np.random.randint(found)]  # noqa: NPY002 - Numba's own generator
            board[r, c] = board[row, col] = 0
            removed += 1
    return removed


def pair_tests() -> Round:
    deals, _ = gym.make_vec("griddojo/Lianliankan-v0", 128, observation="board").reset(seed=0)

    def run() -> float:
        started = time.perf_counter()
        return _remove_by_pair_tests(deals.copy(), 20) / (time.perf_counter() - started)

    return run


class Contest(NamedTuple):
    """Each side is set up only if its contest is run, so that `--only` needs only those peers."""

    title: str
    ours: Callable[[], Round]
    peer_name: str
    peer: Callable[[], Round]
    with_planes: Callable[[], Round] | None = None


def contests(pictures: str) -> list[Contest]:
    def both(title: str, name: str, steps: int, peer_name: str, peer: Callable[[], Round], **options: Any) -> Contest:
        board, planes = (partial(batched, name, steps, observation=kind, **options) for kind in ("board", "planes"))
        return Contest(title, board, peer_name, peer, planes)

    def alone(name: str, **options: Any) -> Round:
        return single(gym.make(f"griddojo/{name}", **options))

    spiel = cache(openspiel_gomoku)
    pixels: dict[str, Any] = {"observation": "pixels", "image": pictures}
    found = [
        both("Puzzle15", "Puzzle15-v0", 1002, "Jumanji", jumanji_puzzle),
        both("Gomoku15, no opponent", "Gomoku15-v0", 600, "OpenSpiel", spiel, opponent=None),
        both("Lianliankan, pairs", "Lianliankan-v0", 328, "pair tests", pair_tests, count_pairs=True),
        Contest("Gomoku15, planes, threat:1", partial(batched, "Gomoku15-v0", 200), "OpenSpiel", spiel),
        Contest("Puzzle15, single env", partial(alone, "Puzzle15-v0"), "sliding-puzzles", sliding_puzzles_env),
    ]
    for name, side in (("Puzzle8", 3), ("Puzzle15", 4)):
        peer = partial(sliding_puzzles_images, pictures, side)
        for boards in (BOARDS, 64):
            ours = partial(batched, f"{name}-v0", 40 * BOARDS // boards, boards=boards, **pixels)
            found.append(Contest(f"{name}, pixels, {boards:,} boards", ours, "sliding-puzzles", peer))
        ours = partial(alone, f"{name}-v0", **pixels)
        found.append(Contest(f"{name}, pixels, single env", ours, "sliding-puzzles", peer))
    return found


def main(rounds: int = 21, only: str = "") -> None:
    """Run the contests whose titles hold `only`."""
    rows = []
    with tempfile.TemporaryDirectory() as pictures:
        Image.fromarray(load_picture("sunset", (84, 84))).save(Path(pictures, "sunset.png"))
        for contest in (each for each in contests(pictures) if only in each.title):
            runs = [set_up() for set_up in (contest.ours, contest.peer, contest.with_planes) if set_up]
            rates = [[run() for run in runs] for _ in range(rounds + 1)][1:]  # the first round compiles
            ours, peer, *planes = (statistics.median(column) for column in zip(*rates, strict=True))
            kept = f"{planes[0] / ours:.0%}" if planes else ""
            rows.append((contest.title, f"{ours:,.0f}", contest.peer_name, f"{peer:,.0f}", f"{ours / peer:.1f}x", kept))
    headings = ("env", "a second", "peer", "a second", "ratio", "kept with planes")
    print_table(f"One core, {BOARDS:,} boards a batch unless stated", headings, rows, numeric=True)


if __name__ == "__main__":
    typer.run(main)
