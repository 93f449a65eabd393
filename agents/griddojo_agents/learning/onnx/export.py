"""`export`: checks what it is asked for, and writes a trained network as an ONNX file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from griddojo import InputError
from griddojo.core.catalogue import env_type
from griddojo.core.errors import check_names
from griddojo.core.game import Game
from griddojo.files.folders import atomic_path
from griddojo_agents.agent.fingerprints import env_files, files_of
from griddojo_agents.agent.names import parse_name
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.learning.onnx.model import library
from griddojo_agents.learning.playing.agents import chosen_play
from griddojo_agents.learning.stored.recipes import PlaySettings
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.stored.weights import Description, find_weights, portable_arguments, read_weights
from griddojo_agents.runtime.documents import output_path, refuse_overwriting
from griddojo_agents.runtime.trust import is_trusting, trusting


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
    path, name = output_path(out, ".onnx"), parse_name(agent)
    if path is None:
        raise InputError("Give the path of the .onnx file to write.")
    options = dict(name.options)
    weights = find_weights(name.head, options.pop("checkpoint", None))
    check_names(f"{name.head} option", options, ["checkpoint", "trust", "label", *PlaySettings.model_fields])
    refuse_overwriting([path], [weights, *files_of(agent), *env_files(env_args or {})])
    description = read_weights(weights)[0]
    task = _own_task(name.path, description) if env is None else Task.of(env)
    game = _game(task.changed(env_args or {}))
    with trusting(options.pop("trust", trust or is_trusting())):
        description.check_fits(game, weights)
        if description.provenance.options is not None:  # or else the file's user is asked
            description.check_mask(game, weights)
        changes = {
            "env": task.id,
            "env_args": portable_arguments((description.task() if env is None else task).changed(env_args or {})),
            "planes": (game.num_planes, *game.shape),
            "any_size": False,
            "kinds": game.options().get("kinds"),
            "play": chosen_play(description.play, description.as_trained(game), **options),
        }
        description.check_loadable(game, weights)
        library("onnxscript")  # for torch's exporter

        from griddojo_agents.learning.onnx.tracing import traced

        content = traced(weights, game, description.model_copy(update=changes), str(agent))
    with atomic_path(path) as partial:
        partial.write_bytes(content)
    return path


def _own_task(source: Path | None, description: Description) -> Task:
    """A run's recipe has the env with all its arguments. Weights alone have the options of its game."""
    if not (source and source.is_dir()):
        return Task.of(description.env, description.provenance.options)
    recipe = Run.open(source).recipe()
    return Task.of(recipe.env, {**recipe.env_args, **recipe.train_args})


def _game(task: Task) -> Game:
    """The rules alone, so that no opponent is made and no file of boards is read."""
    options = task.game_type.option_names()
    check_names("option", task.arguments, [*options, *env_type(task.spec).batch_type.option_names])
    return task.game_type(**{name: value for name, value in task.arguments.items() if name in options})
