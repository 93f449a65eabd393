"""The folders that an evaluation writes: that of its finished jobs, from which it resumes, and that of its replays."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from griddojo import InputError
from griddojo.core.text import parse_file
from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.episodes.loop import EPISODE
from griddojo_agents.episodes.starts import Job
from griddojo_agents.evaluation.jobs import Example, JobResult, Key
from griddojo_agents.evaluation.mistakes import JobReview
from griddojo_agents.replays import load_replay
from griddojo_agents.runtime.documents import Document, write_text
from griddojo_agents.runtime.folders import LOCK, FolderBusyError, locked_folder, numbered, resumable_folder


class Settings(Document):
    """`evaluation.json`: all that the episodes depend on. The agents' names are only compared, and never started."""

    kind: ClassVar[str] = "evaluation"
    version: ClassVar[int] = 1

    env: str
    arguments: dict[str, Any]
    wrappers: list[str]
    agents: list[str]
    episodes: int
    seed: int
    starts: str | None  # a digest of given ones
    time_limit: float | None
    replays: str | None = None  # the folder that has every finished episode's; it may be added later


class _StoredJob(Document):
    """Version 2 added `usage`, so a file of version 1 is read as it is."""

    kind: ClassVar[str] = "episodes"
    version: ClassVar[int] = 2

    numbers: list[int]
    results: dict[str, list[Any]]  # a column for each field of EPISODE
    seconds: float
    boards: list[list[int]]
    examples: list[int]  # the episodes whose replays are in the folder `examples`
    replays: str | None  # the folder that got all its replays
    review: dict[str, Any] | None = None
    usage: list[dict[str, int]] | None = None  # a `Usage` for each episode of a language model


class Folder:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self.settings = path, settings

    def note_replays(self, folder: Path) -> None:
        self.settings.replays = str(folder.absolute())
        write_text(self.path / "evaluation.json", self.settings.text())

    def add(self, key: Key, done: JobResult, examples: list[Example], replays: Path | None) -> None:
        """The job's own file comes last, so that it stands for all that it names."""
        for example in examples:
            example.replay.save(self._file("examples", key, example.episode))
        for example in done.examples:
            if example.replay.transcript:
                example.replay.save(self._file("transcripts", key, example.episode))
        stored = _StoredJob(
            numbers=done.numbers.tolist(),
            results={name: done.results[name].tolist() for name in EPISODE.names or ()},
            seconds=done.seconds,
            boards=done.boards.reshape(len(done.boards), -1).tolist(),
            examples=[example.episode for example in examples],
            replays=str(replays.absolute()) if replays else None,
            review=done.review.model_dump() if done.review else None,
            usage=list(map(dataclasses.asdict, done.usage)) or None,
        )
        write_text(self._file("jobs", key, int(done.numbers[0])), stored.text())

    def finished(
        self, key: Key, job: Job, shape: tuple[int, int], replays: Path | None, is_reviewed: bool
    ) -> JobResult | None:
        """None if the job has yet to be played, or to be played again for replays or a review that it lacks."""
        if not (path := self._file("jobs", key, int(job.numbers[0]))).exists():
            return None
        try:
            stored, results = parse_file(path, _StoredJob.parse), np.zeros(len(job.numbers), EPISODE)
            if stored.numbers != job.numbers.tolist() or (replays and stored.replays != str(replays.absolute())):
                return None
            if is_reviewed and stored.review is None:
                return None
            review = JobReview.model_validate(stored.review) if is_reviewed else None
            for name in EPISODE.names or ():
                results[name] = np.reshape(stored.results[name], len(results))
            successes = dict(zip(stored.numbers, results["success"].tolist(), strict=True))
            examples = [Example(successes[n], n, load_replay(self._file("examples", key, n))) for n in stored.examples]
            boards = np.array(stored.boards, np.int8).reshape(len(results), *shape)
            usage = [Usage(**each) for each, _ in zip(stored.usage, results, strict=True)] if stored.usage else []
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = error if isinstance(error, InputError) else f"{path} is damaged."
            raise InputError(f"{cause} To have those episodes played again, delete {path}.") from None
        return JobResult(job.numbers, results, stored.seconds, boards, examples, review, usage)

    def _file(self, kind: str, key: Key, episode: int) -> Path:
        return self.path / kind / f"{key[0] + 1}-{key[1] + 1}-{episode}.json"


@contextmanager
def open_folder(path: Path, settings: Settings) -> Iterator[Folder]:
    """A new folder, or one that holds this evaluation, perhaps with fewer agents. No other process may use it."""
    with resumable_folder(path, "evaluation") as file:
        if file.exists():
            stored = parse_file(file, Settings.parse)
            settings.replays = stored.replays
            ours = {**dict(settings), "agents": settings.agents[: len(stored.agents)]}
            for name, value in stored:
                if ours[name] != value:
                    had = "other starts" if name == "starts" else f"{name} = {value!r}"
                    raise InputError(
                        f"The evaluation in {path} has {had}. Resume it with the same, or choose a new folder."
                    )
        write_text(file, settings.text())
        yield Folder(path, settings)


def claim_replays(asked: Path, resumed: Folder | None, stack: ExitStack) -> Path:
    """The folder that was asked for, unless it has another evaluation's replays. It is ours while `stack` is open."""
    for folder in itertools.chain([asked], numbered(asked / "evaluation")):
        with ExitStack() as attempt, suppress(FolderBusyError):
            attempt.enter_context(locked_folder(folder, "writing replays"))
            stack.callback((folder / LOCK).unlink, missing_ok=True)
            is_ours = resumed is not None and resumed.settings.replays == str(folder.absolute())
            if is_ours or not any(any(folder.glob(f"[0-9]*-{ending}.json")) for ending in ("success", "failure")):
                stack.push(attempt.pop_all())
                break
    if folder != asked:
        warnings.warn(f"{asked} holds the replays of another evaluation. These go to {folder}.", stacklevel=3)
    if resumed is not None:
        resumed.note_replays(folder)
    return folder
