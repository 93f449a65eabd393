"""`evaluate` with no env, `checkpoint=all`, `load_network`, and what a weights file says of itself."""

import json
import shutil
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import Image

from griddojo import InputError
from griddojo_agents import evaluate, export, load_network, make_agent, tournament, train
from griddojo_agents.learning.stored.weights import find_weights, read_weights
from griddojo_agents.learning.trained_task import trained_task
from helpers import DATA, make

CURVES = False

SMALL_GOMOKU = {"env_args.size": 6, "network.kind": "mlp", "validation.opponents": ["random"], "pool.share": 0}


@pytest.fixture
def trained(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(recipe, overrides, out="runs/a", **options):
        return train(recipe, out, overrides=tiny | {"steps": 64, "curriculum.stages": []} | overrides, **options)

    return run


def test_a_run_and_its_weights_are_tested_on_its_task_and_on_other_levels(trained):
    run = trained("puzzle8-ppo", {"env_args": {"rows": 2, "num_levels": 5, "max_steps": 9}}, seeds=2)
    weights = shutil.copy(find_weights(run / "seed-1"), "bare.safetensors")
    task = "Puzzle8-v0 (rows=2, num_levels=5, max_steps=9, start_level=5)"
    for agents in (run, str(run / "seed-0"), ["random", weights]):
        assert evaluate(agents, episodes=2)[0].task == task
    assert [row.agent for row in evaluate(weights, "random", episodes=2)] == [weights, "random"]
    assert "max_steps=3, start_level=5" in evaluate(agents=run, env_args={"max_steps": 3}, episodes=2)[0].task
    with pytest.warns(UserWarning, match="trained on 5 of these levels"):
        evaluate(run, env_args={"start_level": 0}, episodes=2)


def test_self_play_gives_way_to_an_opponent(trained):
    run = trained("gomoku9-alphazero", SMALL_GOMOKU | {"steps": 8})
    for agent in (run, find_weights(run)):
        arguments = trained_task([agent], {}).arguments
        assert (arguments["size"], arguments["opponent"]) == (6, "threat:1")
    assert evaluate(f"{run},sims=0", env_args={"opponent": "random"}, episodes=2)[0].task.endswith("against random")


def test_shipped_and_released_networks_say_their_task_too():
    assert trained_task(["pretrained:gomoku9"], {}).varied().title() == "Gomoku9-v0 (opening=2) against threat:1"
    run = DATA / "runs" / "alphazero"
    assert trained_task([find_weights(run)], {}).game().shape == read_weights(find_weights(run))[0].planes[1:]


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ("random", "Name an environment first"),
        ("Puzzle8-v0", "Name at least one agent"),
        ("Puzle8-v0", "Puzzle8-v0.* A run folder"),
        (Path("runs/none"), "There is no run folder"),
    ],
)
def test_without_a_task_the_refusal_says_what_is_missing(given, told):
    with pytest.raises(InputError, match=told):
        evaluate(given)


def test_a_runs_opponent_needs_trust_if_it_is_a_program(trained):
    run = trained("gomoku9-ppo", SMALL_GOMOKU | {"env_args.opponent": "random"})
    recipe = run / "recipe.toml"
    recipe.write_text(recipe.read_text().replace('opponent = "random"', 'opponent = "python:mine:Agent"'))
    with pytest.raises(InputError, match="add --trust"):
        evaluate(run)
    assert trained_task([run], {"opponent": "random"}).arguments["opponent"] == "random"


def test_weights_and_exports_say_their_task_seed_and_versions_and_no_path(trained, tmp_path):
    rival = trained("gomoku9-ppo", SMALL_GOMOKU, "runs/rival")
    Path("boards.txt").write_text("a1b2\nc3d4\n")
    files = {"env_args.opponent": [[str(rival), 1], ["random", 1]], "env_args.boards": "boards.txt"}
    run = trained("gomoku9-ppo", SMALL_GOMOKU | files | {"seed": 7, "start_from": str(rival)})
    description = read_weights(weights := find_weights(run))[0]
    assert (description.env_args["size"], description.seed) == (6, 7)
    assert description.versions["torch"] == metadata.version("torch")
    assert not description.env_args.keys() & {"opponent", "boards"}
    assert "boards" not in evaluate(run, episodes=2)[0].task  # it has seen both
    assert tmp_path.name.encode() not in weights.read_bytes()

    onnx = pytest.importorskip("onnx")
    stored = json.loads(onnx.load(exported := export(run, "a.onnx")).metadata_props[-1].value)
    assert (stored["env_args"]["size"], stored["seed"], stored["versions"]) == (6, 7, description.versions)
    assert trained_task([exported], {}).game().shape == (6, 6)
    for folder in (tmp_path, Path(torch.__file__).parent, Path(__file__).parents[3]):
        assert str(folder).encode() not in exported.read_bytes()


def test_weights_that_learned_from_picture_files_ask_for_them(trained):
    Image.new("RGB", (32, 32), "teal").save("cat.png")
    weights = find_weights(run := trained("puzzle8-pixels", {"env_args.image": "cat.png", "imitation.steps": 0}))
    assert "cat.png" in trained_task([run], {}).arguments["image"]
    assert b"cat.png" not in weights.read_bytes()
    with pytest.raises(InputError, match="Give the env pictures too"):
        evaluate(weights, episodes=1)
    assert evaluate(weights, env_args={"image": "cat.png", "max_steps": 2}, episodes=1)[0].episodes == 1
    assert isinstance(load_network(weights), torch.nn.Module)


def test_all_stands_for_each_kept_checkpoint_in_the_order_of_their_steps(trained):
    run, steps = trained("gomoku9-ppo", SMALL_GOMOKU | {"steps": 192, "keep_every": 64}, "runs/a, b"), (64, 128, 192)
    rows = evaluate([f"{run},checkpoint=all,temperature=0", "random"], episodes=6)
    assert [row.agent for row in rows] == [*(f"a, b@{step}" for step in steps), "random"]
    alone = evaluate([f"{run},checkpoint={step},temperature=0" for step in steps], episodes=6)
    assert [row.mean_length for row in rows[:3]] == [row.mean_length for row in alone]
    table = tournament([f"{run},label=net,checkpoint=all"], size=6, games=2, anchor="net@128")
    assert ([row.agent for row in table], table[1].elo) == ([f"net@{step}" for step in steps], 0)
    twice = evaluate([f"{run},checkpoint=all", f"{run},checkpoint=all,sims=2"], episodes=2)
    assert [row.agent for row in twice[::3]] == [f"{run}@64", f"{run},sims=2@64"]
    for elsewhere in (lambda name: make_agent(name, make("Gomoku9", size=6)), load_network):
        with pytest.raises(InputError, match="only `evaluate` and `tournament`"):
            elsewhere(f"{run},checkpoint=all")


def test_all_takes_the_steps_that_every_seed_has_kept_and_refuses_none(trained):
    run = trained("puzzle8-ppo", {"steps": 128, "keep_every": 64, "env_args.max_steps": 4}, seeds=2)
    (run / "seed-1" / "checkpoints" / "128.safetensors").unlink()
    assert [(row.agent, row.runs) for row in evaluate(f"{run},checkpoint=all", episodes=2)] == [("a@64", 2)]
    (run / "seed-1" / "checkpoints" / "64.safetensors").unlink()
    with pytest.raises(InputError, match=r"has kept no checkpoint\. .*keep_every"):
        evaluate(f"{run}/seed-1,checkpoint=all")
    with pytest.raises(InputError, match="is one file"):
        evaluate("pretrained:puzzle15,checkpoint=all")


@pytest.mark.parametrize(("name", "env"), [("gomoku9", "Gomoku9"), ("lianliankan-small", "LianliankanSmall")])
def test_load_network_gives_the_module_that_the_agent_plays_with(name, env):
    network, env = load_network(name := f"pretrained:{name}"), make(env)
    assert not network.training
    assert network.state_dict().keys() == {
        key.removeprefix("tensors/") for key in safetensors.numpy.load_file(find_weights(name))
    }
    observation, info = env.reset(seed=0)
    masks = torch.tensor(info["action_mask"]).bool()[None]
    logits, _ = network(torch.tensor(observation).float()[None], masks)
    expected = make_agent(f"{name},sims=0", env).analyse(observation, info["action_mask"]).probabilities
    assert np.allclose(logits.masked_fill(~masks, -torch.inf).softmax(1)[0].detach(), expected, atol=1e-4)


def test_load_network_runs_a_users_code_only_with_trust(module, trained):
    module(
        "import torch\n"
        "class Net(torch.nn.Linear):\n"
        "    def __init__(self, seen, actions): super().__init__(81, 5)\n"
        "    def forward(self, seen, masks): return (out := super().forward(seen.flatten(1)))[:, 1:], out[:, 0]\n"
    )
    run = trained("puzzle8-ppo", {"network": {"kind": "python:mine:Net"}})
    with pytest.raises(InputError, match="add --trust"):
        load_network(run)
    assert type(load_network(run, trust=True)).__name__ == "Net"
    with pytest.raises(InputError, match="is no network"):
        load_network("random")
