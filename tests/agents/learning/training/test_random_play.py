"""What random play tells about a game that brings no recipe. Our own games stand in for such."""

import pytest

from griddojo.puzzle import Puzzle
from griddojo_agents.agent.baselines import Choices
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.kinds import ALGORITHMS
from griddojo_agents.learning.training.defaults import fitted_recipe
from griddojo_agents.learning.training.plan import Plan
from griddojo_agents.learning.training.random_play import from_random_play

NO_CHOICE = Choices(None, None, 5)


def test_a_goal_that_random_moves_miss_gets_easier_starts():
    recipe = from_random_play(Puzzle(scramble=10), NO_CHOICE)
    assert (recipe["algorithm"], recipe["discount"], recipe["reward_scale"]) == ("value_iteration", 1, 0.2)
    assert recipe["value_iteration"]["easier"] == [{"scramble": walk} for walk in (1, 2, 3, 4, 6, 8)]
    assert recipe["curriculum"]["stages"] == recipe["value_iteration"]["easier"]


def test_a_goal_that_they_reach_gets_none():
    assert from_random_play(Puzzle(rows=2, cols=2, scramble=5), NO_CHOICE)["value_iteration"]["easier"] == []


def test_a_reward_at_the_end_alone_is_discounted():
    recipe = from_random_play(Puzzle(scramble=20, reward="sparse"), NO_CHOICE)
    assert (recipe["discount"], recipe["reward_scale"]) == (0.95, 2)


def test_no_search_counts_on_its_luck():
    recipe = from_random_play(Task.of("LianliankanSmall-v0", {"shuffles": 3}).game(), NO_CHOICE)
    assert (recipe["algorithm"], recipe["play"]) == ("ppo", {"beam": 0})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("observation", ["board", "pixels"])
def test_the_general_recipe_suits_every_algorithm(algorithm, observation, monkeypatch):
    monkeypatch.setattr("griddojo_agents.learning.training.defaults.games_with", lambda part: [])
    overrides = {"algorithm": algorithm, "env_args": {"scramble": 20, "observation": observation}}
    overrides |= {"imitation.teacher": "descent"} if algorithm == "imitation" else {}
    recipe = Plan(fitted_recipe("Puzzle8-v0", overrides)).recipe
    assert (recipe.curriculum.stages if algorithm == "ppo" else getattr(recipe, algorithm).easier)[0] == {"scramble": 1}
