"""Writes a trained network as an ONNX file."""

import contextlib
import io
import logging
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from griddojo import InputError
from griddojo.core.catalogue import env_type
from griddojo.core.errors import check_flag, check_names
from griddojo.core.game import Game
from griddojo.files.folders import atomic_path
from griddojo.files.paths import user_path
from griddojo_agents.agent.fingerprints import env_files, files_of
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.devices import kept_generators
from griddojo_agents.learning.networks import Network
from griddojo_agents.learning.observations import sample_inputs
from griddojo_agents.learning.onnx.libraries import library
from griddojo_agents.learning.onnx.model import DESCRIPTION_KEY, INPUTS, OUTPUTS, OnnxModel
from griddojo_agents.learning.playing.threads import one_thread
from griddojo_agents.learning.stored.description import Description
from griddojo_agents.learning.stored.recipes import PlaySettings, load_recipe
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.stored.weights import find_weights, load_weights, read_weights
from griddojo_agents.pretrained import PREFIX
from griddojo_agents.runtime.documents import output_path, refuse_overwriting
from griddojo_agents.runtime.trust import is_trusting

_OPSET = 18
_TOLERANCE = 1e-3  # for the check of each file, which is there to catch a wrong graph


def export(
    agent: str | os.PathLike[str],
    out: str | os.PathLike[str],
    env: Any = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    trust: bool = False,
) -> Path:
    """Write a network as one ONNX file, which is also an agent's name. It needs the `onnx` extra.

    The file's inputs are `observations`, float32 `(N, *shape)`, and `masks`, bool `(N, actions)`. Its outputs are
    `logits`, `(N, actions)` and already masked, and `values`, `(N,)` in the env's own rewards. `N` is free.

    Args:
        agent: A run folder, a weights file or `pretrained:NAME`. Its options `temperature=`, `beam=` and `sims=`
            become the file's defaults.
        out: The path of the `.onnx` file.
        env: An id, or an env from `gym.make`. A file is for one size of board, which by default is the one that the
            network was trained on.
        env_args: Arguments for that env, such as another size.
        trust: Allows a network that is the user's own code. The file that comes out needs no trust.

    Returns:
        The file's path.
    """
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"Give the agent by its name: a run folder, a weights file or pretrained:NAME, not {agent!r}.")
    path, (head, options, _) = output_path(out, ".onnx"), parse_name(agent)
    if path is None:
        raise InputError("Give the path of the .onnx file to write.")
    if not (head.startswith(PREFIX) or (head and os.path.exists(user_path(head)))):  # noqa: PTH110 - this never raises
        raise InputError(f"{head!r} is no network. Export a run folder, a weights file or pretrained:NAME.")
    check_names(f"{head} option", options, ["checkpoint", "trust", "label", *PlaySettings.model_fields])
    trust = check_flag("trust", options.get("trust", trust or is_trusting()))
    weights = find_weights(head, options.get("checkpoint"))
    refuse_overwriting([path], [weights, *files_of(agent), *env_files(env_args or {})])
    library("onnxscript")  # for torch's exporter
    task = _own_task(head, read_weights(weights)[0]) if env is None else Task.of(env)
    game = _game(task.changed(env_args or {}))
    with one_thread(), kept_generators():
        network, description = load_weights(weights, game, trust)
        if description.provenance.options is not None:  # or else the file's user is asked
            description.check_mask(game, weights)
        game = description.as_trained(game)
        model = _traced(_Graph(network, description, game).eval(), game, str(agent))
        changes = {"planes": (game.num_planes, *game.shape), "any_size": False, "env": task.id}
        changes["kinds"] = getattr(game, "kinds", None)
        description = description.model_copy(update={**changes, "play": _defaults(description.play, options)})
        model.metadata_props.add(key=DESCRIPTION_KEY, value=description.model_dump_json())
        _check(content := model.SerializeToString(), _Graph(network, description, game).eval(), game, str(agent))
    with atomic_path(path) as partial:
        partial.write_bytes(content)
    return path


class _Graph(nn.Module):
    """The network, with its values as `analyse` reports them."""

    def __init__(self, network: Network, description: Description, game: Game) -> None:
        super().__init__()
        self.network, self._scale, self._is_two_sided = network, description.reward_scale, game.two_sided

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.network.masked(observations, masks)
        values = values / self._scale
        return logits, values.clamp(-1, 1) if self._is_two_sided else values


def _own_task(head: str, description: Description) -> Task:
    """A run's recipe has the env with all its arguments. Weights alone have the options of its game."""
    if head.startswith(PREFIX) or not user_path(head).is_dir():
        return Task.of(description.env, description.provenance.options)
    recipe = load_recipe(Run.open(head).recipe_path, trust=True)  # this starts nothing
    return Task.of(recipe.env, {**recipe.env_args, **recipe.train_args})


def _game(task: Task) -> Game:
    """The rules alone, so that no opponent is made and no file of boards is read."""
    options = task.game_type.option_names()
    check_names("option", task.arguments, [*options, *env_type(task.spec).batch_type.option_names])
    return task.game_type(**{name: value for name, value in task.arguments.items() if name in options})


def _defaults(play: PlaySettings, options: dict[str, Any]) -> PlaySettings:
    given = {name: options[name] for name in PlaySettings.model_fields if name in options}
    off = {"beam": 0} if given else {}  # as in play, the other options turn a default beam off
    try:
        return PlaySettings.model_validate(play.model_dump() | off | given)
    except ValueError:
        raise InputError(f"These are no valid options for play: {given}.") from None


def _traced(graph: _Graph, game: Game, name: str) -> Any:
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
