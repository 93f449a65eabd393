"""What each row of an evaluation stands for: one agent, or the runs in a folder of seeds."""

import os
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from griddojo import InputError
from griddojo.core.errors import check_int
from griddojo_agents.agent.names import AgentName, format_value, label_of, name_to_compare, parse_name, public_name
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.specs import MAX_AGENTS, AgentSpec
from griddojo_agents.runtime.folders import ALL_CHECKPOINTS, checkpoint_names, seed_folders

MAX_RUNS = 1000


class Entry(NamedTuple):
    label: str
    name: str  # as it was given but for any secret, or the label of an agent object
    specs: list[AgentSpec]
    runs: list[str]  # the name of each spec's folder, or none for a single agent


def each_checkpoint(listed: list[Any]) -> list[Any]:
    """The agents, with each `RUN,checkpoint=all` replaced by the run's kept checkpoints, in the order of their steps.

    They are labelled as in `a@20000`. Where two folders have the same name, or one is given twice, the labels have the
    path and the options too.
    """
    names = {number: parse_name(agent) for number, agent in enumerate(listed) if isinstance(agent, str)}
    runs = {number: (name, name.path) for number, name in names.items() if name.path and _means_all(name, name.path)}
    folders, found = Counter(path.resolve().name for _, path in runs.values()), []
    for number, agent in enumerate(listed):
        if number not in runs:
            found.append(agent)
            continue
        name, path = runs[number]
        options = "".join(f",{k}={format_value(value)}" for k, value in name.options.items() if k != "checkpoint")
        if name.label != public_name(agent):
            label = name.label
        else:
            label = path.resolve().name if folders[path.resolve().name] == 1 else name.head + options
        label = label.replace('"', "'")
        found += [f'{name.head}{options},checkpoint={steps},label="{label}@{steps}"' for steps in _kept_steps(path)]
    return found


def _means_all(name: AgentName, path: Path) -> bool:
    return name.options.get("checkpoint") == ALL_CHECKPOINTS and path.is_dir()


def _kept_steps(folder: Path) -> list[str]:
    """In a folder of seeds, those that every run has kept."""
    first, *others = map(checkpoint_names, seed_folders(folder) or [folder])
    if not (steps := [name for name in first if name.isdecimal() and all(name in names for names in others)]):
        raise InputError(
            f"{folder} has kept no checkpoint{' at the same step in each run' * bool(others)}. "
            "Give a run that was trained with --set keep_every=STEPS."
        )
    return steps


def all_members(listed: list[Any]) -> list[Any]:
    """The agent of each spec that `entries_of` would make."""
    check_int("The number of agents", len(listed) or 1, 1, MAX_AGENTS)
    return [member for agent in listed for member in members_of(agent)]


def stored_name(agent: Any) -> str:
    """What an evaluation's folder knows an entry by."""
    name = public_name(os.fspath(agent)) if isinstance(agent, str | os.PathLike) else label_of(agent)
    return name_to_compare(" ".join([name, *_runs_of(agent)]))


def entries_of(listed: list[Any], task: TaskSpec) -> list[Entry]:
    runs = [_runs_of(agent) for agent in listed]
    specs, entries = iter(task.agent_specs(all_members(listed), 0, MAX_RUNS)), []
    for agent, found in zip(listed, runs, strict=True):
        if found:
            label = parse_name(agent).label
            own = [next(specs)._replace(label=f"{label} {run}") for run in found]
            entries.append(Entry(label, public_name(os.fspath(agent)), own, list(found)))
        else:
            spec = next(specs)
            entries.append(Entry(spec.label, public_name(spec.name) if spec.name else spec.label, [spec], []))
    return entries


def members_of(agent: Any) -> list[Any]:
    """The agent of each spec in its entry."""
    return [*_runs_of(agent).values()] or [agent]


def _runs_of(agent: Any) -> dict[str, Any]:
    """The name of each run in a folder of seeds, with the options that the folder was given."""
    if not isinstance(agent, str | os.PathLike) or (folder := (name := parse_name(agent)).path) is None:
        return {}
    options = agent.strip()[len(name.head) :] if isinstance(agent, str) else ""
    return {run.name: f"{run}{options}" if options else run for run in seed_folders(folder)}
