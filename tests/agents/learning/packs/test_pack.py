import json
import os
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import ExifTags, Image

from griddojo import InputError
from griddojo_agents import dataset, evaluate, pack, report, train
from griddojo_agents.learning.packs.pack import Results
from griddojo_agents.learning.stored.weights import find_weights, read_weights
from helpers import DATA

CURVES = False
SHORT = {"steps": 128, "threads": 1, "network": {"kind": "mlp", "layers": [16]}}
SHORT |= {"validation": {"times": 2, "episodes": 4, "beam": 0, "sims": 0}, "play": {"beam": 0, "sims": 0}}
PPO = SHORT | {"ppo": {"envs": 4, "rollout": 8, "batch": 32}, "imitation.steps": 0}
PUZZLE = PPO | {"env_args": {"scramble": 3, "max_steps": 6}}
SMALL_GOMOKU = {"env_args.size": 5, "env_args.n_in_row": 4}
FILES = {"README.md", "curve.png", "recipe.toml", "replay.mp4", "results.json", "weights.safetensors"}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The author's folder, whose name no pack may hold."""
    (folder := tmp_path / "Secret Project").mkdir()
    monkeypatch.chdir(folder)
    return folder


def published(run, project, **options):
    """The pack as somebody else has it: in another place, and with the author's folder gone."""
    folder = pack(run, "packed", episodes=2, **options)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in files for word in (b"Secret", b"private") if word in path.read_bytes()]
    assert not [path for path in files if "private" in str(path) or os.fsencode(project.parent) in path.read_bytes()]
    os.chdir(project.parent)
    moved = Path(shutil.move(project / folder, "theirs"))
    shutil.rmtree(project)
    return moved


def assert_reproduces(folder):
    again = train(folder / "recipe.toml", "again")
    assert "`again/checkpoints/best.safetensors` then has these weights" in (folder / "README.md").read_text("utf-8")
    (old, ours), (new, theirs) = (read_weights(find_weights(each)) for each in (folder, again))
    assert (old.steps, old.provenance, ours.keys()) == (new.steps, new.provenance, theirs.keys())
    assert all(np.array_equal(ours[name], theirs[name]) for name in ours)


def test_a_pack_is_an_agent_whose_card_has_what_evaluate_measures(project):
    run = train("Puzzle8-v0", "runs/private", overrides=PUZZLE)
    folder = published(f"{run},temperature=0", project)
    assert {path.name for path in folder.iterdir()} == FILES
    assert read_weights(find_weights(folder))[0].play.temperature == 0
    stored = Results.parse((folder / "results.json").read_text("utf-8")).agents
    for row, result in zip(stored, evaluate([folder, "random"], episodes=2, seed=0), strict=True):
        assert (row["mean_return"], row["task"]) == (result.mean_return, result.task)
        assert f"| {result.mean_return:z.2f} (" in (folder / "README.md").read_text("utf-8")
    with av.open(str(folder / "replay.mp4")) as video:
        assert video.streams.video[0].codec.name == "h264"
    assert_reproduces(folder)


def test_the_networks_and_boards_of_a_recipe_come_along(project):
    rival = train("Gomoku9-v0", "runs/private", overrides=PPO | SMALL_GOMOKU | {"env_args.opponent": "random"})
    Path("private.txt").write_text(f"# from {project}\nc3b2\na1\n")
    names = {"start_from": f"{rival},checkpoint=latest", "env_args.opponent": str(project / rival)}
    names |= {"validation.opponents": [str(rival), "random"], "train_args.boards": "private.txt"}
    folder = published(train("Gomoku9-v0", "runs/b", overrides=PPO | SMALL_GOMOKU | names), project)
    inputs = {path.name for path in (folder / "inputs").iterdir()}
    assert inputs == {"start_from.safetensors", "opponent.safetensors", "boards.txt"}
    assert_reproduces(folder)


def test_a_dataset_comes_along(project):
    pytest.importorskip("minari")
    arguments = {"scramble": 3, "max_steps": 6}
    data = dataset("Puzzle8-v0", "astar,label=private", name="private-v0", episodes=4, env_args=arguments)
    imitation = {"algorithm": "imitation", "imitation": {"dataset": str(data), "episodes": 2, "batch": 32}}
    run = train("Puzzle8-v0", "runs/a", overrides=SHORT | imitation | {"env_args": arguments, "steps": 32})
    folder = published(run, project)
    shutil.rmtree(data)
    assert_reproduces(folder)


def write_pictures(exif=b""):
    Path("private").mkdir()
    Path("private/private.txt").write_text("private")
    for seed in range(2):
        noise = np.random.default_rng(seed).integers(0, 256, (24, 24, 3), np.uint8)
        Image.fromarray(noise).save(f"private/private-{seed}.jpg", exif=exif)
    return PUZZLE | {"env_args.observation": "pixels", "env_args.pixel_size": 24, "env_args.image": "private"}


def test_pictures_come_along(project):
    folder = published(train("Puzzle8-v0", "runs/a", overrides=write_pictures()), project)
    assert "--env-arg image=inputs/image" in (folder / "README.md").read_text("utf-8")
    assert_reproduces(folder)


def test_pictures_that_say_where_they_were_taken_stay_out(project):
    (exif := Image.Exif())[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    run = train("Puzzle8-v0", "runs/a", overrides=write_pictures(exif))
    with pytest.warns(UserWarning, match="does not hold: inputs/image"):
        assert {path.name for path in published(run, project).iterdir()} == FILES


def test_a_path_in_the_options_of_ones_own_network_stays_out(project, module):
    module(
        "import torch\n"
        "class Net(torch.nn.Module):\n"
        "    def __init__(self, observation_space, action_space, log):\n"
        "        super().__init__()\n"
        "        self.layer = torch.nn.Linear(81, 5)\n"
        "    def forward(self, observations, masks):\n"
        "        out = self.layer(observations.flatten(1))\n"
        "        return out[:, :4], out[:, 4]\n"
    )
    network = {"kind": "python:mine:Net", "options": {"log": str(project / "log.txt")}}
    run = train("Puzzle8-v0", project / "run", overrides=PUZZLE | {"network": network})
    with pytest.raises(InputError, match="--trust"):
        pack(run, "packed")
    with pytest.warns(UserWarning, match="the Python module mine"):
        folder = pack(run, "packed", episodes=2, trust=True)
    assert read_weights(find_weights(folder))[0].network.options == {"log": "log.txt"}
    assert not [path for path in folder.iterdir() if b"Secret" in path.read_bytes()]


def test_a_recipe_cannot_have_just_any_file_copied(project):
    run = train("Puzzle8-v0", "runs/a", overrides=PUZZLE)
    Path("notes.txt").write_text("private")
    names = "".join(f"{key} = {json.dumps(str(project / 'notes.txt'))}\n" for key in ("boards", "image"))
    (recipe := run / "recipe.toml").write_text(recipe.read_text().replace("[train_args]\n", f"[train_args]\n{names}"))
    with pytest.warns(UserWarning, match=r"inputs/boards\.txt, inputs/image"):
        assert {path.name for path in published(run, project).iterdir()} == FILES


def test_the_card_promises_the_same_weights_only_where_the_recipe_gives_them(project):
    run = train("Puzzle8-v0", "runs/a", overrides=PUZZLE)
    train(resume=run, overrides={"steps": 256})
    shutil.copy(find_weights(run), "bare.safetensors")
    for agent, caution in ((run, "was changed during the run"), ("bare.safetensors", "there is no recipe")):
        with pytest.warns(UserWarning, match=caution):
            card = (pack(agent, caution, episodes=1) / "README.md").read_text("utf-8")
        assert caution in card
        assert "has these weights" not in card


def test_a_label_stays_text_on_the_card_and_may_not_name_this_machine(project):
    yaml = pytest.importorskip("yaml")
    label = "<b>*x*</b> | [a](b): {{ 1 }} 随机"
    folder = pack(f"pretrained:gomoku9,sims=0,label='{label}'", "packed", episodes=2)
    _, header, body = (folder / "README.md").read_text("utf-8").split("---\n", 2)
    assert yaml.safe_load(header)["model-index"][0]["name"] == label
    page = MarkdownIt().enable("table").render(body)
    assert page.count(label.replace("<", "&lt;").replace(">", "&gt;")) == 2
    with pytest.raises(InputError, match="would name a folder of this machine"):
        pack(f"pretrained:gomoku9,sims=0,label=from {project / 'a'}", "other", episodes=2)
    assert not Path("other").exists()


def test_refusals_write_nothing(project):
    Path("mine.txt").write_text("mine")
    with pytest.raises(InputError, match="overwrites nothing"):
        pack("pretrained:gomoku9", ".")
    with pytest.raises(InputError, match="is no network"):
        pack("threat:1", "packed")
    with pytest.raises(InputError, match="is a pack, and no run"):
        report(DATA / "pack", "a.html")
    assert [path.name for path in project.iterdir()] == ["mine.txt"]


def test_the_stored_sample_plays_and_trains(project):
    stored, _ = Results.parse((DATA / "pack" / "results.json").read_text("utf-8")).agents
    assert evaluate(DATA / "pack", episodes=stored["episodes"])[0].mean_return == stored["mean_return"]
    again = train(DATA / "pack" / "recipe.toml", "again")
    assert read_weights(find_weights(again))[0].provenance == read_weights(find_weights(DATA / "pack"))[0].provenance
