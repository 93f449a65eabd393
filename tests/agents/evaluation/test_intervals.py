import numpy as np
import pytest
from scipy import stats

from checks.intervals import errors, evaluated, has_bold
from griddojo_agents import evaluate
from griddojo_agents.episodes.loop import EPISODE
from griddojo_agents.evaluation.intervals import fewest_starts, mean_interval, wilson_interval
from griddojo_agents.evaluation.summary import Outcomes, Summary
from griddojo_agents.evaluation.tables import evaluation_tables
from helpers import make


def summary(starts):
    return Summary([Outcomes("a", np.zeros((1, len(starts)), EPISODE), 1, False)], starts, {}, None, 1)


def test_wilson_intervals():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert wilson_interval(20, 20)[1] == 1


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (0, 20), (1, 2), (8, 10), (20, 20), (3, 1000)])
def test_a_rate_gets_the_exact_interval(successes, trials):
    exact = stats.binomtest(successes, trials).proportion_ci(method="exact")
    assert mean_interval(1.0 * (np.arange(trials) < successes), (0, 1)) == pytest.approx(tuple(exact))


@pytest.mark.parametrize("values", [[20, 25, 31], [*range(10, 40)], [*range(10, 40), 200]])
def test_a_mean_gets_the_quantiles_of_random_weights(values):
    weights = np.random.default_rng(0).dirichlet(np.ones(len(values) + 1), 100_000)
    low, high = np.quantile(weights @ [*values, 1], 0.025), np.quantile(weights @ [*values, 200], 0.975)
    assert mean_interval(np.array(values, float), (1, 200)) == pytest.approx((low, high), abs=0.03 * (high - low))


def test_in_a_large_sample_that_is_the_normal_approximation():
    values = np.random.default_rng(0).normal(3, 2, 5000)
    assert np.ptp(mean_interval(values, (-10, 10))) == pytest.approx(2 * 1.96 * values.std() / 5000**0.5, rel=0.05)


def test_episodes_that_share_a_start_are_no_new_evidence():
    values = np.random.default_rng(0).random((1, 50))
    twice = summary(np.arange(100) // 2).estimate(values.repeat(2, axis=1), (0, 1))
    assert twice[1] == pytest.approx(summary(np.arange(50)).estimate(values, (0, 1))[1])


def test_intervals_over_several_runs_allow_for_how_the_runs_differ():
    levels = np.array([1.0, 1.0, 1.0, 0.0])  # each run solves all starts or none
    _, interval = summary(np.arange(5000)).estimate(np.repeat(levels[:, None], 5000, axis=1), (0, 1))
    assert interval == pytest.approx(tuple(stats.binomtest(3, 4).proportion_ci()), abs=1e-4)


@pytest.mark.parametrize("rate", [0.02, 0.5, 0.98])
@pytest.mark.parametrize("episodes", [2, 20, 200])
def test_equal_agents_are_seldom_shown_as_different_and_intervals_cover(rate, episodes):
    bold, success, length = errors(rate, episodes, 100)
    assert bold <= 0.07
    assert min(success, length) >= 0.93


def test_more_agents_need_more_evidence_and_a_sample_that_is_too_small_says_so():
    rng = np.random.default_rng(0)
    assert fewest_starts(0.05 / 4) == 8
    few, enough, crowded = (
        evaluated(rng, rates, count) for rates, count in (([0, 1], 7), ([0, 1], 8), ([0, 1] * 3, 8))
    )
    assert [has_bold(results) for results in (few, enough, crowded)] == [False, True, False]
    assert "at least 8 different starts, and it has 7" in evaluation_tables(few)[0].note
    assert enough[0].cautions is None
    assert "too small" in crowded[0].cautions[0]


def test_few_different_boards_are_pointed_out():
    (result,) = evaluate("Puzzle8-v0", "astar", episodes=40, env_args={"num_levels": 3})
    assert "only 3 different boards" in result.cautions[0]


@pytest.mark.parametrize(
    ("env", "agents", "rewards"),
    [
        ("Puzzle8-v0", ["random", "astar"], ["moves", "shaped", "sparse"]),
        ("LianliankanSmall-v0", ["random", "solver"], ["pairs", "shaped", "sparse"]),
    ],
)
def test_returns_lie_in_the_range_that_the_game_states(env, agents, rewards, tmp_path):
    for reward in rewards:
        evaluate(env, agents, episodes=20, env_args={"reward": reward}, csv=tmp_path / "a.csv")
        returns, lengths = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1, usecols=(4, 5), encoding="utf-8").T
        single = make(env.removesuffix("-v0"), reward=reward)
        low, high = single.game.return_range(single.max_steps)
        assert low <= returns.min() < returns.max() <= high
        assert lengths.max() <= (single.game.most_moves or single.max_steps)


def test_pairing_by_start_cancels_how_the_starts_differ():
    results = np.zeros((2, 1, 5000), EPISODE)
    results["length"] = np.random.default_rng(0).integers(1, 99, 5000) + np.arange(2)[:, None, None]
    rows = [Outcomes(label, own, 1, False) for label, own in zip("ab", results, strict=True)]
    _, second = Summary(rows, np.arange(5000), {}, None, 100).evaluations(np.full(5000, np.nan))
    low, high = second.differences[0].length_interval
    assert 0.8 < low < 1 < high < 1.2 < np.ptp(second.length_interval)
