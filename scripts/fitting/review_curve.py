"""Fits the curve from the Gomoku engine's score to an expected score, and checks it on other engines' games.

    python scripts/fitting/review_curve.py --games 700 --workers 2 [RECORD...]

It prints the `CURVE` for `baselines/gomoku/grading/tuning.py`. That is fitted to games between our own levels, of many
strengths, sizes and rules, a few of whose positions are appraised as a review does it. The records are only for the
check: give finished games of other engines, such as a tournament's `games.sgf`. It fails if their gap is above 0.05,
which takes several hundred games to tell.

Each game's samples are kept in `--keep`, so a later run goes on from them. A change to the engine or to the choice of
games starts afresh.
"""

import hashlib
import shelve
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from scipy.optimize import minimize

from griddojo.core.arrays import Array
from griddojo.gomoku import Gomoku, GomokuEnv
from griddojo.gomoku.rules import BLACK, RULES
from griddojo_agents import Replay, make_agent
from griddojo_agents.baselines import gomoku
from griddojo_agents.baselines.gomoku.grading import GomokuGrader
from griddojo_agents.baselines.gomoku.grading.tuning import CURVE, DEFAULT_NODES, Curve, expected_score
from griddojo_agents.replays import load_replays
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import open_pool

#: Each plays all, as in a league. Weaker levels overlook fours, so their results say little of a position.
PLAYERS = ("threat:2", "sparring:10", "threat:3", "threat:4", "threat:5")
#: Each a size and `n_in_row`, as often as they are to be played.
BOARDS = (*[(15, 5)] * 8, (20, 5), (20, 5), (19, 5), (12, 5), (9, 5), (9, 5), (6, 4), (5, 4))
#: The share of a game's positions that is appraised, so that long games count for as much as they do in reviews.
SHARE = 0.3
#: The fit starts here, and stays near it in whatever the games leave open.
GUESS = Curve(scale=200, knee=400, room=80, tempo=20, conversion=0.8, shortening=0.5)
BINS, RESAMPLES, MOST_GAP = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1), 1000, 0.05


class Samples(NamedTuple):
    """Some positions of one game, each for the side to move."""

    game: Gomoku
    stones: Array
    scores: Array  # the engine's, or NaN where the value is proved or follows from a forced move
    results: Array

    def expected(self, curve: Curve) -> Array:
        """The expected scores by this curve, of the positions that have a score."""
        return expected_score(self.scores, self.game, self.stones, curve)[~np.isnan(self.scores)]


def even_deal(env: GomokuEnv, rng: np.random.Generator) -> int:
    """The seed of the most balanced of some openings."""
    judge: Any = make_agent("threat:4", env)

    def lead(seed: int) -> float:
        return abs(judge.analyse(env.reset(seed=seed)[0], env.action_masks()).value)

    return min(rng.integers(2**31, size=16).tolist(), key=lead)


def play(seed: int) -> Replay:
    """Each game begins evenly, as those of a tournament do. A lead then says more, as it has been earned."""
    rng = np.random.default_rng(seed)
    size, n_in_row = BOARDS[rng.integers(len(BOARDS))]
    rule, names = RULES[rng.integers(len(RULES) if n_in_row == 5 else 2)], rng.choice(PLAYERS, 2).tolist()
    env = GomokuEnv(size=size, rule=rule, n_in_row=n_in_row, opponent=None, opening=n_in_row - 1)
    players = [make_agent(name, env, seed) for name in names]
    observation, _ = env.reset(seed=even_deal(env, rng))
    start, actions, is_over = env.get_state(), list[int](), False
    while not is_over:
        player = players[int(env.get_state().position.to_play[0] != BLACK)]
        actions.append(player.act(observation, env.action_masks()))
        observation, _, is_over, _, _ = env.step(actions[-1])
    return Replay.of(start, actions)


def sample(source: int | Replay) -> Samples:
    """Of the game that a seed gives, or of a finished one."""
    replay = play(source) if isinstance(source, int) else source
    assert isinstance(replay.game, Gomoku)
    assert replay.winner is not None
    appraiser, rng = GomokuGrader(replay.game, None, None).appraiser, np.random.default_rng(replay.actions)
    rows = []
    for state in list(replay.states())[replay.opening : -1]:
        if rng.random() < SHARE:
            found, result = appraiser.appraise(state), (1 + replay.winner * int(state.position.to_play[0])) / 2
            score = np.nan if found.score is None else found.score
            rows.append((np.count_nonzero(state.board), score, result))
    return Samples(replay.game, *np.array(rows).reshape(-1, 3).T)


def gather(sources: Sequence[int | Replay], keep: Path, workers: int) -> list[Samples]:
    """The samples of these games. Those that the same engine has already taken are read."""
    files = sorted(path for path in Path(gomoku.__file__).parent.rglob("*.*") if path.is_file())
    engine = [path.read_bytes() for path in files if path.parent.name not in ("grading", "__pycache__")]
    keep.mkdir(parents=True, exist_ok=True)
    keys = [str(each if isinstance(each, int) else (each.game, each.start, each.actions)) for each in sources]
    digest = hashlib.sha256(b"".join([*engine, repr((DEFAULT_NODES, PLAYERS, BOARDS, SHARE)).encode()]))
    with shelve.open(keep / f"curve-{digest.hexdigest()[:12]}") as kept:
        missing = [place for place, key in enumerate(keys) if key not in kept]
        with open_pool(workers) as pool, progress_bar("Sampling", len(missing), show=True) as update:
            for done, (index, samples) in enumerate(pool.map(sample, [sources[place] for place in missing]), 1):
                kept[keys[missing[index]]] = tuple(samples)
                update(done)
        return [Samples(*kept[key]) for key in keys]


def scored_results(games: Sequence[Samples]) -> Array:
    return np.concatenate([game.results[~np.isnan(game.scores)] for game in games])


def fitted(games: Sequence[Samples]) -> Curve:
    """The curve with the least cross-entropy. Its parameters are the logarithms of its ratios to `GUESS`."""
    results = scored_results(games)

    def curve_of(parameters: Array) -> Curve:
        return Curve(*GUESS * np.exp(parameters))

    def entropy(parameters: Array) -> float:
        expected = np.concatenate([game.expected(curve_of(parameters)) for game in games])
        surprise = -np.mean(results * np.log(expected) + (1 - results) * np.log(1 - expected))
        return float(surprise + parameters @ parameters / len(games))

    *whole, conversion, shortening = curve_of(minimize(entropy, np.zeros(len(GUESS))).x)
    return Curve._make([*map(round, whole), round(float(conversion), 2), round(float(shortening), 2)])


def check(title: str, games: Sequence[Samples], curve: Curve) -> float:
    """Print a table of the estimates against the results, and return their mean gap.

    The intervals resample whole games, since the positions of one game share its result.
    """
    estimates = [game.expected(curve) for game in games]
    expected, results, count = np.concatenate(estimates), scored_results(games), len(games)
    owners = np.arange(count).repeat([len(each) for each in estimates])
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)[:, owners]
    print(f"\n{title}: {len(results):,} estimated positions of {count:,} games, {np.mean(results == 0.5):.0%} drawn")
    print("| expected score | positions | mean expected | mean result | 95% interval |\n" + "| --- " * 5 + "|")
    bins, gap, noise = np.digitize(expected, BINS[1:-1]), 0.0, 0.0
    for number in np.unique(bins):
        inside = bins == number
        counts = weights[:, inside].sum(axis=1)
        resampled = (weights[:, inside] @ results[inside])[counts > 0] / counts[counts > 0]
        low, high = np.quantile(resampled, [0.025, 0.975])
        promised, seen = expected[inside].mean(), results[inside].mean()
        gap += abs(promised - seen) * inside.mean()
        noise += abs(resampled - seen).mean() * inside.mean()
        span = f"{BINS[number]} to {BINS[number + 1]}"
        print(f"| {span} | {inside.sum()} | {promised:.2f} | {seen:.2f} | {low:.2f} to {high:.2f} |")
    error, baseline = np.mean((expected - results) ** 2), np.mean((0.5 - results) ** 2)
    print(f"mean gap {gap:.3f}, where chance alone would give {noise:.3f} in so many games")
    print(f"squared error {error:.3f}, and {baseline:.3f} for a constant 0.5")
    return float(gap)


def main(
    records: Annotated[list[Path] | None, typer.Argument(help="Files of other engines' games, for the check.")] = None,
    games: int = 700,
    workers: int = 1,
    keep: Annotated[Path, typer.Option(help="The folder for the samples.")] = Path("runs/review"),
) -> None:
    ours = gather(range(games), keep, workers)
    curve = fitted(ours)
    print(f"CURVE = {curve}\nThe shipped one is {CURVE}.")
    check("The games that it was fitted to", ours, curve)
    if others := [replay for path in records or () for replay in load_replays(path) if replay.winner is not None]:
        raise typer.Exit(check("The records", gather(others, keep, workers), curve) > MOST_GAP)


if __name__ == "__main__":
    typer.run(main)
