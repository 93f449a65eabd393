import pytest

from fitting import tactics
from griddojo import InputError
from griddojo_agents import evaluate, make_agent, train
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.pretrained import cards, pretrained_path
from helpers import make, python

# Enough games at 400 simulations would take minutes. A smaller search has a test of its own.
RESULTS = [
    (name, claim) for name, card in cards().items() for claim in card["results"] if claim["options"] != "sims=400"
]


@pytest.mark.parametrize("name", cards())
def test_a_card_says_how_its_weights_were_made(name):
    card = cards()[name]
    recipe = load_recipe(card["recipe"], card.get("resumed_with", {}))
    assert card["trained_on"] == f"griddojo/{recipe.env}"
    assert recipe.total_steps <= card["steps"] < 1.05 * recipe.total_steps
    assert 0 < card["cpu_seconds"] < 2 * 6 * 3600
    assert card["teacher"] == (recipe.imitation.teacher or None)
    assert pretrained_path(name).stat().st_size < 5e6


@pytest.mark.parametrize(("name", "claim"), RESULTS, ids=lambda value: value if isinstance(value, str) else None)
def test_an_agent_plays_as_its_card_says(name, claim):
    """On other seeds, and within three standard errors."""
    episodes = {"beam=16": 20, "beam=512": 4, "sims=0": 100, "sims=100": 20}.get(claim["options"], 200)
    agent, arguments = f"pretrained:{name},{claim['options']}", claim["env_args"]
    (result,) = evaluate(claim["env"], agent, episodes=episodes, seed=10_000, env_args=arguments)
    figure = "score" if "score" in claim else "success_rate"
    rate = claim[figure]
    assert getattr(result, figure) == pytest.approx(rate, abs=3 * (rate * (1 - rate) / episodes) ** 0.5 + 1 / episodes)
    low, high = result.length_interval
    assert result.mean_length == pytest.approx(claim["mean_length"], abs=high - low)


@pytest.mark.parametrize("size", [9, 15])
def test_a_bare_network_takes_a_win_and_blocks_a_four(size):
    assert min(tactics.measure(f"pretrained:gomoku{size},sims=0", size, count=300, seed=1).values()) >= 0.98
    assert max(tactics.measure("random", size, count=50).values()) < 0.2


@pytest.mark.slow
def test_a_small_search_beats_the_level_that_the_bare_network_loses_to():
    (result,) = evaluate("Gomoku15-v0", "pretrained:gomoku15,sims=64", episodes=80, env_args={"opponent": "threat:2"})
    assert result.score > 0.5


@pytest.mark.parametrize("name", ["gomoku15", "gomoku15-v2", "gomoku15-zero"])
def test_a_network_is_an_opponent_on_any_board(name):
    (result,) = evaluate("Gomoku-v0", "threat:1", episodes=60, env_args={"opponent": f"pretrained:{name},sims=0"})
    assert result.score < 0.17


def test_weights_declare_the_boards_that_they_fit():
    assert evaluate("Lianliankan-v0", "pretrained:lianliankan-small", episodes=4)[0].success_rate > 0.5
    with pytest.raises(InputError, match=r"trained on griddojo/Puzzle15-v0.*does not fit"):
        make_agent("pretrained:puzzle15", make("Puzzle8"))
    with pytest.raises(InputError, match="does not fit"):
        make_agent("pretrained:lianliankan-small", make("Gomoku9"))
    with pytest.raises(InputError, match="Did you mean 'puzzle15'"):
        make_agent("pretrained:puzzle51", make("Puzzle15"))


def test_a_run_starts_from_shipped_weights(tiny, tmp_path):
    overrides = tiny | {"env": "Puzzle15-v0", "start_from": "pretrained:puzzle15"}
    run = train("puzzle8-ppo", tmp_path / "run", overrides=overrides, time_limit=0)
    ours, shipped = evaluate("Puzzle15-v0", [f"{run},temperature=1", "pretrained:puzzle15,temperature=1"], episodes=20)
    assert ours.mean_length == shipped.mean_length


def test_self_play_goes_on_from_shipped_weights(tiny, tmp_path):
    overrides = tiny | {"start_from": "pretrained:gomoku9", "steps": 64, "alphazero.learning_rate": 1e-4}
    run = train("gomoku9-alphazero", tmp_path / "run", overrides=overrides)
    assert evaluate("Gomoku9-v0", f"{run},sims=0", episodes=40)[0].score > 0.55


def test_listing_them_needs_no_torch():
    code = "import sys, griddojo_agents.pretrained as p; print(p.pretrained_names('puzzle'), 'torch' in sys.modules)"
    assert python(code).stdout.strip() == "['puzzle15', 'puzzle24'] False"
