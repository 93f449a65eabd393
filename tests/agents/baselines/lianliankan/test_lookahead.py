import numpy as np
import pytest

from griddojo import InputError
from griddojo_agents import evaluate, make_agent
from helpers import make, tiles


def analysed(sketch, **options):
    board = tiles(sketch)
    env = make("LianliankanHard", rows=len(board), cols=board.shape[1], kinds=board.size // 2, **options)
    observation, info = env.reset(seed=0, options={"board": board})
    return make_agent("lookahead", env).analyse(observation, info["action_mask"])


def test_it_clears_far_more_hard_deals_than_the_hint_and_fewer_when_it_samples():
    agents = ["greedy", "lookahead", "lookahead:temperature=10"]
    greedy, best, sampled = evaluate("LianliankanHard-v0", agents, episodes=60, seed=10_000)
    assert best.success_rate > max(greedy.success_rate, sampled.success_rate) + 0.25
    assert best.illegal_actions == sampled.illegal_actions == 0


def test_a_safe_link_comes_first():
    """The 1s are on top. The 4s link too, but tiles would fall."""
    probabilities, _, (click,) = analysed("1 2 3 1 / 3 5 2 6 / 4 6 5 4")
    assert (click, probabilities[0]) == (0, probabilities[3])
    assert probabilities[0] > probabilities[8] > 0


def test_it_avoids_the_pairing_that_gets_stuck():
    """Taking the two 1s in the bottom row would leave 1 2 / 2 1."""
    probabilities, value, (click,) = analysed("1 2 0 0 / 2 1 1 1", border=False, reward="sparse")
    assert (click, value) == (5, pytest.approx(1))
    assert probabilities[7] < 1e-6


@pytest.mark.parametrize(
    ("gravity", "turns", "upright"),
    [("right", 1, "down"), ("up", 2, "down"), ("left", 3, "down"), ("split-horizontal", 1, "split-vertical")],
)
@pytest.mark.parametrize("observation", ["planes", "board"])
def test_it_judges_a_turned_game_as_it_does_the_upright_one(gravity, turns, upright, observation):
    env = make("LianliankanSmall", rows=5, cols=8, kinds=10, gravity=upright, reward="sparse")
    planes, info = env.reset(seed=0)
    expected = make_agent("lookahead", env).analyse(planes, info["action_mask"])
    board = np.rot90(env.unwrapped.get_state().board.reshape(5, 8), turns)
    options = {"kinds": 10, "gravity": gravity, "reward": "sparse", "observation": observation}
    env = make("LianliankanSmall", rows=len(board), cols=board.shape[1], **options)
    seen, info = env.reset(seed=0, options={"board": board})
    found = make_agent("lookahead", env).analyse(seen, info["action_mask"])
    assert found.value == expected.value < 1
    assert found.probabilities[:-1] == pytest.approx(np.rot90(expected.probabilities[:-1].reshape(5, 8), turns).ravel())


def test_it_has_a_value_only_where_the_return_is_the_chance_of_clearing():
    assert analysed("1 1 / 2 2").value is None
    assert analysed("1 1 / 2 2", reward="sparse").value == pytest.approx(1)


@pytest.mark.parametrize("options", [{"rows": 32, "cols": 32, "kinds": 2}, {"rows": 20, "cols": 20, "kinds": 100}])
def test_its_advice_is_a_distribution_on_the_largest_boards(options):
    env = make("Lianliankan", gravity="left", **options)
    observation, info = env.reset(seed=0)
    probabilities = make_agent("lookahead", env).analyse(observation, info["action_mask"]).probabilities
    assert np.sum(probabilities * info["action_mask"]) == pytest.approx(1)


def test_a_negative_temperature_is_refused():
    with pytest.raises(InputError, match="temperature"):
        make_agent("lookahead:temperature=-1", make("LianliankanSmall"))
