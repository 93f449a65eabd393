"""How often a Gomoku agent takes a win in one, and blocks a four.

    python scripts/fitting/tactics.py pretrained:gomoku9,sims=0 --size 9

The positions come from fresh freestyle games between `threat:1,noise=0.1` and `threat:2`, which no recipe learns
from. A game gives at most one of each kind. A four to block has one cell that saves the game, and no win beside it.
"""

import itertools
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import typer

from griddojo.core.agent_calls import get_actions
from griddojo.core.arrays import Array
from griddojo_agents import make_agent

PLAYERS = ("threat:1,noise=0.1", "threat:2")
BOARDS = 256


class Case(NamedTuple):
    planes: Array
    answers: Array  # bool (cells,)


def five_cells(stones: Array, empty: Array) -> Array:
    """`(boards, cells)`: where one more of these `(boards, size, size)` stones makes five or more."""
    size, padded = stones.shape[1], np.pad(stones, ((0, 0), (4, 4), (4, 4)))

    def run(down: int, right: int) -> Array:
        shifted = [padded[:, 4 + n * down :, 4 + n * right :][:, :size, :size] for n in range(1, 5)]
        return np.cumprod(shifted, axis=0).sum(axis=0)

    longest = np.max([run(down, right) + run(-down, -right) for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))], 0)
    return (longest >= 4).reshape(empty.shape) & empty


def positions(env: Any, count: int, seed: int) -> dict[str, list[Case]]:
    rng, players = np.random.default_rng(seed), [make_agent(name, env) for name in PLAYERS]
    found: dict[str, list[Case]] = {"takes a win": [], "blocks a four": []}
    pending: list[dict[int, list[Case]]] = [{}, {}]  # of each kind, from the games under way
    planes, info = env.reset(seed=seed)
    for ply in itertools.count():
        empty = info["action_mask"].astype(bool)
        wins, dangers = five_cells(planes[:, 0], empty), five_cells(planes[:, 1], empty)
        kinds = (wins, wins.any(axis=1)), (dangers, ~wins.any(axis=1) & (dangers.sum(axis=1) == 1))
        for games, (answers, is_case) in zip(pending, kinds, strict=True):
            for board in np.flatnonzero(is_case).tolist():
                games.setdefault(board, []).append(Case(planes[board].copy(), answers[board].copy()))
        seeds = rng.integers(2**63, size=BOARDS, dtype=np.uint64)
        planes, _, terminated, _, info = env.step(get_actions(players[ply % 2], planes, empty, seeds))
        for cases, games in zip(found.values(), pending, strict=True):
            choices = (games.pop(board) for board in np.flatnonzero(terminated).tolist() if board in games)
            cases.extend(choice[rng.integers(len(choice))] for choice in choices)
        if min(map(len, found.values())) >= count:
            break
    return {kind: cases[:count] for kind, cases in found.items()}


def measure(name: str, size: int, count: int = 1000, seed: int = 0) -> dict[str, float]:
    env = gym.make_vec("griddojo/Gomoku-v0", BOARDS, size=size, opponent=None, opening=4, autoreset_mode="SameStep")
    agent, shares = make_agent(name, env, seed), {}
    for kind, cases in positions(env, count, seed).items():
        planes, answers = map(np.stack, zip(*cases, strict=True))
        empty = ~planes[:, :2].any(axis=1).reshape(count, -1)
        moves = get_actions(agent, planes, empty, np.arange(count, dtype=np.uint64))
        shares[kind] = float(answers[np.arange(count), moves].mean())
    return shares


def main(agent: str, size: int = 15, count: int = 1000, seed: int = 0) -> None:
    print(", ".join(f"{kind} in {share:.1%}" for kind, share in measure(agent, size, count, seed).items()))


if __name__ == "__main__":
    typer.run(main)
