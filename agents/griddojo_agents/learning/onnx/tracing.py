"""Turns a network into an ONNX model, and checks that the two agree."""

import contextlib
import io
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.learning.devices import kept_generators, one_thread
from griddojo_agents.learning.networks.build import load_weights
from griddojo_agents.learning.networks.network import Network
from griddojo_agents.learning.onnx.model import DESCRIPTION_KEY, INPUTS, OUTPUTS, OnnxModel
from griddojo_agents.learning.policy import sample_inputs
from griddojo_agents.learning.stored.weights import Description

_OPSET = 18
_TOLERANCE = 1e-3  # for the check of each file, which is there to catch a wrong graph


def traced(weights: Path, game: Game, description: Description, name: str) -> bytes:
    """The content of the ONNX file for this game, with this description in it. `name` is for error messages."""
    with one_thread(), kept_generators():
        network, seen = load_weights(weights, game)[0], description.as_trained(game)
        model = _model(graph := _Graph(network, description, seen).eval(), seen, name)
        model.metadata_props.add(key=DESCRIPTION_KEY, value=description.model_dump_json())
        _check(content := model.SerializeToString(), graph, seen, name)
    return content


class _Graph(nn.Module):
    """The network, with its values as `analyse` reports them."""

    def __init__(self, network: Network, description: Description, game: Game) -> None:
        super().__init__()
        self.network, self._scale, self._is_two_sided = network, description.reward_scale, game.two_sided

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network.masked(observations, masks)
        values = values / self._scale
        return logits, values.clamp(-1, 1) if self._is_two_sided else values


def _model(graph: _Graph, game: Game, name: str) -> Any:
    observations, masks = sample_inputs(game, 3)
    graph.network.predict(observations, masks)  # a network may build tables when it first plays
    example, batch = (torch.tensor(observations, dtype=torch.float32), torch.tensor(masks)), {0: "N"}
    try:
        with torch.no_grad(), _silenced():
            program = torch.onnx.export(
                graph,
                example,
                dynamo=True,
                input_names=INPUTS,
                output_names=OUTPUTS,
                dynamic_shapes=(batch, batch),
                opset_version=_OPSET,
                verbose=False,
            )
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InputError(f"torch cannot export {name}: {cause}") from error
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:  # these hold stack traces, with the paths of this machine
        del node.metadata_props[:]
    return model


def _check(content: bytes, graph: _Graph, game: Game, name: str) -> None:
    model = OnnxModel(content, f"the export of {name}")
    for count in (1, 8):
        observations, masks = sample_inputs(game, count)
        with torch.inference_mode():
            expected = graph(torch.tensor(observations).float(), torch.tensor(masks))
        for ours, theirs in zip(model(observations.astype(np.float32), masks), expected, strict=True):
            if ours.shape != theirs.shape or not np.allclose(ours, theirs.numpy(), _TOLERANCE, _TOLERANCE):
                raise InputError(
                    f"ONNX Runtime does not agree with torch on {name}, so nothing was written. "
                    "The network may draw random numbers in evaluation mode, or branch on its batch's size."
                )


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """The exporter warns about its own insides, and prints whole graphs when it fails."""
    disabled = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)
