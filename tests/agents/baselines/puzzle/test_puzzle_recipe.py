"""The puzzle's default recipe."""

import pytest

from griddojo import InputError
from griddojo_agents import evaluate, train
from griddojo_agents.learning.kinds import ALGORITHMS
from griddojo_agents.learning.training.defaults import fitted_recipe
from griddojo_agents.learning.training.plan import Plan


def fitted(**overrides):
    return fitted_recipe("Puzzle15-v0", overrides)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "env_args",
    [
        {"rows": 2, "cols": 2},
        {"rows": 10, "cols": 10},
        {"rows": 2, "cols": 10, "observation": "pixels", "pixel_size": [160, 40]},
        {"scramble": 1, "reward": "sparse", "observation": "board"},
        {"scramble": [3, 900], "reward": "moves", "num_levels": 5},
    ],
    ids=str,
)
def test_it_suits_each_kind_of_task(env_args, algorithm):
    recipe = Plan(fitted(env_args=env_args, algorithm=algorithm)).recipe
    assert recipe.play.beam >= recipe.validation.beam > 0


def test_a_reward_that_was_asked_for_is_the_one_that_is_learned():
    usual, moves = fitted(), fitted(env_args={"reward": "moves"})
    assert (usual.train_args["reward"], usual.algorithms) == ("shaped", ["value_iteration"])
    assert (moves.train_args.get("reward"), moves.algorithms) == (None, ["imitation", "value_iteration"])
    assert "reward" not in fitted(imitation={"dataset": "mine-v0"}).train_args
    assert 0 < Plan(fitted(env_args={"reward": "sparse"}, algorithm="value_iteration")).description.discount < 1


def test_a_network_that_is_trained_further_keeps_the_meaning_of_its_values():
    recipe = fitted(start_from="pretrained:puzzle15")
    assert (recipe.train_args["reward"], recipe.reward_scale) == ("moves", 0.1)


def test_training_is_never_harder_or_longer_than_the_task():
    assert fitted(env_args={"scramble": 7}).value_iteration.easier == [{"scramble": [1, 7]}]
    assert fitted(env_args={"num_levels": 7}).value_iteration.easier == []
    assert [Plan(fitted(env_args={"max_steps": n})).task.arguments["max_steps"] for n in (9, 900)] == [9, 40]


@pytest.mark.parametrize(("easier", "message"), [({"num_levels": 3}, "num_levels"), ({"scramble": 0}, "scramble must")])
def test_a_wrong_easier_start_is_refused(easier, message):
    with pytest.raises(InputError, match=message):
        Plan(fitted(value_iteration={"easier": [easier]}))


@pytest.mark.slow
def test_it_learns_what_the_manhattan_distance_leaves_out(tmp_path):
    run = train("Puzzle8-v0", tmp_path, overrides={"steps": 600_000, "validation.times": 1}, workers=1)
    best, trained, narrow = evaluate("Puzzle8-v0", ["idastar", run, f"{run},beam=8"], episodes=50)
    assert trained.mean_length < 1.01 * best.mean_length
    assert narrow.mean_length < 1.5 * best.mean_length
