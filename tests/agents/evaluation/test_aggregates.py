import numpy as np
import pytest
from scipy import stats

from checks.intervals import RECIPES, run_coverage, unlimited_coverage
from griddojo import InputError
from griddojo_agents.evaluation import interquartile_mean, probability_of_improvement


def test_the_interquartile_mean_leaves_out_a_quarter_at_each_end():
    assert interquartile_mean([100, 1, 7, 2, 3, -50, 4, 9]).value == (2 + 3 + 4 + 7) / 4
    assert interquartile_mean([5]) == (5, None)


def test_its_interval_allows_for_a_run_at_each_limit():
    """Three perfect runs: the IQM falls as the imagined failure's weight, which is Beta(1, 3), passes a quarter."""
    low, high = interquartile_mean([1, 1, 1], (0, 1)).interval
    assert (low, high) == (pytest.approx(1 - 2 * (stats.beta(1, 3).ppf(0.975) - 0.25), abs=0.03), 1)
    assert interquartile_mean([1] * 20, (0, 1)).interval == pytest.approx((1, 1))
    assert interquartile_mean([1, 1, 1]).interval[0] == low
    assert interquartile_mean([0, 0, 0]).interval is None
    with pytest.raises(InputError, match="limits"):
        interquartile_mean([1, 2], (3, 0))


def test_each_task_keeps_its_weight_and_many_runs_give_the_bootstraps_interval():
    scores = np.random.default_rng(0).normal([0, 1], 1, (400, 2))
    value, interval = interquartile_mean(scores)
    found = stats.bootstrap(
        scores.T, lambda *tasks: stats.trim_mean(np.concatenate(tasks), 0.25), n_resamples=999, rng=0
    )
    assert value == stats.trim_mean(scores.ravel(), 0.25)
    assert interval == pytest.approx(tuple(found.confidence_interval), abs=0.015)


def test_the_probability_of_improvement_counts_pairs_of_runs_and_ties_as_half():
    assert probability_of_improvement((3, 5, 8, 9), (1, 5, 6)).value == pytest.approx((1 + 1.5 + 3 + 3) / 12)
    value, interval = probability_of_improvement([[1, 0], [1, 0]], [[0, 0], [0, 0]])
    assert (value, interval) == (0.75, pytest.approx(tuple(stats.binomtest(3, 4).proportion_ci())))


def test_three_runs_that_all_win_are_no_certainty_and_six_are_evidence():
    assert probability_of_improvement([4, 5, 6], [1, 2, 3]) == (1, pytest.approx((0.025 ** (1 / 3), 1)))
    assert probability_of_improvement(range(6, 12), range(6)).interval[0] > 0.5


@pytest.mark.parametrize("count", [2, 3, 10])
def test_intervals_over_few_runs_cover(count):
    assert min(run_coverage(RECIPES["one run in three fails"], RECIPES["bell-shaped"], count, 100).values()) >= 0.94
    assert unlimited_coverage(RECIPES["one run in three fails"], count, 100) >= 0.93


@pytest.mark.parametrize("scores", [[], [1, np.nan], [[[1]]], ["a"]])
def test_bad_scores_are_refused(scores):
    with pytest.raises(InputError):
        interquartile_mean(scores)
