"""Stored files in every encoding, boards as arguments, and awkward paths in commands and agents' names."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from griddojo import InputError
from griddojo.core.starts import read_starts
from griddojo.puzzle import Puzzle
from griddojo_agents import load_replay
from griddojo_agents.agent.names import check_trusted, parse_name, parse_value
from griddojo_agents.learning.stored.recipes import load_recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.tournaments.folder import Settings
from griddojo_app.cli import main
from griddojo_app.storage.settings import SettingsFile

AWKWARD = ["~/我的 文件,a=1:b=2 [c]", "~旧 的,a=1:b"]
RECIPE = 'env = "Puzzle8-v0"  # 八数码\nalgorithm = "ppo"\nsteps = 64\nstart_from = "我的/run"\n'
METRICS = [{"steps": 64, "loss": 1.5}, {"steps": 128}]


@pytest.fixture
def griddojo(capsys, tmp_path, monkeypatch):
    """Runs a command that must succeed, in an empty folder and with an empty home, and returns its output."""
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        output, errors = capsys.readouterr()
        assert ending.value.code == 0, errors
        return output

    return run


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_stored_files_as_windows_saves_them(encoding, tmp_path):
    for name, text in {
        "recipe.toml": RECIPE,
        "run.json": '{"version": 1,\n"status": "finished", "steps": 128}',
        "metrics.csv": "steps,loss\n64,1.5\n128,\n",
        "settings.json": '{"version": 1,\n"name": "小明"}',
    }.items():
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
    run = Run.open(tmp_path)
    assert (run.status()["steps"], run.metrics(), run.recipe_text()) == (128, METRICS, RECIPE)
    assert load_recipe(run.recipe_path).start_from == "我的/run"
    assert SettingsFile(tmp_path, pytest.fail).current.name == "小明"


@pytest.mark.parametrize("text", ["steps;loss\n64;1.5\n128;\n;\n", "steps\tloss\t\n \n64\t1.5\t\n128\t\t\n"])
def test_metrics_that_a_spreadsheet_has_saved(text, tmp_path):
    (tmp_path / "metrics.csv").write_text(text)
    assert Run(tmp_path).metrics() == METRICS
    (tmp_path / "metrics.csv").write_text(text.replace("128", "1,28"))
    with pytest.raises(InputError, match=r"metrics\.csv, line [34]"):
        Run(tmp_path).metrics()


def test_metrics_keep_rows_that_share_a_step(tmp_path):
    (tmp_path / "metrics.csv").write_text("steps,loss\n64,1.5\n64,2")
    assert [row["loss"] for row in Run(tmp_path).metrics()] == [1.5, 2]


def test_an_entry_that_occurs_twice_is_refused(tmp_path):
    (path := tmp_path / "a.json").write_text('{"format": "griddojo-replay", "actions": [1], "actions": [2]}')
    with pytest.raises(InputError, match="'actions' occurs twice"):
        load_replay(path)


def test_a_start_that_cannot_be_played_names_its_line(tmp_path):
    (path := tmp_path / "boards.txt").write_text("Boards\n1 2 0 3\n\n2 1 3 0")
    with pytest.raises(InputError, match=r"boards\.txt, line 4: The board is unsolvable"):
        read_starts(path, Puzzle(rows=2, cols=2))
    assert read_starts(["1 2 / _ 3"], Puzzle(rows=2, cols=2))[0]["board"].tolist() == [[1, 2], [0, 3]]


@pytest.mark.parametrize(
    ("game", "arguments", "moves"),
    [
        ("puzzle", ["１，２，３；４，０，５"], "R"),
        ("puzzle", ["1 2 3", "4 0 5"], "R"),
        ("puzzle", [*"123/405"], "R"),
        ("puzzle", ["标题\r\n1;2;3\r\n\r\n4;0;5  # 注释"], "R"),
        ("gomoku", ["Ｂ１，a1；C1\ta3", "d1、a5 e1_a7 # won"], "f1"),
        ("gomoku", ["--", "-6,-7, -7,-7, -5,-7, -7,-5, -4,-7, -7,-3, -3,-7, -7,-1"], "f1"),
    ],
)
def test_arguments_are_read_as_files_are(griddojo, game, arguments, moves):
    assert json.loads(griddojo("solve", game, "--json", *arguments))["moves"] == moves


@pytest.mark.parametrize("folder", AWKWARD)
def test_awkward_paths_in_commands(griddojo, folder):
    (real := Path(folder.replace("~/", "home/"))).mkdir(parents=True)
    (real / "棋 盘.txt").write_text("1 2 0 3")
    (real / "开 局.txt").write_text("c3")
    assert "1 moves" in griddojo("solve", "puzzle", "--file", f"{folder}/棋 盘.txt")
    small = ["--env-arg", "rows=2", "--env-arg", "cols=2", "--boards", f"{folder}/棋 盘.txt", "--no-optimal"]
    griddojo("evaluate", "Puzzle8-v0", "random", *small, "--csv", f"{folder}/表.csv", "--replays", f"{folder}/回放")
    replay = f"{folder}/回放/{next(real.glob('回放/*')).name}"
    griddojo("record", "--replay", replay, "--out", f"{folder}/图.png", "--resolution", 64)
    picture = ["--env-arg", f"image={folder}/图.png", "--resolution", 64, "--fps", 1, "--speed", 10]
    griddojo("record", "--replay", replay, "--out", f"{folder}/片.gif", *picture)
    match = [
        "tournament",
        "random",
        "random",
        "--size",
        5,
        "--openings",
        f"{folder}/开 局.txt",
        "--out",
        f"{folder}/赛",
    ]
    standings = griddojo(*match, "--json")
    for path in real.glob("赛/**/*.json"):
        path.write_text(path.read_text("utf-8"), "utf-16", newline="\r\n")
    assert [json.loads(line)["wins"] for line in griddojo(*match, "--json").splitlines()] == [
        json.loads(line)["wins"] for line in standings.splitlines()
    ]
    assert {path.name for path in real.iterdir()} >= {"表.csv", "图.png", "片.gif", "赛"}


@pytest.mark.parametrize("folder", AWKWARD)
def test_awkward_paths_of_runs(griddojo, folder):
    (real := Path(folder.replace("~/", "home/"))).mkdir(parents=True)
    (real / "配方.toml").write_text(RECIPE.replace("start_from", "# "), "utf-8")
    small = [
        f"--set={each}" for each in ("ppo.envs=2", "ppo.batch=64", "validation.episodes=1", "env_args.max_steps=2")
    ]
    griddojo("train", f"{folder}/配方.toml", *small, "--out", f"{folder}/一")
    griddojo("train", f"{folder}/配方.toml", *small, "--out", f"{folder}/二", f"--set=start_from={folder}/一")
    griddojo("train", "--resume", f"{folder}/二")
    shutil.copy(real / "二" / "checkpoints" / "latest.safetensors", real / "w,k=v.safetensors")
    agents = [f"{folder}/二,checkpoint=latest,label=甲", f"{folder}/w,k=v.safetensors:label=乙"]
    output = griddojo(
        "evaluate", "Puzzle8-v0", *agents, "--episodes=1", "--no-optimal", "--env-arg=max_steps=2", "--json"
    )
    assert [json.loads(line)["agent"] for line in output.splitlines()] == ["甲", "乙"]


def test_awkward_names(griddojo):
    for folder in ("home/a,b=c", "astar:weight=2"):
        Path(folder).mkdir(parents=True)
    for name, head, options, label in [
        ("gomocup:~/a,b=c,ms=5,label=x", "gomocup:~/a,b=c", {"ms": 5}, "x"),
        ("astar:weight=2", "astar", {"weight": 2}, None),
        ("threat:2 ， label = run:lr=3", "threat:2", {}, "run:lr=3"),
        ("python:a:B,sizes=[1, 2],label='a,b=c'", "python:a:B", {"sizes": [1, 2]}, "a,b=c"),
        (r"python:a:B,book=C:\开局\1#2.txt,n=９", "python:a:B", {"book": r"C:\开局\1#2.txt", "n": 9}, None),
    ]:
        assert parse_name(name) == (head, options, label or name)
    assert Path(parse_name(Path("~/a,b=c")).head).is_dir()
    assert [parse_value(text) for text in ("1#2.png", "...", "2j", "")] == ["1#2.png", "...", "2j", ""]
    with pytest.raises(InputError, match="followed by no key=value"):
        parse_name("runs/a,label=x,checkpoint:best")


@pytest.mark.parametrize("name", ["a.zip，trust=true", "a.zip, trust = true", "a.zip:trust=true"])
def test_every_spelling_of_trust_is_noticed(name):
    assert parse_name(name).options == {"trust": True}
    with pytest.raises(InputError, match="--trust"):
        check_trusted(name, "a recipe")


VALUES = st.integers() | st.booleans() | st.none() | st.lists(st.integers()) | st.text("a1 ,:=#~棋")


@given(st.text("ab 棋/,:~", min_size=1).map("./{}x".format), st.dictionaries(st.sampled_from(["a", "b_2"]), VALUES))
def test_name_round_trip(head, options):
    name = ",".join([head, *(f"{key}={value!r}" for key, value in options.items())])
    assert parse_name(name)[:2] == (head, options)


PIECES = [*"{}[]:,=\"'\n\0 ~.1", '"format": "griddojo-tournament"', '"version"', "steps", "env", "label=", "gomocup:"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_gives_a_result_or_our_error(tmp_path, text):
    run = Run(tmp_path)
    for name in ("recipe.toml", "run.json", "metrics.csv"):
        (tmp_path / name).write_text(text, "utf-8")
    for read in (run.status, run.metrics, lambda: load_recipe(run.recipe_path), lambda: load_replay(run.recipe_path)):
        with suppress(InputError):
            read()
    for parse in (parse_name, parse_value, Settings.parse):
        with suppress(InputError):
            parse(text)
