import math

import numpy as np
import pytest
from scipy import optimize

from checks.intervals import pair_chances, sprt_matches
from griddojo import InputError
from griddojo_agents import tournament
from griddojo_agents.tournaments.elo import PairResults, rate
from griddojo_agents.tournaments.sprt import Sprt


def test_with_only_sweeps_the_ratio_is_that_of_a_coin():
    p = 1 / (1 + 10 ** (-100 / 400))
    expected = 7 * math.log(p / 0.5) + 3 * math.log((1 - p) / 0.5)
    assert Sprt(0, 100).judge(np.array([3, 0, 0, 0, 7])).llr == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("counts", [[2, 9, 30, 14, 5], [0, 0, 4, 3, 0]])
def test_each_hypothesis_gets_its_likeliest_distribution(counts):
    def best(score):
        fixed = optimize.LinearConstraint([np.ones(5), np.linspace(0, 1, 5)], [1, score], [1, score])
        search = {"bounds": [(1e-9, 1)] * 5, "constraints": fixed, "tol": 1e-12}
        return -optimize.minimize(lambda p: -np.log(p) @ counts, np.full(5, 0.2), **search).fun

    expected = best(1 / (1 + 10 ** (-200 / 400))) - best(0.5)
    assert Sprt(0, 200).judge(np.array(counts)).llr == pytest.approx(expected, abs=1e-4)


def test_its_error_rates_are_the_stated_ones():
    test = Sprt(0, 80, 0.1, 0.2)
    (alpha, _), (power, _) = (sprt_matches(test, pair_chances(elo, 0.5, 0.1), 1500) for elo in (0, 80))
    assert (alpha, 1 - power) == pytest.approx((0.1, 0.2), abs=0.035)


@pytest.mark.parametrize("elo", [0, 100])
def test_the_ratings_interval_holds_though_the_match_stops_on_a_streak(elo):
    """Without the allowance, 88% to 93% of these intervals hold."""
    rng, test, held = np.random.default_rng(0), Sprt(0, 100), []
    counts, (low, high) = np.zeros((600, 5), int), test.bounds
    while len(counts):
        counts[np.arange(len(counts)), rng.choice(5, len(counts), p=pair_chances(elo, 0, 0))] += 1
        goes_on = abs(test.log_likelihood_ratio(counts) - (low + high) / 2) < (high - low) / 2
        for points in (np.repeat(np.arange(5) / 2, each) for each in counts[~goes_on]):
            ones = np.ones(len(points), int)
            _, least, most = rate(PairResults(0 * ones, ones, 2 * ones, points), 1, is_sequential=True)[0]
            held.append(least <= elo <= most)
        counts = counts[goes_on]
    assert 0.95 <= np.mean(held) < 0.995


def test_a_match_stops_at_the_same_pair_however_it_is_played(tmp_path):
    def match(agents=("threat:1", "random"), **more):
        return tournament(agents, size=9, sprt=(0, 200), **more)[0]

    whole = match()
    assert (whole.sprt.verdict, whole.games) == ("H1", 2 * whole.sprt.pairs)
    assert whole.sprt.pairs == math.ceil(math.log(19) / math.log(2 / (1 + 10 ** (-200 / 400))))
    assert match(games=4, out=tmp_path).sprt.verdict == "undecided"
    assert match(out=tmp_path, workers=2) == match(out=tmp_path) == whole
    assert len(list(tmp_path.glob("games/*"))) == whole.games
    assert match(("random", "threat:1")).sprt.verdict == "H0"


@pytest.mark.parametrize(
    ("agents", "sprt"), [(3, (0, 10)), (2, (10, 0)), (2, 10), (2, (0, 10, 0.05)), (2, (0, 1, 0, 0))]
)
def test_bad_tests_are_refused(agents, sprt):
    with pytest.raises(InputError, match=r"SPRT|sprt"):
        tournament(["random"] * agents, sprt=sprt)
