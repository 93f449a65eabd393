"""Runs that train for some minutes. The clock here is a made-up one, which moves with each look at it."""

import itertools
import random
import signal

import pytest

from griddojo import InputError
from griddojo_agents import train
from griddojo_agents.learning.stored.runs import ELO, LEVEL, Run
from griddojo_agents.learning.training import trainer
from griddojo_agents.learning.training.schedule import round_step

CURVES = False
SMALL = {"episodes": 2, "buffer": 200, "batch": 64, "reuse": 1}
STONES = {
    "env_args": {"size": 4, "n_in_row": 3},
    "network.layers": [32, 32, 32],
    "alphazero": SMALL | {"sims": 4},
    "validation": {"times": 2, "episodes": 4, "sims": 2, "opponents": ["random", "threat:1"]},
}
WARM = {"imitation": SMALL | {"teacher": "threat:1", "steps": 0.25}}


@pytest.fixture(autouse=True)
def _uneven_clock(monkeypatch):
    rng = random.Random(0)
    times = itertools.accumulate(rng.uniform(2, 8) for _ in itertools.count())
    monkeypatch.setattr(trainer, "_training_clock", lambda: next(times))


def weights(folder):
    return {path.name: path.read_bytes() for path in (folder / "checkpoints").iterdir()}


@pytest.mark.parametrize("warm_start", [{}, WARM, {"imitation": WARM["imitation"] | {"steps": 20}}])
def test_the_recipe_of_a_timed_run_gives_that_run_again(warm_start, tmp_path):
    run = Run(train("Gomoku9-v0", tmp_path / "timed", minutes=1, overrides=STONES | warm_start, workers=1))
    recipe, status = run.recipe(), run.status()
    assert (status["status"], recipe.minutes, recipe.total_steps) == ("finished", 0, status["steps"])
    assert len(recipe.pace) + len(recipe.imitation.pace) == 40
    assert 8 <= len(run.metrics()) <= 20  # an iteration takes 5 seconds on average
    assert len(run.validations()) == 2
    again = train(run.recipe_path, tmp_path / "again", workers=1)
    assert weights(again) == weights(run.folder)
    assert Run(again).recipe() == recipe


def test_a_timed_run_that_is_stopped_again_and_again_is_still_one_that_its_recipe_gives(tmp_path):
    def stop(step, metrics):
        signal.raise_signal(signal.SIGINT)

    run, stops = Run(tmp_path / "timed"), 0
    with pytest.raises(KeyboardInterrupt):
        train("Gomoku9-v0", run.folder, minutes=0.5, overrides=STONES | WARM, workers=1, on_metrics=stop)
    with pytest.raises(InputError, match="Give it --minutes"):
        train(resume=run.folder, overrides={"steps": 100})
    while run.status()["status"] != "finished":
        with pytest.raises(KeyboardInterrupt):
            train(resume=run.folder, workers=1, on_metrics=stop)
        stops += 1
    assert 3 <= stops <= 10
    assert weights(train(run.recipe_path, tmp_path / "again", workers=1)) == weights(run.folder)


def test_minutes_are_added_to_a_finished_run(tmp_path):
    run = Run(train("Gomoku9-v0", tmp_path, overrides=STONES | {"steps": 40}, workers=1))
    before, rows = run.status()["steps"], len(run.metrics())
    train(resume=tmp_path, minutes=0.5, workers=1)
    assert run.recipe().steps == run.status()["steps"] > before
    assert 4 <= len(run.metrics()) - rows <= 10
    last = run.validations()[-1]
    assert last[LEVEL + "random"] == 0 < last[LEVEL + "threat:1"] == run.validations()[0][LEVEL + "threat:1"]
    assert -1000 < last[ELO] < 2000


@pytest.mark.slow
def test_playing_ahead_gives_the_same_run_with_any_workers(tmp_path):
    settings = STONES | {"steps": 200, "alphazero.lag": 2}
    alone, shared = (train("Gomoku9-v0", tmp_path / str(n), overrides=settings, workers=n) for n in (1, 3))
    assert weights(alone) == weights(shared)
    assert Run(alone).status()["best"] == Run(shared).status()["best"]


@pytest.mark.parametrize(
    ("every", "before", "steps", "kept"),
    [(0, 0, 70, None), (20, 0, 70, 60), (20, 60, 79, None), ("auto", 0, 4700, 2000), ("auto", 4700, 5000, 5000)],
)
def test_weights_are_kept_at_round_steps(every, before, steps, kept):
    assert round_step(every, before, steps) == kept
