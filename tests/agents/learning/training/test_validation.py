"""A run is measured on starts that it does not train on."""

import pytest

from griddojo_agents import train
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.learning.stored.runs import STATE_VERSION, Run
from griddojo_agents.learning.training import validation

CURVES = False
EASY = [[[1, 2, 3], [4, 5, 6], [7, 0, 8]], [[1, 2, 3], [4, 5, 0], [7, 8, 6]]]


@pytest.fixture
def validated(tmp_path, tiny, monkeypatch):
    """Trains briefly, and returns the arguments of the task that was validated on."""
    tasks, evaluation = [], validation._evaluation
    monkeypatch.setattr(validation, "_evaluation", lambda task, *rest: tasks.append(task) or evaluation(task, *rest))

    def run(env_args, train_args=()):
        settings = {"env_args": {"max_steps": 2, **env_args}, "train_args": dict(train_args), "curriculum.stages": []}
        train("puzzle8-ppo", tmp_path, overrides=tiny | settings | {"steps": 64})
        return tasks[-1].arguments

    return run


def test_other_levels_stand_in_for_those_trained_on(validated):
    arguments = validated({"num_levels": 7, "start_level": 3})
    assert (arguments["start_level"], arguments["num_levels"]) == (10, 7)


@pytest.mark.parametrize(("trained_on", "left"), [(None, 0), (EASY[:1], 1), ([[[1, 2, 3], [4, 0, 6], [7, 5, 8]]], 2)])
def test_boards_that_are_trained_on_are_left_out(validated, trained_on, left):
    arguments = validated({"boards": EASY}, {"boards": trained_on} if trained_on else {})
    assert len(arguments["boards"] or ()) == left


def test_a_best_checkpoint_that_was_measured_on_training_boards_gives_way(validated, tmp_path):
    validated({"boards": EASY})
    path, kind = Run(tmp_path).state_path, "a run's state"
    state = {key: value for key, value in read_archive(path, kind, STATE_VERSION).items() if key != "provenance"}
    write_archive(path, kind, 1, state | {"version": 1, "best": state["best"] | {"mean_return": 99}})
    train(resume=tmp_path, overrides={"steps": 128})
    assert Run(tmp_path).status()["best"]["steps"] == 128
