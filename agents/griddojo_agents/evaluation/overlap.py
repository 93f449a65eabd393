"""Notices when an agent is about to be tested on starts that it was trained on."""

import hashlib
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from griddojo import InputError
from griddojo.core.game import Game
from griddojo.core.paths import user_path
from griddojo.core.starts import read_starts
from griddojo.core.text import parse_file, read_text
from griddojo_agents.agent.names import parse_name
from griddojo_agents.agent.registry import BUILT_INS
from griddojo_agents.datasets import open_dataset
from griddojo_agents.episodes.starts import REPLICATE_STRIDE, Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.runtime.documents import Document, write_text

#: Each span is a first number, and the one after its last.
Spans = list[Annotated[list[int], Field(min_length=2, max_length=2)]]


class UsedStarts(Document):
    """A run's `starts.json`. The boards that a run deals itself are not listed: their seeds lie beyond 10**18."""

    kind: ClassVar[str] = "starts"
    version: ClassVar[int] = 1

    seeds: Spans = Field(default=[])  # of its dataset's episodes
    levels: Spans = Field(default=[])
    boards: list[str] = Field(default=[])  # digests of given ones

    @classmethod
    def of_recipe(cls, recipe: Mapping[str, Any], *, trust: bool = False) -> "UsedStarts":
        """Those of its own settings, of its dataset, and of the run that it starts from."""
        used, task = cls(), Task.of(recipe["env"], recipe.get("env_args")).changed(recipe.get("train_args", {}))
        game = task.game()
        stages: list[dict[str, Any]] = [{}, *recipe.get("curriculum", {}).get("stages", [])]
        for stage in stages:
            used._add(_fixed(task.changed(stage).arguments, game))
        if name := recipe.get("imitation", {}).get("dataset"):
            dataset = open_dataset(name, trust)
            with suppress(InputError):  # the file of its boards may be on its maker's machine alone
                used._add(_fixed(dataset.env_args, game))
            used._add(cls(seeds=_spans(dataset.seeds()) if not _is_fixed(dataset.env_args) else []))
        if (earlier := _run_of(recipe.get("start_from", ""))) and (path := earlier / "starts.json").exists():
            used._add(parse_file(path, cls.parse))
        return used

    @classmethod
    def of_run(cls, folder: Path) -> "UsedStarts":
        """For a run that has no such file, as much as its recipe still tells."""
        if (path := folder / "starts.json").exists():
            return parse_file(path, cls.parse)
        with suppress(InputError, tomllib.TOMLDecodeError, KeyError, AttributeError):
            return cls.of_recipe(tomllib.loads(read_text(folder / "recipe.toml")))
        return cls()

    def write(self, folder: Path) -> None:
        write_text(folder / "starts.json", self.text())

    def _add(self, other: "UsedStarts") -> None:
        self.seeds += [span for span in other.seeds if span not in self.seeds]
        self.levels += [span for span in other.levels if span not in self.levels]
        self.boards = sorted({*self.boards, *other.boards})


def overlaps(entries: list[Entry], task: Task, game: Game, starts: Starts) -> Iterator[tuple[int, str]]:
    """The number of each entry that knows some of these starts, and a sentence that says what to use instead."""
    used = [UsedStarts() for _ in entries]
    for own, entry in zip(used, entries, strict=True):
        for run in filter(None, (_run_of(spec.name or "") for spec in entry.specs)):
            own._add(UsedStarts.of_run(run))
    if not any(own.seeds or own.levels or own.boards for own in used):
        return
    tested, count = _fixed({"boards": starts.given} if starts.given else task.arguments, game), starts.different
    if not (tested.levels or tested.boards):
        tested.seeds = [[starts.seed, starts.seed + count]]
    free_seed = _after([span for own in used for span in own.seeds], count, REPLICATE_STRIDE)
    free_level = max((stop for own in used for _, stop in own.levels), default=0)
    for number, (own, entry) in enumerate(zip(used, entries, strict=True)):
        trained = f"{entry.label} was trained on"
        if shared := _shared(own.seeds, tested.seeds):
            yield number, f"{trained} {shared:,} of these {count:,} starts. For new ones, use --seed {free_seed}."
        if shared := _shared(own.levels, tested.levels):
            yield number, f"{trained} {shared:,} of these levels. For new ones, use --env-arg start_level={free_level}."
        if shared := len(set(own.boards) & set(tested.boards)):
            yield number, f"{trained} {shared:,} of these boards. For new ones, give others, or let them be dealt."


def _run_of(name: str) -> Path | None:
    """The run folder that an agent's name leads to, directly or through one of its checkpoints."""
    if not name or (head := parse_name(name).head) in BUILT_INS:
        return None
    with suppress(OSError, ValueError):
        path = user_path(head)
        folder = path.parent.parent if path.parent.name == "checkpoints" else path
        return folder if (folder / "recipe.toml").is_file() else None
    return None


def _is_fixed(arguments: Mapping[str, Any]) -> bool:
    return arguments.get("num_levels") is not None or arguments.get("boards") is not None


def _fixed(arguments: Mapping[str, Any], game: Game) -> UsedStarts:
    if (levels := arguments.get("num_levels")) is not None:
        first = int(arguments.get("start_level") or 0)
        return UsedStarts(levels=[[first, first + int(levels)]])
    if (boards := arguments.get("boards")) is None:
        return UsedStarts()
    positions = (game.start(start, game.rules()).board for start in read_starts(boards, game))
    return UsedStarts(boards=[hashlib.blake2b(board.tobytes(), digest_size=8).hexdigest() for board in positions])


def _spans(numbers: list[int]) -> Spans:
    ordered = np.unique(np.array(numbers, np.uint64))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return [[int(run[0]), int(run[-1]) + 1] for run in runs if len(run)]


def _shared(spans: Spans, tested: Spans) -> int:
    """How many numbers of the one tested span lie in any of `spans`."""
    shared = 0
    for reached, end in tested:
        for first, stop in sorted(spans):
            shared += max(0, min(stop, end) - max(first, reached))
            reached = max(reached, stop)
    return shared


def _after(spans: Spans, count: int, stride: int) -> int:
    """The first multiple of `stride` from which `count` numbers are in none of the spans."""
    first = stride
    while _shared(spans, [[first, first + count]]):
        first += stride
    return first
