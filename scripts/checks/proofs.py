"""Compare the Gomoku prover and the Renju rule with the plain oracles of the tests, on many random positions.

    python scripts/checks/proofs.py wins
    python scripts/checks/proofs.py renju

Each prints the positions that disagree, and exits with 1 if there are any.
"""

import importlib
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer

from griddojo.core.arrays import Array
from griddojo.gomoku import GomokuEnv
from griddojo.gomoku.rules import BLACK, EMPTY, RULES, WHITE
from griddojo_agents.baselines.gomoku import Prover

sys.path.append(str(Path(__file__).parents[2] / "tests"))
oracles = importlib.import_module("oracles")

app = typer.Typer(add_completion=False, help=__doc__)


def random_board(rng: np.random.Generator, size: int, stones: int, black_share: float, longest: int) -> Array:
    """Up to this many stones, of which no colour has more than `longest` within five cells of a line."""
    board = np.zeros((size, size), np.int8)
    for cell in rng.permutation(size * size)[:stones]:
        board.flat[cell] = colour = BLACK if rng.random() < black_share else WHITE
        diagonals = (side.diagonal(n) for side in (board, board[::-1]) for n in range(5 - size, size - 4))
        if any(np.convolve(line == colour, np.ones(5)).max() > longest for line in (*board, *board.T, *diagonals)):
            board.flat[cell] = EMPTY
    return board


def random_position(seed: int) -> tuple[Array, int]:
    """A 6x6 or 7x7 board on which nobody has a four, with any numbers of stones and either side to move."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(6, 8))
    stones = int(size * size * rng.uniform(0.2, 0.6))
    return random_board(rng, size, stones, rng.uniform(0.35, 0.75), 3), int(rng.choice([BLACK, WHITE]))


def symmetries(board: Array) -> Iterator[Array]:
    return (np.rot90(side, turns) for side in (board, board.T) for turns in range(4))


def answers(prover: Prover, board: Array, colour: int, method: str) -> set[str]:
    """What the prover says of the board in its eight orientations."""
    return {prover.solve({"board": each, "to_play": colour}, method, 600).status for each in symmetries(board)}


def sketch(board: Array) -> str:
    return " ".join("".join(".XO"[stone] for stone in row) for row in board)


@app.command()
def wins(positions: int = 400, seed: int = 0, seconds: float = 1) -> None:
    """VCF and VCT against exhaustive search, under each rule and in all eight orientations.

    A position that the exhaustive search does not settle in `seconds` is counted, and left out.
    """
    provers, counts = {(size, rule): Prover(size, rule) for size in (6, 7) for rule in RULES}, Counter[str]()
    for board, colour in map(random_position, range(seed, seed + positions)):
        for rule in RULES:
            oracle = oracles.ForcedWins(board, colour, rule, seconds)
            try:
                truth = {method: oracle.has(method) for method in ("vcf", "vct")}
            except TimeoutError:
                counts["left out"] += 1
                continue
            counts["VCF" if truth["vcf"] else "VCT alone" if truth["vct"] else "no win"] += 1
            for method, is_won in truth.items():
                said = answers(provers[len(board), rule], board, colour, method)
                if said != {"solved" if is_won else "unsolvable"}:
                    counts["wrong"] += 1
                    print(f"{rule}, {method} for {colour}: {said} on {sketch(board)}", flush=True)
    print(dict(counts))
    raise typer.Exit(counts["wrong"] > 0)


@app.command()
def renju(positions: int = 1500, seed: int = 0) -> None:
    """Black's masks on crowded 11x11 boards against the oracle."""
    env, rng = GomokuEnv(size=11, rule="renju", opponent=None), np.random.default_rng(seed)
    counts = Counter[str]()
    for _ in range(positions):
        board = random_board(rng, 11, int(rng.integers(30, 60)), rng.uniform(0.7, 0.95), 4)
        mask = env.reset(options={"board": board, "to_play": BLACK})[1]["action_mask"].reshape(board.shape)
        for cell in map(tuple, np.argwhere(board == EMPTY).tolist()):
            counts["forbidden" if (forbidden := oracles.forbidden(board, cell)) else "allowed"] += 1
            if mask[cell] == forbidden:
                counts["wrong"] += 1
                print(f"{cell} on {sketch(board)}", flush=True)
    print(dict(counts))
    raise typer.Exit(counts["wrong"] > 0)


if __name__ == "__main__":
    app()
