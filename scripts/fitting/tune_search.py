"""Tune the Gomoku search's margins by self-play (SPSA), or try a change in a quick match.

    python scripts/fitting/tune_search.py spsa --minutes 15
    python scripts/fitting/tune_search.py duel futility_margin=80 --games 400

The games begin with random openings that a short search finds even. SPSA plays by the clock, since the margins change
what a node costs, so it needs an idle core. A duel gives both sides the same nodes, unless it has `--ms`.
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
from griddojo_agents.baselines.gomoku.position.workspace import Tuning
from griddojo_agents.evaluation import wilson_interval

SIZE, RULES = 15, ("freestyle", "renju")
EVEN, CLEAR = 120, 600  # scores
MOST_NODES_A_MS = 2000

#: For each move: the nodes, and the seconds if it goes by the clock.
Effort = tuple[int, float | None]

Changes = Annotated[list[str] | None, typer.Argument(help="KEY=VALUE")]

app = typer.Typer(add_completion=False, help=__doc__)


def timed(ms: float) -> Effort:
    return round(MOST_NODES_A_MS * ms), ms / 1000


def even_opening(engine: SearchEngine, rule: str, rng: np.random.Generator) -> list[int]:
    engine.new_game(SIZE, rule)
    while True:
        game = Game(SIZE, random_opening(SIZE, rng))
        if game.look(engine)[0] is None and abs(game.think(engine, 1500).score) < EVEN:
            return game.moves


def play_pair(engines: list[SearchEngine], rule: str, efforts: list[Effort], rng: np.random.Generator) -> float:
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
            result = game.think(engines[turn], *efforts[turn])
            if result.score <= -CLEAR and previous >= CLEAR:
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
    ms: float = 0,
    odds: float = 1,
    seed: int = 0,
) -> None:
    """Play changed margins, or other weights, against the shipped ones. Those get `odds` times as long."""
    engines, rng = [SearchEngine(weights=weights), SearchEngine(weights=against)], np.random.default_rng(seed)
    engines[0].tuning = TUNING._replace(**parse_assignments(changes)) if changes else None
    efforts = [timed(share * ms) if ms else (round(share * nodes), None) for share in (1, odds)]
    points = sum(play_pair(engines, rule, efforts, rng) for _ in range(games // 2))
    print("{:.1%} ({:.1%} to {:.1%})".format(points / games, *wilson_interval(points, games)))


@app.command()
def spsa(
    changes: Changes = None,
    weights: Path | None = None,
    minutes: float = 15,
    ms: float = 6,
    rate: float = 0.04,
    seed: int = 0,
) -> None:
    """Nudge all margins at random, one engine each way, and move towards the winner's. Prints the later mean."""
    engines, rng = [SearchEngine(weights=weights) for _ in range(2)], np.random.default_rng(seed)
    values = np.array(TUNING._replace(**parse_assignments(changes or [])), float)
    nudges, deadline, path = np.maximum(0.35 * values, 5), time.monotonic() + 60 * minutes, [values]
    while time.monotonic() < deadline:
        nudge = nudges * rng.choice((-1, 1), len(values))
        for engine, trial in zip(engines, (values + nudge, values - nudge), strict=True):
            engine.tuning = Tuning(*np.round(trial).clip(0).astype(int))
        lead = play_pair(engines, RULES[len(path) // 50 % len(RULES)], [timed(ms)] * 2, rng) - 1
        path.append(values := (values + rate * lead * nudge).clip(0))
    means = zip(Tuning._fields, np.mean(path[len(path) // 2 :], axis=0), strict=True)
    print(f"After {2 * len(path) - 2} games:", *(f"{name}={round(mean)}" for name, mean in means))


if __name__ == "__main__":
    app()
