"""The folders that an evaluation writes: that of its finished jobs, from which it resumes, and that of its replays."""

import dataclasses
import itertools
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from griddojo import InputError
from griddojo.files.text import parse_file
from griddojo_agents.agent.transcripts import Usage
from griddojo_agents.episodes.loop import EPISODE
from griddojo_agents.episodes.starts import Job
from griddojo_agents.episodes.traces import Trace
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.jobs import JobResult, Key
from griddojo_agents.evaluation.mistakes import JobReview
from griddojo_agents.evaluation.settings import Settings, name_of
from griddojo_agents.replays import Replay, load_replay
from griddojo_agents.runtime.documents import Document, write_text
from griddojo_agents.runtime.folders import (
    LOCK,
    FolderBusyError,
    claim_folder,
    locked_folder,
    numbered,
    resumable_folder,
)

TABLE, MISTAKES = "episodes.csv", "mistakes.txt"

_KINDS = ("jobs", "transcripts", "examples")


class _StoredJob(Document):
    """Version 2 added `usage`, 3 `traces`, and 4 the column `opponent_forfeit`.

    Before version 5 a review had other verdicts, so it is made again when it is asked for.
    """

    kind: ClassVar[str] = "episodes"
    version: ClassVar[int] = 5

    numbers: list[int]
    results: dict[str, list[Any]]  # a column for each field of EPISODE
    seconds: float
    boards: list[list[int]]
    review: dict[str, Any] | None = None
    usage: list[dict[str, int]] | None = None  # a `Usage` for each episode of a language model
    #: By episode. The others' moves are in the folder `transcripts`, or before version 3 perhaps in `examples`.
    traces: dict[str, Trace] = Field({})

    @classmethod
    def migrate(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        if version < 4 and isinstance(results := fields.get("results"), dict) and "forfeit" in results:
            results["opponent_forfeit"] = np.zeros_like(results["forfeit"], bool).tolist()
        dropped = ("examples", "replays", *["review"] * (version < 5))
        return {name: value for name, value in fields.items() if name not in dropped}


class Folder:
    """No result or transcript in it is ever replaced. One that is in the way moves to a subfolder of `earlier`."""

    def __init__(self, path: Path, settings: Settings, stored: Settings) -> None:
        self.path, self.settings, self._stored = path, settings, stored
        self._earlier: Path | None = None

    def note_replays(self, folder: Path) -> None:
        self.settings.replays = str(folder.absolute())
        self.settings.write(self.path)

    def add(self, key: Key, done: JobResult) -> None:
        """Store a job that was played, or its new review. The job's own file comes last, and stands for the rest."""
        numbers = done.numbers.tolist()
        path, episodes = self._file("jobs", key, numbers[0]), dict(zip(numbers, done.episodes, strict=False))
        if done.is_reused:
            review = done.review and done.review.model_dump(mode="json")
            if review and (stored := parse_file(path, _StoredJob.parse)).review != review:
                write_text(path, stored.model_copy(update={"review": review}).text())
            return
        transcripts = {self._file("transcripts", key, n): e for n, e in episodes.items() if isinstance(e, Replay)}
        self._set_aside([path, *transcripts])
        for file, replay in transcripts.items():
            replay.save(file)
        stored = _StoredJob(
            numbers=numbers,
            results={name: done.results[name].tolist() for name in EPISODE.names or ()},
            seconds=done.seconds,
            boards=done.boards.reshape(len(done.boards), -1).tolist(),
            review=done.review.model_dump() if done.review else None,
            usage=list(map(dataclasses.asdict, done.usage)) or None,
            traces={str(number): each for number, each in episodes.items() if isinstance(each, Trace)},
        )
        write_text(path, stored.text())

    def finished(
        self, key: Key, job: Job, shape: tuple[int, int], *, review: JobReview | None, any_moves: bool, all_moves: bool
    ) -> JobResult | None:
        """The stored result, with the moves that are asked for, and with its review or the moves for one.

        None if the job has yet to be played, or is from before version 3 and lacks moves that it must have.
        """
        if not (path := self._file("jobs", key, int(job.numbers[0]))).exists():
            return None
        try:
            stored, results = parse_file(path, _StoredJob.parse), np.zeros(len(job.numbers), EPISODE)
            if stored.numbers != job.numbers.tolist():
                return None
            grades = JobReview.model_validate(stored.review) if review and stored.review else None
            if review and not (grades and grades.notation == review.notation):
                grades, all_moves = None, True
            for name in EPISODE.names or ():
                results[name] = np.reshape(stored.results[name], len(results))
            boards = np.array(stored.boards, np.int8).reshape(len(results), *shape)
            usage = [Usage(**each) for each, _ in zip(stored.usage, results, strict=True)] if stored.usage else []
            episodes = [self._moves(key, stored, number) for number in stored.numbers if any_moves or all_moves]
            if all_moves and any(each is None for each in episodes):
                if not usage:
                    return None
                raise InputError(f"{self._file('transcripts', key, stored.numbers[0])} is missing.")
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            cause = error if isinstance(error, InputError) else f"{path} is damaged."
            raise InputError(f"{cause} To have those episodes played again, delete {path}.") from None
        return JobResult(job.numbers, results, stored.seconds, boards, usage, episodes, grades, is_reused=True)

    def set_stale_aside(self, entries: Sequence[Entry]) -> None:
        """The new fingerprints are written only after this, so that a kill in between leaves nothing passed off."""
        labels, files = defaultdict[str, list[str]](list), list[Path]()
        for (row, run), reason in self.settings.stale(self._stored):
            files += (own := [file for kind in _KINDS for file in self.path.glob(f"{kind}/{name_of((row, run))}-*")])
            self.settings.replays = None  # so that those of the earlier agent stay too
            if own:
                labels[reason].append(entries[row].specs[run].label)
        if files:
            self._set_aside([*files, self.path / TABLE, self.path / MISTAKES])
        for reason, stale in labels.items():
            warnings.warn(
                f"The stored results of {', '.join(stale)} are not reused, {reason}. They are kept in {self._earlier}.",
                stacklevel=5,
            )

    def _set_aside(self, files: Sequence[Path]) -> None:
        for file in filter(Path.exists, files):
            if self._earlier is None:
                self._earlier = claim_folder(self.path / "earlier" / str(number) for number in itertools.count(1))
                self._stored.write(self._earlier)
            target = self._earlier / file.relative_to(self.path)
            target.parent.mkdir(exist_ok=True)
            file.rename(target)

    def _moves(self, key: Key, stored: _StoredJob, episode: int) -> Trace | Replay | None:
        files = (self._file(kind, key, episode) for kind in ("transcripts", "examples"))
        return stored.traces.get(str(episode)) or next(map(load_replay, filter(Path.exists, files)), None)

    def _file(self, kind: str, key: Key, episode: int) -> Path:
        return self.path / kind / f"{name_of(key)}-{episode}.json"


@contextmanager
def open_folder(path: Path, settings: Settings, entries: Sequence[Entry]) -> Iterator[Folder]:
    """A new folder, or one that holds this evaluation, perhaps with fewer agents. No other process may use it."""
    with resumable_folder(path, "evaluation"):
        stored = Settings.read(path) or settings
        settings.check_resumes(stored, path)
        settings.replays = stored.replays
        folder = Folder(path, settings, stored)
        folder.set_stale_aside(entries)
        settings.write(path)
        yield folder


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
