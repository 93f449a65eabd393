"""A project keeps working when it is moved, and from any current folder."""

import shutil
import tomllib
from pathlib import Path

import pytest

from griddojo_agents import dataset, evaluate, report, train
from griddojo_agents.learning.stored.recipe_paths import Place, from_the_run
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.stored.runs import SCORE, Run

CURVES = False

pytestmark = pytest.mark.filterwarnings("error:.*has been edited")

GOMOKU = {"env_args.size": 6, "network.kind": "mlp", "pool.share": 0, "curriculum.stages": [], "steps": 64}


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "first, home").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def move(project, tmp_path, monkeypatch):
    """Moves it to another depth and name, and leaves it."""

    def moved():
        (elsewhere := tmp_path / "far" / "away").mkdir(parents=True)
        monkeypatch.chdir(elsewhere)
        return project.rename(elsewhere.parent / "项目")

    return moved


def files_that_name(folder, text):
    """Apart from a sweep's table, which shows its task's title and is never read."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "sweep.csv")
    return [path.name for path in files if text.encode() in path.read_bytes()]


@pytest.mark.parametrize("several", [{}, {"seeds": 2, "sweep": {"imitation.teacher": ["runs/rival"]}}])
def test_a_moved_project_is_resumed_reported_evaluated_and_trained_again(several, project, move, tiny, tmp_path):
    train("gomoku9-ppo", "runs/rival", overrides=tiny | GOMOKU | {"validation.opponents": ["random"]})
    Path("boards.txt").write_text("a1b2\n")
    (tmp_path / "outside.txt").write_text("c3d4\n")
    paths = {
        "start_from": "runs/rival,checkpoint=latest",
        "env_args.opponent": [["runs/rival", 1], ["random", 1]],
        "env_args.boards": project / "boards.txt",
        "train_args.boards": "../outside.txt",
        "validation.opponents": ["runs/rival,temperature=0"],
        "imitation.steps": 8,
    } | ({} if several else {"imitation.teacher": "runs/rival"})
    train("gomoku9-ppo", "runs/a", overrides=tiny | GOMOKU | paths, **several)
    folder = move() / "runs" / "a"
    assert files_that_name(folder, "first, home") == []

    train(resume=folder, overrides={"steps": 192})
    assert files_that_name(folder, str(folder.parents[1])) == []
    run = Run(next(folder.rglob("recipe.toml")).parent)
    assert run.status()["steps"] >= 192
    assert {name for row in run.metrics() for name in row if SCORE in name} == {f"{SCORE}runs/rival,temperature=0"}
    assert run.recipe().train_args["boards"] == str(tmp_path / "outside.txt")
    assert str(folder.parents[1] / "boards.txt") in evaluate(run.folder, episodes=2)[0].task
    assert report(run.folder, "page.html", episodes=2).exists()
    again = Run(train(run.recipe_path, "again", overrides={"steps": 64}))
    assert again.recipe().imitation.teacher == str(folder.parent / "rival")


def test_a_dataset_moves_with_it(project, move, tiny, monkeypatch):
    pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(project / "data"))
    dataset("Puzzle8-v0", "idastar", episodes=4, name="best-v0")
    settings = {"algorithm": "imitation", "imitation.dataset": "data/best-v0", "train_args": {}}
    train("puzzle8-ppo", "a", overrides=tiny | settings, time_limit=0)
    assert tomllib.loads(Run(Path("a")).recipe_text())["imitation"]["dataset"] == "../data/best-v0"
    assert Run(train(resume=move() / "a")).status()["status"] == "finished"


def test_absolute_paths_in_a_run_stay_and_a_users_recipe_starts_from_the_current_folder(project, tiny, monkeypatch):
    (boards := project / "boards.txt").write_text("1 2 3 / 4 5 6 / 7 0 8\n")
    settings = tiny | {"env_args.boards": "boards.txt", "curriculum.stages": []}
    run = Run(train("puzzle8-ppo", project / "runs" / "a", overrides=settings, time_limit=0))
    (project / "recipes" / "deep").mkdir(parents=True)
    mine = shutil.copy(run.recipe_path, project / "recipe.toml")
    monkeypatch.chdir("recipes/deep")
    assert Path(load_recipe(mine).env_args["boards"]).resolve() == boards

    run.recipe_path.write_text(run.recipe_text().replace("../../boards.txt", boards.as_posix()))
    for path in (run.state_path, run.weights_path("latest")):
        path.unlink()
    train(resume=run.folder, time_limit=0)
    assert boards.as_posix() in run.recipe_text()


@pytest.mark.parametrize(
    ("current", "out", "found"),
    [
        ("work/p", "work/p/results/day/a", "work/p"),
        ("other", "work/p/runs/day/a", "work/p"),
        ("other", "work/p/a", "work/p"),
        ("home", "home/p/runs/a", "home/p"),
        ("home", "home/a", None),
    ],
)
def test_which_folder_is_the_project(current, out, found, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / current).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / current)
    assert Place.new(tmp_path / out, tmp_path / out).project == (found and tmp_path / found)


def test_each_kind_of_path_comes_back_and_nothing_else_changes(tmp_path):
    def values(engine, rival, pictures):
        opponents = [f"gomocup:{engine},ms=5,label=e", rival, "threat:1", "llm:a/b,url=http://localhost/v1"]
        return {
            "validation": {"opponents": opponents},
            "curriculum": {"stages": [{"image": pictures, "empty": ".."}]},
            "network": {"options": {"table": str(tmp_path / "table")}},
        }

    place, rival = Place(tmp_path / "runs" / "a", tmp_path), str(tmp_path / "runs" / "b")
    stored = place.stored(values(tmp_path / "engine", rival, [str(tmp_path)]))
    assert stored == values("../../engine", f'../b,label="{rival}"', ["../../"])
    assert Place.of(place.run, stored) == place
    assert place.stored(from_the_run(stored, Path("recipe.toml"), place.run)) == stored
