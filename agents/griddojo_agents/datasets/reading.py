"""Opens a Minari dataset that anybody may have made, without running anything that it names."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from griddojo import InputError
from griddojo.core.arrays import Array, as_actions, as_int8
from griddojo.core.errors import check_int
from griddojo.core.observations import without_mask
from griddojo.files.paths import user_path
from griddojo.files.text import read_text
from griddojo.files.versions import check_version
from griddojo_agents.agent.names import check_trusted
from griddojo_agents.datasets.store import PROVENANCE_KEY, VERSION, VERSION_KEY, folder_of, require_minari
from griddojo_agents.episodes.provenance import Provenance
from griddojo_agents.episodes.seeds import MAX_EPISODES
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.runtime.trust import is_trusting

MAX_EPISODE_BYTES = 2**30

_DAMAGE = (OSError, KeyError, ValueError, TypeError, IndexError, AssertionError, NotImplementedError, RecursionError)


class Episode(NamedTuple):
    """A row for each step, with what the agent saw before it."""

    observations: Array  # (steps, *observation shape): uint8 frames, or else int8 planes or boards
    masks: Array  # bool (steps, actions)
    actions: Array  # int64 (steps,); one that its mask does not offer was illegal
    rewards: Array  # float64 (steps,)
    terminated: bool  # and not truncated


class Dataset:
    """Iterating reads and checks the episodes one at a time."""

    def __init__(self, name: str, task: Task, stored: Any) -> None:
        self.name, self.task, self._stored = name, task, stored
        self.env_id, self.env_args, self.total_steps = task.id, task.arguments, int(stored.total_steps)
        plain = {name: value for name, value in task.arguments.items() if name not in task.game_type.cosmetic_options}
        self.game = task._replace(arguments=plain).game()
        with suppress(InputError):  # frames can be read without their pictures, though not turned back into boards
            self.game = task._replace(arguments=task.game_type.portable(task.arguments)).game()

    def __len__(self) -> int:
        return len(self._stored)

    def seeds(self) -> list[int]:
        """Those that its episodes were reset with, as far as it has recorded them."""
        try:
            episodes = self._stored.storage.get_episode_metadata(range(len(self)))
            return [int(episode["seed"]) for episode in episodes if episode.get("seed") is not None]
        except _DAMAGE as error:
            raise InputError(f"The dataset {self.name} is damaged: {error}") from None

    def provenance(self) -> Provenance:
        """The starts that a network comes to know by learning from it."""
        if stored := self._stored.storage.metadata.get(PROVENANCE_KEY):
            try:
                return Provenance.model_validate_json(stored)
            except ValueError:
                raise InputError(f"The dataset {self.name} is damaged: its list of starts is not valid.") from None
        seeds = self.seeds()
        try:
            starts = Provenance.of_starts(self.env_args, self.game, seeds)
        except InputError:  # the file of its boards may be on its maker's machine alone
            return Provenance(is_complete=False)
        return starts.model_copy(update={"is_complete": len(seeds) == len(self)})

    def __iter__(self) -> Iterator[Episode]:
        try:
            if self._stored.storage.FORMAT == "hdf5":
                _check_sizes(self._stored.storage.data_path / "main_data.hdf5", len(self))
            yield from map(self._checked, self._stored.iterate_episodes())
        except _DAMAGE as error:
            raise InputError(f"The dataset {self.name} is damaged: {error}") from None

    def _checked(self, episode: Any) -> Episode:
        steps, game = len(episode.actions), self.game
        if "action_mask" not in (episode.infos or {}):
            raise InputError(f"Episode {episode.id} has no infos['action_mask']. Collect it with record_infos=True.")
        check = game.observations.check_frames if game.observation == "pixels" else game.observations.check
        observations = check(without_mask(episode.observations)[:-1])
        masks = as_int8("the masks", episode.infos["action_mask"][:-1], 0, 1).view(np.bool_)
        actions, rewards = as_actions(episode.actions, steps), np.asarray(episode.rewards, np.float64)
        if (len(observations), masks.shape, rewards.shape) != (steps, (steps, game.num_actions), (steps,)):
            raise InputError(f"The arrays of episode {episode.id} differ in length.")
        if not (np.isfinite(rewards).all() and ((actions >= 0) & (actions < game.num_actions)).all()):
            raise InputError(f"Episode {episode.id} has an action outside the space, or a reward that is no number.")
        return Episode(observations, masks, actions, rewards, bool(episode.terminations[-1]))


def _check_sizes(path: Path, episodes: int) -> None:
    """Arrays are compressed, so a small file can hold one that no memory could."""
    import h5py

    def unpacked(entry: Any) -> int:
        return sum(map(unpacked, entry.values())) if isinstance(entry, h5py.Group) else getattr(entry, "nbytes", 0)

    with h5py.File(path, "r") as file:
        for number in range(episodes):
            if unpacked(file[f"episode_{number}"]) > MAX_EPISODE_BYTES:
                raise InputError(
                    f"Episode {number} unpacks to over {MAX_EPISODE_BYTES // 2**30} GB, which is the limit."
                )


def open_dataset(name: str | os.PathLike[str]) -> Dataset:
    """The dataset with this id, or in this folder.

    Without trust, one is refused if its env's arguments name a program, or if it lacks its spaces: Minari would
    run its entry point to find them.
    """
    require_minari()
    import minari

    given = user_path(name)
    data = (given if (given / "data").is_dir() else folder_of(os.fspath(name))) / "data"
    if not data.is_dir():
        raise InputError(f"There is no dataset {name} in {data.parent}. Write one with `griddojo dataset`.")
    text = read_text(data / "metadata.json")
    try:
        metadata = json.loads(text)
        if not (is_trusting() or (metadata.get("observation_space") and metadata.get("action_space"))):
            raise InputError(
                "It lacks its spaces, so Minari would run the code that it names. If you trust it, add --trust."
            )
        check_version(metadata.get(VERSION_KEY, VERSION), VERSION)
        check_int("Its number of episodes", metadata["total_episodes"], 0, MAX_EPISODES)
        spec = json.loads(metadata["env_spec"])
        check_trusted(spec["kwargs"], "It")
        arguments = {key: value for key, value in spec["kwargs"].items() if key != "render_mode"}
        return Dataset(os.fspath(name), Task.of(str(spec["id"]), arguments), minari.MinariDataset(data))
    except InputError as error:
        raise InputError(f"Cannot use the dataset {name}. {error}") from None
    except (*_DAMAGE, AttributeError, ImportError) as error:
        raise InputError(f"The dataset {name} is damaged, or from a newer Minari: {error!r}.") from None
