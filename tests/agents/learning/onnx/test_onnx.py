"""Exported networks, and ONNX files as agents."""

import copy
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch

from griddojo import InputError
from griddojo_agents import evaluate, export, make_agent, train
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.networks.build import load_weights
from griddojo_agents.learning.onnx.model import library
from griddojo_agents.pretrained import cards, pretrained_path
from griddojo_app.cli import main
from helpers import make, pick, python

onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
helper, FLOAT, BOOL = onnx.helper, onnx.TensorProto.FLOAT, onnx.TensorProto.BOOL

CURVES = False
WEIGHTS = np.random.default_rng(0).normal(size=(81, 4)).astype(np.float32)


def linear(path, *, inputs=("observations", "masks"), shape=("N", 9, 3, 3), mask=(BOOL, 4), values="values", edit=None):
    """A model of the 8-puzzle, made without torch."""
    nodes = [
        helper.make_node("Flatten", inputs[:1], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["logits"]),
        helper.make_node("ReduceMax", ["logits"], [values], axes=[1], keepdims=0),
    ]
    given = zip(inputs, (FLOAT, mask[0]), (shape, (shape[0], mask[1])), strict=False)
    outputs = [helper.make_tensor_value_info(name, FLOAT, None) for name in ("logits", values)]
    weights = onnx.numpy_helper.from_array(WEIGHTS, "weights")
    graph = helper.make_graph(
        nodes, "linear", [helper.make_tensor_value_info(*each) for each in given], outputs, [weights]
    )
    if edit:
        edit(graph)
    path.write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9).SerializeToString()
    )
    return path


@pytest.mark.parametrize("observation", ["planes", "board", "pixels"])
def test_a_file_from_elsewhere_is_an_agent(observation, tmp_path):
    path, env = linear(tmp_path / "a.ONNX"), make("Puzzle8", observation=observation)
    seen, info = env.reset(seed=0)
    logits = make("Puzzle8").reset(seed=0)[0].ravel() @ WEIGHTS
    agent = make_agent(path, env)
    for each in (agent, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        assert each.act(seen, info["action_mask"]) == np.where(info["action_mask"], logits, -np.inf).argmax()
    assert agent.analyse(seen, info["action_mask"]).value == pytest.approx(logits.max(), abs=1e-5)
    agents, arguments = [f"{path},beam=64", f"{path},sims=4,temperature=1"], {"scramble": 3, "max_steps": 5}
    beam, tree = evaluate("Puzzle8-v0", agents, episodes=2, env_args=arguments | {"observation": observation})
    assert (beam.mean_length, tree.illegal_actions) == (3, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"inputs": ("x", "masks")}, r"a.onnx has the inputs \['x', 'masks'\]"),
        ({"inputs": ("observations",)}, "may drop an input"),
        ({"values": "value"}, r"a.onnx has the outputs \['logits', 'value'\]"),
        ({"shape": (1, 9, 3, 3)}, "fixed batch size of 1"),
        ({"shape": ("N", 81)}, r"a.onnx takes observations of shape \(81,\).*\(9, 3, 3\)"),
        ({"mask": (FLOAT, 4)}, "'masks' is a tensor.float.. It must be bool"),
        ({"mask": (BOOL, 5)}, r"takes masks of shape \(5,\)"),
    ],
)
def test_another_signature_is_refused_by_name(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        make_agent(linear(tmp_path / "a.onnx", **changes), make("Puzzle8"))


def test_another_board_and_a_damaged_file_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match=r"a.onnx takes observations of shape \(9, 3, 3\).*\(16, 4, 4\)"):
        make_agent(path := linear(tmp_path / "a.onnx"), make("Puzzle15"))
    for content in (path.read_bytes()[:-20], b"", b"hello"):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"a\.onnx"):
            make_agent(path, make("Puzzle8"))


@pytest.mark.parametrize("as_constant", [False, True])
def test_no_file_that_a_model_names_is_read(as_constant, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("weights.bin").write_bytes(WEIGHTS.tobytes())

    def move_out(graph):
        onnx.external_data_helper.set_external_data(tensor := graph.initializer[0], "weights.bin")
        tensor.ClearField("raw_data")
        if as_constant:
            graph.node.insert(0, helper.make_node("Constant", [], ["weights"], value=graph.initializer.pop()))

    with pytest.raises(InputError, match="in another file"):
        make_agent(linear(tmp_path / "a.onnx", edit=move_out), make("Puzzle8"))


def test_telemetry_is_off_and_a_missing_library_is_named(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    with pytest.raises(InputError, match=r"pip install '.\[onnx\]'"):
        library("onnx_that_is_missing")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.parametrize(
    ("agent", "out", "env", "message"),
    [
        ("astar", "a.onnx", None, "is no network"),
        ("pretrained:puzzle15", "a.txt", None, "file type"),
        ("pretrained:puzzle15", "a.onnx", "Puzzle8-v0", "does not fit"),
        ("pretrained:puzzle15,baem=2", "a.onnx", None, "Did you mean 'beam'"),
    ],
)
def test_what_cannot_be_exported_says_why(agent, out, env, message, tmp_path):
    with pytest.raises(InputError, match=message):
        export(agent, tmp_path / out, env)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", cards())
def test_onnx_runtime_agrees_with_torch_on_every_shipped_network(name, tmp_path):
    path, env_id = export(f"pretrained:{name}", tmp_path / "a.onnx"), cards()[name]["trained_on"]
    assert list(tmp_path.iterdir()) == [path]
    assert os.fsencode(Path(torch.__file__).parent) not in path.read_bytes()
    envs, rng = Task.of(env_id).make_batch(64, "NextStep"), np.random.default_rng(0)
    session, (network, description) = onnxruntime.InferenceSession(path), load_weights(pretrained_path(name), envs.game)
    observations, worst = envs.reset(seed=0)[0], 0
    for _ in range(12):
        masks = envs.action_masks()
        for rows in (slice(1), slice(64)):
            with torch.no_grad():
                logits, values = network(observations[rows], masks[rows])
            values = (values / description.reward_scale).clamp(*(-1, 1) if envs.game.two_sided else (-1e9, 1e9))
            given = {"observations": observations[rows].astype(np.float32), "masks": masks[rows]}
            for ours, theirs in zip(session.run(["logits", "values"], given), (logits, values), strict=True):
                assert ours.shape == theirs.shape
                worst = max(worst, np.abs(ours - theirs.numpy()).max())
        observations = envs.step(pick(rng, masks))[0]
    print(f"{name}: the largest difference is {worst:.1e}")
    assert worst < 1e-4
    # Two stones often make a symmetric position, where rounding alone picks one of two equal moves.
    options, arguments = ("sims=8", {"opening": 6}) if envs.game.two_sided else ("beam=4", {})
    agents = [f"{path},{options}", f"pretrained:{name},{options}"]
    exported, shipped = evaluate(env_id, agents, episodes=2, env_args=arguments)
    assert exported.mean_length == shipped.mean_length


@pytest.mark.slow
def test_the_command_exports_a_users_network_for_play_without_torch_or_trust(module, tiny):
    module(
        "from torch import nn\n"
        "class Net(nn.Sequential):\n"
        "    def __init__(self, seen, actions):\n"
        "        super().__init__(nn.Flatten(), nn.LazyLinear(5), nn.BatchNorm1d(5), nn.Dropout())\n"
        "    def forward(self, seen, masks):\n"
        "        return (out := super().forward(seen))[:, :4], out[:, 4]\n"
    )
    train("puzzle8-ppo", "run", overrides=tiny | {"network.kind": "python:mine:Net", "env_args.rows": 2})
    for trust, status in (([], 2), (["--trust"], 0)):
        with pytest.raises(SystemExit) as ending:
            main(["export", "run,beam=64", "--out", "a.onnx", *trust])
        assert ending.value.code == status
    with pytest.raises(InputError, match=r"a\.onnx was trained on.*does not fit"):
        make_agent("a.onnx", make("Puzzle8"))
    code = """
import sys
sys.modules["torch"] = None
from griddojo_agents import evaluate
print(evaluate("Puzzle8-v0", "a.onnx", episodes=4, env_args={"rows": 2})[0].success_rate)
"""
    assert python(code).stdout.strip() == "1.0"


@pytest.mark.slow
def test_networks_for_pixels_for_another_board_and_of_slides_export_too(tiny, tmp_path):
    run = train("puzzle8-pixels", tmp_path / "run", overrides=tiny, time_limit=0)
    for name, env in (
        (run, make("Puzzle8", observation="pixels", image="sunset")),
        ("pretrained:lianliankan-small", make("Lianliankan")),
        (train("puzzle8-ppo", tmp_path / "slides", overrides=tiny | {"network.kind": "slides"}), make("Puzzle8")),
    ):
        path, (observation, info) = export(name, tmp_path / "a.onnx", env), env.reset(seed=0)
        exported, original = (make_agent(each, env).analyse(observation, info["action_mask"]) for each in (path, name))
        assert exported.probabilities == pytest.approx(original.probabilities, abs=1e-4)
        assert exported.value == pytest.approx(original.value, abs=1e-3)
