"""Seeds, sweeps and trackers, and what a resumed run notices."""

import csv
import json
import shlex
import shutil

import numpy as np
import pytest

from faults import held_open
from griddojo import InputError
from griddojo_agents import evaluate, export, report, train
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.training.sweeps import Sweep, parse_sweep, sweep_results
from griddojo_app.cli import main
from helpers import DATA

EASY = {"scramble": 3, "max_steps": 6}
QUICK = {
    "env_args": EASY,
    "steps": 256,
    "threads": 1,
    "network.layers": [8],
    "curriculum.stages": [],
    "ppo": {"envs": 8, "rollout": 8, "batch": 32},
    "validation": {"times": 2, "episodes": 8},
}


def latest(run):
    return (run / "checkpoints" / "latest.safetensors").read_bytes()


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """Stopped at once, and resumed."""
    folder, rows = tmp_path_factory.mktemp("sweeps") / "a, b", []
    train("puzzle8-ppo", folder, overrides=QUICK, sweep={"ppo.epochs": np.array([1, 4])}, seeds=2, time_limit=0)
    assert not (folder / "sweep.csv").exists()
    return train(resume=folder, on_metrics=lambda step, metrics: rows.append((step, metrics))), rows


def test_a_sweep_has_the_runs_that_would_be_trained_one_by_one(swept, tmp_path):
    folder, _ = swept
    alone = train("puzzle8-ppo", tmp_path / "run", overrides=QUICK | {"ppo.epochs": 4, "seed": 1})
    assert latest(folder / "2-epochs-4" / "seed-1") == latest(alone)
    table = list(csv.DictReader((folder / "sweep.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["variant"], row["runs"]) for row in table] == [("ppo.epochs=1", "2"), ("ppo.epochs=4", "2")]
    last = [Run(run).validations()[-1]["validation/mean_return"] for run in folder.glob("2-*/seed-*")]
    assert float(table[1]["iqm_return"]) == pytest.approx(np.mean(last))
    assert float(table[1]["improvement_high"]) - float(table[1]["improvement_low"]) > 0.8
    assert (float(table[1]["iqm_low"]), float(table[1]["iqm_high"])) == pytest.approx((-EASY["max_steps"], 0))
    assert (folder / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_a_tracker_gets_each_row_of_each_run_once(swept):
    folder, rows = swept
    for run in folder.glob("*/seed-*"):
        own = [(step, metrics) for step, metrics in rows if metrics["run"] == str(run)]
        assert own == [(row["steps"], row | {"run": str(run)}) for row in Run(run).metrics()]
        assert len(own) == 4


def test_a_folder_of_seeds_is_one_row(swept, tmp_path):
    folders, settings = sorted(swept[0].glob("*-*")), {"episodes": 30, "env_args": EASY}
    agents = [f"{folders[0]},temperature=0,label=one", folders[1], "random"]
    one, four, uniform = evaluate("Puzzle8-v0", agents, **settings, csv=tmp_path / "a.csv", replays=tmp_path / "games")
    runs = evaluate("Puzzle8-v0", [f"{folders[0] / f'seed-{seed}'},temperature=0" for seed in (0, 1)], **settings)
    returns = [run.mean_return for run in runs]
    assert (one.agent, one.runs, one.episodes, uniform.runs) == ("one", 2, 30, None)
    assert one.iqm_return == one.mean_return == pytest.approx(np.mean(returns))
    assert one.iqm_interval == pytest.approx((-EASY["max_steps"], 0))
    assert one.differences[0].improvement == 1 - four.differences[0].improvement
    assert one.differences[1].improvement is None
    assert (
        len(list((tmp_path / "games").iterdir()))
        == len((tmp_path / "a.csv").read_text("utf-8").splitlines()) - 1
        == 150
    )


@pytest.mark.slow
def test_a_report_gives_the_probability_that_one_recipe_improves_on_another(swept, tmp_path):
    page = report(swept[0], tmp_path / "page.html", episodes=4).read_text("utf-8")
    assert f"beats {swept[0]}: ppo.epochs=1" in page


def test_a_stored_sweep_opens():
    sweep = Sweep.read(folder := DATA / "sweep")
    assert [(row.variant, row.steps) for row in sweep_results(folder, sweep)] == [
        ("ppo.epochs=1", 128),
        ("ppo.epochs=2", 128),
    ]


def test_sweeps_from_the_command_line():
    texts = ["ppo.clip=0.1, 0.2", "network.layers=[8,8],[16]", "start_from='a,b=1',none"]
    assert parse_sweep(texts) == {
        "ppo.clip": [0.1, 0.2],
        "network.layers": [[8, 8], [16]],
        "start_from": ["a,b=1", "none"],
    }
    for bad in (["ppo.clip"], ["ppo.clip=1,,2"], ["a=[1,2"], ["a=1", "a=2"]):
        with pytest.raises(InputError):
            parse_sweep(bad)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"ppo.clip": [0.1, -1]}, r"ppo\.clip is -1"),
        ({"train_args.scramble": [3, 0]}, "scramble must be"),
        ({"ppo.clip": [0.1, 0.1]}, "twice"),
        ({"ppo.clip": 0.1}, "are a list"),
        ({"seed": [1, 2]}, "--seeds"),
        ({"steps": [1, 2]}, "both set and swept"),
        ({"ppo.epochs": range(1, 10), "ppo.envs": range(1, 10)}, "from 1 to 64"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(sweep, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train("puzzle8-ppo", tmp_path / "sweep", overrides=QUICK, sweep=sweep)
    assert not (tmp_path / "sweep").exists()


@pytest.mark.parametrize("settings", [{}, {"seeds": 2}, {"seeds": 2, "sweep": {"ppo.epochs": [1, 2]}}], ids=str)
def test_training_that_is_killed_while_it_makes_its_folders_starts_again(settings, tmp_path, monkeypatch):
    def killed(run, recipe):
        write(run, recipe)
        if run.folder.name != "seed-0" or "sweep" not in settings:
            raise SystemExit

    folder, write = tmp_path / "runs", Run.write_recipe
    with monkeypatch.context() as patch:
        patch.setattr(Run, "write_recipe", killed)
        with pytest.raises(SystemExit):
            train("puzzle8-ppo", folder, overrides=QUICK, **settings)
    with pytest.raises(InputError, match="before anything was trained"):
        train(resume=folder)
    with pytest.raises(InputError, match="also an input"):
        train(next(folder.rglob("recipe.toml")), folder / ".." / "runs")
    train("puzzle8-ppo", folder, overrides=QUICK | {"seed": 5}, time_limit=0, **settings)
    runs = [path.parent for path in folder.rglob("recipe.toml")]
    assert len(runs) == 2 ** len(settings)
    assert all(Run(run).status()["seed"] >= 5 for run in runs)
    assert not list(folder.rglob("seed-0"))
    train(resume=folder, time_limit=0)
    with pytest.raises(InputError, match="in use"):
        train("puzzle8-ppo", folder, overrides=QUICK, **settings)


def test_a_users_own_recipe_is_never_cleared_away(tmp_path):
    (tmp_path / "recipe.toml").write_text("mine")
    with pytest.raises(InputError, match="in use"):
        train("puzzle8-ppo", tmp_path, overrides=QUICK)
    assert (tmp_path / "recipe.toml").read_text() == "mine"


def test_an_output_that_is_a_runs_own_file_is_refused(swept, tmp_path):
    run = next(swept[0].glob("*/seed-0"))
    (tmp_path / "a.html").hardlink_to(run / "metrics.csv")
    (tmp_path / "a.onnx").hardlink_to(run / "checkpoints" / "best.safetensors")
    with pytest.raises(InputError, match="also an input"):
        report(swept[0], tmp_path / "a.html")
    for agent in (run, tmp_path / "a.onnx"):
        with pytest.raises(InputError, match="also an input"):
            export(agent, tmp_path / "b" / ".." / "a.onnx" if agent is not run else tmp_path / "a.onnx")


def test_an_error_in_a_tracker_stops_the_run_at_a_checkpoint(tmp_path):
    def tracker(step, metrics):
        metrics.clear()
        if step == 128:
            raise ConnectionError

    rows = []
    whole = train("puzzle8-ppo", tmp_path / "whole", overrides=QUICK, on_metrics=lambda *row: rows.append(row))
    assert rows == [(row["steps"], row) for row in Run(whole).metrics()]
    with pytest.raises(ConnectionError):
        train("puzzle8-ppo", run := tmp_path / "run", overrides=QUICK, on_metrics=tracker)
    assert (Run(run).status()["status"], Run(run).status()["steps"], len(Run(run).metrics())) == ("stopped", 128, 2)
    assert latest(train(resume=run)) == latest(whole)


def test_an_edited_recipe_is_noticed_and_the_old_one_kept(tmp_path, recwarn):
    run = train("puzzle8-ppo", tmp_path / "run", overrides=QUICK | {"steps": 64})
    train(resume=run, overrides={"steps": 128})
    assert not [warning for warning in recwarn if "edited" in str(warning.message)]
    (recipe := run / "recipe.toml").write_text(recipe.read_text().replace("clip = 0.2", "clip = 0.3"))
    with pytest.warns(UserWarning, match=r"ppo\.clip was 0\.2, and is 0\.3\. "):
        train(resume=run, overrides={"steps": 192})
    assert (load_recipe(run / "recipe-until-128.toml").ppo.clip, load_recipe(recipe).ppo.clip) == (0.2, 0.3)


def test_a_symbol_in_a_recipe_is_not_taken_for_the_current_folder():
    assert load_recipe("lianliankan-small-ppo", {"env_args.empty": "."}).env_args["empty"] == "."


def test_an_edited_task_is_refused(tmp_path):
    run = train("puzzle8-ppo", tmp_path / "run", overrides=QUICK, time_limit=0)
    (recipe := run / "recipe.toml").write_text(recipe.read_text().replace("scramble = 3", "scramble = 5"))
    with pytest.raises(InputError, match=r"env_args\.scramble was 3, and is 5\..*two measures"):
        train(resume=run)


def test_an_edited_seed_is_noticed_in_a_run_of_the_first_release(tmp_path):
    run = shutil.copytree(DATA / "runs" / "ppo", tmp_path / "run")
    (recipe := run / "recipe.toml").write_text(recipe.read_text().replace("seed = 0", "seed = 7"))
    with pytest.warns(UserWarning, match="seed was 0, and is 7"):
        train(resume=run, time_limit=0)


def test_files_that_another_program_has_open_do_not_end_a_run(tmp_path):
    whole = train("puzzle8-ppo", tmp_path / "whole", overrides=QUICK)
    run = train("puzzle8-ppo", tmp_path / "run", overrides=QUICK, time_limit=0)
    with held_open("metrics.csv", "state.safetensors", "run.json"), pytest.warns(UserWarning, match="another program"):
        train(resume=run)
    assert (Run(run).status()["status"], len(Run(run).metrics())) == ("finished", 4)
    train(resume=run, time_limit=0)
    assert (latest(run), Run(run).status()["steps"], list(run.glob("*.pending.*"))) == (latest(whole), 256, [])


def test_the_command_that_train_prints_measures_the_task_that_was_trained(tmp_path, monkeypatch, capsys):
    def griddojo(*words):
        with pytest.raises(SystemExit) as ending:
            main(list(words))
        assert ending.value.code == 0
        return capsys.readouterr().out.splitlines()

    monkeypatch.chdir(tmp_path)
    settings = [word for key, value in QUICK.items() for word in ("--set", f"{key}={value}")]
    printed = griddojo("train", "puzzle8-ppo", "--out", "my run", *settings, "--env-arg", "rows=2")[-1]
    result = json.loads(griddojo(*shlex.split(printed.replace("\\", "/"))[1:], "--json")[0])
    assert result["mean_length"] <= 6
