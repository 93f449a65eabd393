"""A folder's games count only for the agents, the rules and the seeds that played them."""

import functools
import json
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pytest

from griddojo import InputError
from griddojo_agents import load_replay, tournament
from griddojo_agents.tournaments.tables import tournament_tables
from helpers import DATA, make

play = functools.partial(tournament, size=9, games=2)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("games/*")}


def as_released(folder, **changes):
    settings = json.loads((folder / "tournament.json").read_text()) | {"version": 3, **changes}
    del settings["fingerprints"], settings["first_seed"]
    (folder / "tournament.json").write_text(json.dumps(settings))


def test_an_agent_whose_imported_code_has_changed_plays_again(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("entrant.py").write_text(
        "import entrants_taste\n"
        "class Agent:\n"
        "    def __init__(self, env, seed): pass\n"
        "    def act(self, observation, mask): return entrants_taste.choose(mask)\n"
    )

    def run(choice):
        Path("entrants_taste.py").write_text(f"def choose(mask): return {choice}\n")
        for name in ("entrant", "entrants_taste"):
            sys.modules.pop(name, None)
        return play(["random", "threat:1", "python:entrant:Agent"], out="out")[2].forfeits, capsys.readouterr().err

    assert run("-1") == (4, "")
    before = contents(Path("out"))
    assert run("-1") == (4, "6 of 6 games are reused from out.\n")
    forfeits, said = run("mask.argmax()")
    assert forfeits == 0
    assert "code in entrants_taste" in said
    assert "2 of 6 games are reused" in said
    assert contents(Path("out")) | contents(Path("out/earlier/1")) == before
    assert len(contents(Path("out/earlier/1"))) == 4


def test_other_weights_under_the_same_name_play_again(tmp_path, capsys):
    import safetensors.numpy

    from griddojo_agents.pretrained import pretrained_path

    weights, out = shutil.copy(pretrained_path("gomoku9"), tmp_path / "mine.safetensors"), tmp_path / "out"
    before = play([weights, "threat:1"], out=out)
    with safetensors.safe_open(weights, "np") as file:
        metadata = file.metadata()
    blank = {name: values * 0 for name, values in safetensors.numpy.load_file(weights).items()}
    safetensors.numpy.save_file(blank, weights, metadata)
    assert before != play([weights, "threat:1"], out=out) == play([weights, "threat:1"])
    assert "has changed: the weights." in capsys.readouterr().err


class Fixed:
    label = "random"

    def act(self, observation, action_mask):
        return -1


def test_a_released_folder_vouches_only_for_built_in_agents(tmp_path, capsys):
    stored = shutil.copytree(DATA / "tournament-2", tmp_path / "old")
    before = contents(stored)
    assert play([Fixed(), "threat:1"], out=stored)[0].forfeits == 2
    assert "does not record what random was" in capsys.readouterr().err
    assert contents(stored / "earlier" / "1") == before


def test_another_step_limit_is_another_game(tmp_path):
    draws = [
        tournament(["threat:1", "random"], env=make("Gomoku9", max_steps=limit), games=2, out=tmp_path)[0].draws
        for limit in (1, 100)
    ]
    assert draws == [2, 0]


def openings_in(folder):
    return [load_replay(path).actions[:4] for path in sorted(folder.glob("games/*"))][::2]


def test_neighbouring_seeds_share_no_opening(tmp_path):
    for seed in range(3):
        play(["random", "threat:1"], games=10, seed=seed, out=tmp_path / str(seed))
    assert len({opening for folder in tmp_path.iterdir() for opening in openings_in(folder)}) == 15


def test_a_released_folder_goes_on_with_its_own_seeds(tmp_path, capsys):
    run = functools.partial(play, ["random", "threat:1"])
    for name, seed, games in (("zero", 0, 8), ("shifted", 0, 2), ("replicate", 2, 2)):
        run(seed=seed, games=games, out=tmp_path / name)
    as_released(tmp_path / "shifted", seed=1)
    shutil.rmtree(tmp_path / "shifted" / "games")
    for games in (2, 6):
        run(seed=1, games=games, out=tmp_path / "shifted")
    assert openings_in(tmp_path / "shifted") == openings_in(tmp_path / "zero")[1:]
    as_released(tmp_path / "replicate", seed=2 * 10**9)
    run(seed=2, out=tmp_path / "replicate")
    assert "2 of 2 games are reused" in capsys.readouterr().err


def test_a_test_counts_only_the_games_up_to_its_verdict(tmp_path):
    run = functools.partial(play, ["threat:1", "random"], games=40)
    run(out=tmp_path)
    assert run(sprt=(0, 100), out=tmp_path) == run(sprt=(0, 100))
    assert len(contents(tmp_path)) == 40


def test_an_input_is_never_an_output(tmp_path):
    play(["random", "threat:1"], out=tmp_path / "out")
    (page := tmp_path / "openings.html").write_text("e5\n")
    kept = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for options in (
        {"openings": page, "report": tmp_path / "out" / ".." / page.name},
        {"openings": tmp_path / "out" / "games.sgf", "out": tmp_path / "out"},
        {"agents": ["random", f"python:mine:Agent,notes='{page}'"], "report": page},
    ):
        with pytest.raises(InputError, match="also an input"):
            play(**{"agents": ["random", "threat:1"], **options})
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == kept


def test_wrappers_are_refused_and_the_task_is_named_whole():
    env = gym.make("griddojo/Gomoku9-v0", size=8, rule="renju", color="white")
    with pytest.raises(InputError, match="ClipReward"):
        tournament(["random", "random"], env=gym.wrappers.ClipReward(env, 0, 1))
    assert tournament(["random", "random"], env=env, games=2)[0].task == "Gomoku9-v0 (size=8, rule=renju)"


def test_weights_that_are_saved_while_they_are_loaded_vouch_for_nothing(tmp_path, monkeypatch, capsys):
    module = sys.modules[tournament.__module__]
    run, load = shutil.copytree(DATA / "runs" / "ppo", tmp_path / "run"), module.agent_specs

    def loading(*arguments):
        specs = load(*arguments)
        shutil.copy(run / "checkpoints/latest.safetensors", run / "checkpoints/best.safetensors")
        return specs

    with monkeypatch.context() as patch:
        patch.setattr(module, "agent_specs", loading)
        play([run, "random"], size=6, out=tmp_path / "out")
    play([run, "random"], size=6, out=tmp_path / "out")
    assert "0 of 2 games are reused" in capsys.readouterr().err


def test_an_entrant_from_another_task_is_pointed_out():
    ours, other = play([DATA / "runs" / "ppo", "random"], size=6, rule="standard")
    assert ours.caution.endswith("was trained for another task: Gomoku9-v0, with rule=freestyle.")
    assert ours.caution in tournament_tables([ours, other])[0].note
    assert other.caution is None
    assert play([DATA / "runs" / "ppo", "random"], size=6)[0].caution is None


def test_a_key_in_a_mistyped_anchor_is_not_repeated():
    with pytest.raises(InputError, match="Unknown anchor") as error:
        play(["random", "threat:1"], anchor="llm:model,api_key=hunter2hunter2")
    assert "hunter2" not in str(error.value)
