"""Lianliankan's default recipe."""

import pytest

from griddojo.lianliankan.gravity import GRAVITIES
from griddojo_agents import evaluate, train
from griddojo_agents.learning.kinds import ALGORITHMS
from griddojo_agents.learning.training.defaults import fitted_recipe
from griddojo_agents.learning.training.plan import Plan

SMALL = "LianliankanSmall-v0"


def test_it_beats_the_hint_in_seconds_with_tiles_that_fall_left(tmp_path):
    task = {"rows": 4, "cols": 8, "kinds": 8, "gravity": "left", "border": False}
    brief = {"steps": 20_000, "imitation.steps": 0.7, "validation.times": 1, "validation.episodes": 8}
    run = train(SMALL, tmp_path / "run", overrides={"env_args": task, "imitation.episodes": 64, **brief}, workers=1)
    greedy, trained = evaluate(SMALL, ["greedy", run], episodes=400, env_args=task)
    assert trained.success_rate > greedy.success_rate + 0.1


@pytest.mark.parametrize(
    ("minutes", "algorithms", "warm_start"),
    [(0.3, ["imitation"], 0), (5, ["imitation", "ppo"], 0.12), (60, ["imitation", "ppo"], 0.01)],
)
def test_a_short_run_only_imitates_and_no_run_plays_with_a_search(minutes, algorithms, warm_start):
    recipe = fitted_recipe(SMALL, {"minutes": minutes})
    assert (recipe.algorithms, recipe.imitation.steps) == (algorithms, warm_start)
    assert recipe.play.beam == recipe.play.sims == recipe.validation.beam == recipe.validation.sims == 0


@pytest.mark.parametrize("gravity", GRAVITIES)
def test_the_network_turns_the_board_until_tiles_fall_along_its_columns(gravity):
    turns = Plan(fitted_recipe(SMALL, {"env_args.gravity": gravity})).recipe.network.options["turns"]
    assert turns % 2 == gravity.endswith(("left", "right", "horizontal"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("kind", ["links", "pairs", "conv", "mlp", "sparse"])
def test_it_suits_each_algorithm_and_network(algorithm, kind):
    recipe = Plan(fitted_recipe(SMALL, {"algorithm": algorithm, "network.kind": kind})).recipe
    assert (recipe.algorithm, recipe.network.kind) == (algorithm, kind)


@pytest.mark.parametrize("source", [{"imitation.teacher": "rollout"}, {"imitation.dataset": "boards-v0"}])
def test_a_teacher_or_dataset_of_the_users_keeps_the_reward_of_the_task(source):
    assert fitted_recipe(SMALL, source).train_args == {"solvable": False}


def test_a_users_own_algorithm_gets_no_warm_start():
    assert fitted_recipe(SMALL, {"algorithm": "python:mine:Mine"}).algorithms == ["python:mine:Mine"]
