"""Check by simulation that evaluation's intervals and the SPRT hold what they promise.

    python scripts/checks/intervals.py [intervals] [every_count] [runs] [sprt]

Each part takes some minutes on one core.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Annotated

import numpy as np
import typer
from scipy import stats

from griddojo.core.arrays import Array
from griddojo.core.errors import check_choice
from griddojo_agents.episodes.loop import EPISODE
from griddojo_agents.evaluation import interquartile_mean, probability_of_improvement
from griddojo_agents.evaluation.intervals import ERROR_RATE, Interval, gap_over_runs, over_runs
from griddojo_agents.evaluation.results import Evaluation
from griddojo_agents.evaluation.summary import Outcomes, Summary
from griddojo_agents.evaluation.tables import evaluation_tables
from griddojo_agents.tournaments.sprt import Sprt

RATES = (0.02, 0.5, 0.98)
COUNTS = (2, 3, 4, 5, 7, 10, 14, 20, 30, 50, 100, 200, 500, 1000)
MAX_STEPS, SOLVED_STEPS = 200, 22

Recipe = Callable[[np.random.Generator, int], Array]
#: Each draws the scores, from 0 to 1, of some runs of an imagined recipe.
RECIPES: dict[str, Recipe] = {
    "bell-shaped": lambda rng, count: rng.beta(35, 15, count),
    "skewed": lambda rng, count: rng.beta(4, 0.5, count),
    "uniform": lambda rng, count: rng.random(count),
    "one run in three fails": lambda rng, count: rng.beta(90, 10, count) * (rng.random(count) > 1 / 3),
    "all or nothing": lambda rng, count: 1.0 * (rng.random(count) < 0.6),
}
RUN_COUNTS = (2, 3, 5, 10, 20)


def evaluated(rng: np.random.Generator, rates: list[float], episodes: int) -> list[Evaluation]:
    """Agents like an 8-puzzle's: each solves a board in about 22 steps, or fails at the limit of 200."""
    rows = []
    for number, rate in enumerate(rates):
        results = np.zeros((1, episodes), EPISODE)
        results["success"] = rng.random(episodes) < rate
        results["length"] = np.where(results["success"], rng.poisson(SOLVED_STEPS, episodes), MAX_STEPS)
        results["reward"] = -results["length"]
        rows.append(Outcomes(str(number), results, 1, False))
    return Summary(rows, np.arange(episodes), {}, (-MAX_STEPS, 0), MAX_STEPS).evaluations(np.full(episodes, np.nan))


def has_bold(results: list[Evaluation]) -> bool:
    return any(cell.is_clear for table in evaluation_tables(results) for row in table.rows for cell in row)


def errors(rate: float, episodes: int, trials: int, agents: int = 2) -> tuple[float, ...]:
    """How often equal agents are shown as different, and how often the success and length intervals hold the truth."""
    rng, bold, held = np.random.default_rng(episodes), [], []
    length = rate * SOLVED_STEPS + (1 - rate) * MAX_STEPS
    for _ in range(trials):
        bold.append(has_bold(results := evaluated(rng, [rate] * agents, episodes)))
        for result in results:
            pairs = ((result.success_interval, rate), (result.length_interval, length))
            held.append([low <= truth <= high for (low, high), truth in pairs])
    return float(np.mean(bold)), *np.mean(held, axis=0).tolist()


def intervals() -> Iterator[tuple[str, str]]:
    found = np.array([errors(rate, count, 500) for rate in RATES for count in COUNTS])
    yield "two equal agents shown as different, at worst", f"{found[:, 0].max():.1%}"
    yield "success rate inside its interval, at worst", f"{found[:, 1].min():.1%}"
    yield "mean length inside its interval, at worst", f"{found[:, 2].min():.1%}"
    yield "any of 6 equal agents shown as different, 200 episodes", f"{errors(0.5, 200, 500, 6)[0]:.1%}"
    rng = np.random.default_rng(0)
    for rates, count in (([0.5, 0.8], 100), ([0.5, 0.6], 1000)):
        power = np.mean([has_bold(evaluated(rng, rates, count)) for _ in range(500)])
        yield f"{rates[0]:.0%} told from {rates[1]:.0%}, {count:,} episodes", f"{power:.1%}"


def every_count() -> Iterator[tuple[str, str]]:
    found = np.array([[errors(rate, count, 3)[0] for rate in RATES] for count in range(2, 1001)])
    yield "two equal agents shown as different, over every count from 2 to 1,000", f"{found.mean():.1%}"
    yield "the same, in the worst run of 37 neighbouring counts", f"{found.reshape(27, -1).mean(axis=1).max():.1%}"


def _holds(interval: Interval | None, truth: float) -> bool:
    """One that is None claims nothing."""
    return interval is None or interval[0] - 1e-9 <= truth <= interval[1] + 1e-9


def run_coverage(recipe: Recipe, other: Recipe, count: int, trials: int) -> dict[str, float]:
    """How often each interval over `count` runs holds the truth, which comes from 200,000 runs of each recipe."""
    rng = np.random.default_rng(count)
    many, others = recipe(rng, 200_000), other(rng, 200_000)
    iqm, chance = stats.trim_mean(many, 0.25), (1 + np.sign(many - others).mean()) / 2
    truths = {"mean": many.mean(), "difference": many.mean() - others.mean(), "IQM": iqm, "improvement": chance}
    held = []
    for _ in range(trials):
        ours, theirs = recipe(rng, count), other(rng, count)
        mean, gap = ours.mean(), ours.mean() - theirs.mean()  # as if from so many episodes that only the runs differ
        found = (
            over_runs((mean, mean), mean, ours, (0, 1)),
            gap_over_runs((gap, gap), ours, theirs, (0, 1), ERROR_RATE),
            interquartile_mean(ours, (0, 1)).interval,
            probability_of_improvement(ours, theirs).interval,
        )
        held.append([_holds(interval, truth) for interval, truth in zip(found, truths.values(), strict=True)])
    return dict(zip(truths, np.mean(held, axis=0).tolist(), strict=True))


def unlimited_coverage(recipe: Recipe, count: int, trials: int) -> float:
    """The same for an IQM that is not told the limits."""
    rng = np.random.default_rng(count)
    iqm = stats.trim_mean(recipe(rng, 200_000), 0.25)
    found = (interquartile_mean(recipe(rng, count)).interval for _ in range(trials))
    return float(np.mean([_holds(interval, iqm) for interval in found]))


def runs() -> Iterator[tuple[str, str]]:
    recipes = list(RECIPES.values())
    pairs = [*zip(recipes, recipes, strict=True), *itertools.pairwise([*recipes, recipes[0]])]
    for count in RUN_COUNTS:
        found = [run_coverage(*pair, count, 500) for pair in pairs]
        worst = ", ".join(f"{name} {min(each[name] for each in found):.1%}" for name in found[0])
        yield f"{count} runs, inside the interval at worst", worst
    for name, recipe in RECIPES.items():
        worst = f"{min(unlimited_coverage(recipe, count, 500) for count in RUN_COUNTS):.1%}"
        yield f"IQM without limits, {name}, at worst", worst


def pair_chances(elo: float, draws: float, bias: float) -> Array:
    """The chances of 0 to 2 points. An opening moves one game's expected points up by `bias`, and its twin's down."""
    expected = 1 / (1 + 10 ** (-elo / 400)) + np.array([bias, -bias])
    drawn = draws * np.minimum(expected, 1 - expected)
    return np.convolve(*np.transpose([1 - expected - drawn, 2 * drawn, expected - drawn]))


def sprt_matches(test: Sprt, chances: Array, matches: int) -> tuple[float, float]:
    """The share of matches that end in H1, and their mean number of pairs."""
    rng, counts, (low, high) = np.random.default_rng(0), np.zeros((matches, 5), np.int64), test.bounds
    accepted = pairs = 0
    while len(counts):
        counts[np.arange(len(counts)), rng.choice(5, len(counts), p=chances)] += 1
        _, firsts, kinds = np.unique(counts @ 4096 ** np.arange(5), return_index=True, return_inverse=True)
        llr, pairs = test.log_likelihood_ratio(counts[firsts])[kinds], pairs + len(counts)
        accepted, counts = accepted + int((llr >= high).sum()), counts[(low < llr) & (llr < high)]
    return accepted / matches, pairs / matches


def sprt() -> Iterator[tuple[str, str]]:
    games = {"no draws": (0, 0), "many draws and lopsided openings": (0.6, 0.2)}
    for test, (name, kind) in itertools.product((Sprt(0, 40), Sprt(0, 100), Sprt(0, 60, 0.01, 0.1)), games.items()):
        (alpha, first), (power, second) = (
            sprt_matches(test, pair_chances(elo, *kind), 4000) for elo in (test.elo0, test.elo1)
        )
        what = f"`--sprt {test.elo0},{test.elo1},{test.alpha},{test.beta}`, {name}"
        yield what, f"alpha {alpha:.1%}, beta {1 - power:.1%}, {(first + second) / 2:.0f} pairs"


PARTS: dict[str, Callable[[], Iterator[tuple[str, str]]]] = {
    p.__name__: p for p in (intervals, every_count, runs, sprt)
}


def main(parts: Annotated[list[str] | None, typer.Argument(help="All by default.")] = None) -> None:
    chosen = [PARTS[check_choice("part", part, PARTS)] for part in parts or PARTS]
    print("| what | measured |\n| --- | --- |")
    for what, measured in itertools.chain.from_iterable(part() for part in chosen):
        print(f"| {what} | {measured} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
