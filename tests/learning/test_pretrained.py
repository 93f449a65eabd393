import pytest

from griddojo import InputError
from griddojo_agents import evaluate, make_agent, train
from griddojo_agents.learning.recipes import load_recipe
from griddojo_agents.pretrained import cards, pretrained_path
from helpers import make, python

RESULTS = [(name, result) for name, card in cards().items() for result in card["results"]]


@pytest.mark.parametrize("name", ["puzzle15", "lianliankan-small"])
def test_a_card_says_how_its_weights_were_made(name):
    card = cards()[name]
    recipe = load_recipe(card["recipe"])
    assert card["trained_on"] == f"griddojo/{recipe.env}"
    assert recipe.total_steps <= card["steps"] < 1.05 * recipe.total_steps
    assert card["training_seconds"] > 0
    assert pretrained_path(name).stat().st_size < 5e6


@pytest.mark.parametrize(("name", "claim"), RESULTS, ids=lambda value: value if isinstance(value, str) else None)
def test_an_agent_plays_as_its_card_says(name, claim):
    """On other seeds, and within three standard errors."""
    episodes = 20 if "beam" in claim["options"] else 200
    agent, arguments = f"pretrained:{name},{claim['options']}", claim["env_args"]
    (result,) = evaluate(claim["env"], agent, episodes=episodes, seed=10_000, env_args=arguments)
    rate = claim["success_rate"]
    assert result.success_rate == pytest.approx(rate, abs=3 * (rate * (1 - rate) / episodes) ** 0.5 + 1 / episodes)
    low, high = result.length_interval
    assert result.mean_length == pytest.approx(claim["mean_length"], abs=high - low)


def test_weights_declare_the_boards_that_they_fit():
    assert evaluate("Lianliankan-v0", "pretrained:lianliankan-small", episodes=4)[0].success_rate > 0.5
    with pytest.raises(InputError, match=r"trained on griddojo/Puzzle15-v0.*does not fit"):
        make_agent("pretrained:puzzle15", make("Puzzle8"))
    with pytest.raises(InputError, match="does not fit"):
        make_agent("pretrained:lianliankan-small", make("Gomoku9"))
    with pytest.raises(InputError, match="Did you mean 'puzzle15'"):
        make_agent("pretrained:puzzle51", make("Puzzle15"))


def test_a_run_starts_from_shipped_weights(tiny, tmp_path):
    run = train("puzzle15-ppo", tmp_path / "run", overrides=tiny | {"start_from": "pretrained:puzzle15"}, time_limit=0)
    ours, shipped = evaluate("Puzzle15-v0", [f"{run},temperature=1", "pretrained:puzzle15,temperature=1"], episodes=20)
    assert ours.mean_length == shipped.mean_length


def test_listing_them_needs_no_torch():
    code = "import sys, griddojo_agents.pretrained as p; print(p.pretrained_names('puzzle'), 'torch' in sys.modules)"
    assert python(code).stdout.strip() == "['puzzle15'] False"
