"""What an agent has learned from: a task, and the starts that a test of it must leave out."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from griddojo.core.game import Game
from griddojo.core.notation import Start
from griddojo.core.starts import read_starts
from griddojo_agents.agent.base import Agent
from griddojo_agents.episodes.tasks import Task, as_json

#: Each span is a first number, and the one after its last.
Spans = list[Annotated[list[int], Field(min_length=2, max_length=2)]]

_Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


def _unpacked(boards: Any) -> Any:
    return [bytes(row).hex() for row in boards] if isinstance(boards, np.ndarray) and boards.ndim == 2 else boards


class Provenance(BaseModel):
    """It is stored with weights and datasets. The starts that a run deals itself are in no test, and not listed."""

    model_config = ConfigDict(frozen=True)

    env: str = ""  # the id of the task that it was trained for
    options: dict[str, JsonValue] | None = None  # of that task's game, if they are known
    seeds: Spans = Field(default=[])
    levels: Spans = Field(default=[])
    boards: Annotated[list[_Digest], BeforeValidator(_unpacked)] = Field(default=[])
    is_complete: bool = True  # False if it may have seen more starts than these

    @classmethod
    def of_task(cls, task: Task) -> Self:
        """The task alone, without the names of any files."""
        options = as_json(task_options(Task(task.spec, _undrawn(task.arguments, task.game_type)).game()))
        return cls(env=task.id, options=options)

    @classmethod
    def of_starts(cls, arguments: Mapping[str, Any], game: Game, seeds: Iterable[int] = ()) -> Self:
        """The levels or the boards that an env's arguments fix, or else the starts that these seeds deal."""
        if (levels := arguments.get("num_levels")) is not None:
            first = int(arguments.get("start_level") or 0)
            return cls(levels=[[first, first + int(levels)]])
        if (boards := arguments.get("boards")) is not None:
            return cls(boards=sorted({board_digest(start, game) for start in read_starts(boards, game)}))
        if isinstance(seeds, range):
            return cls(seeds=[[seeds.start, seeds.stop]] if seeds else [])
        return cls(seeds=_merged([seed, seed + 1] for seed in seeds))

    def including(self, *others: "Provenance") -> Self:
        """With the starts of these too. The task stays this one's."""
        every: list[Provenance] = [self, *others]
        starts = {
            "seeds": _merged(span for each in every for span in each.seeds),
            "levels": _merged(span for each in every for span in each.levels),
            "boards": sorted({board for each in every for board in each.boards}),
            "is_complete": all(each.is_complete for each in every),
        }
        return self.model_copy(update=starts)

    def packed(self) -> dict[str, Any]:
        """For a safetensors file, whose header has no room for a long list of boards."""
        digests = np.frombuffer(bytes.fromhex("".join(self.boards)), np.uint8).reshape(-1, 8)
        return self.model_dump() | ({"boards": digests} if self.boards else {})

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self  # it never changes, and an agent is copied for each job


def with_provenance(agent: Agent, provenance: Provenance) -> Agent:
    """The agent, which from now on tells `provenance_of` this."""
    vars(agent)["provenance"] = provenance
    return agent


def provenance_of(agent: Any) -> Provenance:
    """Of an agent or its spec. It is empty for all but our networks."""
    found = getattr(agent, "provenance", None)
    return found if isinstance(found, Provenance) else Provenance()


def task_options(game: Game) -> dict[str, Any]:
    """The options that make another task of a game, and do not just show it or pay for it in another way."""
    return {name: value for name, value in _undrawn(game.options(), type(game)).items() if name != "reward"}


def board_digest(start: Start, game: Game) -> str:
    return hashlib.blake2b(game.start(start, game.rules()).board.tobytes(), digest_size=8).hexdigest()


def shared(spans: Spans, others: Spans) -> int:
    """How many numbers lie in both."""
    pairs = ((span, other) for other in _merged(others) for span in _merged(spans))
    return sum(max(0, min(span[1], other[1]) - max(span[0], other[0])) for span, other in pairs)


def _undrawn(options: Mapping[str, Any], game_type: type[Game]) -> dict[str, Any]:
    drawing = ("observation", "pixel_size", *game_type.cosmetic_options)
    return {name: value for name, value in options.items() if name not in drawing}


def _merged(spans: Iterable[list[int]]) -> Spans:
    merged: Spans = []
    for first, stop in sorted(spans):
        if merged and first <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], stop)
        else:
            merged.append([first, stop])
    return merged
