"""Run folders: what they hold, and that they survive."""

import errno
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from griddojo import GriddojoError, InputError
from griddojo_agents import evaluate, make_agent, train
from griddojo_agents.learning.stored.recipes import load_recipe, shipped_recipes
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.training.trainer import Trainer
from helpers import make
from recipes import COMPILED, QUICK_TEACHER, brief_warm_start

ALPHAZERO = {"algorithm": "alphazero", "env_args.size": 6}
WARM_START = {"imitation.teacher": "threat:1", "imitation.steps": 150}


def latest(folder):
    return (folder / "checkpoints" / "latest.safetensors").read_bytes()


def untimed(folder):
    return [{name: value for name, value in row.items() if name != "seconds"} for row in Run(folder).metrics()]


def stop_every(monkeypatch, iterations):
    """Press Ctrl-C after every so many iterations."""
    advance, count = Trainer.advance, iter(range(1, 10**6))

    def advance_and_stop(self, pool):
        metrics = advance(self, pool)
        if next(count) % iterations == 0:
            signal.raise_signal(signal.SIGINT)
        return metrics

    monkeypatch.setattr(Trainer, "advance", advance_and_stop)


def test_what_a_run_folder_holds(small_run):
    status, rows = json.loads((small_run / "run.json").read_text()), Run.open(small_run).metrics()
    assert (status["version"], status["status"], status["seed"]) == (1, "finished", 0)
    assert status["versions"]["torch"].partition("+")[0] == torch.__version__.partition("+")[0]
    assert load_recipe(small_run / "recipe.toml").env_args == {"scramble": 8, "max_steps": 20}
    assert rows[-1]["validation/success_rate"] > 0.85
    assert {row["curriculum/stage"] for row in rows} == {0, 1, 2}
    logged = EventAccumulator(str(small_run / "tensorboard")).Reload().Scalars("train/value_loss")
    assert [event.value for event in logged] == pytest.approx([row["train/value_loss"] for row in rows])
    assert (small_run / "curve.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="overwrites nothing"):
        train("puzzle8-ppo", small_run)


def test_earlier_checkpoints_are_kept(small_run):
    env = make("Puzzle8", scramble=8)
    observation, info = env.reset(seed=0)
    early, late = (make_agent(f"{small_run},checkpoint={step}", env) for step in (20000, "latest"))
    assert early.analyse(observation, info["action_mask"]).value != late.analyse(observation, info["action_mask"]).value
    with pytest.raises(InputError, match="Choose from: best, 20000, 40000"):
        make_agent(f"{small_run},checkpoint=20480", env)


@pytest.mark.parametrize("name", shipped_recipes())
@pytest.mark.slow
def test_each_recipe_runs_and_a_seed_repeats_it(name, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny |= brief_warm_start(name)
    before = torch.get_rng_state(), np.random.get_state()[1]  # noqa: NPY002
    runs = [train(name, overrides={**tiny, "steps": 128, "seed": seed}) for seed in (1, 1, 2)]
    assert [str(folder) for folder in runs] == [f"runs/{name}", f"runs/{name}-2", f"runs/{name}-3"]
    assert latest(runs[0]) == latest(runs[1]) != latest(runs[2])
    assert all(map(np.array_equal, before, (torch.get_rng_state(), np.random.get_state()[1])))  # noqa: NPY002
    assert evaluate(load_recipe(name).env, f"{runs[0]},sims=0", episodes=2)[0].illegal_actions == 0


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("puzzle8-ppo", {"steps": 4096, "ppo.envs": 64, "train_args.max_steps": 2}),
        ("puzzle8-ppo", {"network.kind": "slides", "bfloat16": True, "curriculum.stages": [{"scramble": [5, 100]}]}),
        ("lianliankan-small-ppo", {}),
        ("gomoku9-ppo", {"curriculum.stages": []}),
        ("gomoku9-ppo", WARM_START),
        ("gomoku9-alphazero", {"env_args.size": 7}),
        ("puzzle15-imitation", QUICK_TEACHER),
        ("puzzle24-value-iteration", COMPILED | {"env": "Puzzle8-v0"}),
        ("gomoku15-codebook", COMPILED | {"env_args.size": 7, "imitation.teacher": "threat:1", "steps": 256}),
    ],
)
@pytest.mark.slow
def test_a_resumed_run_is_the_run_that_was_never_stopped(name, changes, tiny, tmp_path, monkeypatch):
    whole, pieces = train(name, tmp_path / "whole", overrides=tiny | changes), tmp_path / "pieces"
    stop_every(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        train(name, pieces, overrides=tiny | changes)
    assert Run(pieces).status()["status"] == "stopped"
    while Run(pieces).status()["status"] != "finished":
        try:  # noqa: SIM105
            train(resume=pieces)
        except KeyboardInterrupt:
            pass
    assert latest(pieces) == latest(whole)
    assert untimed(pieces) == untimed(whole)


def test_a_run_has_one_writer(small_run):
    with Run(small_run).locked(), pytest.raises(InputError, match="Another process is training"):
        train(resume=small_run)


def test_what_a_run_leaves_before_its_recipe_is_no_obstacle(tiny, tmp_path):
    with Run(tmp_path / "seed-0").locked():
        (tmp_path / "seed-0" / ".recipe.0.partial.toml").touch()
    assert train("puzzle8-ppo", tmp_path, overrides=tiny, seeds=1, time_limit=0) == tmp_path


@pytest.mark.parametrize("writes", [1, 3, 12, 15])
def test_a_run_goes_on_after_a_full_disk(writes, tiny, tmp_path, monkeypatch):
    settings, left = tiny | {"checkpoint_seconds": 0}, iter(range(writes, -(10**6), -1))

    def sync(descriptor):
        if next(left) <= 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", sync)
        with pytest.raises(GriddojoError, match=r"No space left.*--resume"):
            train("puzzle8-ppo", tmp_path / "run", overrides=settings)
    assert latest(train(resume=tmp_path / "run")) == latest(train("puzzle8-ppo", tmp_path / "b", overrides=settings))


def test_a_finished_run_can_be_made_longer_and_nothing_else(tiny, tmp_path):
    run = train("puzzle8-ppo", tmp_path / "run", overrides=tiny)
    before = latest(run)
    assert latest(train(resume=run)) == before
    with pytest.raises(InputError, match=r"not ppo\.envs"):
        train(resume=run, overrides={"ppo.envs": 4})
    assert Run(train(resume=run, overrides={"steps": 640})).status()["steps"] == 640
    assert load_recipe(run / "recipe.toml").steps == 640


def test_a_run_starts_from_other_weights(small_run, tiny, tmp_path):
    settings = tiny | {"env_args.scramble": 8, "start_from": str(small_run), "validation.episodes": 50}
    run = train("puzzle8-ppo", tmp_path / "run", overrides=settings | {"ppo.learning_rate": 1e-5})
    assert load_recipe(run / "recipe.toml").network.layers == [64, 64]
    assert Run(run).status()["best"]["success_rate"] > 0.8


@pytest.mark.slow
def test_workers_change_nothing(tiny, tmp_path):
    alone = train("puzzle8-ppo", tmp_path / "alone", overrides=tiny | {"seed": 4})
    folder = train("puzzle8-ppo", tmp_path / "seeds", overrides=tiny | {"seed": 3}, seeds=2, time_limit=0)
    train(resume=folder, workers=2)
    assert latest(alone) == latest(folder / "seed-4") != latest(folder / "seed-3")
    assert untimed(alone) == untimed(folder / "seed-4")
    with pytest.raises(InputError, match="several seeds"):
        make_agent(folder, make("Puzzle8"))
    one, two = (
        train("gomoku9-ppo", tmp_path / str(n), overrides=tiny | ALPHAZERO | WARM_START, workers=n) for n in (1, 2)
    )
    assert latest(one) == latest(two)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"stesp": 5}, "Did you mean 'steps'"),
        ({"ppo.learning_rat": 1}, "Did you mean 'ppo.learning_rate'"),
        ({"gamma": 0.9}, "Did you mean 'ppo.gamma'"),
        ({"ppo.gamma": 2}, "ppo.gamma is 2"),
        ({"steps.x": 2}, "not a table"),
        ({"version": 3, "new_key": 1}, "newer format version, 3"),
        ({"env": "Puzzle9-v0"}, "Did you mean 'Puzzle8-v0'"),
        ({"env_args.scrambel": 2}, "Did you mean 'scramble'"),
        ({"network.kind": "conv"}, "does not suit puzzle"),
        ({"curriculum.stages": [{"scramble": 2}, {"scramble": -1}]}, "scramble must be"),
        ({"device": "quantum"}, "not available"),
        ({"pool.share": 0.5}, "needs an opponent"),
        ({"validation.opponents": ["random"]}, "is for games of two sides"),
        (
            {"algorithm": "imitation", "imitation": {"teacher": "astar", "dataset": "a-v0"}},
            "and not both",
        ),
        ({"algorithm": "imitation", "imitation.teacher": "astra"}, "Did you mean 'astar'"),
        ({"imitation.teacher": "astar"}, "Give imitation.steps"),
        ({"start_from": "nowhere"}, "'nowhere' is no network"),
        ({"start_from": "pretrained:puzzle16"}, "Unknown pretrained agent"),
    ],
)
def test_a_bad_recipe_is_refused_before_anything_is_written(overrides, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train("puzzle8-ppo", tmp_path / "run", overrides=overrides)
    assert not (tmp_path / "run").exists()


def test_a_file_starts_no_program_without_trust(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("first_move.py").write_text(
        "open('imported', 'w').close()\n"
        "class Agent:\n"
        "    def __init__(self, env, seed): pass\n"
        "    def act(self, observation, mask): return int(mask.argmax())\n"
    )
    Path("a.toml").write_text(
        'env = "Gomoku9-v0"\nalgorithm = "imitation"\nimitation.teacher = "python:first_move:Agent"'
    )
    with pytest.raises(InputError, match="--trust"):
        train("a.toml", overrides=tiny)
    assert not Path("imported").exists()
    run = train("a.toml", overrides=tiny | {"imitation.batch": 16}, trust=True)
    assert Path("imported").exists()
    with pytest.raises(InputError, match="--trust"):
        train(resume=run)


def test_files_that_cannot_be_used_say_why(small_run, tmp_path):
    env, copy = make("Puzzle8", scramble=8), shutil.copytree(small_run, tmp_path / "copy")
    for other in ("Puzzle15", "Gomoku9"):
        with pytest.raises(InputError, match="does not fit"):
            make_agent(small_run, make(other))
    best, state = copy / "checkpoints" / "best.safetensors", copy / "state.safetensors"
    with pytest.raises(InputError, match="holds a run's state, not weights"):
        make_agent(state, env)
    (copy / "recipe.toml").write_text((copy / "recipe.toml").read_text().replace("envs = 128", "envs = 64"))
    with pytest.raises(InputError, match=r"does not go with recipe\.toml"):
        train(resume=copy)
    best.write_bytes(best.read_bytes()[:-4] + np.float32("nan").tobytes())
    with pytest.raises(InputError, match="not numbers"):
        make_agent(copy, env)
    for path in (best, state):
        path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        make_agent(copy, env)
    with pytest.raises(InputError, match=r"damaged.*start_from"):
        train(resume=copy)
    safetensors.numpy.save_file({}, best, {"griddojo": '{"version": 4}'})
    with pytest.raises(InputError, match="newer format version, 4"):
        make_agent(copy, env)
    shutil.copy(best, state)
    with pytest.raises(InputError, match=r"state\.safetensors: It has a newer format version, 4"):
        train(resume=copy)
    (copy / "run.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match=r"run\.json: It has a newer format version, 2"):
        make_agent(copy, env)
