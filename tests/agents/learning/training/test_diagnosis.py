"""A run that has not learned says so, with the likely cause."""

import pytest

from griddojo_agents import train
from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.training.diagnosis import diagnosis

CURVES = False


@pytest.mark.parametrize(
    ("recipe", "overrides", "cause"),
    [
        ("puzzle8-ppo", {"env": "Puzzle15-v0", "curriculum.stages": []}, "almost no reward"),
        ("puzzle8-ppo", {"env": "Puzzle15-v0", "curriculum.promote_at": 0.8}, "curriculum is stuck at stage 1 of 6"),
        ("gomoku9-alphazero", {"steps": 24, "train_args.max_steps": 2, "train_args.opening": 0}, "were drawn"),
    ],
)
def test_the_cause_is_logged_and_stored(recipe, overrides, cause, tiny, tmp_path, caplog):
    short = {"env_args.max_steps": 20, "train_args.max_steps": 20}
    run = Run(train(recipe, tmp_path, overrides=tiny | short | overrides))
    assert caplog.messages == [run.status()["diagnosis"]]
    assert caplog.messages[0].startswith("This run has not learned")
    assert cause in caplog.messages[0]


def test_a_run_that_has_learned_says_nothing(small_run):
    assert Run(small_run).status()["diagnosis"] is None


@pytest.mark.parametrize(
    ("score", "random_score", "entropy", "words"),
    [(0.4, 0.37, 0.01, "entropy collapsed"), (0.4, 0.37, 1, "too short"), (0.5, 0.37, 0, None), (0.99, 0.99, 0, None)],
)
def test_a_run_is_judged_beside_random_moves(score, random_score, entropy, words):
    rows = [{"play/success_rate": score, "train/entropy_loss": -entropy}]
    found = diagnosis(Recipe(env="any"), rows, score, random_score, None)
    assert words in found if words else found is None
