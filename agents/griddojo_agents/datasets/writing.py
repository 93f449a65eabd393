"""`dataset`."""

import dataclasses
import warnings
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import griddojo
from griddojo import GriddojoError, InputError
from griddojo.core.arrays import Array
from griddojo.core.stepping import IS_ILLEGAL, IS_SUCCESS, IS_TERMINATED, IS_TRUNCATED, RESIGN
from griddojo_agents.agent.names import public_name
from griddojo_agents.datasets.store import PROVENANCE_KEY, VERSION, VERSION_KEY, built_aside, check_room, unused_folder
from griddojo_agents.episodes.boards import refuse_wrappers
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.provenance import Provenance, provenance_of
from griddojo_agents.episodes.seeds import training_seed
from griddojo_agents.episodes.specs import AgentSpec, pool_for
from griddojo_agents.episodes.starts import Job, Starts
from griddojo_agents.episodes.tasks import Task, public_arguments
from griddojo_agents.episodes.traces import agent_replay
from griddojo_agents.replays import Replay
from griddojo_agents.runtime.notebook import IN_NOTEBOOK
from griddojo_agents.runtime.progress import progress_bar
from griddojo_agents.runtime.workers import check_pool, open_pool

_BYTES_A_JOB = 2**27
_COMPRESSED = ("observations", "infos/action_mask")

Columns = dict[str, Array]


class _Episode(NamedTuple):
    number: int
    columns: Columns
    replay: Replay | None  # for its transcript, if a language model has played


def dataset(
    env: Any,
    agent: Any,
    *,
    name: str,
    episodes: int = 100,
    seed: int = 0,
    env_args: Mapping[str, Any] | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Path:
    """Write an agent's episodes as the Minari dataset `name`, and return its folder. It appears whole or not at all.

    Each `seed` gives an independent set of starts, and no evaluation deals from the seeds of any.
    Its `infos` hold the env's, and so the masks. A language model's replays go to `data/transcripts` in that folder.
    """
    folder = unused_folder(name)
    task, first = Task.of(env, env_args).varied(), training_seed(seed)
    starts = Starts(episodes, first)
    env_spec = dataclasses.replace(task.spec, kwargs=public_arguments(task.arguments, public_name))
    refuse_wrappers(env, "a dataset holds the game's own observations and rewards")
    with task.alone().make() as single:
        used = Provenance.of_starts(task.arguments, single.game, range(first, first + episodes))
    if any("/" in key or key == "." for key in single.batch.observation_keys or ()):
        raise InputError("In a dataset, observation_keys name HDF5 entries, so they cannot hold '/' or be '.'.")
    longest = single.max_steps * (single.game.observations.nbytes + single.game.num_actions)
    check_pool(workers, ray)
    import h5py
    import minari
    from minari.dataset.minari_storage import MinariStorage

    with built_aside(name) as data:
        check_room(data, 0)
        TaskSpec.check(task, None, [agent])
        (spec,) = (task_spec := TaskSpec.of(task)).agent_specs([agent], seed)
        concurrency = task_spec.concurrency(spec)
        jobs = starts.jobs(in_batches=True, largest=1 if concurrency else max(1, _BYTES_A_JOB // longest))
        play = partial(_play, task_spec, spec, single.batch.observation_keys)
        spaces = single.observation_space, single.action_space
        storage = MinariStorage.new(data, *spaces, env_spec, "hdf5", jpeg_encoding=False)
        written = steps = 0
        with (
            open_pool(workers, ray) as pool,
            h5py.File(data / "main_data.hdf5", "w", libver=("v110", "v110")) as file,
            progress_bar(name, episodes, show=progress) as update,
            closing(pool_for(concurrency, pool).map(play, jobs)) as results,
        ):
            for _, played in results:
                for number, columns, replay in played:
                    if replay is not None:
                        replay.save(data / "transcripts" / f"seed-{first + number}.json")
                    if not len(columns["actions"]):
                        continue
                    check_room(data, sum(column.nbytes for column in columns.values()))
                    _write_episode(file.create_group(f"episode_{number}"), number, first + number, columns)
                    steps += len(columns["actions"])
                update(written := written + len(played))
            if (written := _close_gaps(file)) < episodes:
                fault = f"{spec.label} forfeited {episodes - written:,} of {episodes:,} episodes before its first move"
                if not written:
                    raise GriddojoError(f"{fault}. To see its replies, run `griddojo evaluate` with --report.")
                warnings.warn(f"{fault}. They are left out.", stacklevel=2)
        storage.update_metadata(
            {
                "dataset_id": name,
                "total_episodes": written,
                "total_steps": steps,
                "dataset_size": storage.get_size(),
                "algorithm_name": spec.label,
                "description": f"{spec.label} on {task.id}, with seed {seed}. The masks are infos['action_mask'].",
                "requirements": [f"griddojo>={griddojo.__version__}"],
                VERSION_KEY: VERSION,
                PROVENANCE_KEY: used.including(provenance_of(spec)).model_dump_json(exclude_defaults=True),
                "minari_version": minari.__version__,
            }
        )
    return folder


def _play(task: TaskSpec, spec: AgentSpec, keys: tuple[str, str] | None, job: Job) -> list[_Episode]:
    episodes = []
    for played in task.play(spec, job, "steps"):
        rollout, game = played.rollout, played.rollout.first.game
        replay = agent_replay(played, 0, spec.label) if played.transcript or played.opponents_transcript else None
        for number, steps in zip(rollout.job.numbers.tolist(), rollout.steps, strict=True):
            if steps["action"][-1] == RESIGN:
                if not spec.concurrency:
                    raise GriddojoError(f"{spec.label} forfeited episode {number}, which a dataset has no action for.")
                steps = {name: column[:-1] for name, column in steps.items()}  # weak models forfeit all the time
                steps["flags"][-1, IS_TRUNCATED] = True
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
            columns |= {f"infos/{name}": steps[name] for name in game.info_fields}
            episodes.append(_Episode(number, columns, replay))
    return episodes


def _observation_columns(steps: Columns, keys: tuple[str, str] | None) -> Columns:
    """Minari stores a dict's entries in a group."""
    seen = steps["observation"]
    if keys is None:
        return {"observations": seen}
    observations = np.stack([each[keys[0]] for each in seen]) if seen.dtype == object else seen
    return {f"observations/{keys[0]}": observations, f"observations/{keys[1]}": steps["mask"].view(np.int8)}


def _close_gaps(file: Any) -> int:
    """Number the episodes from 0 without a gap, as Minari needs them, and return how many there are."""
    numbers = sorted(int(name.removeprefix("episode_")) for name in file)
    for new, old in enumerate(numbers):
        if new != old:
            file.move(f"episode_{old}", f"episode_{new}")
            file[f"episode_{new}"].attrs["id"] = new
    return len(numbers)


def _write_episode(group: Any, number: int, seed: int, columns: Columns) -> None:
    """This is Minari's layout. Its own writer does not compress, and planes are nearly all zeros."""
    rewards = columns["rewards"]
    group.attrs.update(id=number, seed=seed, total_steps=len(rewards), rewards_sum=rewards.sum())
    for name, values in columns.items():
        is_large = name.startswith(_COMPRESSED) and values.nbytes > 1024
        group.create_dataset(name, data=values, **({"compression": "gzip", "chunks": values.shape} if is_large else {}))
