import itertools

import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents.evaluation import interquartile_mean, probability_of_improvement


def middle_half(values):
    ordered, cut = sorted(values), len(values) // 4
    return sum(ordered[cut : len(ordered) - cut]) / (len(ordered) - 2 * cut)


def resamples(values):
    return itertools.product(values, repeat=len(values))


def test_the_interquartile_mean_leaves_out_a_quarter_at_each_end():
    assert interquartile_mean([100, 1, 7, 2, 3, -50, 4, 9]).value == (2 + 3 + 4 + 7) / 4
    assert interquartile_mean([5]) == (5, None)


def test_its_interval_is_that_of_all_resamples_within_each_task():
    """Drawing whole runs would give 5.5 to 7.5, and drawing from all scores alike would give 1.5 to 11.5."""
    first, second = (1, 2, 3), (10, 11, 12)
    every = [middle_half(a + b) for a in resamples(first) for b in resamples(second)]
    value, interval = interquartile_mean(np.transpose([first, second]))
    assert value == (2 + 3 + 10 + 11) / 4
    assert interval == tuple(np.percentile(every, [2.5, 97.5])) == (5.75, 7.25)


def test_the_probability_of_improvement_counts_pairs_of_runs_and_ties_as_half():
    def chance(ours, theirs):
        return np.mean([(a > b) + (a == b) / 2 for a in ours for b in theirs])

    ours, theirs = (3, 5, 8, 9), (1, 5, 6)
    value, interval = probability_of_improvement(ours, theirs)
    every = [chance(a, b) for a in resamples(ours) for b in resamples(theirs)]
    assert value == pytest.approx((1 + 1.5 + 3 + 3) / 12)
    assert interval == pytest.approx(np.percentile(every, [2.5, 97.5]), abs=0.05)
    assert probability_of_improvement([[1, 0], [1, 0]], [[0, 0], [0, 0]]) == (0.75, (0.75, 0.75))


@pytest.mark.parametrize("scores", [[], [1, np.nan], [[[1]]], ["a"]])
def test_bad_scores_are_refused(scores):
    with pytest.raises(InputError):
        interquartile_mean(scores)
