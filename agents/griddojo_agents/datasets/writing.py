"""`dataset`."""

import dataclasses
import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import griddojo
from griddojo import GriddojoError, InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import check_int
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, IS_TERMINATED, IS_TRUNCATED, RESIGN
from griddojo_agents.datasets.store import VERSION, VERSION_KEY, built_aside, check_room, unused_folder
from griddojo_agents.episodes.boards import warn_of_wrappers
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.specs import AgentSpec, agent_specs
from griddojo_agents.episodes.starts import Job, Starts, first_seed
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import open_pool

_BYTES_A_JOB = 2**27
_COMPRESSED = ("observations", "infos/action_mask")

Columns = dict[str, Array]


def dataset(
    env: Any,
    agent: Any,
    *,
    name: str,
    episodes: int = 100,
    seed: int = 0,
    replicate: int = 0,
    env_args: Mapping[str, Any] | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = False,
) -> Path:
    """Write an agent's episodes as the Minari dataset `name`, and return its folder. It appears whole or not at all.

    Episode `k` is reset with `seed + k`, and each `replicate` is an independent set of episodes.
    Its `infos` hold the env's, and so the masks.
    """
    folder = unused_folder(name)
    task, seed = Task.of(env, env_args).varied(), check_int("seed", first_seed(seed, replicate), 0, 2**62)
    starts, env_spec = Starts(episodes, seed), _env_spec(task)
    warn_of_wrappers(env, "a dataset holds the game's own observations and rewards")
    with task.make() as single:
        (spec,) = agent_specs([agent], single, seed)
    if any("/" in key or key == "." for key in single.batch.observation_keys or ()):
        raise InputError("In a dataset, observation_keys name HDF5 entries, so they cannot hold '/' or be '.'.")
    longest = single.max_steps * (single.game.observation_bytes + single.game.num_actions)
    jobs = starts.jobs(in_batches=True, largest=max(1, _BYTES_A_JOB // longest))
    import h5py
    import minari
    from minari.dataset.minari_storage import MinariStorage

    with built_aside(name) as data, open_pool(workers, ray) as pool:
        check_room(data, 0)
        spaces = single.observation_space, single.action_space
        storage = MinariStorage.new(data, *spaces, env_spec, "hdf5", jpeg_encoding=False)
        written = steps = 0
        with (
            h5py.File(data / "main_data.hdf5", "w", libver=("v110", "v110")) as file,
            progress_bar(name, episodes, show=progress) as update,
        ):
            for _, played in pool.map(partial(_play, TaskSpec.of(task), spec, single.batch.observation_keys), jobs):
                for number, columns in played:
                    check_room(data, sum(column.nbytes for column in columns.values()))
                    _write_episode(file.create_group(f"episode_{number}"), number, seed + number, columns)
                    steps += len(columns["actions"])
                update(written := written + len(played))
        storage.update_metadata(
            {
                "dataset_id": name,
                "total_episodes": written,
                "total_steps": steps,
                "dataset_size": storage.get_size(),
                "algorithm_name": spec.label,
                "description": f"{spec.label} on {task.id}, from seed {seed}. The masks are infos['action_mask'].",
                "requirements": [f"griddojo>={griddojo.__version__}"],
                VERSION_KEY: VERSION,
                "minari_version": minari.__version__,
            }
        )
    return folder


def _env_spec(task: Task) -> Any:
    """An opponent that was given as an object cannot be stored, and is named by its class."""

    def as_text(value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        return os.fspath(value) if isinstance(value, os.PathLike) else getattr(value, "label", type(value).__name__)

    return dataclasses.replace(task.spec, kwargs=json.loads(json.dumps(task.arguments, default=as_text)))


def _play(task: TaskSpec, spec: AgentSpec, keys: tuple[str, str] | None, job: Job) -> list[tuple[int, Columns]]:
    episodes = []
    for rollout, *_ in task.play(spec, job, "steps"):
        game = rollout.first.game
        for number, steps in zip(rollout.job.numbers.tolist(), rollout.steps, strict=True):
            if steps["action"][-1] == RESIGN:
                raise GriddojoError(f"{spec.label} forfeited episode {number}, which a dataset has no action for.")
            columns = {
                **_observation_columns(steps, keys),
                "actions": steps["action"][1:],
                "rewards": steps["reward"][1:],
                "terminations": steps["flags"][1:, IS_TERMINATED],
                "truncations": steps["flags"][1:, IS_TRUNCATED],
                "infos/action_mask": steps["mask"].view(np.int8),
                "infos/illegal_action": steps["flags"][:, IS_ILLEGAL],
                "infos/is_success": steps["flags"][:, IS_SUCCESS],
            }
            episodes.append((number, columns | {f"infos/{name}": steps[name] for name in game.info_fields}))
    return episodes


def _observation_columns(steps: Columns, keys: tuple[str, str] | None) -> Columns:
    """Minari stores a dict's entries in a group."""
    seen = steps["observation"]
    if keys is None:
        return {"observations": seen}
    observations = np.stack([each[keys[0]] for each in seen]) if seen.dtype == object else seen
    return {f"observations/{keys[0]}": observations, f"observations/{keys[1]}": steps["mask"].view(np.int8)}


def _write_episode(group: Any, number: int, seed: int, columns: Columns) -> None:
    """This is Minari's layout. Its own writer does not compress, and planes are nearly all zeros."""
    rewards = columns["rewards"]
    group.attrs.update(id=number, seed=seed, total_steps=len(rewards), rewards_sum=rewards.sum())
    for name, values in columns.items():
        is_large = name.startswith(_COMPRESSED) and values.nbytes > 1024
        group.create_dataset(name, data=values, **({"compression": "gzip", "chunks": values.shape} if is_large else {}))
