"""Tune the Gomoku search's margins by self-play (SPSA), or test a change by a match.

    python scripts/fitting/tune_search.py spsa --minutes 15
    python scripts/fitting/tune_search.py duel futility_margin=80 --games 400

Both sides search the same number of nodes a move, from random openings that a short search finds even.
"""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from gomoku import RULE, SIZE, random_opening, think
from griddojo.core.arrays import Array
from griddojo.gomoku.rules import BLACK
from griddojo_agents.agent.names import parse_assignments
from griddojo_agents.baselines.gomoku import SearchEngine
from griddojo_agents.baselines.gomoku.position.workspace import DECISIVE, Tuning
from griddojo_agents.evaluation import wilson_interval

EVEN, MAX_STONES = 120, 120

app = typer.Typer(add_completion=False, help=__doc__)


def even_opening(engine: SearchEngine, rng: np.random.Generator) -> tuple[Array, int]:
    engine.new_game(SIZE, RULE)
    while True:
        board, moves = np.zeros(SIZE * SIZE, np.int8), random_opening(rng)
        board[moves[::2]], board[moves[1::2]] = BLACK, -BLACK
        colour = -BLACK if len(moves) % 2 else BLACK
        if abs(think(engine, board, colour, 1500).score) < EVEN:
            return board, colour


def play_pair(engines: list[SearchEngine], nodes: int, rng: np.random.Generator) -> float:
    """The first engine's points from two games. A game ends when both sides see who wins."""
    start, first_colour = even_opening(engines[0], rng)
    points = 0.0
    for first in (0, 1):
        board, turn, colour, previous = start.copy(), first, first_colour, 0
        for engine in engines:
            engine.new_game(SIZE, RULE)
        while np.count_nonzero(board) < MAX_STONES:
            result = think(engines[turn], board, colour, nodes)
            if result.score <= -DECISIVE and previous >= DECISIVE:
                points += turn
                break
            board[result.line[0]] = colour
            turn, colour, previous = 1 - turn, -colour, result.score
        else:
            points += 0.5
    return points


@app.command()
def duel(
    changes: Annotated[list[str] | None, typer.Argument(help="KEY=VALUE")] = None,
    weights: Path | None = None,
    games: int = 400,
    nodes: int = 5000,
    seed: int = 0,
) -> None:
    """Play changed margins, or other weights, against the shipped ones."""
    engines = [SearchEngine(weights=weights), SearchEngine()]
    engines[0].tuning = Tuning(**parse_assignments(changes or []))
    rng = np.random.default_rng(seed)
    points = sum(play_pair(engines, nodes, rng) for _ in range(games // 2))
    print("{:.1%} ({:.1%} to {:.1%})".format(points / games, *wilson_interval(points, games)))


@app.command()
def spsa(minutes: float = 15, nodes: int = 5000, rate: float = 0.03, seed: int = 0) -> None:
    """Nudge all margins at random, one engine each way, and move towards the winner's."""
    engines, rng = [SearchEngine() for _ in range(2)], np.random.default_rng(seed)
    values = np.array(Tuning(), float)
    nudges, deadline, pairs = np.maximum(0.35 * values, 5), time.monotonic() + 60 * minutes, 0
    while (left := (deadline - time.monotonic()) / (60 * minutes)) > 0:
        nudge = nudges * rng.choice((-1, 1), len(values))
        for engine, trial in zip(engines, (values + nudge, values - nudge), strict=True):
            engine.tuning = Tuning(*np.round(trial).clip(0).astype(int))
        values = (values + rate * (0.5 + 1.5 * left) * (play_pair(engines, nodes, rng) - 1) * nudge).clip(0)
        pairs += 1
    print(f"After {2 * pairs} games:", *(f"{n}={round(v)}" for n, v in zip(Tuning._fields, values, strict=True)))


if __name__ == "__main__":
    app()
