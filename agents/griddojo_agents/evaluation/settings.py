"""What the results in an evaluation's folder depend on, and which of them still hold."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

from griddojo import InputError
from griddojo.files.text import parse_file
from griddojo_agents.agent.fingerprints import (
    Fingerprint,
    Fingerprinter,
    changes,
)
from griddojo_agents.agent.names import name_to_compare
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.seeds import first_seed
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task, as_json, public_arguments, wrappers_of
from griddojo_agents.evaluation.entries import members_of, stored_name
from griddojo_agents.evaluation.jobs import Key
from griddojo_agents.runtime.documents import Document, write_text

_FILE = "evaluation.json"
_FIXED = ("env", "arguments", "wrappers", "agents", "episodes", "seed", "starts", "time_limit")


class Settings(Document):
    """`evaluation.json`. The agents' names are only compared, and never started.

    Version 1 has no fingerprints, and its `seed` is that of the first start.
    """

    kind: ClassVar[str] = "evaluation"
    version: ClassVar[int] = 2

    env: str
    arguments: dict[str, Any]
    wrappers: list[str]
    agents: list[str]
    episodes: int
    seed: int  # as it was given
    first_seed: int
    starts: str | None  # a digest of given ones
    time_limit: float | None
    env_fingerprint: Fingerprint | None = None
    fingerprints: dict[str, Fingerprint] | None = None  # by `name_of` each key
    replays: str | None = None  # the folder that has every finished episode's; it may be added later

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return {**fields, "first_seed": fields.get("seed")} if version == 1 else fields

    @classmethod
    def of(cls, task: Task, env: Any, agents: list[Any], starts: Starts, seed: int, time_limit: float | None) -> Self:
        """Without the fingerprints. No agent need have been made."""
        return cls(
            env=task.id,
            arguments=public_arguments(task.arguments),
            wrappers=wrappers_of(env),
            agents=list(map(stored_name, agents)),
            episodes=starts.count,
            seed=int(seed),
            first_seed=starts.seed,
            starts=hashlib.sha256(json.dumps(as_json(starts.given)).encode()).hexdigest() if starts.given else None,
            time_limit=time_limit,
        )

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (folder / _FILE).is_file():
            return None
        stored = parse_file(folder / _FILE, cls.parse)
        stored.agents = list(map(name_to_compare, stored.agents))
        stored.arguments = public_arguments(stored.arguments)
        return stored

    def write(self, folder: Path) -> None:
        write_text(folder / _FILE, self.text())

    def add_fingerprints(self, agents: list[Any], task_spec: TaskSpec, fingerprinter: Fingerprinter) -> None:
        with task_spec.env() as env:
            self.env_fingerprint = fingerprinter.of_env(env)
            self.fingerprints = {
                name_of((row, run)): fingerprinter.of_agent(member, env)
                for row, agent in enumerate(agents)
                for run, member in enumerate(members_of(agent))
            }

    def has_seed(self, seed: int | None) -> bool:
        """Whether an evaluation that is given this seed, or none, goes on with the starts of this one."""
        return seed is None or seed == self.seed or first_seed(seed) == self.first_seed

    def check_resumes(self, stored: Self, folder: Path) -> None:
        """Refuse anything but the stored evaluation, perhaps with more agents."""
        ours = {**dict(self), "agents": self.agents[: len(stored.agents)]}
        for name in _FIXED:
            if ours[name] != (value := getattr(stored, name)):
                had = "other starts" if name == "starts" else f"{name} = {value!r}"
                raise InputError(
                    f"The evaluation in {folder} has {had}. Resume it with the same, or choose a new folder."
                )

    def stale(self, stored: Self) -> Iterator[tuple[Key, str]]:
        """Each run whose stored results may not be those of the present agent on the present task, and why."""
        task = changes(stored.env_fingerprint or {}, self.env_fingerprint or {})
        for name, ours in (self.fingerprints or {}).items():
            row, run = (int(number) - 1 for number in name.split("-"))
            if row < len(stored.agents) and (parts := changes((stored.fingerprints or {}).get(name, {}), ours) + task):
                fault = "the folder does not record" if stored.fingerprints is None else "of a change in"
                yield (row, run), f"because {fault} the {' and the '.join(parts)}"


def name_of(key: Key) -> str:
    """How the names of a run's files begin."""
    return f"{key[0] + 1}-{key[1] + 1}"
