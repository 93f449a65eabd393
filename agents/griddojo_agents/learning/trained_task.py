"""The task that an agent was trained for, as `evaluate` and `report` test it when they are given no other."""

import os
from collections.abc import Mapping
from typing import Any

from griddojo import InputError
from griddojo_agents.agent.kinds import FILE
from griddojo_agents.agent.names import AgentName, check_trusted, parse_name
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import all_members
from griddojo_agents.evaluation.overlap import on_unseen_starts
from griddojo_agents.learning.onnx.agent import read_description
from griddojo_agents.learning.playing.loading import trusting_name
from griddojo_agents.learning.policy import hides_stock
from griddojo_agents.learning.stored.runs import Run
from griddojo_agents.learning.stored.weights import Description, find_weights, read_weights


def trained_task(agents: list[Any], env_args: Mapping[str, Any]) -> Task:
    """That of the first agent which says one, changed by `env_args`, on starts that none of the agents has seen."""
    named = [parse_name(agent) for agent in all_members(agents) if isinstance(agent, str | os.PathLike)]
    networks = [(name, description) for name in named if (description := description_of(name))]
    if not networks:
        if missing := [name.label for name in named if name.kind is FILE and name.path is None]:
            raise InputError(f"There is no run folder or weights file {missing[0]}.")
        raise InputError(
            "None of these agents says what it was trained for, as a run does. "
            "Name an environment first, such as Puzzle8-v0."
        )
    name, description = networks[0]
    if name.path and name.path.is_dir():  # whose recipe also has the files that the task names
        recipe = Run(name.path).recipe()
        task = Task.of(recipe.env, recipe.env_args)
    else:
        task = description.task()
        if description.observation == "pixels":  # this asks for the pictures, if those in training were files
            description.check_fits(task.changed(env_args).game().observing("planes"), name.path)
    with trusting_name(name):
        check_trusted({key: value for key, value in task.arguments.items() if key not in env_args}, name.path)
    task = as_tested(task, env_args)
    if env_args.keys() & {"boards", "start_level"}:  # the user has chosen the starts
        return task
    return on_unseen_starts(task, Provenance().including(*(each.provenance for _, each in networks)))


def as_tested(task: Task, changes: Mapping[str, Any]) -> Task:
    """A run's task with an opponent, and with all that the network saw in training, unless `changes` say otherwise."""
    if task.arguments.get("opponent", "") is None:  # self-play says nothing of strength
        task = task.changed({"opponent": Task.of(task.id).arguments["opponent"]})
    if "observation" not in changes and hides_stock(task.changed(changes).game()):
        task = task.changed({"observation": "planes"})
    return task.changed(changes)


def description_of(name: AgentName) -> Description | None:
    """That of a network which has one."""
    if (path := name.path) is None or (path.suffix.lower() == ".zip" and path.is_file()):
        return None
    if path.suffix.lower() == ".onnx" and path.is_file():
        return read_description(path)
    return read_weights(find_weights(name.head, name.options.get("checkpoint")))[0]
