"""The entries of our own JSON format for a replay of any game."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from griddojo_agents.agent.transcripts import Exchange
from griddojo_agents.runtime.documents import Document

MAX_ACTIONS = 1_000_000


class StoredVariation(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    parent: int
    branch: int
    moves: list[int]
    comments: dict[str, str] = Field({})


class StoredReplay(Document):
    """Version 2 added the entries from `passes` on, and 3 the transcript. So older files are read as they are."""

    kind: ClassVar[str] = "replay"
    version: ClassVar[int] = 3

    game: str
    options: dict[str, Any]
    players: list[str] = Field([])
    start: dict[str, Any] = Field({})
    opening: int = 0
    actions: list[int] = Field(max_length=MAX_ACTIONS)
    reshuffles: dict[str, list[list[int]]] = Field({})
    winner: str | None = None  # the name of a side, or "draw"
    note: str = ""
    info: dict[str, Any] = Field({})
    passes: list[int] = Field([])
    foul: int | None = None
    comments: dict[str, str] = Field({})
    variations: list[StoredVariation] = Field([])
    transcript: list[Exchange] = Field([])
