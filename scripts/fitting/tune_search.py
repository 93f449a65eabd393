"""Tune the Gomoku search's margins by self-play (SPSA), or try a change in a quick match.

    python scripts/fitting/tune_search.py spsa --minutes 15
    python scripts/fitting/tune_search.py duel futility_margin=80 --games 400

Both sides search the same number of nodes a move, from random openings that a short search finds even.
"""

import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from engine_games import MAX_STONES, Game, random_opening
from griddojo_agents.agent.names import parse_assignments
from griddojo_agents.baselines.gomoku import SearchEngine
from griddojo_agents.baselines.gomoku.evaluation.network import TUNING
from griddojo_agents.baselines.gomoku.position.workspace import DECISIVE, Tuning
from griddojo_agents.evaluation import wilson_interval

SIZE, EVEN = 15, 120

Changes = Annotated[list[str] | None, typer.Argument(help="KEY=VALUE")]

app = typer.Typer(add_completion=False, help=__doc__)


def even_opening(engine: SearchEngine, rule: str, rng: np.random.Generator) -> list[int]:
    engine.new_game(SIZE, rule)
    while True:
        game = Game(SIZE, random_opening(SIZE, rng))
        if game.look(engine)[0] is None and abs(game.think(engine, 1500).score) < EVEN:
            return game.moves


def play_pair(engines: list[SearchEngine], rule: str, nodes: list[int], rng: np.random.Generator) -> float:
    """The first engine's points from two games. A game ends when both sides see who wins."""
    opening, points = even_opening(engines[1], rule, rng), 0.0
    for first in (0, 1):
        game, turn, previous, score = Game(SIZE, opening), first, 0, 0
        for engine in engines:
            engine.new_game(SIZE, rule)
        while len(game.moves) < MAX_STONES and not score:
            if (outcome := game.look(engines[turn])[0]) is not None:
                score = outcome
                break
            result = game.think(engines[turn], nodes[turn])
            if result.score <= -DECISIVE and previous >= DECISIVE:
                score = result.score
                break
            game.play(result.line[0])
            turn, previous = 1 - turn, result.score
        points += (1 + np.sign(score) * (-1) ** turn) / 2
    return points


@app.command()
def duel(
    changes: Changes = None,
    weights: Path | None = None,
    against: Path | None = None,
    rule: str = "freestyle",
    games: int = 400,
    nodes: int = 5000,
    odds: float = 1,
    seed: int = 0,
) -> None:
    """Play changed margins, or other weights, against the shipped ones. Those get `odds` times the nodes."""
    engines, rng = [SearchEngine(weights=weights), SearchEngine(weights=against)], np.random.default_rng(seed)
    engines[0].tuning = TUNING._replace(**parse_assignments(changes)) if changes else None
    points = sum(play_pair(engines, rule, [nodes, round(odds * nodes)], rng) for _ in range(games // 2))
    print("{:.1%} ({:.1%} to {:.1%})".format(points / games, *wilson_interval(points, games)))


@app.command()
def spsa(
    changes: Changes = None,
    weights: Path | None = None,
    minutes: float = 15,
    nodes: int = 5000,
    rate: float = 0.03,
    seed: int = 0,
) -> None:
    """Nudge all margins at random, one engine each way, and move towards the winner's."""
    engines, rng = [SearchEngine(weights=weights) for _ in range(2)], np.random.default_rng(seed)
    values = np.array(TUNING._replace(**parse_assignments(changes or [])), float)
    nudges, deadline, pairs = np.maximum(0.35 * values, 5), time.process_time() + 60 * minutes, 0
    while (left := (deadline - time.process_time()) / (60 * minutes)) > 0:
        nudge = nudges * rng.choice((-1, 1), len(values))
        for engine, trial in zip(engines, (values + nudge, values - nudge), strict=True):
            engine.tuning = Tuning(*np.round(trial).clip(0).astype(int))
        lead = play_pair(engines, "freestyle", [nodes, nodes], rng) - 1
        values, pairs = (values + rate * (0.5 + 1.5 * left) * lead * nudge).clip(0), pairs + 1
    print(f"After {2 * pairs} games:", *(f"{n}={round(v)}" for n, v in zip(Tuning._fields, values, strict=True)))


if __name__ == "__main__":
    app()
