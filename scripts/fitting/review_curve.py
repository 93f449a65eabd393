"""Fits the curve from the Gomoku engine's score to an expected score, and checks it on games that it has not seen.

    python scripts/fitting/review_curve.py --games 600 [RECORD...]

An agent plays itself from random openings, and a few positions of each game are appraised as a review does it. The
curve is fitted to all the games. It is checked by tenfold cross-validation over whole games, and on any records given.
Positions that are proved or forced take no score from the engine, and are left out.
"""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from scipy.optimize import minimize_scalar

from griddojo.core.arrays import Array
from griddojo.gomoku import Gomoku, GomokuEnv
from griddojo_agents import Replay, make_agent
from griddojo_agents.baselines.gomoku.grading import SCORE_SCALE, GomokuGrader, expected_score
from griddojo_agents.replays import load_replays

POSITIONS_A_GAME, RESAMPLES, FOLDS = 8, 1000, 10
BINS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)


def self_play(agent: str, size: int, seed: int) -> Replay:
    env = GomokuEnv(size=size, opponent=None, opening=2 + seed % 3)
    player, (observation, _) = make_agent(agent, env, seed), env.reset(seed=seed)
    start, actions, is_over = env.get_state(), [], False
    while not is_over:
        actions.append(player.act(observation, env.action_masks()))
        observation, _, is_over, _, _ = env.step(actions[-1])
    return Replay.of(start, actions)


def samples(replays: Iterable[Replay], most: int | None) -> Array:
    """A row for each position: its game's number, the engine's score, and what the side to move went on to score."""
    rows, rng = [], np.random.default_rng(0)
    for number, replay in enumerate(replays):
        assert isinstance(replay.game, Gomoku)
        if replay.winner is None:
            continue
        grader, states = GomokuGrader(replay.game, None, None), list(replay.states())[:-1]
        for index in rng.permutation(len(states))[:most]:
            if (score := grader.appraise(states[index]).score) is not None:
                rows.append((number, score, (1 + replay.winner * int(states[index].position.to_play[0])) / 2))
    return np.array(rows)


def fitted_scale(rows: Array) -> float:
    """The scale with the least cross-entropy."""

    def entropy(scale: float) -> float:
        expected, result = expected_score(rows[:, 1], scale), rows[:, 2]
        return float(-np.mean(result * np.log(expected) + (1 - result) * np.log(1 - expected)))

    return float(minimize_scalar(entropy, bounds=(10, 5000)).x)


def check(title: str, rows: Array, expected: Array) -> None:
    """The intervals resample whole games, since the positions of one game share its result."""
    games = np.unique(rows[:, 0], return_inverse=True)[1]
    count, result = games.max() + 1, rows[:, 2]
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)[:, games]
    drawn = len(np.unique(games[result == 0.5]))
    print(f"\n{title}: {len(rows):,} positions of {count} games, {drawn} of them drawn")
    print(
        "| expected score | positions | mean expected | mean result | 95% interval |\n| --- | --- | --- | --- | --- |"
    )
    bins, gap = np.digitize(expected, BINS[1:-1]), 0.0
    for number in np.unique(bins):
        inside = bins == number
        counts = weights[:, inside].sum(axis=1)
        low, high = np.quantile((weights[:, inside] @ result[inside])[counts > 0] / counts[counts > 0], [0.025, 0.975])
        promised, seen = expected[inside].mean(), result[inside].mean()
        gap += abs(promised - seen) * inside.mean()
        span = f"{BINS[number]} to {BINS[number + 1]}"
        print(f"| {span} | {inside.sum()} | {promised:.2f} | {seen:.2f} | {low:.2f} to {high:.2f} |")
    error, baseline = np.mean((expected - result) ** 2), np.mean((0.5 - result) ** 2)
    print(f"mean gap {gap:.3f}; squared error {error:.3f}, and {baseline:.3f} for a constant 0.5")


def main(
    records: Annotated[list[Path] | None, typer.Argument(help="Finished games, for a further check.")] = None,
    games: int = 600,
    agent: str = "threat:4",
    size: int = 15,
    keep: Annotated[Path | None, typer.Option(help="An .npy file for the samples, which a later run reads.")] = None,
) -> None:
    started = time.process_time()
    if keep is not None and keep.exists():
        rows = np.load(keep)
    else:
        rows = samples((self_play(agent, size, seed) for seed in range(games)), POSITIONS_A_GAME)
        if keep is not None:
            np.save(keep, rows)
    scale, folds, expected = fitted_scale(rows), rows[:, 0] % FOLDS, np.empty(len(rows))
    print(f"{len(rows):,} positions give the scale {scale:.0f}. {SCORE_SCALE} is shipped.")
    for fold in range(FOLDS):
        expected[folds == fold] = expected_score(rows[folds == fold, 1], fitted_scale(rows[folds != fold]))
    check("Each game by a curve that was fitted without it", rows, expected)
    if records:
        rows = samples((replay for path in records for replay in load_replays(path)), None)
        check("The records", rows, expected_score(rows[:, 1], scale))
    print(f"\n{time.process_time() - started:.0f} s of CPU time")


if __name__ == "__main__":
    typer.run(main)
