"""What was said to a language model in an episode, what it replied, and what that came to."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

#: So that a replay with its transcript stays within the size of file that can be read.
MAX_TRANSCRIPT_BYTES = 12 * 2**20

_TEXTS = ("prompt", "reply", "reasoning")


class Exchange(BaseModel):
    """One message to a model, and its reply. A move has more than one if a reply had no legal move."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    #: In a replay, how many of its actions were played before. In an agent, how many of the agent's own.
    index: int = Field(ge=0)
    side: Literal[-1, 0, 1] = 0  # the model's, or 0 in a game for one
    prompt: str
    reply: str
    reasoning: str = ""  # which some servers send apart from the reply
    outcome: Literal["legal", "illegal", "unreadable"]
    move: str = ""  # a legal one, as it may stand in an answer
    message: str = ""  # why there was no legal move
    is_cut_off: bool = False
    prompt_tokens: int | None = Field(None, ge=0)  # None if the server does not count them
    completion_tokens: int | None = Field(None, ge=0)


@dataclasses.dataclass(frozen=True)
class Usage:
    """A language model's replies and tokens, summed over some episodes."""

    replies: int = 0
    illegal_replies: int = 0  # with a move that could not be played
    unreadable_replies: int = 0  # with no move that could be read
    cut_off_replies: int = 0  # that reached the limit of tokens, whatever else they were
    prompt_tokens: int = 0
    completion_tokens: int = 0
    uncounted_replies: int = 0  # whose tokens the server did not report, and which are missing from those sums

    @classmethod
    def of(cls, transcript: Iterable[Exchange]) -> "Usage":
        """The counts of some exchanges."""
        return cls.total(
            cls(
                1,
                each.outcome == "illegal",
                each.outcome == "unreadable",
                each.is_cut_off,
                each.prompt_tokens or 0,
                each.completion_tokens or 0,
                each.completion_tokens is None,
            )
            for each in transcript
        )

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        """The sum of several."""
        return cls(*map(sum, zip(*map(dataclasses.astuple, parts), strict=True)))


def fitted(transcript: Sequence[Exchange]) -> tuple[Exchange, ...]:
    """The transcript within `MAX_TRANSCRIPT_BYTES`. If it is larger, its longest texts lose their middles."""
    kept = tuple(transcript)
    longest = max((len(getattr(each, name)) for each in kept for name in _TEXTS), default=0)
    while longest and sum(len(each.model_dump_json().encode()) for each in kept) > MAX_TRANSCRIPT_BYTES:
        longest //= 2
        kept = tuple(
            each.model_copy(update={name: shortened(getattr(each, name), longest) for name in _TEXTS})
            for each in transcript
        )
    return kept


def shortened(text: str, length: int) -> str:
    """About `length` characters of a longer text: its start and its end, and a note of what is left out."""
    if len(text) <= length:
        return text
    half = length // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[len(text) - half :]}"
