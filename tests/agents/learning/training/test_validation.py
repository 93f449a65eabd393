"""A run is measured on starts that it does not train on."""

import pytest

from griddojo_agents import report, train
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.learning.stored.runs import STATE_VERSION, Run
from griddojo_agents.learning.training import validation
from griddojo_agents.learning.training.sweeps import Sweep, sweep_results, sweep_table

CURVES = False
EASY = [[[1, 2, 3], [4, 5, 6], [7, 0, 8]], [[1, 2, 3], [4, 5, 0], [7, 8, 6]]]


@pytest.fixture
def validated(tmp_path, tiny, monkeypatch):
    """Trains briefly, and returns the arguments of the task that was validated on."""
    tasks, match = [], validation._Match.of
    monkeypatch.setattr(validation._Match, "of", lambda task, *rest: tasks.append(task) or match(task, *rest))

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


@pytest.mark.parametrize("starts", [{"boards": EASY}, {"num_levels": 2}])
def test_figures_from_training_starts_are_marked_until_others_replace_them(tmp_path, tiny, starts):
    def label():
        return sweep_table(sweep_results(folder, Sweep.read(folder))).rows[0][0].aside

    settings = {"env_args": {"max_steps": 2, **starts}, "train_args": {}, "curriculum.stages": [], "steps": 64}
    folder = train("puzzle8-ppo", tmp_path / "sweep", overrides=tiny | settings, sweep={"ppo.clip": [0.1]})
    assert label() == ""
    run, kind = Run(folder / "1-clip-0.1"), "a run's state"
    state = {
        key: value for key, value in read_archive(run.state_path, kind, STATE_VERSION).items() if key != "provenance"
    }
    write_archive(run.state_path, kind, 1, state | {"version": 1, "best": state["best"] | {"mean_return": 99}})
    assert label() == "on its training starts"
    assert "on its training starts" in report(folder, tmp_path / "page.html", episodes=0).read_text()
    train(resume=folder)  # which has nothing to train, and writes the state in today's format
    assert label() == "on its training starts"
    train(resume=folder, overrides={"steps": 128})
    assert (label(), run.status()["best"]["steps"]) == ("", 128)
    assert sweep_table(sweep_results(folder, Sweep.read(folder))).title.startswith("Sweep on Puzzle8-v0 (max_steps=2, ")
