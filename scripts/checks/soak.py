"""Play 100 million random legal steps of each game in a batch, check every one, and watch the memory.

    python scripts/checks/soak.py [--steps N] [--threads N]

The checks see only what `step` returns, and share no code with the rules. Every hundredth batch step, all that the
env keeps up to date move by move is also derived afresh from the boards, and compared.
"""

import dataclasses
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numba
import numpy as np
import typer

from griddojo.core.arrays import Array
from griddojo_agents import make_agent

BOARDS, MOST_GROWTH = 2048, 2**22


class Step(NamedTuple):
    """One board's. After an episode's end, the next step is a reset."""

    before: Array
    action: int
    after: Array
    mask: Array
    reward: float
    terminated: bool
    is_reset: bool


@numba.njit
def puzzle_holds(step: Step) -> bool:
    tiles, cols, seen, blank, in_place = step.after.ravel(), step.after.shape[1], 0, 0, 0
    for cell in range(len(tiles)):
        seen |= 1 << tiles[cell]
        blank += cell * (tiles[cell] == 0)
        in_place += tiles[cell] == (cell + 1) % len(tiles)
    row, col = divmod(blank, cols)
    if seen != 2 ** len(tiles) - 1 or step.terminated != (in_place == len(tiles)):
        return False
    for move, is_open in enumerate((row > 0, row < len(step.after) - 1, col > 0, col < cols - 1)):
        if step.mask[move] != (is_open or step.terminated):
            return False
    if step.is_reset:
        inversions = sum([tiles[a] > tiles[b] > 0 for b in range(len(tiles)) for a in range(b)])
        return (inversions + (1 - cols % 2) * (len(step.after) - 1 - row)) % 2 == 0
    earlier, origin = step.before.ravel(), blank - (-cols, cols, -1, 1)[step.action]
    changed = sum([tiles[cell] != earlier[cell] for cell in range(len(tiles))])
    return changed == 2 and tiles[origin] == earlier[blank] and earlier[origin] == 0 and step.reward == -1


@numba.njit
def gomoku_holds(step: Step) -> bool:
    """The observer is the side to move, so each move swaps the signs."""
    size, cells, earlier, stones, wrong = len(step.after), step.after.ravel(), step.before.ravel(), 0, 0
    for cell in range(len(cells)):
        stones += cells[cell] != 0
        wrong += cells[cell] != -earlier[cell]
        if step.mask[cell] != (step.terminated or cells[cell] == 0):
            return False
    if step.is_reset:
        return stones == 0
    row, col = divmod(step.action, size)
    has_five = False
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        length = 1
        for sign in (-1, 1):
            r, c = row + sign * down, col + sign * right
            while 0 <= r < size and 0 <= c < size and step.after[r, c] == -1:
                length, r, c = length + 1, r + sign * down, c + sign * right
        has_five |= length >= 5
    is_placed = wrong == 1 and earlier[step.action] == 0 and cells[step.action] == -1
    return is_placed and step.reward == has_five and step.terminated == (has_five or stones == len(cells))


@numba.njit
def lianliankan_holds(step: Step) -> bool:
    """The selected tile is negated. Bit `kind` of `odd` is the parity of that kind's count."""
    cells, earlier = step.after.ravel(), step.before.ravel()
    odd = tiles = tiles_before = selected = selected_before = offered = 0
    for cell in range(len(cells)):
        odd ^= 1 << abs(cells[cell])
        tiles, tiles_before = tiles + (cells[cell] != 0), tiles_before + (earlier[cell] != 0)
        selected, selected_before = selected + min(cells[cell], 0), selected_before + min(earlier[cell], 0)
        offered += step.mask[cell]
    if odd > 1:
        return False
    if not step.terminated:
        for cell in range(len(cells)):
            if step.mask[cell] and (cells[cell] <= 0 or (selected != 0 and cells[cell] != -selected)):
                return False
        if tiles == 0 or offered + step.mask[-1] == 0:
            return False
    if step.is_reset:
        return tiles == len(cells) and selected == 0
    if selected_before:
        return earlier[step.action] == -selected_before and tiles == tiles_before - 2 and selected == 0
    return tiles == tiles_before and selected == (-earlier[step.action] if step.action < len(cells) else 0)


@numba.njit
def first_violation(holds: Callable[[Step], bool], batch: Any) -> int:
    before, actions, after, masks, rewards, terminated, is_reset = batch
    for i in range(len(actions)):
        if not holds(Step(before[i], actions[i], after[i], masks[i], rewards[i], terminated[i], is_reset[i])):
            return i
    return -1


SOAKS: dict[str, tuple[Callable[[Step], bool], dict[str, Any]]] = {
    "Puzzle15-v0": (puzzle_holds, {}),
    "Gomoku15-v0": (gomoku_holds, {"opponent": None}),
    "LianliankanHard-v0": (lianliankan_holds, {"solvable": False, "shuffles": 1}),
}


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def is_up_to_date(env: Any) -> bool:
    """A State that is made by hand derives its tables from its boards."""
    kept = env.get_state()
    return all(map(np.array_equal, kept.position, dataclasses.replace(kept).position))


def soak(name: str, steps: int, threads: int) -> str:
    holds, options = SOAKS[name]
    env: Any = gym.make_vec(f"griddojo/{name}", BOARDS, observation="board", num_threads=threads, **options)
    agent: Any = make_agent("random", env, seed=0)
    (before, info), ended, count = env.reset(seed=0), np.zeros(BOARDS, np.bool_), -(-steps // BOARDS)
    started, episodes, memory = time.perf_counter(), 0, []
    for number in range(count):
        actions = agent.act_batch(before, info["action_mask"])
        after, rewards, terminated, truncated, info = env.step(actions)
        board = first_violation(holds, (before, actions, after, info["action_mask"], rewards, terminated, ended))
        if board >= 0:
            raise SystemExit(
                f"{name}, step {number}: action {actions[board]} on\n{before[board]}\ngave\n{after[board]}"
            )
        if number % 100 == 0:
            if info["illegal_action"].any() or not is_up_to_date(env):
                raise SystemExit(f"{name}, step {number}: the env's tables do not follow from its boards.")
            memory.append(resident_bytes())
        before, ended = after, terminated | truncated
        episodes += int(ended.sum())
    early, most = memory[len(memory) // 10], max(memory)
    summary = f"memory {early / 2**20:.1f} MB after a tenth, and at most {most / 2**20:.1f}"
    if most - early > MOST_GROWTH:
        raise SystemExit(f"{name}: {summary}.")
    seconds = time.perf_counter() - started
    return f"{name}: {count * BOARDS:,} steps and {episodes:,} episodes in {seconds:.0f} s, no violation; {summary}."


def main(steps: int = 100_000_000, threads: int = 1) -> None:
    for name in SOAKS:
        print(soak(name, steps, threads), flush=True)


if __name__ == "__main__":
    typer.run(main)
